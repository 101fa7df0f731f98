/* Streams, events and host functions. Their handles are numbers that the tutor gives out. */
#include "cudart/runtime.h"

static int queue_call(const char *name, Call call, uint64_t stream, uint64_t event) {
    return tutor_cuda(name, &(Request){.call = call, .queue = {stream, event, 0, 0}}, NULL);
}

/* Nothing else moves between two messages, so an answer that stands need not be fetched again. */
static int query(const char *name, Call call, uint64_t stream, uint64_t event) {
    Thread *self = tutor_self;
    if (self && tutor_runtime.hurry.on) tutor_trail_add(hash_add(stream, event), TRAIL_PAUSE);
    bool again = self && self->reply.stands && self->asked.call == call && self->asked.stream == stream &&
                 self->asked.event == event;
    if (again && tutor_skip_point()) return CUDA_NOT_READY;
    int status = queue_call(name, call, stream, event);
    tutor_self->asked = (typeof(self->asked)){call, stream, event};
    return status;
}

static int create(const char *name, Call call, uint64_t *handle, unsigned flags, int priority) {
    if (!handle) return tutor_fail(CUDA_INVALID_VALUE);
    int status = tutor_cuda(name, &(Request){.call = call, .queue = {0, 0, flags, priority}}, NULL);
    if (status == CUDA_SUCCESS) *handle = tutor_self->reply.values[0];
    tutor_writes(handle);
    tutor_race_argument(handle, sizeof *handle, true);
    return status;
}

int cudaStreamCreate(uint64_t *stream) {
    return create(__func__, CALL_STREAM_CREATE, stream, 0, 0);
}

int cudaStreamCreateWithFlags(uint64_t *stream, unsigned flags) {
    return create(__func__, CALL_STREAM_CREATE, stream, flags, 0);
}

int cudaStreamCreateWithPriority(uint64_t *stream, unsigned flags, int priority) {
    return create(__func__, CALL_STREAM_CREATE, stream, flags, priority);
}

int cudaStreamDestroy(uint64_t stream) {
    return queue_call(__func__, CALL_STREAM_DESTROY, stream, 0);
}

static int stream_fact(const char *name, uint64_t stream, int fact, int *result) {
    int status = queue_call(name, CALL_STREAM_INFO, stream, 0);
    *result = (int)tutor_self->reply.values[fact];
    return status;
}

STREAM_API(cudaStreamGetFlags, _ptsz, (uint64_t stream, int *flags), (stream, flags)) {
    return stream_fact(name, stream_or(stream, fallback), 0, flags);
}

STREAM_API(cudaStreamGetPriority, _ptsz, (uint64_t stream, int *priority), (stream, priority)) {
    return stream_fact(name, stream_or(stream, fallback), 1, priority);
}

STREAM_API(cudaStreamGetDevice, _ptsz, (uint64_t stream, int *device), (stream, device)) {
    *device = 0;
    return queue_call(name, CALL_STREAM_INFO, stream_or(stream, fallback), 0);
}

STREAM_API(cudaStreamGetId, _ptsz, (uint64_t stream, uint64_t *id), (stream, id)) {
    int status = queue_call(name, CALL_STREAM_INFO, stream_or(stream, fallback), 0);
    *id = tutor_self->reply.values[3];
    return status;
}

STREAM_API(cudaStreamSynchronize, _ptsz, (uint64_t stream), (stream)) {
    return queue_call(name, CALL_STREAM_SYNC, stream_or(stream, fallback), 0);
}

STREAM_API(cudaStreamQuery, _ptsz, (uint64_t stream), (stream)) {
    return query(name, CALL_STREAM_QUERY, stream_or(stream, fallback), 0);
}

static int event_call(const char *name, Call call, uint64_t stream, uint64_t event, unsigned flags) {
    return tutor_cuda(name, &(Request){.call = call, .queue = {stream, event, flags, 0}}, NULL);
}

STREAM_API(cudaStreamWaitEvent, _ptsz, (uint64_t stream, uint64_t event, unsigned flags),
           (stream, event, flags)) {
    return event_call(name, CALL_STREAM_WAIT, stream_or(stream, fallback), event, flags);
}

int cudaDeviceSynchronize(void) {
    return queue_call(__func__, CALL_DEVICE_SYNC, 0, 0);
}

int cudaThreadSynchronize(void) __attribute__((alias("cudaDeviceSynchronize")));

int cudaEventCreate(uint64_t *event) {
    return create(__func__, CALL_EVENT_CREATE, event, 0, 0);
}

int cudaEventCreateWithFlags(uint64_t *event, unsigned flags) {
    return create(__func__, CALL_EVENT_CREATE, event, flags, 0);
}

int cudaEventDestroy(uint64_t event) {
    return queue_call(__func__, CALL_EVENT_DESTROY, 0, event);
}

STREAM_API(cudaEventRecord, _ptsz, (uint64_t event, uint64_t stream), (event, stream)) {
    return queue_call(name, CALL_EVENT_RECORD, stream_or(stream, fallback), event);
}

STREAM_API(cudaEventRecordWithFlags, _ptsz, (uint64_t event, uint64_t stream, unsigned flags),
           (event, stream, flags)) {
    return event_call(name, CALL_EVENT_RECORD, stream_or(stream, fallback), event, flags);
}

int cudaEventSynchronize(uint64_t event) {
    return queue_call(__func__, CALL_EVENT_SYNC, 0, event);
}

int cudaEventQuery(uint64_t event) {
    return query(__func__, CALL_EVENT_QUERY, 0, event);
}

int cudaEventElapsedTime(float *milliseconds, uint64_t start, uint64_t end) {
    int status = queue_call(__func__, CALL_EVENT_TIME, 0, start);
    uint64_t started = tutor_self->reply.values[0];
    if (status == CUDA_SUCCESS) status = queue_call(__func__, CALL_EVENT_TIME, 0, end);
    if (status == CUDA_SUCCESS)
        *milliseconds = (float)(int64_t)(tutor_self->reply.values[0] - started) / 1e6F;
    return status;
}

int cudaEventElapsedTime_v2(float *milliseconds, uint64_t start, uint64_t end)
    __attribute__((alias("cudaEventElapsedTime")));

enum { FUNCTION, ARGUMENT, TAKES_STREAM, STREAM };

/* The driver, too, runs all host functions on one thread of its own. */
static void *run_host_functions(void *unused) {
    for (;;) {
        tutor_call(NULL, &(Request){.call = CALL_NEXT_CALLBACK}, NULL);
        tutor_order_host_function(tutor_self->reply.is_unordered);
        const uint64_t *words = tutor_self->reply.values;
        if (words[TAKES_STREAM])
            ((void (*)(uint64_t, int, void *))words[FUNCTION])(words[STREAM], 0, (void *)words[ARGUMENT]);
        else
            ((void (*)(void *))words[FUNCTION])((void *)words[ARGUMENT]);
    }
    return unused;
}

static int add_host_function(const char *name, const Request *request) {
    if (!request->callback.words[FUNCTION]) return tutor_fail(CUDA_INVALID_VALUE);
    if (!tutor_runtime.has_callback_thread) {
        tutor_runtime.has_callback_thread = true;
        tutor_spawn(NULL, run_host_functions, NULL, true);
    }
    return tutor_cuda(name, request, NULL);
}

int tutor_host_function(const char *name, uint64_t stream, uint64_t function, uint64_t argument,
                        bool is_copy) {
    Request request = {.call = CALL_HOST_FUNCTION, .callback = {stream, {function, argument}, is_copy}};
    return add_host_function(name, &request);
}

STREAM_API(cudaLaunchHostFunc, _ptsz, (uint64_t stream, uint64_t function, uint64_t argument),
           (stream, function, argument)) {
    return tutor_host_function(name, stream_or(stream, fallback), function, argument, false);
}

STREAM_API(cudaStreamAddCallback, _ptsz, (uint64_t stream, uint64_t function, uint64_t argument),
           (stream, function, argument)) {
    Request request = {.call = CALL_HOST_FUNCTION,
                       .callback = {stream_or(stream, fallback), {function, argument, true, stream}, false}};
    return add_host_function(name, &request);
}
