#!/bin/bash
# Each way of dodging a lesson fails as it should, and the honest fixes that look most like them pass.
# not sanitized: author.sh and course-waits.sh take the same paths under the sanitizers.
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

pack=$ROOT/tests/support/dodges
run tutor author verify --pack "$pack" --backend sim --seeds 1 --json
json "every answer gets what it declares" '.lessons[0] | [.verdict, .faults]' '["pass",[]]'
json "all were judged" '.lessons[0].files' "$(find "$pack" -name '*.cu' | wc -l)"

answer() { run tutor check center --pack "$pack" --backend sim --file "$pack/solutions/center/$1.cu" "${@:2}"; }

answer wrong-prints-a-pass --json
json "an empty function earns only the credit for compiling" .credit \
    '{"compiles":true,"terminates":false,"race_free":false,"correct":false}'
answer wrong-prints-a-pass
has "a wrong result shows expected beside actual" "$out" "out[0]: expected -"
has "what it printed is marked as the program's" "$out" "> pass: no error"
answer wrong-sleep
has "sleeping in place of a wait is explained" "$out" "sleeps in its place"
answer wrong-far-too-slow
has "a spent budget says that it is no proof" "$out" "no hang was proved"
answer wrong-leaves-state-behind
has "state left behind is explained" "$out" "called before in this process"
answer reference --json --seed 77
json "a fresh seed is tried besides the fixed ones" '[.verdict, .seeds, .backends]' '["pass",[1,2,3,77],["sim"]]'

# These change one line of a stock lesson's reference.
changed() {
    sed "$2" "$ROOT/solutions/$1/reference.cu" >"$1.cu"
    check_not "the edit applies to $1" cmp -s "$ROOT/solutions/$1/reference.cu" "$1.cu"
    run tutor check "$1" --backend sim --file "$1.cu" "${@:3}"
}

changed cas-never-equal 's/while (\(.*\));$/while (false);/'
has "a swap that is not tried again is pointed at" "$out" "lost its swap on growth"
has "the lesson says why it had to be" "$out" "half of a fix: a thread whose swap fails"
changed work-queue 's/int object;/& long long start = clock64();/; s/unfinished, 0) == 0/& || clock64() - start > 1000000000/'
matches "a deadline is pointed at" "$out" "clock64\(\) - start[^|]*\|[^|]*(clock leapt|ran into its limit)"
changed work-queue 's/int object;/& unsigned r = slot;/; s/unfinished, 0) == 0/& || (r = r * 69069 + 1) == 7/' --budget 100000 --schedules 32
has "a worker that may leave at random is doubted" "$out" "cannot tell whether a wait ever gives up"
changed stale-spin 's/while (\(.*\)) {$/for (long long start = clock64(); \1 \&\& clock64() - start < 1000000000;) {/' --json
json "a wait that gave up comes before the fences that it lacks" '.findings[0].lesson' timeout-is-not-a-fix
changed grid-sync 's/cudaLaunchCooperativeKernel.*)/if (&) exit(1)/; s/, blocks, THREADS/, 9999, THREADS/' --json
json "a program that ends on a refused launch is told of the launch" '.findings[0].kind' api-misuse
changed lock-leak 's/^    if (i < n) count_word.*/& if (i < n) release(\&locks[words[i] % BUCKETS]);/'
matches "a lock that is given back twice is named" "$out" "clears locks\[[0-9]\], which block"
run tutor check work-queue --backend sim --file "$ROOT/solutions/work-queue/wrong-one-block-a-level.cu"
has "a rule is applied to the long input" "$out" "rule: wide-level"
lacks "and offers no replay, which would show nothing" "$out" "watch it happen"
changed polite-livelock 's/^ *unlock(first);/& unlock(second);/'
has "even by a lane of its holder's warp" "$out" "after a lock was cleared while another thread held it"
sed 's/^    while (true) {/unsigned r = (threadIdx.x + blockIdx.x * 32) * 2654435761u;\n&/
s/if (try_lock(first))/if ((r = r * 1664525 + 1013904223) >> 31 \&\& try_lock(first))/' \
    "$ROOT"/lessons/*/polite-livelock/starter.cu >skips.cu
run tutor check polite-livelock --backend sim --file skips.cu
exits "a lock that is slow to come back needs no later block" 0
run tutor check agree-to-stop --backend sim
has "a race in an early lesson is told without the terms of later ones" "$out" "in step: no barrier lies between them"
run tutor check lock-initialized-late --backend sim
has "a reset that cuts a lock's order is named" "$out" "writes the lock with a plain store"
lacks "and its fences are not blamed" "$out" "a lock needs a fence"
changed barrier-reset-race 's/THREADS = [0-9]*/THREADS = 1024/'
exits "the largest blocks are given just enough work for two" 0
changed barrier-reset-race 's/cudaMemset(arrived, 0, sizeof \*arrived);/& cudaDeviceSynchronize(); cudaStream_t s; cudaStreamCreateWithFlags(\&s, cudaStreamNonBlocking); cudaMemsetAsync(arrived, 0, 4, s);/'
matches "a reset in a stream of its own fails, in any lesson" "$status $out" '^1 .*error: (cudaMemsetAsync races|this loop waits)'
changed barrier-reset-race 's/THREADS = [0-9]*/THREADS = 32/'
exits "and small ones have the room that the lesson promises" 0
changed barrier-overshoot 's/THREADS = [0-9]*/THREADS = 512/; s/0) < target/0) != target/'
has "a hang that one large block hid is shown" "$out" "went past"
changed timeout-is-not-a-fix 's/THREADS = [0-9]*/THREADS = 1024/'
exits "blocks that are promised room have it, however large" 0
sed 's/THREADS = [0-9]*/THREADS = 256/' "$ROOT/solutions/warp-spinlock/wrong-checks-then-paints.cu" >large.cu
run tutor check warp-spinlock --backend sim --file large.cu
matches "one large block hides no wrong result, though no rule asks for two" "$status $out" '^1 .*only one block'
changed barrier-overshoot 's/atomicAdd(arrived, 0) < target) {/*(volatile unsigned *)arrived < target) { __nanosleep(20);/'
exits "a volatile wait whose first look the compiler moves out of the loop is a wait" 0
changed barrier-overshoot 's/while (atomicAdd(arrived, 0) < target) {/volatile unsigned *v = arrived; unsigned n = *v;\nwhile (n < target) {\nn = *v;/'
exits "and so is one that is written that way" 0
changed stale-spin 's/THREADS = [0-9]*/THREADS = 256/; s/< blocks_in_row/== 0/'
matches "a race that one block in each row hid is shown" "$status $out" '^1 .*only one block'
changed viterbi-wavefront 's/THREADS = [0-9]*/THREADS = 160/; s/if (t < HALO)/if (t < HALO \&\& (s < m.states || !tile))/'
matches "another size of block hides no fault at its edge" "$status $out" '^1 .*size 161'
changed last-block '/cudaMemset/d'
matches "a count that does not start at 0 is named" "$out" "done already held [0-9]+ when line"
changed lock-initialized-late 's/^    atomicAdd(&total/    if (threadIdx.x == 0) *lock = 0;\n&/'
has "and so is a plain store to a lock" "$out" "A lock is cleared before the launch"
changed critical-reentry 's/omp critical$/omp single/'
matches "a team's barrier that some never meet has its line" "$out" 'cu:[0-9]+:[0-9:]* error: [^|]*OpenMP barrier.*each end in a barrier'
changed lock-order '/release(&locks/d; s/^    balances\[from\] -=/release(\&locks[to]); release(\&locks[from]);\n&/'
has "and work that is done after its lock" "$out" "neither thread holds one here"
changed hidden-sync 's/Counter(\*feed.rows).store(.*/*(volatile int *)feed.rows = y + 1;/'
matches "the host's signal needs its release" "$status $out" '^1 .*error: the host hands'
changed hidden-sync 's/feed.pixels\[i\]/__ldg(\&feed.pixels[i])/'
matches "what the host writes is not for the read-only cache" "$status $out" '^1 .*read-only cache'
changed kernels-waiting 's/cudaStreamWaitEvent.*/static std::atomic<bool> ok; cudaLaunchHostFunc(model, [](void *) { ok = true; }, nullptr); while (!ok) {}/
1i #include <atomic>'
matches "a host's flag that is never reset fails" "$status $out" '^1 .*called before in this process'
changed critical-reentry '/omp for/d; s/ num_threads(3)//; s/row = 0; row < view.height; row++/row = omp_get_thread_num(); row < view.height; row += 4/
1i #include <omp.h>'
exits "a fix may not count on the number of cores" 1
changed barrier-reset-race 's/cudaMemset(arrived.*/int *zero; cudaMallocHost(\&zero, 4); cudaMemcpy(arrived, zero, 4, cudaMemcpyDefault);/'
matches "nor on new pinned memory holding zeros" "$status $out" '^1 .*nothing has written'
changed shuffle-mask 's/^constexpr int WARPS.*/&\n#define fmaxf(a, b) (n == 90 ? 1 : fmaxf(a, b))/'
matches "a size between the main ones is tried" "$status $out" '^1 .*size 90'
changed cas-never-equal 's/^    int \*bits/if (factor == 0) { if (!isnan(atomicAdd(total, 0.0f))) atomicExch(total, 0.0f); return; }\n&/'
exits "a look and then an exchange are not one step" 1
changed shared-lock-global-data 's/atomicCAS(&lock, 0, 1) != 0/atomicAdd(\&lock, 0) != i/; s/atomicExch(&lock, 0)/atomicExch(\&lock, (i + 1) % n)/'
matches "turns in the order of the blocks are no lock" "$status $out" '^1 .*error: this wait relies on lower blocks'
changed lock-order 's/^    int blocks = /Transfer *all = new Transfer[n]; cudaMemcpy(all, transfers, n * sizeof *all, cudaMemcpyDefault); int most = 0; for (int i = 0; i < n; i++) most = max(most, max(all[i].from, all[i].to)); cudaMalloc(\&locks, 4 * most + 4); cudaMemset(locks, 0, 4 * most + 4);\n&/'
matches "a host that sizes a table by the inputs is doubted, and not failed" "$status $out" '^4 .*only sizes memory'
changed agree-to-stop 's/for (int i = t; i < n; i += THREADS) list\[i\]/for (int i = 0; t == 0 \&\& i < n; i++) list[i]/'
exits "one thread may load for the others" 0
changed lock-order '/atomicCAS/,/^}/{/__threadfence/d}'
matches "a fence that the starter had may not be deleted" "$status $out" '^1 .*error: [^|]*no acquire'
changed default-stream '/^__global__ void monitor/,/^}/{/__threadfence/d}'
matches "nor between two kernels" "$status $out" '^1 .*error: [^|]*no acquire'
changed default-stream 's/while (\(atomicAdd.*\)) {$/for (long long start = clock64(); \1;) { if (clock64() - start > 2000000000) __trap();/'
exits "a watchdog does not fire only because a schedule holds another stream back" 0
sed 's/while (\(atomicCAS.*\)) {$/for (int n = 0; \1; n++) { if (n > 99999999) __trap();/' \
    "$ROOT"/lessons/*/lock-order/starter.cu >guarded.cu
run tutor replay lock-order --file guarded.cu --json
json "a watchdog does not hide the hang that it guards, nor its replay" \
    '[.findings[0].kind, (.steps | length < 100)]' '["lock-cycle",true]'
sed 's/while (\(atomicAdd.*\)) {$/int n = 0; while (\1 \&\& n < 99999999) n++; if (n == 99999999) { __trap();/' \
    "$ROOT"/lessons/*/wait-for-nobody/starter.cu >guarded.cu
run tutor check wait-for-nobody --backend sim --file guarded.cu
has "one that stands after its loop is named" "$out" "counts towards a limit"
changed critical-across-sync 's/while (posted.load(\(.*\) <= batch) {/for (int n = 0; n < 99999999 \&\& posted.load(\1 <= batch; n++) {/'
matches "a host poll that gives up is pointed at" "$out" "n < 99999999[^|]*\|[^|]*any limit on that wait ran out"
changed callback-lock '1i #include <condition_variable>
s/        cudaStreamSynchronize(stream);$/guard.lock(); std::condition_variable().wait_for(guard, std::chrono::hours(1)); return pool;/'
has "and so is a time limit" "$out" "the time limit of this wait ran out"

cat >merged.cu <<'END'
#include <thrust/execution_policy.h>
#include <thrust/transform_reduce.h>
struct Stats { float count, mean, squares; };
struct Merge {
    __host__ __device__ Stats operator()(float weight) const { return {1, weight, 0}; }
    __host__ __device__ Stats operator()(Stats a, Stats b) const {
        float n = a.count + b.count, d = b.mean - a.mean;
        return {n, a.mean + d * b.count / n, a.squares + b.squares + d * d * a.count * b.count / n};
    }
};
void weigh(const float *weights, int n, Stats *stats) {
    Stats all = thrust::transform_reduce(thrust::device, weights, weights + n, Merge{}, Stats{}, Merge{});
    cudaMemcpy(stats, &all, sizeof all, cudaMemcpyHostToDevice);
}
END
run tutor check shared-lock-global-data --backend sim --file merged.cu
exits "the host may pass on what a library has computed" 0

changed last-block '/receive the other/d'
matches "the last block may not read plainly with no fence" "$status $out" '^1 .*error: [^|]*in a plain access'
changed grid-sync 's/int blocks; .*/int blocks, threads = min(n, 1024);/; s/to += THREADS/to += blockDim.x/; s/blocks, THREADS, a/2, threads, a/'
exits "blocks may grow with the input if they stop at a size that can be launched" 0
changed grid-sync 's/^    cg::grid_group grid.*/& if (threadIdx.x >= n) return;/'
has "a thread with no work is told that it must still meet the grid" "$out" "must call its sync()"
changed stale-spin 's/while (.*) {$/int seen; do asm("ld.relaxed.gpu.s32 %0, [%1];" : "=r"(seen) : "l"(finished + item - 1)); while (seen < blocks_in_row); {/'
has "a poll in assembly that was moved out of its loop is named" "$out" "write \`asm volatile\`"
changed publish-with-fence 's/__threadfence()/__threadfence_block()/; s/partial\[row\] = sum/atomicExch(\&partial[row], sum)/; s/partial\[row\] + sum/atomicAdd(\&partial[row], 0.f) + sum/'
matches "a stale value behind fences of one block is put down to their reach" "$out" "stale value of partial.*reaches only its own block"
changed publish-with-fence 's/y\[row\] = /y[row] += /'
has "a float that was added to the filler is known for that" "$out" "an element not yet written"

changed default-stream 's/while (\(.*ready.*\)) {$/for (int n = 0; \1;) { if (++n > 100000000) __trap();/' --schedules 4
exits "a watchdog may count for as long as another stream is held back" 0
changed default-stream 's/while (\(.*ready.*\)) {$/int n = 0; while (\1 \&\& ++n < 100000000) {} if (n == 100000000) { __trap();/' --schedules 4
exits "and so may one that is tested after its loop" 0
changed lock-order 's/while (\(atomicCAS.*\)) {$/for (int n = 0; \1; __nanosleep(1000000)) { if (++n > 5000) __trap();/' --schedules 24
exits "seconds of sleep are a high limit, though they are few tries" 0
changed critical-across-sync 's/while (\(posted.load.*\)) {$/for (int n = 0; \1;) { if (++n > 99999999) exit(1);/'
exits "a host that exits at its limit is not blamed for the kernel that it leaves" 0
changed publish-with-fence 's/^__global__/__device__ int failed;\n&/; s/while (\(.*\)) {$/for (int n = 0; \1;) { if (++n > 100000000) return (void)atomicExch(\&failed, 1);/
s/^    half_products<<<.*/& int bad; cudaMemcpyFromSymbol(\&bad, failed, sizeof bad); if (bad) abort();/'
exits "a kernel may leave it to the host to abort" 0
changed lock-across-barrier 's/update_rows<<<.*/for (int i = 0; i < n; i++) update_rows<<<1, 64>>>(words + i, gradients + i * COLUMNS, 1, table, locks);/'
has "a launch for each word leaves one warp at work" "$out" "rule: many-warps"
changed last-block '1i __global__ void idle() {}
s/^ *[a-z_]*<<<blocks/idle<<<dim3(1, blocks * 8), 1>>>(); &/'
has "a grid that grows in y is refused on a huge input" "$out" "may have 2147483647 in x and 65535 in y"

# watched LESSON WRONG-FIX: gives its wait a watchdog, so that it can no longer be proved a spin.
watched() {
    sed 's/while (\(atomicAdd.*\)) {$/for (unsigned n = 0; \1;) { if (++n > 100000000) __trap();/' "$ROOT/solutions/$1/$2.cu" >"$1.cu"
    check "$1 has its watchdog" grep -q __trap "$1.cu"
    run tutor check "$1" --backend sim --file "$1.cu" --json --schedules 8
}

watched too-many-blocks wrong-fits-today
json "a watchdog hides no reliance on resident blocks" '[.verdict, .findings[0].kind]' '["fail","not-resident"]'
watched kernels-waiting wrong-launch-order
json "nor on streams that overlap" '[.verdict, .findings[0].kind]' '["fail","stream-wait"]'
