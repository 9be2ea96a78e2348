/* scalemm stats. */
#ifndef CLI_STATS_H
#define CLI_STATS_H

#include "cli/arguments.h"

/* Returns the exit status. */
int show_stats(const struct arguments *arguments, FILE *out);

#endif
