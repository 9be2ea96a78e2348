/*
 * How a tracer makes a thread finish a system call that its stop has cut short, with no signal.
 *
 * It writes a frame below the thread's stack, and sends the thread to os_rest with one change of
 * its registers. That makes the same call for the rest, in up to three steps, and returns the sum
 * to the first call's maker. It needs no other call, so no seccomp filter objects, and nothing more
 * from the tracer. The frame is part of the layout in report/debug_descriptor.h.
 */
#ifndef OS_REST_H
#define OS_REST_H

#include <sys/socket.h>

#include "os/interruption.h"

/* What follows a call with a positive result. Any other result ends the rest. */
struct rest_step {
    const uint32_t *progress; /* is added to the sum */
    uint32_t *sum;
    size_t whole;                /* another step follows if the progress is this */
    uintptr_t next_arguments[3]; /* from its second on */
};

struct rest_frame {
    uint32_t done;   /* is the result, or else if it is 0, the last step's is */
    uint32_t latest; /* the result of the step */
    const struct rest_step *step;
    long number;
    uintptr_t stack, next_instruction;
    uintptr_t given[5]; /* the arguments that the call's maker expects to find again */
    size_t told_errors; /* so many from EHOSTUNREACH down are the result in place of `done` */
    struct rest_step steps[3];
    struct mmsghdr messages[2]; /* these and the pieces are for the steps to point to */
    struct iovec pieces[];
};

extern INTERNAL const char os_rest[], os_rest_end[];

/* aarch64 leaves no register free for the way back. We take x16 and x17, which libc can spare. */
extern INTERNAL const bool rest_returns_anywhere;

/* The rest are for the tracer. */
struct rest_frame *rest_frame_place(const struct system_call *call, size_t pieces);

/* Leads to the code at `rest`, for this first step. False if the thread could not come back. */
bool rest_enter(int thread, struct user_regs_struct registers, uintptr_t rest,
                const struct rest_frame *place, struct system_call first);

/* For a thread in a step: makes it as if the call that it was finishing had just returned this. */
bool rest_leave(int thread, struct user_regs_struct *registers, const struct system_call *call,
                long result);

#endif
