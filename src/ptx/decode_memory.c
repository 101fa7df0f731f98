/* Loads, stores, atomics, and what is lowered to them. */
#include "ptx/body.h"
#include "ptx/ops/ops.h"

#include <string.h>

/* A block is a cluster of one, so the cluster's shared memory is its own. */
PtxSpace take_space(Statement *statement) {
    static const char *const NAMES[] = {
        ".global",      ".shared",          ".param",        ".local",       ".const",
        ".shared::cta", ".shared::cluster", ".param::entry", ".param::func", NULL};
    static const PtxSpace SPACES[] = {PTX_GLOBAL, PTX_SHARED, PTX_PARAM, PTX_LOCAL, PTX_CONST,
                                      PTX_SHARED, PTX_SHARED, PTX_PARAM, PTX_PARAM};
    int found = take_one_of(statement, NAMES, -1);
    return found < 0 ? PTX_GENERIC : SPACES[found];
}

void take_ordering(Statement *statement, PtxInstr *instr, PtxOrder order, PtxScope scope) {
    static const char *const ORDERS[] = {".weak",    ".volatile", ".relaxed", ".acquire",
                                         ".release", ".acq_rel",  NULL};
    static const char *const SCOPES[] = {".cta", ".gpu", ".sys", NULL};
    instr->order = (uint8_t)take_one_of(statement, ORDERS, (int)order);
    if (take(statement, ".cluster")) scope = PTX_SCOPE_BLOCK;
    if (instr->order == PTX_VOLATILE) scope = PTX_SCOPE_SYSTEM;
    instr->scope = (uint8_t)take_one_of(statement, SCOPES, (int)scope);
}

/* Caches are not modelled. A cache policy is an extra operand at the end. */
void take_cache_hints(Statement *statement) {
    static const char *const HINTS[] = {".ca", ".cg", ".cs", ".lu",   ".cv",
                                        ".wb", ".wt", ".nc", ".mmio", NULL};
    if (take(statement, ".L2::cache_hint") && statement->arg_count) statement->arg_count--;
    while (take_one_of(statement, HINTS, -1) >= 0) continue;
    for (unsigned i = statement->modifier_count; i--;) {
        const char *modifier = statement->modifiers[i];
        if (g_str_has_prefix(modifier, ".L1::") || g_str_has_prefix(modifier, ".L2::"))
            take(statement, modifier);
    }
}

static unsigned take_vector(Statement *statement) {
    static const char *const VECTORS[] = {".v2", ".v4", ".v8", NULL};
    return 1U << (take_one_of(statement, VECTORS, -1) + 1);
}

/* The data of a load or store, with a .b128 seen as a vector of two. */
static const Term *decode_access(Statement *statement, PtxInstr *instr, unsigned data, Type *type) {
    *type = take_type(statement);
    instr->space = take_space(statement);
    instr->count = (uint8_t)take_vector(statement);
    take_ordering(statement, instr, PTX_WEAK, PTX_SCOPE_GPU);
    take_cache_hints(statement);
    ArgShape shape = *type == TYPE_B128 ? ARG_WIDE : instr->count > 1 ? ARG_VECTOR : ARG_PLAIN;
    if (shape == ARG_WIDE) instr->count *= 2;
    instr->size = MIN(PTX_TYPES[*type].size, 8);
    require(statement, *type > TYPE_PRED && instr->count <= 4 && statement->arg_count == 2);
    if (statement->unsupported) return NULL;
    require(statement, statement->args[data].shape == shape && statement->args[data].count == instr->count);
    arg_address(statement, !data, instr);
    return statement->unsupported ? NULL : statement->args[data].terms;
}

void decode_load(Statement *statement) {
    PtxInstr instr = instr_new(statement, PTX_LOAD);
    if (take(statement, ".nc")) instr.flags |= PTX_INVARIANT;
    Type type;
    const Term *data = decode_access(statement, &instr, 0, &type);
    for (unsigned i = 0; data && i < instr.count; i++) {
        instr.dst[i] = term_destination(statement, &data[i], PTX_REGISTER);
        if (!instr.dst[i].kind) instr.dst[i] = new_value(statement->body, PTX_REGISTER);
    }
    if (type_is_signed(type)) instr.flags |= PTX_SIGNED;
    emit(statement->body, &instr);
}

void decode_store(Statement *statement) {
    PtxInstr instr = instr_new(statement, PTX_STORE);
    Type type;
    const Term *data = decode_access(statement, &instr, 1, &type);
    for (unsigned i = 0; data && i < instr.count; i++)
        instr.src[i + 1] = term_source(statement, &data[i], type);
    require(statement, instr.space != PTX_PARAM && instr.space != PTX_CONST);
    emit(statement->body, &instr);
}

static const char *const ATOMICS[] = {".add", ".min", ".max",  ".inc", ".dec", ".and",
                                      ".or",  ".xor", ".exch", ".cas", NULL};

void take_combiner(Statement *statement, PtxInstr *instr, Type type) {
    int operation = take_one_of(statement, ATOMICS, -1);
    instr->size = PTX_TYPES[type].size;
    instr->mode = mode_of_types(type, TYPE_NONE) | (uint32_t)MAX(operation, 0) << MODE_VARIANT_SHIFT;
    require(statement, operation >= 0 && instr->size >= 2 && instr->size <= 8 && type < TYPE_E4M3);
    require(statement, !type_is_float(type) || operation <= PTX_ATOM_MAX);
}

/* An atomic on a vector is atomic for each element alone. */
static void emit_atomics(Statement *statement, PtxInstr instr, Type type, unsigned count, bool returns) {
    const Arg *operands = &statement->args[returns + 1];
    for (unsigned i = 0; i < count; i++) {
        if (returns) instr.dst[0] = term_destination(statement, &statement->args[0].terms[i], PTX_REGISTER);
        instr.src[1] = term_source(statement, &operands[0].terms[i], type);
        if (instr.variant == PTX_ATOM_CAS) instr.src[2] = term_source(statement, &operands[1].terms[i], type);
        emit(statement->body, &instr);
        instr.offset = (int64_t)((uint64_t)instr.offset + instr.size);
    }
}

void decode_atomic(Statement *statement) {
    bool returns = g_str_equal(statement->opcode, "atom");
    PtxInstr instr = instr_new(statement, PTX_ATOMIC);
    Type type = take_type(statement);
    unsigned count = take_vector(statement);
    instr.space = take_space(statement);
    take_ordering(statement, &instr, PTX_RELAXED, PTX_SCOPE_GPU);
    take_cache_hints(statement);
    take(statement, ".noftz");
    take_combiner(statement, &instr, type);
    instr.variant = (uint8_t)mode_variant(instr.mode);
    require(statement, instr.space <= PTX_SHARED && instr.order >= PTX_RELAXED);
    require(statement, statement->arg_count == 2U + returns + (instr.variant == PTX_ATOM_CAS));
    for (unsigned i = 0; i < statement->arg_count; i++)
        require(statement,
                i == returns || (statement->args[i].count == count &&
                                 statement->args[i].shape == (count > 1 ? ARG_VECTOR : ARG_PLAIN)));
    arg_address(statement, returns, &instr);
    if (!statement->unsupported) emit_atomics(statement, instr, type, count, returns);
}

void emit_nothing(Statement *statement) {
    PtxInstr instr = instr_new(statement, PTX_NOTHING);
    statement->modifier_count = 0;
    emit(statement->body, &instr);
}

void decode_hint(Statement *statement) {
    if (!g_str_equal(statement->opcode, "createpolicy")) return emit_nothing(statement);
    statement->modifier_count = 0;
    require(statement, statement->arg_count > 0);
    expand(statement, "mov.b64 #0, 0;");
}
