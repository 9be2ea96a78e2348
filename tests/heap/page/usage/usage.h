/*
 * What whole patterns of use cost in resident memory and page faults, by the kernel's figures.
 * The heap's clock moves only when a case says so. With VERBOSE=1 the figures are printed.
 */
#ifndef TESTS_HEAP_PAGE_USAGE_USAGE_H
#define TESTS_HEAP_PAGE_USAGE_USAGE_H

#include <stdlib.h>

#include "tests/support/case.h"
#include "tests/support/process.h"

#define REQUIRE_AT_MOST(figure, most) require_at_most(__FILE__, __LINE__, #figure, figure, most)

void require_at_most(const char *file, int line, const char *name, size_t figure, size_t most);

/* The process's minor page faults so far. */
size_t faults(void);

/* Both write to every page. */
void *touched(void *block, size_t size);
void *filled(size_t size);

#endif
