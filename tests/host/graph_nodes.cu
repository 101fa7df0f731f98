// Conditional nodes, graphs that are read back and edited, and copies in three dimensions. Each scenario
// checks what its calls return, so tests/gpu/scenarios.sh can run it too.
#include "graphs.h"

#if CUDART_VERSION >= 13000
#define NO_DATA nullptr,
#define NO_INDEX
#else
#define NO_DATA
#define NO_INDEX nullptr,
#endif

using Handle = cudaGraphConditionalHandle;

__global__ void add(int *cell, int term) {
    *cell += term; // @body_races_with_a_branch
}

__global__ void choose(Handle handle, unsigned value) {
    cudaGraphSetConditional(handle, value);
}

__global__ void count_to(Handle handle, int *cell, int period) {
    cudaGraphSetConditional(handle, ++*cell % period != 0);
}

__global__ void await(int *flag) {
    while (!atomicAdd(flag, 0)) continue; // @body_waits_for_a_later_node
}

static cudaGraph_t graph;
static cudaGraphNode_t node;

static void start() {
    prepare();
    OK(cudaGraphCreate(&graph, 0));
}

static Handle handle_for(cudaGraph_t owner, unsigned initial, unsigned flags = cudaGraphCondAssignDefault) {
    Handle handle;
    OK(cudaGraphConditionalHandleCreate(&handle, owner, initial, flags));
    return handle;
}

static cudaGraph_t *conditional(cudaGraph_t owner, Handle handle, cudaGraphConditionalNodeType type,
                                unsigned size = 1, cudaError_t expected = cudaSuccess) {
    cudaGraphNodeParams params = {cudaGraphNodeTypeConditional};
    params.conditional = {handle, type, size};
    REQUIRE(cudaGraphAddNode(&node, owner, nullptr, NO_DATA 0, &params) == expected);
    return params.conditional.phGraph_out;
}

template <typename Work> static void record(cudaGraph_t into, Work work, cudaGraphNode_t after = nullptr) {
    OK(cudaStreamBeginCaptureToGraph(origin, into, &after, nullptr, after != nullptr,
                                     cudaStreamCaptureModeGlobal));
    work();
    REQUIRE(end() == into);
}

static void adding(cudaGraph_t into, int index, int term, cudaGraphNode_t after = nullptr) {
    record(
        into, [=] { add<<<1, 1, 0, origin>>>(cells + index, term); }, after);
}

static cudaGraphExec_t launch(int times = 1) {
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, graph));
    while (times--) OK(cudaGraphLaunch(executable, origin));
    return executable;
}

static cudaGraphNode_t only_node(cudaGraph_t of) {
    size_t count = 2;
    cudaGraphNode_t nodes[2];
    OK(cudaGraphGetNodes(of, nodes, &count));
    REQUIRE(count == 1 && !nodes[1]);
    return nodes[0];
}

// expect: pass
SCENARIO(loop_is_followed_by_all_its_passes) {
    start();
    Handle handle = handle_for(graph, 1);
    record(*conditional(graph, handle, cudaGraphCondTypeWhile), [=] {
        follow(side, origin);
        add<<<1, 1, 0, side>>>(cells + 1, 10);
        count_to<<<1, 1, 0, origin>>>(handle, cells, 5);
        follow(origin, side);
    });
    adding(graph, 1, 1, node);
    OK(cudaGraphExecDestroy(launch(2)));
    follow(side, origin);
    add<<<1, 1, 0, side>>>(cells, 100);
    REQUIRE(cell(0) == 110 && cell(1) == 102);
}

// expect: pass
SCENARIO(branches_and_switches) {
    start();
    for (unsigned value = 0; value < 4; value++) {
        OK(cudaGraphCreate(&graph, 0));
        cudaGraph_t *arms = conditional(graph, handle_for(graph, value), cudaGraphCondTypeIf, 2);
        adding(arms[0], 0, 1);
        adding(arms[1], 0, 10);
        arms = conditional(graph, handle_for(graph, value), cudaGraphCondTypeSwitch, 3);
        for (int arm = 0; arm < 3; arm++) adding(arms[arm], 1, 1 << 4 * arm);
        launch();
    }
    REQUIRE(cell(0) == 13 && cell(1) == 0x111);
}

// expect: pass
SCENARIO(default_is_given_once_a_launch) {
    start();
    Handle outer = handle_for(graph, 1);
    cudaGraph_t body = *conditional(graph, outer, cudaGraphCondTypeWhile);
    Handle inner = handle_for(body, 1);
    record(*conditional(body, inner, cudaGraphCondTypeIf), [=] {
        add<<<1, 1, 0, origin>>>(cells + 1, 1);
        choose<<<1, 1, 0, origin>>>(inner, 0);
    });
    record(
        body, [=] { count_to<<<1, 1, 0, origin>>>(outer, cells, 3); }, node);
    launch(2);
    REQUIRE(cell(0) == 6 && cell(1) == 2);
}

// expect: pass
SCENARIO(condition_added_in_a_capture) {
    prepare(), begin();
    cudaStreamCaptureStatus status;
    OK(cudaStreamGetCaptureInfo(origin, &status, nullptr, &graph));
    Handle handle = handle_for(graph, 0, 0);
    choose<<<1, 1, 0, origin>>>(handle, 7);
    const cudaGraphNode_t *after;
    size_t count;
    OK(cudaStreamGetCaptureInfo(origin, &status, nullptr, &graph, &after, NO_DATA & count));
    REQUIRE(status == cudaStreamCaptureStatusActive && count == 1);
    cudaGraphNodeParams params = {cudaGraphNodeTypeConditional};
    params.conditional = {handle, cudaGraphCondTypeIf, 1};
    OK(cudaGraphAddNode(&node, graph, after, NO_DATA count, &params));
    OK(cudaStreamUpdateCaptureDependencies(origin, &node, NO_DATA 1, cudaStreamSetCaptureDependencies));
    add<<<1, 1, 0, origin>>>(cells, 1);
    end();
    adding(*params.conditional.phGraph_out, 0, 10);
    launch();
    REQUIRE(cell(0) == 11);
}

// expect: pass
SCENARIO(body_changed_between_launches) {
    start();
    cudaGraph_t body = *conditional(graph, handle_for(graph, 1), cudaGraphCondTypeIf);
    adding(body, 0, 1);
    cudaGraphExec_t executable = launch();
    cudaKernelNodeParams params;
    OK(cudaGraphKernelNodeGetParams(only_node(body), &params));
    REQUIRE(params.func == (void *)add && *(int **)params.kernelParams[0] == cells &&
            *(int *)params.kernelParams[1] == 1);
    int term = 10;
    void *arguments[] = {&cells, &term};
    params.kernelParams = arguments;
    OK(cudaGraphExecKernelNodeSetParams(executable, only_node(body), &params));
    OK(cudaGraphLaunch(executable, origin));
    OK(cudaGraphNodeSetEnabled(executable, only_node(body), 0));
    OK(cudaGraphLaunch(executable, origin));
    unsigned is_enabled = 1;
    OK(cudaGraphNodeGetEnabled(executable, only_node(body), &is_enabled));
    REQUIRE(cell(0) == 11 && !is_enabled);
}

// expect: fail data-race
SCENARIO(body_races_with_a_branch) {
    start();
    adding(*conditional(graph, handle_for(graph, 1), cudaGraphCondTypeIf), 0, 1);
    adding(graph, 0, 1);
    launch();
}

// expect: fail stream-wait waits for its body
SCENARIO(body_waits_for_a_later_node) {
    start();
    record(*conditional(graph, handle_for(graph, 1), cudaGraphCondTypeIf),
           [] { await<<<1, 1, 0, origin>>>(cells); });
    adding(graph, 0, 1, node);
    launch();
    cell(0);
}

// expect: inconclusive unsupported while node was still going round
SCENARIO(loop_never_ends) {
    start();
    conditional(graph, handle_for(graph, 1), cudaGraphCondTypeWhile);
    launch();
    cell(0);
}

// expect: fail api-misuse may hold only kernels
SCENARIO(host_function_in_a_body) {
    start();
    cudaHostNodeParams host = {double_it, pinned};
    OK(cudaGraphAddHostNode(&node, *conditional(graph, handle_for(graph, 1), cudaGraphCondTypeIf), nullptr, 0,
                            &host));
    cudaGraphExec_t executable;
    REQUIRE(cudaGraphInstantiate(&executable, graph) == cudaErrorInvalidValue); // @host_function_in_a_body
}

// expect: fail api-misuse belongs to another node
SCENARIO(handle_used_twice) {
    start();
    Handle handle = handle_for(graph, 1);
    conditional(graph, handle, cudaGraphCondTypeIf);
    conditional(graph, handle, cudaGraphCondTypeIf, 1, cudaErrorInvalidValue);
}

// expect: fail api-misuse cannot have 2 bodies
SCENARIO(loop_with_two_bodies) {
    start();
    conditional(graph, handle_for(graph, 1), cudaGraphCondTypeWhile, 2, cudaErrorInvalidValue);
}

// expect: fail api-misuse that no node uses
SCENARIO(handle_never_used) {
    start();
    handle_for(graph, 1);
    adding(graph, 0, 1);
    cudaGraphExec_t executable;
    REQUIRE(cudaGraphInstantiate(&executable, graph) == cudaErrorInvalidValue);
}

// expect: fail api-misuse cannot be cloned
SCENARIO(conditional_graph_copied) {
    start();
    cudaGraph_t other, body = *conditional(graph, handle_for(graph, 1), cudaGraphCondTypeIf);
    cudaGraphExec_t second;
    REQUIRE(cudaGraphClone(&other, graph) == cudaErrorNotSupported);
    OK(cudaGraphCreate(&other, 0));
    REQUIRE(cudaGraphAddChildGraphNode(&node, other, nullptr, 0, graph) == cudaErrorNotSupported);
    launch();
    REQUIRE(cudaGraphInstantiate(&second, graph) == cudaErrorNotSupported);
    REQUIRE(cudaGraphInstantiate(&second, body) == cudaErrorNotSupported);
    REQUIRE(cudaGraphDestroy(body) == cudaErrorInvalidValue);
}

// expect: pass
SCENARIO(capture_read_back) {
    prepare(), begin();
    int pageable = 0, *spare;
    OK(cudaMallocAsync(&spare, 4, origin));
    OK(cudaMemsetAsync(cells, 7, 16, origin));
    OK(cudaMemcpyAsync(&pageable, cells, 4, cudaMemcpyDeviceToHost, origin));
    OK(cudaLaunchHostFunc(origin, double_it, &pageable));
    OK(cudaFreeAsync(spare, origin));
    graph = end();
    cudaGraphNode_t nodes[5], starts[4], ends[4];
    size_t count = 1;
    OK(cudaGraphGetRootNodes(graph, nodes, &count));
    for (int i = 0; i < 4; i++) OK(cudaGraphNodeGetDependentNodes(nodes[i], nodes + i + 1, NO_DATA & count));
    OK(cudaGraphNodeGetDependencies(nodes[2], &node, NO_DATA & count));
    count = 4;
    OK(cudaGraphGetEdges(graph, starts, ends, NO_DATA & count));
    REQUIRE(node == nodes[1] && count == 4 && starts[3] == nodes[3] && ends[3] == nodes[4]);
    cudaGraphNodeType type,
        types[] = {cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemset, cudaGraphNodeTypeMemcpy,
                   cudaGraphNodeTypeHost, cudaGraphNodeTypeMemFree};
    for (int i = 0; i < 5; i++)
        REQUIRE(cudaGraphNodeGetType(nodes[i], &type) == cudaSuccess && type == types[i]);
    cudaMemAllocNodeParams allocation;
    cudaMemsetParams fill;
    cudaMemcpy3DParms copy;
    cudaHostNodeParams host;
    OK(cudaGraphMemAllocNodeGetParams(nodes[0], &allocation));
    OK(cudaGraphMemsetNodeGetParams(nodes[1], &fill));
    OK(cudaGraphMemcpyNodeGetParams(nodes[2], &copy));
    OK(cudaGraphHostNodeGetParams(nodes[3], &host));
    REQUIRE(allocation.dptr == spare && fill.value == 7 && fill.width == 16 && copy.extent.width == 4 &&
            copy.dstPtr.ptr == &pageable && host.fn == double_it);
    REQUIRE(cudaGraphHostNodeGetParams(nodes[1], &host) == cudaErrorInvalidValue);
    fill.value = 0x1234, fill.elementSize = 2, fill.width = 8;
    copy.srcPtr.ptr = cells + 3;
    OK(cudaGraphMemsetNodeSetParams(nodes[1], &fill));
    OK(cudaGraphMemcpyNodeSetParams(nodes[2], &copy));
    launch();
    OK(cudaStreamSynchronize(origin));
    REQUIRE(pageable == 0x24682468);
}

// expect: pass
SCENARIO(clone_and_child_edited) {
    start();
    adding(graph, 0, 1);
    cudaGraphNode_t first = only_node(graph), second, child;
    cudaGraph_t clone, inner;
    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphNodeFindInClone(&node, first, clone));
    REQUIRE(node == only_node(clone));
    OK(cudaGraphAddEmptyNode(&second, graph, &first, 1));
    OK(cudaGraphAddChildGraphNode(&child, graph, &second, 1, clone));
    OK(cudaGraphRemoveDependencies(graph, &first, &second, NO_DATA 1));
    OK(cudaGraphAddDependencies(graph, &child, &first, NO_DATA 1));
    OK(cudaGraphDestroyNode(second));
    cudaGraphExec_t before = launch(0);
    OK(cudaGraphChildGraphNodeGetGraph(child, &inner));
    adding(inner, 0, 10, only_node(inner));
    launch();
    OK(cudaGraphLaunch(before, origin));
    REQUIRE(cell(0) == 14);
}

// expect: pass
SCENARIO(node_stays_cooperative) {
    start();
    adding(graph, 0, 1);
    cudaLaunchAttributeValue value = {};
    cudaKernelNodeParams params;
    value.cooperative = 1;
    OK(cudaGraphKernelNodeSetAttribute(only_node(graph), cudaLaunchAttributeCooperative, &value));
    OK(cudaGraphKernelNodeGetParams(only_node(graph), &params));
    OK(cudaGraphKernelNodeSetParams(only_node(graph), &params));
    value.cooperative = 0;
    OK(cudaGraphKernelNodeGetAttribute(only_node(graph), cudaLaunchAttributeCooperative, &value));
    launch();
    REQUIRE(value.cooperative && cell(0) == 1);
}

// expect: pass
SCENARIO(thread_relaxes_its_capture) {
    prepare(), begin();
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    OK(cudaMalloc(&cells, 4));
    REQUIRE(mode == cudaStreamCaptureModeGlobal);
    end();
}

static char block[3][4][5];

static cudaMemcpy3DParms into_volume(cudaExtent extent) {
    cudaMemcpy3DParms copy = {};
    OK(cudaMalloc3D(&copy.dstPtr, {5, 4, 3}));
    copy.srcPtr = make_cudaPitchedPtr(block, 5, 5, 4);
    copy.extent = extent;
    copy.kind = cudaMemcpyDefault;
    return copy;
}

// expect: pass
SCENARIO(box_copied_there_and_back) {
    prepare();
    for (int i = 0; i < 60; i++) block[i / 20][i / 5 % 4][i % 5] = i;
    cudaMemcpy3DParms there = into_volume({2, 2, 2}), back = there;
    there.srcPos = {1, 2, 1}, there.dstPos = {3, 1, 0};
    back.srcPtr = there.dstPtr, back.dstPtr = there.srcPtr, back.extent = {5, 3, 3};
    OK(cudaMemset3D(there.dstPtr, 99, {5, 3, 3}));
    OK(cudaMemcpy3D(&there));
    begin();
    OK(cudaMemcpy3DAsync(&back, origin));
    graph = end();
    launch();
    OK(cudaStreamSynchronize(origin));
    for (int i = 0; i < 60; i++) {
        int z = i / 20, y = i / 5 % 4, x = i % 5;
        REQUIRE(block[z][y][x] == (y == 3 ? i : z < 2 && y > 0 && x > 2 ? i + 23 : 99));
    }
}

// expect: fail api-misuse fewer rows than the height
SCENARIO(box_too_high) {
    cudaMemcpy3DParms copy = into_volume({5, 5, 2});
    REQUIRE(cudaMemcpy3D(&copy) == cudaErrorInvalidPitchValue); // @box_too_high
}

// expect: fail api-misuse the destination has
SCENARIO(box_too_deep) {
    cudaMemcpy3DParms copy = into_volume({5, 2, 4});
    REQUIRE(cudaMemcpy3D(&copy) == cudaErrorInvalidValue);
}

// expect: pass
SCENARIO(batch_of_copies) {
    prepare();
    pinned[0] = 3, pinned[1] = 4;
    void *to[] = {cells + 1, cells}, *from[] = {pinned, pinned + 1};
    size_t sizes[] = {4, 4}, first = 0;
    cudaMemcpyAttributes attributes = {cudaMemcpySrcAccessOrderStream};
    OK(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, NO_INDEX origin));
    REQUIRE(cell(0) == 4 && cell(1) == 3);
}

// expect: fail bad-access after it was freed
SCENARIO(graph_frees_too_soon) {
    prepare(), begin();
    int *spare;
    OK(cudaMallocAsync(&spare, 4, origin));
    OK(cudaMemsetAsync(spare, 0, 4, origin));
    OK(cudaFreeAsync(spare, origin)); // @graph_frees_too_soon
    add<<<1, 1, 0, origin>>>(spare, 1);
    graph = end();
    launch();
}

// expect: pass
SCENARIO(graph_memory_comes_back) {
    prepare(), begin();
    int *spare;
    OK(cudaMallocAsync(&spare, 4, origin));
    OK(cudaMemcpyAsync(spare, cells, 4, cudaMemcpyDefault, origin));
    add<<<1, 1, 0, origin>>>(spare, 1);
    graph = end();
    cudaGraphExec_t executable = launch(0);
    for (int i = 0; i < 2; i++) {
        OK(cudaGraphLaunch(executable, origin));
        OK(cudaMemcpyAsync(cells, spare, 4, cudaMemcpyDefault, origin));
        OK(cudaFreeAsync(spare, origin));
    }
    REQUIRE(cell(0) == 2);
}
