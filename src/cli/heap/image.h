/* A process's memory at one moment, whether it is read from the process or from a core file. */
#ifndef CLI_HEAP_IMAGE_H
#define CLI_HEAP_IMAGE_H

#include "cli/areas.h"
#include "cli/extents.h"
#include "cli/remote.h"
#include "os/registers.h"

struct image {
    struct remote remote;
    const char *program;
    struct area *areas; /* sorted */
    size_t area_count;
    struct extents written; /* merged. The rest is zero or is a file's, and so holds no pointer */
    struct stopped_thread *threads;
    size_t thread_count;
    uintptr_t *registers; /* of all threads, and the words that the kernel keeps for the process */
    size_t register_count;
};

/* Before the heap is read. It ends the command if the answer would be wrong. */
void image_require_readable_mode(const struct remote *remote);

/* For what registers_read() writes. */
void image_add_thread(struct image *image, int id, const void *registers);
void image_add_registers(struct image *image, const void *start, size_t bytes);

/* NULL if the address is in none. */
const struct area *image_area_at(const struct image *image, uintptr_t address);

/* Visits the parts of `extent` that were written. */
void image_each_written(const struct image *image, struct extent extent, extent_visitor *visit,
                        void *context);

#endif
