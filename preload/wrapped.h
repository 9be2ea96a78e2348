/* The functions of libc's that we define only to act first, and where each call then goes on. */
#ifndef PRELOAD_WRAPPED_H
#define PRELOAD_WRAPPED_H

#include "os/compiler.h"
#include "preload/libc_names.h"

/* Weak, so that a program with its own can be linked with the archive. */
#define WRAPPER EXPORTED __attribute__((weak))

#define SUCCESSOR(name, function) ((__typeof__(name) *)wrapped_successor(function))

enum wrapped {
    WRAPPED_DLMOPEN,
    WRAPPED_DLOPEN,
    WRAPPED_DLSYM,
    WRAPPED_DLVSYM,
    LOADERS_WRAPPED, /* how many those are */
    WRAPPED_MADVISE = LOADERS_WRAPPED,
    WRAPPED_MLOCK,
    WRAPPED_MLOCK2,
    WRAPPED_MLOCKALL,
    WRAPPED_MMAP,
    WRAPPED_MMAP64,
    WRAPPED_MPROTECT,
    WRAPPED_MREMAP,
    WRAPPED_MUNLOCKALL,
    WRAPPED_MUNMAP,
    WRAPPED_PKEY_MPROTECT,
    WRAPPED_POPEN,
    WRAPPED_PRLIMIT,
    WRAPPED_PRLIMIT64,
    WRAPPED_RECVMSG,
    WRAPPED_REGISTER_ATFORK,
    WRAPPED_SETRLIMIT,
    WRAPPED_SETRLIMIT64,
    WRAPPED_SHMAT,
    WRAPPED_COUNT
};

const char *wrapped_name(enum wrapped function);

/* It is looked up on first use, and stays even if libc's symbol is then pointed at ours. */
void *wrapped_successor(enum wrapped function);

/* Whether that is libc.so's own, and not another library's wrapper. */
bool wrapped_leads_to_libc(enum wrapped function);

/* Whether a call has gone on, or somebody has asked where it would. Not in a static program. */
bool wrapped_was_called(enum wrapped function);

/* In place of the loader's lookup, for a static program only (static_link.c). */
MAY_BE_ABSENT void *static_link_successor(enum wrapped function);

#endif
