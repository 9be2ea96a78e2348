#ifndef OS_CLOCK_H
#define OS_CLOCK_H

#include <stdint.h>

/* Milliseconds that never go back, good to a few; always 0 if the kernel refuses to tell. */
uint64_t os_milliseconds(void);

#endif
