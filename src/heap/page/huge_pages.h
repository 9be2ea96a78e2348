/*
 * Which segments we ask huge pages for. Other memory keeps the host's setting.
 *
 * We ask just before a dense segment is first touched. The request would let khugepaged refill what
 * we purge, so it is withdrawn before any purge there, which takes MADV_NOHUGEPAGE.
 */
#ifndef HEAP_PAGE_HUGE_PAGES_H
#define HEAP_PAGE_HUGE_PAGES_H

#include "heap/page/page_map.h"

/* Whether this many new pages may be huge, if they turn out dense; and whether even if not. */
bool huge_pages_are_possible(size_t pages);
bool huge_pages_are_forced(void);

/* From now on, a heap below this size gets none unless they are forced. */
void huge_pages_put_off(size_t bytes);

/* Goes up just before the program gives a block in a segment MADV_NOHUGEPAGE. */
extern INTERNAL _Atomic size_t huge_page_objections;

/*
 * With no lock held, for whole segments. `objections` is that count from before any of their pages
 * went to the program. The request may have overtaken a later one, and is then withdrawn.
 */
bool huge_pages_ask(struct run run, size_t objections);

/* For all new memory of the heap's. Only SCALEMM_HUGE_PAGES=never overrides the host. */
void huge_pages_keep_out_if_told(struct run run);

/* For pages in use that have been mapped anew, and so have lost our advice. */
void huge_pages_advise_again(struct run run);

/* The rest is under the arena's lock. */

/* Whether asking for these segments keeps the number of mappings in bounds. */
bool huge_pages_fit(const struct leaf *leaf, size_t first, size_t end);

void huge_pages_note(struct leaf *leaf, size_t first, size_t end, bool are_huge);

/* Before a purge within these segments. Returns what to withdraw once the lock is released. */
struct run huge_pages_forget(struct leaf *leaf, size_t first, size_t end);

#endif
