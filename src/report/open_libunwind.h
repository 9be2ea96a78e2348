/* Opens libunwind, and makes it fit to run inside any program. Only in the shared library. */
#ifndef REPORT_OPEN_LIBUNWIND_H
#define REPORT_OPEN_LIBUNWIND_H

/* From a constructor, after libc's. Sets `unwinder` and returns NULL, or returns why not. */
const char *open_libunwind(void);

#endif
