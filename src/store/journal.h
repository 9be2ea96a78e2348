/*
 * A store's file: an image of the heap at some commit, and a log of the commits since.
 *
 *   J1  A committed page is its last copy in the log, else the image's, else zeros.
 *   J2  The image and the log's records are overwritten only while no reader has the file open.
 *   J3  A checkpoint changes only pages that J1 does not take from the image, so it may stop
 *       anywhere. The log is given up only after that is synced.
 *   J4  The writer locks the file from the log's end on. A record there is not yet durable.
 *
 * journal.c opens and reads, log.c replays and appends, checkpoint.c empties the log in place, and
 * rewrite.c makes new files.
 */
#ifndef STORE_JOURNAL_H
#define STORE_JOURNAL_H

#include "store/file.h"
#include "store/format.h"

enum { BUFFER_PAGES = 64 };

#define DAMAGED_PAGES "damaged: its pages do not match their checksum"

struct journal {
    struct file file;
    const char *real_path; /* absolute, without links; the owner keeps it alive */
    bool is_writer;
    bool is_name_synced;
    bool has_ended; /* what is on disk is unknown, so nothing more may be written */
    struct identity identity;
    struct anchor anchor;
    struct state state; /* at the log's end */
    size_t log_end;     /* a block */
    size_t file_bytes;  /* only the writer keeps it current */
    uint32_t *places;   /* for each page, its last block in the log, or 0 */
    uint32_t *logged;   /* the pages that have a place */
    size_t logged_count;
    char *buffer; /* of BUFFER_PAGES */
};

/* With enum smm_store_flags. Takes the locks and reads the log. Close it after a failure too. */
bool journal_open(struct journal *journal, const char *path, const char *real_path, unsigned flags);
void journal_close(struct journal *journal);

/* Changes the file, so it comes last in opening: makes durable what a dead writer left. */
bool journal_recover(struct journal *journal);

bool journal_require_length(const struct journal *journal, size_t blocks);

/* By J1. */
bool journal_read(const struct journal *journal, size_t first, size_t count, char *pages);

/* Reads every page. A reader also tells of a damaged anchor, which a writer mends. */
bool journal_verify(const struct journal *journal);

static inline size_t journal_log_blocks(const struct journal *journal)
{
    return journal->log_end - journal->anchor.log_block;
}

/* Takes in the durable records past the log's known end. */
bool journal_replay(struct journal *journal);

/* For a log that was just replayed: fails if it ends in damage, and not in a torn write. */
bool journal_examine_tail(struct journal *journal);

struct changes {
    size_t pages; /* the heap's new length */
    const char *heap;
    const uint32_t *numbers; /* in rising order */
    size_t count;
    uint64_t old_sum; /* of those pages as they were */
};

/* Commits. If the disk is full, the file stays as it was. */
bool journal_append(struct journal *journal, const struct changes *changes);

/* Whether a checkpoint can be made now. If so, no reader can open until journal_admit_readers(). */
bool journal_exclude_readers(struct journal *journal);
void journal_admit_readers(struct journal *journal);

/* Where the log of a heap of this length is best started. */
size_t journal_log_block_for(size_t pages);

/* With readers excluded. The new log starts at `log_block`. */
bool journal_checkpoint(struct journal *journal, size_t log_block);

/* When the log is empty: ends the file with the image. */
void journal_cut_tail(struct journal *journal);

/* Notes that the log's commits must all be found, in a file that is about to be left. */
void journal_seal(struct journal *journal);

/* Starts a log anew from the anchor. */
void journal_forget_log(struct journal *journal);

/* Makes an empty store, unless the path exists. The checksum and the constants are filled in. */
bool journal_create(const char *path, struct identity identity, mode_t mode);

/* The pages to copy: the first `pages`, and of those the members of `used` if it is not NULL. */
struct selection {
    size_t pages;
    const uint64_t *used;
};

/* Both make a file with an empty log. The second puts it in the place of the writer's own. */
bool journal_copy(const struct journal *journal, const char *path);
bool journal_rewrite(struct journal *journal, struct selection selection);

#endif
