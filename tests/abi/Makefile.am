## The binary interface, against the committed baselines.

TESTS += tests/abi/abi.test
EXTRA_DIST += tests/abi/abi.test tests/abi/baseline tests/abi/inlined.c

## After an addition. It refuses any other change.
.PHONY: update-abi
update-abi: all
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/abi/abi.test --update
