/* The scalemm command: gets findings from a program, a process or a file, and writes them. */
#include <errno.h>
#include <fcntl.h>
#include <libelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/child.h"
#include "cli/child_registry.h"
#include "cli/growth.h"
#include "cli/heap/explanation.h"
#include "cli/heap/write_explanation.h"
#include "cli/inherited.h"
#include "cli/live.h"
#include "cli/module_files.h"
#include "cli/obstacles.h"
#include "cli/perf_maps.h"
#include "cli/pools.h"
#include "cli/preload.h"
#include "cli/reader.h"
#include "cli/stats.h"
#include "cli/support.h"
#include "cli/suppressions.h"
#include "cli/write_errors.h"

enum { EXIT_UNCHECKED = 24 };

/* Returns what will keep the library out of the program, if anything. */
static const char *prepare_to_start(const struct arguments *arguments)
{
    preload_library(arguments->replaces_libgc);
    const char *obstacle = find_obstacle(arguments->operands[0]);
    if (obstacle)
        tell("%s, so scalemm cannot be preloaded into it: rebuild it with -lscalemm if you can",
             obstacle);
    return obstacle;
}

static struct child watch_program(const struct arguments *arguments, struct findings *findings)
{
    char **command = arguments->operands;
    const char *obstacle = prepare_to_start(arguments);
    if (arguments->switches_pools_off)
        pools_switch_off();
    module_files_hold(find_program(command[0]) ?: "");
    signals_hold();
    child_registry_open();
    struct child child = child_run(command);
    child_registry_close(
        findings, (struct watched_run){child, command[0], obstacle, arguments->job == JOB_LEAKS});
    signals_release();
    count_inherited_leaks_once(findings);
    pools_tell();
    return child;
}

static struct findings load(const char *path)
{
    struct findings findings = findings_new();
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    const char *fault = fd < 0 ? strerror(errno) : read_report(fd, &findings);
    if (fault)
        fail("%s: %s", path, fault);
    close(fd);
    return findings;
}

static FILE *open_output(const char *path, FILE *otherwise)
{
    FILE *out = !path ? otherwise : strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (!out)
        fail("cannot write %s: %s", path, strerror(errno));
    return out;
}

/* `name` is that of a section, and of the command that makes it. */
static void require_section(const struct findings *findings, const char *path, const char *name)
{
    for (size_t i = 0; i < findings->process_count; i++)
        if (json_object_get(findings->processes[i].json, name))
            return;
    fail("%s has no %s section: make it with `scalemm %s --format json`", path, name, name);
}

static void require_holders(const struct findings *findings, const char *path)
{
    if (!findings->explanation)
        fail("%s lists no holders: make it with `scalemm heap --format json`", path);
}

static struct findings load_base(const struct arguments *arguments)
{
    struct findings base = load(arguments->base);
    if (arguments->job == JOB_HEAP)
        require_holders(&base, arguments->base);
    else if (arguments->job != JOB_REPORT || !base.explanation)
        require_section(&base, arguments->base, arguments->job == JOB_LEAKS ? "leaks" : "profile");
    if (base.is_growth)
        fail("%s was itself made with --base: give a whole report", arguments->base);
    return base;
}

/* A process may have changed the options of its children. */
static void list_unsearched(struct findings *findings, enum job job)
{
    for (size_t i = 0; i < findings->process_count; i++) {
        const json_t *process = findings->processes[i].json;
        if (job == JOB_CHECK ? strcmp(string_at(process, "mode"), "check") != 0
                             : !findings->processes[i].leaks.json)
            findings_add_unchecked(findings, count_at(process, "pid"),
                                   string_at(process, "program"), "its SCALEMM_MODE was changed");
    }
}

/* libdw keeps each module's files open. */
static void prepare_to_name(const struct arguments *arguments, struct findings *findings)
{
    const char *root = arguments->pid ? formatted("/proc/%d/root", arguments->pid) : "";
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    module_files_configure(root, arguments->debug_folder, arguments->fetches_symbols);
    name_jit_frames(findings, root);
}

static bool finish_writing(FILE *out, const struct arguments *arguments)
{
    bool is_written = fflush(out) == 0 && !ferror(out);
    if (!is_written)
        tell("cannot write %s: %s", arguments->output ?: "the output", strerror(errno));
    return is_written;
}

static bool write_findings(FILE *out, const struct arguments *arguments,
                           const struct findings *findings)
{
    arguments->format->write(out, findings, arguments->view);
    bool is_written = finish_writing(out, arguments);
    if (out != stdout && out != stderr && arguments->job != JOB_REPORT)
        write_conclusion(stderr, findings, arguments->view);
    fflush(stderr);
    return is_written;
}

static int leaks_status(const struct findings *findings, int status_on_leaks)
{
    for (size_t i = 0; i < findings->process_count; i++)
        if (status_on_leaks && findings->processes[i].leaks.figures[BLOCKS] > 0)
            return status_on_leaks;
    return findings_count_unchecked(findings) > 0 ? EXIT_UNCHECKED : EXIT_SUCCESS;
}

static int show_explanation(const struct arguments *arguments, json_t *explanation,
                            const struct findings *base)
{
    if (arguments->base) {
        require_holders(base, arguments->base);
        explanation_keep_growth(explanation, base->explanation);
    }
    FILE *out = open_output(arguments->output, stdout);
    write_explanation(out, explanation, arguments);
    return finish_writing(out, arguments) ? EXIT_SUCCESS : EXIT_TROUBLE;
}

static int explain_heap(const struct arguments *arguments, const struct findings *base)
{
    prepare_to_name(arguments, &(struct findings){0});
    return show_explanation(arguments, explanation_make(arguments), base);
}

/* Names, sifts and writes the findings, and gives the exit status. */
static int conclude(const struct arguments *arguments, struct findings *findings,
                    const struct findings *base, FILE *out, struct child child)
{
    bool gives_verdict = arguments->job == JOB_LEAKS || arguments->job == JOB_CHECK;
    if (gives_verdict)
        list_unsearched(findings, arguments->job);
    prepare_to_name(arguments, findings);
    errors_name_variables(findings);
    suppressions_apply(findings);
    if (arguments->base)
        keep_growth(findings, base);
    bool is_written =
        write_findings(out ?: open_output(arguments->output, stdout), arguments, findings);
    if (arguments->job == JOB_CHECK && errors_count(findings) > 0)
        return (int)arguments->leak_status;
    if (child.status != 0)
        end_like(child);
    if (!is_written)
        return EXIT_TROUBLE;
    return gives_verdict ? leaks_status(findings, arguments->leak_status) : EXIT_SUCCESS;
}

static int show_saved(const struct arguments *arguments, const struct findings *base)
{
    struct findings findings = load(arguments->operands[0]);
    if (findings.explanation)
        return show_explanation(arguments, findings.explanation, base);
    if (base->explanation)
        require_section(base, arguments->base, "profile");
    if (arguments->base || arguments->format->needs_profile)
        require_section(&findings, arguments->operands[0], "profile");
    return conclude(arguments, &findings, base, NULL, (struct child){0});
}

static int report_on(const struct arguments *arguments)
{
    struct findings base = arguments->base ? load_base(arguments) : findings_new();
    if (arguments->pid)
        module_files_hold_of(arguments->pid);
    if (arguments->job == JOB_HEAP)
        return explain_heap(arguments, &base);
    if (arguments->job == JOB_REPORT)
        return show_saved(arguments, &base);
    struct findings findings = findings_new();
    if (arguments->pid) {
        ask_process(arguments, &findings);
        return conclude(arguments, &findings, &base, NULL, (struct child){0});
    }
    FILE *out = open_output(arguments->output, stderr); /* a bad path must not cost a whole run */
    struct child child = watch_program(arguments, &findings);
    return conclude(arguments, &findings, &base, out, child);
}

/* With this, Jansson fails only for text that is not UTF-8. */
static void *allocate_for_json(size_t size)
{
    return checked(malloc(size));
}

int main(int argc, char **argv)
{
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ); /* findings go there too */
    json_set_alloc_funcs(allocate_for_json, free);
    elf_version(EV_CURRENT);
    struct arguments arguments = parse_arguments(argc, argv);
    if (arguments.job == JOB_STATS)
        return show_stats(&arguments, stdout);
    if (arguments.job != JOB_RUN)
        return report_on(&arguments);
    prepare_to_start(&arguments);
    become(arguments.operands);
}
