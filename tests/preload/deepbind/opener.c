/*
 * A program, a library in the middle (-DMIDDLE), and the plugin that this opens (-DPLUGIN).
 * Usage: opener dlopen|dlmopen [deep][,maps] [A MIDDLE LIBRARY TO OPEN IN A NEW NAMESPACE]
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool plugin_works(void);
bool open_plugin(const char *call, int flags);

#ifdef PLUGIN
bool plugin_works(void)
{
    /* The libc of a new namespace numbers its keys from 0 too, but shares their values. */
    pthread_key_t key;
    char *made_by_libc = strdup("");
    bool is_made = made_by_libc && pthread_key_create(&key, NULL) == 0 && !pthread_getspecific(key);
#ifdef ON_JEMALLOC
    void *rallocx(void *block, size_t size, int flags);
    made_by_libc = rallocx(made_by_libc, 1000, 0);
#endif
    free(made_by_libc);
    return is_made;
}
#endif

#ifdef MIDDLE
bool open_plugin(const char *call, int flags)
{
    void *plugin = strcmp(call, "dlopen") == 0 ? dlopen("libplugin.so", flags)
                                               : dlmopen(LM_ID_BASE, "libplugin.so", flags);
    bool (*works)(void) = plugin ? (bool (*)(void))dlsym(plugin, "plugin_works") : NULL;
    /* RTLD_NEXT counts from this library too. */
    return works && works() && !dlsym(RTLD_NEXT, "open_plugin") && dlerror();
}
#endif

#if !defined(PLUGIN) && (!defined(MIDDLE) || defined(STATIC))
static void print_all(FILE *stream)
{
    for (int byte; stream && (byte = getc(stream)) != EOF;)
        putchar(byte);
}

int main(int argc, char **argv)
{
    __typeof__(&open_plugin) open = open_plugin;
    if (argc > 3)
        open = (__typeof__(open))dlsym(dlmopen(LM_ID_NEWLM, argv[3], RTLD_NOW), "open_plugin");
    if (argc < 3 || !open(argv[1], RTLD_NOW | (strstr(argv[2], "deep") ? RTLD_DEEPBIND : 0)))
        return 1;
    if (strstr(argv[2], "maps"))
        print_all(fopen("/proc/self/smaps", "r"));
    print_all(popen("echo opened", "r")); /* NOLINT(cert-env33-c) */
    return 0;
}
#endif
