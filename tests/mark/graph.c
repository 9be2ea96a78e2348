/* graph.h: the measured shape, and Siebert's bound on markers that run in lock step. */
#include "mark/graph.h"

#include "tests/mark/graphs.h"
#include "tests/mark/memory.h"
#include "tests/support/cmocka.h"

#define EPSILON 1e-6

static struct graph_shape measure(void)
{
    struct graph_shape shape;
    heap_finish();
    size_t mapped = memory_mapped_bytes();
    assert_true(graph_measure(&heap.map, &heap.reader, heap.roots, heap.root_count, &shape));
    assert_int_equal(memory_mapped_bytes(), mapped);
    assert_int_equal(shape.objects, heap.reached);
    assert_int_equal(shape.depth, heap.depth);
    heap_check_colours();
    return shape;
}

UNIT_TEST(known_shapes_have_known_depths)
{
    heap_start(0);
    struct node *top = add_tree(32767, 2, SHUFFLED);
    assert_int_equal(measure().depth, 0);
    add_root_to(top);
    assert_int_equal(measure().depth, 15);
    heap_start(0);
    add_lists(30000, 32, 3, 2, SHUFFLED);
    assert_int_equal(measure().depth, 10000);
    heap_start(0);
    add_root_to(heap_add(16, 1, true));
    assert_int_equal(measure().depth, 1);
}

UNIT_TEST(tangles_measure_as_a_plain_search_finds_them)
{
    for (size_t i = 0; i < 6; i++) {
        heap_start(i);
        heap.reader.is_unaligned = i == 0;
        add_tangle(1000 + 6000 * i, 1 + i);
        assert_true(measure().depth > 3);
    }
}

UNIT_TEST(a_queue_that_cannot_grow_fails_the_measurement)
{
    struct graph_shape shape;
    heap_start(0);
    add_root_to(add_tree(30000, 4, ORDERED));
    heap_finish();
    memory_is_out = true;
    bool is_measured = graph_measure(&heap.map, &heap.reader, heap.roots, heap.root_count, &shape);
    memory_is_out = false;
    assert_false(is_measured);
}

UNIT_TEST(the_formula_gives_known_values)
{
    assert_float_equal(graph_worst_steps((struct graph_shape){1000, 10}, 1), 1000, EPSILON);
    assert_float_equal(graph_worst_steps((struct graph_shape){1000, 10}, 4), 257.5, EPSILON);
    assert_float_equal(graph_worst_speedup((struct graph_shape){900, 100}, 2), 1.8, EPSILON);
    assert_float_equal(graph_worst_speedup((struct graph_shape){765, 1}, 256), 192, EPSILON);
    assert_float_equal(graph_worst_speedup((struct graph_shape){500, 500}, 64), 1, EPSILON);
    assert_float_equal(graph_worst_speedup((struct graph_shape){0, 0}, 8), 1, EPSILON);
}

/* Which grey object a simulated marker takes. */
enum choice { ANY, NEWEST, OLDEST, DEEPEST_LAST, DEEPEST_FIRST, CHOICES };

enum { MOST_SIMULATED = 256 };

static struct {
    struct node *grey[MOST_NODES]; /* oldest first */
    size_t grey_count;
    struct node *anthracite[MOST_SIMULATED];
    bool is_shaded[MOST_NODES];
    size_t steps, stalls;
} simulation;

static void shade(struct node *node, void *unused)
{
    (void)unused;
    if (!simulation.is_shaded[node - heap.nodes])
        simulation.grey[simulation.grey_count++] = node;
    simulation.is_shaded[node - heap.nodes] = true;
}

static size_t choose(enum choice choice)
{
    if (choice == ANY)
        return heap_random(simulation.grey_count);
    if (choice == NEWEST || choice == OLDEST)
        return choice == NEWEST ? simulation.grey_count - 1 : 0;
    size_t best = 0;
    for (size_t i = 1; i < simulation.grey_count; i++)
        if ((simulation.grey[i]->depth > simulation.grey[best]->depth) == (choice == DEEPEST_FIRST))
            best = i;
    return best;
}

static struct node *take_grey(enum choice choice)
{
    size_t index = choose(choice);
    struct node *node = simulation.grey[index];
    for (simulation.grey_count--; index < simulation.grey_count; index++)
        simulation.grey[index] = simulation.grey[index + 1];
    return node;
}

/* In a step each marker takes a grey object or stalls. What they find is grey from the next. */
static void simulate(size_t markers, enum choice choice)
{
    memset(simulation.is_shaded, 0, heap.count);
    simulation.steps = simulation.stalls = 0;
    for (size_t i = 0; i < heap.root_count; i++)
        heap_each_named(heap.roots[i], shade, NULL);
    for (; simulation.grey_count > 0; simulation.steps++) {
        size_t busy = min_size(markers, simulation.grey_count);
        simulation.stalls += markers - busy;
        for (size_t i = 0; i < busy; i++)
            simulation.anthracite[i] = take_grey(choice);
        for (size_t i = 0; i < busy; i++)
            heap_each_named(node_contents(simulation.anthracite[i]), shade, NULL);
    }
}

static void check_bound(void)
{
    static const size_t marker_counts[] = {1, 2, 3, 8, 32, MOST_SIMULATED};
    struct graph_shape shape = measure();
    for (size_t i = 0; i < COUNT_OF(marker_counts); i++) {
        size_t markers = marker_counts[i];
        for (enum choice choice = 0; choice < CHOICES; choice++) {
            simulate(markers, choice);
            assert_int_equal(simulation.steps * markers, shape.objects + simulation.stalls);
            assert_in_range(simulation.stalls, 0, (markers - 1) * shape.depth);
            assert_true((double)simulation.steps <= graph_worst_steps(shape, markers));
        }
    }
}

/* Links go at most `reach` objects ahead, so a short reach makes a deep graph. */
static void add_random_graph(size_t count, size_t reach)
{
    struct node *nodes = heap_add(32, count, false);
    for (size_t i = 0; i < count; i++)
        for (size_t link = 1 + heap_random(4); link-- > 0;)
            put_pointer(nodes[i].start + link * sizeof(uintptr_t),
                        nodes[(i + 1 + heap_random(reach)) % count].start);
    add_root_to(nodes);
}

UNIT_TEST(no_order_of_marking_stalls_more_than_the_depth_allows)
{
    for (size_t i = 0; i < 30; i++) {
        heap_start(i);
        add_random_graph(100 + heap_random(500), (size_t)2 << i % 9);
        if (i % 3 == 1)
            add_lists(150, 16, 3, 2, SHUFFLED);
        if (i % 3 == 2)
            add_root_to(add_tree(200, 3, SHUFFLED));
        check_bound();
    }
}

UNIT_TEST(a_list_reaches_the_bound)
{
    heap_start(0);
    add_lists(500, 16, 1, 1, SHUFFLED);
    struct graph_shape shape = measure();
    for (size_t markers = 1; markers <= MOST_SIMULATED; markers *= 2) {
        simulate(markers, ANY);
        assert_int_equal(simulation.stalls, (markers - 1) * shape.depth);
        assert_float_equal(simulation.steps, graph_worst_steps(shape, markers), EPSILON);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_shapes_have_known_depths),
        cmocka_unit_test(tangles_measure_as_a_plain_search_finds_them),
        cmocka_unit_test(a_queue_that_cannot_grow_fails_the_measurement),
        cmocka_unit_test(the_formula_gives_known_values),
        cmocka_unit_test(no_order_of_marking_stalls_more_than_the_depth_allows),
        cmocka_unit_test(a_list_reaches_the_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
