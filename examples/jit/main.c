/* Runs a function, and compiles or loads each as it is first called. jit.h has the language. */
#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <libtcc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "jit.h"

#define USAGE                                                                                      \
    "usage: jit [-p] [-s] [-m MODULE.so]... CACHE FUNCTION NUMBER FILE...\n"                       \
    "  -p  print each function's counters, which add up over all runs\n"                           \
    "  -s  print the cache's statistics\n"                                                         \
    "  -m  load native functions and constants"

/* Raise the version whenever the translation, the linker or libtcc changes. */
#define GENERATOR_VERSION "1"
#define OPTIONS "-nostdlib -nostdinc -w"

static smm_code_cache *cache;
static clock_t compiler_time;

void require(bool has_succeeded)
{
    if (!has_succeeded)
        errx(2, "%s", smm_store_message());
}

/* libtcc writes objects only to files. */
static char *compile(const char *source)
{
    static int file = -1;
    char path[32];
    clock_t start = clock();
    TCCState *tcc = tcc_new();
    if (!tcc || (file < 0 && (file = memfd_create("object", MFD_CLOEXEC)) < 0))
        err(2, "cannot start libtcc");
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    tcc_set_options(tcc, OPTIONS);
    tcc_set_output_type(tcc, TCC_OUTPUT_OBJ);
    if (tcc_compile_string(tcc, source) != 0 || tcc_output_file(tcc, path) != 0)
        exit(2);
    tcc_delete(tcc);
    compiler_time += clock() - start;

    off_t bytes = lseek(file, 0, SEEK_END);
    char *object = malloc(bytes);
    if (!object || pread(file, object, bytes, 0) != bytes)
        err(2, "cannot read libtcc's output");
    return object;
}

static void *jit_link(const char *name)
{
    struct function *function = program_find(name);
    if (!function) {
        void *native = dlsym(RTLD_DEFAULT, name);
        if (!native)
            errx(2, "there is no function %s", name);
        return native;
    }
    struct smm_code_key key = {"scalemm's example", GENERATOR_VERSION, OPTIONS, function->text,
                               function->text_bytes};
    if (!function->code && !(function->code = smm_code_find(cache, &key))) {
        struct translation translation = translate(function);
        char *object = compile(translation.source);
        function->code = link_object(cache, &key, object, &translation);
        require(function->code);
        free(object);
        free(translation.source);
    }
    return smm_code_address(function->code);
}

static void *resolve(const char *name, void *unused)
{
    (void)unused;
    return strcmp(name, "jit_link") == 0 ? (void *)jit_link : dlsym(RTLD_DEFAULT, name);
}

static void print_counters(void)
{
    const struct function *function;
    for (size_t i = 0; (function = program_function(i)); i++) {
        if (!function->code)
            continue;
        printf("%s:", function->name);
        for (size_t block = 0; block < smm_code_counter_count(function->code); block++)
            printf(" %" PRIu64, smm_code_counters(function->code)[block]);
        putchar('\n');
    }
}

static void print_statistics(void)
{
    struct smm_code_stats stats;
    smm_code_stats_get(cache, &stats, sizeof stats);
    printf("hits=%" PRIu64 " misses=%" PRIu64 " stale=%" PRIu64 " libtcc_us=%ld\n", stats.hits,
           stats.misses, stats.stale, (long)(compiler_time * 1000000 / CLOCKS_PER_SEC));
}

int main(int argc, char **argv)
{
    bool prints_counters = false, prints_statistics = false;
    for (int option; (option = getopt(argc, argv, "+psm:")) != -1;) {
        prints_counters |= option == 'p';
        prints_statistics |= option == 's';
        if (option == 'm' && !dlopen(optarg, RTLD_NOW | RTLD_GLOBAL))
            errx(2, "%s", dlerror());
        if (option == '?')
            errx(2, USAGE);
    }
    char **words = argv + optind, *rest;
    if (argc - optind < 4)
        errx(2, USAGE);
    long number = strtol(words[2], &rest, 0);
    if (rest == words[2] || *rest)
        errx(2, "%s is not a number", words[2]);
    program_read(words + 3, argc - optind - 3);

    struct smm_code_options options = {.resolve = resolve};
    cache = smm_code_open(words[0], &options, sizeof options);
    require(cache);
    printf("%ld\n", ((long (*)(long))jit_link(words[1]))(number));
    if (prints_counters)
        print_counters();
    if (prints_statistics)
        print_statistics();
    require(smm_code_close(cache));
    return 0;
}
