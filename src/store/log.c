/* The log's records. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

#include "store/journal.h"

void journal_forget_log(struct journal *journal)
{
    while (journal->logged_count > 0)
        journal->places[journal->logged[--journal->logged_count]] = 0;
    journal->state = journal->anchor.image;
    journal->log_end = journal->anchor.log_block;
}

static size_t record_blocks(size_t count)
{
    return record_head_blocks(count) + count;
}

/* Seeded by its place, so that a copy of a record in the program's data is none. */
static uint64_t head_checksum(const struct journal *journal, const struct record *record,
                              size_t block)
{
    return CHECKSUM_OF(record, journal->anchor.salt + block);
}

static uint64_t body_checksum(const struct record *record, uint64_t sum)
{
    return XXH3_64bits_withSeed(record->numbers, record->count * sizeof *record->numbers, sum);
}

static void adopt(struct journal *journal, const struct record *record)
{
    journal->log_end += record_head_blocks(record->count);
    for (size_t i = 0; i < record->count; i++) {
        uint32_t page = record->numbers[i];
        if (!journal->places[page])
            journal->logged[journal->logged_count++] = page;
        journal->places[page] = journal->log_end++;
    }
    journal->state = record->state;
}

static bool is_next_head(const struct journal *journal, const struct record *head)
{
    size_t pages = head->state.pages;
    return head->checksum == head_checksum(journal, head, journal->log_end) &&
           head->state.commit == journal->state.commit + 1 && pages >= journal->state.pages &&
           pages % PAGES_PER_STEP == 0 && pages <= journal->identity.reserve / STORE_PAGE &&
           head->count <= pages && journal->log_end + record_blocks(head->count) <= UINT32_MAX;
}

static bool read_body(const struct journal *journal, struct record *record, bool *is_whole)
{
    size_t first_block = journal->log_end + record_head_blocks(record->count);
    uint64_t sum = 0;
    if (!file_read(&journal->file, record->numbers, record->count * sizeof *record->numbers,
                   journal->log_end * STORE_PAGE + sizeof *record))
        return false;
    for (size_t i = 0; i < record->count; i++) {
        size_t ahead = min_size(BUFFER_PAGES, record->count - i);
        if (record->numbers[i] >= record->state.pages ||
            (i > 0 && record->numbers[i] <= record->numbers[i - 1]))
            return true;
        if (i % BUFFER_PAGES == 0 && !file_read(&journal->file, journal->buffer, ahead * STORE_PAGE,
                                                (first_block + i) * STORE_PAGE))
            return false;
        sum += page_hash(journal->buffer + i % BUFFER_PAGES * STORE_PAGE, record->numbers[i]);
    }
    *is_whole = record->body_checksum == body_checksum(record, sum);
    return true;
}

static bool is_in_flight(const struct journal *journal)
{
    return !journal->is_writer && file_is_locked(&journal->file, journal->log_end * STORE_PAGE);
}

static bool read_head(const struct journal *journal, struct record *head)
{
    return file_read(&journal->file, head, sizeof *head, journal->log_end * STORE_PAGE);
}

bool journal_replay(struct journal *journal)
{
    for (bool is_taken = true; is_taken;) {
        struct record head;
        if (!read_head(journal, &head))
            return false;
        if (!is_next_head(journal, &head))
            break;
        struct record *record = malloc(record_head_blocks(head.count) * STORE_PAGE);
        if (!record)
            return system_failure(journal->file.path, "read its log");
        *record = head;
        is_taken = false;
        bool is_read = read_body(journal, record, &is_taken);
        /* A writer whose sync fails erases the head before it unlocks, so look in this order. */
        is_taken = is_taken && !is_in_flight(journal) && (is_read = read_head(journal, &head)) &&
                   memcmp(&head, record, sizeof head) == 0;
        if (is_taken)
            adopt(journal, record);
        free(record);
        if (!is_read)
            return false;
    }
    return true;
}

/* A commit is begun only when the one before it is durable. */
static bool find_later_commit(const struct journal *journal, bool *is_found)
{
    size_t end = journal->file_bytes / STORE_PAGE;
    for (size_t first = journal->log_end; first < end && !*is_found; first += BUFFER_PAGES) {
        size_t count = min_size(BUFFER_PAGES, end - first);
        if (!file_read(&journal->file, journal->buffer, count * STORE_PAGE, first * STORE_PAGE))
            return false;
        for (size_t i = 0; i < count; i++) {
            const struct record *head = (const void *)(journal->buffer + i * STORE_PAGE);
            *is_found |= head->checksum == head_checksum(journal, head, first + i) &&
                         head->state.commit > journal->state.commit + 1;
        }
    }
    return true;
}

bool journal_examine_tail(struct journal *journal)
{
    uint64_t commit = journal->state.commit;
    if (!journal_require_length(journal, journal->anchor.sealed_end))
        return false;
    bool is_damaged = journal->log_end < journal->anchor.sealed_end;
    if (!is_damaged && !is_in_flight(journal)) {
        /* A live writer may have gone on meanwhile. */
        if (!find_later_commit(journal, &is_damaged) || (is_damaged && !journal_replay(journal)))
            return false;
        is_damaged &= journal->state.commit == commit;
    }
    return !is_damaged || failure(SMM_STORE_DAMAGED, journal->file.path,
                                  "commit %" PRIu64 " in its log is damaged", commit + 1);
}

/* A sync of blocks that were written before needs no update of the file system's own journal. */
static void write_zeros_ahead(struct journal *journal)
{
    size_t bytes = min_size(4 * journal_log_blocks(journal), BUFFER_PAGES) * STORE_PAGE;
    memset(journal->buffer, 0, bytes);
    if (file_write(&journal->file, journal->buffer, bytes, journal->file_bytes))
        journal->file_bytes += bytes;
}

static bool make_room(struct journal *journal, size_t block, size_t blocks)
{
    size_t end = (block + blocks) * STORE_PAGE;
    size_t start = max_size(block * STORE_PAGE, journal->file_bytes);
    if (block + blocks > UINT32_MAX)
        return errno = EFBIG, system_failure(journal->file.path, "make it longer");
    if (start >= end)
        return true;
    if (!file_allocate(&journal->file, start, end - start)) {
        int cause = errno;
        file_resize(&journal->file, journal->file_bytes);
        return errno = cause, system_failure(journal->file.path, "make it longer");
    }
    journal->file_bytes = end;
    if (blocks < BUFFER_PAGES / 4)
        write_zeros_ahead(journal);
    return true;
}

/* Where a heap has outgrown the room before its log, the log moves on if readers allow it. */
static bool prepare_place(struct journal *journal, const struct changes *changes)
{
    size_t blocks = record_blocks(changes->count);
    if (IMAGE_BLOCK + changes->pages <= journal->anchor.log_block ||
        !journal_exclude_readers(journal))
        return make_room(journal, journal->log_end, blocks);
    size_t log_block = journal_log_block_for(changes->pages);
    bool is_ready = make_room(journal, log_block, blocks) && journal_checkpoint(journal, log_block);
    journal_admit_readers(journal);
    return is_ready;
}

/* The checksum is of a copy, so that it holds even if the program wrongly writes meanwhile. */
static bool write_record(struct journal *journal, struct record *record, const char *heap)
{
    size_t head_blocks = record_head_blocks(record->count);
    uint64_t sum = 0;
    for (size_t done = 0, count; done < record->count; done += count) {
        count = min_size(BUFFER_PAGES, record->count - done);
        for (size_t i = 0; i < count; i++) {
            size_t page = record->numbers[done + i];
            sum += page_hash(
                memcpy(journal->buffer + i * STORE_PAGE, heap + page * STORE_PAGE, STORE_PAGE),
                page);
        }
        if (!file_write(&journal->file, journal->buffer, count * STORE_PAGE,
                        (journal->log_end + head_blocks + done) * STORE_PAGE))
            return false;
    }
    record->state.sum += sum;
    record->body_checksum = body_checksum(record, sum);
    record->checksum = head_checksum(journal, record, journal->log_end);
    return file_write(&journal->file, record, head_blocks * STORE_PAGE,
                      journal->log_end * STORE_PAGE);
}

/* After a failed sync the kernel may keep the record in its cache and never write it. */
static bool sync_or_disown(struct journal *journal)
{
    if (file_sync(&journal->file))
        return true;
    int cause = errno;
    journal->has_ended = true;
    file_write(&journal->file, &(struct record){.count = 0}, sizeof(struct record),
               journal->log_end * STORE_PAGE);
    return errno = cause, false;
}

bool journal_append(struct journal *journal, const struct changes *changes)
{
    /* Whoever gave the file its name may have died before syncing that. */
    journal->is_name_synced = journal->is_name_synced || file_sync_name(journal->real_path);
    if (!journal->is_name_synced || !prepare_place(journal, changes))
        return false;
    struct record *record = calloc(record_head_blocks(changes->count), STORE_PAGE);
    if (!record)
        return system_failure(journal->file.path, "commit");
    record->state = (struct state){journal->state.commit + 1, changes->pages,
                                   journal->state.sum - changes->old_sum};
    record->count = changes->count;
    memcpy(record->numbers, changes->numbers, changes->count * sizeof *record->numbers);
    bool is_durable = write_record(journal, record, changes->heap) && sync_or_disown(journal);
    if (is_durable) {
        size_t start = journal->log_end * STORE_PAGE;
        adopt(journal, record);
        file_lock(&journal->file, F_UNLCK, start, journal->log_end * STORE_PAGE - start, false);
    }
    free(record);
    return is_durable;
}
