#include "heap/slack.h"

#include "heap/limits.h"

/* Free bytes within blocks that are never worth a sweep. */
#define SLACK_TOLERATED (8 * MIB)

/* A sweep visits every partial block, so the slack has to grow in proportion between two. */
static void sweep_if_grown(struct manager *manager, size_t tolerated, enum splitting splitting)
{
    bool reaches_further = splitting == SPLIT_ALWAYS && !manager->was_swept_fully;
    size_t before = reaches_further ? 0 : manager->slack_when_swept;
    if (manager_slack(manager) > tolerated + before + before / 8)
        manager_make_holes(manager, splitting);
}

static void sweep_if_slack_grew(struct manager *manager)
{
    sweep_if_grown(manager, SLACK_TOLERATED, limits_are_near() ? SPLIT_ALWAYS : SPLIT_FOR_GAIN);
}

void slack_squeeze(struct manager *manager)
{
    sweep_if_grown(manager, limits.soft / 64, SPLIT_ALWAYS);
}

void slack_note_frees(struct manager *manager, size_t class_id, enum sparseness sparse)
{
    size_t used_bytes = manager->shelves[class_id].used * class_size(class_id);
    manager->slack_when_swept = min_size(manager->slack_when_swept, manager_slack(manager));
    if (manager_free_bytes(manager, class_id) > SLACK_TOLERATED + sparse * used_bytes)
        sweep_if_slack_grew(manager);
    if (limits_are_near())
        slack_squeeze(manager);
}

void slack_note_rise(struct manager *manager)
{
    if (manager_slack(manager) > manager->used_bytes / 2)
        sweep_if_slack_grew(manager);
}

void slack_decay(struct manager *manager)
{
    bool is_sparse = manager_slack(manager) > SPARSE * manager->used_bytes;
    if (is_sparse && manager->was_sparse)
        sweep_if_slack_grew(manager);
    manager->was_sparse = is_sparse;
    stash_empty(&manager->stash);
}
