/* What a copy that answers a question lacks: memory under MADV_DONTFORK or MADV_WIPEONFORK, and
 * shared files. */
#ifndef GC_ROOTS_UNCOPIED_H
#define GC_ROOTS_UNCOPIED_H

#include <stdbool.h>

/*
 * With all threads stopped, before the copy is made: adds that memory's words to the roots. False
 * if it is too much, unreadable or part of the heap, or a copy is unsafe, so that the search must
 * run in the process.
 */
bool uncopied_add_roots(void);

/* In that copy: puts zeros in the place of shared files, since a mapping keeps its file's locks. */
void uncopied_let_go(void);

#endif
