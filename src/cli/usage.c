#include "cli/usage.h"

#include "cli/support.h"
#include "cli/writers.h"

enum {
    RUN = 1 << JOB_RUN,
    LEAKS = 1 << JOB_LEAKS,
    PROFILE = 1 << JOB_PROFILE,
    GRAPH = 1 << JOB_GRAPH,
    REPORT = 1 << JOB_REPORT,
    STATS = 1 << JOB_STATS,
    HEAP = 1 << JOB_HEAP,
    CHECK = 1 << JOB_CHECK,
    STARTERS = RUN | LEAKS | PROFILE | GRAPH,
    WRITERS = CHECK | LEAKS | PROFILE | GRAPH | REPORT | HEAP,
};

static const struct flag flags[] = {
    {WRITERS, 'o', "output", "FILE", "Write to FILE; - is stdout", NULL},
    {LEAKS | GRAPH | HEAP | CHECK, 'f', "format", "FORMAT",
     "text, html or json (default: by FILE's ending, else text)", NULL},
    {PROFILE | REPORT, 'f', "format", "FORMAT",
     "text, html, json, pprof, heap or folded (default: by the output's ending, else text)", NULL},
    {LEAKS | PROFILE | HEAP, 'p', "pid", "PID", "Ask a running process, and leave it running",
     NULL},
    {STATS, 'p', "pid", "PID", "A process to look at; may be repeated", NULL},
    {STATS, KEY_TREE, "tree", NULL, "Look at its descendants too", NULL},
    {STATS, KEY_CLASSES, "classes", NULL, "List the size classes", NULL},
    {PROFILE, KEY_FOR, "for", "DURATION",
     "Show what a running process allocates in so long, such as 30s, and keeps", NULL},
    {HEAP, KEY_CORE, "core", "FILE", "Read a core file", NULL},
    {HEAP, KEY_CONTENTS, "contents", NULL,
     "Show how a block of each type begins, which may be secret", NULL},
    {HEAP, KEY_TOP, "top", "N", "Show the N largest of each list as text (default: 10)", NULL},
    {STATS, KEY_JSON, "json", NULL, "Write one line of JSON for each process", NULL},
    {STATS, 'w', "watch", "DURATION", "Repeat so often (default: 1s) until the process ends", NULL},
    {LEAKS | PROFILE | HEAP, KEY_TIMEOUT, "timeout", "SECONDS",
     "Wait so long for its answer (default: 120)", NULL},
    {LEAKS | PROFILE | HEAP, KEY_FORCE, "force", NULL,
     "Ask it even if that may harm it, as under a seccomp filter", NULL},
    {LEAKS | REPORT, 's', "suppressions", "FILE",
     "Leave out the leaks that FILE lists, in LeakSanitizer's form; may be repeated", NULL},
    {LEAKS, KEY_ERROR_EXITCODE, "error-exitcode", "N", "Exit with N on leaks (default: 23)", NULL},
    {CHECK, KEY_ERROR_EXITCODE, "error-exitcode", "N", "Exit with N on an error (default: 23)",
     NULL},
    {LEAKS | PROFILE | REPORT | HEAP, KEY_BASE, "base", "OLD",
     "Show only what grew since the report OLD", NULL},
    {PROFILE | REPORT, KEY_TOP, "top", "N",
     "Show the N largest stacks of a profile as text (default: 20)", NULL},
    {PROFILE | REPORT, KEY_PEAK, "peak", NULL,
     "Weigh stacks by what they held at the peak (the default once a program has ended)", NULL},
    {PROFILE | REPORT, KEY_LIVE, "live", NULL, "Weigh them by what they still hold", NULL},
    {PROFILE | REPORT, KEY_TOTAL, "total", NULL, "Weigh them by all that they allocated", NULL},
    {PROFILE | REPORT, KEY_SHORT_LIVED, "short-lived", NULL,
     "Weigh them by what was freed before the next sample", NULL},
    {LEAKS | PROFILE | REPORT | CHECK, KEY_ALL_FRAMES, "all-frames", NULL,
     "Show the frames of the standard libraries too", NULL},
    {LEAKS, KEY_KEEP_POOLS, "keep-pools", NULL,
     "Let Python, GLib and PHP keep their own pools, which hide leaks", NULL},
    {PROFILE, KEY_NO_POOLS, "no-pools", NULL,
     "Switch off the pools of Python, GLib and PHP, to see each block", NULL},
    {LEAKS | PROFILE | REPORT | HEAP | CHECK, KEY_DEBUGINFOD, "debuginfod", NULL,
     "Fetch missing symbols from the servers of DEBUGINFOD_URLS", NULL},
    {LEAKS | PROFILE | REPORT | HEAP | CHECK, KEY_DEBUG_DIR, "debug-dir", "FOLDER",
     "Look for debugging files in FOLDER/.build-id too", NULL},
    {RUN | PROFILE, KEY_LIBGC, "libgc", NULL, "Stand in for libgc, the Boehm collector, too", NULL},
    {RUN | PROFILE | GRAPH, 0, "mode", "MODE", MODES_IN_WORDS, "SCALEMM_MODE"},
    {RUN | LEAKS | PROFILE, 0, "sample-bytes", "SIZE",
     "Record one stack for every SIZE allocated; 1 records all", "SCALEMM_SAMPLE_BYTES"},
    {RUN | CHECK, 0, "guard", "RATE",
     "Put blocks between guard pages, which catch reads too: on (a sample), all, or one in each "
     "duration, such as 1ms",
     "SCALEMM_GUARD"},
    {RUN | CHECK, 0, "guard-blocks", "N", "Guard at most N blocks at once", "SCALEMM_GUARD_BLOCKS"},
    {CHECK, 0, "frames", "N", "Record up to N frames of each allocation and free (default: 16)",
     "SCALEMM_FRAMES"},
    {CHECK, 0, "mismatches", "WHETHER", "off: let any call free a block, with any size",
     "SCALEMM_MISMATCHES"},
    {RUN, 0, "report", "FILE", "Write a JSON report at exit; %p is the process id",
     "SCALEMM_REPORT"},
    {RUN, 0, "report-interval", "DURATION", "Also write it this often, such as 30s",
     "SCALEMM_REPORT_INTERVAL"},
    {RUN, 0, "soft-limit", "SIZE", "Give memory back harder near SIZE, such as 2G or 80%",
     "SCALEMM_SOFT_LIMIT"},
    {RUN, 0, "hard-limit", "SIZE", "Refuse to allocate past SIZE", "SCALEMM_HARD_LIMIT"},
    {RUN, 0, "stats", NULL, "Print a table of the heap at exit", "SCALEMM_STATS"},
    {RUN | LEAKS | PROFILE, 0, "graph", NULL, "Measure the heap's depth", "SCALEMM_GRAPH"},
    {STARTERS, 0, "scan-unaligned", NULL, "Look for pointers at any byte (the default)",
     "SCALEMM_SCAN_UNALIGNED"},
    {STARTERS, 0, "markers", "N", "Mark with at most N threads", "SCALEMM_MARKERS"},
    {STARTERS, 0, "huge-pages", "WHEN", "auto, never or always", "SCALEMM_HUGE_PAGES"},
    {STARTERS, 0, "deepbind", NULL, "Serve RTLD_DEEPBIND plugins too, as is the default",
     "SCALEMM_DEEPBIND"},
};

#define PROGRAM "[--] PROGRAM [ARGUMENT...]"

const struct subcommand subcommands[JOB_COUNT] = {
    [JOB_RUN] = {"run", PROGRAM,
                 "Run a program on scalemm's malloc.\v"
                 "Example:\n  scalemm run --soft-limit 80% -- ./server",
                 0},
    [JOB_LEAKS] =
        {"leaks", PROGRAM "\n--pid PID",
         "Find the blocks that nothing points to, in a program and its children at their "
         "end, or in a running process.\v"
         "The exit status is the program's if that is not 0, else 23 on leaks, else 24 if "
         "some process could not be checked.\n\n"
         "Example:\n  scalemm leaks --suppressions known.txt -- ./tests",
         TOPIC_LEAKS},
    [JOB_PROFILE] =
        {"profile", PROGRAM "\n--pid PID",
         "Show which stacks hold and allocate memory, in a program and its children, or "
         "in a running process.\v"
         "Examples:\n  scalemm profile -o heap.html -- ./program\n"
         "  scalemm profile --pid 1234 --for 30s",
         TOPIC_PROFILE},
    [JOB_GRAPH] = {"graph", PROGRAM,
                   "Measure the depth of a program's heap, which limits parallel marking.\v"
                   "Example:\n  scalemm graph -- python3 job.py",
                   TOPIC_GRAPH},
    [JOB_REPORT] = {"report", "FILE",
                    "Show a saved JSON report. FILE may be - for stdin.\v"
                    "Example:\n  scalemm report --base before.json -o growth.html after.json",
                    TOPIC_ALL},
    [JOB_STATS] = {"stats", "--pid PID",
                   "Show where the memory of a running process is, at no cost to it.\v"
                   "The exit status is 0 if scalemm is active there, and 1 if it is not.\n\n"
                   "Example:\n  scalemm stats --pid 1234 --tree --watch=5",
                   0},
    [JOB_HEAP] = {"heap", "--pid PID\n--core FILE",
                  "Show what holds the heap of a process that runs on scalemm, what its blocks "
                  "are, and what nothing reaches.\v"
                  "Examples:\n  scalemm heap --pid 1234 -o before.json\n"
                  "  scalemm heap --pid 1234 --base before.json",
                  0},
    [JOB_CHECK] =
        {"check", PROGRAM,
         "Find overflows, writes after free and bad frees, in a program and its children.\v"
         "The exit status is 23 on such an error, else the program's if that is not 0, "
         "else 24 if some process could not be checked to its end.\n\n"
         "Example:\n  scalemm check -- ./tests",
         TOPIC_ERRORS},
};

const char overview[] =
    "Run a program on scalemm, explain its memory, and find its leaks and errors.\n\n"
    "  run       Run a program on scalemm's malloc\n"
    "  stats     Show where the memory of a running process is\n"
    "  heap      Show what holds the heap of a process or a core file\n"
    "  leaks     Find the blocks that nothing points to\n"
    "  check     Find overflows, use after free and bad frees\n"
    "  profile   Show which stacks hold and allocate memory\n"
    "  graph     Measure the heap's depth\n"
    "  report    Show a saved report as text or as a web page\n"
    "  store     Describe, verify, compact, copy or salvage a persistent heap\v"
    "`scalemm COMMAND --help` lists a command's options.\n\n"
    "Example:\n  scalemm run -- ./server &\n  scalemm heap --pid $!";

struct argp_option *options_of(enum job job)
{
    struct argp_option *list = allocate(COUNT_OF(flags) + 1, sizeof *list), *next = list;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].jobs & 1U << job)
            *next++ = (struct argp_option){
                .name = flags[i].name,
                .key = flags[i].variable ? KEY_VARIABLE + (int)i : flags[i].key,
                .arg = flags[i].value,
                .flags = flags[i].key == 'w' ? OPTION_ARG_OPTIONAL : 0,
                .doc = flags[i].help,
                .group = flags[i].variable ? 2 : 1,
            };
    return list;
}

const struct flag *variable_flag(int key)
{
    size_t position = (size_t)key - KEY_VARIABLE;
    return position < COUNT_OF(flags) ? &flags[position] : NULL;
}
