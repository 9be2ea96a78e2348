/*
 * The image of a running process. The process makes a copy of itself for us to read, and so pauses
 * only for a fork. Where that could harm it, it stops its threads while we read. Only if it may not
 * run our code at all do we stop them from outside.
 */
#ifndef CLI_HEAP_PROCESS_IMAGE_H
#define CLI_HEAP_PROCESS_IMAGE_H

#include "cli/heap/standstill.h"
#include "cli/inquiry.h"

struct process_image {
    struct inquiry inquiry;
    enum { COPY, HELD_BY_ITSELF, HELD_BY_US } source;
    struct standstill standstill; /* if it is held by us */
    uint64_t start, pause;        /* in nanoseconds */
};

void process_image_open(const struct arguments *arguments, struct process_image *process,
                        struct image *image);

/* Sets the pause. Fails if the image did not last. */
void process_image_close(struct process_image *process, const struct image *image);

#endif
