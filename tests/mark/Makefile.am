## The modules of src/mark. All but shape.c use a synthetic heap, and memory.c for os/memory.c.

mark_fixture = \
	tests/mark/graphs.c tests/mark/graphs.h \
	tests/mark/heap.c tests/mark/heap.h \
	tests/mark/memory.c tests/mark/memory.h
mark_threads = $(mark_fixture) tests/mark/threads.c tests/mark/threads.h
mark_libraries = libcore.la $(CMOCKA_LIBS)

tests_mark_cooperation_SOURCES = tests/mark/cooperation.c $(mark_threads)
tests_mark_cooperation_LDADD = $(mark_libraries)
tests_mark_graph_SOURCES = tests/mark/graph.c $(mark_fixture)
tests_mark_graph_LDADD = $(mark_libraries)
tests_mark_map_SOURCES = tests/mark/map.c tests/mark/memory.c tests/mark/memory.h
tests_mark_map_LDADD = $(mark_libraries)
tests_mark_marking_SOURCES = tests/mark/marking.c $(mark_threads)
tests_mark_marking_LDADD = $(mark_libraries)
tests_mark_shape_LDADD = $(mark_libraries)
tests_mark_sieve_SOURCES = tests/mark/sieve.c $(mark_threads)
tests_mark_sieve_LDADD = $(mark_libraries)

tests_mark_tsan_SOURCES = $(tests_mark_marking_SOURCES)
tests_mark_tsan_CFLAGS = $(AM_CFLAGS) $(TSAN_FLAGS) -DSLOWDOWN=4
tests_mark_tsan_LDADD = libcore-tsan.a $(CMOCKA_LIBS)

tests_mark_ubsan_SOURCES = $(tests_mark_marking_SOURCES)
tests_mark_ubsan_CFLAGS = $(AM_CFLAGS) $(UBSAN_FLAGS) -DSLOWDOWN=2
tests_mark_ubsan_LDADD = libcore-ubsan.a $(CMOCKA_LIBS)

mark_programs = tests/mark/cooperation tests/mark/graph tests/mark/map tests/mark/marking \
	tests/mark/shape tests/mark/sieve
if HAVE_TSAN
mark_programs += tests/mark/tsan
endif
if HAVE_UBSAN
mark_programs += tests/mark/ubsan
endif

if HAVE_CMOCKA
check_PROGRAMS += $(mark_programs)
TESTS += $(mark_programs) tests/mark/vectors.test
endif
EXTRA_DIST += tests/mark/vectors.test
