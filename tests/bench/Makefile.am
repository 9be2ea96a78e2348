TESTS += tests/bench/rows.test
EXTRA_DIST += tests/bench/rows.test
