#include "tests/gc/setting.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/require.h"
#include "tests/support/seccomp.h"
#include "tests/support/tasks.h"

enum { NOBODY = 65534 };

static void drop_privilege(void)
{
    if (geteuid() == 0 && setuid(NOBODY) != 0)
        exit_skipped("there is no user but root");
    prctl(PR_SET_DUMPABLE, 0);
}

__attribute__((constructor)) static void take_away(void)
{
    const char *without = getenv("WITHOUT");
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* under Yama, every stop would be by signal */
    if (!without)
        return;
    if (strcmp(without, "privilege") == 0) {
        drop_privilege();
        return;
    }
    make_call_fail(SYS_ptrace, EPERM);
    if (strcmp(without, "ptrace") != 0)
        make_call_fail(SYS_ioctl, ENOTTY);
    if (strcmp(without, "pagemap") == 0)
        make_call_fail(SYS_pread64, EACCES);
}

bool stops_by_signal(void)
{
    return getenv("EMULATOR") || prctl(PR_GET_SECCOMP) > 0 || prctl(PR_GET_DUMPABLE) != 1;
}

struct smm_gc_stats gc_stats(void)
{
    struct smm_gc_stats stats;
    smm_gc_stats_get(&stats, sizeof stats);
    return stats;
}

static void *do_nothing(void *unused)
{
    return unused;
}

void collect(void)
{
    /* A process that has only ever had one thread would make no copy. */
    if (getenv("SCALEMM_CONCURRENT_FROM") && __libc_single_threaded)
        thread_run(do_nothing, NULL);
    REQUIRE(smm_gc_collect());
    if (!stops_by_signal() && gc_stats().stops_by_signal > 0)
        exit_skipped("ptrace is refused");
}

void require_complaint(void (*body)(void *), const char *reason)
{
    char errors[512];
    char expected[128];
    int status = child_capture(body, NULL, errors, sizeof errors);
    snprintf(expected, sizeof expected, "scalemm: skipping a collection: %s\n", reason);
    REQUIRE_THAT(status == 0 && strcmp(errors, expected) == 0, "status %#x, and it said: %s",
                 (unsigned)status, errors);
}
