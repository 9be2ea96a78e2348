/*
 * The system call that a stopped thread was in, as its registers show it, and how to change its
 * outcome.
 *
 * Registers lack one part of a call that is returning: on x86-64 the result has replaced its
 * number, and on aarch64 its first argument. call_complete() supplies that part.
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

/* As a result: the thread is put back to make the call again. It is the kernel's ERESTARTNOHAND. */
enum { CALL_AGAIN = -514 };

struct interruption {
    struct system_call call;
    long result;
};

/* False if the thread is neither just before a call nor just after one. */
bool context_interruption(const ucontext_t *context, struct interruption *seen);
void context_set_result(ucontext_t *context, const struct system_call *call, long result);

/* What a handler's call takes of the stack, with the widest usual vector registers. */
extern INTERNAL const size_t signal_frame_bytes;

/* A tracer sees all of a call on x86-64. Elsewhere it must share the thread's memory. */
extern INTERNAL const bool tracee_shows_whole_call;
bool tracee_interruption(const struct user_regs_struct *registers, struct interruption *seen);

/* The same for any tracer, on the guess that the thread is just after a call. */
struct interruption tracee_return(const struct user_regs_struct *registers);

/*
 * Whether that guess holds, and the thread has not run a handler since. On aarch64, a handler that
 * had a signal stack leaves no trace.
 */
bool tracee_is_back_from_call(int thread, const struct user_regs_struct *registers);

void tracee_set_result(int thread, struct user_regs_struct registers,
                       const struct system_call *call, long result);

/* False, with nothing changed, if the part that the registers show is another. */
bool call_complete(struct system_call *call, long number, uintptr_t first_argument);

/* The same from a "mov $number, %eax" just before the call. */
bool call_complete_from_code(struct system_call *call);

/* A call whose maker learns whether a handler has used context_mark_attempt() on it. */
struct attempt {
    long result;
    long is_marked;
};

INTERNAL struct attempt os_attempt(const struct system_call *call);
bool call_is_attempt(const struct system_call *call);
void context_mark_attempt(ucontext_t *context, bool is_marked);

/* Whether eight bytes can be read there. */
bool os_is_readable(uintptr_t address);

#endif
