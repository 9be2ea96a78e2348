#include "calls/exec_wrappers.h"

#include <stdarg.h>
#include <string.h>

#define EACH_WITH_ARRAY(X) X(execv) X(execve) X(execveat) X(execvp) X(execvpe) X(fexecve)
#define EACH_FUNCTION(X) EACH_WITH_ARRAY(X) X(execl) X(execle) X(execlp)

/* Those that take an array take only integers and pointers. */
typedef int function(long a, long b, long c, long d, long e);

static _Atomic(const struct exec_watcher *) watcher;

#define DECLARE(name) static function *libc_##name;
EACH_FUNCTION(DECLARE)

static int call_watched(function *libc, long a, long b, long c, long d, long e)
{
    bool is_watched = watcher && watcher->before();
    int result = libc(a, b, c, d, e);
    if (is_watched)
        watcher->after_failure();
    return result;
}

#define DEFINE_WRAPPER(name)                                                                       \
    static int wrap_##name(long a, long b, long c, long d, long e)                                 \
    {                                                                                              \
        return call_watched(libc_##name, a, b, c, d, e);                                           \
    }

EACH_WITH_ARRAY(DEFINE_WRAPPER)

/* The array is on the stack, as libc's own would be: the caller may not be free to allocate. */
static int call_with_list(function *libc, const char *path, const char *first, va_list *rest)
{
    size_t count = 1;
    va_list counted;
    va_copy(counted, *rest);
    while (va_arg(counted, const char *))
        count++;
    va_end(counted);
    const char **arguments = __builtin_alloca((count + 1) * sizeof *arguments);
    arguments[0] = first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(*rest, const char *);
    char *const *environment = libc == libc_execve ? va_arg(*rest, char *const *) : NULL;
    return call_watched(libc, (long)path, (long)arguments, (long)environment, 0, 0);
}

#define DEFINE_LIST_WRAPPER(name, with_array)                                                      \
    static int wrap_##name(const char *path, const char *first, ...)                               \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = call_with_list(libc_##with_array, path, first, &rest);                        \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

DEFINE_LIST_WRAPPER(execl, execv)
DEFINE_LIST_WRAPPER(execle, execve)
DEFINE_LIST_WRAPPER(execlp, execvp)

void exec_wrappers_tell(const struct exec_watcher *new_watcher)
{
    watcher = new_watcher;
}

void exec_wrappers_learn(const char *name, uintptr_t address)
{
#define LEARN(wanted)                                                                              \
    if (name[0] == #wanted[0] && strcmp(name, #wanted) == 0)                                       \
        libc_##wanted = (function *)address;
    EACH_FUNCTION(LEARN)
}

uintptr_t exec_wrapper_for(uintptr_t address)
{
#define CHOOSE(wanted)                                                                             \
    if (address && address == (uintptr_t)libc_##wanted)                                            \
        return (uintptr_t)wrap_##wanted;
    EACH_FUNCTION(CHOOSE)
    return address;
}
