/* Reads the kernel's text files and folders, without allocating. Needs a few pages of stack. */
#ifndef OS_FILES_H
#define OS_FILES_H

#include <sys/stat.h>

#include "os/compiler.h"

/* For reading; negative on failure. */
int os_open(const char *path);
void os_close(int fd);

/*
 * Visits each line, without its line end, and cut short after a few thousand bytes.
 * False unless the whole file was read.
 */
bool os_each_line(const char *path, void (*visit)(const char *line, void *context), void *context);

/* Visits the names in a folder that are numbers. False unless all were listed. */
bool os_each_number(const char *path, void (*visit)(int number, void *context), void *context);

/* The number after `key` on the first line that starts with it; `otherwise` if there is none. */
uint64_t os_read_field(const char *path, const char *key, unsigned base, uint64_t otherwise);

/* The letter that ps shows, from a thread's file "status" in /proc; X if there is none. */
char os_read_state(const char *status);

/* Through the kernel, which reaches protected pages too. */
bool os_read_own_memory(uintptr_t start, size_t bytes, void *copy);
bool os_write_own_memory(uintptr_t start, size_t bytes, const void *source);

/* Whether a descriptor, or a path, leads to that file. */
bool os_fd_is_file(int fd, const struct stat *file);
bool os_path_is_file(const char *path, const struct stat *file);

struct short_path {
    char text[64];
};

struct short_path path_with_number(const char *before, unsigned number, const char *after);

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *after_prefix(const char *text, const char *prefix);

/* Skips blanks and a leading 0x, reads digits up to base 16, and moves `*text` past them. */
uint64_t parse_number(const char **text, unsigned base);

/* Skips blanks, and then this many words with the blanks after each. */
const char *skip_words(const char *text, size_t count);

#endif
