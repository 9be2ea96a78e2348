/* Output that cannot end the program whose behaviour we must not change. */
#ifndef OS_WRITE_H
#define OS_WRITE_H

#include <stddef.h>

/* Writes all the bytes, and raises neither SIGPIPE nor SIGXFSZ. Returns 0 or an errno value. */
int os_write_all(int fd, const char *bytes, size_t count);

#endif
