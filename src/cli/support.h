/*
 * Messages, memory and names. The command is short-lived: what it keeps, it keeps until it exits.
 */
#ifndef CLI_SUPPORT_H
#define CLI_SUPPORT_H

#include <jansson.h>
#include <stdio.h>

#include "os/compiler.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

enum { EXIT_TROUBLE = 2 };

/* One line on stderr, escaped as by put_name(). fail() then exits with EXIT_TROUBLE. */
void tell(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);

/* These fail() when memory runs out. allocate() clears. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *formatted(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
void *checked(void *allocated) __attribute__((returns_nonnull));

/* Adds an element to an array that only this macro has sized, and yields its address. */
#define APPEND(array, count)                                                                       \
    ((array) = with_room(array, count, sizeof(__typeof__(*(array)))), &(array)[(count)++])
void *with_room(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* The number that the object has for the name. If it has none, it is given `next`. */
size_t number_for(json_t *numbers, const char *name, size_t next);

/* For sorting: -1, 0 or 1. */
static inline int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Reads to the end and adds a NUL. NULL with errno set, to EFBIG if there is more than `limit`. */
char *read_all(int fd, size_t limit, size_t *length);

/* Opens for reading without blocking, or returns -1 for anything but a regular file. */
int open_regular(const char *path, int flags);

/* Two digits for each byte, as a build-id is written. */
char *as_hex(const void *bytes, size_t count) __attribute__((returns_nonnull));

/* A copy in which the bytes that are not UTF-8 are U+FFFD. */
char *as_utf8(const char *bytes);

/* Writes UTF-8, with \xNN for the bytes of control characters and for those in `reserved`. */
void put_name(FILE *out, const char *name, const char *reserved);

void nap(uint64_t nanoseconds);

#endif
