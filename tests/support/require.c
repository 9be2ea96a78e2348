#include "tests/support/require.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_FAILED = 1, STATUS_SKIPPED = 77 };

static void say(const char *text)
{
    (void)!write(STDERR_FILENO, text, strlen(text));
}

void exit_failed(const char *file, int line, const char *format, ...)
{
    char text[1000];
    snprintf(text, sizeof text, "%s:%d: ", file, line);
    say(text);

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    say(text);
    say("\n");
    _exit(STATUS_FAILED);
}

void exit_skipped(const char *reason)
{
    say(reason);
    _exit(STATUS_SKIPPED);
}
