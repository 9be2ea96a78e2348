#include "cli/thread_places.h"

#include <string.h>

#include "cli/areas.h"
#include "cli/remote_lists.h"
#include "cli/tracing.h"
#include "os/registers.h"
#include "os/signals.h"

struct place {
    uintptr_t address;
    struct area area;     /* that has it. Its path is lost */
    struct area previous; /* in the listing */
    bool is_first_stack, is_libc, has_guard, is_in_heap, is_in_slab;
};

static bool holds(struct extent extent, uintptr_t address)
{
    return address - extent.start < extent_bytes(extent);
}

static void note_place(const char *line, void *context)
{
    struct place *place = context;
    struct area area;
    if (!area_parse(line, &area))
        return;
    if (holds(area.extent, place->address)) {
        place->area = area;
        place->is_first_stack = strcmp(area.path, "[stack]") == 0;
        place->is_libc = strstr(area.path, "/libc.so.6");
        place->has_guard =
            place->previous.extent.end == area.extent.start && !place->previous.is_readable;
    }
    place->previous = area;
}

static struct place place_of(pid_t thread, uintptr_t address)
{
    struct place place = {.address = address};
    os_each_line(thread_path(thread, thread, "/maps").text, note_place, &place);
    return place;
}

static void note_heap(struct extent extent, void *context)
{
    struct place *place = context;
    place->is_in_heap |= holds(extent, place->address);
}

static bool stack_is_in_heap(const struct remote *remote, uintptr_t address)
{
    struct place place = {.address = address};
    remote_each_heap_extent(remote, note_heap, &place);
    return place.is_in_heap;
}

static void note_slab(const void *node, void *context)
{
    const struct leaf *leaf = node;
    struct place *place = context;
    const void *address = (const void *)place->address;
    size_t role = role_of(&leaf->segments[segment_number(address)], slice_number(address));
    place->is_in_slab |= holds(extent_at(leaf->start, LEAF_BYTES), place->address) &&
                         role != ROLE_NONE && role != ROLE_LARGE;
}

bool stack_is_small_block(const struct remote *remote, uintptr_t address)
{
    struct place place = {.address = address};
    remote_each_leaf(remote, note_slab, &place);
    return place.is_in_slab;
}

/* A thread other than the first has its thread pointer at the top of its own stack. */
static bool is_own_stack(const struct remote *remote, pid_t thread, struct extent above)
{
    _Alignas(16) char all[REGISTER_BYTES];
    uintptr_t pointer = registers_read(thread, all) > 0 ? registers_thread_pointer(all) : 0;
    return pointer != (uintptr_t)remote->descriptor.first_thread_pointer && holds(above, pointer);
}

/*
 * For the handler, and another on top of it. The first stack grows. Fibers and signal stacks may
 * lie side by side, unless there is a guard page; and Go, which shows by a handler for preemption,
 * has them so even then. A block of the heap may be several stacks.
 */
bool thread_has_room(const struct remote *remote, pid_t thread, uintptr_t lowest_live)
{
    enum { ROOM = 16 * KIB };
    struct place place = place_of(thread, lowest_live);
    struct extent stack = place.area.extent;
    bool may_be_go = os_read_field(thread_path(thread, thread, "/status").text, "SigCgt:", 16, 0) &
                     signal_bit(SIGURG);
    bool is_one_stack = is_own_stack(remote, thread, (struct extent){lowest_live, stack.end}) ||
                        (place.has_guard && !may_be_go);
    return place.is_first_stack || (place.area.is_writable && lowest_live - stack.start >= ROOM &&
                                    is_one_stack && !stack_is_in_heap(remote, lowest_live));
}

bool thread_is_in_libc(pid_t thread, uintptr_t instruction)
{
    return place_of(thread, instruction).is_libc;
}
