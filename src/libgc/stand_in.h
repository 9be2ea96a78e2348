/*
 * The stand-in for libgc: its names and settings, over the host's collector in libscalemm. This is
 * what its files share.
 */
#ifndef LIBGC_STAND_IN_H
#define LIBGC_STAND_IN_H

#include "gc/guest/interface.h"
#include "libgc/names.h"

#define host smm_libgc_host

/* Says why on stderr, and ends the process as the loader would. */
_Noreturn void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says why on stderr, and aborts. */
_Noreturn void give_up(const char *why);

/* Warns, and returns what the program's handler does. */
void *out_of_memory(size_t size);

/*
 * Refuses to go on if a loaded object needs a name that we lack, or is another libgc. Unless we are
 * in use, it leaves a process alone in which nothing is linked with libgc.
 */
void imports_check(bool is_in_use);
load_check imports_check_after_load;

/* Before the first call that needs the host's collector. */
void ensure_start(void);

/* Reads libgc's variables for the heap's size from the environment. */
void sizes_start(void);

/* The calling thread's frames are roots, and it counts as registered. */
void threads_register(void);

/* With no lock held, after host.collect(): runs the finalizers that are due, or tells of them. */
void finalizers_attend(bool was_forced);

/* The kind and layout of a request for one of libgc's kinds. */
struct guest_request layouts_request(int kind);

/* For struct guest. */
void layouts_trace(void *block, size_t bytes, uintptr_t layout);

#endif
