#!/bin/bash
# The real driver holds up the calls that the simulator says it does. Its kernel ends by itself.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/driver-lock.sh
. "$ROOT/tests/support/driver-lock.sh"

needs_gpu
nvcc -std=c++17 -arch=native -o program "$ROOT/tests/host/driver_lock.cu" || exit 1
while read -r waits other held; do
    run timeout -s KILL 10 ./program "$waits" "$other" timed
    exits "$other beside $waits" "$held"
done < <(driver_lock_pairs)
