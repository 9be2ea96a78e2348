/* The JSON report of SCALEMM_REPORT. Its file appears whole or not at all. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "gc/inspection.h"
#include "heap/options.h"

/* At start-up, while the working directory and the environment are still the user's. */
void report_prepare(struct phrase pattern);

/* Does nothing unless prepared. A failure gets one line on `error_fd`. */
void report_write(int error_fd, const struct leak_verdict *leaks_or_null);

/* At any time, from any thread. Returns 0 or an errno value. */
int report_write_to(int fd, int process, const struct leak_verdict *leaks_or_null);

#endif
