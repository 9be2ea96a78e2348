#include "mark/workers.h"

enum { REGIONS_PER_DEAL = 32 };

struct tour {
    struct dealer dealer;
    const struct region *regions;
    void (*visit)(const struct region *region, void *context);
    void *context;
};

static void visit_share(size_t worker, void *context)
{
    struct tour *tour = context;
    (void)worker;
    for (size_t next, end; dealer_deal(&tour->dealer, REGIONS_PER_DEAL, &next, &end);)
        for (; next < end; next++)
            tour->visit(&tour->regions[next], tour->context);
}

bool workers_visit_regions(const struct workers *workers, const struct mark_map *map,
                           void (*visit)(const struct region *region, void *context), void *context)
{
    struct tour tour = {{1, map->count}, map->index.regions, visit, context};
    return workers->run(visit_share, &tour);
}
