#include "tests/mark/graphs.h"

#define WORD sizeof(uintptr_t)

static struct node *sequence[MOST_NODES];

void put_pointer(char *place, const void *target)
{
    memcpy(place, &target, sizeof target);
}

void add_root_to(const struct node *node)
{
    put_pointer(heap_add_root(WORD), node->start);
}

static void arrange(struct node *first, size_t count, enum order order)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = order == SHUFFLED ? heap_random(i + 1) : i;
        sequence[i] = sequence[other];
        sequence[other] = &first[i];
    }
}

struct node *add_tree(size_t count, size_t children, enum order order)
{
    arrange(heap_add(align_up(children * WORD, 16), count, false), count, order);
    for (size_t i = 1; i < count; i++)
        put_pointer(sequence[(i - 1) / children]->start + (i - 1) % children * WORD,
                    sequence[i]->start);
    return sequence[0];
}

struct node *add_lists(size_t count, size_t object_bytes, size_t lists, size_t rooted,
                       enum order order)
{
    struct node *first = heap_add(object_bytes, count, false);
    size_t link = heap_random(object_bytes / WORD) * WORD;
    arrange(first, count, order);
    for (size_t i = lists; i < count; i++)
        put_pointer(sequence[i - lists]->start + link, sequence[i]->start + i % 2 * link);
    for (size_t i = 0; i < rooted; i++)
        add_root_to(sequence[i]);
    return first;
}

static const void *random_word(const struct node *from)
{
    size_t index = heap_random(heap.count);
    if (from && heap_random(2))
        index = min_size(excess(from - heap.nodes + heap_random(16), 8), heap.count - 1);
    const struct node *node = &heap.nodes[index];
    uintptr_t start = (uintptr_t)node->start;
    const uintptr_t words[] = {start,
                               start,
                               start + heap_random(node->bytes),
                               start + node->bytes - 1,
                               start + node->bytes,
                               start - 1,
                               start | 7,
                               start | heap_random(1 << 16) << 48};
    return (const void *)words[heap_random(COUNT_OF(words))];
}

/* Favours the last word, and those at the edges of pages. */
static void scatter(char *start, size_t bytes, size_t links, const struct node *from)
{
    size_t stride = reader_stride(&heap.reader);
    for (; links > 0; links--) {
        uintptr_t place = (uintptr_t)start + heap_random(bytes + bytes / 8);
        if (bytes >= READER_PAGE && heap_random(2))
            place = align_down(place, READER_PAGE) - WORD + heap_random(2 * WORD);
        place = clamp_size(place, (uintptr_t)start, (uintptr_t)start + bytes - WORD);
        put_pointer((char *)align_down(place, stride), random_word(from));
    }
}

void add_tangle(size_t count, size_t links)
{
    static const size_t small[] = {16, 32, 48, 80, 112, 208};
    static const size_t large[] = {1008,     4080,     4096,           5120,
                                   32 * KIB, 36 * KIB, 200 * KIB + 16, 300 * KIB};
    size_t first = heap.count;
    for (size_t i = 0; i < COUNT_OF(small); i++) {
        heap_add(small[i], count / 8, false);
        heap_add(small[i], count / 24, true);
    }
    for (size_t i = 0; i < COUNT_OF(large); i++) {
        heap_add(large[i], large[i] < 32 * KIB ? 10 : 2, false);
        heap_add(large[i], 1, true);
    }
    for (struct node *node = &heap.nodes[first]; node < &heap.nodes[heap.count]; node++) {
        node->is_free = heap_random(10) == 0;
        scatter(node->start, node->bytes, heap_random(2 * links + 1) + node->bytes / (8 * KIB),
                node);
        if (node->bytes >= READER_PAGE && heap_random(2))
            put_pointer(heap_add_root(WORD), node->start + heap_random(node->bytes));
    }
    for (size_t bytes = 3 * WORD; bytes < 400 * KIB; bytes *= 5)
        scatter(heap_add_root(bytes), bytes, 2 + bytes / (2 * KIB), NULL);
}
