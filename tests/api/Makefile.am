## <scalemm.h>, and what the options make the library do, as a user sees them.

if HAVE_CMOCKA
api_programs = tests/api/allocation tests/api/giving_back tests/api/inspection \
	tests/api/random_operations
check_PROGRAMS += $(api_programs)
TESTS += $(api_programs)
endif
api_libraries = $(test_support) libcore.la $(CMOCKA_LIBS)
tests_api_allocation_LDADD = $(api_libraries)
tests_api_giving_back_LDADD = $(api_libraries)
tests_api_inspection_LDADD = $(api_libraries)
tests_api_random_operations_LDADD = $(api_libraries)

## Options are read once in a process, so these scripts start `subject` under LD_PRELOAD.
api_scripts = tests/api/huge_pages.test tests/api/options.test tests/api/report.test \
	tests/api/stats_table.test
EXTRA_DIST += $(api_scripts) tests/api/harness.py
if HAVE_PYTHON
check_PROGRAMS += tests/api/subject tests/api/linked_subject
TESTS += $(api_scripts)
endif
tests_api_subject_LDADD = $(test_support)
tests_api_linked_subject_SOURCES = tests/api/subject.c
tests_api_linked_subject_LDADD = $(test_support) libscalemm.a
