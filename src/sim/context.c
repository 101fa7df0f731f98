#include "sim/context.h"

#include "base/random.h"

/* A site must fit a stamp's 24 bits. Recursion makes a context for each distinct chain, at 64 bytes each. */
enum { SITE_LIMIT = 1 << 24, CONTEXT_LIMIT = 1 << 22 };

void contexts_init(Contexts *contexts) {
    *contexts = (Contexts){.all = g_ptr_array_new_with_free_func(g_free),
                           .by_site = g_ptr_array_new(),
                           .kernels = g_hash_table_new(NULL, NULL),
                           .next_site = 1};
}

void contexts_clear(Contexts *contexts) {
    g_ptr_array_unref(contexts->all);
    g_ptr_array_unref(contexts->by_site);
    g_hash_table_unref(contexts->kernels);
}

/* A recursive call shares the sites of the same call further up, or deep recursion would use them all. */
static Site inherited_sites(const Context *context) {
    for (const Context *outer = context->caller; outer && outer->caller; outer = outer->caller)
        if (outer->function == context->function && outer->call_pc == context->call_pc &&
            outer->caller->function == context->caller->function)
            return outer->first_site;
    return 0;
}

static Context *adopt(Contexts *contexts, Context draft) {
    if (contexts->all->len >= CONTEXT_LIMIT || contexts->next_site + draft.function->length >= SITE_LIMIT)
        return NULL;
    Context *context = g_memdup2(&draft, sizeof draft);
    g_ptr_array_add(contexts->all, context);
    context->first_site = inherited_sites(context);
    if (!context->first_site) {
        context->first_site = contexts->next_site;
        contexts->next_site += context->function->length;
        g_ptr_array_add(contexts->by_site, context);
    }
    return context;
}

Context *context_of_kernel(Contexts *contexts, const PtxFunction *kernel) {
    Context *context = g_hash_table_lookup(contexts->kernels, kernel);
    if (context) return context;
    context = adopt(contexts, (Context){.function = kernel});
    g_hash_table_insert(contexts->kernels, (void *)kernel, context);
    return context;
}

Context *context_of_call(Contexts *contexts, Context *caller, uint32_t pc, const PtxFunction *callee) {
    for (Context *known = caller->first_callee; known; known = known->sibling)
        if (known->call_pc == pc && known->function == callee) return known;
    Context *context = adopt(
        contexts, (Context){.function = callee,
                            .caller = caller,
                            .sibling = caller->first_callee,
                            .call_pc = pc,
                            .depth = caller->depth + 1,
                            .register_base = caller->register_base + caller->function->register_count,
                            .predicate_base = caller->predicate_base + caller->function->predicate_count,
                            .frame_base = context_frame_top(caller)});
    if (context) caller->first_callee = context;
    return context;
}

const Context *context_of_site(const Contexts *contexts, Site site) {
    guint low = 0, high = contexts->by_site->len;
    while (high - low > 1) {
        guint middle = (low + high) / 2;
        if (((const Context *)contexts->by_site->pdata[middle])->first_site <= site)
            low = middle;
        else
            high = middle;
    }
    return contexts->by_site->pdata[low];
}

const PtxInstr *site_instr(const Contexts *contexts, Site site) {
    const Context *context = context_of_site(contexts, site);
    return &context->function->code[site - context->first_site];
}

/* The compiler may copy one statement, by unrolling or by specialising a loop. */
bool sites_alike(const Contexts *contexts, Site a, Site b) {
    while (a != b) {
        uint32_t place = site_instr(contexts, a)->place;
        if (place == PTX_NOWHERE || place != site_instr(contexts, b)->place) return false;
        const Context *first = context_of_site(contexts, a), *second = context_of_site(contexts, b);
        if (!first->caller || !second->caller) return first->caller == second->caller;
        a = first->caller->first_site + first->call_pc;
        b = second->caller->first_site + second->call_pc;
    }
    return true;
}

/* Can control go from one to the other within a pass of the loops around both? Code is in such an order that
 * only loops go back. */
static bool leads_to(const PtxFunction *function, uint32_t from, uint32_t to) {
    for (uint32_t loop = function->code[from].loop; loop != PTX_NOWHERE && function->loops[loop].last < to;
         loop = function->loops[loop].parent)
        from = function->loops[loop].first;
    g_autofree bool *reached = g_new0(bool, to - from + 1);
    reached[0] = true;
    for (uint32_t pc = from; pc < to; pc++) {
        const PtxInstr *instr = &function->code[pc];
        if (!reached[pc - from]) continue;
        if (instr->op == PTX_BRANCH && instr->target > pc && instr->target <= to)
            reached[instr->target - from] = true;
        reached[pc + 1 - from] |= ptx_may_fall_through(instr);
    }
    return reached[to - from];
}

/* nvcc gives all of a line one position. But it never copies a barrier into the two arms of a branch, and the
 * copies that threads can meet at are those of an unrolled loop and of its remainder. */
bool sites_are_copies(const Contexts *contexts, Site a, Site b) {
    if (a == b || !sites_alike(contexts, a, b)) return a == b;
    const Context *first = context_of_site(contexts, a), *second = context_of_site(contexts, b);
    uint32_t pcs[] = {a - first->first_site, b - second->first_site};
    for (; first != second; first = first->caller, second = second->caller) {
        if (!first->caller) return true;
        pcs[0] = first->call_pc;
        pcs[1] = second->call_pc;
    }
    const PtxInstr *code = first->function->code;
    return (code[pcs[0]].loop != PTX_NOWHERE || code[pcs[1]].loop != PTX_NOWHERE) &&
           leads_to(first->function, MIN(pcs[0], pcs[1]), MAX(pcs[0], pcs[1]));
}

/* Lanes inside a call stand between the call and the instruction after it, hence the doubling. */
bool position_before(const Context *a, uint32_t a_pc, const Context *b, uint32_t b_pc) {
    uint64_t a_rank = 2 * (uint64_t)a_pc, b_rank = 2 * (uint64_t)b_pc;
    while (a != b) {
        if (a->depth >= b->depth) {
            a_rank = 2 * (uint64_t)a->call_pc + 1;
            a = a->caller;
        } else {
            b_rank = 2 * (uint64_t)b->call_pc + 1;
            b = b->caller;
        }
    }
    return a_rank < b_rank;
}

uint64_t site_identity(const Contexts *contexts, Site site) {
    const Context *context = context_of_site(contexts, site);
    uint64_t hash = 0;
    for (uint32_t pc = site - context->first_site; context; pc = context->call_pc, context = context->caller)
        hash = hash_add(hash, GPOINTER_TO_SIZE(&context->function->code[pc]));
    return hash | 1;
}
