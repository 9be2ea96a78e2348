/* One thread's operations. These run first, while the counts need no atomic instructions. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "tests/ref/cases.h"

enum { VARIABLES = 8, STEPS = 100000 };

/* Resource 0 stands for none. */
static struct resource {
    size_t owners, deletions;
    void *pointer;
} resources[STEPS];

static struct model {
    smm_ref refs[VARIABLES];
    smm_weak weaks[VARIABLES];
    struct expectation {
        size_t resource;
        void *value;
    } of_refs[VARIABLES], of_weaks[VARIABLES];
    size_t resource_count;
} model;

static void delete_pointer(void *pointer, void *context)
{
    struct resource *resource = context;
    REQUIRE(pointer == resource->pointer);
    resource->deletions++;
    for (size_t i = 0; i < VARIABLES; i++)
        REQUIRE(smm_ref_is_empty(model.refs[i]) || model.refs[i].control->context != resource);
}

static void delete_handle(uint64_t handle, void *context)
{
    delete_pointer((void *)(uintptr_t)handle, context);
}

static smm_ref create(size_t kind, struct expectation *expected)
{
    struct resource *resource = &resources[++model.resource_count];
    size_t number = model.resource_count % 3 ? model.resource_count : 0;
    smm_ref ref = kind == 0   ? smm_ref_make(number % 100, delete_pointer, resource)
                  : kind == 1 ? smm_ref_wrap((void *)number, delete_pointer, resource)
                              : smm_ref_wrap_handle(number, delete_handle, resource);
    resource->pointer = kind == 0 ? smm_ref_get(ref) : (void *)number;
    *expected = (struct expectation){model.resource_count, resource->pointer};
    return ref;
}

static void take_step(size_t operation, size_t to, size_t from)
{
    smm_ref *refs = model.refs, made = {0};
    struct expectation expected = model.of_refs[from];
    if (operation < 3) {
        made = create(operation, &expected);
    } else if (operation < 6) {
        made = smm_ref_copy(refs[from]);
    } else if (operation == 6) {
        made = smm_ref_alias(refs[from], &refs[to]);
        expected.value = expected.resource ? &refs[to] : NULL;
    } else if (operation == 7) {
        made = smm_weak_lock(model.weaks[from]);
        expected = resources[model.of_weaks[from].resource].owners ? model.of_weaks[from]
                                                                   : (struct expectation){0};
    }
    if (operation < 8) {
        smm_ref_move_assign(&refs[to], &made);
    } else if (operation < 11) {
        smm_ref_assign(&refs[to], refs[from]);
    } else if (operation < 13) {
        smm_ref_move_assign(&refs[to], &refs[from]);
        model.of_refs[from] = (struct expectation){0};
    } else if (operation == 13) {
        smm_ref_reset(&refs[to]);
        expected = (struct expectation){0};
    } else {
        smm_weak weak =
            operation == 14 ? smm_weak_make(refs[from]) : smm_weak_copy(model.weaks[from]);
        smm_weak_reset(&model.weaks[to]);
        model.weaks[to] = weak;
        model.of_weaks[to] = operation == 14 ? expected : model.of_weaks[from];
        return;
    }
    model.of_refs[to] = expected;
}

static void count_owners(void)
{
    for (size_t i = 0; i < VARIABLES; i++)
        resources[model.of_refs[i].resource].owners += model.of_refs[i].resource != 0;
}

static void run_model(uint64_t stream)
{
    struct random random = random_create(stream);
    for (size_t step = 0; step < STEPS; step++) {
        size_t to = random_below(&random, VARIABLES);
        struct model before = model;
        take_step(random_below(&random, 16), to, random_below(&random, VARIABLES));
        for (size_t i = 0; i < VARIABLES; i++)
            resources[before.of_refs[i].resource].owners = 0;
        count_owners();
        const struct resource *replaced = &resources[before.of_refs[to].resource];
        REQUIRE(replaced == resources || replaced->deletions == (replaced->owners == 0));
        for (size_t i = 0; i < VARIABLES; i++)
            REQUIRE(smm_ref_get(model.refs[i]) == model.of_refs[i].value &&
                    smm_ref_is_empty(model.refs[i]) == !model.of_refs[i].resource &&
                    smm_ref_count(model.refs[i]) == resources[model.of_refs[i].resource].owners);
    }
    for (size_t i = 0; i < VARIABLES; i++) {
        smm_ref_reset(&model.refs[i]);
        smm_weak_reset(&model.weaks[i]);
    }
    for (size_t i = 1; i <= model.resource_count; i++)
        REQUIRE(resources[i].deletions == 1);
    memset(resources, 0, sizeof resources);
    model = (struct model){0};
}

CASE(random_operations_agree_with_a_model)
{
    run_model(1);
}

static void count_deletion(void *pointer, void *count)
{
    (void)pointer;
    ++*(size_t *)count;
}

static void count_closing(uint64_t handle, void *count)
{
    *(size_t *)count += handle;
}

CASE(scopes_release_and_memory_is_zeroed_and_aligned)
{
    size_t deletions = 0;
    for (size_t i = 0; i < 3; i++) {
        SMM_SCOPED(ref) ref = smm_ref_make(100, count_deletion, &deletions);
        SMM_SCOPED(weak) weak = smm_weak_make(ref);
        SMM_SCOPED(ref) wrapped = smm_ref_wrap(malloc(8), smm_ref_call_free, NULL);
        SMM_SCOPED(ref) aligned = smm_ref_allocate(1, 32 << 3 * i, NULL, NULL);
        assert_memory_equal(smm_ref_get(ref), (char[100]){0}, 100);
        memset(smm_ref_get(ref), 1, 100);
        assert_true(smm_ref_handle(aligned) % (32 << 3 * i) == 0 && deletions == i);
    }
    assert_int_equal(deletions, 3);
}

struct link {
    smm_ref next;
    smm_weak self;
};

static void delete_link(void *pointer, void *count)
{
    struct link *link = pointer;
    REQUIRE(smm_ref_is_empty(smm_weak_lock(link->self)));
    smm_weak_reset(&link->self);
    smm_ref_reset(&link->next);
    count_deletion(pointer, count);
}

CASE(a_variable_may_be_assigned_what_only_its_old_value_owns)
{
    size_t deletions = 0;
    smm_ref head = {0};
    for (size_t i = 0; i < 4; i++) {
        smm_ref made = smm_ref_make(sizeof(struct link), delete_link, &deletions);
        *(struct link *)smm_ref_get(made) = (struct link){head, smm_weak_make(made)};
        head = made;
    }
    for (size_t i = 1; i <= 4; i++) {
        struct link *link = smm_ref_get(head);
        i % 2 ? smm_ref_assign(&head, link->next) : smm_ref_move_assign(&head, &link->next);
        assert_int_equal(deletions, i);
    }
}

static void wrap_with_no_memory(void *unused)
{
    size_t deletions = 0;
    smm_slot slot = {0};
    smm_ref last = smm_ref_make(1, NULL, NULL);
    setrlimit(RLIMIT_DATA, &(struct rlimit){1, 1});
    for (size_t size = 1 << 16; size >= 8; size -= size > 128 ? size / 2 : 8)
        for (void **hoard; (hoard = malloc(size)); unused = hoard)
            *hoard = unused;
    REQUIRE(smm_ref_is_empty(smm_ref_wrap(unused, count_deletion, &deletions)) && deletions == 1);
    REQUIRE(smm_ref_is_empty(smm_ref_wrap_handle(5, count_closing, &deletions)) && deletions == 6);
    REQUIRE(smm_ref_is_empty(smm_ref_make(8, count_deletion, &deletions)) && deletions == 6);
    REQUIRE(!smm_slot_store(&slot, last) && errno == ENOMEM && smm_ref_count(last) == 1);
}

CASE(wrapping_that_fails_runs_the_deleter)
{
    SKIP_UNDER_SANITIZER();
    SKIP_UNDER_EMULATOR();
    if (getenv("SCALEMM_MODE"))
        skip(); /* a collection finds a little more */
    child_run(wrap_with_no_memory, NULL);
}

static void overflow(void *way)
{
    smm_ref ref = smm_ref_make(1, NULL, NULL);
    smm_weak weak = smm_weak_make(ref);
    REQUIRE(ref.control);
    ref.control->counts += (*(int *)way == 2 ? SMM_REF_WEAK : SMM_REF_STRONG) * INT32_MAX;
    *(int *)way == 0   ? (void)smm_ref_copy(ref)
    : *(int *)way == 1 ? (void)smm_weak_lock(weak)
                       : (void)smm_weak_copy(weak);
}

CASE(too_many_owners_abort)
{
    char errors[200];
    for (int way = 0; way < 3; way++) {
        int status = child_capture(overflow, &way, errors, sizeof errors);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && strstr(errors, "2^31"));
    }
}

static void *run_model_on_a_thread(void *unused)
{
    run_model(2);
    return unused;
}

CASE(the_model_holds_with_atomic_counts)
{
    thread_run(run_model_on_a_thread, NULL);
}
