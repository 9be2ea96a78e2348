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

/*
 * Where the kernel does not show a tracer the whole of a call, a look before the stop has to. The
 * first waits a little for the thread to sleep in a call. The second gives the call that it was
 * stopped in.
 */
struct system_call thread_await_call(pid_t process, pid_t thread);
struct call_snapshot tracee_snapshot(pid_t thread, const struct user_regs_struct *registers,
                                     struct system_call before);

bool tracee_read(pid_t thread, int set, void *registers, size_t bytes);
bool tracee_write(pid_t thread, struct user_regs_struct *registers);

/*
 * For a stopped thread that gets no signal of ours, and was seen so before the stop: has it make a
 * wait again that the stop ended. A signal for the whole process ends only one wait, and is then
 * added to `claimed`.
 */
void tracee_repeat_wait(pid_t thread, struct user_regs_struct *registers,
                        struct call_snapshot before, uint64_t *claimed);

#endif
