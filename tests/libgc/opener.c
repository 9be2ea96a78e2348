/* Uses libgc, and opens a plugin: opener plain|deep|apart|unnamed PLUGIN. */
#include <dlfcn.h>
#include <gc/gc.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    GC_INIT();
    const char *way = argv[1], *path = argv[2];
    bool is_unnamed = strcmp(way, "unnamed") == 0;
    void *plugin = is_unnamed || strcmp(way, "apart") == 0
                       ? dlmopen(LM_ID_NEWLM, path, RTLD_LAZY)
                       : dlopen(path, RTLD_LAZY | (strcmp(way, "deep") == 0 ? RTLD_DEEPBIND : 0));
    if (!plugin || !(is_unnamed || dlsym(plugin, "exit")))
        return 1;
    if (is_unnamed)
        GC_gcollect();
    puts("opened");
    return 0;
}
