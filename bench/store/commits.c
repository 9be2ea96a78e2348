/* Durable updates of random records, beside LMDB with its default syncs. */
#include <lmdb.h>
#include <string.h>

#include "bench/support/random.h"
#include "support.h"

/* A turn has many commits, so that it pays its share of the checkpoints. */
enum { RECORD_BYTES = 128, TURNS = 9 };

struct database {
    size_t records, updates, commits;
    struct random random;
    smm_store *store;
    char (*array)[RECORD_BYTES];
    MDB_env *environment;
    MDB_dbi table;
};

static void check(int status)
{
    if (status != 0)
        errx(1, "LMDB: %s", mdb_strerror(status));
}

static void put(MDB_txn *transaction, struct database *base, size_t key, unsigned flags)
{
    uint32_t record[RECORD_BYTES / 4] = {random_next(&base->random)};
    check(mdb_put(transaction, base->table, &(MDB_val){sizeof key, &key},
                  &(MDB_val){sizeof record, record}, flags));
}

static void update_lmdb(void *context)
{
    struct database *base = context;
    for (size_t commit = 0; commit < base->commits; commit++) {
        MDB_txn *transaction;
        check(mdb_txn_begin(base->environment, NULL, 0, &transaction));
        for (size_t i = 0; i < base->updates; i++)
            put(transaction, base, random_below(&base->random, base->records), 0);
        check(mdb_txn_commit(transaction));
    }
}

static void update_store(void *context)
{
    struct database *base = context;
    for (size_t commit = 0; commit < base->commits; commit++) {
        for (size_t i = 0; i < base->updates; i++) {
            uint32_t record[RECORD_BYTES / 4] = {random_next(&base->random)};
            memcpy(base->array[random_below(&base->random, base->records)], record, sizeof record);
        }
        require(smm_store_commit(base->store));
    }
}

static void fill(struct database *base)
{
    MDB_txn *transaction;
    size_t bytes = base->records * RECORD_BYTES;
    unlink("bench.lmdb");
    check(mdb_env_create(&base->environment));
    check(mdb_env_set_mapsize(base->environment, 4 * bytes + 64 * MIB));
    check(mdb_env_open(base->environment, "bench.lmdb", MDB_NOSUBDIR, 0600));
    check(mdb_txn_begin(base->environment, NULL, 0, &transaction));
    check(mdb_dbi_open(transaction, NULL, MDB_INTEGERKEY, &base->table));
    for (size_t key = 0; key < base->records; key++)
        put(transaction, base, key, MDB_APPEND);
    check(mdb_txn_commit(transaction));

    base->store = create_store("bench.store");
    base->array = smm_store_alloc_leaf(base->store, bytes);
    require(base->array && memset(base->array, 1, bytes) && smm_store_commit(base->store));
    /* A commit looks at every page that is mapped in, so this is the slowest case. */
    require(!memchr(base->array, 0, bytes));
}

static void compare(size_t mebibytes)
{
    struct database base = {.records = mebibytes * MIB / RECORD_BYTES, .random = random_seeded(1)};
    fill(&base);
    for (base.updates = 1; base.updates <= 100; base.updates *= 100) {
        char row[60];
        base.commits = base.updates == 1 ? 200 : 40;
        snprintf(row, sizeof row, "commit of %zu in %zu MiB", base.updates, mebibytes);
        duel(row, TURNS, base.commits, (struct duellist){"scalemm", update_store, &base},
             (struct duellist){"LMDB", update_lmdb, &base});
    }
    smm_store_close(base.store);
    mdb_env_close(base.environment);
    unlink("bench.store");
    unlink("bench.lmdb");
    unlink("bench.lmdb-lock");
}

int main(void)
{
    compare(16);
    compare(1024);
}
