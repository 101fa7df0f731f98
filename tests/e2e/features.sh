#!/bin/bash
# Correct programs that use much of CUDA C++ and its libraries pass with no finding, however they are compiled.
# slow: compiles CUB and libcu++ several times.
# not sanitized: instructions.sh takes the same code through the sanitizers.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
cd "$ROOT/tests/support/features" || exit 1

passes() {
    run tutor diagnose --backend sim --schedules 10 --json "$@"
    json "$* passes" '[.verdict, .findings[].message]' '["pass"]'
}

for program in language groups libcu cub inline algorithms; do passes $program.cu; done
passes linked.cu linked-part.cu
for program in language groups libcu cub; do passes -G $program.cu; done
passes -arch=sm_75 libcu.cu
passes -arch=sm_90 libcu.cu

run tutor diagnose --backend sim --schedules 1 language.cu
has 'device printf is shown' "$out" 'thread 5 says hello, 1.50 and 10000000000'

run tutor diagnose --backend sim --schedules 10 algorithms.cu -- overlapping
matches "arrays that overlap in a library's kernel are a race, at its launch" "$status $out" \
    '^1 algorithms.cu:[0-9]+:.*thrust::transform.*do the arrays that it was given overlap'
