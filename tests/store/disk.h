/*
 * Stands between the library and the kernel, and records what a disk would have been told. A write,
 * a change of length or a new name is certain only after the sync of its file or its folder.
 */
#ifndef TESTS_STORE_DISK_H
#define TESTS_STORE_DISK_H

#include "tests/store/fixture.h"

/* What STORE holds now counts as durable. Syncs are only recorded from here on. */
void disk_start(void);
void disk_stop(void);

/* How many operations there have been. */
size_t disk_time(void);

/* From `start` on. Half are just before a sync, when the most is uncertain. */
size_t disk_random_time(size_t start, struct random *random);

/* After so many more operations, one fails with `error`. With 0 instead, all are lost from there.
 */
void disk_plan_fault(size_t after, int error);

/* Whether it has happened. Until it is cleared. */
bool disk_has_faulted(void);
void disk_clear_fault(void);

/* Stops, and leaves STORE as a power cut at that time might: with writes lost, torn and reordered.
 */
void disk_cut_power(size_t time, struct random *random);

#endif
