# shellcheck shell=bash
# Sourced by a script: runs the cases of a program in its folder, one process each, and prints TAP.
set -u
# shellcheck source=tests/support/tap.sh
. "${abs_top_srcdir:?}/tests/support/tap.sh"
: "${LIBSCALEMM:?}" "${abs_top_builddir:?}"
programs=$abs_top_builddir/$(realpath --relative-to="$abs_top_srcdir" "$(dirname "$0")")
export HAZARD_LIBRARY=$LIBSCALEMM HAZARD_PLUGIN=$programs/.libs/libplugin.so
unset "${!SCALEMM_@}" ANY_MALLOC

# Prints why the case cannot run under an emulator, if it cannot.
obstacle() {
    awk -v name="$1" '/^[^ #]/ { reason = $0 } /^ / && name ~ $1 { print reason; exit }' \
        "$abs_top_srcdir/tests/beyond_emulation.txt"
}

# Most faults here are hangs, which must not take the other cases' results with them.
hang_seconds=20

# A pattern for all that a case may print.
allowed_output=

# Tells apart the results of a case that a script runs in several ways.
setting=

# run_case PROGRAM CASE [VARIABLE=VALUE...]
run_case() {
    local output='' status=0 title="${setting:+$setting, }$1: $2"
    [[ ! ${EMULATOR-} ]] || output=$(obstacle "$2")
    [[ ! $output ]] || status=77
    ((status)) || output=$(timeout -k 5 $((hang_seconds * ${SLOWDOWN:-1})) env "${@:3}" \
        ${EMULATOR:+"$EMULATOR"} "$programs/$1" "$2" 2>&1) || status=$?
    if ((status == 77)); then
        skip "$title" "$output"
    elif ((status == 0)) && [[ $output =~ ^$allowed_output$ ]]; then
        pass "$title"
    else
        fail "$title" "status $status: $output"
    fi
}

# run_cases PROGRAM PATTERN [VARIABLE=VALUE...]
# Runs the cases whose names match the Perl pattern.
run_cases() {
    local name names
    names=$(${EMULATOR:+"$EMULATOR"} "$programs/$1" | grep -P "$2") || {
        echo "Bail out! $1 has no case that matches $2"
        exit 1
    }
    for name in $names; do
        run_case "$1" "$name" "${@:3}"
    done
}
