#include "course/outputs.h"

/* Many times what harness.h and a manifest allow, so that a forged stream cannot make us slow. */
enum { MAX_LINE = 512, MAX_LINES = 8192 };

typedef struct {
    GBytes *bytes;
    gsize at;
    Outputs *outputs;
} Stream;

static void clear_buffer(void *data) {
    HarnessBuffer *buffer = data;
    g_free(buffer->name);
    g_bytes_unref(buffer->data);
}

static void clear_call(void *data) {
    g_array_unref(((HarnessCall *)data)->buffers);
}

static char *next_line(Stream *stream) {
    gsize size;
    const char *bytes = g_bytes_get_data(stream->bytes, &size);
    if (stream->at >= size) return NULL;
    const char *start = bytes + stream->at, *end = memchr(start, '\n', MIN(size - stream->at, MAX_LINE));
    if (!end) return NULL;
    stream->at += end - start + 1;
    return g_strndup(start, end - start);
}

static bool begin_call(Stream *stream, const char *size) {
    HarnessCall call = {.size = (uint32_t)g_ascii_strtoull(size, NULL, 10),
                        .buffers = g_array_new(false, false, sizeof(HarnessBuffer))};
    g_array_set_clear_func(call.buffers, clear_buffer);
    g_array_append_val(stream->outputs->calls, call);
    return true;
}

static bool declare_buffer(HarnessCall *call, const char *text) {
    static const char *const ROLES[] = {"input", "scratch", "inout", "output", "uninitialized"};
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    if (g_strv_length(words) != 6) return false;
    HarnessBuffer buffer = {.memory = *words[2],
                            .type = *words[3],
                            .element_size = (uint32_t)g_ascii_strtoull(words[4], NULL, 10),
                            .bytes = g_ascii_strtoull(words[5], NULL, 10)};
    while (buffer.role < ROLE_UNINITIALIZED && !g_str_equal(ROLES[buffer.role], words[1])) buffer.role++;
    if (buffer.element_size == 0 || buffer.bytes % buffer.element_size) return false;
    buffer.name = g_strdup(words[0]);
    g_array_append_val(call->buffers, buffer);
    return true;
}

static bool read_data(Stream *stream, HarnessCall *call, const char *name) {
    for (guint i = 0; i < call->buffers->len; i++) {
        HarnessBuffer *buffer = &g_array_index(call->buffers, HarnessBuffer, i);
        if (buffer->data || !g_str_equal(buffer->name, name)) continue;
        if (buffer->bytes > g_bytes_get_size(stream->bytes) - stream->at) return false;
        buffer->data = g_bytes_new_from_bytes(stream->bytes, stream->at, buffer->bytes);
        stream->at += buffer->bytes;
        return true;
    }
    return false;
}

static bool read_record(Stream *stream, char *line) {
    char *rest = line + strcspn(line, " ");
    if (*rest) *rest++ = '\0';
    GArray *calls = stream->outputs->calls;
    if (g_str_equal(line, "size")) return begin_call(stream, rest);
    if (g_str_equal(line, "error")) {
        stream->outputs->cuda_error = g_strdup(rest);
        return false;
    }
    HarnessCall *call = calls->len ? &g_array_index(calls, HarnessCall, calls->len - 1) : NULL;
    if (!call || call->complete) return false;
    if (g_str_equal(line, "buffer")) return declare_buffer(call, rest);
    if (g_str_equal(line, "data")) return read_data(stream, call, rest);
    call->complete = g_str_equal(line, "end");
    return call->complete;
}

Outputs *outputs_parse(GBytes *results) {
    Outputs *outputs = g_new0(Outputs, 1);
    outputs->calls = g_array_new(false, false, sizeof(HarnessCall));
    g_array_set_clear_func(outputs->calls, clear_call);
    Stream stream = {results, 0, outputs};
    for (int count = 0; results && count < MAX_LINES; count++) {
        g_autofree char *line = next_line(&stream);
        if (!line || !read_record(&stream, line)) break;
    }
    return outputs;
}

void outputs_free(Outputs *outputs) {
    if (!outputs) return;
    g_array_unref(outputs->calls);
    g_free(outputs->cuda_error);
    g_free(outputs);
}

const HarnessCall *outputs_call(const Outputs *outputs, uint32_t index) {
    if (index >= outputs->calls->len) return NULL;
    const HarnessCall *call = &g_array_index(outputs->calls, HarnessCall, index);
    return call->complete ? call : NULL;
}

const HarnessBuffer *call_buffer(const HarnessCall *call, uint32_t index) {
    return index < call->buffers->len ? &g_array_index(call->buffers, HarnessBuffer, index) : NULL;
}

bool calls_match(const HarnessCall *a, const HarnessCall *b) {
    if (a->size != b->size || a->buffers->len != b->buffers->len) return false;
    for (guint i = 0; i < a->buffers->len; i++) {
        const HarnessBuffer *x = call_buffer(a, i), *y = call_buffer(b, i);
        if (!g_str_equal(x->name, y->name) || x->bytes != y->bytes || !x->data != !y->data) return false;
    }
    return true;
}

GBytes *call_joined_outputs(const HarnessCall *call) {
    GByteArray *all = g_byte_array_new();
    const HarnessBuffer *buffer;
    for (uint32_t i = 0; (buffer = call_buffer(call, i)); i++)
        if (buffer->data) g_byte_array_append(all, g_bytes_get_data(buffer->data, NULL), buffer->bytes);
    return g_byte_array_free_to_bytes(all);
}
