/* cmocka, after the headers that it needs and does not include. */
#ifndef TESTS_SUPPORT_CMOCKA_H
#define TESTS_SUPPORT_CMOCKA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#define UNIT_TEST(name) static void name(void **state __attribute__((unused)))

/* For a test of what the kernel does, or of how much memory it counts. */
#define SKIP_UNDER_EMULATOR() (getenv("EMULATOR") ? skip() : (void)0)

#endif
