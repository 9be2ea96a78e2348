/* Dense memory gets huge pages, and sparse memory does not. */
#include <malloc.h>

#include "tests/heap/page/usage/usage.h"

CASE(replaced_sparse_calloc_tables_stay_sparse)
{
    char *tables[32] = {0};
    skip_if_all_pages_are_huge();
    for (size_t i = 0; i < 10 * COUNT_OF(tables); i++) {
        char **table = &tables[i % COUNT_OF(tables)];
        free(*table);
        *table = opaque(calloc(1, 8 * MIB));
        for (size_t offset = 0; offset < 8 * MIB; offset += MIB / 2)
            REQUIRE((*table)[offset]++ == 0);
    }
    REQUIRE_AT_MOST(resident_bytes(), 32 * MIB);
}

/* Each of the eight wrong guesses costs a huge page. */
CASE(barely_touched_buffers_stay_small)
{
    skip_if_all_pages_are_huge();
    for (size_t i = 0; i < 128; i++)
        touched(malloc(8 * MIB), 1);
    REQUIRE_AT_MOST(resident_bytes(), 8 * (2 * MIB) + 4 * MIB);
}

CASE(filling_a_large_buffer_takes_few_faults)
{
    skip_without_huge_pages();
    size_t refused = huge_pages_refused();
    for (size_t round = 0; round < 3; round++)
        free(filled(512 * MIB));
    if (huge_pages_refused() > refused)
        exit_skipped("the kernel is short of huge pages");
    REQUIRE_AT_MOST(faults(), 20000);
}

/* Each stretch with other advice than its neighbours is a mapping to the kernel. */
CASE(mappings_stay_few_where_huge_and_purged_segments_alternate)
{
    enum { COUNT = 512, MOST = 3 * 128 }; /* for the three leaves that they may touch */
    static void *blocks[COUNT];
    size_t before = mapping_count();
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = realloc(opaque(malloc(64 * KIB)), 2 * MIB); /* one that grows is dense */
    for (size_t round = 0; round < 3; round++) {
        for (size_t i = round % 2; i < COUNT; i += 2)
            free(blocks[i]);
        malloc_trim(0);
        REQUIRE_AT_MOST(growth(before, mapping_count()), MOST);
        for (size_t i = round % 2; i < COUNT; i += 2)
            blocks[i] = realloc(opaque(malloc(64 * KIB)), 2 * MIB);
        REQUIRE_AT_MOST(growth(before, mapping_count()), MOST);
    }
}
