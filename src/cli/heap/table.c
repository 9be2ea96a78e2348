#include "cli/heap/table.h"

#include <stdlib.h>

#include "cli/support.h"

struct table_row {
    uint64_t key;
    uint32_t number;
    bool is_used;
};

/* The key's row, or the unused one that would become it. */
static struct table_row *row_for(const struct table *table, uint64_t key)
{
    size_t i = key * 0x9e3779b97f4a7c15 >> (64 - highest_bit(table->room));
    while (table->rows[i].is_used && table->rows[i].key != key)
        i = (i + 1) & (table->room - 1);
    return &table->rows[i];
}

static void grow(struct table *table)
{
    enum { LEAST_ROOM = 256 };
    struct table old = *table;
    table->room = max_size(2 * old.room, LEAST_ROOM);
    table->rows = allocate(table->room, sizeof *table->rows);
    for (size_t i = 0; i < old.room; i++)
        if (old.rows[i].is_used)
            *row_for(table, old.rows[i].key) = old.rows[i];
    free(old.rows);
}

uint32_t *table_place(struct table *table, uint64_t key)
{
    if (2 * table->count >= table->room)
        grow(table);
    struct table_row *row = row_for(table, key);
    if (!row->is_used) {
        *row = (struct table_row){key, NOT_IN_TABLE, true};
        table->count++;
    }
    return &row->number;
}
