/*
 * One marker's inner loop: scans the objects on its work list, and all that they lead to.
 *
 * It goes in rounds of four steps. Each is a short loop whose cache misses were prefetched a step
 * before, so the order of objects in memory matters little.
 *
 *   1. Take some objects off the work list, and prefetch them.
 *   2. Look up the words that the last round picked, and prefetch their objects and colours.
 *   3. Pick the words that may be pointers out of the objects of step 1.
 *   4. Make the WHITE objects of step 2 BLACK, and put them on the work list.
 *
 * A round's last object starts a chain, which goes depth first within its region. While chains are
 * long, the graph lies in the order of its allocation, and each round is one chain and no more.
 */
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
    struct work work;
};

struct marker {
    struct sieve sieve;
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
        uintptr_t words[ROUND_WORDS];
        struct sighting sightings[ROUND_WORDS];
    } round;
    struct reader_buffer buffer;
    struct work_list list;
};

/* Returns with an empty stack. Work may be left in its offer, parked, or GREY in the map. */
void marker_drain(struct marker *marker);

/* Queues part of the roots or of an object. If there is no room, it is scanned at once. */
void marker_add_part(struct extent part, void *marker);

#endif
