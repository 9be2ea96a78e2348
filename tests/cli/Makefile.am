## The scalemm command. The scripts compile their own programs, since the flags are under test.

cli_scripts = tests/cli/run.test tests/cli/report.test tests/cli/page.test \
	tests/cli/leaks.test tests/cli/profile.test tests/cli/stats.test tests/cli/heap.test \
	tests/cli/unharmed.test tests/cli/culprits.test tests/cli/endings.test \
	tests/cli/sanitizer.test tests/cli/stacks.test tests/cli/completion.test
EXTRA_DIST += tests/cli/command.py tests/cli/planted.c tests/cli/planted.cc tests/cli/plugin.c \
	tests/cli/running.py tests/cli/bystander.c tests/cli/confining.c tests/cli/holders.c tests/cli/shop.cc \
	tests/cli/signalled.c \
	tests/cli/awkward.c tests/cli/endings.c tests/cli/residue.c tests/cli/sanitized.cc \
	tests/cli/service.c tests/cli/store.test $(cli_scripts)
cli_scripts += tests/cli/check.test tests/cli/guard.test
EXTRA_DIST += tests/cli/errors.c tests/cli/errors.cc tests/cli/guarded.c \
	tests/cli/errors_library.cc tests/cli/guarded_linked.c
cli_scripts += tests/cli/transfers.test
EXTRA_DIST += tests/cli/blocked.c tests/cli/uncopyable.h tests/cli/repeated_calls.c \
	tests/cli/obstructed.c tests/cli/pool.c
if HAVE_COMMAND
if HAVE_PYTHON
TESTS += $(cli_scripts)
if HAVE_STORE
TESTS += tests/cli/store.test
endif
endif
endif
