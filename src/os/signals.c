#include "os/signals.h"

#include <sys/single_threaded.h>

#include "os/cpu.h"

enum { HAS_RESTORER = 0x04000000 };

bool os_set_signal_mask(uint64_t mask, uint64_t *old_or_null)
{
    return OS_CALL(rt_sigprocmask, SIG_SETMASK, &mask, old_or_null, sizeof mask) == 0;
}

bool os_signal_action(int number, const struct signal_action *new_or_null,
                      struct signal_action *old_or_null)
{
    return OS_CALL(rt_sigaction, number, new_or_null, old_or_null, sizeof(uint64_t)) == 0;
}

uint64_t os_ignored_signals(void)
{
    uint64_t by_default =
        signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) | signal_bit(SIGWINCH);
    uint64_t ignored = 0;
    for (int number = 1; number < NSIG; number++) {
        struct signal_action action;
        if (os_signal_action(number, NULL, &action) &&
            (action.handler ? (uintptr_t)action.handler == (uintptr_t)SIG_IGN
                            : (by_default & signal_bit(number)) != 0))
            ignored |= signal_bit(number);
    }
    return ignored & ~(signal_bit(__SIGRTMIN) | signal_bit(__SIGRTMIN + 1));
}

bool os_hold_back_signals(uint64_t *old)
{
    uint64_t needed = ~blockable_signals();
    if (OS_CALL(rt_sigprocmask, SIG_UNBLOCK, &needed, old, sizeof needed) != 0)
        return false;
    uint64_t open = __libc_single_threaded ? 0 : os_ignored_signals() & ~*old;
    if (os_set_signal_mask(blockable_signals() & ~open, NULL))
        return true;
    os_restore_signal_mask(*old);
    return false;
}

void os_restore_signal_mask(uint64_t mask)
{
    if (!os_set_signal_mask(mask, NULL))
        os_set_signal_mask(mask, NULL);
}

void os_restore_signal_action(int number, const struct signal_action *action)
{
    if (!os_signal_action(number, action, NULL))
        os_signal_action(number, action, NULL);
}

struct signal_action signal_action_for(signal_handler *handler, unsigned long flags)
{
    return (struct signal_action){handler, flags | SA_SIGINFO | HAS_RESTORER, os_return_from_signal,
                                  UINT64_MAX};
}
