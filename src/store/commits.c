/* Commit, abort and refresh, and when the log is emptied. */
#include <errno.h>
#include <stdlib.h>

#include "store/store.h"

/* A longer log is emptied. It bounds the work of opening, and the memory of copies. */
enum { LONGEST_LOG_BLOCKS = 2048 };

/* What writing costs, in comparisons of a page: the syncs, a scattered page, a page in a row. */
enum { SYNCS_COST = 1024, SCATTERED_COST = 16, ROW_COST = 8 };

static bool end_in_disorder(smm_store *store)
{
    store->journal.has_ended = store->is_in_disorder = true;
    store->heap.is_ready = false;
    return false;
}

struct comparison {
    smm_store *store;
    void (*on_change)(struct comparison *comparison, size_t page, const char *committed);
    size_t copies;
    uint32_t *numbers;
    struct changes changes;
};

static bool compare_run(size_t first, size_t end, void *context)
{
    struct comparison *comparison = context;
    const struct journal *journal = &comparison->store->journal;
    comparison->copies += end - first;
    for (size_t count; first < end; first += count) {
        count = min_size(BUFFER_PAGES, end - first);
        if (!journal_read(journal, first, count, journal->buffer))
            return false;
        for (size_t i = 0; i < count; i++) {
            const char *committed = journal->buffer + i * STORE_PAGE;
            if (memcmp(mapping_page(&comparison->store->mapping, first + i), committed,
                       STORE_PAGE) != 0)
                comparison->on_change(comparison, first + i, committed);
        }
    }
    return true;
}

static void list_change(struct comparison *comparison, size_t page, const char *committed)
{
    comparison->numbers[comparison->changes.count++] = page;
    comparison->changes.old_sum += page_hash(committed, page);
}

static void undo_change(struct comparison *comparison, size_t page, const char *committed)
{
    memcpy(mapping_page(&comparison->store->mapping, page), committed, STORE_PAGE);
}

static bool commit(smm_store *store)
{
    struct journal *journal = &store->journal;
    size_t pages = max_size(journal->state.pages, table_pages(store_table(store)));
    if (!table_verify_pieces(store_table(store), store->mapping.open_pages, store->path))
        return false;
    uint32_t *numbers = malloc(pages * sizeof *numbers);
    struct comparison comparison = {store, list_change, .numbers = numbers,
                                    .changes = {pages, store->mapping.base, .numbers = numbers}};
    bool is_committed =
        (numbers || system_failure(store->path, "commit")) &&
        mapping_each_copy(&store->mapping, pages, compare_run, &comparison) &&
        (comparison.changes.count == 0 || journal_append(journal, &comparison.changes));
    if (journal->has_ended)
        note_failure(SMM_STORE_ENDED, store->path, "what is on disk is unknown (%s): open it again",
                     strerror(errno));
    /* Without pagemap all is compared, and emptying the log would save nothing. */
    if (store->mapping.pagemap.fd >= 0)
        store->idle_comparisons += comparison.copies - comparison.changes.count;
    free(numbers);
    return is_committed;
}

/* Once the comparisons that it would have saved have cost as much as it does. */
static bool is_due(const smm_store *store, size_t longest_log, size_t cost)
{
    return journal_log_blocks(&store->journal) >> store->setbacks > longest_log ||
           store->idle_comparisons >> store->setbacks > SYNCS_COST + cost;
}

static bool is_rewrite_due(const smm_store *store)
{
    size_t pages = store->journal.state.pages;
    return is_due(store, max_size(LONGEST_LOG_BLOCKS, pages / 2),
                  2 * SYNCS_COST + ROW_COST * pages);
}

static bool rewrite_whole(struct journal *journal)
{
    return journal_rewrite(journal, (struct selection){.pages = journal->state.pages});
}

static void note_emptying(smm_store *store, bool has_succeeded)
{
    store->setbacks = has_succeeded ? 0 : store->setbacks + 1;
    if (has_succeeded)
        store->idle_comparisons = 0;
}

static bool reload(smm_store *store)
{
    return (mapping_load(&store->mapping, &store->journal) &&
            table_verify_pieces(store_table(store), store->journal.state.pages, store->path)) ||
           end_in_disorder(store);
}

/* A failure here is not the commit's, whose record stays in the log. */
static void empty_log_if_due(smm_store *store)
{
    struct journal *journal = &store->journal;
    if (is_due(store, LONGEST_LOG_BLOCKS, SCATTERED_COST * journal->logged_count) &&
        journal_exclude_readers(journal)) {
        bool is_empty = journal_log_blocks(journal) == 0 ||
                        journal_checkpoint(journal, journal->anchor.log_block);
        if (is_empty &&
            journal->file_bytes / STORE_PAGE > journal->log_end + 2 * LONGEST_LOG_BLOCKS)
            journal_cut_tail(journal);
        journal_admit_readers(journal);
        if (is_empty && !mapping_drop_copies(&store->mapping, journal))
            end_in_disorder(store);
        note_emptying(store, is_empty);
    } else if (is_rewrite_due(store)) {
        note_emptying(store, rewrite_whole(journal) && reload(store));
    }
}

bool smm_store_commit(smm_store *store)
{
    if (!store_require_writer(store) || !commit(store))
        return false;
    empty_log_if_due(store);
    return true;
}

void store_leave_file(smm_store *store)
{
    struct journal *journal = &store->journal;
    bool is_empty = journal_log_blocks(journal) == 0;
    if (!is_empty && journal_exclude_readers(journal))
        is_empty = journal_checkpoint(journal, journal->anchor.log_block);
    else if (!is_empty && !file_is_locked(&journal->file, READERS_BYTE))
        is_empty = rewrite_whole(journal);
    if (is_empty)
        journal_cut_tail(journal);
    else if (!journal->has_ended)
        journal_seal(journal);
}

bool smm_store_abort(smm_store *store)
{
    size_t pages = store->journal.state.pages;
    struct comparison comparison = {store, undo_change, .copies = 0};
    if (!store_require_writer(store))
        return false;
    store->heap.is_ready = false;
    return (mapping_each_copy(&store->mapping, pages, compare_run, &comparison) &&
            mapping_cut(&store->mapping, pages)) ||
           end_in_disorder(store);
}

bool smm_store_compact(smm_store *store)
{
    if (!store_require_heap(store) || !heap_trim(&store->heap) || !commit(store))
        return false;
    struct selection selection = {table_pages(store_table(store)), store->heap.runs.used};
    if (!journal_rewrite(&store->journal, selection))
        return false;
    note_emptying(store, true);
    return reload(store);
}

bool smm_store_snapshot(smm_store *store, const char *path)
{
    return store_require_usable(store) &&
           (path ? journal_copy(&store->journal, path)
                 : failure(SMM_STORE_INVALID, store->path, "no path was given"));
}

/* The view stays as it was unless the new file opens. */
static bool follow_replacement(smm_store *store)
{
    struct journal other;
    bool is_open = journal_open(&other, store->path, store->real_path, store->flags);
    bool is_same =
        is_open && memcmp(&other.identity, &store->journal.identity, sizeof other.identity) == 0;
    if (!is_same) {
        journal_close(&other);
        return is_open &&
               failure(SMM_STORE_FOREIGN, store->path, "another store has taken its place");
    }
    journal_close(&store->journal);
    store->journal = other;
    return reload(store);
}

bool smm_store_refresh(smm_store *store)
{
    struct journal *journal = &store->journal;
    size_t known_end = journal->log_end;
    if (!store_require_usable(store))
        return false;
    if (journal->is_writer)
        return true;
    if (!file_has_name(&journal->file, store->real_path))
        return follow_replacement(store);
    bool is_replayed = journal_replay(journal);
    if (journal->log_end == known_end)
        return is_replayed;
    if (!mapping_update(&store->mapping, journal, known_end) ||
        !table_verify_pieces(store_table(store), journal->state.pages, store->path))
        return end_in_disorder(store);
    return is_replayed;
}
