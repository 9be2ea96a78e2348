/* Ends a test program with a verdict. Nothing here allocates, so it works on a broken heap too. */
#ifndef TESTS_SUPPORT_REQUIRE_H
#define TESTS_SUPPORT_REQUIRE_H

#ifdef __cplusplus
extern "C" {
#endif

#define REQUIRE_THAT(condition, ...)                                                               \
    ((condition) ? (void)0 : exit_failed(__FILE__, __LINE__, __VA_ARGS__))
#define REQUIRE(condition) REQUIRE_THAT(condition, "%s", #condition)

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void exit_failed(const char *file, int line, const char *format, ...)
    __attribute__((noreturn, format(printf, 3, 4)));

/* For what this machine cannot show. */
void exit_skipped(const char *reason) __attribute__((noreturn));

#ifdef __cplusplus
}
#endif

#endif
