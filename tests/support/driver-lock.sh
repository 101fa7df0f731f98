# shellcheck shell=bash
# Prints each pair of tests/host/driver_lock.txt: the call that waits, the other call, and 1 if that is held up.
driver_lock_pairs() {
    awk 'NR == 1 { split($0, calls); next } { for (i = 2; i <= NF; i++) print $1, calls[i], $i }' \
        "$ROOT/tests/host/driver_lock.txt"
}
