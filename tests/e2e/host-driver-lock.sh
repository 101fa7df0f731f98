#!/bin/bash
# A thread that waits inside a CUDA call holds up the same calls of another thread as it does on a GPU.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/driver-lock.sh
. "$ROOT/tests/support/driver-lock.sh"

while read -r waits other held; do
    sampled || continue
    run tutor diagnose --backend sim --json --schedules 4 "$ROOT/tests/host/driver_lock.cu" -- "$waits" "$other" </dev/null
    expected='["pass",false]'
    ((held)) && expected='["fail",true]'
    json "$other beside $waits" '[.verdict, any(.findings[]; tostring | contains("keeps a lock"))]' "$expected"
done < <(driver_lock_pairs)
