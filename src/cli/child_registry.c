#include "cli/child_registry.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/ledger_file.h"
#include "cli/reader.h"
#include "cli/support.h"
#include "report/child_registry.h"

static char *outer, *folder;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void remove_folders(void)
{
    if (!outer)
        return;
    /* Under another name, a process that still runs can add nothing behind us. */
    if (folder)
        rename(folder, formatted("%s/closed", outer));
    nftw(outer, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    outer = NULL;
}

static _Noreturn void fail_for_folder(const char *parent)
{
    fail("cannot make a folder in %s: %s; set TMPDIR to one that you may write to", parent,
         strerror(errno));
}

static char *make_folder(const char *parent, const char *prefix, mode_t mode)
{
    char *path = formatted("%s/%sXXXXXX", parent, prefix);
    if (!mkdtemp(path) || chmod(path, mode) != 0)
        fail_for_folder(parent);
    return path;
}

static char *with_percents_doubled(const char *path)
{
    char *doubled = allocate(strlen(path) + 1, 2);
    for (char *end = doubled; *path; path++) {
        if (*path == '%')
            *end++ = '%';
        *end++ = *path;
    }
    return doubled;
}

void child_registry_open(void)
{
    const char *variable = getenv("TMPDIR"),
               *parent = variable && variable[0] ? variable : P_tmpdir;
    char absolute[PATH_MAX];
    if (!realpath(parent, absolute))
        fail_for_folder(parent);
    atexit(remove_folders);
    outer = make_folder(absolute, "scalemm-", 0711);
    folder = make_folder(outer, "", 01733);
    setenv("SCALEMM_ROLL_CALL", folder, 1);
    setenv("SCALEMM_REPORT", formatted("%s/%%e.json", with_percents_doubled(folder)), 1);
}

static int open_entry(const char *entry, const char *suffix)
{
    char *path = formatted("%s/%s%s", folder, entry, suffix);
    int fd = open_regular(path, O_NOFOLLOW);
    free(path);
    return fd;
}

static const char *name_given(const char *entry)
{
    char name[PATH_MAX] = "";
    int fd = open_entry(entry, "");
    ssize_t length = read(fd, name, sizeof name - 1);
    close(fd);
    return formatted("%.*s", (int)(length > 0 ? length : 0), name);
}

static const char *why_silent(long pid, struct child child)
{
    if (pid != child.pid && (kill(pid, 0) == 0 || errno == EPERM))
        return "it is still running";
    if (pid != child.pid)
        return "it crashed, was killed, or ended without a report";
    if (WIFSIGNALED(child.status))
        return formatted("it was ended by signal %d (%s)", WTERMSIG(child.status),
                         strsignal(WTERMSIG(child.status)));
    return "it ended without a report";
}

/* What a process was before an exec is left out, unless there is something to say of it. */
static void note_exec(struct findings *findings, bool has_successor, const struct watched_run *run)
{
    const struct process *process = &findings->processes[findings->process_count - 1];
    /* A signal may have ended it between its report and the exec. */
    bool was_signalled =
        (pid_t)count_at(process->json, "pid") == run->child.pid && WIFSIGNALED(run->child.status);
    if (!has_successor && !was_signalled && strcmp(string_at(process->json, "ending"), "exec") == 0)
        findings_add_unchecked(findings, (long)count_at(process->json, "pid"),
                               string_at(process->json, "program"),
                               "it became a program that cannot be preloaded");
    if (has_successor && !search_failed(process) &&
        (run->seeks_leaks ? process->leaks.figures[BLOCKS]
                          : process->profile.figures[TOTAL_BLOCKS]) == 0)
        findings->process_count--;
}

static void gather(struct findings *findings, const char *entry, bool has_successor,
                   const struct watched_run *run)
{
    long pid = strtol(entry, NULL, 10);
    int report = open_entry(entry, ".json"), ledger = open_entry(entry, LEDGER_SUFFIX);
    const char *fault = report < 0 ? why_silent(pid, run->child) : read_report(report, findings);
    if (!fault ||
        read_ledger(ledger, pid, name_given(entry), run->seeks_leaks ? fault : NULL, findings))
        note_exec(findings, has_successor, run);
    else if (!has_successor || run->seeks_leaks)
        findings_add_unchecked(findings, pid, name_given(entry), fault);
    close(report);
    close(ledger);
}

static int is_entry(const struct dirent *file)
{
    const char *name = file->d_name;
    return strtol(name, NULL, 10) > 0 && strtol(name, NULL, 10) <= INT_MAX &&
           !name[strspn(name, "0123456789-")];
}

/* The program's own process comes first. */
void child_registry_close(struct findings *findings, struct watched_run run)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_entry, versionsort);
    bool has_program = false;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < count; i++) {
            long pid = strtol(entries[i]->d_name, NULL, 10);
            has_program |= pid == run.child.pid;
            if ((pid == run.child.pid) == (pass == 0))
                gather(findings, entries[i]->d_name,
                       i + 1 < count && strtol(entries[i + 1]->d_name, NULL, 10) == pid, &run);
        }
    }
    if (!has_program)
        findings_add_unchecked(findings, run.child.pid, run.program,
                               run.obstacle ?: "scalemm was not loaded into it");
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    remove_folders();
}
