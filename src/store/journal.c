#include "store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "os/machine.h"
#include "os/memory.h"
#include "os/process.h"
#include "store/addresses.h"

static bool measure(struct journal *journal)
{
    struct stat status;
    if (!file_status(&journal->file, &status))
        return false;
    journal->file_bytes = status.st_size;
    return true;
}

/* Between the opening and the lock, the writer may have put a new file in this one's place. */
static bool open_and_lock(struct journal *journal, const char *path, unsigned flags)
{
    struct file *file = &journal->file;
    struct stat status;
    do {
        file_unlock_and_close(file);
        if (!file_open(file, journal->real_path, journal->is_writer ? O_RDWR : O_RDONLY, 0))
            return system_failure(path, "open it");
        file->path = path;
        if (!file_status(file, &status))
            return false;
        if (!S_ISREG(status.st_mode))
            return failure(SMM_STORE_FOREIGN, path, "not a store: it is not a regular file");
        if (flags & SMM_STORE_PRIVATE && !file_require_private(file))
            return false;
        enum lock_result result =
            journal->is_writer ? file_lock(file, F_WRLCK, WRITER_BYTE, 1, flags & SMM_STORE_WAIT)
                               : file_lock(file, F_RDLCK, READERS_BYTE, 1, true);
        if (result != LOCK_TAKEN)
            return result == LOCK_REFUSED &&
                   failure(SMM_STORE_BUSY, path, "another writer has it open");
    } while (!file_has_name(file, journal->real_path));
    return measure(journal);
}

bool journal_require_length(const struct journal *journal, size_t blocks)
{
    return journal->file_bytes >= blocks * STORE_PAGE ||
           failure(SMM_STORE_TRUNCATED, journal->file.path,
                   "truncated: it has %zu bytes, and needs at least %zu", journal->file_bytes,
                   blocks * STORE_PAGE);
}

static bool read_identity(struct journal *journal)
{
    struct identity *identity = &journal->identity;
    const char *path = journal->file.path;
    if (!file_read(&journal->file, identity, sizeof *identity, 0))
        return false;
    if (journal->file_bytes == 0)
        return failure(SMM_STORE_FOREIGN, path, "not a store: it is empty");
    if (memcmp(identity->magic, STORE_MAGIC,
               min_size(sizeof identity->magic, journal->file_bytes)) != 0)
        return failure(SMM_STORE_FOREIGN, path, "not a store");
    if (identity->format > STORE_FORMAT)
        return failure(SMM_STORE_NEWER, path,
                       "its format %" PRIu32 " is newer than this release's, which is %d",
                       identity->format, STORE_FORMAT);
    if (!journal_require_length(journal, IMAGE_BLOCK))
        return false;
    if (identity->checksum != CHECKSUM_OF(identity, 0) || identity->format != STORE_FORMAT ||
        identity->page_bytes != STORE_PAGE ||
        !addresses_are_sound(identity->base, identity->reserve))
        return failure(SMM_STORE_DAMAGED, path, "its header is damaged");
    if (identity->machine != OS_MACHINE)
        return failure(SMM_STORE_FOREIGN, path, "it was made on another kind of CPU");
    return true;
}

static bool is_sound(const struct journal *journal, const struct anchor *anchor)
{
    size_t pages = anchor->image.pages;
    return anchor->checksum == CHECKSUM_OF(anchor, journal->identity.checksum) && pages > 0 &&
           pages % PAGES_PER_STEP == 0 && pages <= journal->identity.reserve / STORE_PAGE &&
           anchor->log_block >= IMAGE_BLOCK + pages && anchor->log_block <= INT32_MAX &&
           anchor->sealed_end <= UINT32_MAX;
}

static bool read_anchors(const struct journal *journal, struct anchor *anchors)
{
    for (size_t i = 0; i < ANCHORS; i++)
        if (!file_read(&journal->file, &anchors[i], sizeof *anchors,
                       (ANCHOR_BLOCK + i) * STORE_PAGE))
            return false;
    return true;
}

static bool choose_anchor(struct journal *journal)
{
    struct anchor anchors[ANCHORS];
    const struct anchor *best = NULL;
    if (!read_anchors(journal, anchors))
        return false;
    for (size_t i = 0; i < ANCHORS; i++)
        if (is_sound(journal, &anchors[i]) && (!best || anchors[i].generation > best->generation))
            best = &anchors[i];
    if (!best)
        return failure(SMM_STORE_DAMAGED, journal->file.path, "its header is damaged");
    journal->anchor = *best;
    /* Again, since a writer may have sealed a longer log meanwhile. */
    return measure(journal) && journal_require_length(journal, IMAGE_BLOCK + best->image.pages);
}

/* `places`, `logged` and the buffer. Only what is used becomes resident. */
static size_t working_bytes(const struct journal *journal)
{
    size_t pages = journal->identity.reserve / STORE_PAGE;
    return align_up(BUFFER_PAGES * STORE_PAGE + 2 * pages * sizeof(uint32_t), os_page_size());
}

bool journal_open(struct journal *journal, const char *path, const char *real_path, unsigned flags)
{
    *journal = (struct journal){.file.fd = -1,
                                .real_path = real_path,
                                .is_writer = flags & (SMM_STORE_WRITE | SMM_STORE_CREATE)};
    if (!open_and_lock(journal, path, flags) || !read_identity(journal) || !choose_anchor(journal))
        return false;
    journal->buffer = os_map(NULL, working_bytes(journal));
    if (!journal->buffer)
        return errno = ENOMEM, system_failure(path, "open it");
    journal->places = (uint32_t *)(journal->buffer + BUFFER_PAGES * STORE_PAGE);
    journal->logged = journal->places + journal->identity.reserve / STORE_PAGE;
    journal_forget_log(journal);
    return journal_replay(journal) && journal_examine_tail(journal);
}

void journal_close(struct journal *journal)
{
    if (journal->buffer)
        os_unmap(journal->buffer, working_bytes(journal));
    journal->buffer = NULL;
    file_close(&journal->file);
}

bool journal_recover(struct journal *journal)
{
    const struct file *file = &journal->file;
    struct anchor anchors[ANCHORS];
    if (file_lock(file, F_WRLCK, journal->log_end * STORE_PAGE, TO_ANY_END, true) != LOCK_TAKEN ||
        !read_anchors(journal, anchors))
        return false;
    for (size_t i = 0; i < ANCHORS; i++)
        if (memcmp(&anchors[i], &journal->anchor, sizeof *anchors) != 0)
            return file_sync(file) &&
                   file_write(file, &journal->anchor, sizeof *anchors,
                              (ANCHOR_BLOCK + i) * STORE_PAGE) &&
                   file_sync(file);
    return journal_log_blocks(journal) == 0 || file_sync(file);
}

/* 0 for a page of zeros. */
static size_t block_of(const struct journal *journal, size_t page)
{
    if (journal->logged_count > 0 && journal->places[page])
        return journal->places[page];
    return page < journal->anchor.image.pages ? IMAGE_BLOCK + page : 0;
}

bool journal_read(const struct journal *journal, size_t first, size_t count, char *pages)
{
    for (size_t done = 0, run; done < count; done += run) {
        size_t block = block_of(journal, first + done);
        for (run = 1; done + run < count; run++)
            if (block_of(journal, first + done + run) != (block ? block + run : 0))
                break;
        char *into = pages + done * STORE_PAGE;
        if (!block)
            memset(into, 0, run * STORE_PAGE);
        else if (!file_read(&journal->file, into, run * STORE_PAGE, block * STORE_PAGE))
            return false;
    }
    return true;
}

/* Looks twice, since a writer may be in the middle of one. */
static bool verify_anchors(const struct journal *journal)
{
    struct anchor anchors[ANCHORS];
    for (size_t look = 0; look < 2; look++) {
        if (!read_anchors(journal, anchors))
            return false;
        if (is_sound(journal, &anchors[0]) && is_sound(journal, &anchors[1]))
            return true;
    }
    return failure(SMM_STORE_DAMAGED, journal->file.path,
                   "one of its header's two copies is damaged; the next writer will mend it");
}

bool journal_verify(const struct journal *journal)
{
    uint64_t sum = 0;
    for (size_t first = 0; first < journal->state.pages; first += BUFFER_PAGES) {
        size_t count = min_size(BUFFER_PAGES, journal->state.pages - first);
        if (!journal_read(journal, first, count, journal->buffer))
            return false;
        for (size_t i = 0; i < count; i++)
            sum += page_hash(journal->buffer + i * STORE_PAGE, first + i);
    }
    if (sum != journal->state.sum)
        return failure(SMM_STORE_DAMAGED, journal->file.path, DAMAGED_PAGES);
    return journal->is_writer || verify_anchors(journal);
}
