/* marking.h: any number of markers reach exactly what a plain search reaches. */
#include "mark/marker.h"
#include "tests/mark/graphs.h"
#include "tests/mark/memory.h"
#include "tests/mark/threads.h"
#include "tests/support/cmocka.h"

#ifndef SLOWDOWN
#define SLOWDOWN 1
#endif

enum { NODES = 24000 / SLOWDOWN, LIST_NODES = 30000 };

static struct mark_counts mark_with(size_t markers, size_t most_work)
{
    struct marking *marking = threads_marking(markers, most_work);
    size_t mapped = memory_mapped_bytes();
    heap_paint();
    assert_true(mark_from_roots(marking, heap.roots, heap.root_count));
    heap_check_colours();
    assert_int_equal(memory_mapped_bytes(), mapped);
    return marking->counts;
}

/* Returns the counts of a lone marker, which do not depend on timing. */
static struct mark_counts mark_every_way(size_t most_work)
{
    heap_finish();
    mark_with(2, most_work);
    for (size_t markers = MOST_THREADS - heap_random(5); markers > 2;) {
        mark_with(markers, most_work);
        markers = excess(markers, 5 * SLOWDOWN);
    }
    struct mark_counts counts = mark_with(1, most_work);
    assert_int_equal(counts.steals + counts.stalls, 0);
    return counts;
}

UNIT_TEST(nothing_is_marked_without_objects_or_without_roots)
{
    heap_start(0);
    put_pointer(heap_add_root(64), &heap);
    mark_every_way(0);
    heap_start(0);
    add_tree(100, 2, ORDERED);
    mark_every_way(0);
}

UNIT_TEST(every_number_of_markers)
{
    heap_start(1);
    add_tangle(NODES / 4, 2);
    heap_finish();
    for (size_t markers = 1; markers <= MOST_THREADS; markers += SLOWDOWN)
        mark_with(markers, 0);
}

UNIT_TEST(trees)
{
    static const size_t children[] = {2, 5, 510};
    for (size_t i = 0; i < 2 * COUNT_OF(children); i++) {
        size_t count = children[i / 2] > 100 ? NODES / 20 : NODES;
        heap_start(i);
        add_root_to(add_tree(count, children[i / 2], i % 2 ? SHUFFLED : ORDERED));
        add_tree(100, 2, SHUFFLED);
        assert_int_equal(mark_every_way(0).overflows, 0);
        assert_int_equal(heap.reached, count);
    }
}

UNIT_TEST(sparse_and_dense_tangles)
{
    for (size_t links = 1; links <= 16; links *= 2 * SLOWDOWN) {
        heap_start(links);
        add_tangle(NODES, links);
        mark_every_way(0);
        assert_in_range(heap.reached, 100, heap.count - 100);
    }
}

UNIT_TEST(pointers_at_any_byte)
{
    heap_start(2);
    heap.reader.is_unaligned = true;
    add_tangle(NODES / 4, 1);
    heap_finish();
    mark_with(3, 0);
    mark_with(1, 2);
}

/* Each pointer is the only one to its target, and they straddle the edges of pages in every way. */
UNIT_TEST(no_word_is_lost_where_long_work_is_split)
{
    for (size_t kind = 0; kind < 4; kind++) {
        enum { PAGES = 50 };
        heap_start(kind);
        heap.reader.is_unaligned = kind % 2;
        struct node *targets = heap_add(16, PAGES, true);
        char *start;
        if (kind < 2) {
            start = heap_add_root((PAGES + 2) * READER_PAGE);
        } else {
            struct node *object = heap_add((PAGES + 2) * READER_PAGE, 1, false);
            add_root_to(object);
            start = object->start;
        }
        for (size_t i = 0; i < PAGES; i++) {
            uintptr_t edge = align_up((uintptr_t)start + 8, READER_PAGE) + i * READER_PAGE;
            put_pointer((char *)edge - (kind % 2 ? 1 + i % 7 : i % 2 * 8), targets[i].start);
        }
        heap_finish();
        assert_int_equal(heap.reached, PAGES + (kind >= 2));
        mark_with(2, 0);
        mark_with(1, 1);
    }
}

UNIT_TEST(unreadable_pages_are_passed_over)
{
    for (size_t bytes = 160 * KIB; bytes <= 320 * KIB; bytes *= 2) {
        heap_start(bytes);
        struct node *targets = heap_add(16, bytes / KIB, true);
        struct node *object = heap_add(bytes, 1, false);
        for (size_t i = 0; i < bytes / KIB; i++)
            put_pointer(object->start + i * KIB, targets[i].start);
        add_root_to(object);
        heap_make_unreadable(object->start + 1);
        mark_every_way(0);
        assert_int_equal(heap.reached, heap.count - 64);
    }
}

UNIT_TEST(an_ordered_list_needs_no_shortcuts)
{
    heap_start(3);
    add_lists(LIST_NODES, 32, 1, 1, ORDERED);
    assert_int_equal(mark_every_way(0).shortcuts, 0);
}

UNIT_TEST(shuffled_lists_get_shortcuts_that_mark_nothing_more)
{
    static const struct {
        size_t object_bytes, lists, rooted;
    } cases[] = {{32, 2, 1}, {16, 1, 1}, {48, 4, 3}, {208, 3, 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i += SLOWDOWN) {
        heap_start(i);
        add_lists(LIST_NODES, cases[i].object_bytes, cases[i].lists, cases[i].rooted, SHUFFLED);
        assert_true(mark_every_way(0).shortcuts > 0);
        assert_int_equal(heap.reached, LIST_NODES / cases[i].lists * cases[i].rooted);
    }
}

UNIT_TEST(lists_of_several_shapes)
{
    heap_start(4);
    add_lists(LIST_NODES / 2, 32, 2, 1, SHUFFLED);
    add_lists(LIST_NODES / 2, 32, 1, 1, SHUFFLED);
    add_lists(LIST_NODES / 2, 64, 2, 1, SHUFFLED);
    assert_true(mark_every_way(0).shortcuts > 0);
}

UNIT_TEST(no_shortcut_leads_through_a_free_object)
{
    heap_start(5);
    struct node *node = add_lists(LIST_NODES, 32, 1, 1, SHUFFLED);
    heap_finish();
    for (; node < &heap.nodes[heap.count]; node++)
        node->is_free = node->depth == LIST_NODES / 2;
    assert_true(mark_every_way(0).shortcuts > 0);
    assert_int_equal(heap.reached, LIST_NODES / 2 - 1);
}

/* A walk along either link comes back to where it began, and a second ring cannot be reached. */
UNIT_TEST(doubly_linked_rings)
{
    enum { RING = LIST_NODES / 2, STRIDE = 7919 /* a prime */ };
    heap_start(8);
    struct node *nodes = heap_add(32, LIST_NODES, false);
    for (size_t i = 0; i < LIST_NODES; i++) {
        struct node *next = &nodes[(i + 2 * STRIDE) % LIST_NODES];
        put_pointer(nodes[i].start + 16, next->start);
        put_pointer(next->start, nodes[i].start);
    }
    add_root_to(nodes);
    assert_true(mark_every_way(0).shortcuts > 0);
    assert_int_equal(heap.reached, RING);
}

static void make_grey(struct node *node, void *unused)
{
    (void)unused;
    colour_set(map_find(&heap.map.index, (uintptr_t)node->start).colour, GREY);
}

UNIT_TEST(grey_objects_serve_as_roots)
{
    heap_start(6);
    add_tangle(NODES, 1);
    heap_finish();
    for (size_t markers = 1; markers <= MOST_THREADS; markers *= 4) {
        for (size_t most_work = 0; most_work <= 3; most_work += 3) {
            heap_paint();
            for (size_t i = 0; i < heap.root_count; i++)
                heap_each_named(heap.roots[i], make_grey, NULL);
            assert_true(mark_from_grey(threads_marking(markers, most_work)));
            heap_check_colours();
        }
    }
}

/*
 * A spine that leaves more children waiting than a work list holds before it grows. Each link
 * comes last, so that the next round takes it, wherever the regions end.
 */
static void add_fan(void)
{
    enum { SPINE = 30, WIDTH = 500, LINK = WIDTH - 1, CHILDREN = SPINE * WIDTH };
    struct node *children = heap_add(16, CHILDREN, false);
    struct node *grandchildren = heap_add(16, CHILDREN, true);
    struct node *spine = heap_add(4080, SPINE + 1, false);
    for (size_t i = 0; i < CHILDREN; i++) {
        const struct node *target =
            i % WIDTH == LINK ? &spine[i / WIDTH + 1] : &children[CHILDREN - 1 - i];
        put_pointer(spine[i / WIDTH].start + i % WIDTH * sizeof(uintptr_t), target->start);
        put_pointer(children[i].start, grandchildren[i].start);
    }
    add_root_to(spine);
}

UNIT_TEST(a_work_list_that_may_not_grow_loses_nothing)
{
    static const size_t limits[] = {1, 2, 100, ROUND_WORDS + 1, ROUND_WORDS + 8, 1600};
    for (size_t i = 0; i < COUNT_OF(limits); i += SLOWDOWN) {
        heap_start(i);
        add_tangle(NODES / 4, 4);
        add_fan();
        assert_true(mark_every_way(limits[i]).overflows > 0);
    }
}

/* Every word of the table is a new object in no row, so each page makes the most pushes. */
UNIT_TEST(unchecked_pushes_stay_within_the_stack)
{
    enum { WORDS = 4 * READER_PAGE / sizeof(uintptr_t) };
    heap_start(9);
    struct node *targets = heap_add(16, WORDS, false);
    struct node *table = heap_add(36 * KIB, 1, false);
    for (size_t i = 0; i < WORDS; i++)
        put_pointer(table->start + i * sizeof(uintptr_t), targets[WORDS - 1 - i].start);
    add_root_to(table);
    heap_finish();
    struct marker *marker = threads_marking(1, 0)->memory.start;
    for (size_t most_work = ROUND_WORDS - 40; most_work < ROUND_WORDS + 50; most_work++) {
        struct work *beyond = &marker->list.first_stack[most_work];
        beyond->start = 0;
        mark_with(1, most_work);
        assert_int_equal(beyond->start, 0);
    }
}

/* A table of neighbours, with gaps. Each holds the only pointer to a leaf, or a half of one. */
static void add_rows(size_t object_bytes, size_t count)
{
    struct node *leaves = heap_add(16, count, true);
    struct node *nodes = heap_add(object_bytes, count + 1, false);
    char *table = heap_add_root(count * sizeof(uintptr_t));
    size_t inside = heap_random(object_bytes);
    for (size_t i = 0; i < count; i++) {
        size_t place = heap_random(8) ? heap_random(object_bytes - 7) : object_bytes - 4;
        put_pointer(nodes[i].start + (heap_random(2) ? place : align_down(place, 8)),
                    leaves[i].start);
        nodes[i].is_free = heap_random(200) == 0;
        if (heap_random(200) > 0)
            put_pointer(table + i * sizeof(uintptr_t), nodes[i].start + inside);
    }
}

UNIT_TEST(a_row_of_neighbours_is_marked_as_its_objects_would_be)
{
    static const size_t sizes[] = {16, 48, 272, 2032, 2064, 4080, 8192};
    for (size_t round = 0; round < 4; round++) {
        heap_start(round);
        heap.reader.is_unaligned = round % 2;
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            add_rows(sizes[i], sizes[i] < KIB ? 3000 / SLOWDOWN : 100);
        mark_every_way(round < 2 ? 0 : ROUND_WORDS + 2);
        assert_in_range(heap.reached, heap.count / 2, heap.count - 50);
    }
}

UNIT_TEST(without_memory_nothing_is_lost)
{
    heap_start(7);
    add_fan();
    add_lists(LIST_NODES, 32, 2, 1, SHUFFLED);
    heap_finish();
    assert_int_equal(mark_with(1, 0).overflows, 0);
    memory_is_out = true;
    mark_with(4, 0);
    struct mark_counts counts = mark_with(1, 0);
    memory_is_out = false;
    assert_true(counts.overflows > 0);
    assert_int_equal(counts.shortcuts, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_marked_without_objects_or_without_roots),
        cmocka_unit_test(every_number_of_markers),
        cmocka_unit_test(trees),
        cmocka_unit_test(sparse_and_dense_tangles),
        cmocka_unit_test(pointers_at_any_byte),
        cmocka_unit_test(no_word_is_lost_where_long_work_is_split),
        cmocka_unit_test(unreadable_pages_are_passed_over),
        cmocka_unit_test(an_ordered_list_needs_no_shortcuts),
        cmocka_unit_test(shuffled_lists_get_shortcuts_that_mark_nothing_more),
        cmocka_unit_test(lists_of_several_shapes),
        cmocka_unit_test(no_shortcut_leads_through_a_free_object),
        cmocka_unit_test(doubly_linked_rings),
        cmocka_unit_test(grey_objects_serve_as_roots),
        cmocka_unit_test(a_work_list_that_may_not_grow_loses_nothing),
        cmocka_unit_test(unchecked_pushes_stay_within_the_stack),
        cmocka_unit_test(a_row_of_neighbours_is_marked_as_its_objects_would_be),
        cmocka_unit_test(without_memory_nothing_is_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
