/* The programs here keep their files in the current folder, whose disk they measure. */
#ifndef BENCH_STORE_SUPPORT_H
#define BENCH_STORE_SUPPORT_H

#include <err.h>
#include <scalemm/store.h>
#include <unistd.h>

#include "bench/support/duel.h"

#define MIB ((size_t)1 << 20)

static inline void require(bool has_succeeded)
{
    if (!has_succeeded)
        errx(1, "%s", smm_store_message());
}

static inline smm_store *open_store(const char *path, unsigned flags)
{
    smm_store *store = smm_store_open(path, flags, NULL, 0);
    require(store);
    return store;
}

static inline smm_store *create_store(const char *path)
{
    unlink(path);
    return open_store(path, SMM_STORE_CREATE);
}

#endif
