## Stopping and resuming threads.

TESTS += tests/gc/stop/threads.test
EXTRA_DIST += tests/gc/stop/threads.test
check_PROGRAMS += tests/gc/stop/threads
tests_gc_stop_threads_SOURCES = $(gc_fixture) tests/gc/stop/busy_threads.c \
	tests/gc/stop/endings.c tests/gc/stop/job_control.c \
	tests/gc/stop/lost_tasks.c tests/gc/stop/raw_mask.h tests/gc/stop/threads.c \
	tests/gc/stop/unstoppable.c tests/gc/watch.c tests/gc/watch.h
tests_gc_stop_threads_LDADD = libscalemm.la $(test_support)
tests_gc_stop_threads_LDFLAGS = $(gc_fixture_flags)
