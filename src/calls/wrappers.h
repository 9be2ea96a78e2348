/*
 * Wrappers of libc's blocking functions, which note what neither the kernel nor the registers tell
 * of an interrupted call: when it began, for certain which it is, and whether its descriptor was
 * closed.
 *
 * They are not exported. A process that may be stopped has its references bound to them, and so
 * no other process pays.
 */
#ifndef CALLS_WRAPPERS_H
#define CALLS_WRAPPERS_H

#include "calls/waits.h"

/* Takes no lock of the loader's. Later calls do nothing, as do all in a static program. */
void wrappers_install(void);

/* For a caller that has kept the address of a recvmsg: the wrapper, if that has one by now. */
void *wrappers_of_recvmsg(void *kept);

/* Whether that thread makes that call through a wrapper, which then completes both. */
bool wrappers_recognize(uintptr_t thread_pointer, struct system_call *call,
                        struct call_history *history);

#endif
