/* The pause of a full collection in which everything is live. */
#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "bench/collector/collector.h"
#include "bench/collector/workloads.h"
#include "bench/support/clock.h"
#include "bench/support/quantile.h"
#include "bench/support/random.h"

enum { COLLECTIONS = 7 };

typedef struct node *linker(struct node **nodes, size_t count);

static struct node *volatile root;

/* In the order in which a recursive program would allocate it, parents first. */
static struct node *link_tree(struct node **nodes, size_t count) /* NOLINT(misc-no-recursion) */
{
    if (count == 0)
        return NULL;
    nodes[0]->left = link_tree(nodes + 1, count / 2);
    nodes[0]->right = link_tree(nodes + 1 + count / 2, count - 1 - count / 2);
    return nodes[0];
}

static struct node *link_list(struct node **nodes, size_t count)
{
    for (size_t i = 1; i < count; i++)
        nodes[i - 1]->left = nodes[i];
    return nodes[0];
}

static size_t count_nodes(const struct node *node) /* NOLINT(misc-no-recursion) */
{
    size_t count = 0;
    for (; node; node = node->left)
        count += 1 + (node->right ? count_nodes(node->right) : 0);
    return count;
}

static void shuffle(struct node **nodes, size_t count)
{
    struct random random = random_seeded(0);
    for (size_t i = count; i > 1; i--) {
        struct node **other = &nodes[random_below(&random, i)];
        struct node *swapped = *other;
        *other = nodes[i - 1];
        nodes[i - 1] = swapped;
    }
}

static __attribute__((noinline)) void build(size_t count, linker *link, bool is_shuffled)
{
    size_t bytes = count * sizeof(void *);
    struct node **nodes =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (nodes == MAP_FAILED)
        fail("mmap");
    collector_disable();
    for (size_t i = 0; i < count; i++)
        nodes[i] = node_create();
    if (is_shuffled)
        shuffle(nodes, count);
    root = link(nodes, count);
    munmap(nodes, bytes);
    collector_enable();
}

static void report_ms(const char *name, uint64_t nanoseconds)
{
    report_figure(name, (double)nanoseconds / (double)MILLION, "ms");
}

static void report_prediction(void)
{
#ifndef ON_BDWGC
    struct smm_gc_stats stats;
    struct smm_gc_graph graph;
    smm_gc_stats_get(&stats, sizeof stats);
    if (stats.skipped > 0 || !smm_gc_graph_measure(&graph, sizeof graph))
        fail("a collection");
    report_mib("live", (double)stats.live_bytes);
    report_figure("depth", (double)graph.depth, "objects");
    report_ms("predicted", smm_gc_graph_pause_ns(&graph, stats.markers));
#endif
}

static void run(const struct row *row, linker *link, bool is_shuffled)
{
    uint64_t pauses[COLLECTIONS];
    build(row->operations, link, is_shuffled);
    for (size_t i = 0; i < COLLECTIONS; i++) {
        uint64_t start = wall_ns();
        collector_collect();
        pauses[i] = wall_ns() - start;
    }
    /* These would overwrite a node that was wrongly reclaimed. */
    for (size_t i = 0; i < THOUSAND; i++)
        escape(node_create());
    errno = EFAULT;
    if (count_nodes(root) != row->operations)
        fail("the graph");
    report_ms("pause", quantile(pauses, COLLECTIONS, 0.5));
    report_ms("longest", quantile(pauses, COLLECTIONS, 0.999));
    report_prediction();
}

void run_ordered_tree(const struct row *row)
{
    run(row, link_tree, false);
}

void run_shuffled_tree(const struct row *row)
{
    run(row, link_tree, true);
}

void run_ordered_list(const struct row *row)
{
    run(row, link_list, false);
}

void run_shuffled_list(const struct row *row)
{
    run(row, link_list, true);
}
