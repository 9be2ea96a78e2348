## The folders mirror src/ and preload/, and tests/system has what tests the whole product. Their
## fragments are included at the end of this file. Every test prints TAP.
##
## A cmocka program has one group, and no file extension:
##     if HAVE_CMOCKA
##     check_PROGRAMS += tests/heap/slab/slab
##     TESTS += tests/heap/slab/slab
##     tests_heap_slab_slab_LDADD = $(unit_libraries)
##     endif
## A script is executable, is named *.test, and goes in TESTS and EXTRA_DIST. Its environment has
## LIBSCALEMM (the built shared library), abs_top_srcdir, abs_top_builddir, CC and CXX, and Python
## finds the modules of tests/support.
## A test also fails if it crashes, exits non-zero, breaks its plan or passes TEST_TIMEOUT seconds.
##
## What to link:
##     libcore.la          the smm_* names and the internals; malloc stays glibc's
##     libcore-tsan.a      the same `if HAVE_TSAN`; add $(TSAN_FLAGS) to the program's CFLAGS
##     libcore-ubsan.a     the same `if HAVE_UBSAN`; add $(UBSAN_FLAGS)
##     libscalemm.la       the product; -no-install in LDFLAGS avoids libtool's wrapper script
## A program's own CFLAGS replace $(AM_CFLAGS), so repeat it. C++ goes under `if HAVE_CXX`, and
## what needs python3 under `if HAVE_PYTHON`.
##
## To run a few, and build only what they need: make check-some TESTS='tests/heap/slab/slab'
##
## In the environment, THOROUGH=1 asks for the long forms, TEST_SEED for other random numbers,
## EMULATOR names a program that runs those of a cross build, and SLOWDOWN=N tells of a machine that
## is N times slower than a real one.

TEST_TIMEOUT = 300
TEST_EXTENSIONS = .test
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
LOG_COMPILER = timeout -k 10 $(TEST_TIMEOUT) $(top_srcdir)/tests/run-cmocka
TEST_LOG_DRIVER = $(LOG_DRIVER)
TEST_LOG_COMPILER = timeout -k 10 $(TEST_TIMEOUT)
AM_TESTS_ENVIRONMENT = \
	export LIBSCALEMM='$(abs_top_builddir)/.libs/libscalemm.so' \
	abs_top_srcdir='$(abs_top_srcdir)' abs_top_builddir='$(abs_top_builddir)' \
	PYTHONPATH='$(abs_top_srcdir)/tests/support' CC='$(CC)' CXX='$(CXX)';
EXTRA_DIST += tests/run-cmocka tests/beyond_emulation.txt

## A test that is a program builds itself. A script may use what is in its own folder and in
## tests/support. Three run the examples, and one the cases of tests/gc/roots.
script_folders = tests/support/ $(dir $(filter %.test,$(TESTS))) \
	$(if $(filter %/example.test %/examples.test %/ref.test,$(TESTS)),examples/) \
	$(if $(filter %/concurrent.test,$(TESTS)),tests/gc/roots/)
in_scripts_folders = $(filter $(addsuffix %,$(script_folders)),$(1))
.PHONY: check-some
check-some:
	$(MAKE) check check_PROGRAMS='$(call in_scripts_folders,$(check_PROGRAMS))' \
		check_LTLIBRARIES='$(call in_scripts_folders,$(check_LTLIBRARIES))' \
		check_LIBRARIES= check_DATA=

if HAVE_TSAN
check_LIBRARIES += libcore-tsan.a
libcore_tsan_a_SOURCES = $(core_sources)
## Without assertions, which would hide the symptoms of planted races.
libcore_tsan_a_CFLAGS = $(library_cflags) $(TSAN_FLAGS) -UASSERTIONS
endif

if HAVE_UBSAN
check_LIBRARIES += libcore-ubsan.a
libcore_ubsan_a_SOURCES = $(core_sources)
libcore_ubsan_a_CFLAGS = $(library_cflags) $(UBSAN_FLAGS)
endif

include tests/support/Makefile.am

include tests/os/Makefile.am
include tests/calls/Makefile.am
include tests/heap/base/Makefile.am
include tests/heap/page/Makefile.am
include tests/heap/slab/Makefile.am
include tests/heap/cache/Makefile.am
include tests/heap/api/Makefile.am
include tests/mark/Makefile.am
include tests/unwind/Makefile.am
include tests/profile/Makefile.am
include tests/gc/Makefile.am
include tests/check/Makefile.am
include tests/modes/Makefile.am
include tests/report/Makefile.am
include tests/preload/cxx/Makefile.am
include tests/preload/deepbind/Makefile.am
include tests/preload/hazards/Makefile.am
include tests/preload/jemalloc/Makefile.am
include tests/libgc/Makefile.am
include tests/store/Makefile.am
include tests/ref/Makefile.am
include tests/cli/Makefile.am

include tests/system/abi/Makefile.am
include tests/system/confined/Makefile.am
include tests/system/faults/Makefile.am
include tests/system/fuzz/Makefile.am
include tests/system/install/Makefile.am
include tests/system/outside/Makefile.am
include tests/system/programs/Makefile.am
include tests/system/schedules/Makefile.am
include tests/system/stress/Makefile.am

include tests/bench/Makefile.am
include tests/compare/Makefile.am
