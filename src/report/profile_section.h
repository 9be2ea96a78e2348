/* The report's `profile`: estimates by stack, from the samples. */
#ifndef REPORT_PROFILE_SECTION_H
#define REPORT_PROFILE_SECTION_H

#include "os/text.h"

/* Needs collector_lock. */
void profile_section_write(struct text *text);

#endif
