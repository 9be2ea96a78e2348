/* What the kernel told the process at its start. Safe before libc's constructors have run. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include <stddef.h>

size_t os_page_size(void);

/* NAME=value strings up to a NULL; none in a setuid or otherwise privileged start. */
char *const *os_trusted_environment(void);

#endif
