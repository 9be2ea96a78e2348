/* The process's mappings, as /proc lists them. */
#ifndef GC_ROOTS_AREAS_H
#define GC_ROOTS_AREAS_H

#include "os/extent.h"

enum area_kind {
    AREA_PRIVATE,
    AREA_SHARED_MEMORY, /* anonymous, System V or memfd */
    AREA_POSIX_MEMORY,  /* of shm_open */
    AREA_OTHER,         /* shared files, and the kernel's own */
};

struct area {
    struct extent extent;
    enum area_kind kind;
    bool is_readable, is_writable, is_shared;
    bool is_ordinary; /* readable, writable, private and anonymous */
    /* These are known only with details. */
    bool has_no_private_pages;
    bool has_swapped_pages;
    bool has_key;           /* a protection key other than the default */
    bool is_lost_in_fork;   /* by MADV_DONTFORK or MADV_WIPEONFORK */
    bool faults_to_program; /* by userfaultfd, at a read of a page that is missing */
    bool has_minor_faults;  /* the same for any page that is not mapped */
    /*
     * A child may lose hugetlbfs pages, a fork may wait for a thread serving userfaultfd, and the
     * caller's thread-local storage must not be shared.
     */
    bool is_unsafe_to_copy;
};

/* Details cost a walk over all page tables. False unless the whole list was read. */
bool areas_each(bool with_details, void (*visit)(const struct area *area));

#endif
