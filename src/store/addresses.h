/* Where stores go in the address space. */
#ifndef STORE_ADDRESSES_H
#define STORE_ADDRESSES_H

#include "os/compiler.h"

/* The default reserve, and how far apart default addresses are. */
#define ADDRESS_SLOT (4096 * MIB)

/* Caches have slots of their own, so that a new one never takes the address of a closed store. */
enum address_use { FOR_A_STORE, FOR_A_CODE_CACHE };

bool addresses_are_sound(uintptr_t base, size_t bytes);

/* Fails unless so much is free at `*base`. If that is 0, finds a random place that usually is. */
bool addresses_choose(enum address_use use, size_t bytes, const char *path, uintptr_t *base);

/* Maps them without access, or fails if anything is there. */
bool addresses_reserve(uintptr_t base, size_t bytes, const char *path);

#endif
