#!/bin/bash
# How a lesson's verdict takes in the GPU's. The mock runs no kernel, so every file leaves the outputs as they were.
# not sanitized: gpu-run.sh and screen-gpu.sh take the same code through the sanitizers
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/gpu/mock.sh
. "$ROOT/tests/support/gpu/mock.sh"

cc -shared -fPIC "$ROOT/tests/support/gpu/memory.c" -o "$mocks/new.$$"
mv "$mocks/new.$$" "$mocks/libmock-memory.so"
export NVCC_APPEND_FLAGS="$NVCC_APPEND_FLAGS -lmock-memory" TUTOR_PACK=$TMP/pack TUTOR_WORKSPACE=$TMP/work
tutor author new first >/dev/null
cp pack/solutions/first/reference.cu mine.cu
# Only the simulator's runtime has this function.
echo 'extern "C" void tutorLearnerCode(int) __attribute__((weak));' >odd.cu
sed 's/^void encode.*/&\n    if (!tutorLearnerCode) out[3] = 7;/' mine.cu >>odd.cu
judged() {
    forget_launches
    run tutor check first --json --file "$@"
}

judged mine.cu
json "a pass has both backends" '[.verdict, .backends, .gpu.outcome]' '["pass",["sim","gpu"],"ok"]'
judged mine.cu
is "an unchanged file does not run again" "$(jq -c '[.cached, .gpu.outcome]' <<<"$out") $(launches)" '[true,"ok"] 0'
judged odd.cu
json "a wrong result on the GPU alone fails" '[.verdict, .gpu.outcome, .findings[0].kind]' '["fail","wrong","wrong-result"]'
has "  with the difference" "$out" "got 7"
is "  and the reference did not run again" "$(launches)" 1
MOCK_KERNEL=hang judged mine.cu --timeout 0.1
json "a hang on the GPU alone is inconclusive" '[.verdict, .gpu.outcome, (.findings[0].message | test("disagree"))]' \
    '["inconclusive","hang",true]'

run tutor check first
matches "the simulator answers first, and the GPU's luck is no pass" "$status $out" \
    '^1 .*barrier-divergence.*now the GPU.*that was luck'
run tutor author record --runs 2
run tutor check first --backend sim
has "a learner with no GPU sees the record" "$out" "(Mock 0, CUDA"
has "  of what the starter did" "$out" "by luck, in 2 of 2 runs"
run tutor author verify --backend sim --seeds 1
is "a new record is current" "$status $(grep -c record <<<"$out$err")" "0 0"
sed -i 's/^sizes = .*/&; 70/' "$TUTOR_PACK"/lessons/*/first/lesson.ini
run tutor author verify --backend sim --seeds 1
has "  until a size is added" "$out$err" "its GPU record is out of date"
