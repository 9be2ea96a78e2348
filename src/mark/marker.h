/* What one marker has, and its ways of scanning that suit any memory and any work list. */
#ifndef MARK_MARKER_H
#define MARK_MARKER_H

#include "mark/sieve.h"
#include "mark/work_list.h"
#include "mark/workers.h"

struct mark_counts {
    size_t steals;    /* times that a marker took work from another */
    size_t stalls;    /* times that one had no work while another had */
    size_t shortcuts; /* stretches of lists that were skipped over, to be marked side by side */
    size_t overflows; /* searches for GREY objects after a work list was full */
};

struct marking {
    const struct mark_map *map;
    const struct reader *reader;
    const struct workers *workers;
    size_t most_work;          /* entries in a work list; 0 for as many as memory allows */
    struct mark_counts counts; /* each call adds to them */
    struct scratch memory;
};

/* With this many entries or fewer, a marker follows a few lists, and mostly waits for memory. */
enum { NARROW_ENTRIES = 6 };

/* A round reads less than a page, and then one more object or part of up to a page. */
enum { ROUND_OBJECTS = 128, ROUND_WORDS = 2 * READER_PAGE / WORD_BYTES };

struct sighting {
    colour_cell *colour;
    size_t objects;   /* in the row that starts here */
    struct work work; /* of the first */
};

struct marker {
    struct sieve sieve;
    sifter *sifter; /* or NULL */
    struct sift sift;
    struct map_index index;
    const struct marking *marking;
    bool shares;     /* there are other markers */
    bool left_grey;  /* its work list was full */
    size_t patience; /* narrow steps between regions, in a row, after which it gives up */
    size_t credit;   /* grows while objects lie in the order in which a chain takes them */
    struct mark_counts counts;

    /* The heads of the lists on which it gave up. */
    size_t parked_count;
    struct work parked[NARROW_ENTRIES];

    struct {
        struct work objects[ROUND_OBJECTS];
        size_t words[ROUND_WORDS + 1]; /* offsets into the map's span; one more is read */
        struct sighting sightings[ROUND_WORDS];
    } round;
    struct reader_buffer buffer;
    struct work_list list;
};

/* For a row of objects that have been claimed. */
static ALWAYS_INLINE void marker_queue(struct marker *marker, colour_cell *colours, size_t objects,
                                       struct work work)
{
    if (work.bytes == 0 || likely(work_list_push(&marker->list, work)))
        return;
    for (size_t i = 0; i < objects; i++)
        colour_set(&colours[i], GREY);
    marker->left_grey = true;
}

/* For readable memory: they queue what all its words name, or only its odd pointers. */
void marker_scan_slowly(struct marker *marker, struct extent memory);
void marker_scan_odd(struct marker *marker, struct extent memory);

/* Returns the first page of a long piece of work, to be scanned, and queues the rest. */
struct extent marker_open_long(struct marker *marker, struct work work);

/* Queues part of the roots or of an object. If there is no room, it is scanned at once. */
void marker_add_part(struct extent part, void *marker);

#endif
