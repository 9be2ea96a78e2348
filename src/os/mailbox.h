/*
 * A lock-free stack on liburcu's inline cds_lfs; zero is empty.
 *
 * Any number of threads may post and take all at once. Both are full barriers. A thread that
 * stops in the middle of a post holds up nobody.
 */
#ifndef OS_MAILBOX_H
#define OS_MAILBOX_H

#define _LGPL_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl*): the inline forms */
#include <urcu/lfstack.h>

#if defined(__SANITIZE_THREAD__)
#define MAILBOX_UNDER_TSAN
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define MAILBOX_UNDER_TSAN
#endif
#endif

/*
 * liburcu's atomics are assembly, which ThreadSanitizer cannot see, so it is told their effect.
 * The tests' scheduler switches threads at the same calls.
 */
#ifdef MAILBOX_UNDER_TSAN
#include <sanitizer/tsan_interface.h>
/* NOLINTBEGIN */
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);
void AnnotateNoOp(const char *file, int line, const volatile void *address);
/* NOLINTEND */
#define mailbox_before_look(box) AnnotateNoOp(__FILE__, __LINE__, box)
#define mailbox_before_take(box) __tsan_release(box)
#define mailbox_before_post(box)                                                                   \
    (__tsan_release(box), AnnotateIgnoreWritesBegin(__FILE__, __LINE__))
#define mailbox_after_post() AnnotateIgnoreWritesEnd(__FILE__, __LINE__)
#define mailbox_after_take(box) __tsan_acquire(box)
#else
#define mailbox_before_look(box) ((void)0)
#define mailbox_before_take(box) ((void)0)
#define mailbox_before_post(box) ((void)0)
#define mailbox_after_post() ((void)0)
#define mailbox_after_take(box) ((void)0)
#endif

struct mailbox {
    struct __cds_lfs_stack stack;
};

struct letter {
    struct cds_lfs_node node;
};

static inline void mailbox_post(struct mailbox *box, struct letter *letter)
{
    mailbox_before_post(box);
    cds_lfs_push(&box->stack, &letter->node);
    mailbox_after_post();
}

/* Only a hint, since it orders nothing. */
static inline bool mailbox_seems_empty(struct mailbox *box)
{
    mailbox_before_look(box);
    return cds_lfs_empty(&box->stack);
}

/* Returns the newest letter, or NULL; letter_next() leads to the others. */
static inline struct letter *mailbox_take_all(struct mailbox *box)
{
    mailbox_before_take(box);
    struct letter *newest = (struct letter *)__cds_lfs_pop_all(&box->stack);
    mailbox_after_take(box);
    return newest;
}

static inline struct letter *letter_next(const struct letter *letter)
{
    return (struct letter *)letter->node.next;
}

#endif
