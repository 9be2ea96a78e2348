/* The report's "heap" section. */
#ifndef REPORT_HEAP_SECTION_H
#define REPORT_HEAP_SECTION_H

#include "os/text.h"

/* Writes one JSON object. Not for two threads at once. */
void heap_section_write(struct text *text);

#endif
