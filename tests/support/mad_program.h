/* A program that sends the host whatever a string of bytes suggests: mostly requests that are nearly right,
 * built from the handles and addresses that it has been given, and now and then nonsense. For the fuzzer and
 * the property test alike. */
#pragma once

#include "analysis/host.h"
#include "host/state.h"

/* `wait` spins on its argument, and `set` ends that. */
static const char MAD_PTX[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".global .align 4 .u32 plain;\n"
    ".global .attribute(.managed) .align 4 .u32 managed;\n"
    ".visible .entry wait(.param .u64 p) {\n.reg .b64 %a;\n.reg .b32 %v;\n.reg .pred %q;\n"
    "ld.param.u64 %a, [p];\nL: ld.volatile.global.u32 %v, [%a];\n"
    "setp.eq.u32 %q, %v, 0;\n@%q bra L;\nret;\n}\n"
    ".visible .entry set(.param .u64 p) {\n.reg .b64 %a;\n"
    "ld.param.u64 %a, [p];\nst.volatile.global.u32 [%a], 1;\nret;\n}\n";

typedef struct {
    const uint8_t *choices;
    size_t left;
    bool tame; /* it never sends what would end the run */
    const Host *host;
    GByteArray *pending;
    size_t sent;
    uint64_t heard; /* a hash of all replies */
} MadProgram;

static uint32_t mad_below(MadProgram *mad, uint32_t bound) {
    if (!mad->left) return 0;
    mad->left--;
    return *mad->choices++ % bound;
}

/* Sizes between these and the limits are right, and only slow. */
static uint64_t mad_number(MadProgram *mad) {
    static const uint64_t EDGES[] = {0,
                                     1,
                                     3,
                                     4096,
                                     70000,
                                     UINT32_MAX,
                                     UINT64_C(1) << 40,
                                     PROTOCOL_DEVICE_BASE,
                                     INT64_MAX,
                                     UINT64_MAX,
                                     PROTOCOL_REGISTERED,
                                     PTX_VARIABLE_BASE};
    return EDGES[mad_below(mad, G_N_ELEMENTS(EDGES))] + mad_below(mad, 3) - 1;
}

static uint64_t mad_or(MadProgram *mad, uint64_t sensible) {
    return mad->tame || mad_below(mad, 16) != 1 ? sensible : mad_number(mad);
}

static uint64_t mad_address(MadProgram *mad) {
    const AllocationView *view = device_allocation(host_device(mad->host), mad_below(mad, 6));
    return mad_or(mad, view && (view->is_variable || !mad->tame) ? view->base : PTX_VARIABLE_BASE);
}

/* A graph, or one of its nodes. */
static uint64_t mad_graph(MadProgram *mad) {
    return mad_or(mad, mad_below(mad, 4) * PROTOCOL_GRAPH_UNIT + mad_below(mad, 4));
}

static uint64_t mad_stream(MadProgram *mad) {
    if (!mad->tame && mad->host->graphs->len && mad_below(mad, 4) == 1) return mad_graph(mad);
    uint32_t choice = mad_below(mad, 6);
    return mad_or(mad, choice < 2 ? STREAM_LEGACY + choice : 0xff + choice);
}

static void mad_launch(MadProgram *mad, Request *request, uint64_t *payload) {
    request->launch = (ProtocolLaunch){.kernel = (uint32_t)mad_or(mad, mad_below(mad, 4) != 0)};
    for (int i = 0; i < 3; i++) {
        request->launch.grid[i] = (uint32_t)mad_or(mad, 1);
        request->launch.block[i] = (uint32_t)mad_or(mad, 1);
    }
    request->launch.cooperative = mad_below(mad, 2);
    request->launch.shared = mad_or(mad, 0);
    request->launch.stream = mad_stream(mad);
    request->size = request->call == CALL_LAUNCH ? sizeof *payload : 0;
    *payload = mad_address(mad);
}

static void mad_copy(MadProgram *mad, Request *request) {
    enum { PAGEABLE = 0x10000 };
    ProtocolCopy *copy = &request->copy;
    copy->to = mad_below(mad, 3) ? mad_address(mad) : PAGEABLE;
    copy->from = mad_below(mad, 3) ? mad_address(mad) : PAGEABLE;
    uint64_t *const lengths[] = {&copy->to_pitch, &copy->from_pitch, &copy->width};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) *lengths[i] = mad_or(mad, 4);
    copy->height = mad_or(mad, 1);
    uint64_t *const slices[] = {&copy->slice_rows, &copy->to_gap, &copy->from_gap};
    for (size_t i = 0; i < G_N_ELEMENTS(slices); i++) *slices[i] = mad_or(mad, 0);
    copy->stream = mad_stream(mad);
    copy->direction = (uint32_t)mad_or(mad, COPY_INFERRED);
    copy->asynchronous = mad_below(mad, 4);
    request->size = request->call == CALL_COPY && copy->from == PAGEABLE && copy->to != PAGEABLE ? 4 : 0;
}

static void mad_sync(MadProgram *mad, Request *request) {
    uint32_t kinds = request->call == CALL_BLOCK   ? SYNC_COUNT
                     : request->call == CALL_YIELD ? YIELD_FUEL + 1
                                                   : SYNC_ONCE + 1;
    request->sync.object = mad_or(mad, 8 + mad_below(mad, 3));
    request->sync.nanoseconds = mad_or(mad, mad_below(mad, 2) ? PROTOCOL_FOREVER : 5000);
    request->sync.kind = (uint32_t)mad_or(mad, mad_below(mad, kinds));
    request->sync.other = (uint32_t)mad_or(mad, mad_below(mad, mad->host->threads->len));
    request->sync.count = (uint32_t)mad_or(mad, 1);
}

static void mad_memory(MadProgram *mad, Request *request) {
    request->memory.address = request->call == CALL_ALLOCATE ? mad_or(mad, 0x10010) : mad_address(mad);
    request->memory.size = mad_or(mad, 64);
    request->memory.stream = mad_below(mad, 2) ? mad_stream(mad) : 0;
    request->memory.kind = (uint32_t)mad_or(mad, MEMORY_PINNED + mad_below(mad, 4));
}

static void mad_arguments(MadProgram *mad, Request *request, uint64_t *payload) {
    static const char NAMES[][8] = {"wait", "set", "plain", "managed", "", "nothing"};
    uint32_t call = request->call;
    if (call <= NOTE_SIGNAL || call == CALL_YIELD || call == CALL_BLOCK) {
        mad_sync(mad, request);
    } else if (call >= CALL_KERNEL_INFO && call <= CALL_LAUNCH) {
        mad_launch(mad, request, payload);
    } else if (call >= CALL_CHECK_COPY && call <= CALL_FILL) {
        mad_copy(mad, request);
    } else if ((call >= CALL_ALLOCATE && call <= CALL_POINTER) || call == NOTE_NAME || call == NOTE_TOUCHED) {
        mad_memory(mad, request);
    } else if (call == NOTE_ACCESS) {
        request->access = (typeof(request->access)){mad_address(mad), mad_or(mad, 4), mad_below(mad, 2), 0};
    } else if (call == CALL_CONDITION) {
        request->condition = (ProtocolCondition){mad_address(mad), 0, mad_graph(mad), mad_below(mad, 4),
                                                 (uint32_t)mad_or(mad, mad_below(mad, 3))};
    } else if (call >= CALL_GRAPH_CREATE) {
        request->graph.from = mad_graph(mad);
        request->graph.to = call == CALL_GRAPH_LAUNCH ? mad_stream(mad) : mad_graph(mad);
        request->graph.executable = request->graph.grows = mad_below(mad, 2);
        request->graph.which = mad_below(mad, LAST_CAPTURED + 2);
    } else if (call >= CALL_STREAM_CREATE) {
        request->queue.stream = mad_stream(mad);
        request->queue.event =
            call >= CALL_CAPTURE_BEGIN ? mad_graph(mad) : mad_or(mad, 0x100 + mad_below(mad, 3));
        request->queue.flags = (uint32_t)mad_or(mad, mad_below(mad, 2));
    } else {
        request->value = mad_or(mad, mad_below(mad, 2));
    }
    if (call != CALL_FIND_KERNEL && call != CALL_FIND_VARIABLE && call != NOTE_NAME) return;
    memcpy(payload, NAMES[mad_below(mad, G_N_ELEMENTS(NAMES))], sizeof *payload);
    request->size = strlen((char *)payload);
}

static void mad_speak(MadProgram *mad) {
    static const uint8_t TAME[] = {CALL_LAUNCH,        CALL_LAUNCH,       CALL_COPY,         CALL_FILL,
                                   CALL_STREAM_CREATE, CALL_EVENT_CREATE, CALL_EVENT_RECORD, CALL_STREAM_WAIT,
                                   CALL_STREAM_QUERY,  CALL_STREAM_SYNC,  CALL_EVENT_SYNC};
    Request request = {.call =
                           mad->tame ? TAME[mad_below(mad, sizeof TAME)] : mad_below(mad, CALL_COUNT + 1)};
    uint64_t payload = 0;
    mad_arguments(mad, &request, &payload);
    if (mad->tame && request.call == CALL_LAUNCH) request.launch.kernel = 1;
    request.state = mad->tame ? mad->left : mad_below(mad, 4);
    request.whole = mad_below(mad, 2);
    request.watched = mad_or(mad, 0);
    request.work = mad_or(mad, 10);
    request.nanoseconds = mad_or(mad, 0);
    request.frames[0] = mad_below(mad, 8);
    memset(request.name, mad_below(mad, 2) ? '%' : 0x1b, mad_below(mad, PROTOCOL_NAME_SIZE + 1));
    uint64_t size = request.size;
    request.size = mad_or(mad, size);
    g_byte_array_append(mad->pending, (uint8_t *)&request, sizeof request);
    g_byte_array_append(mad->pending, (uint8_t *)&payload, (guint)size);
}

static bool mad_receive(void *data, void *bytes, size_t size) {
    MadProgram *mad = data;
    while (mad->pending->len - mad->sent < size && mad->left) mad_speak(mad);
    if (mad->pending->len - mad->sent < size) return false;
    memcpy(bytes, mad->pending->data + mad->sent, size);
    mad->sent += size;
    return true;
}

static bool mad_send(void *data, const void *bytes, size_t size) {
    MadProgram *mad = data;
    for (size_t i = 0; i < size; i++) mad->heard = hash_add(mad->heard, ((const uint8_t *)bytes)[i]);
    return true;
}

/* Runs it to its end. The host borrows all three arguments. */
static Host *mad_run(MadProgram *mad, const PtxModule *module, const Schedule *schedule) {
    HostConfig config = {.module = module,
                         .device = {.profile = DEVICE_PROFILES, .schedule = schedule, .budget = 20000},
                         .link = {mad_receive, mad_send, mad}};
    Host *host = host_new(&config, NULL);
    mad->host = host;
    mad->pending = g_byte_array_new();
    host_run(host);
    return host;
}

/* Does all else that the tutor does with a run, and frees it. Returns the findings. */
static GPtrArray *mad_finish(MadProgram *mad, Host *host) {
    GPtrArray *findings = findings_new();
    explain_run(host, NULL, findings);
    explain_leftovers(host, findings);
    const GArray *timeline = host_timeline(host);
    for (guint i = 0; i < timeline->len; i++)
        g_free(host_event_describe(host, &g_array_index(timeline, HostEvent, i)));
    if (hang_needs_rescues(host)) {
        /* A program can behave differently the second time, so these need not fit the run that they explain.
         */
        g_autoptr(GArray) rescues = host_find_rescues(host);
        explain_run(host, rescues, findings);
    }
    host_free(host);
    g_byte_array_unref(mad->pending);
    return findings;
}
