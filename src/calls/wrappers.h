/*
 * Wrappers of libc's functions that block or close, which take the notes of notes.h, and of dup2,
 * which takes its turn as in os/vacancies.h.
 *
 * They are not exported. A process that may be stopped has its references bound to them, and so
 * no other process pays.
 */
#ifndef CALLS_WRAPPERS_H
#define CALLS_WRAPPERS_H

/* Takes no lock of the loader's. Later calls do nothing, as do all in a static program. */
void wrappers_install(void);

/* For a caller that has kept the address of a recvmsg: the wrapper, if that has one by now. */
void *wrappers_of_recvmsg(void *kept);

#endif
