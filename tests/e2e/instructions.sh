#!/bin/bash
# The simulator gives the results that a real GPU gave for the same generated kernels. The records are from an
# NVIDIA H200 with CUDA 13.0; `RECORD=1 make test-gpu TESTS=tests/gpu/instructions.sh` writes them anew.
# slow: compiles over 1,500 cases.
# not sanitized: tests/unit/ptx_ops.c runs the instructions under the sanitizers.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
cases=$ROOT/tests/support/instructions

compare() {
    run tutor diagnose "$1.cu" -I"$cases" -arch=sm_90 --fmad=false -w --backend sim --schedules "$2" -- 1 check "$3"
}

for set in single library programs; do
    "$cases/generate" $set 1 >$set.cu
    # Diverging lanes must get the same results in whatever order they run.
    [[ $set == programs ]] && schedules=4 || schedules=1
    compare $set "$schedules" "$cases/$set.record"
    exits "the $set cases run with no finding" 0
    has "each of them matches the record" "$out" "> 0 of $(wc -l <"$cases/$set.record") results differ"
done

awk -F '\t' -v OFS='\t' '$1 ~ /^(sinf|expf)\(/ { $3 = 1 } 1' "$cases/library.record" >wrong.record
compare library 1 "$TMP/wrong.record"
has 'a wrong exact result and a wrong approximate one are noticed' "$out" '> 2 of '
