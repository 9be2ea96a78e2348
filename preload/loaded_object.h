/* The dynamic symbols and relocations of a program or shared library, as the loader mapped it. */
#ifndef PRELOAD_LOADED_OBJECT_H
#define PRELOAD_LOADED_OBJECT_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct object {
    uintptr_t base;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    /* These are set by object_read_symbols(). */
    ElfW(Sym) * symbols;
    size_t symbol_count;
    const char *names;
};

struct object object_from(const struct dl_phdr_info *info);
bool object_find_holder(const void *address, struct object *result);

/* For a tag whose value is a number, and for one whose value is an address; 0 if it is absent. */
size_t object_number(const struct object *object, ElfW(Sxword) tag);
void *object_table(const struct object *object, ElfW(Sxword) tag);

bool object_read_symbols(struct object *object);
bool is_function_definition(const ElfW(Sym) * symbol);
const ElfW(Sym) * object_find_function(const struct object *object, const char *name);

/* Gives the pages of these bytes the rights that the loader gave them, and `extra_rights`. */
bool object_protect(const struct object *object, const void *start, size_t bytes, int extra_rights);
bool object_protect_symbols(const struct object *object, int extra_rights);

#endif
