/*
 * Contents by which a block is known again. A big block is stamped only at its start and at spots
 * further on, which keeps tests quick. The spots don't depend on the size, so realloc keeps them.
 */
#ifndef TESTS_SUPPORT_STAMP_H
#define TESTS_SUPPORT_STAMP_H

#include <stdbool.h>
#include <stddef.h>

/* Key 0 stands for zeroed memory. */
void stamp_write(void *block, size_t size, unsigned char key);
bool stamp_matches(const void *block, size_t size, unsigned char key);

#endif
