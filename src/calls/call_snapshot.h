/*
 * The signal that scalemm interrupts threads with, and what it tells them of the call that they
 * were seen in. It is the one that glibc keeps for setuid, and so lets no program block or handle.
 */
#ifndef CALLS_CALL_SNAPSHOT_H
#define CALLS_CALL_SNAPSHOT_H

#include <signal.h>

#include "os/interruption.h"

enum { RESERVED_SIGNAL = 33 };

/* What a thread is to do besides stopping and finishing its call. */
enum purpose { PURPOSE_NONE, PURPOSE_BLOCK_AGAIN, PURPOSE_ANSWER };

struct call_snapshot {
    long number; /* negative if the thread was in no call */
    uintptr_t first_argument;
    uint32_t digest; /* of the rest of the call, which tells whether the thread has moved on */
};

struct call_snapshot call_snapshot_of(const struct system_call *call);

/* From a thread's file "syscall" in /proc, which shows a call only while it sleeps. */
struct system_call call_from_proc(const char *path);
struct call_snapshot call_snapshot_from_proc(const char *path);

/*
 * For a tracer on aarch64: completes a call that its thread has just returned from. If the thread
 * has returned from a handler instead, this would give it a wrong first argument.
 */
bool call_complete_from_kernel(int thread, const char *path, struct system_call *call);

/* Whether that is the same call. It then completes it, as call_complete(). */
bool call_snapshot_completes(struct call_snapshot snapshot, struct system_call *call);

/* The signal poses as a timer's, which exec discards: any other would kill the new program. */
siginfo_t reserved_signal_for(struct call_snapshot snapshot, enum purpose purpose);

bool reserved_signal_is_ours(const siginfo_t *info);

/* For glibc's own signals, these give no call and no purpose. */
struct call_snapshot reserved_signal_call_snapshot(const siginfo_t *info);
enum purpose reserved_signal_purpose(const siginfo_t *info);

#endif
