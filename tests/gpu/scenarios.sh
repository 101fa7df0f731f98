#!/bin/bash
# The real runtime answers the graph scenarios' calls as the stand-in does.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_gpu
for program in graphs graph_nodes; do
    source=$ROOT/tests/host/$program.cu
    nvcc -std=c++17 -arch=native -o "$program" "$source" || exit 1
    while read -r name; do
        run timeout -s KILL 10 "./$program" "$name"
        exits "$name" 0
    done < <(sed -nE '/^\/\/ expect: (pass|fail api-misuse)/{n;s/.*\((.*)\).*/\1/p}' "$source")
done
