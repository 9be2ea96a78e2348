#include "cli/arguments.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/outline.h"
#include "cli/store.h"
#include "cli/support.h"
#include "cli/suppressions.h"
#include "heap/base/options.h"
#include "os/clock.h"
#include "os/files.h"

enum { EXIT_LEAKS = 23, DEFAULT_TOP = 20, DEFAULT_TIMEOUT_SECONDS = 120 };

static const char *starting_flag; /* the last given of those that need a program to start */

static bool may_have_profile(enum job job)
{
    return job == JOB_PROFILE || job == JOB_REPORT;
}

static long parse_whole(struct argp_state *state, const char *flag, const char *text, long least,
                        long most)
{
    char *rest;
    long value = strtol(text, &rest, 10);
    if (rest == text || rest[strspn(rest, " ")] || value < least || value > most)
        argp_error(state, "--%s takes a number from %ld to %ld", flag, least, most);
    return value;
}

/* The library would only warn, and the program would run without what was asked for. */
static void check_mode(struct argp_state *state, const char *mode)
{
    static const char *const modes[] = {MODE_NAMES};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (strcasecmp(mode, modes[i]) == 0)
            return;
    argp_error(state, "--mode takes " MODES_IN_WORDS);
}

static void check_guard(struct argp_state *state, const char *rate)
{
    struct phrase phrase = phrase_without_spaces((struct phrase){rate, strlen(rate)});
    if (!phrase_is_one_of(phrase, "on|off|all|0|1|yes|no|true|false") && !phrase_duration(phrase))
        argp_error(state, "--guard takes on, all, off, or a duration such as 1ms");
}

static void set_variable(struct argp_state *state, const struct flag *flag, const char *value)
{
    if (strcmp(flag->name, "mode") == 0)
        check_mode(state, value);
    if (strcmp(flag->name, "guard") == 0)
        check_guard(state, value);
    if (strcmp(flag->name, "graph") == 0)
        ((struct arguments *)state->input)->view.topics |= TOPIC_GRAPH;
    setenv(flag->variable, flag->value ? value : "on", 1);
    starting_flag = flag->name;
}

static void take_operands(struct argp_state *state, struct arguments *arguments)
{
    if (arguments->operands)
        argp_error(state, "give one report, and another with --base");
    arguments->operands = allocate(state->argc, sizeof(char *));
    size_t count = arguments->job == JOB_REPORT ? 1 : state->argc - state->next + 1;
    memcpy(arguments->operands, &state->argv[state->next - 1], count * sizeof(char *));
    state->next += count - 1;
}

static uint64_t parse_duration(struct argp_state *state, const char *flag, const char *value)
{
    uint64_t duration =
        phrase_duration(phrase_without_spaces((struct phrase){value, strlen(value)}));
    if (!duration)
        argp_error(state, "--%s takes a duration, such as 500ms, 30s or 5m", flag);
    return duration;
}

/* pidof and pgrep give lists. A thread's id stands for its process. */
static void take_pids(struct argp_state *state, char *list)
{
    struct arguments *arguments = state->input;
    char *rest, *word = strtok_r(list, ", \t\r\n", &rest) ?: list;
    for (; word; word = strtok_r(NULL, ", \t\r\n", &rest)) {
        long id = parse_whole(state, "pid", word, 1, INT_MAX);
        *APPEND(arguments->pids, arguments->pid_count) = arguments->pid =
            (pid_t)os_read_field(path_with_number("/proc/", id, "/status").text, "Tgid:", 10, id);
    }
}

static void finish(struct argp_state *state, struct arguments *arguments)
{
    if (arguments->job == JOB_STATS && (!arguments->pid || arguments->operands))
        argp_error(state, "give --pid PID, and for another period --watch=DURATION");
    if (arguments->job == JOB_HEAP && (!arguments->pid == !arguments->core || arguments->operands))
        argp_error(state, "give either --pid PID or --core FILE");
    if (arguments->job != JOB_STATS && arguments->pid_count > 1)
        argp_error(state, "give one --pid");
    if (arguments->window && (!arguments->pid || arguments->base))
        argp_error(state, "--for goes with --pid, and not with --base");
    if (arguments->pid && arguments->operands)
        argp_error(state, "give a program or --pid, not both");
    if (arguments->pid && starting_flag)
        argp_error(state, "--%s is set when a program starts, so not with --pid", starting_flag);
    if (!arguments->pid && !arguments->core && !arguments->operands)
        argp_error(state, "name a %s", arguments->job == JOB_REPORT ? "report" : "program to run");
    if (!arguments->format)
        arguments->format =
            format_by_ending(arguments->output ?: "", may_have_profile(arguments->job));
    if (!arguments->format)
        argp_error(state,
                   "cannot write %s: the endings are .txt, .html and .json, and for a profile "
                   ".pb.gz, .heap and .folded",
                   arguments->output);
}

static error_t parse_flag(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    switch (key) {
    case 'o':
        arguments->output = value;
        break;
    case 'f':
        arguments->format = format_named(value, may_have_profile(arguments->job));
        if (!arguments->format)
            argp_error(
                state,
                "--format takes text, html or json, and for a profile pprof, heap or folded");
        break;
    case 'p':
        take_pids(state, value);
        break;
    case KEY_FOR:
        arguments->window = parse_duration(state, "for", value);
        break;
    case KEY_CORE:
        arguments->core = value;
        break;
    case KEY_CLASSES:
        arguments->shows_classes = true;
        break;
    case KEY_CONTENTS:
        arguments->shows_contents = true;
        break;
    case KEY_LIBGC:
        arguments->replaces_libgc = true;
        starting_flag = "libgc";
        break;
    case KEY_TREE:
        arguments->is_tree = true;
        break;
    case 's':
        suppressions_load(value);
        break;
    case 'w':
        arguments->watch_period = value ? parse_duration(state, "watch", value) : SECOND;
        break;
    case KEY_JSON:
        arguments->as_json = true;
        break;
    case KEY_BASE:
        arguments->base = value;
        break;
    case KEY_DEBUG_DIR:
        arguments->debug_folder = realpath(value, NULL);
        if (!arguments->debug_folder)
            fail("%s: %s", value, strerror(errno));
        break;
    case KEY_ERROR_EXITCODE:
        arguments->leak_status = parse_whole(state, "error-exitcode", value, 0, 255);
        break;
    case KEY_FORCE:
        arguments->is_forced = true;
        break;
    case KEY_TIMEOUT:
        arguments->timeout_seconds = parse_whole(state, "timeout", value, 1, INT_MAX);
        break;
    case KEY_TOP:
        arguments->view.top = parse_whole(state, "top", value, 0, INT_MAX);
        break;
    case KEY_LIVE:
    case KEY_PEAK:
    case KEY_TOTAL:
    case KEY_SHORT_LIVED:
        arguments->view.figure = key == KEY_LIVE    ? BYTES
                                 : key == KEY_PEAK  ? PEAK_BYTES
                                 : key == KEY_TOTAL ? TOTAL_BYTES
                                                    : SHORT_LIVED_BYTES;
        break;
    case KEY_ALL_FRAMES:
        outlines_keep_all = true;
        break;
    case KEY_KEEP_POOLS:
    case KEY_NO_POOLS:
        arguments->switches_pools_off = key == KEY_NO_POOLS;
        starting_flag = key == KEY_NO_POOLS ? "no-pools" : "keep-pools";
        break;
    case KEY_DEBUGINFOD:
        if (!*(getenv("DEBUGINFOD_URLS") ?: ""))
            argp_error(state, "--debuginfod needs a server in DEBUGINFOD_URLS, such as "
                              "https://debuginfod.debian.net");
        arguments->fetches_symbols = true;
        break;
    case ARGP_KEY_ARG:
        take_operands(state, arguments);
        break;
    case ARGP_KEY_END:
        finish(state, arguments);
        break;
    default:
        if (!variable_flag(key))
            return ARGP_ERR_UNKNOWN;
        set_variable(state, variable_flag(key), value);
    }
    return 0;
}

/* Before the flags, which override them. */
static void set_default_variables(enum job job)
{
    if (job == JOB_LEAKS) {
        setenv("SCALEMM_MODE", "leaks", 1);
        setenv("SCALEMM_SAMPLE_BYTES", "1", 1);
        suppressions_load_sanitizers();
    }
    if (job == JOB_PROFILE)
        setenv("SCALEMM_SAMPLE_BYTES", "128k", 0);
    if (job == JOB_CHECK)
        setenv("SCALEMM_MODE", "check", 1);
    if (job == JOB_GRAPH)
        setenv("SCALEMM_GRAPH", "on", 1);
}

static void parse_subcommand(struct argp_state *state, const char *name)
{
    struct arguments *arguments = state->input;
    char **words = &state->argv[state->next - 1];
    int word_count = state->argc - state->next + 1;
    words[0] = formatted("scalemm %s", name);
    if (strcmp(name, "store") == 0)
#ifdef HAVE_STORE
        exit(run_store_command(word_count, words));
#else
        fail("this build has no `store` command: install libxxhash-dev, and build it again");
#endif
    size_t job = 0;
    while (job < JOB_COUNT && strcmp(name, subcommands[job].name) != 0)
        job++;
    if (job == JOB_COUNT)
        fail("there is no command \"%s\": try `scalemm --help`", name);
    arguments->job = job;
    arguments->view.topics = subcommands[job].topics;
    arguments->view.top = job == JOB_HEAP ? DEFAULT_TOP / 2 : DEFAULT_TOP;
    arguments->view.figure = FIGURE_COUNT;
    arguments->switches_pools_off = job == JOB_LEAKS;
    set_default_variables(job);

    struct argp parser = {.options = options_of(job),
                          .parser = parse_flag,
                          .args_doc = subcommands[job].operands,
                          .doc = subcommands[job].help};
    argp_parse(&parser, word_count, words, ARGP_IN_ORDER, NULL, arguments);
    state->next = state->argc;
}

static error_t parse_first_word(int key, char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_NO_ARGS)
        argp_state_help(state, stderr, ARGP_HELP_STD_USAGE | ARGP_HELP_DOC);
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    parse_subcommand(state, value);
    return 0;
}

struct arguments parse_arguments(int argc, char **argv)
{
    static const struct argp parser = {
        .parser = parse_first_word,
        .args_doc = "COMMAND [OPTION...] ...",
        .doc = overview,
    };
    struct arguments arguments = {.timeout_seconds = DEFAULT_TIMEOUT_SECONDS,
                                  .leak_status = EXIT_LEAKS};
    argp_program_version = "scalemm " PACKAGE_VERSION;
    argp_err_exit_status = EXIT_TROUBLE;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &arguments);
    return arguments;
}
