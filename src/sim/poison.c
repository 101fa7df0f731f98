#include "sim/poison.h"

typedef uint8_t Marks[WARP_SIZE];

/* Unlike the stack itself, its marks go byte by byte and then lane by lane, so that growing keeps them. */
struct Poison {
    GArray *registers, *predicates, *local; /* of Marks */
};

void poison_resize(Warp *warp) {
    g_array_set_size(warp->poison->registers, warp->register_capacity);
    g_array_set_size(warp->poison->predicates, warp->predicate_capacity);
    g_array_set_size(warp->poison->local, warp->local_size);
}

static void infect(Warp *warp) {
    warp->poison = g_new(struct Poison, 1);
    *warp->poison =
        (struct Poison){g_array_new(false, true, sizeof(Marks)), g_array_new(false, true, sizeof(Marks)),
                        g_array_new(false, true, sizeof(Marks))};
    poison_resize(warp);
}

void poison_free(Warp *warp) {
    if (!warp->poison) return;
    g_array_unref(warp->poison->registers);
    g_array_unref(warp->poison->predicates);
    g_array_unref(warp->poison->local);
    g_clear_pointer(&warp->poison, g_free);
}

/* One origin stands for all the reads at one site. Past the last number, they share it. */
uint8_t poison_origin(Device *device, Origin origin) {
    GArray *origins = device->origins;
    for (guint i = 0; i < origins->len; i++)
        if (g_array_index(origins, Origin, i).actor.site == origin.actor.site &&
            g_array_index(origins, Origin, i).kind == origin.kind)
            return FIRST_ORIGIN + i;
    if (FIRST_ORIGIN + origins->len <= UINT8_MAX) g_array_append_val(origins, origin);
    return FIRST_ORIGIN + origins->len - 1;
}

static uint8_t *marks_of(const Step *step, PtxOperand operand) {
    const struct Poison *poison = step->warp->poison;
    const Context *context = step->group->context;
    if (!poison) return NULL;
    if (operand.kind == PTX_REGISTER)
        return g_array_index(poison->registers, Marks, context->register_base + operand.index);
    if (operand.kind == PTX_PREDICATE)
        return g_array_index(poison->predicates, Marks, context->predicate_base + operand.index);
    return NULL;
}

uint8_t poison_of(const Step *step, PtxOperand operand, unsigned lane) {
    const uint8_t *marks = marks_of(step, operand);
    return marks ? marks[lane] : 0;
}

void poison_set(const Step *step, PtxOperand operand, unsigned lane, uint8_t origin) {
    if (origin && !step->warp->poison) infect(step->warp);
    uint8_t *marks = marks_of(step, operand);
    if (marks) marks[lane] = origin;
}

static void report(const Step *step, unsigned lane, uint8_t mark, bool only_stored) {
    const Origin *origin = &g_array_index(step->device->origins, Origin, mark - FIRST_ORIGIN);
    FaultKind kind = origin->kind == FAULT_UNSET_FIELD && !only_stored ? FAULT_UNINITIALIZED : origin->kind;
    fault_report(step->device,
                 (Fault){kind, step_actor(step, lane), origin->actor, .address = origin->address});
}

static void use(const Step *step, PtxOperand operand, LaneMask lanes) {
    const uint8_t *marks = marks_of(step, operand);
    FOR_LANES(lane, marks ? lanes : 0) {
        if (!marks[lane]) continue;
        report(step, lane, marks[lane], false);
        return;
    }
}

/* `false && undefined` is false, `true || undefined` is true, `0 & undefined` is 0, and a choice ignores the
 * side not chosen. */
static bool is_masked(const Step *step, unsigned lane, unsigned source) {
    const PtxInstr *instr = step->instr;
    if (source <= 1 && instr->flags & PTX_MASKS && instr->src[!source].kind != PTX_PREDICATE)
        return !poison_of(step, instr->src[!source], lane) && step_source(step, !source)[lane] == 0;
    if (source > 1 || !(instr->flags & (PTX_SELECTS | PTX_PRED_AND | PTX_PRED_OR))) return false;
    if (instr->flags & PTX_SELECTS) return (ptx_mask(&step->frame, instr->src[2]) >> lane & 1) == source;
    PtxOperand other = instr->src[!source];
    return !poison_of(step, other, lane) &&
           (ptx_mask(&step->frame, other) >> lane & 1) == !!(instr->flags & PTX_PRED_OR);
}

static void define_results(const Step *step, const Marks result) {
    for (size_t i = 0; i < G_N_ELEMENTS(step->instr->dst); i++) {
        uint8_t *marks = marks_of(step, step->instr->dst[i]);
        FOR_LANES(lane, marks ? step->lanes : 0) marks[lane] = result[lane];
    }
}

/* A field that is computed with is no longer only passing through. */
static uint8_t computed_from(const Step *step, uint8_t mark) {
    Origin origin = g_array_index(step->device->origins, Origin, mark - FIRST_ORIGIN);
    if (origin.kind != FAULT_UNSET_FIELD || step->instr->flags & (PTX_COPIES | PTX_SELECTS)) return mark;
    origin.kind = FAULT_UNINITIALIZED;
    return poison_origin(step->device, origin);
}

static void propagate(const Step *step, Marks result) {
    static const Marks clean;
    for (size_t i = 0; i < G_N_ELEMENTS(step->instr->src); i++) {
        const uint8_t *marks = marks_of(step, step->instr->src[i]);
        if (!marks || memcmp(marks, clean, sizeof clean) == 0) continue;
        FOR_LANES(lane, step->lanes)
        if (marks[lane] && !is_masked(step, lane, i)) result[lane] = computed_from(step, marks[lane]);
    }
}

void poison_step(const Step *step) {
    const PtxInstr *instr = step->instr;
    Marks result = {0};
    use(step, instr->guard, step->group->lanes);
    if (instr->op == PTX_COMPUTE) {
        propagate(step, result);
    } else {
        /* A stored value is followed into memory, and a shuffled one to its new lane. */
        size_t used = instr->op == PTX_STORE || instr->op == PTX_WARP ? 1 : G_N_ELEMENTS(instr->src);
        for (size_t i = 0; i < used; i++) use(step, instr->src[i], step->lanes);
    }
    if (instr->op != PTX_WARP) define_results(step, result);
}

/* A flag or a counter, after a cudaMemset with no sizeof. Narrow elements are updated by whole words too, so
 * this is asked only of an allocation that is too small to be an array of those. */
static bool is_half_cleared(const Step *step, uint64_t address, const uint8_t *definition, unsigned size) {
    const Allocation *allocation =
        step->instr->order == PTX_WEAK ? NULL : memory_holding(&step->device->memory, address, size);
    return allocation && allocation->view.size <= 2 * sizeof(uint64_t) &&
           memchr(definition, BYTE_UNWRITTEN, size) &&
           !shadow_last_write(&allocation->region, address - allocation->view.base);
}

/* The same place in the next record, or the last, is unwritten too, and something between is not. Or it is
 * the padding of a lone record. */
static bool is_unset_field(const Device *device, uint64_t address, const uint8_t *definition, unsigned size) {
    enum { LARGEST_RECORD = 64 };
    const Allocation *allocation = memory_holding(&device->memory, address, size);
    if (allocation && allocation->view.size <= LARGEST_RECORD &&
        memchr(definition - address % 4, BYTE_DEFINED, address % 4))
        return true;
    for (uint64_t stride = 2 * (uint64_t)size; stride <= LARGEST_RECORD; stride += size)
        for (uint64_t back = 0; back <= stride; back += stride) {
            if (!memory_holding(&device->memory, address - back, stride + 1)) continue;
            const uint8_t *first = definition - back;
            if (first[0] == BYTE_UNWRITTEN && first[stride] == BYTE_UNWRITTEN &&
                memchr(first, BYTE_DEFINED, stride))
                return true;
        }
    return false;
}

/* A value with some defined bytes is most likely a struct with padding, and counts as defined. */
static uint8_t mark_of_bytes(const Step *step, unsigned lane, uint64_t address, const uint8_t *definition,
                             unsigned size) {
    if (memchr(definition, BYTE_DEFINED, size) && !is_half_cleared(step, address, definition, size)) return 0;
    if (*definition >= FIRST_ORIGIN) return *definition;
    FaultKind kind =
        is_unset_field(step->device, address, definition, size) ? FAULT_UNSET_FIELD : FAULT_UNINITIALIZED;
    return poison_origin(step->device, (Origin){kind, step_actor(step, lane), address});
}

void poison_loaded(const Step *step, PtxOperand to, unsigned lane, uint64_t address,
                   const uint8_t *definition, unsigned size) {
    poison_set(step, to, lane, mark_of_bytes(step, lane, address, definition, size));
}

static uint8_t *local_mark(const Warp *warp, unsigned lane, size_t offset) {
    return &g_array_index(warp->poison->local, Marks, offset)[lane];
}

void poison_load_local(const Step *step, PtxOperand to, unsigned lane, size_t index) {
    poison_set(step, to, lane, *local_mark(step->warp, lane, index % step->warp->local_size));
}

uint8_t poison_stored(const Step *step, PtxOperand from, unsigned lane, const Window *window,
                      uint64_t address, unsigned size) {
    uint8_t mark = poison_of(step, from, lane);
    if (!window->region) {
        for (unsigned i = 0; i < size; i++) *local_mark(step->warp, lane, address - window->base + i) = mark;
    } else if (mark && is_shared_address(address)) {
        return mark;
    } else if (mark) {
        report(step, lane, mark, true);
    }
    return BYTE_DEFINED;
}

/* Only an exchange does not build on the old value. */
void poison_updated(const Step *step, unsigned lane, const Window *window, uint64_t address) {
    unsigned size = step->instr->size;
    uint8_t *definition = window->region->definition + window_offset(window, address);
    uint8_t mark = mark_of_bytes(step, lane, address, definition, size);
    if (mark && step->instr->variant == PTX_ATOM_EXCH)
        poison_set(step, step->instr->dst[0], lane, mark);
    else if (mark)
        report(step, lane, mark, false);
    memset(definition, BYTE_DEFINED, size);
}

void poison_copy_local(Warp *warp, unsigned lane, uint32_t to, uint32_t from, uint32_t size) {
    for (uint32_t i = 0; i < size; i++) *local_mark(warp, lane, to + i) = *local_mark(warp, lane, from + i);
}
