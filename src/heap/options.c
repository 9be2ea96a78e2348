#include "heap/options.h"

#include <string.h>

#include "os/text.h"

#define PREFIX "SCALEMM_"
#define LEAKS_SAMPLE_BYTES (512 * KIB)

enum { FRACTION_DIGITS = 6, MILLION = 1000000 };

struct options options;

enum option_id {
    COLLECT_EVERY,
    DEEPBIND,
    GRAPH,
    HUGE_PAGES,
    MARKERS,
    MODE,
    REPORT,
    ROLL_CALL,
    SAMPLE_BYTES,
    SCAN_UNALIGNED,
    STATS,
    OPTION_COUNT
};

/*
 * Each value is a list of synonyms, and a value's position is its meaning; for a number, it only
 * describes the form. The tables hold arrays rather than pointers, which every process would have
 * to relocate.
 */
#define OFF "off|0|false|no"
#define ON "on|1|true|yes"

static const struct {
    char name[16];
    char values[5][32];
} known[OPTION_COUNT] = {
    [COLLECT_EVERY] = {"COLLECT_EVERY", {"a size, such as 256k or 2GiB"}},
    [DEEPBIND] = {"DEEPBIND", {OFF, ON}},
    [GRAPH] = {"GRAPH", {OFF, ON}},
    [HUGE_PAGES] = {"HUGE_PAGES", {"auto", "never|" OFF, "always|" ON}},
    [MARKERS] = {"MARKERS", {"auto", "a number from 1 to 256"}},
    [MODE] = {"MODE", {"plain", "collect", "audit", "leaks", "quarantine"}},
    [REPORT] = {"REPORT", {""}},
    [ROLL_CALL] = {"ROLL_CALL", {""}},
    [SAMPLE_BYTES] = {"SAMPLE_BYTES", {"a size, such as 1 or 512k"}},
    [SCAN_UNALIGNED] = {"SCAN_UNALIGNED", {OFF, ON}},
    [STATS] = {"STATS", {OFF, ON}},
};

/* ctype.h needs the locale, which may not be set up yet. */
static bool is_space(char character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

static int to_lower(char character)
{
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

static bool same_letters(const char *a, const char *b, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (to_lower(a[i]) != to_lower(b[i]))
            return false;
    return true;
}

static struct phrase without_spaces(struct phrase phrase)
{
    while (phrase.length > 0 && is_space(phrase.start[phrase.length - 1]))
        phrase.length--;
    while (phrase.length > 0 && is_space(phrase.start[0]))
        phrase = (struct phrase){phrase.start + 1, phrase.length - 1};
    return phrase;
}

/* Docker's environment files, unlike a shell, pass quotes on. */
static struct phrase without_quotes(struct phrase phrase)
{
    bool is_quoted = phrase.length >= 2 && strchr("\"'", phrase.start[0]) &&
                     phrase.start[phrase.length - 1] == phrase.start[0];
    return is_quoted ? (struct phrase){phrase.start + 1, phrase.length - 2} : phrase;
}

static bool is_one_of(struct phrase phrase, const char *synonyms)
{
    while (*synonyms) {
        size_t length = strcspn(synonyms, "|");
        if (length == phrase.length && same_letters(phrase.start, synonyms, length))
            return true;
        synonyms += length + (synonyms[length] == '|');
    }
    return false;
}

static void complain_of_name(struct phrase name)
{
    struct text text;
    text_begin_message(&text);
    text_put(&text, "ignoring unknown option ");
    text_put_quoted(&text, name.start, name.length);
    for (size_t id = 0; id < OPTION_COUNT; id++) {
        text_put(&text, id == 0 ? "; the options are " PREFIX : ", " PREFIX);
        text_put(&text, known[id].name);
    }
    text_end_message(&text);
}

static void complain_of_value(enum option_id id, struct phrase value)
{
    struct text text;
    text_begin_message(&text);
    text_put(&text, "ignoring " PREFIX);
    text_put(&text, known[id].name);
    text_put(&text, "=");
    text_put_quoted(&text, value.start, value.length);
    for (size_t i = 0; i < COUNT_OF(known[id].values) && *known[id].values[i]; i++) {
        text_put(&text, i == 0 ? "; it takes " : ", ");
        text_put(&text, known[id].values[i]);
    }
    text_end_message(&text);
}

/* The position of `value` among the option's values; the default's if it is none of them. */
static unsigned choose(enum option_id id, struct phrase value)
{
    for (unsigned i = 0; i < COUNT_OF(known[id].values); i++)
        if (is_one_of(value, known[id].values[i]))
            return i;
    if (value.length > 0)
        complain_of_value(id, value);
    return 0;
}

/* Reads the digits at the start, and leaves what follows them. SIZE_MAX if they are too many. */
static size_t take_number(struct phrase *phrase)
{
    size_t number = 0;
    for (; phrase->length > 0 && *phrase->start >= '0' && *phrase->start <= '9'; phrase->length--)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *phrase->start++ - '0', &number))
            return SIZE_MAX;
    return number;
}

/* Reads a point and up to six digits, if the phrase starts with them, as millionths. */
static size_t take_fraction(struct phrase *phrase)
{
    if (phrase->length == 0 || *phrase->start != '.')
        return 0;
    struct phrase digits = {phrase->start + 1, min_size(phrase->length - 1, FRACTION_DIGITS)};
    size_t fraction = take_number(&digits);
    size_t count = digits.start - (phrase->start + 1);
    *phrase = (struct phrase){digits.start, phrase->length - 1 - count};
    for (; count < FRACTION_DIGITS; count++)
        fraction *= 10;
    return fraction;
}

static size_t choose_count(enum option_id id, struct phrase value, size_t most)
{
    struct phrase rest = value;
    size_t count = take_number(&rest);
    if (rest.length == 0 && count >= 1 && count <= most)
        return count;
    if (value.length > 0 && !is_one_of(value, "auto"))
        complain_of_value(id, value);
    return 0;
}

static size_t choose_size(enum option_id id, struct phrase value)
{
    static const char units[][10] = {"b", "k|kb|kib", "m|mb|mib", "g|gb|gib", "t|tb|tib"};
    struct phrase rest = value;
    size_t number = take_number(&rest);
    size_t fraction = number < SIZE_MAX ? take_fraction(&rest) : 0;
    for (size_t i = 0; i < COUNT_OF(units) && number < SIZE_MAX >> 10 * i; i++) {
        size_t size = (number << 10 * i) + (fraction << 10 * i) / MILLION;
        bool has_unit = is_one_of(without_spaces(rest), units[i]);
        /* "1.5" lacks its unit, and would otherwise be a byte. */
        if (size > 0 && (has_unit || (i == 0 && rest.length == 0 && fraction == 0)))
            return size;
    }
    if (value.length > 0 && !is_one_of(value, OFF))
        complain_of_value(id, value);
    return 0;
}

static enum option_id identify(struct phrase name)
{
    struct phrase suffix = {name.start + strlen(PREFIX), name.length - strlen(PREFIX)};
    enum option_id id = 0;
    while (id < OPTION_COUNT && !is_one_of(suffix, known[id].name))
        id++;
    return id;
}

static void apply(struct options *parsed, const char *variable)
{
    size_t name_length = strcspn(variable, "=");
    const char *rest = variable + name_length + (variable[name_length] == '=');
    struct phrase name = without_spaces((struct phrase){variable, name_length});
    struct phrase value = without_quotes(without_spaces((struct phrase){rest, strlen(rest)}));
    enum option_id id = identify(name);
    switch (id) {
    case COLLECT_EVERY:
        parsed->collect_every = choose_size(id, value);
        break;
    case GRAPH:
        parsed->graph = choose(id, value);
        break;
    case MARKERS:
        parsed->markers = choose_count(id, value, MOST_MARKERS);
        break;
    case SCAN_UNALIGNED:
        parsed->scan_unaligned = choose(id, value);
        break;
    case DEEPBIND:
        parsed->deepbind = choose(id, value);
        break;
    case HUGE_PAGES:
        parsed->huge_pages = choose(id, value);
        break;
    case MODE:
        parsed->mode = choose(id, value);
        break;
    case REPORT:
        parsed->report_path = value;
        break;
    case ROLL_CALL:
        parsed->roll_call_folder = value;
        break;
    case SAMPLE_BYTES:
        parsed->sample_bytes = choose_size(id, value);
        break;
    case STATS:
        parsed->stats = choose(id, value);
        break;
    case OPTION_COUNT:
        complain_of_name(name);
        break;
    }
}

const char *options_mode_name(enum mode_option mode)
{
    return known[MODE].values[mode];
}

struct options options_parse(char *const *environment)
{
    struct options parsed = {0};
    for (; *environment; environment++)
        if (same_letters(*environment, PREFIX, strlen(PREFIX)))
            apply(&parsed, *environment);
    if (parsed.mode == MODE_LEAKS && parsed.sample_bytes == 0)
        parsed.sample_bytes = LEAKS_SAMPLE_BYTES;
    return parsed;
}
