/* smm_gc_graph_measure, on known graphs in the real heap. */
#include <scalemm/gc.h>

#include "tests/support/cmocka.h"

#define EPSILON 1e-6

enum { LEVELS = 12, NODES = (1 << LEVELS) - 1 };

struct node {
    struct node *left, *right;
};

/* A stray word that names a node can only make the graph shallower, so the nodes are hidden. */
static uintptr_t hidden[NODES];
static struct node *volatile root;

static struct node *node_at(size_t index)
{
    return index < NODES ? (struct node *)~hidden[index] : NULL;
}

static struct smm_gc_graph measure(void)
{
    struct smm_gc_graph graph;
    assert_true(smm_gc_graph_measure(&graph, sizeof graph));
    assert_int_equal(graph.objects, NODES);
    assert_float_equal(graph.relative_depth, (double)graph.depth / NODES, EPSILON);
    return graph;
}

UNIT_TEST(a_tree_scales_and_a_list_does_not)
{
    for (size_t i = 0; i < NODES; i++) {
        struct node *node = smm_gc_alloc(sizeof *node);
        assert_non_null(node);
        node->left = root;
        root = node;
        hidden[NODES - 1 - i] = ~(uintptr_t)node;
    }
    struct smm_gc_graph list = measure();
    assert_in_range(list.depth, NODES / 8, NODES);

    for (size_t i = 0; i < NODES; i++)
        *node_at(i) = (struct node){node_at(2 * i + 1), node_at(2 * i + 2)};
    struct smm_gc_graph tree = measure();
    assert_in_range(tree.depth, LEVELS - 2, LEVELS);

    assert_true(smm_gc_graph_speedup(&list, 64) < 8);
    assert_true(smm_gc_graph_speedup(&tree, 64) > 54);
    assert_float_equal(smm_gc_graph_speedup(&tree, 0), 1, EPSILON);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_tree_scales_and_a_list_does_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
