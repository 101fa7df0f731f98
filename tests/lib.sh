# shellcheck shell=bash
# Helpers for the shell tests, which print TAP. A test starts with
#
#     # shellcheck source=tests/lib.sh
#     . "$(dirname "$0")/../lib.sh"
#
# and then runs in an empty folder, $TMP, with a HOME of its own. It fails if any check does, if it makes none,
# or if it exits non-zero. $ROOT is the checkout and $TUTOR the binary; $SANITIZED is set under ASan and UBSan.

set -u
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TUTOR=${TUTOR:-$ROOT/build/bin/cuda-tutor}
SANITIZED=${SANITIZED:-}
TMP=$(mktemp -d)
export ROOT TUTOR TMP SANITIZED
# Tests find nvcc in PATH wherever the tutor would; the launcher's own is under the real HOME.
REAL_DATA_HOME=${XDG_DATA_HOME:-$HOME/.local/share}
PATH=${TUTOR_NVCC:+${TUTOR_NVCC%/*}:}$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:$REAL_DATA_HOME/cuda-tutor/cuda/bin
export XDG_CACHE_HOME=${TEST_CACHE:-$ROOT/build/test-cache} HOME=$TMP/.home LC_ALL=C.UTF-8
# What was given to `make test` must not reach a make that a test starts.
unset MAKEFLAGS MFLAGS MAKELEVEL BUILD TESTS TEST_LOGS PREFIX DESTDIR
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME TUTOR_COMMAND NO_COLOR VISUAL EDITOR
mkdir "$HOME"
cd "$TMP" || exit 1

checks=0 failures=0 cleanups=()
status=0 out='' err=''

# at_exit COMMAND: runs it when the test ends, the last one first.
at_exit() { cleanups=("$1" "${cleanups[@]}"); }

finish() {
    local code=$? cleanup
    for cleanup in "${cleanups[@]}"; do eval "$cleanup"; done
    cd / && chmod -R u+rwX "$TMP" && rm -rf "$TMP"
    echo "1..$checks"
    exit $((code || failures || !checks))
}
trap finish EXIT
trap 'exit 1' INT TERM

pass() { echo "ok $((++checks)) - $1"; }

# fail NAME [DETAIL...]
fail() {
    echo "not ok $((++checks)) - $1"
    failures=$((failures + 1))
    shift
    printf '%s\n' "$@" | head -n 60 | sed 's/^/#   /'
}

# skip NAME REASON
skip() { echo "ok $((++checks)) - $1 # SKIP $2"; }

# skip_all REASON: ends the test.
skip_all() {
    skip "$(basename "$0")" "$1"
    exit 0
}

# sampled: false for four calls in five under the sanitizers, where long lists of cases would repeat the same paths.
samples=0
sampled() { [[ -z $SANITIZED ]] || ((samples++ % 5 == 0)); }

tutor() { "$TUTOR" "$@"; }

# run COMMAND...: sets $status, $out and $err.
run() {
    "$@" >"$TMP/.out" 2>"$TMP/.err"
    status=$?
    out=$(<"$TMP/.out") err=$(<"$TMP/.err")
}

# check NAME COMMAND...: the command succeeds.
check() {
    local name=$1
    shift
    if "$@"; then pass "$name"; else fail "$name" "failed: $*"; fi
}

# check_not NAME COMMAND...: the command fails.
check_not() {
    local name=$1
    shift
    if "$@"; then fail "$name" "succeeded: $*"; else pass "$name"; fi
}

# is NAME ACTUAL EXPECTED
is() { if [[ $2 == "$3" ]]; then pass "$1"; else fail "$1" "expected: $3" "actual:   $2"; fi; }

# has NAME TEXT PART, and lacks NAME TEXT PART
has() { if [[ $2 == *"$3"* ]]; then pass "$1"; else fail "$1" "missing: $3" "in: $2"; fi; }
lacks() { if [[ $2 != *"$3"* ]]; then pass "$1"; else fail "$1" "unwanted: $3" "in: $2"; fi; }

# matches NAME TEXT EXTENDED-REGEX
matches() { if [[ $2 =~ $3 ]]; then pass "$1"; else fail "$1" "no match for: $3" "in: $2"; fi; }

# exits NAME STATUS: of the last `run`.
exits() { if ((status == $2)); then pass "$1"; else fail "$1" "exit status $status, not $2" "$out" "$err"; fi; }

# json NAME JQ-FILTER EXPECTED: of the last `run`. Strings are raw, and the rest compact.
json() {
    local actual
    actual=$(jq -rc "$2" <<<"$out" 2>&1)
    if [[ $actual == "$3" ]]; then pass "$1"; else fail "$1" "$2" "expected: $3" "actual:   $actual" "$out" "$err"; fi
}

# wait_for SECONDS COMMAND...: until it succeeds. Give it long: a loaded machine must not fail a test.
wait_for() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.05
    done
}

# gone PID: it has ended, though perhaps nobody has waited for it.
gone() { ! grep -qs '^State:[[:space:]]*[^Z[:space:]]' "/proc/$1/status"; }

# needs_gpu: skips the whole test where no kernel can run.
needs_gpu() {
    tutor doctor --gpu >"$TMP/.gpu" 2>&1 || skip_all "$(head -n 1 "$TMP/.gpu" | cut -c 22-)"
}
