#include "report/open_libunwind.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include "os/cpu.h"
#include "os/loaded_object.h"
#include "report/unwinder.h"

#if defined(__x86_64__)
static const int preserved[] = {UNW_X86_64_RBX, UNW_X86_64_RBP, UNW_X86_64_R12,
                                UNW_X86_64_R13, UNW_X86_64_R14, UNW_X86_64_R15};
#define CAPTURE_CONTEXT(context) library.capture_context(context)
#elif defined(__aarch64__)
static const int preserved[] = {UNW_AARCH64_X19, UNW_AARCH64_X20, UNW_AARCH64_X21, UNW_AARCH64_X22,
                                UNW_AARCH64_X23, UNW_AARCH64_X24, UNW_AARCH64_X25, UNW_AARCH64_X26,
                                UNW_AARCH64_X27, UNW_AARCH64_X28, UNW_AARCH64_X29};
#define CAPTURE_CONTEXT(context) unw_getcontext(context)
#endif

enum { MOST_FRAMES_SEARCHED = 32, SMALLEST_PAGE = 4096 };

static struct {
    __typeof__(unw_backtrace) *backtrace;
    __typeof__(unw_init_local) *init_local;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get_reg;
    __typeof__(unw_get_proc_info) *get_proc_info;
    int (*capture_context)(unw_context_t *context);
} library;

/* For one trace: its first frame, below which libunwind keeps registers, and the last good page. */
static _Thread_local uintptr_t first_frame, readable_page;

static ALWAYS_INLINE void start_trace(void)
{
    first_frame = (uintptr_t)__builtin_frame_address(0);
    readable_page = 0;
}

/* The kernel reads the mask before it looks at the operation, which here is none. */
static bool is_readable(uintptr_t address)
{
    uintptr_t page = align_down(address, SMALLEST_PAGE);
    bool is_known = (address >= (uintptr_t)__builtin_frame_address(0) && address < first_frame) ||
                    (page == readable_page && address % sizeof address == 0);
    if (page == 0 ||
        (!is_known && OS_CALL(rt_sigprocmask, -1, address, 0, sizeof address) != -EINVAL))
        return false;
    readable_page = page;
    return true;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes,
                         void *unused)
{
    (void)space;
    (void)unused;
    if (writes)
        __builtin_memcpy((void *)address, value, sizeof *value);
    else if (is_readable(address))
        __builtin_memcpy(value, (const void *)address, sizeof *value);
    else
        return -UNW_EINVAL;
    return 0;
}

static size_t trace_quickly(void **frames, size_t most)
{
    start_trace();
    return library.backtrace(frames, (int)most);
}

static ALWAYS_INLINE bool begin(unw_cursor_t *cursor, unw_context_t *context)
{
    start_trace();
    return CAPTURE_CONTEXT(context) == 0 && library.init_local(cursor, context) == 0;
}

static size_t trace_afresh(void **frames, size_t most)
{
    unw_context_t context;
    unw_cursor_t cursor;
    unw_word_t address;
    size_t count = 0;
    if (begin(&cursor, &context))
        while (count < most && library.step(&cursor) > 0 &&
               library.get_reg(&cursor, UNW_REG_IP, &address) == 0)
            frames[count++] = (void *)address;
    return count;
}

static bool read_state(unw_cursor_t *cursor, struct caller_state *state)
{
    _Static_assert(COUNT_OF(preserved) <= COUNT_OF(state->registers), "room for all");
    *state = (struct caller_state){0};
    for (size_t i = 0; i < COUNT_OF(preserved); i++)
        if (library.get_reg(cursor, preserved[i], &state->registers[i]) != 0)
            return false;
    return library.get_reg(cursor, UNW_REG_SP, &state->stack) == 0;
}

static bool find_caller_of(uintptr_t function, struct caller_state *state)
{
    unw_context_t context;
    unw_cursor_t cursor;
    unw_proc_info_t procedure;
    if (!begin(&cursor, &context))
        return false;
    for (size_t i = 0; i < MOST_FRAMES_SEARCHED && library.step(&cursor) > 0; i++)
        if (library.get_proc_info(&cursor, &procedure) == 0 && procedure.start_ip == function)
            return library.step(&cursor) > 0 && read_state(&cursor, state);
    return false;
}

#define TEXT_OF(name) #name
#define FIND(handle, name) ((__typeof__(name) *)dlsym(handle, TEXT_OF(name)))

static void find_two_vacant_descriptors(long fds[2])
{
    for (size_t i = 0; i < 2; i++)
        fds[i] = OS_CALL(openat, AT_FDCWD, "/", O_PATH | O_CLOEXEC);
    for (size_t i = 0; i < 2; i++)
        OS_CALL(close, fds[i]);
}

static int refuse(void)
{
    errno = ENOSYS;
    return -1;
}

/* libunwind tries mincore when it starts, which systemd's filter for services answers by killing.
 */
static uintptr_t without_mincore(const char *name, uintptr_t address, void *unused)
{
    (void)unused;
    return strcmp(name, "mincore") == 0 ? (uintptr_t)refuse : address;
}

/*
 * libunwind tests addresses through a pipe, and would go on using its numbers after the program had
 * closed and reused them; so it gets another test, and the pipe is closed. Its shared cache is
 * turned off, since it waits for the loader's lock while holding that cache's.
 */
static bool tame(void *handle)
{
    unw_addr_space_t *space = FIND(handle, unw_local_addr_space);
    __typeof__(unw_get_accessors) *get_accessors = FIND(handle, unw_get_accessors);
    __typeof__(unw_set_caching_policy) *set_caching_policy = FIND(handle, unw_set_caching_policy);
    if (!space || !get_accessors || !set_caching_policy)
        return false;
    struct object object;
    if (object_find_holder(space, &object) && object_read_symbols(&object))
        object_rebind(&object, without_mincore, NULL);
    long pipe_fds[2];
    find_two_vacant_descriptors(pipe_fds);
    set_caching_policy(*space, UNW_CACHE_NONE);
    get_accessors(*space)->access_mem = access_memory;
    for (size_t i = 0; i < 2; i++)
        OS_CALL(close, pipe_fds[i]);
    return true;
}

const char *open_libunwind(void)
{
    static const struct unwinder opened = {trace_quickly, trace_afresh, find_caller_of};
    void *handle = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!handle)
        return dlerror();
    library.backtrace = FIND(handle, unw_backtrace);
    library.init_local = FIND(handle, unw_init_local);
    library.step = FIND(handle, unw_step);
    library.get_reg = FIND(handle, unw_get_reg);
    library.get_proc_info = FIND(handle, unw_get_proc_info);
#if defined(__x86_64__)
    library.capture_context = FIND(handle, unw_tdep_getcontext);
#endif
    if (!library.backtrace || !library.init_local || !library.step || !library.get_reg ||
        !library.get_proc_info || !tame(handle))
        return dlerror();
    unwinder = &opened;
    return NULL;
}
