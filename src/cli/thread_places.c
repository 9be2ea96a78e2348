#include "cli/thread_places.h"

#include <string.h>

#include "cli/areas.h"
#include "cli/tracing.h"
#include "os/registers.h"
#include "os/signals.h"

struct place {
    uintptr_t address;
    struct area area; /* that has it. Its path is lost */
    bool is_first_stack, is_libc;
};

static void note_place(const char *line, void *context)
{
    struct place *place = context;
    struct area area;
    if (area_parse(line, &area) && place->address - area.extent.start < extent_bytes(area.extent)) {
        place->area = area;
        place->is_first_stack = strcmp(area.path, "[stack]") == 0;
        place->is_libc = strstr(area.path, "/libc.so.6");
    }
}

static struct place place_of(pid_t thread, uintptr_t address)
{
    struct place place = {.address = address};
    os_each_line(thread_path(thread, thread, "/maps").text, note_place, &place);
    return place;
}

/*
 * For the handler, and another on top of it. The first stack grows. Go, which shows by a handler
 * for preemption, has tiny stacks side by side; a thread's own has its thread pointer at the top.
 */
bool thread_has_room(pid_t thread, uintptr_t lowest_live)
{
    enum { ROOM = 16 * KIB };
    _Alignas(16) char all[REGISTER_BYTES];
    struct place place = place_of(thread, lowest_live);
    struct extent stack = place.area.extent;
    bool is_own = registers_read(thread, all) > 0 &&
                  registers_thread_pointer(all) - stack.start < extent_bytes(stack);
    bool may_be_go = os_read_field(thread_path(thread, thread, "/status").text, "SigCgt:", 16, 0) &
                     signal_bit(SIGURG);
    return place.is_first_stack ||
           (place.area.is_writable && lowest_live - stack.start >= ROOM && (is_own || !may_be_go));
}

bool thread_is_in_libc(pid_t thread, uintptr_t instruction)
{
    return place_of(thread, instruction).is_libc;
}
