#include "preload/wrapped.h"

#include <stdatomic.h>

#include "os/loaded_object.h"
#include "os/search_order.h"

static void *_Atomic successors[WRAPPED_COUNT];

const char *wrapped_name(enum wrapped function)
{
    static const char names[WRAPPED_COUNT][20] = {
        [WRAPPED_DLMOPEN] = "dlmopen",
        [WRAPPED_DLOPEN] = "dlopen",
        [WRAPPED_DLSYM] = "dlsym",
        [WRAPPED_DLVSYM] = "dlvsym",
        [WRAPPED_MADVISE] = "madvise",
        [WRAPPED_MLOCK] = "mlock",
        [WRAPPED_MLOCK2] = "mlock2",
        [WRAPPED_MLOCKALL] = "mlockall",
        [WRAPPED_MMAP] = "mmap",
        [WRAPPED_MMAP64] = "mmap64",
        [WRAPPED_MPROTECT] = "mprotect",
        [WRAPPED_MREMAP] = "mremap",
        [WRAPPED_MUNLOCKALL] = "munlockall",
        [WRAPPED_MUNMAP] = "munmap",
        [WRAPPED_PKEY_MPROTECT] = "pkey_mprotect",
        [WRAPPED_POPEN] = "popen",
        [WRAPPED_PRLIMIT] = "prlimit",
        [WRAPPED_PRLIMIT64] = "prlimit64",
        [WRAPPED_RECVMSG] = "recvmsg",
        [WRAPPED_REGISTER_ATFORK] = "__register_atfork",
        [WRAPPED_SETRLIMIT] = "setrlimit",
        [WRAPPED_SETRLIMIT64] = "setrlimit64",
        [WRAPPED_SHMAT] = "shmat",
    };
    return names[function];
}

void *wrapped_successor(enum wrapped function)
{
    void *first = atomic_load_explicit(&successors[function], memory_order_relaxed);
    if (first)
        return first;
    if (!search_order().libc)
        return static_link_successor(function);
    void *found = next_definition(wrapped_name(function));
    /* The first to look wins, since a later one may have found libc's symbol redirected. */
    return atomic_compare_exchange_strong_explicit(&successors[function], &first, found,
                                                   memory_order_relaxed, memory_order_relaxed)
               ? found
               : first;
}

bool wrapped_was_called(enum wrapped function)
{
    return atomic_load_explicit(&successors[function], memory_order_relaxed) != NULL;
}

bool wrapped_leads_to_libc(enum wrapped function)
{
    const struct link_map *map = search_order().libc;
    if (!map)
        return false;
    struct object libc = object_from_header(map);
    return object_holds(&libc, wrapped_successor(function));
}
