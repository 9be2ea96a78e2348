## The stand-in for libgc, with src/gc/guest behind it.

EXTRA_DIST += tests/libgc/command.test tests/libgc/names.test tests/libgc/programs.test \
	tests/libgc/opener.c tests/libgc/subject.c
if HAVE_BDWGC
TESTS += tests/libgc/names.test
check_PROGRAMS += tests/libgc/names
check_LTLIBRARIES += tests/libgc/libplugin.la
if HAVE_PYTHON
TESTS += tests/libgc/programs.test
if HAVE_COMMAND
TESTS += tests/libgc/command.test
endif
endif
endif
tests_libgc_names_SOURCES = $(case_main) tests/libgc/blocks.c tests/libgc/finalizers.c \
	tests/libgc/layouts.c tests/libgc/roots.c tests/libgc/threads.c tests/libgc/watch.c \
	tests/libgc/watch.h
tests_libgc_names_LDADD = $(test_support) $(BDWGC_LIBS)
tests_libgc_libplugin_la_SOURCES = tests/libgc/plugin.c
tests_libgc_libplugin_la_LDFLAGS = -module -avoid-version -rpath /nowhere
