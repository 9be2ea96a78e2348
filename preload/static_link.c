/* What a static program needs in place of the loader's lookups. Only the archive has it. */
#include <pthread.h>
#include <stdio.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "preload/fork.h"
#include "preload/libc_names.h"
#include "preload/wrapped.h"

/*
 * libc.a's other names for what we wrap. Every static program has the first four, for iconv's sake.
 * The reference to the last is what draws it in.
 */
MAY_BE_ABSENT void ___dlmopen(void), ___dlopen(void), ___dlsym(void), ___dlvsym(void);
EXPORTED FILE *_IO_popen(const char *command, const char *mode);

/* libc.a's __register_atfork comes with its fork and overrides ours, so here there is no fork. */
static int register_nothing(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                            void *owner)
{
    (void)prepare, (void)parent, (void)child, (void)owner;
    return 0;
}

static int advise(void *start, size_t bytes, int advice)
{
    return (int)syscall(SYS_madvise, start, bytes, advice);
}

static int protect(void *start, size_t bytes, int protection)
{
    return (int)syscall(SYS_mprotect, start, bytes, protection);
}

static int protect_with_key(void *start, size_t bytes, int protection, int key)
{
    return key == -1 ? protect(start, bytes, protection)
                     : (int)syscall(SYS_pkey_mprotect, start, bytes, protection, key);
}

static void *map(void *start, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    return (void *)syscall(SYS_mmap, start, bytes, protection, flags, fd, offset);
}

static void *remap(void *start, size_t bytes, size_t new_bytes, int flags, void *place)
{
    return (void *)syscall(SYS_mremap, start, bytes, new_bytes, flags, place);
}

static int unmap(void *start, size_t bytes)
{
    return (int)syscall(SYS_munmap, start, bytes);
}

static void *attach(int segment, const void *start, int flags)
{
    return (void *)syscall(SYS_shmat, segment, start, flags);
}

static int lock(const void *start, size_t bytes)
{
    return (int)syscall(SYS_mlock, start, bytes);
}

static int lock_with_flags(const void *start, size_t bytes, unsigned flags)
{
    return flags ? (int)syscall(SYS_mlock2, start, bytes, flags) : lock(start, bytes);
}

static int lock_all(int flags)
{
    return (int)syscall(SYS_mlockall, flags);
}

static int unlock_all(void)
{
    return (int)syscall(SYS_munlockall);
}

static int exchange_limit(pid_t process, int resource, const void *limit, void *old)
{
    return (int)syscall(SYS_prlimit64, process, resource, limit, old);
}

static int set_limit(int resource, const void *limit)
{
    return exchange_limit(0, resource, limit, NULL);
}

void *static_link_successor(enum wrapped function)
{
    void *successors[WRAPPED_COUNT] = {
        [WRAPPED_DLMOPEN] = (void *)___dlmopen,
        [WRAPPED_DLOPEN] = (void *)___dlopen,
        [WRAPPED_DLSYM] = (void *)___dlsym,
        [WRAPPED_DLVSYM] = (void *)___dlvsym,
        [WRAPPED_MADVISE] = (void *)advise,
        [WRAPPED_MLOCK] = (void *)lock,
        [WRAPPED_MLOCK2] = (void *)lock_with_flags,
        [WRAPPED_MLOCKALL] = (void *)lock_all,
        [WRAPPED_MMAP] = (void *)map,
        [WRAPPED_MMAP64] = (void *)map,
        [WRAPPED_MPROTECT] = (void *)protect,
        [WRAPPED_MREMAP] = (void *)remap,
        [WRAPPED_MUNLOCKALL] = (void *)unlock_all,
        [WRAPPED_MUNMAP] = (void *)unmap,
        [WRAPPED_PKEY_MPROTECT] = (void *)protect_with_key,
        [WRAPPED_POPEN] = (void *)_IO_popen,
        [WRAPPED_PRLIMIT] = (void *)exchange_limit,
        [WRAPPED_PRLIMIT64] = (void *)exchange_limit,
        [WRAPPED_REGISTER_ATFORK] = (void *)register_nothing,
        [WRAPPED_SETRLIMIT] = (void *)set_limit,
        [WRAPPED_SETRLIMIT64] = (void *)set_limit,
        [WRAPPED_SHMAT] = (void *)attach,
    };
    return successors[function];
}

/*
 * If there are threads, libc.a's fork calls these for its own malloc: after every prepare handler,
 * and with all its other locks taken. So nothing that it waits for can be waiting for the heap.
 */
EXPORTED void __malloc_fork_lock_parent(void), __malloc_fork_unlock_parent(void),
    __malloc_fork_unlock_child(void);

void __malloc_fork_lock_parent(void)
{
    fork_hold_heap();
}

void __malloc_fork_unlock_parent(void)
{
    fork_release_in_parent();
}

void __malloc_fork_unlock_child(void)
{
    fork_release_in_child();
}

static void in_child(void)
{
    if (__libc_single_threaded) {
        fork_hold_heap();
        fork_release_in_child();
    }
    fork_begin_child();
}

void static_link_watch_forks(void)
{
    pthread_atfork(NULL, NULL, in_child);
}
