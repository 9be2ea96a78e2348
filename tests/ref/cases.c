#include "tests/ref/cases.h"

#define LIST_CASE(name) cmocka_unit_test(name),

int main(void)
{
    const struct CMUnitTest tests[] = {EACH_CASE(LIST_CASE)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
