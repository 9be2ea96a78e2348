#include "store/errors.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local enum smm_store_failure last_error;

/* Messages are on the heap, since the little static TLS that dlopen has is shared by all. */
static pthread_key_t message_key;
static bool has_message_key;

static __attribute__((constructor(101))) void create_message_key(void)
{
    has_message_key = pthread_key_create(&message_key, free) == 0;
}

bool note_failure(enum smm_store_failure error, const char *path, const char *format, ...)
{
    int saved_errno = errno;
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    char *message;
    last_error = error;
    if (has_message_key) {
        if (asprintf(&message, "%s%s%s", path ? path : "", path ? ": " : "", cause) < 0)
            message = NULL;
        free(pthread_getspecific(message_key));
        if (pthread_setspecific(message_key, message) != 0)
            free(message);
    }
    errno = saved_errno;
    return false;
}

bool note_system_failure(const char *path, const char *action)
{
    enum smm_store_failure error = SMM_STORE_SYSTEM;
    if (errno == ENOENT)
        error = SMM_STORE_NOT_FOUND;
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        error = SMM_STORE_DISK_FULL;
    return note_failure(error, path, "cannot %s: %s", action, strerror(errno));
}

enum smm_store_failure smm_store_error(void)
{
    return last_error;
}

const char *smm_store_message(void)
{
    const char *message = has_message_key ? pthread_getspecific(message_key) : NULL;
    if (message)
        return message;
    return last_error == SMM_STORE_OK ? "no error" : "out of memory";
}
