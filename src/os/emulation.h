/*
 * User-mode emulators, such as qemu-user. The kernel's files and mincore describe the emulator's
 * process there, whose addresses, pages and threads need not be the program's.
 */
#ifndef OS_EMULATION_H
#define OS_EMULATION_H

#include <stdbool.h>
#include <stdint.h>

bool os_is_emulated(void);

/* Whether a thread with these signals blocked, by /proc, is one that the emulator has to itself. */
bool emulator_keeps_thread(uint64_t blocked);

#endif
