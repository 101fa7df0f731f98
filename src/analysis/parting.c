/* Finds the branch that parts two groups of threads, from the shape of the code: the last branch that each
 * happened to take is mostly some other one. */
#include "analysis/causes.h"

enum { LEADS_TO_FIRST = 1, LEADS_TO_SECOND = 2 };

static uint8_t leads_after(const PtxFunction *function, const uint8_t *leads, uint32_t pc) {
    const PtxInstr *instr = &function->code[pc];
    bool falls = ptx_may_fall_through(instr) && pc + 1 < function->length;
    return (falls ? leads[pc + 1] : 0) | (instr->op == PTX_BRANCH ? leads[instr->target] : 0);
}

/* Unrolling makes copies of a statement, and only the first may stand near the test that the user wrote. */
static bool is_copy_of(const PtxFunction *function, uint32_t pc, uint32_t original) {
    return function->code[pc].op == function->code[original].op &&
           function->code[pc].place == function->code[original].place;
}

/* Which of the two places each instruction can reach with no barrier on the way. Both groups set out from
 * the same barrier, so they parted on such a path. */
static uint8_t *find_leads(const PtxFunction *function, uint32_t first, uint32_t second) {
    uint8_t *leads = g_malloc0(function->length);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t pc = function->length; pc-- > 0;) {
            uint8_t now = is_copy_of(function, pc, first)        ? LEADS_TO_FIRST
                          : is_copy_of(function, pc, second)     ? LEADS_TO_SECOND
                          : function->code[pc].op == PTX_BARRIER ? 0
                                                                 : leads_after(function, leads, pc);
            changed |= now != leads[pc];
            leads[pc] = now;
        }
    }
    return leads;
}

/* The first branch that rules out one of the places on one of its sides. */
static uint32_t parting_of(const PtxFunction *function, uint32_t first, uint32_t second) {
    g_autofree uint8_t *leads = find_leads(function, first, second);
    for (uint32_t pc = 0; pc + 1 < function->length; pc++) {
        const PtxInstr *instr = &function->code[pc];
        if (instr->op != PTX_BRANCH || instr->guard.kind == PTX_ABSENT) continue;
        uint8_t taken = leads[instr->target], not_taken = leads[pc + 1];
        if (taken && not_taken && taken != not_taken) return pc;
    }
    return PTX_NOWHERE;
}

/* The comparison keeps its line more reliably than the branch that uses it. */
static uint32_t test_of(const PtxFunction *function, uint32_t branch) {
    for (uint32_t pc = branch; pc-- > 0;) {
        const PtxOperand result = function->code[pc].dst[0];
        if (result.kind == PTX_PREDICATE && result.index == function->code[branch].guard.index) return pc;
        if (function->code[pc].flags & PTX_LEADER) break;
    }
    return branch;
}

void locate_parting(const Device *device, Finding *finding, Site a, Site b) {
    const Context *contexts[] = {context_of_site(&device->contexts, a),
                                 context_of_site(&device->contexts, b)};
    uint32_t pcs[] = {a - contexts[0]->first_site, b - contexts[1]->first_site};
    while (contexts[0] != contexts[1]) {
        int deeper = contexts[1]->depth > contexts[0]->depth;
        pcs[deeper] = contexts[deeper]->call_pc;
        if (!(contexts[deeper] = contexts[deeper]->caller)) return;
    }
    uint32_t branch = parting_of(contexts[0]->function, MIN(pcs[0], pcs[1]), MAX(pcs[0], pcs[1]));
    if (branch == PTX_NOWHERE) return;
    SourceLine at =
        device_site_line(device, contexts[0]->first_site + test_of(contexts[0]->function, branch));
    if (!finding_has_line(finding, at)) finding_locate(finding, at, "the threads part ways at this test");
}
