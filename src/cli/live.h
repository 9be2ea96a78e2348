/* Asks a running process for a report. See report/requests.h. */
#ifndef CLI_LIVE_H
#define CLI_LIVE_H

#include <sys/types.h>

#include "cli/findings.h"
#include "report/requests.h"

/* Adds the answer to the findings, or fails. */
void ask_process(pid_t pid, enum request_kind kind, long timeout_seconds,
                 struct findings *findings);

#endif
