/* A configuration that is replaced while threads read it. They never wait, and never see half of
 * one. */
#define _GNU_SOURCE 1 /* for asprintf */

#include <err.h>
#include <pthread.h>
#include <scalemm/ref.h>
#include <stdatomic.h>
#include <stdio.h>

enum { READERS = 3, VERSIONS = 1000 };

struct config {
    int version;
    char *greeting;
};

static smm_slot current;
static atomic_int deleted;

static void delete_config(void *pointer, void *context)
{
    struct config *config = pointer;
    (void)context;
    free(config->greeting);
    deleted++;
}

static void publish(int version)
{
    SMM_SCOPED(ref) ref = smm_ref_make(sizeof(struct config), delete_config, NULL);
    struct config *config = smm_ref_get(ref);
    if (!config || asprintf(&config->greeting, "%d welcomes", version) < 0)
        err(1, NULL);
    config->version = version;
    if (!smm_slot_store(&current, ref))
        err(1, NULL);
}

static void *serve(void *unused)
{
    /* A borrow is for a short look. */
    for (int version = 0; version < VERSIONS;) {
        const struct config *config = smm_ref_get(smm_slot_borrow(&current));
        version = config->version;
        if (strtol(config->greeting, NULL, 10) != version)
            errx(1, "saw half a configuration");
        smm_slot_end_borrow();
    }
    /* An owner may be kept for as long as it is needed. */
    SMM_SCOPED(ref) last = smm_slot_load(&current);
    puts(((struct config *)smm_ref_get(last))->greeting);
    return unused;
}

int main(void)
{
    pthread_t readers[READERS];
    publish(1);
    for (size_t i = 0; i < READERS; i++)
        if (pthread_create(&readers[i], NULL, serve, NULL) != 0)
            errx(1, "cannot start a thread");
    for (int version = 2; version <= VERSIONS; version++)
        publish(version);
    for (size_t i = 0; i < READERS; i++)
        pthread_join(readers[i], NULL);
    smm_slot_reset(&current);
    smm_slot_drain();
    printf("%d configurations were deleted\n", deleted);
    return 0;
}
