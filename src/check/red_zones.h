/*
 * Blocks with a red zone on either side, within a larger block of the heap. A freed one is filled
 * and held back for a while. Writes to a zone or to a held block are found later: when it is freed,
 * before its memory is reused, or at exit.
 *
 *   Z1  Under profile_lock, the zones of every live or held block are filled, and so is a held one.
 *   Z2  The second zone of a live block that was aligned to a page may be protected by the program.
 */
#ifndef CHECK_RED_ZONES_H
#define CHECK_RED_ZONES_H

#include "check/suspect.h"

struct mark_map;

/* These are called with no lock held. The first returns NULL, with ENOMEM, when out of memory. */
void *red_zones_allocate(size_t size, size_t alignment, bool zeroed, const void *caller);

/* These return false unless `block` is the start of a live one. An error stops the program. */
bool red_zones_free(void *block, const struct release *release);
bool red_zones_measure(const void *block, size_t *size);
bool red_zones_set_family(const void *block, enum family family);

/* For a marking, under profile_lock: makes the held blocks BLACK. */
void red_zones_hide_held(const struct mark_map *map);

#endif
