/* After Hans Boehm's GCBench: many short-lived trees of each depth, beside one that lasts. */
#include <errno.h>

#include "bench/collector/collector.h"
#include "bench/collector/workloads.h"
#include "bench/support/clock.h"
#include "bench/support/memory.h"

enum { LEAST_DEPTH = 4, DEPTH_STEP = 4, NODES_PER_LASTING_NODE = 16 };

static struct node *make_tree(size_t depth) /* NOLINT(misc-no-recursion) */
{
    struct node *node = node_create();
    if (depth > 0) {
        node->left = make_tree(depth - 1);
        node->right = make_tree(depth - 1);
    }
    return node;
}

static size_t count_tree(const struct node *node) /* NOLINT(misc-no-recursion) */
{
    return node->left ? 1 + count_tree(node->left) + count_tree(node->right) : 1;
}

static size_t nodes_at(size_t depth)
{
    return ((size_t)2 << depth) - 1;
}

static void check(const struct node *tree, size_t depth)
{
    errno = EFAULT;
    if (count_tree(tree) != nodes_at(depth))
        fail("a tree");
}

static __attribute__((noinline)) void make_and_drop(size_t depth)
{
    check(make_tree(depth), depth);
}

void run_binary_trees(const struct row *row)
{
    size_t most_depth = LEAST_DEPTH;
    while (nodes_at(most_depth + 1) <= row->operations)
        most_depth++;
    uint64_t start = wall_ns();
    make_and_drop(most_depth + 1);
    struct node *lasting = make_tree(most_depth);
    for (size_t depth = LEAST_DEPTH; depth <= most_depth; depth += DEPTH_STEP)
        for (size_t i = 0; i < (size_t)NODES_PER_LASTING_NODE << (most_depth - depth); i++)
            make_and_drop(depth);
    check(lasting, most_depth);
    report_figure("time", (double)(wall_ns() - start) / (double)MILLION, "ms");
    report_mib("peak-rss", peak_resident_bytes());
}
