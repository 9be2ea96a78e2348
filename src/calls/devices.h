/* What the kernel's own character devices do with a long read. */
#ifndef CALLS_DEVICES_H
#define CALLS_DEVICES_H

#include <linux/major.h>
#include <stdbool.h>
#include <sys/sysmacros.h>
#include <sys/types.h>

/* These give all that is asked for unless a signal comes: zero, full, random and urandom. */
static inline bool device_moves_all(dev_t device)
{
    return device == makedev(MEM_MAJOR, 5) ||
           (device >= makedev(MEM_MAJOR, 7) && device <= makedev(MEM_MAJOR, 9));
}

#endif
