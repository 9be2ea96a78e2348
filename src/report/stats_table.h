/* The heap's statistics as a table for people. */
#ifndef REPORT_STATS_TABLE_H
#define REPORT_STATS_TABLE_H

#include "os/text.h"

/* No lock is held while text is flushed. */
void stats_table_put(struct text *text);
void stats_table_write(int fd);

#endif
