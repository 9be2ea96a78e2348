/* Adds counters to a function, makes its calls lazy, and fills in constants. */
#include <ctype.h>
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jit.h"

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_LETTERS CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789_"

/* Each call keeps its target in the entry's data, which starts as zero in every process. */
static const char prologue[] =
    "extern unsigned long jit_counters[]; void *jit_link(const char *name);\n"
    "#define jit_callee(name) ({ static long (*to)(long); to ? to : (to = jit_link(#name)); })\n"
    "#line 1 \"%s\"\n";

static size_t token_length(const char *at)
{
    size_t length = strspn(at, NAME_LETTERS);
    if (*at == '"' || *at == '\'')
        for (length = 1; at[length] && at[length++] != *at;)
            length += at[length - 1] == '\\' && at[length];
    if (strncmp(at, "//", 2) == 0)
        length = strcspn(at, "\n");
    if (strncmp(at, "/*", 2) == 0 && strstr(at + 2, "*/"))
        length = strstr(at + 2, "*/") + 2 - at;
    return length ? length : 1;
}

static bool is_among(const char *token, const char *words)
{
    const char *found = words;
    while ((found = strstr(found + 1, token)) && (found[-1] != ' ' || found[strlen(token)] != ' '))
        ;
    return found;
}

static void put_constant(FILE *out, const char *name, struct translation *result)
{
    const long *constant = dlsym(RTLD_DEFAULT, name);
    if (!constant)
        errx(2, "no module defines %s", name);
    if (result->constant_count == MOST_CONSTANTS)
        errx(2, "a function may use constants %d times", MOST_CONSTANTS);
    result->constants[result->constant_count++] = constant;
    fprintf(out, "((long)%luUL)", (unsigned long)*constant);
}

struct translation translate(const struct function *function)
{
    struct translation result = {0};
    size_t bytes;
    bool is_before_block = false;
    FILE *out = open_memstream(&result.source, &bytes);
    char *text = strndup(function->text, function->text_bytes);
    if (!out || !text)
        err(2, NULL);
    fprintf(out, prologue, function->name);
    for (char *token = text, *end; *token; token = end) {
        end = token + token_length(token);
        bool is_call = (isalpha(*token) || *token == '_') && end[strspn(end, " \t\r\n")] == '(';
        char next = *end;
        *end = '\0';
        if (isupper(*token) && !token[strspn(token, CAPITALS "0123456789_")])
            put_constant(out, token, &result);
        else if (is_call && strcmp(token, function->name) != 0 &&
                 !is_among(token, " if else for while do switch case return sizeof "))
            fprintf(out, "jit_callee(%s)", token);
        else
            fputs(token, out);
        if (*token == '{' && is_before_block)
            fprintf(out, "jit_counters[%zu]++;", result.counter_count++);
        if (!isspace(*token) && (*token != '/' || !token[1]))
            is_before_block = is_among(token, " ) else do ");
        *end = next;
    }
    if (fclose(out) != 0)
        err(2, NULL);
    free(text);
    return result;
}
