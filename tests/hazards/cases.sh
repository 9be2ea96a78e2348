# shellcheck shell=bash
# Sourced by the scripts here: runs a program's cases, one process each, and prints TAP.
set -u
: "${LIBSCALEMM:?}" "${abs_top_builddir:?}"
programs=$abs_top_builddir/tests/hazards
export HAZARD_LIBRARY=$LIBSCALEMM HAZARD_PLUGIN=$programs/.libs/libplugin.so
unset "${!SCALEMM_@}" ANY_MALLOC
count=0

# Most faults here are hangs, which must not take the other cases' results with them.
hang_seconds=20

# run_case PROGRAM CASE [VARIABLE=VALUE...]
run_case() {
    local output status=0
    count=$((count + 1))
    output=$(timeout -k 5 $hang_seconds env "${@:3}" "$programs/$1" "$2" 2>&1) || status=$?
    if ((status == 77)); then
        echo "ok $count - $1: $2 # SKIP $output"
    elif ((status == 0)) && [[ -z $output ]]; then
        echo "ok $count - $1: $2"
    else
        echo "not ok $count - $1: $2"
        echo "# status $status: ${output//$'\n'/$'\n'# }"
    fi
}

# run_cases PROGRAM PATTERN [VARIABLE=VALUE...]
# Runs the cases whose names match the Perl pattern.
run_cases() {
    local name names
    names=$("$programs/$1" | grep -P "$2") || {
        echo "Bail out! $1 has no case that matches $2"
        exit 1
    }
    for name in $names; do
        run_case "$1" "$name" "${@:3}"
    done
}

finish() {
    echo "1..$count"
}
