/*
 * How the scalemm command asks a running process for a report.
 *
 * A thread of the process, known by its name, has a descriptor table of its own. A client opens
 * those descriptors as /proc/PID/task/TID/fd/N. That crosses every namespace, and the kernel allows
 * it only to the process's own user and to root. The client then
 *
 *   1. locks ASK_FD with flock(), which keeps other clients out until it has done;
 *   2. writes one request to ASK_FD;
 *   3. reads requests from DONE_FD until its own comes back, with `error` set;
 *   4. if that is 0, reads the report from REPORT_FD.
 *
 * Both pipes lose their other end when the process exits or execs.
 */
#ifndef REPORT_REQUESTS_H
#define REPORT_REQUESTS_H

#include <stdint.h>

#define SERVER_THREAD_NAME "scalemm-reports"

enum { ASK_FD = 4, DONE_FD = 5, REPORT_FD = 7 };

enum request_kind { REQUEST_PROFILE = 1, REQUEST_LEAKS };

struct request {
    uint64_t ticket; /* the client's choice, unlike any other client's */
    uint32_t kind;
    uint32_t error; /* 0, or an errno value: ENOTSUP if the process is not in a mode for that */
};

#endif
