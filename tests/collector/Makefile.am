## The collector as its users see it: <scalemm/gc.h>, and the modes over an unmodified program.

TESTS += tests/collector/interface.test
EXTRA_DIST += tests/collector/interface.test

## tests/hazards/case.h says how to run one case.
check_PROGRAMS += tests/collector/linked tests/collector/static
tests_collector_linked_SOURCES = $(hazard_main) \
	tests/collector/allocation.c \
	tests/collector/concurrency.c \
	tests/collector/finalizers.c \
	tests/collector/measuring.c \
	tests/collector/user_roots.c \
	tests/collector/watch.c tests/collector/watch.h
tests_collector_linked_LDADD = libscalemm.la $(test_support)
tests_collector_linked_LDFLAGS = -no-install
tests_collector_static_SOURCES = $(tests_collector_linked_SOURCES)
tests_collector_static_LDADD = $(test_support) libscalemm.a
tests_collector_static_LDFLAGS = -all-static

collector_scripts = tests/collector/example.test tests/collector/modes.test
EXTRA_DIST += $(collector_scripts)
if HAVE_PYTHON
TESTS += $(collector_scripts)
check_PROGRAMS += tests/collector/subject
endif
tests_collector_subject_SOURCES = $(hazard_main) tests/collector/subject.c
tests_collector_subject_LDADD = $(test_support)
