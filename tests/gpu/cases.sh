#!/bin/bash
# What the simulator finds nothing in, among the cases of tests/device, also ends well on a real GPU.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_gpu
for source in "$ROOT"/tests/device/*.cu; do
    grep -q '^// case ' "$source" && nvcc -std=c++17 -arch=native -w -o "$(basename "$source" .cu)" "$source" &
done
wait
for source in "$ROOT"/tests/device/*.cu; do
    program=$(basename "$source" .cu)
    while read -ra arguments; do
        run timeout -s KILL 5 "./$program" "${arguments[@]}"
        exits "$program: ${arguments[*]}" 0
        ((status == 0)) || tutor doctor --gpu >/dev/null || exit 1
    done < <(sed -nE 's|^// case ([a-z_0-9 ]*) => clean.*|\1|p' "$source")
done
