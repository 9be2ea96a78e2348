#include "os/extent.h"

void extent_list_clear(struct extent_list *list)
{
    list->count = 0;
    list->is_short = false;
}

void extent_list_add(struct extent extent, void *context)
{
    struct extent_list *list = context;
    if (extent.start >= extent.end)
        return;
    if (scratch_reserve(&list->memory, (list->count + 1) * sizeof extent))
        extent_list_array(list)[list->count++] = extent;
    else
        list->is_short = true;
}

static void sift_down(struct extent *heap, size_t count, size_t place, struct extent extent)
{
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && heap[child + 1].start > heap[child].start;
        if (heap[child].start <= extent.start)
            break;
        heap[place] = heap[child];
    }
    heap[place] = extent;
}

/* A heapsort, since qsort allocates. */
static void sort(struct extent *array, size_t count)
{
    for (size_t place = count / 2; place-- > 0;)
        sift_down(array, count, place, array[place]);
    while (count-- > 1) {
        struct extent last = array[count];
        array[count] = array[0];
        sift_down(array, count, 0, last);
    }
}

void extent_list_merge(struct extent_list *list)
{
    struct extent *array = extent_list_array(list);
    size_t kept = 0;
    sort(array, list->count);
    for (size_t i = 0; i < list->count; i++) {
        if (kept > 0 && array[i].start <= array[kept - 1].end)
            array[kept - 1].end = max_size(array[kept - 1].end, array[i].end);
        else
            array[kept++] = array[i];
    }
    list->count = kept;
}

static size_t first_ending_above(const struct extent_list *list, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (extent_list_array(list)[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool extent_list_covers(const struct extent_list *list, uintptr_t address)
{
    size_t i = first_ending_above(list, address);
    return i < list->count && extent_list_array(list)[i].start <= address;
}

void extent_each_outside(struct extent extent, const struct extent_list *list,
                         extent_visitor *visit, void *context)
{
    for (size_t i = first_ending_above(list, extent.start); i < list->count; i++) {
        struct extent cover = extent_list_array(list)[i];
        if (cover.start >= extent.end)
            break;
        if (extent.start < cover.start)
            visit((struct extent){extent.start, cover.start}, context);
        extent.start = cover.end;
    }
    if (extent.start < extent.end)
        visit(extent, context);
}

void extent_list_add_scratch(struct extent_list *list)
{
    for (const struct scratch *scratch = newest_scratch; scratch; scratch = scratch->next)
        extent_list_add(extent_at(scratch->start, scratch->bytes), list);
}
