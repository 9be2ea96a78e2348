#include "cli/heap/groups.h"

#include "cli/support.h"

enum { DEEPEST = 24, SMALLEST_PART = 10000 };

uint32_t groups_add_top(struct groups *groups, json_t *json)
{
    *APPEND(groups->all, groups->count) = (struct group){.json = json, .parent = NO_GROUP};
    return (uint32_t)groups->count - 1;
}

static uint32_t group_below(struct groups *groups, uint32_t parent, uint32_t type)
{
    size_t depth = 0;
    for (uint32_t at = parent; groups->all[at].parent != NO_GROUP;
         at = groups->all[at].parent, depth++)
        if (groups->all[at].type == type)
            return at;
    if (depth == DEEPEST)
        return parent;
    *APPEND(groups->all, groups->count) = (struct group){.parent = parent, .type = type};
    return (uint32_t)groups->count - 1;
}

uint32_t groups_add_block(struct groups *groups, uint32_t parent, uint32_t block)
{
    uint32_t type = groups->graph->types.all[groups->graph->block_types[block]].in_tree;
    uint32_t *number = table_place(&groups->children, (uint64_t)parent << 32 | type);
    if (*number == NOT_IN_TABLE)
        *number = group_below(groups, parent, type);
    groups->all[*number].bytes += bytes_of(groups->graph, block);
    groups->all[*number].blocks++;
    groups->all[*number].own_blocks++;
    return *number;
}

static void add_to_list(json_t *object, const char *key, json_t *element)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), element);
}

json_t *groups_as_json(struct groups *groups)
{
    json_t *tops = json_array();
    uint64_t total = 0;
    for (size_t i = 0; i < groups->count; i++)
        total += groups->all[i].bytes;
    for (size_t i = groups->count; i-- > 0;) {
        struct group *group = &groups->all[i];
        struct group *parent = group->parent == NO_GROUP ? NULL : &groups->all[group->parent];
        json_t *json = group->json ?: json_object();
        if (parent) {
            json_object_set_new(json, "name",
                                json_string(groups->graph->types.all[group->type].name));
            json_object_set_new(json, "count", json_integer((json_int_t)group->own_blocks));
            parent->bytes += group->bytes;
            parent->blocks += group->blocks;
        }
        json_object_set_new(json, "bytes", json_integer((json_int_t)group->bytes));
        json_object_set_new(json, "blocks", json_integer((json_int_t)group->blocks));
        if (parent && group->bytes >= total / SMALLEST_PART)
            add_to_list(parent->json = parent->json ?: json_object(), "holds", json);
        else if (!parent && group->blocks > 0)
            json_array_append_new(tops, json);
        else
            json_decref(json);
    }
    return tops;
}
