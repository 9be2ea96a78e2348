/* The dynamic symbols and relocations of a program or shared library, as the loader mapped it. */
#ifndef OS_LOADED_OBJECT_H
#define OS_LOADED_OBJECT_H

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

/* Returns the length of its GNU build-id, or 0 if it has none. */
size_t object_build_id(const struct object *object, const void **id);

bool object_read_symbols(struct object *object);
bool is_function_definition(const ElfW(Sym) * symbol);
const ElfW(Sym) * object_find_function(const struct object *object, const char *name);

/* Gives the symbols' pages the rights that the loader gave them, and `extra_rights`. */
bool object_protect_symbols(const struct object *object, int extra_rights);

/*
 * Binds anew each of the object's references for which `choose` returns another address than the
 * one that it has. False if some could not be written.
 */
typedef uintptr_t binding_chooser(const char *name, uintptr_t address, void *context);
bool object_rebind(const struct object *object, binding_chooser *choose, void *context);

#endif
