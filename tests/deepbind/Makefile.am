TESTS += tests/deepbind/deepbind.test
EXTRA_DIST += tests/deepbind/deepbind.test tests/deepbind/lookup.c
