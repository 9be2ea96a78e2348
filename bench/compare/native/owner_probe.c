/*
 * Preloaded ahead of the allocator in the untimed run. Each process appends the path of the
 * file that defines its malloc, and a newline, to $COMPARE_OWNER_LOG.
 *
 * LD_DEBUG=bindings could tell the same, but it keeps a descriptor open, and so writes into the
 * files of a program that reuses that number.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *malloc_owner(void)
{
    Dl_info info;
    void *entry = NULL;
    dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &info, &entry, RTLD_DL_SYMENT);
    /* In a non-PIE program that takes malloc's address, that address is only a PLT stub. */
    const ElfW(Sym) *symbol = entry;
    if (symbol == NULL || symbol->st_shndx == SHN_UNDEF)
        dladdr(dlsym(RTLD_NEXT, "malloc"), &info);
    return info.dli_fname;
}

__attribute__((constructor)) static void log_malloc_owner(void)
{
    const char *path = getenv("COMPARE_OWNER_LOG");
    int log = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (log < 0)
        return;
    dprintf(log, "%s\n", malloc_owner());
    close(log);
}
