/*
 * How a tracer makes a thread take a signal whose handler is not installed yet.
 *
 * It writes a frame below the thread's stack, and sends the thread to os_entry with one change of
 * its registers. That makes the frame's calls, which install the handler, queue the signal and
 * unblock it. The handler then puts the old registers into its context. So once sent, the thread
 * needs no more from the tracer.
 *
 * A thread that may take no signal is sent to os_rest in the same way, if the stop has cut a
 * transfer short. That makes the same call for the rest, and returns the sum to the first one's
 * caller. It needs no other call, so no seccomp filter objects. Only x86-64 has it, since
 * aarch64 leaves no register free for the way back.
 */
#ifndef OS_ENTRY_H
#define OS_ENTRY_H

#include <sys/socket.h>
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

/* The code from the first to the second holds os_rest too. */
extern INTERNAL const char os_entry[], os_rest_end[];
enum { MOST_ENTRY_BYTES = 192 };

/* For the tracer: where the frame goes, and the registers that lead to os_entry, at `entry`. */
uintptr_t entry_frame_place(const struct user_regs_struct *registers);
struct user_regs_struct entry_registers(const struct user_regs_struct *registers, uintptr_t entry);

bool entry_has_failed(const struct user_regs_struct *registers, uintptr_t entry);
uintptr_t registers_instruction(const struct user_regs_struct *registers);

/* For the handler. If it came from os_entry, makes it as if it came before, and returns true. */
bool context_leave_entry(ucontext_t *context);

struct rest_frame {
    size_t done;
    size_t second_from;  /* a second step follows if `done` is this after the first */
    uintptr_t second[2]; /* its second and third arguments */
    long number;
    uintptr_t given[6]; /* the arguments that the caller expects to find again */
    uintptr_t next_instruction;
    struct iovec piece; /* these are for the steps to point to */
    struct msghdr messages[2];
};

extern INTERNAL const bool os_has_rest;

/* For the tracer, as the two above. */
struct rest_frame *rest_frame_place(const struct system_call *call);
void rest_set_registers(struct user_regs_struct *registers, uintptr_t entry,
                        const struct system_call *first);

#endif
