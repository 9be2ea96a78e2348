/*
 * Sorted address ranges. libdw's own look-ups take linear time for symbols and scopes, and find no
 * unit in a file without .debug_aranges, which clang leaves out.
 */
#ifndef CLI_RANGES_H
#define CLI_RANGES_H

#include <elfutils/libdw.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
    const char *symbol;   /* for a symbol */
    Dwarf_Die die;        /* for a unit or a function */
    struct ranges *inner; /* for a unit: its functions, shared by all of its ranges */
};

struct ranges {
    struct range *items;
    size_t count;
};

void ranges_add_die(struct ranges *ranges, Dwarf_Die *die, struct ranges *inner);
void ranges_sort(struct ranges *ranges);

/* Of a symbol's aliases, finds the one with the fewest leading underscores. NULL if none. */
struct range *ranges_find(const struct ranges *ranges, uint64_t address);

#endif
