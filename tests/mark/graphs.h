/* Shapes to add to the synthetic heap. */
#ifndef TESTS_MARK_GRAPHS_H
#define TESTS_MARK_GRAPHS_H

#include "tests/mark/heap.h"

enum order { ORDERED, SHUFFLED };

void put_pointer(char *place, const void *target);
void add_root_to(const struct node *node);

/* Complete, with each node's children in its first words. Returns the top, which has no root. */
struct node *add_tree(size_t count, size_t children, enum order order);

/*
 * Deals `count` objects out among `lists` lists, which thus share their regions and their link
 * field. Only the first `rooted` lists can be reached. Returns the first object.
 */
struct node *add_lists(size_t count, size_t object_bytes, size_t lists, size_t rooted,
                       enum order order);

/*
 * Objects of every kind, some of them free, with about `links` pointers each: plain, interior,
 * tagged, just outside an object and, if the reader is unaligned, at any byte. It has roots.
 */
void add_tangle(size_t count, size_t links);

#endif
