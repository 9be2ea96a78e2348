/* Stopping another process's threads with ptrace. */
#ifndef CLI_TRACING_H
#define CLI_TRACING_H

#include <sys/types.h>
#include <sys/user.h>

#include "calls/call_snapshot.h"
#include "os/files.h"

#define TRACING_ADVICE                                                                             \
    "a debugger has it, or ptrace is forbidden here; detach any debugger, and in a container add " \
    "CAP_SYS_PTRACE"

struct short_path thread_path(pid_t process, pid_t thread, const char *name);

/* From such a file "status": the id that a thread has in its own PID namespace. */
uint64_t own_id_in(const char *status, const char *key);

/*
 * Runs it in a child that leaves our session, and blocks every signal. So killing the command does
 * not leave a thread half dealt with. Returns the child.
 */
pid_t run_sheltered(int (*job)(void *context), void *context);

/*
 * For a thread that has been seized. It passes signals on until the thread stops for us, or for
 * `awaited`. False if it has ended, is being stopped by a signal, or is late.
 */
bool tracee_await(pid_t thread, int awaited, uint64_t deadline);

/* What a look at a thread that is seized, and not yet stopped, has shown. */
struct sighting {
    struct system_call call;
    uint64_t held_signals; /* handled and blocked, as one is while its handler runs */
};

/*
 * On aarch64, a thread that is back from a handler looks like one that is back from a call, and a
 * look before the stop tells them apart. The first waits a little for the thread to sleep in a
 * call. The second gives the call that it was stopped in.
 */
struct sighting thread_sight(pid_t thread);
struct call_snapshot tracee_snapshot(pid_t thread, const struct user_regs_struct *registers,
                                     struct sighting before);

bool tracee_read(pid_t thread, int set, void *registers, size_t bytes);

#endif
