/*
 * Private anonymous memory, straight from the kernel.
 *
 * Addresses and lengths are multiples of os_page_size(). Any call may fail, and then changes
 * nothing. New memory is zero, and has the host's own setting for huge pages.
 */
#ifndef OS_MEMORY_H
#define OS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>

/* Advice that glibc 2.34 does not name. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

/* Maps at `hint` if that is vacant, else where the kernel likes. NULL on failure. */
char *os_map(void *hint, size_t bytes);
char *os_map_aligned(size_t bytes, size_t alignment);

/* The one exception: memory that the children of a fork share. */
char *os_map_shared(size_t bytes);

/* Whether the limits would allow a mapping of this size, which may be any. */
bool os_has_room_for(size_t bytes);

/* Resizes a mapping, moving it if need be. NULL on failure. */
char *os_remap(void *start, size_t bytes, size_t new_bytes);
bool os_remap_in_place(void *start, size_t bytes, size_t new_bytes);

bool os_unmap(void *start, size_t bytes);

/* Unmaps, or at least discards: vm.max_map_count can forbid a hole in merged mappings. */
void os_give_back(void *start, size_t bytes);

/* Gives the pages back and keeps the addresses. They then read as zero; after a failure, any may.
 */
bool os_discard(void *start, size_t bytes);

/* Lets the kernel take the pages until they are next written. Each then reads as it was, or zero.
 */
bool os_discard_lazily(void *start, size_t bytes);

/* Puts new memory in the place of the old, and so ends whatever the program has done to that. */
bool os_replace(void *start, size_t bytes);

/* The same with memory that can only be read, and so needs no commitment. */
bool os_replace_with_zeros(void *start, size_t bytes);

/* Maps `bytes` between two inaccessible pages, which are unmapped along with them. */
char *os_map_between_guards(size_t bytes);

/* Puts inaccessible pages in the place of the old. */
bool os_forbid(void *start, size_t bytes);

/* For any aligned address, with no signal. False if it cannot be read. */
bool os_word_is_set(const void *word);

/* Makes the memory resident at once, if it is whole pages. Only a hint. */
void os_populate(void *start, size_t bytes);

/* Says how later faults are served. Pages that are there stay as they are. */
bool os_use_huge_pages(void *start, size_t bytes, bool huge);

/* Copies small pages into a huge one now. False if other places would fail too. */
bool os_make_huge_page(void *start, size_t bytes);

bool os_keep_out_of_dumps(void *start, size_t bytes);
bool os_make_executable(void *start, size_t bytes);
bool os_lock(void *start, size_t bytes, bool only_once_touched);

/* Before Linux 5.4 it says so of every page. */
bool os_is_locked(void *page);

/* Splits the huge page at `page`: discarding part of an unsplit one frees nothing. */
void os_split_huge_page(void *page);

#endif
