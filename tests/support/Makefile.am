## Helpers for any test program. They call no allocator but the one that they are given.

support_sources = \
	tests/support/blocks.c tests/support/blocks.h \
	tests/support/cmocka.h \
	tests/support/fresh.h \
	tests/support/model.c tests/support/model.h \
	tests/support/pages.h \
	tests/support/mapping_flags.c tests/support/mapping_flags.h \
	tests/support/process.c tests/support/process.h \
	tests/support/random.h \
	tests/support/require.c tests/support/require.h \
	tests/support/seccomp.c tests/support/seccomp.h \
	tests/support/smm_allocator.h \
	tests/support/stamp.c tests/support/stamp.h \
	tests/support/survivors.h \
	tests/support/tasks.c tests/support/tasks.h

check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = $(support_sources)
test_support = tests/support/libsupport.la
unit_libraries = $(test_support) libcore.la $(CMOCKA_LIBS)
EXTRA_DIST += tests/support/cases.sh tests/support/harness.py tests/support/reports.py \
	tests/support/tap.sh

## For a program that is made of cases. case.h says how to run one.
case_main = tests/support/case.c tests/support/case.h

## For a program that links libcore, and steers it.
insider = tests/support/insider.c tests/support/insider.h
insider_flags = -Wl,--wrap=os_current_place -Wl,--wrap=os_milliseconds

## Programs that know nothing of scalemm, for any script to start under LD_PRELOAD.
if HAVE_PYTHON
check_PROGRAMS += tests/support/subject tests/support/worker
endif
tests_support_subject_LDADD = $(test_support)
tests_support_worker_LDADD = $(test_support)
