#include "os/process.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "os/cpu.h"

/* Set by the dynamic loader: the initial stack, which holds argc, argv, NULL, envp, NULL. */
extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */

size_t os_page_size(void)
{
    return getauxval(AT_PAGESZ);
}

static char *const *initial_environment(void)
{
    char *const *stack = __libc_stack_end;
    return stack + 1 + (uintptr_t)stack[0] + 1;
}

char *const *os_trusted_environment(void)
{
    static char *const none[] = {NULL};
    if (getauxval(AT_SECURE))
        return none;
    return environ ? environ : initial_environment();
}

/*
 * libc takes it for its parent's thread, whose clock it may not read. Any sandbox that we run in
 * allows this call, unlike getpid.
 */
bool os_is_child_of_vfork(void)
{
    clockid_t clock;
    return pthread_getcpuclockid(pthread_self(), &clock) == 0 &&
           OS_CALL(clock_gettime, clock, &(struct timespec){0}) == -EINVAL;
}
