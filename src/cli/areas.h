/* The mappings of a process, as /proc or a core file lists them. */
#ifndef CLI_AREAS_H
#define CLI_AREAS_H

#include "os/extent.h"

struct area {
    struct extent extent;
    bool is_readable, is_writable, is_executable, is_shared;
    uint64_t offset;  /* in its file */
    const char *path; /* or a name such as "[stack]"; empty for none */
    bool has_pages;   /* in memory or in swap, if the reader has looked */
};

/* False for a line of "smaps" that starts no mapping. The path lies within the line. */
bool area_parse(const char *line, struct area *area);

#endif
