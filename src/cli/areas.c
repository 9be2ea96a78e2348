#include "cli/areas.h"

#include <string.h>

#include "os/files.h"

/* "start-end rights offset device inode path" */
bool area_parse(const char *line, struct area *area)
{
    uintptr_t start = parse_number(&line, 16);
    if (*line++ != '-')
        return false;
    uintptr_t end = parse_number(&line, 16);
    if (strlen(line) < sizeof " rwxp")
        return false;
    const char *rest = line + sizeof " rwxp";
    *area =
        (struct area){{start, end},   line[1] == 'r',          line[2] == 'w',      line[3] == 'x',
                      line[4] == 's', parse_number(&rest, 16), skip_words(line, 4), false};
    return true;
}
