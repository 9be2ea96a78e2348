/*
 * Changes where a loaded object's symbols and references lead.
 *
 * Any number of threads may call these at once, and others may be using what is changed.
 */
#ifndef OS_REBINDING_H
#define OS_REBINDING_H

#include "os/loaded_object.h"
#include "os/lock.h"

/*
 * Keeps one thread from sealing a page that another has opened. It comes last in the order of
 * locks, and heap_freeze() takes it, so that neither a fork nor a stop finds a page open.
 */
extern INTERNAL struct lock rebinding_lock;

/* Returns `address` to leave it be. It runs under the lock, and so must not allocate. */
typedef uintptr_t binding_chooser(const char *name, uintptr_t address, void *context);

/*
 * These need object_read_symbols(), and return false if something could not be written.
 * The first is for the functions that the object defines, as later lookups will find them. One that
 * is moved to the object's base is not found at all. The second is for its bound references.
 */
bool object_redirect(const struct object *object, binding_chooser *choose, void *context);
bool object_rebind(const struct object *object, binding_chooser *choose, void *context);

/* In the tables that the loader has made read-only. One that cannot be written stays. */
void object_replace_pointers(const struct object *object, uintptr_t old, uintptr_t replacement);

/*
 * Points the object's calls through its PLT, whether bound yet or not, at what `find` gives for
 * their names, unless that is 0. A slot that cannot be written stays as it is.
 */
void object_bind_calls(const struct object *object, uintptr_t (*find)(const char *name));

#endif
