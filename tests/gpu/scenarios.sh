#!/bin/bash
# The real runtime answers the graph scenarios' calls as the stand-in does.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_gpu
source=$ROOT/tests/host/graphs.cu
nvcc -std=c++17 -arch=native -o graphs "$source" || exit 1
while read -r name; do
    run timeout -s KILL 10 ./graphs "$name"
    exits "$name" 0
done < <(sed -nE '/^\/\/ expect: (pass|fail api-misuse)/{n;s/.*\((.*)\).*/\1/p}' "$source")
