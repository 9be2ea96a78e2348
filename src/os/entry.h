/*
 * How a tracer makes a thread take a signal whose handler is not installed yet.
 *
 * It writes a frame below the thread's stack, and sends the thread to os_entry with one change of
 * its registers. That makes the frame's calls, which install the handler, queue the signal and
 * unblock it. The handler then puts the old registers into its context. So once sent, the thread
 * needs no more from the tracer.
 */
#ifndef OS_ENTRY_H
#define OS_ENTRY_H

#include <sys/user.h>

#include "os/interruption.h"
#include "os/signals.h"

struct entry_call {
    long number;
    uintptr_t arguments[4];
};

struct entry_frame {
    struct entry_call calls[4]; /* the thread spins at the first that fails */
    struct signal_action action;
    struct user_regs_struct registers; /* as the tracer saw them */
    uint64_t mask, unblocked;
    siginfo_t info;
};

extern INTERNAL const char os_entry[];

/* For the tracer: where the frame goes, and the registers that lead to os_entry, at `entry`. */
uintptr_t entry_frame_place(const struct user_regs_struct *registers);
struct user_regs_struct entry_registers(const struct user_regs_struct *registers, uintptr_t entry);

bool entry_has_failed(const struct user_regs_struct *registers, uintptr_t entry);
uintptr_t registers_instruction(const struct user_regs_struct *registers);

/* For the handler. If it came from os_entry, makes it as if it came before, and returns true. */
bool context_leave_entry(ucontext_t *context);

#endif
