/* Finds the functions in a program's files. */
#include <err.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jit.h"

static struct function *functions;
static size_t function_count, room;

static void add_function(const char *start, const char *end)
{
    if (function_count == room)
        functions = reallocarray(functions, room = 2 * room + 256, sizeof *functions);
    const char *name = start + strlen("long") + strspn(start + strlen("long"), " \t");
    name = strndup(name, strcspn(name, "( \t\r\n"));
    if (!functions || !name)
        err(2, NULL);
    functions[function_count++] = (struct function){name, start, end - start, NULL};
}

static void read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t bytes = 0;
    if (!file || (getdelim(&text, &bytes, '\0', file) < 0 && ferror(file)))
        err(2, "%s", path);
    for (const char *line = ftell(file) == 0 ? "" : text, *end; *line;
         line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        if (strncmp(line, "long ", strlen("long ")) != 0 || memchr(line, ';', end - line))
            continue;
        if (!(end = strstr(line, "\n}")))
            errx(2, "%s: a function must end with a line that starts with }", path);
        add_function(line, ++end + 1);
    }
    fclose(file);
}

void program_read(char *const *paths, size_t count)
{
    for (size_t i = 0; i < count; i++)
        read_file(paths[i]);
    if (!hcreate(2 * function_count))
        err(2, NULL);
    for (struct function *function = functions; function < functions + function_count; function++)
        if (hsearch((ENTRY){(char *)function->name, function}, ENTER)->data != function)
            errx(2, "%s is defined twice", function->name);
}

struct function *program_find(const char *name)
{
    ENTRY *entry = hsearch((ENTRY){(char *)name, NULL}, FIND);
    return entry ? entry->data : NULL;
}

struct function *program_function(size_t index)
{
    return index < function_count ? &functions[index] : NULL;
}
