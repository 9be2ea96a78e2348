/* The heap's statistics as a table for people. */
#ifndef REPORT_STATS_TABLE_H
#define REPORT_STATS_TABLE_H

#include "heap/api/stats.h"
#include "os/text.h"

/* They read the figures into `stats`, which is large. No lock is held while text is flushed. */
void stats_table_put(struct text *text, struct heap_stats *stats);
void stats_table_write(int fd, struct heap_stats *stats);

#endif
