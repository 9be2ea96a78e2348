#include "gc/cycle.h"

#include "gc/attachments.h"
#include "gc/audit.h"
#include "gc/crew.h"
#include "gc/graph_log.h"
#include "gc/pacing.h"
#include "gc/reading.h"
#include "gc/roots.h"
#include "gc/survey.h"
#include "gc/world.h"
#include "heap/options.h"
#include "heap/pages.h"
#include "mark/graph.h"
#include "os/clock.h"

#define MARKER_WAS_LOST "a marker was killed"

NOT_A_ROOT static struct mark_map map;
static struct marking marking;

static const char *prepare(struct cycle *cycle)
{
    static size_t earlier_root_bytes;
    if (!survey_heap(&map) || !sweep_prepare(&map))
        return CYCLE_LACKS_MEMORY;
    size_t markers = crew_size_for(survey_scanned_bytes(&map) + earlier_root_bytes);
    if (!marking_prepare(&marking, markers) && !marking_prepare(&marking, markers = 1))
        return CYCLE_LACKS_MEMORY;
    marking.map = &map;
    marking.reader = reading_begin();
    marking.workers = crew_start(markers);
    marking.counts = (struct mark_counts){0};
    cycle->markers = marking.workers->count;

    roots_add_word((uintptr_t)cycle->caller_stack);
    attachments_add_roots();
    const char *failure = roots_find();
    earlier_root_bytes = cycle->root_bytes = roots_bytes();
    return failure;
}

/* Sweeping costs about what the preparation did, which ends with this painting. */
static const char *measure_graph(struct cycle *cycle, uint64_t cycle_start)
{
    struct graph_shape shape;
    uint64_t start = os_nanoseconds();
    if (!graph_measure(&map, marking.reader, roots_array(), roots_count(), &shape))
        return CYCLE_LACKS_MEMORY;
    double objects = (double)max_size(shape.objects, 1);
    cycle->graph = (struct smm_gc_graph){
        .objects = shape.objects,
        .depth = shape.depth,
        .relative_depth = (double)shape.depth / objects,
        .step_ns = (double)(os_nanoseconds() - start) / objects,
        .fixed_ns = 2 * (start - cycle_start),
    };
    if (options.graph)
        graph_log_add(&cycle->graph, cycle->markers);
    return NULL;
}

static bool is_sure(void)
{
    return !reading_is_in_doubt() && world_is_still();
}

/*
 * `collect` would keep all that a block with a finalizer reaches. Marking that hides the blocks'
 * deaths, so if there are any, the marking starts again.
 */
static bool audit(void)
{
    bool has_deaths = attachments_keep_finalizable(&map);
    if (has_deaths && !mark_from_grey(&marking))
        return false;
    if (is_sure())
        audit_judge(&map);
    return !has_deaths || (survey_paint(&map, marking.workers) &&
                           mark_from_roots(&marking, roots_array(), roots_count()));
}

/* Each step comes only after all that could keep a block alive in its eyes. */
static bool mark(void)
{
    if (!mark_from_roots(&marking, roots_array(), roots_count()))
        return false;
    if (options.mode == MODE_AUDIT && !audit())
        return false;
    if (options.mode != MODE_COLLECT && survey_keep_malloc_blocks(&map) &&
        !mark_from_grey(&marking))
        return false;
    return !is_sure() || !attachments_note_deaths(&map) || mark_from_grey(&marking);
}

static const char *collect(struct cycle *cycle)
{
    if (!mark())
        return MARKER_WAS_LOST;
    if (!is_sure())
        return world_is_still() ? "some memory could not be read"
                                : "the threads' tracer was killed";
    cycle->counts = marking.counts;
    cycle->tally = sweep_count(&map, marking.workers, survey_cached());
    crew_stop();
    size_t budget = pacing_plan(cycle->tally, cycle->root_bytes);
    /* Only garbage foretells more of it: what a program frees itself goes back as usual. */
    pages_expect(min_size(budget, 2 * cycle->tally.dead_bytes));
    sweep_reclaim(&map);
    pacing_note_sweep();
    return NULL;
}

static const char *work(struct cycle *cycle, uint64_t start)
{
    const char *failure = prepare(cycle);
    if (!failure && (cycle->only_measures || options.graph))
        failure =
            survey_paint(&map, marking.workers) ? measure_graph(cycle, start) : MARKER_WAS_LOST;
    if (failure || cycle->only_measures)
        return failure;
    return survey_paint(&map, marking.workers) ? collect(cycle) : MARKER_WAS_LOST;
}

void cycle_run(struct cycle *cycle)
{
    uint64_t start = os_nanoseconds();
    roots_clear();
    cycle->failure = world_stop(&cycle->used_signals);
    if (!cycle->failure)
        cycle->failure = work(cycle, start);
    crew_stop();
    reading_end();
    world_resume();
}
