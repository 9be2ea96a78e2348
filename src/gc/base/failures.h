/* What users are told when a collection is skipped, where several modules may say it. */
#ifndef GC_BASE_FAILURES_H
#define GC_BASE_FAILURES_H

#define LACK_OF_MEMORY "there is no memory for the collector's tables"
#define LACK_OF_SIGNALS "the signal mask or handlers cannot be set"
#define MARKER_WAS_LOST "a marker was killed"
#define WORLD_WAS_LET_GO "the threads' tracer was killed"

#endif
