#include "calls/closings.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/cpu.h"
#include "os/memory.h"
#include "os/process.h"

enum { WATCHED_NUMBERS = 1 << 16, ONE_CALL = 1 << 16 };

/* Of a number. All atomics here are sequentially consistent. */
struct usage {
    /*
     * Below, its closings under a call; above, the calls under way that began since the last of
     * those. A count that wraps can only hide a closing.
     */
    _Atomic uint32_t counts;
    _Atomic uint32_t closed_file;
};

static _Atomic(struct usage *) usages;
static _Atomic unsigned highest_used;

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
        if (!usage)
            continue;
        for (unsigned seen = highest_used;
             seen < (unsigned)used.each[i] &&
             !atomic_compare_exchange_weak(&highest_used, &seen, used.each[i]);)
            ;
        used.closings[i] = (uint16_t)atomic_fetch_add(&usage->counts, ONE_CALL);
    }
    return used;
}

void closings_leave(const struct descriptors *used)
{
    for (size_t i = 0; i < COUNT_OF(used->each); i++) {
        struct usage *usage = usage_of(used->each[i]);
        for (uint32_t seen = usage ? usage->counts : 0;
             usage && (uint16_t)seen == used->closings[i] &&
             !atomic_compare_exchange_weak(&usage->counts, &seen, seen - ONE_CALL);)
            ;
    }
}

/* A digest of its inode. It is 0 for none, and for epoll and its like, which all share one. */
static uint32_t file_at(int fd)
{
    struct stat file = {0};
    OS_CALL(fstat, fd, &file);
    return file.st_mode & S_IFMT ? (uint32_t)(file.st_ino + file.st_dev * 0x9e3779b1) : 0;
}

/* It comes first, since afterwards the number may be in use for a new file already. */
static bool count_closings(unsigned first, unsigned last)
{
    bool was_in_use = false;
    for (unsigned fd = first; fd <= last && fd <= highest_used; fd++) {
        struct usage *usage = usage_of((int)fd);
        uint32_t counts = usage ? usage->counts : 0;
        if (counts < ONE_CALL)
            continue;
        if (!was_in_use && os_is_child_of_vfork())
            break;
        was_in_use = true;
        usage->closed_file = file_at((int)fd);
        usage->counts = (uint16_t)(counts + 1);
    }
    return was_in_use;
}

static bool unshares(long number, unsigned first, unsigned third)
{
    return (number == SYS_unshare && first & CLONE_FILES) ||
           (number == SYS_close_range && third & CLOSE_RANGE_UNSHARE);
}

bool closings_foresee(long number, unsigned first, unsigned second, unsigned third)
{
    if (__libc_single_threaded || has_several_tables)
        return false;
    if (unshares(number, first, third) && !os_is_child_of_vfork())
        has_several_tables = true;
    if (number == SYS_close_range && third == 0)
        return count_closings(first, second);
    return number == SYS_close && count_closings(first, first);
}

/* A closing may have failed or be still to come, and the program may have put the file back. */
bool closings_include(const struct descriptors *used_or_null)
{
    const struct descriptors *used = used_or_null;
    for (size_t i = 0; used && i < COUNT_OF(used->each); i++) {
        const struct usage *usage = usage_of(used->each[i]);
        if (usage && (uint16_t)usage->counts != used->closings[i] &&
            (!usage->closed_file || usage->closed_file != file_at(used->each[i])))
            return true;
    }
    return false;
}
