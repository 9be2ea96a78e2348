/* The heap's statistics as a table for people. */
#ifndef REPORT_STATS_TABLE_H
#define REPORT_STATS_TABLE_H

void stats_table_write(int fd);

#endif
