/*
 * Keeps an index of words between runs: a hash table of ordinary pointers, in a store.
 *
 *     word_index STORE add FILE...
 *     word_index STORE find WORD...
 */
#include <ctype.h>
#include <err.h>
#include <scalemm/store.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Raise it when the structs below change. */
enum { SCHEMA = 1 };

struct place {
    struct place *next;
    const char *file;
    size_t line;
};

struct word {
    struct word *next;
    struct place *first, *last;
    char text[];
};

struct index {
    size_t word_count, bucket_count;
    struct word **buckets;
};

static smm_store *store;

/* Leaving without a commit leaves the file as it was. */
static void require(bool has_succeeded)
{
    if (!has_succeeded)
        errx(2, "%s", smm_store_message());
}

static void *allocate(size_t size)
{
    void *block = smm_store_alloc(store, size);
    require(block);
    return block;
}

static struct word **find(const struct index *index, const char *text)
{
    size_t hash = 0;
    for (const char *letter = text; *letter; letter++)
        hash = hash * 31 + tolower((unsigned char)*letter);
    struct word **link = &index->buckets[hash % index->bucket_count];
    while (*link && strcasecmp((*link)->text, text) != 0)
        link = &(*link)->next;
    return link;
}

static void grow(struct index *index)
{
    struct index old = *index;
    index->bucket_count = 2 * old.bucket_count + 101;
    index->buckets = allocate(index->bucket_count * sizeof(struct word *));
    for (size_t i = 0; i < old.bucket_count; i++) {
        for (struct word *word = old.buckets[i], *next; word; word = next) {
            next = word->next;
            word->next = NULL;
            *find(index, word->text) = word;
        }
    }
    smm_store_free(store, old.buckets);
}

static void add_word(struct index *index, const char *text, struct place place)
{
    if (index->word_count >= index->bucket_count)
        grow(index);
    struct word **link = find(index, text);
    if (!*link) {
        *link = allocate(sizeof **link + strlen(text) + 1);
        memcpy((*link)->text, text, strlen(text) + 1);
        index->word_count++;
    }
    struct word *word = *link;
    if (word->last && word->last->file == place.file && word->last->line == place.line)
        return;
    struct place *added = memcpy(allocate(sizeof place), &place, sizeof place);
    *(word->last ? &word->last->next : &word->first) = added;
    word->last = added;
}

static void add_file(struct index *index, const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        err(2, "%s", path);
    struct place place = {.file = memcpy(allocate(strlen(path) + 1), path, strlen(path) + 1)};
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) >= 0;) {
        place.line++;
        for (char *rest = line, *text; (text = strsep(&rest, " \t\r\n.,;:!?\"()"));)
            if (*text)
                add_word(index, text, place);
    }
    if (ferror(file))
        err(2, "%s", path);
    free(line);
    fclose(file);
}

static bool show(const struct index *index, const char *text)
{
    const struct word *word = index && index->buckets ? *find(index, text) : NULL;
    for (const struct place *place = word ? word->first : NULL; place; place = place->next)
        printf("%s:%zu: %s\n", place->file, place->line, text);
    return word;
}

int main(int argc, char **argv)
{
    bool adds = argc > 3 && strcmp(argv[2], "add") == 0, has_found = false;
    if (!adds && (argc <= 3 || strcmp(argv[2], "find") != 0))
        errx(2, "usage: word_index STORE add FILE... | STORE find WORD...");
    struct smm_store_options options = {.schema = SCHEMA};
    store = smm_store_open(argv[1], adds ? SMM_STORE_CREATE | SMM_STORE_WAIT : SMM_STORE_READ,
                           &options, sizeof options);
    require(store);

    struct index *index = smm_store_root(store, "index");
    if (adds && !index)
        require(smm_store_set_root(store, "index", index = allocate(sizeof *index)));
    for (int i = 3; i < argc; i++) {
        if (adds)
            add_file(index, argv[i]);
        else
            has_found |= show(index, argv[i]);
    }
    if (adds)
        require(smm_store_commit(store));
    smm_store_close(store);
    return adds || has_found ? 0 : 1;
}
