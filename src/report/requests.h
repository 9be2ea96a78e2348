/*
 * How the scalemm command asks a process for a report, for a copy of itself, or to hold still. The
 * process has no thread of ours, so one of the program's answers, in the handler of the reserved
 * signal. Unless it `is_served`, the process may lack that handler, and the command enters it as in
 * os/entry.h.
 *
 * The command finds `struct requests` through the debug descriptor, and reaches it through
 * /proc/PID/mem, which takes the right to trace. It locks that file with flock() against other
 * commands, and then
 *
 *   1. writes `kind`, and then a new ticket to `asked`;
 *   2. sends some thread the signal, with PURPOSE_ANSWER, until its ticket is in `heard`, and waits
 *      for it in `answered`;
 *   3. if `fd` is one, opens it through /proc, and writes its ticket to `taken`;
 *   4. waits for a lock on that file, which its writer holds until the report is whole.
 *
 * A window of sampling, a copy and a hold last while the command keeps changing their `heartbeat`.
 */
#ifndef REPORT_REQUESTS_H
#define REPORT_REQUESTS_H

#include <stdatomic.h>

#include "os/confinement.h"
#include "os/extent.h"

#define REPORT_FILE_NAME "scalemm-report"

/* Tidying reaps the copy of the process. */
enum request_kind {
    REQUEST_PROFILE = 1,
    REQUEST_LEAKS,
    REQUEST_TIDYING,
    REQUEST_WINDOW,
    REQUEST_COPY,
    REQUEST_LEAKS_IN_PLACE,
    REQUEST_HOLD
};

enum { MILLISECONDS_WITHOUT_HEARTBEAT = 2000 };

/* All are sequentially consistent. */
struct requests {
    _Atomic uint64_t kind, asked, taken, heartbeat; /* the command's; a heartbeat of 0 ends it */
    _Atomic uint64_t is_served, heard, answered;
    _Atomic uint64_t first_confinement; /* of the first thread, at start-up, if it is served */
    _Atomic int64_t error; /* an errno value: EAGAIN if the thread was inside the heap */
    _Atomic int64_t fd;    /* negative once it is closed, which is soon even if it is not taken */
    _Atomic uint64_t copy, pause; /* its id, and the nanoseconds that making it took */

    /* In the copy or during the hold, while it is ready. */
    struct extent threads, registers; /* of struct stopped_thread, and of words */
    _Atomic uint64_t is_ready;
};

#endif
