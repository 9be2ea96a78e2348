/* What the kernel tells of the process. Safe before libc's constructors have run. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

size_t os_page_size(void);

/* NAME=value strings up to a NULL; none in a setuid or otherwise privileged start. */
char *const *os_trusted_environment(void);

/* Such a child shares our memory, but has limits and descriptors of its own. */
bool os_is_child_of_vfork(void);

#endif
