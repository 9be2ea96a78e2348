/* Buffered output to a file descriptor that neither allocates nor locks. */
#ifndef OS_TEXT_H
#define OS_TEXT_H

#include <stddef.h>
#include <stdint.h>

struct text {
    int fd;
    void (*sink)(void *context, const char *string); /* if set, it takes the place of `fd` */
    void *sink_context;
    int error; /* errno value of the first write that failed */
    size_t length;
    char buffer[512];
};

void text_put_bytes(struct text *text, const char *bytes, size_t count);
void text_put(struct text *text, const char *string);
void text_put_number(struct text *text, uint64_t number);
void text_put_address(struct text *text, const void *address);

/* For what a user typed: cut short, and with control characters replaced, so it stays one line. */
void text_put_quoted(struct text *text, const char *bytes, size_t count);

/* printf, up to the buffer's size. Not for use inside malloc. */
void text_format(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

void text_flush(struct text *text);

/* One line on stderr, after the library's name. */
void text_begin_message(struct text *text);
void text_end_message(struct text *text);

/* The same for two strings. */
void text_tell(const char *what, const char *detail);

#endif
