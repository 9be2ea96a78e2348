# shellcheck shell=bash
# Sourced by the tests that are shell scripts: prints their results as TAP.
count=0 failures=0

pass() {
    echo "ok $((++count)) - $1"
}

# fail DESCRIPTION [EVIDENCE]
fail() {
    failures=$((failures + 1))
    echo "not ok $((++count)) - $1"
    [[ ! ${2-} ]] || echo "# ${2//$'\n'/$'\n'# }"
}

# skip DESCRIPTION REASON
skip() {
    pass "$1 # SKIP $2"
}

# check DESCRIPTION COMMAND...
# Runs it in a subshell, which its first failing step ends.
check() {
    local output
    # Not in a condition, where the shell would ignore -e.
    output=$(
        set -e
        "${@:2}" 2>&1
    )
    # shellcheck disable=SC2181
    if (($? == 0)); then pass "$1"; else fail "$1" "$(tail -n 30 <<<"$output")"; fi
}

finish() {
    echo "1..$count"
}
