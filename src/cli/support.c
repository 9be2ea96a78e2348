#include "cli/support.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/clock.h"

enum { LONGEST_CHARACTER = 4 };

void *checked(void *allocated)
{
    if (!allocated) {
        fputs("scalemm: out of memory\n", stderr);
        exit(EXIT_TROUBLE);
    }
    return allocated;
}

void *allocate(size_t count, size_t size)
{
    char *array = checked(calloc(count ? count : 1, size));
    if (count * size > 8 * MIB) /* the arrays of a graph are read at random */
        madvise(array - (uintptr_t)array % getpagesize(), count * size, MADV_HUGEPAGE);
    return array;
}

/* The capacity is the count rounded up to a power of two. */
void *with_room(void *array, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? checked(reallocarray(array, count ? 2 * count : 1, size)) : array;
}

size_t number_for(json_t *numbers, const char *name, size_t next)
{
    const json_t *known = json_object_get(numbers, name);
    if (known)
        return (size_t)json_integer_value(known);
    json_object_set_new(numbers, name, json_integer((json_int_t)next));
    return next;
}

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format, va_list list)
{
    char *text;
    return checked(vasprintf(&text, format, list) < 0 ? NULL : text);
}

char *formatted(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    char *text = format_list(format, list);
    va_end(list);
    return text;
}

static void put_message(char *message)
{
    char *valid = as_utf8(message);
    fputs("scalemm: ", stderr);
    put_name(stderr, valid, "");
    fputc('\n', stderr);
    fflush(stderr);
    free(valid);
    free(message);
}

void tell(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    put_message(format_list(format, list));
    va_end(list);
}

void fail(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    put_message(format_list(format, list));
    va_end(list);
    exit(EXIT_TROUBLE);
}

char *read_all(int fd, size_t limit, size_t *length)
{
    struct stat status;
    bool too_large = fstat(fd, &status) == 0 && (size_t)status.st_size > limit;
    char *text = NULL, piece[1 << 16];
    FILE *stream = checked(open_memstream(&text, length));
    ssize_t got = 0;
    while (!too_large && (got = read(fd, piece, sizeof piece)) > 0) {
        checked(fwrite(piece, got, 1, stream) == 1 ? stream : NULL);
        too_large = (size_t)ftell(stream) > limit;
    }
    int error = too_large ? EFBIG : got < 0 ? errno : 0;
    fclose(stream);
    if (!error)
        return checked(text);
    free(text);
    errno = error;
    return NULL;
}

int open_regular(const char *path, int flags)
{
    struct stat status;
    /* Before, since opening a device has effects; after, since the file may have been replaced. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | flags);
    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
        return fd;
    close(fd);
    return -1;
}

char *as_hex(const void *bytes, size_t count)
{
    char *text = allocate(2 * count + 1, 1);
    for (size_t i = 0; i < count; i++)
        snprintf(text + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
    return text;
}

static bool is_utf8(const char *bytes, size_t length)
{
    json_t *string = json_stringn(bytes, length);
    json_decref(string);
    return string != NULL;
}

/* 0 if no character starts here. */
static size_t character_length(const char *bytes)
{
    for (size_t length = 1; length <= strnlen(bytes, LONGEST_CHARACTER); length++)
        if (is_utf8(bytes, length))
            return length;
    return 0;
}

char *as_utf8(const char *bytes)
{
    static const char replacement[] = "\xef\xbf\xbd";
    if (is_utf8(bytes, strlen(bytes)))
        return checked(strdup(bytes));
    char *copy = allocate(strlen(bytes) + 1, sizeof replacement), *end = copy;
    while (*bytes) {
        size_t length = character_length(bytes);
        end = length ? mempcpy(end, bytes, length) : stpcpy(end, replacement);
        bytes += length ? length : 1;
    }
    return copy;
}

/* In bytes, or 0. Covers C0, DEL, C1, and Unicode's line separators and changes of direction. */
static size_t control_length(const unsigned char *at)
{
    if (at[0] < 0x20 || at[0] == 0x7f)
        return 1;
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
        return 2;
    if (at[0] == 0xe2 && at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae)
        return 3;
    return at[0] == 0xe2 && at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9 ? 3 : 0;
}

void put_name(FILE *out, const char *name, const char *reserved)
{
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        size_t escaped = strchr(reserved, *at) ? 1 : control_length(at);
        if (escaped == 0)
            putc_unlocked(*at++, out);
        for (; escaped > 0; escaped--)
            fprintf(out, "\\x%02x", *at++);
    }
}

void nap(uint64_t nanoseconds)
{
    struct timespec time = timespec_of(nanoseconds);
    nanosleep(&time, NULL);
}
