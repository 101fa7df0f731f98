/* The functions that the GPU's driver provides to kernels. */
#include "sim/access.h"
#include "sim/execute.h"
#include "sim/spin.h"

/* A printed field is cut to a width that no real format reaches. */
enum { FIELD_LIMIT = 4096 };

typedef struct {
    const Step *step;
    const PtxCall *call;
    unsigned lane;
} Caller;

static uint8_t *slot_bytes(const Caller *caller, PtxSlot slot) {
    const Warp *warp = caller->step->warp;
    return warp->local + (size_t)caller->lane * warp->local_size + caller->step->group->context->frame_base +
           slot.offset;
}

static uint64_t argument(const Caller *caller, unsigned index) {
    if (index >= caller->call->argument_count || caller->call->arguments[index].size < 4) return 0;
    PtxSlot slot = caller->call->arguments[index];
    return bytes_load(slot_bytes(caller, slot), slot.size < 8 ? 4 : 8);
}

static const uint8_t *peek(const Caller *caller, uint64_t address, uint64_t wanted, uint64_t *size) {
    const uint8_t *bytes = access_peek(caller->step, caller->lane, address, size);
    if (bytes && *size >= wanted) return bytes;
    fault_report(caller->step->device, (Fault){FAULT_BAD_ADDRESS, step_actor(caller->step, caller->lane),
                                               .address = address, .wanted = wanted});
    return NULL;
}

static char *string_at(const Caller *caller, uint64_t address) {
    uint64_t size;
    const char *bytes = address ? (const char *)peek(caller, address, 1, &size) : NULL;
    return bytes ? g_strndup(bytes, strnlen(bytes, size)) : g_strdup("(null)");
}

/* Arguments are packed in a buffer, each aligned to its size. */
static uint64_t next_value(const Caller *caller, uint64_t *cursor, unsigned size) {
    uint64_t left;
    *cursor = (*cursor + size - 1) / size * size + size;
    const uint8_t *bytes = peek(caller, *cursor - size, size, &left);
    return bytes ? bytes_load(bytes, size) : 0;
}

static int read_number(const Caller *caller, const char **format, uint64_t *cursor) {
    char *end = (char *)*format + 1;
    int64_t number = **format == '*' ? (int32_t)next_value(caller, cursor, 4)
                                     : (int64_t)g_ascii_strtoull(*format, &end, 10);
    *format = end;
    return (int)CLAMP(number, -FIELD_LIMIT, FIELD_LIMIT);
}

typedef struct {
    char flags[8];
    int width, precision;
    unsigned size;
    char letter;
} Conversion;

static Conversion read_conversion(const Caller *caller, const char **format, uint64_t *cursor) {
    Conversion conversion = {.precision = -1};
    size_t flags = strspn(*format, "-+ #0");
    memcpy(conversion.flags, *format, MIN(flags, sizeof conversion.flags - 1));
    *format += flags;
    conversion.width = read_number(caller, format, cursor);
    if (**format == '.') {
        ++*format;
        conversion.precision = read_number(caller, format, cursor);
    }
    size_t modifiers = strspn(*format, "hlzjtL");
    conversion.size = !modifiers ? 4 : **format != 'h' ? 8 : modifiers == 1 ? 2 : 1;
    *format += modifiers;
    conversion.letter = **format;
    *format += conversion.letter != 0;
    return conversion;
}

/* The format that reaches the C library is built here from known parts, never taken from the program. */
static void print_conversion(const Caller *caller, GString *out, Conversion c, uint64_t *cursor) {
    bool integer = c.letter && strchr("diuoxX", c.letter), real = c.letter && strchr("fFeEgGaA", c.letter);
    g_autofree char *format =
        g_strdup_printf("%%%s*.*%s%c", c.flags, integer ? "ll" : "", integer || real ? c.letter : 's');
    g_autofree char *text = NULL;
    if (integer) {
        unsigned spare = 64 - 8 * c.size;
        uint64_t value = next_value(caller, cursor, MAX(c.size, 4)) << spare;
        g_string_append_printf(out, format, c.width, c.precision,
                               strchr("di", c.letter) ? (long long)value >> spare
                                                      : (long long)(value >> spare));
    } else if (real) {
        union {
            uint64_t bits;
            double real;
        } value = {next_value(caller, cursor, 8)};
        g_string_append_printf(out, format, c.width, c.precision, value.real);
    } else {
        text = c.letter == 's'   ? string_at(caller, next_value(caller, cursor, 8))
               : c.letter == 'c' ? g_strdup_printf("%c", (char)next_value(caller, cursor, 4))
               : c.letter == 'p' ? g_strdup_printf("0x%" G_GINT64_MODIFIER "x", next_value(caller, cursor, 8))
                                 : g_strdup_printf("%c", c.letter);
        g_string_append_printf(out, format, c.width, c.precision, text);
    }
}

static void print(const Device *device, const char *text) {
    if (device->config.print) device->config.print(device->config.data, text);
}

static uint64_t run_printf(const Caller *caller) {
    g_autofree char *whole = string_at(caller, argument(caller, 0));
    g_autoptr(GString) out = g_string_new(NULL);
    uint64_t cursor = argument(caller, 1), count = 0;
    for (const char *format = whole; *format;) {
        if (*format++ != '%') {
            g_string_append_c(out, format[-1]);
            continue;
        }
        Conversion conversion = read_conversion(caller, &format, &cursor);
        print_conversion(caller, out, conversion, &cursor);
        count += conversion.letter != '%';
    }
    print(caller->step->device, out->str);
    return count;
}

static uint64_t run_assert(const Caller *caller) {
    char *condition = string_at(caller, argument(caller, 0));
    g_autofree char *file = string_at(caller, argument(caller, 1));
    g_autofree char *text =
        g_strdup_printf("%s:%u: Assertion `%s` failed.\n", file, (unsigned)argument(caller, 2), condition);
    print(caller->step->device, text);
    fault_report(caller->step->device,
                 (Fault){FAULT_ASSERT, step_actor(caller->step, caller->lane),
                         .other.site = caller->step->group->forked_at, .text = condition});
    return 0;
}

static uint64_t run_malloc(const Caller *caller) {
    Device *device = caller->step->device;
    uint64_t address = device_allocate(device, argument(caller, 0), NULL, 0);
    if (!address) return 0;
    g_autofree char *name =
        g_strdup_printf("the memory allocated on line %u", device_site_line(device, caller->step->site).line);
    device_name(device, address, name, 0);
    memory_near(&device->memory, address)->on_heap = true;
    return address;
}

static uint64_t run_free(const Caller *caller) {
    Device *device = caller->step->device;
    uint64_t address = argument(caller, 0);
    const Allocation *allocation = memory_near(&device->memory, address);
    if (address && !(allocation && allocation->on_heap && device_release(device, address)))
        fault_report(device,
                     (Fault){FAULT_BAD_FREE, step_actor(caller->step, caller->lane), .address = address});
    return 0;
}

/* The handle is the address of a word, which the node reads when its turn comes. */
static uint64_t run_set_conditional(const Caller *caller) {
    uint64_t address = argument(caller, 0);
    Window window;
    if (window_for_step(caller->step, caller->lane, address, sizeof(uint32_t), ACCESS_WRITES, &window))
        access_commit(caller->step, caller->lane, &window, address, argument(caller, 1), sizeof(uint32_t));
    return 0;
}

static const struct {
    const char *name;
    uint64_t (*run)(const Caller *caller);
    bool repeats; /* doing it again changes nothing that a thread can see */
} BUILTINS[] = {
    {"vprintf", run_printf, true},
    {"__assertfail", run_assert, true},
    {"malloc", run_malloc, false},
    {"free", run_free, false},
    {"cudaGraphSetConditional", run_set_conditional, false},
};

void execute_builtin(const Step *step, const PtxFunction *callee, const PtxCall *call) {
    size_t i = 0;
    while (i < G_N_ELEMENTS(BUILTINS) && !g_str_equal(BUILTINS[i].name, callee->name)) i++;
    if (i == G_N_ELEMENTS(BUILTINS)) {
        fault_report(step->device,
                     (Fault){FAULT_UNSUPPORTED, step_actor(step, first_lane(step->lanes)),
                             .text = g_strdup_printf("the device function `%s`", callee->display)});
        return;
    }
    if (!BUILTINS[i].repeats) {
        spin_abandon(step->warp, step->lanes);
        step->device->progress_at = step->device->instructions;
    }
    FOR_LANES(lane, step->lanes) {
        Caller caller = {step, call, lane};
        uint64_t result = step->device->faulted ? 0 : BUILTINS[i].run(&caller);
        if (call->result.size >= 4)
            bytes_store(slot_bytes(&caller, call->result), result, call->result.size < 8 ? 4 : 8);
    }
}
