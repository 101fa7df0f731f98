/* A context is a chain of calls from a kernel. Lanes with equal chains have their registers and frames at
 * equal offsets, so they share a context and can run together. The device owns its contexts. */
#pragma once

#include "sim/view.h"

typedef struct Context {
    const PtxFunction *function;
    struct Context *caller, *first_callee, *sibling;
    uint32_t call_pc; /* in the caller */
    uint32_t depth;
    uint32_t register_base, predicate_base, frame_base;
    Site first_site; /* instruction pc is site first_site + pc */
} Context;

typedef struct {
    GPtrArray *all;      /* owns them */
    GPtrArray *by_site;  /* those with sites of their own, in order */
    GHashTable *kernels; /* PtxFunction to Context */
    Site next_site;
} Contexts;

void contexts_init(Contexts *contexts);
void contexts_clear(Contexts *contexts);

/* Both give NULL when the program has more distinct chains of calls than can be numbered. */
Context *context_of_kernel(Contexts *contexts, const PtxFunction *kernel);
Context *context_of_call(Contexts *contexts, Context *caller, uint32_t pc, const PtxFunction *callee);

const Context *context_of_site(const Contexts *contexts, Site site);
const PtxInstr *site_instr(const Contexts *contexts, Site site);
/* Do two sites come from one place in the source, reached by the same calls? */
bool sites_alike(const Contexts *contexts, Site a, Site b);
/* Likewise, where two statements of one line must not be taken for each other. */
bool sites_are_copies(const Contexts *contexts, Site a, Site b);
/* Sites are numbered as they are met. This is the same in every run of one module, and is odd. */
uint64_t site_identity(const Contexts *contexts, Site site);
/* Does position a come before position b in the order that reconverges a warp? */
bool position_before(const Context *a, uint32_t a_pc, const Context *b, uint32_t b_pc);

static inline uint32_t context_frame_top(const Context *context) {
    return context->frame_base + context->function->frame_size;
}
