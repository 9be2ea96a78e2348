/* Opening, reading a root's block and closing: a store of 1 GiB beside one of 1 MiB. */
#include <string.h>

#include "support.h"

enum { NODE_BYTES = 256 };

struct opening {
    const char *path;
    unsigned flags;
};

static void fill(const char *path, size_t bytes)
{
    smm_store *store = create_store(path);
    void *list = NULL;
    for (size_t i = 0; i < bytes / NODE_BYTES; i++) {
        void **node = smm_store_alloc(store, NODE_BYTES);
        require(node);
        *node = list;
        list = node;
    }
    require(smm_store_set_root(store, "list", list) && smm_store_commit(store));
    smm_store_close(store);
}

static void open_and_close(void *context)
{
    const struct opening *opening = context;
    smm_store *store = open_store(opening->path, opening->flags);
    void **list = smm_store_root(store, "list");
    require(list && *list);
    smm_store_close(store);
}

int main(void)
{
    fill("bench.large", 1024 * MIB);
    fill("bench.small", MIB);
    for (unsigned flags = SMM_STORE_READ; flags <= SMM_STORE_WRITE; flags++)
        duel(flags == SMM_STORE_READ ? "open to read" : "open to write", MOST_TURNS, 1,
             (struct duellist){"1 GiB", open_and_close, &(struct opening){"bench.large", flags}},
             (struct duellist){"1 MiB", open_and_close, &(struct opening){"bench.small", flags}});
    unlink("bench.large");
    unlink("bench.small");
}
