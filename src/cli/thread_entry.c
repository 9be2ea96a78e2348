#include "cli/thread_entry.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/call_snapshot.h"
#include "cli/resume.h"
#include "cli/thread_places.h"
#include "cli/tracing.h"
#include "os/clock.h"
#include "os/entry.h"
#include "os/registers.h"

enum { GET_RSEQ_CONFIGURATION = 0x420f, HAS_RESTORER = 0x04000000, MOST_TRIES = 50 };

/* The kernel would start such a sequence over, and we would take the thread back to its middle. */
static bool is_in_restartable_sequence(const struct remote *remote, pid_t thread,
                                       uintptr_t instruction)
{
    struct {
        const uint64_t *area;
        uint32_t rest[4];
    } configuration = {0};
    struct {
        uint64_t flags, start, bytes;
    } sequence;
    const void *current;
    syscall(SYS_ptrace, GET_RSEQ_CONFIGURATION, thread, sizeof configuration, &configuration);
    return configuration.area &&
           remote_read(remote, configuration.area + 1, &current, sizeof current) && current &&
           remote_read(remote, current, &sequence, sizeof sequence) &&
           instruction - sequence.start < sequence.bytes;
}

static bool write_frame(const struct remote *remote, pid_t thread, struct entry_frame frame)
{
    struct short_path status = thread_path(remote->pid, thread, "/status");
    uintptr_t place = entry_frame_place(&frame.registers);
    struct entry_call calls[] = {
        {SYS_rt_sigaction,
         {RESERVED_SIGNAL, 0, (uintptr_t)remote->descriptor.displaced_action, sizeof frame.mask}},
        {SYS_rt_sigaction,
         {RESERVED_SIGNAL, place + offsetof(struct entry_frame, action), 0, sizeof frame.mask}},
        {SYS_rt_tgsigqueueinfo,
         {own_id_in(status.text, "NStgid:"), own_id_in(status.text, "NSpid:"), RESERVED_SIGNAL,
          place + offsetof(struct entry_frame, info)}},
        {SYS_rt_sigprocmask,
         {SIG_UNBLOCK, place + offsetof(struct entry_frame, unblocked), 0, sizeof frame.mask}}};
    memcpy(frame.calls, calls, sizeof frame.calls);
    frame.unblocked = signal_bit(RESERVED_SIGNAL);
    frame.action =
        (struct signal_action){remote->descriptor.handler, SA_SIGINFO | SA_RESTART | HAS_RESTORER,
                               remote->descriptor.restorer, blockable_signals()};
    return pwrite(remote->memory, &frame, sizeof frame, (off_t)place) == sizeof frame;
}

static void set_mask(pid_t thread, uint64_t mask)
{
    ptrace(PTRACE_SETSIGMASK, thread, sizeof mask, &mask);
}

/* A filter may fail one of the calls, and the thread then spins. A frozen one gets nowhere. */
static enum entry_result see_through(const struct remote *remote, pid_t thread,
                                     struct entry_frame *frame)
{
    enum entry_result result = ENTRY_NOT_NOW;
    for (int tries = 0; result == ENTRY_NOT_NOW && tries < MOST_TRIES; tries++) {
        struct user_regs_struct now;
        siginfo_t info = {0};
        ptrace(PTRACE_CONT, thread, 0, 0);
        if (!tracee_await(thread, RESERVED_SIGNAL, os_nanoseconds() + 20 * MILLISECOND) &&
            (ptrace(PTRACE_INTERRUPT, thread, 0, 0) != 0 ||
             !tracee_await(thread, RESERVED_SIGNAL, os_nanoseconds() + SECOND)))
            return ENTRY_UNSEEN;
        ptrace(PTRACE_GETSIGINFO, thread, 0, &info);
        if (info.si_signo == RESERVED_SIGNAL)
            return ENTRY_MADE;
        if (tracee_read(thread, NT_PRSTATUS, &now, sizeof now) &&
            entry_has_failed(&now, (uintptr_t)remote->descriptor.entry))
            result = ENTRY_REFUSED;
    }
    registers_write(thread, &frame->registers);
    set_mask(thread, frame->mask);
    return result;
}

enum entry_result thread_enter(const struct remote *remote, pid_t thread,
                               struct user_regs_struct *registers, const siginfo_t *info)
{
    struct entry_frame frame = {.registers = *registers, .info = *info};
    struct user_regs_struct entering =
        entry_registers(registers, (uintptr_t)remote->descriptor.entry);
    enum entry_result result = thread_has_room(remote, thread, registers_lowest_live(registers))
                                   ? ENTRY_NOT_NOW
                                   : ENTRY_LACKS_ROOM;
    if (result == ENTRY_NOT_NOW &&
        ptrace(PTRACE_GETSIGMASK, thread, sizeof frame.mask, &frame.mask) == 0 &&
        !(frame.mask & signal_bit(RESERVED_SIGNAL)) &&
        !is_in_restartable_sequence(remote, thread, registers_instruction(registers)) &&
        write_frame(remote, thread, frame) && registers_write(thread, &entering)) {
        /* If a handler of the program's ran first, we would not see that it ended the wait. */
        set_mask(thread, blockable_signals());
        result = see_through(remote, thread, &frame);
    }
    if (result != ENTRY_MADE && result != ENTRY_UNSEEN &&
        thread_resume_call(remote, thread, registers, reserved_signal_call_snapshot(info)))
        thread_heed_signals(thread, registers, &(uint64_t){0});
    ptrace(PTRACE_DETACH, thread, 0, result == ENTRY_MADE ? (long)RESERVED_SIGNAL : 0);
    return result;
}
