# shellcheck shell=bash
# Sourced by the scripts here. tests/world/setting.h says what WITHOUT means.
# shellcheck source=tests/hazards/cases.sh
. "$(dirname "$0")/../hazards/cases.sh"
programs=$abs_top_builddir/tests/world
unset WITHOUT
hang_seconds=60

# Reclaimed blocks are poisoned, and no collection comes unasked.
export SCALEMM_MODE=collect SCALEMM_COLLECT_EVERY=1g

# run_each_way PROGRAM PATTERN [VARIABLE=VALUE...]
run_each_way() {
    echo "# stopping by ptrace"
    run_cases "$@"
    [[ ! ${EMULATOR-} ]] || return 0 # that was by signal already
    echo "# stopping by signal"
    run_cases "$@" WITHOUT=ptrace
}
