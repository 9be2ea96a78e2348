/* The JSON report of SCALEMM_REPORT. Its file appears whole or not at all. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "gc/inspection.h"
#include "heap/options.h"

/* At start-up, while the working directory and the environment are still the user's. */
void report_prepare(struct phrase pattern);

/*
 * These do nothing unless prepared, and no interim report follows the last. A failure gets one line
 * on `error_fd`, unless the report before it failed too. In `leaks`, an interim one has a search.
 */
void report_write_interim(int error_fd);
void report_write_last(int error_fd, const struct leak_verdict *leaks_or_null);

void report_after_fork_in_child(void);

/* At any time, from any thread. Returns 0 or an errno value. */
int report_write_to(int fd, bool searches_leaks);

#endif
