## The modules of src/os and src/heap, through their own headers.

unit_programs = \
	tests/unit/blocks \
	tests/unit/caches \
	tests/unit/check \
	tests/unit/density \
	tests/unit/mappings \
	tests/unit/mode \
	tests/unit/os \
	tests/unit/page_sets \
	tests/unit/pages \
	tests/unit/size_classes

unit_libraries = libcore.la $(CMOCKA_LIBS)
tests_unit_blocks_LDADD = $(unit_libraries)
tests_unit_caches_LDADD = $(unit_libraries)
tests_unit_check_LDADD = $(unit_libraries)
tests_unit_density_LDADD = $(unit_libraries)
tests_unit_mappings_LDADD = $(unit_libraries)
tests_unit_mode_LDADD = $(unit_libraries)
tests_unit_os_LDADD = $(unit_libraries)
tests_unit_page_sets_LDADD = $(unit_libraries)
tests_unit_pages_LDADD = $(unit_libraries)
tests_unit_size_classes_LDADD = $(unit_libraries)

if HAVE_CMOCKA
check_PROGRAMS += $(unit_programs)
TESTS += $(unit_programs)
endif
