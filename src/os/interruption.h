/*
 * Sees in a stopped thread's registers that a system call is about to return EINTR, and changes
 * that.
 *
 * On x86-64 only. On aarch64 the result has replaced the first argument, so none is ever seen.
 */
#ifndef OS_INTERRUPTION_H
#define OS_INTERRUPTION_H

#include <sys/user.h>
#include <ucontext.h>

#include "os/compiler.h"

struct system_call {
    long number;
    uintptr_t arguments[6];
    uintptr_t stack, next_instruction;
};

/* As a result: the call is made again, unless a signal handler runs first. It is ERESTARTNOHAND. */
enum { CALL_AGAIN = -514 };

/* For a traced thread, given its general registers. */
bool tracee_was_interrupted(const struct user_regs_struct *registers, struct system_call *call);
void tracee_set_result(int thread, struct user_regs_struct *registers, long result);

/*
 * For a signal handler's context, which lacks the call's number. `call` comes in as one seen just
 * before; if the thread is in another, that is known only where the code shows its number.
 */
bool context_was_interrupted(const ucontext_t *context, struct system_call *call);
void context_set_result(ucontext_t *context, const struct system_call *call, long result);

#endif
