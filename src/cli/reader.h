/* Reads a report, the library's or our own. Nothing in the file is trusted. */
#ifndef CLI_READER_H
#define CLI_READER_H

#include "cli/findings.h"

/* Adds the file's processes and returns NULL, or adds none and returns what is wrong with it. */
const char *read_report(int fd, struct findings *findings);

#endif
