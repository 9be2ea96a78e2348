/* Markers are processes to the rest of the system, so someone may kill or stop one. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/gc/setting.h"
#include "tests/support/case.h"
#include "tests/support/tasks.h"

enum { NODES = 300000, LOSSES = 4 };

/* The first that is not the caller; 0 for none, and -1 if the kernel does not list them. */
static pid_t first_child_of(pid_t parent)
{
    char text[64];
    snprintf(text, sizeof text, "/proc/%d/task/%d/children", parent, parent);
    FILE *file = fopen(text, "r");
    if (!file)
        return -1;
    char *rest = fgets(text, sizeof text, file);
    fclose(file);
    pid_t child = rest ? (pid_t)strtol(rest, &rest, 10) : 0;
    return rest && child == getpid() ? (pid_t)strtol(rest, NULL, 10) : child;
}

/* Through a descriptor, so that a reused id cannot send the signal to a stranger. */
static void kill_a_child_of(pid_t parent)
{
    pid_t child = first_child_of(parent);
    int fd = (int)syscall(SYS_pidfd_open, child, 0);
    if (fd < 0)
        return;
    if (first_child_of(parent) == child)
        syscall(SYS_pidfd_send_signal, fd, SIGKILL, NULL, 0);
    close(fd);
}

static pid_t start_killer(void)
{
    pid_t parent = getpid();
    pid_t killer = fork();
    REQUIRE(killer >= 0);
    if (killer > 0)
        return killer;
    for (; getppid() == parent; usleep(3000))
        kill_a_child_of(parent);
    _exit(0);
}

/* A binary tree, whose nodes are numbered as in a heap. */
struct node {
    struct node *children[2];
    size_t number;
};

// NOLINTBEGIN(misc-no-recursion): the tree is shallow
static struct node *make_tree(size_t number)
{
    if (number > NODES)
        return NULL;
    struct node *node = malloc(sizeof *node);
    REQUIRE(node);
    *node = (struct node){{make_tree(2 * number), make_tree(2 * number + 1)}, number};
    return node;
}

static bool is_whole(const struct node *node, size_t number)
{
    return number > NODES || (node->number == number && is_whole(node->children[0], 2 * number) &&
                              is_whole(node->children[1], 2 * number + 1));
}
// NOLINTEND(misc-no-recursion)

static void collect_while_markers_die(void *unused)
{
    (void)unused;
    static struct node *tree;
    tree = make_tree(1);
    pid_t killer = start_killer();
    while (gc_stats().skipped < LOSSES)
        smm_gc_collect();
    kill(killer, SIGKILL);
    REQUIRE(waitpid(killer, NULL, 0) == killer);
    REQUIRE(waitpid(-1, NULL, __WALL | WNOHANG) == -1 && errno == ECHILD);
    collect();
    REQUIRE(is_whole(tree, 1) && smm_heap_check() == 0);
}

CASE(lost_marker_costs_only_that_collection)
{
    if (first_child_of(getpid()) < 0 || syscall(SYS_pidfd_open, getpid(), 0) < 0)
        exit_skipped("children cannot be listed or held");
    require_complaint(collect_while_markers_die, "a marker was killed");
}

static void collect_for_ever(void *unused)
{
    for (void *volatile tree = make_tree(1); tree != unused;)
        smm_gc_collect();
}

static pid_t stop_a_marker_of(pid_t parent)
{
    for (int status = 0;;) {
        REQUIRE_THAT(waitpid(parent, &status, WNOHANG) == 0, "the process ended with %#x", status);
        pid_t marker = first_child_of(parent);
        if (marker > 0 && usleep(1000) == 0 && first_child_of(parent) == marker &&
            kill(marker, SIGSTOP) == 0 && usleep(20000) == 0 && first_child_of(parent) == marker)
            return marker;
    }
}

/* One that stops before its first instruction cannot, so this takes a few tries. */
CASE(lost_process_takes_its_stopped_marker_along)
{
    if (first_child_of(getpid()) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        exit_skipped("children cannot be listed or adopted");
    for (int try = 0, status = -1; status != 0; try++) {
        REQUIRE(try < 50);
        pid_t child = child_start(collect_for_ever, NULL);
        pid_t marker = stop_a_marker_of(child);
        REQUIRE(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
        usleep(20000);
        REQUIRE(kill(marker, SIGKILL) == 0 && waitpid(marker, &status, 0) == marker);
        for (int naps = 0; waitpid(-1, NULL, WNOHANG) >= 0; usleep(1000))
            REQUIRE_THAT(++naps < 20000, "another marker lives on");
    }
}
