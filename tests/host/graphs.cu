// Stream capture and graphs. Each scenario checks what its calls return, so tests/gpu/scenarios.sh can run it
// too.
#include "graphs.h"

#include <thread>

__global__ void scale_and_add(int *cell, int factor, int term) {
    *cell = *cell * factor + term; // @branches_race
}

__global__ void add_two(const int *cells, int *sum) {
    *sum = cells[0] + cells[1];
}

__global__ void await(int *flag) {
    while (!atomicAdd(flag, 0)) continue; // @waits_for_a_later_node
}

// expect: pass
SCENARIO(chain_launched_thrice) {
    prepare();
    begin();
    cudaStreamCaptureStatus capturing;
    OK(cudaStreamIsCapturing(origin, &capturing));
    REQUIRE(capturing == cudaStreamCaptureStatusActive);
    scale_and_add<<<1, 1, 0, origin>>>(cells, 1, 1);
    OK(cudaMemcpyAsync(pinned, cells, sizeof(int), cudaMemcpyDeviceToHost, origin));
    OK(cudaLaunchHostFunc(origin, double_it, pinned));
    OK(cudaMemcpyAsync(cells, pinned, sizeof(int), cudaMemcpyHostToDevice, origin));
    cudaGraphExec_t executable = instantiate(end());
    REQUIRE(cell(0) == 0);
    for (cudaStream_t stream : {origin, side, cudaStream_t{}}) OK(cudaGraphLaunch(executable, stream));
    OK(cudaGraphExecDestroy(executable));
    REQUIRE(cell(0) == 14);
}

// expect: pass
SCENARIO(fork_and_join) {
    prepare();
    begin();
    OK(cudaMemsetAsync(cells, 0, 2 * sizeof(int), origin));
    follow(side, origin);
    scale_and_add<<<1, 1, 0, origin>>>(cells, 1, 3);
    scale_and_add<<<1, 1, 0, side>>>(cells + 1, 1, 4);
    follow(origin, side);
    add_two<<<1, 1, 0, origin>>>(cells, cells + 2);
    cudaGraphExec_t executable = instantiate(end());
    for (int i = 0; i < 2; i++) OK(cudaGraphLaunch(executable, side));
    REQUIRE(cell(2) == 7);
}

// expect: pass
SCENARIO(external_event) {
    prepare(), begin();
    scale_and_add<<<1, 1, 0, origin>>>(cells, 1, 3);
    OK(cudaEventRecordWithFlags(event, origin, cudaEventRecordExternal));
    OK(cudaGraphLaunch(instantiate(end()), origin));
    OK(cudaStreamWaitEvent(side, event));
    scale_and_add<<<1, 1, 0, side>>>(cells, 2, 0);
    REQUIRE(cell(0) == 6);
}

// expect: pass
SCENARIO(allocated_in_a_capture) {
    prepare(), begin();
    int *pair;
    OK(cudaMallocAsync(&pair, 2 * sizeof *pair, origin));
    OK(cudaMemsetAsync(pair, 1, 2 * sizeof *pair, origin));
    add_two<<<1, 1, 0, origin>>>(pair, cells);
    OK(cudaFreeAsync(pair, origin));
    cudaGraphExec_t executable = instantiate(end());
    for (int i = 0; i < 2; i++) OK(cudaGraphLaunch(executable, origin));
    REQUIRE(cell(0) == 0x02020202);
}

// expect: fail data-race
SCENARIO(branches_race) {
    prepare();
    begin();
    follow(side, origin);
    for (cudaStream_t stream : {origin, side}) scale_and_add<<<1, 1, 0, stream>>>(cells, 1, 1);
    follow(origin, side);
    OK(cudaGraphLaunch(instantiate(end()), origin));
}

// expect: fail stream-wait
SCENARIO(waits_for_a_later_node) {
    prepare();
    begin();
    await<<<1, 1, 0, origin>>>(cells);
    scale_and_add<<<1, 1, 0, origin>>>(cells, 1, 1); // @waits_for_a_later_node
    OK(cudaGraphLaunch(instantiate(end()), origin));
    OK(cudaDeviceSynchronize());
}

// expect: pass
SCENARIO(built_node_by_node) {
    prepare();
    cudaGraph_t graph;
    cudaGraphNode_t fill, kernel, copy, host, empty, back;
    int factor = 2, term = 7;
    void *arguments[] = {&cells, &factor, &term};
    cudaKernelNodeParams launch = {(void *)scale_and_add, 1, 1, 0, arguments, nullptr};
    cudaMemsetParams ones = {cells, 0, ~0u, 4, 1, 1};
    cudaHostNodeParams doubling = {double_it, pinned};
    cudaMemcpy3DParms upload = {};
    upload.srcPtr = {pinned, 4, 1, 1}, upload.dstPtr = {cells, 16, 4, 1}, upload.dstPos = {4, 0, 0};
    upload.extent = {4, 1, 1}, upload.kind = cudaMemcpyHostToDevice;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddKernelNode(&kernel, graph, nullptr, 0, &launch));
    OK(cudaGraphAddMemcpyNode1D(&copy, graph, &kernel, 1, pinned, cells, 4, cudaMemcpyDeviceToHost));
    OK(cudaGraphAddHostNode(&host, graph, &copy, 1, &doubling));
    OK(cudaGraphAddEmptyNode(&empty, graph, &host, 1));
    OK(cudaGraphAddMemcpyNode(&back, graph, &empty, 1, &upload));
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &ones));
#if CUDART_VERSION < 13000
    OK(cudaGraphAddDependencies(graph, &fill, &kernel, 1));
#else
    OK(cudaGraphAddDependencies(graph, &fill, &kernel, nullptr, 1));
#endif
    size_t count = 0;
    OK(cudaGraphGetNodes(graph, nullptr, &count));
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, graph));
    OK(cudaGraphLaunch(executable, origin));
    REQUIRE(count == 6 && cell(1) == 10);
    term = 9;
    OK(cudaGraphExecKernelNodeSetParams(executable, kernel, &launch));
    OK(cudaGraphLaunch(executable, origin));
    REQUIRE(cell(1) == 14);
}

static cudaGraph_t steps(int count, int term) {
    begin();
    while (count--) scale_and_add<<<1, 1, 0, origin>>>(cells, 1, term);
    return end();
}

// expect: pass
SCENARIO(updated) {
    prepare();
    cudaGraphExec_t executable = instantiate(steps(2, 1));
    cudaGraphExecUpdateResultInfo result;
    OK(cudaGraphLaunch(executable, origin));
    OK(cudaGraphExecUpdate(executable, steps(2, 10), &result));
    OK(cudaGraphLaunch(executable, origin));
    REQUIRE(cell(0) == 22);
    REQUIRE(cudaGraphExecUpdate(executable, steps(3, 1), &result) == cudaErrorGraphExecUpdateFailure);
    REQUIRE(result.result == cudaGraphExecUpdateErrorTopologyChanged);
}

// expect: pass
SCENARIO(children_and_events) {
    prepare();
    cudaGraph_t parent, child = steps(2, 3);
    cudaGraphNode_t first, second, record;
    OK(cudaGraphCreate(&parent, 0));
    OK(cudaGraphAddChildGraphNode(&first, parent, nullptr, 0, child));
    OK(cudaGraphAddChildGraphNode(&second, parent, &first, 1, child));
    OK(cudaGraphAddEventRecordNode(&record, parent, &second, 1, event));
    OK(cudaGraphDestroy(child));
    cudaGraphExec_t executable;
    cudaGraphInstantiateParams parameters = {};
    OK(cudaGraphInstantiateWithParams(&executable, parent, &parameters));
    OK(cudaGraphExecChildGraphNodeSetParams(executable, second, steps(2, 10)));
    OK(cudaGraphLaunch(executable, origin));
    OK(cudaGraphCreate(&parent, 0));
    OK(cudaGraphAddEventWaitNode(&first, parent, nullptr, 0, event));
    OK(cudaGraphAddChildGraphNode(&second, parent, &first, 1, steps(1, 100)));
    OK(cudaGraphLaunch(instantiate(parent), side));
    REQUIRE(cell(0) == 126);
}

// expect: fail data-race
SCENARIO(children_race) {
    prepare();
    cudaGraph_t parent;
    cudaGraphNode_t node;
    OK(cudaGraphCreate(&parent, 0));
    for (int term : {1, 2}) OK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, steps(1, term)));
    OK(cudaGraphLaunch(instantiate(parent), origin));
}

// expect: pass
SCENARIO(pageable_memory_is_copied_at_each_launch) {
    prepare(), begin();
    int in = 0, out = 0;
    OK(cudaMemcpyAsync(cells, &in, sizeof in, cudaMemcpyHostToDevice, origin));
    scale_and_add<<<1, 1, 0, origin>>>(cells, 3, 1);
    OK(cudaMemcpyAsync(&out, cells, sizeof out, cudaMemcpyDeviceToHost, origin));
    cudaGraphExec_t executable = instantiate(end());
    for (in = 1; in < 3; in++) {
        OK(cudaGraphLaunch(executable, origin));
        OK(cudaStreamSynchronize(origin));
        REQUIRE(out == 3 * in + 1);
    }
}

__device__ int symbol[2];

// expect: pass
SCENARIO(nodes_for_memory_and_symbols) {
    prepare();
    cudaGraph_t graph;
    cudaGraphNode_t nodes[5];
    cudaMemAllocNodeParams allocation = {};
    allocation.poolProps.allocType = cudaMemAllocationTypePinned;
    allocation.poolProps.location.type = cudaMemLocationTypeDevice;
    allocation.bytesize = 4;
    int in = 41;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphAddMemAllocNode(nodes, graph, nullptr, 0, &allocation));
    void *spare = allocation.dptr;
    OK(cudaGraphAddMemcpyNodeToSymbol(nodes + 1, graph, nodes, 1, symbol, &in, 4, 4, cudaMemcpyHostToDevice));
    OK(cudaGraphAddMemcpyNodeFromSymbol(nodes + 2, graph, nodes + 1, 1, spare, symbol, 4, 4,
                                        cudaMemcpyDeviceToDevice));
    OK(cudaGraphAddMemcpyNode1D(nodes + 3, graph, nodes + 2, 1, cells, spare, 4, cudaMemcpyDeviceToDevice));
    OK(cudaGraphAddMemFreeNode(nodes + 4, graph, nodes + 3, 1, spare));
    OK(cudaGraphLaunch(instantiate(graph), origin));
    REQUIRE(cell(0) == 41);
}

// expect: pass
SCENARIO(own_pool_and_peer_copy) {
    prepare();
    cudaMemPool_t pool;
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    int *spare;
    unsigned long long ids[2];
    OK(cudaMemPoolCreate(&pool, &properties));
    OK(cudaMallocFromPoolAsync(&spare, 4, pool, origin));
    OK(cudaMemsetAsync(spare, 1, 4, origin));
    OK(cudaMemcpyPeerAsync(cells, 0, spare, 0, 4, origin));
    OK(cudaFreeAsync(spare, origin));
    OK(cudaStreamGetId(origin, ids));
    OK(cudaStreamGetId(side, ids + 1));
    REQUIRE(cell(0) == 0x01010101 && ids[0] != ids[1]);
    OK(cudaMemPoolDestroy(pool));
}

// expect: pass
SCENARIO(allowed_beside_a_capture) {
    prepare();
    cudaStream_t apart;
    OK(cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking));
    OK(cudaStreamBeginCapture(apart, cudaStreamCaptureModeRelaxed));
    int *more;
    OK(cudaMalloc(&more, 4));
    OK(cudaFree(more));
    scale_and_add<<<1, 1>>>(cells, 1, 5);
    REQUIRE(cell(0) == 5);
    cudaGraph_t graph;
    OK(cudaStreamEndCapture(apart, &graph));
    OK(cudaGraphLaunch(instantiate(graph), apart));
}

// expect: fail api-misuse cannot be captured
SCENARIO(default_stream_captured) {
    REQUIRE(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal) == cudaErrorStreamCaptureUnsupported);
}

// expect: fail api-misuse cannot be waited for
SCENARIO(stream_waited_for) {
    prepare(), begin();
    REQUIRE(cudaStreamSynchronize(origin) == cudaErrorStreamCaptureUnsupported); // @stream_waited_for
}

// expect: fail api-misuse not allowed while
SCENARIO(device_waited_for) {
    prepare(), begin();
    REQUIRE(cudaDeviceSynchronize() == cudaErrorStreamCaptureUnsupported);
}

// expect: fail api-misuse not allowed while
SCENARIO(allocates) {
    prepare(), begin();
    REQUIRE(cudaMalloc(&cells, 4) == cudaErrorStreamCaptureUnsupported);
}

// expect: fail api-misuse default stream would have to wait
SCENARIO(default_stream_used) {
    prepare(), begin();
    REQUIRE(cudaMemsetAsync(cells, 0, 4) == cudaErrorStreamCaptureImplicit);
}

// expect: fail api-misuse never happens
SCENARIO(event_waited_for) {
    prepare(), begin();
    OK(cudaEventRecord(event, origin));
    REQUIRE(cudaEventSynchronize(event) == cudaErrorCapturedEvent);
}

// expect: fail api-misuse outside the capture
SCENARIO(earlier_event) {
    prepare();
    OK(cudaEventRecord(event, side));
    begin();
    REQUIRE(cudaStreamWaitEvent(origin, event) == cudaErrorStreamCaptureIsolation);
}

// expect: fail api-misuse has not waited for its last work
SCENARIO(never_joined) {
    prepare(), begin();
    follow(side, origin);
    scale_and_add<<<1, 1, 0, side>>>(cells, 1, 1);
    cudaGraph_t graph;
    REQUIRE(cudaStreamEndCapture(origin, &graph) == cudaErrorStreamCaptureUnjoined);
}

// expect: fail api-misuse not allowed while
SCENARIO(other_stream_waited_for) {
    prepare(), begin();
    REQUIRE(cudaStreamSynchronize(side) == cudaErrorStreamCaptureUnsupported);
}

// expect: fail api-misuse in the global mode
SCENARIO(other_thread_allocates) {
    prepare(), begin();
    std::thread([] { REQUIRE(cudaMalloc(&cells, 4) == cudaErrorStreamCaptureUnsupported); }).join();
}

// expect: fail api-misuse while the main thread captures a stream
SCENARIO(other_thread_waits_for_the_device) {
    prepare();
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeRelaxed));
    std::thread([] { REQUIRE(cudaDeviceSynchronize() == cudaErrorStreamCaptureUnsupported); }).join();
}

// expect: pass
SCENARIO(other_thread_is_left_free) {
    prepare();
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeThreadLocal));
    std::thread([] {
        OK(cudaStreamSynchronize(side));
        OK(cudaFree(cells));
    }).join();
    end();
}
