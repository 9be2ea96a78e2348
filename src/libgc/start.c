/* Loading and starting, and the settings that a collection reads. */
#include <stdlib.h>
#include <string.h>

#include "libgc/stand_in.h"

/* Whose documentation we follow. */
enum { VERSION_FOLLOWED = 8 << 16 | 2 << 8 | 2 };

int GC_all_interior_pointers = 1, GC_no_dls;

static _Atomic GC_start_callback_proc start_callback;
static _Atomic bool has_started;

static void before_collection(void)
{
    GC_start_callback_proc callback = start_callback;
    if (callback)
        callback();
}

static bool skips_libraries(void)
{
    return GC_no_dls;
}

static void check_host(void)
{
    if (strcmp(host.version, PACKAGE_VERSION) != 0 || host.bytes != sizeof host)
        refuse("it is of scalemm " PACKAGE_VERSION ", and libscalemm is of another build");
}

/* It runs in every process under `scalemm run --libgc`, so it starts nothing. */
__attribute__((constructor)) static void at_load(void)
{
    check_host();
    imports_check(false);
    host.announce(imports_check_after_load);
    threads_register();
}

static void start(void)
{
    static const struct guest guest = {before_collection, skips_libraries, layouts_trace};
    check_host();
    imports_check(true);
    const char *obstacle = host.start(&guest);
    if (obstacle)
        refuse("%s", obstacle);
    host.set_padding(GC_all_interior_pointers);
    sizes_start();
    if (getenv("GC_DONT_GC"))
        GC_disable();
    threads_register();
    has_started = true;
}

void ensure_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (unlikely(!has_started))
        pthread_once(&once, start);
}

void GC_init(void)
{
    ensure_start();
}

int GC_is_init_called(void)
{
    return has_started;
}

unsigned GC_get_version(void)
{
    return VERSION_FOLLOWED;
}

/* Any pointer into a block keeps it, whatever this says. It decides the spare byte at the end. */
void GC_set_all_interior_pointers(int is_on)
{
    GC_all_interior_pointers = is_on != 0;
    host.set_padding(is_on);
}

int GC_get_all_interior_pointers(void)
{
    return GC_all_interior_pointers;
}

/* Every displacement is valid already. */
void GC_register_displacement(size_t offset)
{
    (void)offset;
}

void GC_set_no_dls(int is_on)
{
    GC_no_dls = is_on;
}

int GC_get_no_dls(void)
{
    return GC_no_dls;
}

void GC_set_start_callback(GC_start_callback_proc callback)
{
    start_callback = callback;
}

GC_start_callback_proc GC_get_start_callback(void)
{
    return start_callback;
}
