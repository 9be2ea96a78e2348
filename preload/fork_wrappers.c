/* The calls that pass the fork gate. Weak, so that a program with the archive may have its own. */
#include <stdio.h>

#include "heap/cache/threads.h"
#include "preload/fork.h"
#include "preload/fork_gate.h"
#include "preload/libc_names.h"
#include "preload/wrapped.h"

EXPORTED fork_registrar __register_atfork;

/* Starting a thread allocates. If that has made no cache, libc's calls go to another malloc. */
static bool enter_gate(void)
{
    bool is_needed = locks_are_needed() && threads_first_cache();
    if (is_needed)
        fork_gate_enter();
    return is_needed;
}

/* Each object has its own copy of pthread_atfork, which calls this. */
__attribute__((weak)) int __register_atfork(void (*prepare)(void), void (*parent)(void),
                                            void (*child)(void), void *owner)
{
    fork_registrar *next = (fork_registrar *)wrapped_successor(WRAPPED_REGISTER_ATFORK);
    if (locks_held == 0) /* or it is starting */
        heap_start();
    bool has_entered = enter_gate();
    int error = next(prepare, parent, child, owner);
    if (has_entered)
        fork_gate_leave();
    return error;
}

/* From glibc 2.41 on, fork takes the lock on the list of popen's streams. */
WRAPPER FILE *popen(const char *command, const char *mode)
{
    __typeof__(&popen) next = (__typeof__(&popen))wrapped_successor(WRAPPED_POPEN);
    /* Another library's popen may fork. */
    bool has_entered = wrapped_leads_to_libc(WRAPPED_POPEN) && enter_gate();
    FILE *stream = next(command, mode);
    if (has_entered)
        fork_gate_leave();
    return stream;
}
