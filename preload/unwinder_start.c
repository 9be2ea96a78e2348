/* Opens the unwinder at start-up, if stacks are asked for. Only in the shared library. */
#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <link.h>

#include "heap/options.h"
#include "heap/threads.h"
#include "os/text.h"
#include "report/open_libunwind.h"

typedef void constructor(int count, char **arguments, char **environment);

/*
 * We are initialized before libc. dlopen would then run libc's constructors with the arguments that
 * those very constructors save, which are still null. They do no harm when run twice.
 */
static void start_libc(int count, char **arguments, char **environment)
{
    Dl_info info;
    struct link_map *libc;
    if (*program_invocation_name ||
        !dladdr1(gnu_get_libc_version(), &info, (void **)&libc, RTLD_DL_LINKMAP))
        return;
    constructor **array = NULL;
    size_t bytes = 0;
    for (const ElfW(Dyn) *entry = libc->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_INIT_ARRAY)
            array = (constructor **)(libc->l_addr + entry->d_un.d_ptr);
        else if (entry->d_tag == DT_INIT_ARRAYSZ)
            bytes = entry->d_un.d_val;
    for (size_t i = 0; array && i < bytes / sizeof *array; i++)
        array[i](count, arguments, environment);
}

__attribute__((constructor(102))) static void open_if_asked(int count, char **arguments,
                                                            char **environment)
{
    heap_start();
    if (options.sample_bytes == 0)
        return;
    start_libc(count, arguments, environment);
    const char *reason = open_libunwind();
    if (!reason)
        return;
    text_tell("stacks will have one frame, for lack of libunwind: ", reason);
}
