## The modules of src/heap/page.

heap_page_units = tests/heap/page/density tests/heap/page/mappings tests/heap/page/pages \
	tests/heap/page/retention tests/heap/page/run_index
if HAVE_CMOCKA
check_PROGRAMS += $(heap_page_units)
TESTS += $(heap_page_units)
endif
tests_heap_page_density_LDADD = $(unit_libraries)
tests_heap_page_mappings_LDADD = $(unit_libraries)
tests_heap_page_pages_LDADD = $(unit_libraries)
tests_heap_page_retention_LDADD = $(unit_libraries)
tests_heap_page_run_index_LDADD = $(unit_libraries)
EXTRA_DIST += tests/heap/page/leaf.h

EXTRA_DIST += tests/heap/page/huge_pages.test
if HAVE_PYTHON
TESTS += tests/heap/page/huge_pages.test
endif

TESTS += tests/heap/page/limits.test
EXTRA_DIST += tests/heap/page/limits.test
check_PROGRAMS += tests/heap/page/limits
tests_heap_page_limits_SOURCES = $(case_main) tests/heap/page/limits.c
tests_heap_page_limits_LDADD = libscalemm.la $(test_support)
tests_heap_page_limits_LDFLAGS = -no-install

TESTS += tests/heap/page/usage.test
EXTRA_DIST += tests/heap/page/usage.test
check_PROGRAMS += tests/heap/page/advice tests/heap/page/usage/usage
tests_heap_page_advice_SOURCES = $(case_main) tests/heap/page/advice.c
tests_heap_page_advice_LDADD = libscalemm.la $(test_support)
tests_heap_page_advice_LDFLAGS = -no-install
tests_heap_page_usage_usage_SOURCES = $(case_main) $(insider) \
	tests/heap/page/usage/usage.c tests/heap/page/usage/usage.h tests/heap/page/usage/aligned.c \
	tests/heap/page/usage/address_limits.c \
	tests/heap/page/usage/huge_pages.c tests/heap/page/usage/late_requests.c \
	tests/heap/page/usage/retention.c tests/heap/page/usage/sleepers.c
tests_heap_page_usage_usage_LDADD = $(test_support) libnames.la libcore.la
tests_heap_page_usage_usage_LDFLAGS = $(insider_flags) -Wl,--wrap=os_use_huge_pages \
	-Wl,--undefined=smm_owns,--undefined=smm_is_active
