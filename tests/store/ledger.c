#include "tests/store/ledger.h"

#include <xxhash.h>

enum { ROWS = 200 };

struct ledger {
    uint64_t changes;
    struct row {
        unsigned char *block;
        size_t size;
        uint64_t checksum;
    } rows[ROWS];
};

static size_t choose_size(struct random *random)
{
    static const size_t limits[] = {64, 64, 300, 300, 3000, 20000, 20000, 200000};
    return random_below(random, limits[random_below(random, COUNT_OF(limits))]);
}

static void change_row(smm_store *store, struct row *row, struct random *random)
{
    size_t choice = random_below(random, 4), size = choose_size(random);
    if (choice < 2) {
        MUST(smm_store_free(store, row->block));
        *row = (struct row){0};
    }
    if (choice == 1 || choice == 2) {
        uint64_t kept = XXH3_64bits(row->block, min_size(size, row->size));
        MUST(row->block = row->block ? smm_store_realloc(store, row->block, size)
                                     : smm_store_alloc_leaf(store, size));
        REQUIRE(is_aligned(row->block, 16) &&
                XXH3_64bits(row->block, min_size(size, row->size)) == kept);
        for (size_t i = row->size; i < size; i++)
            REQUIRE(row->block[i] == 0);
        row->size = size;
    }
    size_t start = random_below(random, 2) ? 0 : random_below(random, row->size + 1);
    if (row->block)
        memset(row->block + start, (int)random_below(random, 256), row->size - start);
    row->checksum = XXH3_64bits(row->block, row->size);
}

void ledger_change(smm_store *store, struct random *random)
{
    struct ledger *ledger = smm_store_root(store, "ledger");
    if (!ledger)
        MUST((ledger = smm_store_alloc(store, sizeof *ledger)) &&
             smm_store_set_root(store, "ledger", ledger));
    ledger->changes++;
    for (size_t count = random_below(random, 12); count > 0; count--)
        change_row(store, &ledger->rows[random_below(random, ROWS)], random);
}

uint64_t ledger_digest(smm_store *store)
{
    const struct ledger *ledger = smm_store_root(store, "ledger");
    if (!ledger)
        return 0;
    for (const struct row *row = ledger->rows; row < ledger->rows + ROWS; row++)
        REQUIRE(!row->block ||
                (smm_store_usable_size(store, row->block) >= max_size(row->size, 1) &&
                 row->checksum == XXH3_64bits(row->block, row->size)));
    return XXH3_64bits(ledger, sizeof *ledger);
}
