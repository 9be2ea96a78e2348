/* Freed buffers are reused, unless a limit of the kernel's really holds for this process. */
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "heap/page/address_limits.h"
#include "tests/heap/page/usage/usage.h"
#include "tests/support/seccomp.h"
#include "tests/support/tasks.h"

static void require_reuse(void *unused)
{
    (void)unused;
    free(filled(6 * MIB));
    size_t before = faults();
    for (size_t turn = 0; turn < 20; turn++)
        free(filled(6 * MIB));
    REQUIRE_AT_MOST(faults() - before, 100);
}

static void set_soft_limit(int resource, size_t bytes)
{
    struct rlimit limit;
    REQUIRE(getrlimit(resource, &limit) == 0);
    limit.rlim_cur = bytes;
    if (setrlimit(resource, &limit) != 0)
        exit_skipped("the hard limit is lower");
}

static void set_soft_limit_in_vfork_child(size_t bytes)
{
    struct rlimit limit = {bytes, RLIM_INFINITY};
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        _exit(setrlimit(RLIMIT_AS, &limit)); /* NOLINT(clang-analyzer-unix.Vfork) */
    child_await_success(child);
}

CASE(a_generous_limit_leaves_room_for_reuse)
{
    set_soft_limit(RLIMIT_AS, 1024 * MIB);
    require_reuse(NULL);
}

CASE(vfork_childs_limit_is_its_own)
{
    set_soft_limit(RLIMIT_AS, RLIM_INFINITY);
    set_soft_limit_in_vfork_child(200 * MIB);
    require_reuse(NULL);
    set_soft_limit(RLIMIT_AS, 512 * MIB);
    set_soft_limit_in_vfork_child(RLIM_INFINITY);
    REQUIRE(spare_pages_allowed() == 8 * MIB / (4 * KIB));
}

static void require_own_limit_to_count(void *unused)
{
    (void)unused;
    set_soft_limit(RLIMIT_DATA, 512 * MIB);
    REQUIRE(spare_pages_allowed() == 8 * MIB / (4 * KIB));
}

CASE(a_forked_childs_limit_counts_there)
{
    child_run(require_own_limit_to_count, NULL);
}

CASE(mlockall_has_no_limit_for_a_privileged_process)
{
    set_soft_limit(RLIMIT_MEMLOCK, MIB);
    if (mmap(NULL, 2 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0) ==
        MAP_FAILED)
        exit_skipped("the process is not privileged");
    REQUIRE(mlockall(MCL_FUTURE) == 0);
    require_reuse(NULL);
}

CASE(mlockall_has_no_limit_after_fork_or_munlockall)
{
    set_soft_limit(RLIMIT_MEMLOCK, 8 * MIB);
    drop_capabilities();
    REQUIRE(mlockall(MCL_FUTURE) == 0);
    child_run(require_reuse, NULL);
    REQUIRE(munlockall() == 0);
    require_reuse(NULL);
}
