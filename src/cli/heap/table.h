/* Numbers by key. */
#ifndef CLI_HEAP_TABLE_H
#define CLI_HEAP_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct table {
    struct table_row *rows; /* by a hash of the key */
    size_t count, room;     /* at most half the rows are used */
};

#define NOT_IN_TABLE UINT32_MAX

/* The place of the key's number, which is NOT_IN_TABLE for a new key. The next call may move it. */
uint32_t *table_place(struct table *table, uint64_t key);

#endif
