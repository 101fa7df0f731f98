#!/usr/bin/env bash
# The user's process: its input and output, what it leaves behind, and the ways in which it can be compiled.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

diagnose() { run tutor diagnose --backend sim --schedules 10 "$@"; }
runtime=$ROOT/tests/host/runtime.cu

diagnose "$runtime" -- prints </dev/null
matches "device printf appears at the next wait" "$out" 'from the host.*from the kernel.*after the wait'

diagnose "$runtime" -- reads_input < <(seq 50000 && sleep 1 && seq 50001 100000)
exits "every schedule reads the same input, and waiting for it is no hang" 0
has "and reads all of it" "$out" 'sum 5000050000'

mkfifo never
exec 7<>never
diagnose "$runtime" -- symbols <&7
exits "input that never ends does not hold up a program that reads none" 0

# The argument that follows the scenario's name marks its processes.
for scenario in forks endless_loop assertion; do
    diagnose "$runtime" -- "$scenario" "$TMP/mark" </dev/null
    is "$scenario leaves no process" "$(grep -lsa "$TMP/mar[k]" /proc/[0-9]*/cmdline)" ""
done

for jobs in 1 2; do
    diagnose --json --seed 5 --jobs "$jobs" "$ROOT/tests/host/threads.cu" -- lock_order_after_a_sleep </dev/null
    findings[jobs]=$(jq -c .findings <<<"$out")
done
is "the findings do not depend on --jobs" "${findings[1]}" "${findings[2]}"
diagnose --json --schedule "$(jq -r '.findings[0].schedule' <<<"$out")" "$ROOT/tests/host/threads.cu" -- lock_order_after_a_sleep </dev/null
json "a printed schedule gives the same host interleaving" .findings "${findings[1]}"

printf '#include <pthread.h>\n#include <stdio.h>\nint main() { printf("%%lx\\n", pthread_self()); }\n' >ids.cu
if setarch -R true; then
    for seed in 1 2; do
        diagnose --json --seed "$seed" ids.cu </dev/null
        ids[seed]=$(jq -r .output <<<"$out")
    done
    matches "a thread has the same id in every run" "${ids[1]}" "^${ids[2]:-none}\$"
    matches "  which was printed" "${ids[1]}" '^[0-9a-f]{8,}$'
else
    skip "a thread has the same id in every run" "addresses cannot be fixed here"
fi

cat >modern.cu <<'END'
#include <atomic>
#include <barrier>
#include <latch>
#include <semaphore>
#include <thread>
__global__ void wait(volatile int *flag) { while (!*flag) {} }
__global__ void set(volatile int *flag) { *flag = 1; }
int main(int argc, char **) {
    int *flag;
    cudaMallocManaged(&flag, sizeof *flag);
    *flag = 0;
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, set);
    std::atomic<int> stage = 0;
    std::binary_semaphore turn(0);
    std::latch done(argc + 1);
    std::barrier meeting(2);
    std::jthread other([&] {
        stage.wait(0);
        set<<<1, 1>>>(flag);
        turn.release();
        meeting.arrive_and_wait();
        done.count_down();
    });
    wait<<<1, 1>>>(flag);
    stage = 1;
    stage.notify_one();
    turn.acquire();
    meeting.arrive_and_wait();
    done.arrive_and_wait();
}
END
diagnose --json -std=c++20 --default-stream per-thread modern.cu </dev/null
json "C++20's waits work, and each thread has its own default stream" '[.verdict, .findings[].kind] - ["data-race"]' '["pass","stream-wait"]'
diagnose --json -std=c++20 --default-stream per-thread modern.cu -- one-more </dev/null
json "a latch that is never opened is named" '.findings[0] | [.kind, .locations[0].line]' '["missed-signal",30]'

mkdir elsewhere answer
echo 'secret_name.lock();' >elsewhere/reference.cu
cat >answer/callback-lock.cu <<END
#include <mutex>
void scramble_message(const unsigned *, int, unsigned, unsigned *, unsigned *) {
    std::mutex first, second;
    first.lock();
#line 1 "$TMP/elsewhere/reference.cu"
    second.lock();
    second.lock();
}
END
run tutor check callback-lock --backend sim --workspace workspace --file answer/callback-lock.cu
has "a lesson's file may name another with #line" "$out" host-deadlock
lacks "but no name is taken from that" "$out" secret_name
cp answer/callback-lock.cu elsewhere/
run tutor check callback-lock --backend sim --workspace workspace --file elsewhere/callback-lock.cu
has "unless it lies beside the learner's own" "$out" secret_name
