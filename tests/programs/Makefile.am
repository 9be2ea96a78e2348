if HAVE_PYTHON
TESTS += tests/programs/programs.test
endif
EXTRA_DIST += tests/programs/programs.test
