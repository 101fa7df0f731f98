/* Asynchronous copies, lowered to loads and stores by the thread that starts them. */
#include "ptx/body.h"

#include <string.h>

static bool has_addresses(const Statement *statement) {
    return statement->arg_count >= 2 && statement->args[0].shape == ARG_ADDRESS &&
           statement->args[1].shape == ARG_ADDRESS;
}

static void take_both_spaces(Statement *statement) {
    require(statement, take(statement, ".global") && take_space(statement) == PTX_SHARED);
}

static const char *const WORDS[] = {
    [4] = ".b32 %__w0", [8] = ".v2.b32 {%__w0, %__w1}", [16] = ".v4.b32 {%__w0, %__w1, %__w2, %__w3}"};

static void append_whole(GString *text, unsigned size, const char *guard) {
    g_auto(GStrv) parts = g_strsplit(WORDS[size], " ", 2);
    g_string_append_printf(text, "%s ld.global%s %s, #1; st.shared%s #0, %s;", guard, parts[0], parts[1],
                           parts[0], parts[1]);
}

/* Only as many bytes as argument 3 says are read; the rest are zero. */
static void append_partial(GString *text, unsigned size) {
    for (unsigned byte = 0; byte < size; byte++)
        g_string_append_printf(
            text,
            "setp.gt.u32 %%__p, #3, %u; mov.b32 %%__w0, 0; @%%__p ld.global.u8 %%__w0, [#&1+%u];"
            "st.shared.u8 [#&0+%u], %%__w0;",
            byte, byte, byte);
}

static void decode_small_copy(Statement *statement) {
    uint64_t size = 0, read = 0;
    take_both_spaces(statement);
    take_cache_hints(statement);
    require(statement, arg_is_number(statement, 2, &size) && size < G_N_ELEMENTS(WORDS) && WORDS[size]);
    require(statement, statement->arg_count <= 4 && has_addresses(statement));
    if (statement->unsupported) return;
    g_autoptr(GString) text = g_string_new(".reg .b32 %__w<4>; .reg .pred %__p;");
    if (statement->arg_count == 3 || (arg_is_number(statement, 3, &read) && read == size)) {
        append_whole(text, (unsigned)size, "");
    } else if (statement->args[3].terms[0].operand.kind == PTX_PREDICATE) {
        g_string_append(
            text,
            "mov.b32 %__w0, 0; mov.b32 %__w1, 0; mov.b32 %__w2, 0; mov.b32 %__w3, 0; not.pred %__p, #3;");
        append_whole(text, (unsigned)size, "@%__p");
    } else {
        append_partial(text, (unsigned)size);
    }
    expand(statement, "%s", text->str);
    GArray *code = statement->body->routine->code;
    for (guint pc = statement->first; pc < code->len; pc++)
        if (ITEMS(code, PtxInstr)[pc].op == PTX_STORE) ITEMS(code, PtxInstr)[pc].flags |= PTX_ASYNC;
}

static void emit_group(Statement *statement, PtxCopyGroup variant, uint64_t commits) {
    PtxInstr instr = instr_new(statement, PTX_COPY_GROUP);
    instr.variant = variant;
    instr.offset = (int64_t)MIN(commits, UINT32_MAX);
    emit(statement->body, &instr);
}

static void decode_wait(Statement *statement) {
    uint64_t pending = 0;
    require(statement, arg_is_number(statement, 0, &pending));
    emit_group(statement, PTX_COPY_WAIT, pending + 1);
}

/* The address of argument `i` in a register of its own. */
static void append_pointer(GString *text, const Statement *statement, unsigned i, const char *name) {
    const Arg *arg = &statement->args[i];
    int length = (int)strcspn(arg->start + 1, "+-]");
    g_string_append_printf(text, "add.u64 %s, %.*s, %" G_GINT64_FORMAT ";", name, length, arg->start + 1,
                           arg->offset);
}

/* A bulk copy is done at once, which is one of the timings that PTX allows. */
static void decode_bulk_copy(Statement *statement) {
    static const char *const WAITS[] = {".commit_group", ".wait_group", ".prefetch", NULL};
    if (take_one_of(statement, WAITS, -1) >= 0) return emit_nothing(statement);
    bool signals = take(statement, ".mbarrier::complete_tx::bytes");
    require(statement, signals || take(statement, ".bulk_group"));
    take_both_spaces(statement);
    take_cache_hints(statement);
    require(statement, statement->arg_count == 3U + signals && has_addresses(statement));
    if (statement->unsupported) return;
    g_autoptr(GString) text =
        g_string_new(".reg .b64 %__to, %__from, %__a, %__b; .reg .b32 %__n; .reg .pred %__p;");
    append_pointer(text, statement, 0, "%__to");
    append_pointer(text, statement, 1, "%__from");
    expand(
        statement,
        "%s mov.b32 %%__n, #2; %%__more: setp.lt.s32 %%__p, %%__n, 16; @%%__p bra %%__copied;"
        "ld.%s.v2.b64 {%%__a, %%__b}, [%%__from]; st.%s.v2.b64 [%%__to], {%%__a, %%__b};"
        "add.u64 %%__from, %%__from, 16; add.u64 %%__to, %%__to, 16; sub.s32 %%__n, %%__n, 16; bra %%__more;"
        "%%__copied: %s",
        text->str, signals ? "global" : "shared", signals ? "shared" : "global",
        signals ? "fence.acq_rel.cta; mbarrier.complete_tx.shared.b64 #3, #2;" : "");
}

/* The arrival comes now, which is the soonest that it can. Without `.noinc`, the pending count would go up
 * now and down then. */
static void decode_copy_arrival(Statement *statement) {
    bool is_shared = take_space(statement) == PTX_SHARED;
    require(statement, take(statement, ".arrive") && take(statement, ".b64") && statement->arg_count == 1);
    PtxInstr instr = instr_new(statement, PTX_COPY_GROUP);
    instr.variant = PTX_COPY_ARRIVE;
    instr.space = is_shared ? PTX_SHARED : PTX_GENERIC;
    arg_address(statement, 0, &instr);
    emit(statement->body, &instr);
    if (take(statement, ".noinc"))
        expand(statement, "mbarrier.arrive%s.b64 _, #0;", is_shared ? ".shared" : "");
}

void decode_copy(Statement *statement) {
    require(statement, take(statement, ".async") && !take(statement, ".tensor"));
    if (statement->unsupported) return;
    parse_args(statement);
    if (take(statement, ".bulk"))
        decode_bulk_copy(statement);
    else if (take(statement, ".commit_group"))
        emit_group(statement, PTX_COPY_COMMIT, 0);
    else if (take(statement, ".wait_all"))
        emit_group(statement, PTX_COPY_WAIT, 0);
    else if (take(statement, ".wait_group"))
        decode_wait(statement);
    else if (take(statement, ".mbarrier"))
        decode_copy_arrival(statement);
    else
        decode_small_copy(statement);
}
