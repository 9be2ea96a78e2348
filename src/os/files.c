#include "os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

#include "os/cpu.h"

enum { BUFFER_BYTES = 8192 };

int os_open(const char *path)
{
    return (int)OS_CALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

void os_close(int fd)
{
    if (fd >= 0)
        OS_CALL(close, fd);
}

struct line_reader {
    void (*visit)(const char *line, void *context);
    void *context;
    size_t length;
    char line[BUFFER_BYTES / 2];
};

static void end_line(struct line_reader *reader)
{
    reader->line[reader->length] = '\0';
    reader->length = 0;
    reader->visit(reader->line, reader->context);
}

static void take_bytes(struct line_reader *reader, const char *next, const char *end)
{
    while (next < end) {
        const char *line_end = memchr(next, '\n', end - next);
        size_t count =
            min_size((line_end ? line_end : end) - next, sizeof reader->line - 1 - reader->length);
        memcpy(reader->line + reader->length, next, count);
        reader->length += count;
        if (!line_end)
            return;
        end_line(reader);
        next = line_end + 1;
    }
}

bool os_each_line(const char *path, void (*visit)(const char *line, void *context), void *context)
{
    struct line_reader reader = {visit, context, 0, ""};
    char buffer[BUFFER_BYTES];
    int fd = os_open(path);
    long count = fd;
    while (fd >= 0 && (count = OS_CALL(read, fd, buffer, sizeof buffer)) > 0)
        take_bytes(&reader, buffer, buffer + count);
    os_close(fd);
    if (count == 0 && reader.length > 0)
        end_line(&reader);
    return count == 0;
}

bool os_each_number(const char *path, void (*visit)(int number, void *context), void *context)
{
    _Alignas(struct dirent64) char buffer[BUFFER_BYTES] = "";
    int fd = os_open(path);
    long count = fd;
    while (fd >= 0 && (count = OS_CALL(getdents64, fd, buffer, sizeof buffer)) > 0) {
        for (long offset = 0; offset < count;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer + offset);
            const char *name = entry->d_name;
            int number = (int)parse_number(&name, 10);
            if (*name == '\0')
                visit(number, context);
            offset += entry->d_reclen;
        }
    }
    os_close(fd);
    return count == 0;
}

struct field {
    const char *key; /* NULL once it is found */
    unsigned base;
    uint64_t value;
};

static void match_field(const char *line, void *context)
{
    struct field *field = context;
    const char *rest = field->key ? after_prefix(line, field->key) : NULL;
    if (rest)
        *field = (struct field){.value = parse_number(&rest, field->base)};
}

uint64_t os_read_field(const char *path, const char *key, unsigned base, uint64_t otherwise)
{
    struct field field = {key, base, otherwise};
    os_each_line(path, match_field, &field);
    return field.value;
}

static void read_state(const char *line, void *state)
{
    const char *rest = after_prefix(line, "State:");
    if (rest)
        *(char *)state = *skip_words(rest, 0);
}

char os_read_state(const char *status)
{
    char state = 'X';
    os_each_line(status, read_state, &state);
    return state;
}

bool os_read_own_memory(uintptr_t start, size_t bytes, void *copy)
{
    int fd = os_open("/proc/thread-self/mem");
    bool is_read = fd >= 0 && OS_CALL(pread64, fd, copy, bytes, start) == (long)bytes;
    os_close(fd);
    return is_read;
}

bool os_write_own_memory(uintptr_t start, size_t bytes, const void *source)
{
    int fd = (int)OS_CALL(openat, AT_FDCWD, "/proc/thread-self/mem", O_WRONLY | O_CLOEXEC);
    bool is_written = fd >= 0 && OS_CALL(pwrite64, fd, source, bytes, start) == (long)bytes;
    os_close(fd);
    return is_written;
}

struct short_path path_with_number(const char *before, unsigned number, const char *after)
{
    struct short_path path;
    char digits[16] = "";
    char *first = digits + sizeof digits - 1;
    do {
        *--first = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    stpcpy(stpcpy(stpcpy(path.text, before), first), after);
    return path;
}

const char *after_prefix(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static unsigned digit_value(char character)
{
    if (character >= '0' && character <= '9')
        return character - '0';
    return character >= 'a' && character <= 'f' ? character - 'a' + 10 : 16;
}

uint64_t parse_number(const char **text, unsigned base)
{
    const char *next = skip_words(*text, 0);
    uint64_t number = 0;
    if (base == 16 && after_prefix(next, "0x"))
        next += 2;
    for (; digit_value(*next) < base; next++)
        number = number * base + digit_value(*next);
    *text = next;
    return number;
}

const char *skip_words(const char *text, size_t count)
{
    for (text += strspn(text, " \t"); count > 0; count--) {
        text += strcspn(text, " \t");
        text += strspn(text, " \t");
    }
    return text;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool os_fd_is_file(int fd, const struct stat *file)
{
    struct stat status = {0};
    return OS_CALL(fstat, fd, &status) == 0 && is_same_file(&status, file);
}

bool os_path_is_file(const char *path, const struct stat *file)
{
    struct stat status = {0};
    return OS_CALL(newfstatat, AT_FDCWD, path, &status, 0) == 0 && is_same_file(&status, file);
}
