/* Blocks that cross between a program and the plugin that $HAZARD_PLUGIN names. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <string.h>

#include "tests/hazards/case.h"
#include "tests/hazards/plugin.h"

static void exchange_blocks_with_plugin(int flags)
{
    const char *path = getenv("HAZARD_PLUGIN");
    REQUIRE(path);
    void *library = dlopen(path, flags);
    REQUIRE_THAT(library, "%s", dlerror());
    const struct plugin *plugin = dlsym(library, "plugin");
    REQUIRE(plugin);

    for (int i = 0; i < 100; i++) {
        plugin->drop_libc_string();
        plugin->drop(malloc(300));
        free(plugin->make_aligned(256, 300));
        char *block = plugin->make(300);
        REQUIRE(block);
        block[299] = 7;
        block = plugin->resize(realloc(block, 9000), 20000);
        REQUIRE(block && block[299] == 7 && plugin->measure(block) >= 20000);
        free(block);
    }
    REQUIRE(dlclose(library) == 0);
}

CASE(malloc_while_dlopen_holds_the_loader_lock)
{
    exchange_blocks_with_plugin(RTLD_NOW);
}

static void restart_with_deepbind_option(void)
{
    if (!case_was_restarted()) {
        setenv("SCALEMM_DEEPBIND", "1", 1);
        case_restart();
    }
}

CASE(deepbind_plugin_shares_the_heap)
{
    restart_with_deepbind_option();
    exchange_blocks_with_plugin(RTLD_NOW | RTLD_DEEPBIND);
}

CASE(lazy_deepbind_plugin_shares_the_heap)
{
    restart_with_deepbind_option();
    exchange_blocks_with_plugin(RTLD_LAZY | RTLD_DEEPBIND);
}

CASE(libc_is_not_rewritten_unless_asked)
{
    void *libc = dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD);
    Dl_info home;
    REQUIRE(libc && dladdr(dlsym(libc, "free"), &home));
    REQUIRE_THAT(strstr(home.dli_fname, LIBC_SO), "libc's free is in %s", home.dli_fname);
}
