## Programs for users to read. `make check` builds them, and tests/collector runs them.

check_PROGRAMS += examples/word_counts
examples_word_counts_LDADD = libscalemm.la
examples_word_counts_LDFLAGS = -no-install
