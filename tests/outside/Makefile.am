## Other people's tests, and a long mixed load, under LD_PRELOAD. scripts/soak runs the long forms.

EXTRA_DIST += tests/outside/suites.test tests/outside/mixed_load.test
if HAVE_PYTHON
TESTS += tests/outside/suites.test
endif
TESTS += tests/outside/mixed_load.test
check_PROGRAMS += tests/outside/mixed_load
tests_outside_mixed_load_LDADD = $(test_support) -lm
