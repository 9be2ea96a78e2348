/*
 * Prints the ten commonest words of its input, and never frees.
 *
 * The counts are in a tree that is never changed: an update copies the path to one node and shares
 * the rest. With free(), it would take reference counts to tell when a node has had its last user.
 *
 *     cc word_counts.c $(pkg-config --cflags --libs scalemm) -o word_counts
 *     SCALEMM_STATS=1 ./word_counts < book.txt
 */
#include <ctype.h>
#include <scalemm/gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN = 10 };

struct node {
    const struct node *child[4]; /* chosen by two bits of the word's hash at each level */
    const char *word;
    size_t count;
};

static void *checked(void *block)
{
    if (!block) {
        perror("word_counts");
        exit(EXIT_FAILURE);
    }
    return block;
}

/* NULL at the end. Text holds no pointers, so it is a leaf; realloc() keeps it one. */
static const char *read_word(void)
{
    char *word = NULL;
    size_t length = 0;
    for (int letter; (letter = getchar()) != EOF && (isalpha(letter) || !word);) {
        if (!isalpha(letter))
            continue;
        word = checked(word ? realloc(word, length + 2) : smm_gc_alloc_leaf(16));
        word[length++] = (char)tolower(letter);
        word[length] = '\0';
    }
    return word;
}

/* FNV-1a. */
static uint64_t hash_of(const char *word)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *word; word++)
        hash = (hash ^ (unsigned char)*word) * 0x100000001b3;
    return hash;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const struct node *with_word(const struct node *tree, const char *word, uint64_t hash)
{
    struct node *copy = checked(smm_gc_alloc(sizeof *copy));
    *copy = tree ? *tree : (struct node){.word = word};
    if (strcmp(copy->word, word) == 0)
        copy->count++;
    else
        copy->child[hash % 4] = with_word(copy->child[hash % 4], word, hash / 4);
    return copy;
}

/* `best` is in falling order of count. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void rank(const struct node *tree, const struct node *best[SHOWN])
{
    if (!tree)
        return;
    const struct node *candidate = tree;
    for (size_t i = 0; i < SHOWN && candidate; i++) {
        if (!best[i] || candidate->count > best[i]->count) {
            const struct node *displaced = best[i];
            best[i] = candidate;
            candidate = displaced;
        }
    }
    for (size_t i = 0; i < 4; i++)
        rank(tree->child[i], best);
}

int main(void)
{
    const struct node *tree = NULL, *best[SHOWN] = {NULL};
    for (const char *word; (word = read_word());)
        tree = with_word(tree, word, hash_of(word));
    rank(tree, best); /* NOLINT(clang-analyzer-unix.Malloc): nothing needs a free() */
    for (size_t i = 0; i < SHOWN && best[i]; i++)
        printf("%zu %s\n", best[i]->count, best[i]->word);
    return 0;
}
