/* What a harness hands back over its descriptor. A learner's code can write there too, so none of it is
 * trusted. An Outputs owns all its parts. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { ROLE_INPUT, ROLE_SCRATCH, ROLE_INOUT, ROLE_OUTPUT, ROLE_UNINITIALIZED } BufferRole;

typedef struct {
    char *name;
    BufferRole role;
    char memory; /* 'd' for the device, 'p' for pinned and 'h' for the host */
    char type;   /* 'i', 'u', 'f', or 'x' for anything else */
    uint32_t element_size;
    uint64_t bytes;
    GBytes *data; /* NULL unless it is compared */
} HarnessBuffer;

/* One call of the learner's function. */
typedef struct {
    uint32_t size;
    GArray *buffers; /* of HarnessBuffer */
    bool complete;
} HarnessCall;

typedef struct {
    GArray *calls;    /* of HarnessCall */
    char *cuda_error; /* that ended the harness, or NULL */
} Outputs;

/* Reads as far as it makes sense. `results` may be NULL. */
Outputs *outputs_parse(GBytes *results);
void outputs_free(Outputs *outputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outputs, outputs_free)

/* NULL unless that call ran to its end. */
const HarnessCall *outputs_call(const Outputs *outputs, uint32_t index);
/* Do they have the same buffers, whatever those hold? */
bool calls_match(const HarnessCall *a, const HarnessCall *b);
const HarnessBuffer *call_buffer(const HarnessCall *call, uint32_t index);
/* All its compared buffers, one after another. The caller owns it. */
GBytes *call_joined_outputs(const HarnessCall *call);

static inline bool is_device_input(const HarnessBuffer *buffer) {
    return buffer->role == ROLE_INPUT && buffer->memory == 'd';
}
