/* Confines the calling thread. The filters of system calls skip the test where seccomp is absent.
 */
#ifndef TESTS_SUPPORT_SECCOMP_H
#define TESTS_SUPPORT_SECCOMP_H

#include <signal.h>
#include <stddef.h>

/* Any other call fails the test, and is named. */
void allow_only_calls(const int *calls, size_t count);

void make_call_fail(int call, int error);
void make_call_kill(int call);

/* As a call's sixth argument, lets it through every filter. mmap takes it as an offset. */
enum { UNTRAPPED_MARK = 0x5ca10000 };

/* Sends these calls to `handler` as SIGSYS. */
void trap_calls(const int *calls, size_t count, void (*handler)(int, siginfo_t *, void *));

/* The kernel's limits then hold as for an ordinary user. */
void drop_capabilities(void);

#endif
