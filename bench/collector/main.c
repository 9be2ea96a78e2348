/* Rows that run on scalemm's collector or on bdwgc, whichever this is built for. */
#include "bench/collector/collector.h"
#include "bench/collector/workloads.h"

#define SHAPES(size, nodes)                                                                        \
    {"ordered-tree/" size, run_ordered_tree, .operations = (nodes)},                               \
        {"shuffled-tree/" size, run_shuffled_tree, .operations = (nodes)},                         \
        {"ordered-list/" size, run_ordered_list, .operations = (nodes)},                           \
    {                                                                                              \
        "shuffled-list/" size, run_shuffled_list, .operations = (nodes)                            \
    }

static const struct row rows[] = {
    SHAPES("4m", 4 * MILLION),
    SHAPES("12m", 12 * MILLION),
    SHAPES("40m", 40 * MILLION),
    {"binary-trees", run_binary_trees, .operations = 2 * MIB},
    {0},
};

int main(int argc, char **argv)
{
    collector_start();
    return row_main(argc, argv, rows);
}
