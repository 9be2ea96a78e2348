/*
 * A hash table in scratch memory. An entry is any struct that starts with its key, a uintptr_t
 * that is not 0. Adding and removing may move other entries.
 */
#ifndef OS_TABLE_H
#define OS_TABLE_H

#include "os/scratch.h"

struct table {
    size_t entry_bytes; /* const */
    size_t count, slots;
    struct scratch memory, spare;
};

void *table_find(const struct table *table, uintptr_t key);

/* The entry for `key`, zero but for its key if it is new. NULL when out of memory. */
void *table_add(struct table *table, uintptr_t key);

void table_remove(struct table *table, void *entry);
void table_clear(struct table *table);

/* Asks once about each entry, and removes it unless `keep` returns true. */
void table_filter(struct table *table, bool (*keep)(void *entry, void *context), void *context);

/* For loops, with a cursor that starts at 0. NULL at the end. */
void *table_next(const struct table *table, size_t *cursor);

#endif
