#include "calls/closings.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "os/memory.h"
#include "os/process.h"

enum { WATCHED_NUMBERS = 1 << 16 };

/* Of a number. A count that wraps can only hide a closing. All atomics here are sequentially
 * consistent. */
struct usage {
    _Atomic uint16_t calls, closings;
};

static _Atomic(struct usage *) usages;

/* Of descriptors. A number that one thread closes may then stay open for another. */
static _Atomic bool has_several_tables;

void closings_start(void)
{
    usages = (struct usage *)os_map(NULL, WATCHED_NUMBERS * sizeof(struct usage));
}

static struct usage *usage_of(int fd)
{
    struct usage *all = usages;
    return all && (unsigned)fd < WATCHED_NUMBERS ? &all[fd] : NULL;
}

struct descriptors closings_enter(long number, const long *arguments)
{
    struct descriptors used = descriptors_of(__libc_single_threaded ? -1 : number, arguments);
    for (size_t i = 0; i < COUNT_OF(used.each); i++) {
        struct usage *usage = usage_of(used.each[i]);
        if (usage) {
            used.closings[i] = usage->closings;
            usage->calls++;
        }
    }
    return used;
}

void closings_leave(const struct descriptors *descriptors)
{
    for (size_t i = 0; i < COUNT_OF(descriptors->each); i++) {
        struct usage *usage = usage_of(descriptors->each[i]);
        if (usage)
            usage->calls--;
    }
}

/* It comes first, since afterwards the number may be in use for a new file already. */
static bool count_closings(unsigned first, unsigned last)
{
    bool was_in_use = false;
    struct usage *all = usages;
    for (unsigned fd = first; all && fd <= last && fd < WATCHED_NUMBERS; fd++) {
        if (all[fd].calls == 0)
            continue;
        if (!was_in_use && os_is_child_of_vfork())
            break;
        was_in_use = true;
        all[fd].closings++;
    }
    return was_in_use;
}

bool closings_foresee(long number, unsigned first, unsigned second, unsigned third)
{
    if (__libc_single_threaded || has_several_tables)
        return false;
    bool is_range = number == SYS_close_range;
    bool unshares =
        is_range ? third & CLOSE_RANGE_UNSHARE : number == SYS_unshare && first & CLONE_FILES;
    if (unshares && !os_is_child_of_vfork())
        has_several_tables = true;
    return is_range ? third == 0 && count_closings(first, second)
                    : number == SYS_close && count_closings(first, first);
}

bool closings_include(const struct descriptors *descriptors_or_null)
{
    const struct descriptors *used = descriptors_or_null;
    for (size_t i = 0; used && i < COUNT_OF(used->each); i++) {
        const struct usage *usage = usage_of(used->each[i]);
        if (usage && usage->closings != used->closings[i])
            return true;
    }
    return false;
}
