#include "tests/gc/watch.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/require.h"

static _Thread_local char text[8192];

static const char *text_after(int thread, const char *file, const char *key)
{
    snprintf(text, sizeof text, "/proc/%d/task/%d/%s", thread, thread, file);
    int fd = open(text, O_RDONLY);
    ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    REQUIRE_THAT(length > 0, "cannot read the %s of a thread", file);
    close(fd);
    text[length] = '\0';
    const char *found = strstr(text, key);
    REQUIRE(found);
    return found + strlen(key);
}

char state_of(int thread)
{
    return *text_after(thread, "status", "State:\t");
}

void await_state(int thread, char state)
{
    while (state_of(thread) != state)
        usleep(100);
}

bool seems_stopped(int thread)
{
    return state_of(thread) == 't' || *text_after(thread, "status", "SigBlk:\t") == 'f';
}
