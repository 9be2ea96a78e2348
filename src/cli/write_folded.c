/* Folded stacks, as flame graph tools read them: "main;parse;grow 4096". */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/support.h"
#include "cli/symbols.h"
#include "cli/writers.h"

static void put_frame(FILE *out, const struct frame *frame)
{
    for (size_t i = frame->place_count; i-- > 0;) {
        const char *function = frame->places[i].function;
        char *address = function ? NULL : frame_address(frame);
        put_name(out, function ? function : address, ";");
        fputs(i > 0 ? ";" : "", out);
        free(address);
    }
}

static char *fold(struct stack stack)
{
    char *text = NULL;
    size_t length;
    FILE *out = checked(open_memstream(&text, &length));
    fputs(stack.depth == 0 ? "[no stack]" : "", out);
    for (size_t i = stack.depth; i-- > 0;) {
        put_frame(out, named(stack.frames[i]));
        fputs(i > 0 ? ";" : "", out);
    }
    fclose(out);
    return checked(text);
}

void write_folded(FILE *out, const struct findings *findings, struct view view)
{
    struct section profile = findings_merged_profile(findings);
    json_t *sums = json_object(), *sum; /* stacks that differ only in lines fold to one */
    for (size_t i = 0; i < profile.site_count; i++) {
        uint64_t bytes = profile.sites[i].figures[view.by_total ? TOTAL_BYTES : BYTES];
        if (bytes == 0)
            continue;
        char *line = fold(stack_from_caller(profile.sites[i].stack));
        json_object_set_new(sums, line, json_integer(count_at(sums, line) + bytes));
        free(line);
    }
    const char *line;
    json_object_foreach (sums, line, sum)
        fprintf(out, "%s %" PRIu64 "\n", line, (uint64_t)json_integer_value(sum));
}
