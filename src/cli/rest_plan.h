/* The tracer's side of os/rest.h: the steps that finish a call. */
#ifndef CLI_REST_PLAN_H
#define CLI_REST_PLAN_H

#include <limits.h>

#include "calls/receipts.h"
#include "cli/remote.h"
#include "os/rest.h"

struct rest_plan {
    struct rest_frame *place; /* in the thread's memory, as are all pointers here */
    struct rest_frame *frame; /* what goes there; the caller frees it */
    size_t piece_count;
    struct system_call first;
    struct receipt receipt; /* if it has a seal, it replaces the one that the call was given */
};

/* For a call that has done this much, and waits for `enough`. False if nothing is left. */
bool rest_plan_make(struct rest_plan *plan, const struct remote *remote, pid_t thread,
                    const struct system_call *call, size_t done, size_t enough);

#endif
