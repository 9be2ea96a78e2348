#include "os/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "os/compiler.h"
#include "os/write.h"

enum { LONGEST_QUOTE = 120 };

void text_flush(struct text *text)
{
    text->buffer[text->length] = '\0';
    if (text->length > 0 && text->sink)
        text->sink(text->sink_context, text->buffer);
    else if (text->length > 0 && !text->error)
        text->error = os_write_all(text->fd, text->buffer, text->length);
    text->length = 0;
}

static void put_char(struct text *text, char character)
{
    if (text->length == sizeof text->buffer - 1)
        text_flush(text);
    text->buffer[text->length++] = character;
}

void text_put_bytes(struct text *text, const char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_char(text, bytes[i]);
}

void text_put(struct text *text, const char *string)
{
    text_put_bytes(text, string, strlen(string));
}

static void put_digits(struct text *text, uint64_t number, unsigned base)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number > 0);
    text_put_bytes(text, digits + first, sizeof digits - first);
}

void text_put_number(struct text *text, uint64_t number)
{
    put_digits(text, number, 10);
}

void text_put_address(struct text *text, const void *address)
{
    text_put(text, "0x");
    put_digits(text, (uintptr_t)address, 16);
}

void text_put_quoted(struct text *text, const char *bytes, size_t count)
{
    put_char(text, '"');
    for (size_t i = 0; i < min_size(count, LONGEST_QUOTE); i++) {
        bool is_control = (unsigned char)bytes[i] < ' ' || bytes[i] == '\x7f';
        put_char(text, (char)(is_control ? '?' : bytes[i]));
    }
    text_put(text, count > LONGEST_QUOTE ? "...\"" : "\"");
}

void text_format(struct text *text, const char *format, ...)
{
    char formatted[sizeof text->buffer];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(formatted, sizeof formatted, format, arguments);
    va_end(arguments);
    if (length > 0)
        text_put(text, formatted);
}

void text_begin_message(struct text *text)
{
    *text = (struct text){.fd = STDERR_FILENO};
    text_put(text, "scalemm: ");
}

void text_end_message(struct text *text)
{
    put_char(text, '\n');
    text_flush(text);
}

void text_tell(const char *what, const char *detail)
{
    struct text text;
    text_begin_message(&text);
    text_put(&text, what);
    text_put(&text, detail);
    text_end_message(&text);
}
