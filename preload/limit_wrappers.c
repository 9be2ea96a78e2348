/* The heap keeps few free pages mapped under the kernel's limits, and so has to hear of those. */
#include <sys/resource.h>

#include "heap/page/address_limits.h"
#include "os/process.h"
#include "preload/wrapped.h"

/* It takes no lock, since a child of a raw clone often sets limits before it calls exec. */
static int after_setting(int resource, const void *limit, int result)
{
    if (result == 0 && limit &&
        (resource == RLIMIT_AS || resource == RLIMIT_DATA || resource == RLIMIT_MEMLOCK) &&
        !os_is_child_of_vfork())
        address_limits_read();
    return result;
}

WRAPPER int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit)
{
    return after_setting(resource, limit, SUCCESSOR(setrlimit, WRAPPED_SETRLIMIT)(resource, limit));
}

WRAPPER int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit)
{
    return after_setting(resource, limit,
                         SUCCESSOR(setrlimit64, WRAPPED_SETRLIMIT64)(resource, limit));
}

WRAPPER int prlimit(pid_t process, __rlimit_resource_t resource, const struct rlimit *limit,
                    struct rlimit *old)
{
    return after_setting(resource, limit,
                         SUCCESSOR(prlimit, WRAPPED_PRLIMIT)(process, resource, limit, old));
}

WRAPPER int prlimit64(pid_t process, __rlimit_resource_t resource, const struct rlimit64 *limit,
                      struct rlimit64 *old)
{
    return after_setting(resource, limit,
                         SUCCESSOR(prlimit64, WRAPPED_PRLIMIT64)(process, resource, limit, old));
}
