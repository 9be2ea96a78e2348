#include "cli/ranges.h"

#include <stdlib.h>
#include <string.h>

#include "cli/support.h"

void ranges_add_die(struct ranges *ranges, Dwarf_Die *die, struct ranges *inner)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start != 0 && start < end) /* the linker leaves discarded code at 0 */
            *APPEND(ranges->items, ranges->count) =
                (struct range){.start = start, .end = end, .die = *die, .inner = inner};
}

static int underscores(const struct range *range)
{
    return range->symbol ? (int)strspn(range->symbol, "_") : 0;
}

static int compare(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return underscores(b) - underscores(a);
}

void ranges_sort(struct ranges *ranges)
{
    if (ranges->count > 0)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, compare);
}

struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < ranges->items[low - 1].end ? &ranges->items[low - 1] : NULL;
}
