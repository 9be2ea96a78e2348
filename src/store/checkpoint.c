/* Moves the log's pages into the image, in place. */
#include <fcntl.h>
#include <stdlib.h>

#include "store/journal.h"

/* Each move of the log costs a checkpoint, so it leaves the heap some room. */
size_t journal_log_block_for(size_t pages)
{
    return IMAGE_BLOCK + pages + max_size(4 * PAGES_PER_STEP, pages / 16);
}

bool journal_exclude_readers(struct journal *journal)
{
    return IMAGE_BLOCK + journal->state.pages <= journal->anchor.log_block &&
           file_lock(&journal->file, F_WRLCK, READERS_BYTE, 1, false) == LOCK_TAKEN;
}

void journal_admit_readers(struct journal *journal)
{
    file_lock(&journal->file, F_UNLCK, READERS_BYTE, 1, false);
}

static bool copy_to_image(struct journal *journal, size_t first, size_t end)
{
    for (size_t count; first < end; first += count) {
        count = min_size(BUFFER_PAGES, end - first);
        if (!journal_read(journal, first, count, journal->buffer) ||
            !file_write(&journal->file, journal->buffer, count * STORE_PAGE,
                        (IMAGE_BLOCK + first) * STORE_PAGE))
            return false;
    }
    return true;
}

static int by_number(const void *left, const void *right)
{
    return (*(const uint32_t *)left > *(const uint32_t *)right) -
           (*(const uint32_t *)left < *(const uint32_t *)right);
}

/* Zeros are written too, since an earlier log may have lain there. */
static bool extend_image(struct journal *journal)
{
    size_t end = journal->state.pages;
    for (size_t first = journal->anchor.image.pages; first < end; first += PAGES_PER_STEP) {
        bool is_zero = memcmp(&journal->places[first], (uint32_t[PAGES_PER_STEP]){0},
                              PAGES_PER_STEP * sizeof(uint32_t)) == 0;
        if (!(is_zero &&
              file_has_hole(&journal->file, (IMAGE_BLOCK + first) * STORE_PAGE, STORE_STEP)) &&
            !copy_to_image(journal, first, first + PAGES_PER_STEP))
            return false;
    }
    return true;
}

static bool update_image(struct journal *journal)
{
    const uint32_t *pages = journal->logged;
    size_t old_end = journal->anchor.image.pages;
    qsort(journal->logged, journal->logged_count, sizeof *pages, by_number);
    for (size_t i = 0, next; i < journal->logged_count && pages[i] < old_end; i = next) {
        for (next = i + 1; next < journal->logged_count && pages[next] == pages[next - 1] + 1;)
            next++;
        if (!copy_to_image(journal, pages[i], min_size(pages[next - 1] + 1, old_end)))
            return false;
    }
    return extend_image(journal);
}

/* One copy is durable whenever the other is being written. Later syncs take the second along. */
static bool write_anchor(struct journal *journal, struct anchor anchor)
{
    anchor.generation++;
    anchor.checksum = CHECKSUM_OF(&anchor, journal->identity.checksum);
    for (size_t i = 0; i < ANCHORS && !journal->has_ended; i++)
        journal->has_ended =
            !file_sync(&journal->file) ||
            !file_write(&journal->file, &anchor, sizeof anchor, (ANCHOR_BLOCK + i) * STORE_PAGE);
    if (!journal->has_ended)
        journal->anchor = anchor;
    return !journal->has_ended;
}

bool journal_checkpoint(struct journal *journal, size_t log_block)
{
    struct anchor anchor = {.generation = journal->anchor.generation,
                            .image = journal->state,
                            .log_block = log_block,
                            .salt = XXH3_64bits(&journal->anchor, sizeof anchor)};
    if (!update_image(journal) || !write_anchor(journal, anchor))
        return false;
    journal_forget_log(journal);
    journal->has_ended =
        file_lock(&journal->file, F_WRLCK, log_block * STORE_PAGE, TO_ANY_END, false) != LOCK_TAKEN;
    return !journal->has_ended;
}

void journal_cut_tail(struct journal *journal)
{
    size_t end = (IMAGE_BLOCK + journal->state.pages) * STORE_PAGE;
    if (end < journal->file_bytes && file_resize(&journal->file, end))
        journal->file_bytes = end;
}

void journal_seal(struct journal *journal)
{
    struct anchor anchor = journal->anchor;
    anchor.sealed_end = journal->log_end;
    if (journal->anchor.sealed_end != journal->log_end)
        write_anchor(journal, anchor);
}
