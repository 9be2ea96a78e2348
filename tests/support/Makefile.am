## Helpers for any test program. They call no allocator but the one that they are given.

support_sources = \
	tests/support/blocks.c tests/support/blocks.h \
	tests/support/cmocka.h \
	tests/support/model.c tests/support/model.h \
	tests/support/process.c tests/support/process.h \
	tests/support/random.h \
	tests/support/require.c tests/support/require.h \
	tests/support/seccomp.c tests/support/seccomp.h \
	tests/support/smm_allocator.h \
	tests/support/stamp.c tests/support/stamp.h \
	tests/support/tasks.c tests/support/tasks.h

check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = $(support_sources)
test_support = tests/support/libsupport.la
EXTRA_DIST += tests/support/tap.sh
