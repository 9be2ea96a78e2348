## Not in TESTS: it builds the package twice more, and needs a git checkout. scripts/test runs it:
##     make check TESTS=tests/install/install.test
EXTRA_DIST += tests/install/install.test tests/install/exports.txt tests/install/indirect.c \
	tests/install/linked.c tests/install/companions.c
