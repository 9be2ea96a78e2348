/*
 * Decides when to scan for dangling pointers: when the quarantine has grown by a share of the rest
 * of the process. It may fill more room if the program itself needed that before.
 */
#ifndef GC_QUARANTINE_PACING_H
#define GC_QUARANTINE_PACING_H

#include "os/compiler.h"

/* These two need no lock, and tell whether a scan is due. */
bool quarantine_pacing_count(size_t freed_bytes);
bool quarantine_pacing_is_due(void);

/* After each try, successful or not; the amounts are 0 for a failure. */
void quarantine_pacing_restart(size_t live_bytes, size_t root_bytes);

#endif
