/*
 * The loader's calls that can lead to libc's own malloc family. glibc takes the search path, the
 * namespace and the meaning of RTLD_NEXT from their return address, so each is a trampoline.
 */
#include <dlfcn.h>

#include "gc/guest/interface.h"
#include "os/trampoline.h"
#include "preload/deepbind.h"
#include "preload/libgc_host.h"
#include "preload/wrapped.h"

CALLED_BY_TRAMPOLINE void *before_dlopen(const char *path, int flags);
CALLED_BY_TRAMPOLINE void *before_dlmopen(Lmid_t space, const char *path, int flags);
CALLED_BY_TRAMPOLINE void *before_dlsym(const void *handle, const char *name);
CALLED_BY_TRAMPOLINE void *before_dlvsym(const void *handle, const char *name);

TRAMPOLINE(dlopen, before_dlopen);
TRAMPOLINE(dlmopen, before_dlmopen);
TRAMPOLINE(dlsym, before_dlsym);
TRAMPOLINE(dlvsym, before_dlvsym);

static void *open_stand_in(const char *path, int flags)
{
    (void)path;
    return ((__typeof__(dlopen) *)wrapped_successor(WRAPPED_DLOPEN))(GUEST_SONAME, flags);
}

static void note_load(void)
{
    if (libgc_before_load)
        libgc_before_load();
}

static void note_lookup(void)
{
    if (libgc_before_use)
        libgc_before_use();
}

void *before_dlopen(const char *path, int flags)
{
    if (libgc_is_displaced && libgc_is_displaced(path))
        return (void *)open_stand_in;
    note_load();
    if (flags & RTLD_DEEPBIND)
        deepbind_redirect_libc();
    return wrapped_successor(WRAPPED_DLOPEN);
}

/* Any other namespace has a libc and a heap of its own. */
void *before_dlmopen(Lmid_t space, const char *path, int flags)
{
    (void)path;
    note_load();
    if (flags & RTLD_DEEPBIND && space != LM_ID_NEWLM)
        deepbind_redirect_libc();
    return wrapped_successor(WRAPPED_DLMOPEN);
}

void *before_dlsym(const void *handle, const char *name)
{
    note_lookup();
    if (handle != RTLD_DEFAULT && deepbind_replaces(name))
        deepbind_redirect_libc();
    return wrapped_successor(WRAPPED_DLSYM);
}

/* Even RTLD_DEFAULT passes over our names here, since they have no version. */
void *before_dlvsym(const void *handle, const char *name)
{
    (void)handle;
    note_lookup();
    if (deepbind_replaces(name))
        deepbind_redirect_libc();
    return wrapped_successor(WRAPPED_DLVSYM);
}
