#include "ptx/ops/lanes.h"

#include <math.h>

static GPtrArray *rows_named(GHashTable *index, char *name) {
    GPtrArray *rows = g_hash_table_lookup(index, name);
    if (rows)
        g_free(name);
    else
        g_hash_table_insert(index, name, rows = g_ptr_array_new());
    return rows;
}

GHashTable *ops_index(void) {
    static const Operation *const TABLES[] = {PTX_INTEGER_OPS, PTX_BIT_OPS,     PTX_COMPARE_OPS,
                                              PTX_FLOAT_OPS,   PTX_CONVERT_OPS, PTX_VIDEO_OPS};
    GHashTable *index =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(TABLES); i++) {
        for (const Operation *row = TABLES[i]; row->name; row++) {
            g_ptr_array_add(rows_named(index, g_strdup(row->name)), (gpointer)row);
            rows_named(index, g_strndup(row->name, strcspn(row->name, ".")));
        }
    }
    return index;
}

InstructionSet best_instruction_set(void) {
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return SET_PLAIN;
    bool has_avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw");
    return has_avx512 ? SET_AVX512 : SET_AVX2;
#else
    return SET_PLAIN;
#endif
}

PtxCompute *operation_compute(const Operation *operation, InstructionSet set) {
    return operation->compute[set] ? operation->compute[set] : operation->compute[SET_PLAIN];
}

static uint64_t operand_in_lane(const PtxFrame *frame, PtxOperand operand, unsigned lane) {
    if (operand.kind == PTX_PREDICATE) return ptx_mask(frame, operand) >> lane & 1;
    return operand.kind ? ptx_row(frame, operand)[lane] : 0;
}

Lane lane_operands(const PtxInstr *instr, const PtxFrame *frame, unsigned lane) {
    return (Lane){instr->mode,
                  mode_type(instr->mode),
                  operand_in_lane(frame, instr->src[0], lane),
                  operand_in_lane(frame, instr->src[1], lane),
                  operand_in_lane(frame, instr->src[2], lane),
                  operand_in_lane(frame, instr->src[3], lane)};
}

uint64_t each_half(const Lane *in, LaneFunction *function) {
    if (!type_is_pair(in->type)) return function(in);
    Lane low = *in;
    low.type = PTX_TYPES[in->type].element;
    Lane high = {in->mode, low.type, in->a >> 16, in->b >> 16, in->c >> 16, in->d >> 16};
    return low_bits(function(&low), 16) | low_bits(function(&high), 16) << 16;
}

/* The adder in global memory flushes subnormal floats, and passes a NaN double on untouched. A generic
 * address is taken for a global one. */
static uint64_t combine_floats(const PtxInstr *instr, uint64_t old, uint64_t b) {
    PtxAtomic operation = mode_variant(instr->mode);
    if (operation != PTX_ATOM_ADD) return float_extreme(instr->mode, operation == PTX_ATOM_MAX, old, b);
    if (instr->space == PTX_SHARED) return float_add(instr->mode, b, old);
    Type type = mode_type(instr->mode);
    if (type == TYPE_F64 && (isnan(f64_of(b)) || isnan(f64_of(old)))) return isnan(f64_of(b)) ? b : old;
    return float_add(instr->mode | (type == TYPE_F32 ? MODE_FTZ : 0), old, b);
}

/* The top bit is the phase. The low half holds what the count above it starts from. */
static uint64_t arrive(uint64_t old, uint64_t arrivals) {
    uint64_t sum = old + arrivals;
    return (sum ^ old) >> 63 ? sum + (old << 32) : sum;
}

uint64_t ptx_combine(const PtxInstr *instr, uint64_t old, uint64_t b, uint64_t c) {
    Type type = mode_type(instr->mode);
    if (type_is_float(type)) return combine_floats(instr, old, b);
    unsigned bits = instr->size * 8U;
    old = low_bits(old, bits);
    b = low_bits(b, bits);
    switch ((PtxAtomic)mode_variant(instr->mode)) {
    case PTX_ATOM_ADD: return instr->flags & PTX_REFILLS ? arrive(old, b) : low_bits(old + b, bits);
    case PTX_ATOM_MIN: return integer_of(type, old) < integer_of(type, b) ? old : b;
    case PTX_ATOM_MAX: return integer_of(type, old) > integer_of(type, b) ? old : b;
    case PTX_ATOM_INC: return old >= b ? 0 : old + 1;
    case PTX_ATOM_DEC: return old == 0 || old > b ? b : old - 1;
    case PTX_ATOM_AND: return old & b;
    case PTX_ATOM_OR: return old | b;
    case PTX_ATOM_XOR: return old ^ b;
    case PTX_ATOM_EXCH: return b;
    case PTX_ATOM_CAS: return old == b ? low_bits(c, bits) : old;
    }
    g_assert_not_reached();
}
