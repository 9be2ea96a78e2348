/* Sound stacks, of every kind of frame. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "tests/support/case.h"
#include "tests/support/random.h"
#include "tests/support/seccomp.h"
#include "tests/unwind/setting.h"

/* Each link of a chain calls go_on(). */
static _Thread_local struct {
    struct random random;
    size_t links_left;
    void (*at_end)(void);
    bool has_huge_frame;
} chain;

static void go_on(void);

#define DEFINE_LINK(name, bytes)                                                                   \
    static NEVER_INLINE void name(void)                                                            \
    {                                                                                              \
        char array[bytes];                                                                         \
        KEEP(array);                                                                               \
        go_on();                                                                                   \
        KEEP(array);                                                                               \
    }

DEFINE_LINK(small_frame, 24)
DEFINE_LINK(large_frame, 9000)
DEFINE_LINK(huge_frame, 600 * KIB)

static void huge_frame_once(void)
{
    bool had_one = chain.has_huge_frame;
    chain.has_huge_frame = true;
    (had_one ? small_frame : huge_frame)();
}

static NEVER_INLINE void variable_frame(void)
{
    char *array = __builtin_alloca(1 + random_below(&chain.random, 500));
    go_on();
    KEEP(array);
}

/* gcc describes this one by expressions on x86-64. */
static NEVER_INLINE void realigned_frame(void)
{
    _Alignas(128) char aligned[128];
    char *array = __builtin_alloca(1 + random_below(&chain.random, 500));
    go_on();
    KEEP(array);
    KEEP(aligned);
}

static int compare_and_go_on(const void *a, const void *b)
{
    go_on();
    return *(const char *)a - *(const char *)b;
}

static void through_qsort(void)
{
    char pair[] = {2, 1};
    qsort(pair, 2, 1, compare_and_go_on);
}

static void on_signal(int number)
{
    (void)number;
    go_on();
    KEEP_FRAME();
}

static void through_signal(void)
{
    raise(SIGUSR1);
}

static void through_signal_stack(void)
{
    raise(SIGUSR2);
}

/* As the loader's lazy binding does, it keeps its CFA in a callee-saved register. */
void call_with_odd_base(void (*function)(void));
__asm__(".pushsection .text\n .balign 4\n .globl call_with_odd_base\n"
        "call_with_odd_base: .cfi_startproc\n"
#if defined(__x86_64__)
        "push %rbx\n mov %rsp, %rbx\n .cfi_def_cfa %rbx, 16\n .cfi_offset %rbx, -16\n"
        "and $-64, %rsp\n call *%rdi\n mov %rbx, %rsp\n pop %rbx\n ret\n"
#else
        "stp x19, x30, [sp, #-16]!\n mov x19, sp\n"
        ".cfi_def_cfa x19, 16\n .cfi_offset x19, -16\n .cfi_offset x30, -8\n"
        "sub sp, sp, #64\n blr x0\n mov sp, x19\n ldp x19, x30, [sp], #16\n ret\n"
#endif
        ".cfi_endproc\n .popsection");

static void through_odd_base(void)
{
    call_with_odd_base(go_on);
}

static NEVER_INLINE void go_on(void)
{
    static void (*const links[])(void) = {small_frame,    large_frame,      huge_frame_once,
                                          variable_frame, realigned_frame,  through_qsort,
                                          through_signal, through_odd_base, through_signal_stack};
    if (chain.links_left-- == 0)
        chain.at_end();
    else
        links[random_below(&chain.random, COUNT_OF(links))]();
    KEEP_FRAME();
}

struct kept_route {
    struct route route;
    uintptr_t addresses[MOST_FRAMES];
    size_t depth;
};

static _Thread_local struct {
    struct kept_route *kept;
    size_t made, held;
} routes;

enum { KEPT_ROUTES = 16 };

static void require_last_trace(const struct kept_route *kept)
{
    REQUIRE(kept->depth == last_trace.depth);
    REQUIRE(memcmp(kept->addresses, last_trace.addresses, kept->depth * sizeof(uintptr_t)) == 0);
    routes.held++;
}

/* Tests the routes of earlier chains, and then replaces one. All uses must have one caller. */
static void compare_and_try_routes(void)
{
    compare_with_backtrace();
    size_t most_frames = random_below(&chain.random, 2) ? MOST_FRAMES : 4;
    for (volatile size_t i = 0; i <= KEPT_ROUTES; i++) {
        struct kept_route *kept = &routes.kept[(routes.made + i) % KEPT_ROUTES];
        volatile enum route_use use = i < KEPT_ROUTES ? TEST_ROUTE : MAKE_ROUTE;
        if (!use_route(use, &kept->route, most_frames)) {
            kept->route.first = use == MAKE_ROUTE ? 0 : kept->route.first;
        } else if (use == TEST_ROUTE) {
            require_last_trace(kept);
        } else {
            kept->depth = last_trace.depth;
            memcpy(kept->addresses, last_trace.addresses, kept->depth * sizeof(uintptr_t));
            routes.made++;
        }
    }
}

static void *run_chains(void *stream)
{
    stack_t stack = {.ss_sp = malloc(2 * MIB), .ss_size = 2 * MIB};
    REQUIRE(sigaltstack(&stack, NULL) == 0);
    chain.random = random_create((uintptr_t)stream);
    chain.at_end = compare_and_try_routes;
    routes.kept = calloc(KEPT_ROUTES, sizeof *routes.kept);
    for (size_t i = 0; i < rounds(600); i++) {
        chain.links_left = random_below(&chain.random, i % 2 ? 30 : 3);
        chain.has_huge_frame = false;
        go_on();
    }
    REQUIRE(routes.held > 0);
    free(routes.kept);
    return NULL;
}

CASE(random_chains_agree_with_backtrace)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER};
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
    action.sa_flags |= SA_ONSTACK;
    REQUIRE(sigaction(SIGUSR2, &action, NULL) == 0);
    pthread_t threads[2];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, run_chains, (void *)(i + 1)) == 0);
    run_chains(NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

static volatile size_t ticks_left;

static void on_tick(int number)
{
    (void)number;
    if (ticks_left == 0)
        return;
    compare_with_backtrace();
    ticks_left--;
}

static void do_nothing(void)
{
    KEEP_FRAME();
}

/*
 * In prologues, epilogues and leaves, and in the PLT of x86-64. That of aarch64 has no CFI, so
 * backtrace() ends there, and nothing may go through it while ticks are left.
 */
CASE(a_signal_may_come_at_any_instruction)
{
    compare_with_backtrace();
    REQUIRE(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick}, NULL) == 0);
    chain.at_end = do_nothing;
    ticks_left = rounds(500);
    struct itimerval often = {{0, 500}, {0, 500}};
    REQUIRE(setitimer(ITIMER_REAL, &often, NULL) == 0);
    while (ticks_left > 0) {
        chain.links_left = 0;
        small_frame();
        chain.links_left = 0;
        variable_frame();
#if defined(__x86_64__)
        KEEP(pthread_getspecific(0));
#endif
    }
    signal(SIGALRM, SIG_IGN);
}

static void trace_here(void)
{
    take_trace();
    KEEP_FRAME();
}

static NEVER_INLINE void require_way_through(caller *call, uintptr_t flag)
{
    compare_with_backtrace();
    uintptr_t outer[MOST_FRAMES];
    size_t depth = last_trace.depth;
    memcpy(outer, last_trace.addresses, depth * sizeof *outer);
    for (size_t i = 0; i < 2; i++) {
        call(trace_here);
        REQUIRE(last_trace.depth == depth + 2);
        REQUIRE(last_trace.addresses[1] - flag - (uintptr_t)call <
                (size_t)(bare_call_end - bare_call));
        REQUIRE(memcmp(last_trace.addresses + 3, outer + 1, (depth - 1) * sizeof *outer) == 0);
    }
}

CASE(code_without_cfi_is_passed_by_its_frame_pointer)
{
    require_way_through((caller *)bare_call, 0);
    require_way_through(copy_bare_call(NULL), IN_NO_OBJECT);
}

static NEVER_INLINE void trace_far_down(void)
{
    chain.links_left = 0;
    chain.at_end = take_trace;
    large_frame();
    REQUIRE(last_trace.depth >= 5);
}

static void *trace_without_calls(void *unused)
{
    static const int calls[] = {SYS_exit, SYS_exit_group, SYS_write, SYS_madvise};
    for (volatile size_t i = 0; i < 3; i++) {
        if (i == 1)
            allow_only_calls(calls, COUNT_OF(calls));
        trace_far_down();
    }
    syscall(SYS_exit, 0);
    return unused;
}

CASE(a_known_stack_needs_no_system_call)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, trace_without_calls, NULL) == 0);
    pthread_join(thread, NULL);
    trace_without_calls(NULL);
}

static char painted[256 * KIB];
static size_t stack_used;

static void measure_trace(void)
{
    take_trace();
    char *lowest = painted;
    while (*lowest == 1)
        lowest++;
    stack_used = (char *)__builtin_frame_address(0) - lowest;
}

/* The first trace learns every rule, and this one needs the slowest kind. */
static void *trace_the_hard_way(void *unused)
{
    chain.at_end = measure_trace;
    through_odd_base();
    return unused;
}

CASE(a_walk_needs_little_stack)
{
    take_trace(); /* lazy binding needs far more */
    memset(painted, 1, sizeof painted);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstack(&attributes, painted, sizeof painted) == 0);
    REQUIRE(pthread_create(&thread, &attributes, trace_the_hard_way, NULL) == 0);
    pthread_join(thread, NULL);
    REQUIRE_THAT(stack_used > 0 && stack_used < 3500, "%zu bytes", stack_used);
}

static struct caller_state state;

static NEVER_INLINE void find_own_caller(void)
{
    __builtin_unwind_init();
    REQUIRE(unwind_find_caller_of((uintptr_t)find_own_caller, &state));
    REQUIRE(state.stack == (uintptr_t)__builtin_dwarf_cfa());
}

CASE(a_callers_registers_are_recovered)
{
    call_with_odd_base(find_own_caller);
    REQUIRE(state.registers[0] - state.stack <= 64); /* rbx or x19 */
    REQUIRE(!unwind_find_caller_of((uintptr_t)run_chains, &state));
}
