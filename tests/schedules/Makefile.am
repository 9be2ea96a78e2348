## The lock-free protocols, over their interleavings. scheduler.h says how.

EXTRA_DIST += tests/schedules/protocols.test tests/schedules/planted.test \
	tests/schedules/wrapped.txt

if HAVE_TSAN
TESTS += tests/schedules/protocols.test tests/schedules/planted.test
check_PROGRAMS += tests/schedules/explore
check_LTLIBRARIES += tests/schedules/libcases.la tests/schedules/libscheduler.la
endif

tests_schedules_libcases_la_SOURCES = tests/schedules/heap.c tests/schedules/marker.c \
	tests/schedules/toys.c
tests_schedules_libcases_la_CFLAGS = $(AM_CFLAGS) $(TSAN_FLAGS)
tests_schedules_libscheduler_la_SOURCES = \
	tests/schedules/explorer.c tests/schedules/explorer.h \
	tests/schedules/hooks.c \
	tests/schedules/races.c tests/schedules/races.h \
	tests/schedules/scheduler.c tests/schedules/scheduler.h

## Linked without the sanitizer's runtime.
tests_schedules_explore_SOURCES = tests/schedules/main.c tests/schedules/cases.h
tests_schedules_explore_LDADD = tests/schedules/libcases.la libcore-tsan.a \
	tests/schedules/libscheduler.la $(test_support)
tests_schedules_explore_LDFLAGS = -Wl,@$(srcdir)/tests/schedules/wrapped.txt
