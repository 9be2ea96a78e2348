#include "os/signals.h"

#include "os/cpu.h"

enum { HAS_RESTORER = 0x04000000 };

uint64_t os_set_signal_mask(uint64_t mask)
{
    uint64_t old = 0;
    OS_CALL(rt_sigprocmask, SIG_SETMASK, &mask, &old, sizeof mask);
    return old;
}

struct signal_action os_signal_action(int number, const struct signal_action *new_or_null)
{
    struct signal_action old = {0};
    OS_CALL(rt_sigaction, number, new_or_null, &old, sizeof old.mask);
    return old;
}

struct signal_action signal_action_for(signal_handler *handler, unsigned long flags)
{
    return (struct signal_action){handler, flags | SA_SIGINFO | HAS_RESTORER, os_return_from_signal,
                                  UINT64_MAX};
}
