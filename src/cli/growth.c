#include "cli/growth.h"

#include <stdlib.h>

#include "cli/support.h"

/* What one process takes off a stack of `base` is not there for the next. */
static void subtract(struct section *section, struct section *base)
{
    for (size_t i = 0; i < section->site_count && base->site_count > 0; i++) {
        struct site *site = &section->sites[i], before = *site;
        struct site *old = bsearch(site, base->sites, base->site_count, sizeof *site, site_compare);
        if (old) {
            section_subtract(section, site, old->figures);
            section_subtract(base, old, before.figures);
        }
    }
}

void keep_growth(struct findings *findings, const struct findings *base)
{
    struct section leaks = findings_merged_leaks(base), profile = findings_merged_profile(base);
    bool has_stacks = false;
    for (size_t i = 0; i < findings->process_count; i++) {
        struct process *process = &findings->processes[i];
        if (!leaks.json) {
            json_object_del(process->json, "leaks");
            process->leaks = (struct section){0};
        }
        subtract(&process->leaks, &leaks);
        subtract(&process->profile, &profile);
        has_stacks |= process->leaks.json || (process->profile.json && profile.json);
    }
    if (!has_stacks)
        fail("--base needs a profile in both reports: make them with `scalemm profile`");
    findings->is_growth = true;
}
