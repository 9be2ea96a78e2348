TESTS += tests/inline/folding.test
EXTRA_DIST += tests/inline/folding.test tests/inline/folded.c

if HAVE_CMOCKA
check_PROGRAMS += tests/inline/blocks
TESTS += tests/inline/blocks
tests_inline_blocks_LDADD = libscalemm.la $(CMOCKA_LIBS)
tests_inline_blocks_LDFLAGS = -no-install
endif
