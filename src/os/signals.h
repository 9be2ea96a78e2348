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

typedef void signal_handler(int number, siginfo_t *info, void *context);

struct signal_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* Each returns what was there before. */
uint64_t os_set_signal_mask(uint64_t mask);
struct signal_action os_signal_action(int number, const struct signal_action *new_or_null);

/* An action that runs `handler` with every signal blocked. */
struct signal_action signal_action_for(signal_handler *handler, unsigned long flags);

#endif
