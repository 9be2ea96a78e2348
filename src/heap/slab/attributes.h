/*
 * The alterations that go with a large block as it grows: a lock, and the right to run code.
 * glibc's realloc keeps those by mremap, if the program gave them to all of its mapping.
 */
#ifndef HEAP_SLAB_ATTRIBUTES_H
#define HEAP_SLAB_ATTRIBUTES_H

#include "heap/slab/alterations.h"

/* Until a program gives one, realloc need not look. */
extern INTERNAL _Atomic bool attributes_are_in_use;

/* After a call has replaced those of `taken` with `given`. Takes any range, and never sleeps. */
void attributes_note(const void *start, size_t bytes, unsigned given, unsigned taken);

/* The rest is for realloc, with no lock held. */

/* Takes any address. The set is empty unless it is in a large block that has attributes. */
struct altered_block attributes_of(const void *block);

/* To all the pages of `block`. As on glibc, that may fail unnoticed. */
void attributes_pass_on(const struct altered_block *old, const void *block);

#endif
