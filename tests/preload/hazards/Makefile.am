## What breaks real programs under a replacement malloc.

hazard_scripts = tests/preload/hazards/preloaded.test tests/preload/hazards/linked.test \
	tests/preload/hazards/static.test tests/preload/hazards/late_constructor.test \
	tests/preload/hazards/modes.test tests/preload/hazards/fork.test
TESTS += $(hazard_scripts)
EXTRA_DIST += $(hazard_scripts) tests/preload/hazards/on_glibc.test

hazard_cases = $(case_main) \
	tests/preload/hazards/aligned.c \
	tests/preload/hazards/attributes.c \
	tests/preload/hazards/extras.c \
	tests/preload/hazards/false_alarm.c \
	tests/preload/hazards/fork.c \
	tests/preload/hazards/limits.c \
	tests/preload/hazards/locked_memory.c \
	tests/preload/hazards/mappings.c \
	tests/preload/hazards/misuse.c \
	tests/preload/hazards/sandbox.c \
	tests/preload/hazards/sizes.c \
	tests/preload/hazards/startup.c \
	tests/preload/hazards/thread_life.c

## The same cases, for each way of getting scalemm into a program.
check_PROGRAMS += tests/preload/hazards/plain tests/preload/hazards/linked \
	tests/preload/hazards/archived tests/preload/hazards/static
tests_preload_hazards_plain_SOURCES = $(hazard_cases) tests/preload/hazards/plugins.c
tests_preload_hazards_plain_LDADD = $(test_support) tests/preload/hazards/libfork_lock.la
tests_preload_hazards_plain_LDFLAGS = -no-install
tests_preload_hazards_linked_SOURCES = $(tests_preload_hazards_plain_SOURCES)
tests_preload_hazards_linked_LDADD = libscalemm.la $(tests_preload_hazards_plain_LDADD)
tests_preload_hazards_linked_LDFLAGS = -no-install
tests_preload_hazards_archived_SOURCES = $(tests_preload_hazards_plain_SOURCES)
tests_preload_hazards_archived_LDADD = $(tests_preload_hazards_plain_LDADD) libscalemm.a
tests_preload_hazards_archived_LDFLAGS = -no-install
tests_preload_hazards_static_SOURCES = $(hazard_cases) tests/preload/hazards/fork_lock.c
tests_preload_hazards_static_LDADD = $(test_support) libscalemm.a
tests_preload_hazards_static_LDFLAGS = -all-static

## Each of these changes the whole program, or must not have scalemm as its malloc.
check_PROGRAMS += tests/preload/hazards/dlopened tests/preload/hazards/other_kernels \
	tests/preload/hazards/wrapped_libc tests/preload/hazards/fork_in_libc
tests_preload_hazards_dlopened_SOURCES = $(case_main) tests/preload/hazards/dlopened.c
tests_preload_hazards_dlopened_LDADD = $(test_support)
tests_preload_hazards_fork_in_libc_SOURCES = $(case_main) tests/preload/hazards/fork_in_libc.c
tests_preload_hazards_fork_in_libc_LDADD = $(test_support)
tests_preload_hazards_other_kernels_SOURCES = $(case_main) tests/preload/hazards/other_kernels.c \
	tests/preload/hazards/pretend_kernel.c tests/preload/hazards/pretend_kernel.h
tests_preload_hazards_other_kernels_LDADD = $(test_support)
tests_preload_hazards_wrapped_libc_SOURCES = $(case_main) tests/preload/hazards/wrapped_libc.c
tests_preload_hazards_wrapped_libc_LDADD = $(test_support)

if HAVE_CXX
TESTS += tests/preload/hazards/cxx.test
check_PROGRAMS += tests/preload/hazards/operator_new tests/preload/hazards/operator_new_static \
	tests/preload/hazards/replaced_new tests/preload/hazards/replaced_new_static
endif
EXTRA_DIST += tests/preload/hazards/cxx.test tests/preload/hazards/sized_delete.hpp
tests_preload_hazards_operator_new_SOURCES = $(case_main) tests/preload/hazards/operator_new.cpp
tests_preload_hazards_operator_new_LDADD = $(test_support)
tests_preload_hazards_operator_new_static_SOURCES = $(tests_preload_hazards_operator_new_SOURCES)
tests_preload_hazards_operator_new_static_LDADD = $(test_support) libscalemm.a
tests_preload_hazards_operator_new_static_LDFLAGS = -all-static
tests_preload_hazards_replaced_new_SOURCES = $(case_main) tests/preload/hazards/replaced_new.cpp
tests_preload_hazards_replaced_new_LDADD = $(test_support)
tests_preload_hazards_replaced_new_static_SOURCES = $(tests_preload_hazards_replaced_new_SOURCES)
tests_preload_hazards_replaced_new_static_LDADD = $(test_support) libscalemm.a
tests_preload_hazards_replaced_new_static_LDFLAGS = -all-static

## Without -rpath, libtool makes no shared library of one that is not installed.
hazard_library_flags = -avoid-version -rpath /nowhere
check_LTLIBRARIES += tests/preload/hazards/libfork_lock.la tests/preload/hazards/libplugin.la \
	tests/preload/hazards/libstarts_first.la
tests_preload_hazards_libfork_lock_la_SOURCES = tests/preload/hazards/fork_lock.c \
	tests/preload/hazards/fork_lock.h
tests_preload_hazards_libfork_lock_la_CFLAGS = $(AM_CFLAGS)
tests_preload_hazards_libfork_lock_la_LDFLAGS = $(hazard_library_flags)
tests_preload_hazards_libplugin_la_SOURCES = tests/preload/hazards/plugin.c \
	tests/preload/hazards/plugin.h
tests_preload_hazards_libplugin_la_LDFLAGS = $(hazard_library_flags)
tests_preload_hazards_libstarts_first_la_SOURCES = tests/preload/hazards/starts_first.c
tests_preload_hazards_libstarts_first_la_LDFLAGS = $(hazard_library_flags) -Wl,-z,initfirst
