## Many threads on the smm_* names: as built, and under each sanitizer that the compiler has.

stress_sources = $(insider) tests/system/stress/stress.c tests/system/stress/market.c \
	tests/system/stress/market.h
tests_system_stress_plain_SOURCES = $(stress_sources)
tests_system_stress_plain_LDADD = $(test_support) libcore.la $(CMOCKA_LIBS)
tests_system_stress_plain_LDFLAGS = $(insider_flags)

## The support code is compiled again, so that the sanitizer sees what it does to the blocks.
tests_system_stress_tsan_SOURCES = $(stress_sources) $(support_sources) \
	tests/system/stress/address_reuse.c
tests_system_stress_tsan_CFLAGS = $(AM_CFLAGS) $(TSAN_FLAGS) -DSLOWDOWN=8
tests_system_stress_tsan_LDADD = libcore-tsan.a $(CMOCKA_LIBS)
tests_system_stress_tsan_LDFLAGS = $(insider_flags) -Wl,--wrap=os_syscall

tests_system_stress_ubsan_SOURCES = $(stress_sources)
tests_system_stress_ubsan_CFLAGS = $(AM_CFLAGS) $(UBSAN_FLAGS) -DSLOWDOWN=2
tests_system_stress_ubsan_LDADD = $(test_support) libcore-ubsan.a $(CMOCKA_LIBS)
tests_system_stress_ubsan_LDFLAGS = $(insider_flags)

stress_programs = tests/system/stress/plain
if HAVE_TSAN
stress_programs += tests/system/stress/tsan
endif
if HAVE_UBSAN
stress_programs += tests/system/stress/ubsan
endif

if HAVE_CMOCKA
check_PROGRAMS += $(stress_programs)
TESTS += $(stress_programs)
endif
