/* Signals as the kernel has them, which includes the two that glibc keeps for itself. */
#ifndef OS_SIGNALS_H
#define OS_SIGNALS_H

#include <signal.h>

#include "os/compiler.h"

static inline uint64_t signal_bit(int number)
{
    return (uint64_t)1 << (number - 1);
}

/* A sandbox may answer our system calls from a SIGSYS handler, and blocking that would kill. */
static inline uint64_t blockable_signals(void)
{
    return ~signal_bit(SIGSYS);
}

/* The mask that a handler returns to. */
static inline uint64_t context_signal_mask(const ucontext_t *context)
{
    return context->uc_sigmask.__val[0];
}

typedef void signal_handler(int number, siginfo_t *info, void *context);

struct signal_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* False, with nothing changed, if a sandbox refuses. */
bool os_set_signal_mask(uint64_t mask, uint64_t *old_or_null);
bool os_signal_action(int number, const struct signal_action *new_or_null,
                      struct signal_action *old_or_null);

/*
 * Those that the kernel drops, but for glibc's own two. If their thread blocks them, it keeps them
 * instead, and ends another thread's wait with EINTR for each.
 */
uint64_t os_ignored_signals(void);

/* Blocks every other signal. A handler that is installed meanwhile can thus still run. */
bool os_hold_back_signals(uint64_t *old);

/* There is no way round a failure to put the program's own back, so these try twice. */
void os_restore_signal_mask(uint64_t mask);
void os_restore_signal_action(int number, const struct signal_action *action);

/* An action that runs `handler` with every signal blocked. */
struct signal_action signal_action_for(signal_handler *handler, unsigned long flags);

#endif
