/*
 * What libscalemm, the host, and the stand-in for libgc, its guest, ask of each other. It is no
 * public interface: the two come from one build, which the guest checks.
 */
#ifndef GC_GUEST_INTERFACE_H
#define GC_GUEST_INTERFACE_H

#include "heap/page/span.h"
#include "os/extent.h"

#define GUEST_SONAME "libgc.so.1"

/* The host calls these under the collector's lock, and the last two with all threads stopped. */
struct guest {
    void (*before_collection)(void);
    bool (*skips_libraries)(void); /* whose static data is then no root */
    /* For a block of KIND_TRACED: passes what may be pointers to the host's `mark` calls. */
    void (*trace)(void *block, size_t bytes, uintptr_t layout);
};

struct guest_request {
    size_t size, alignment;
    enum block_kind kind;
    uintptr_t layout; /* for KIND_TRACED; 0 stands for no pointers */
    const void *caller;
};

struct guest_block {
    char *start;  /* NULL for none */
    size_t bytes; /* with the padding, but without the layout */
    enum block_kind kind;
};

/* In bytes. The heap's size is what it may fill before it has to be collected. */
struct guest_usage {
    size_t heap, free, since_collection, total;
    size_t collections;
};

/* What a dead block's pointers hold back, and for ORDER_LAST, also what holds it back. */
enum finalizer_order { ORDER_NONE, ORDER_ALL, ORDER_OTHERS, ORDER_LAST };

struct guest_finalizer {
    void (*run)(void *block, void *data); /* NULL for none */
    void *data;
    enum finalizer_order order;
};

/* A short link is cleared before finalizers can revive its target, and a long one after. */
enum link_span { LINK_SHORT, LINK_LONG, LINK_SPANS };
enum link_result { LINK_DONE, LINK_EXISTS, LINK_IS_UNKNOWN, LINK_LACKS_MEMORY };

enum guest_collect { COLLECT_IF_DUE, COLLECT_NOW, COLLECT_FOR_MEMORY, COLLECT_AND_TRIM };

typedef void *guest_miss(size_t size);

/* After the program has loaded an object, into any namespace. */
typedef void load_check(void);

/* Each is described in the header of the module that defines it. */
struct host {
    char version[16];
    size_t bytes; /* of this struct */

    void (*announce)(load_check *check);
    const char *(*start)(const struct guest *guest);
    bool (*collect)(enum guest_collect why);
    void (*hold_back)(int change);
    void (*lock)(void);
    void (*unlock)(void);

    void *(*scanned_from_bin)(size_t size, guest_miss *miss);
    void *(*leaf_from_bin)(size_t size, guest_miss *miss);
    void *(*uncollectable_from_bin)(size_t size, guest_miss *miss);
    void *(*allocate)(const struct guest_request *request);
    bool (*allocate_list)(const struct guest_request *request, void **list);
    void (*release)(void *block);
    struct guest_block (*find)(const void *address);
    void (*set_padding)(bool is_padded);

    bool (*expand)(size_t bytes);
    void (*set_ceiling)(size_t bytes);
    void (*set_divisor)(size_t divisor);
    struct guest_usage (*usage)(void);

    uintptr_t (*note_thread)(void);
    void (*add_roots)(struct extent extent);
    void (*remove_roots)(struct extent extent);
    void (*exclude_roots)(struct extent extent);

    void (*mark_word)(uintptr_t word);
    void (*mark_memory)(struct extent memory);

    bool (*set_finalizer)(void *block, struct guest_finalizer *finalizer);
    bool (*finalizers_are_due)(void);
    bool (*run_a_finalizer)(void);

    enum link_result (*add_link)(enum link_span span, void **link, const void *target);
    enum link_result (*move_link)(enum link_span span, void **link, void **new_link);
};

static inline uintptr_t *guest_block_layout(struct guest_block block)
{
    return (uintptr_t *)(block.start + block.bytes);
}

extern __attribute__((visibility("default"))) const struct host smm_libgc_host;

#endif
