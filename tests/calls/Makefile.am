## System calls that a collection or a report interrupts.

TESTS += tests/calls/calls.test
EXTRA_DIST += tests/calls/calls.test

check_PROGRAMS += tests/calls/calls
tests_calls_calls_SOURCES = $(gc_fixture) tests/calls/disturbance.c tests/calls/disturbance.h \
	tests/calls/batches.c tests/calls/closings.c tests/calls/comparisons.c \
	tests/calls/connections.c tests/calls/file_servers.c tests/calls/rings.c \
	tests/calls/scene.c tests/calls/scene.h tests/calls/sockets.c \
	tests/calls/timeouts.c tests/calls/transfers.c tests/calls/vacancies.c tests/calls/waits.c \
	tests/gc/watch.c
tests_calls_calls_LDADD = libscalemm.la $(test_support)
tests_calls_calls_LDFLAGS = $(gc_fixture_flags)
