/*
 * Finds writes to red zones and to held blocks, and the block that each one ran out of. All of it
 * needs profile_lock.
 */
#ifndef CHECK_DAMAGE_H
#define CHECK_DAMAGE_H

#include "check/records.h"
#include "check/suspect.h"

/* These return true if they have noted an error: in one block that is live or held, or in any. */
bool damage_note(char *block, const struct record *record);
bool damage_note_if_recorded(const void *block);
bool damage_note_any(void);

/* For a block that has a record. `suspect` may be NULL. */
void damage_describe(const void *block, struct suspect *suspect);

/* Describes the block whose memory holds `address`, if there is one. */
bool damage_describe_around(const void *address, struct suspect *suspect);

#endif
