/* Hangs in a loop that waits for nobody, for a value that it never reads again, for its own warp, or for
 * threads that it keeps getting in the way of. */
#include "analysis/causes.h"

/* A listing is for seeing at a glance what became of a small loop. */
enum { LISTING_LIMIT = 14, RETRY_SITES = 6 };

char *loop_listing(const Context *context, const PtxLoop *loop, uint32_t from) {
    const PtxInstr *code = context->function->code;
    GString *text = g_string_new(NULL);
    const char *previous = NULL;
    bool entered = false;
    for (uint32_t pc = from; pc <= loop->last; pc++) {
        bool elided = (entered && pc < loop->first) ||
                      (pc >= from + LISTING_LIMIT / 2 && pc + LISTING_LIMIT / 2 <= loop->last);
        entered |= code[pc].op == PTX_BRANCH && code[pc].target == loop->first;
        const char *line = elided ? "..." : code[pc].text;
        if (!line || !*line || g_strcmp0(line, previous) == 0) continue;
        bool label = !elided && code[pc].op == PTX_LOOP;
        g_string_append_printf(text, "%s%s%s\n", label ? "" : "    ", line,
                               label && !g_str_has_suffix(line, ":") ? ":" : "");
        previous = line;
    }
    return g_string_free(text, false);
}

static bool only_waits(const PtxFunction *function, const PtxLoop *loop) {
    for (uint32_t pc = loop->first; pc <= loop->last; pc++) {
        const PtxInstr *instr = &function->code[pc];
        bool acts = instr->op == PTX_ATOMIC || instr->op == PTX_BARRIER || instr->op == PTX_MBARRIER ||
                    (instr->op == PTX_STORE && instr->space != PTX_FRAME);
        if (acts || (instr->op == PTX_LOAD && instr->order != PTX_WEAK)) return false;
    }
    return loop->deciding.count == 0;
}

bool site_is_plain_wait(const Device *device, Site site) {
    const PtxFunction *function = context_of_site(&device->contexts, site)->function;
    const PtxInstr *instr = site_instr(&device->contexts, site);
    return instr->op == PTX_LOAD && instr->flags & PTX_DECIDES && instr->loop != PTX_NOWHERE &&
           only_waits(function, &function->loops[instr->loop]);
}

Finding *finding_of_plain_wait(const Device *device, Site load, const char *memory) {
    const Context *context = context_of_site(&device->contexts, load);
    const PtxLoop *loop = &context->function->loops[site_instr(&device->contexts, load)->loop];
    Finding *finding =
        finding_new(KIND_STALE_READ, SEVERITY_ERROR,
                    "this loop waits on a plain load of %s, which may be made only once", memory);
    finding_locate_site(finding, device, load, "nothing here says that another thread changes the value");
    finding_note(finding,
                 "this build happens to repeat the load, but it may be served from a cache, and another "
                 "build may move it out of the loop. A cache hint, such as __ldcg(), promises no more");
    finding->ptx = loop_listing(context, loop, loop->first);
    return finding;
}

/* The loop that the lanes cannot leave: the one that was proved to repeat, or else the outermost one. */
static const PtxLoop *loop_of(const Waiter *waiter, const Context **context) {
    *context = waiter->spin->context;
    if (waiter->spin->loop) return waiter->spin->loop;
    const PtxLoop *loop = NULL;
    uint32_t pc = waiter->group->pc;
    for (const Context *at = waiter->group->context; at && !loop; pc = at->call_pc, at = at->caller) {
        for (uint32_t i = at->function->code[pc].loop; i != PTX_NOWHERE; i = loop->parent)
            loop = &at->function->loops[i];
        *context = at;
    }
    return loop;
}

static bool loop_has_line(const Device *device, const Context *context, const PtxLoop *loop, Site site) {
    uint32_t line = device_site_line(device, site).line, low = UINT32_MAX, high = 0;
    for (uint32_t pc = loop->first; pc <= loop->last; pc++) {
        uint32_t own = device_site_line(device, context->first_site + pc).line;
        low = MIN(low, own);
        high = MAX(high, own);
    }
    /* A loop with nothing left in it may carry only the line of its `while`, or of its body. */
    uint32_t slack = loop->last - loop->first < 4 ? 2 : 0;
    return line + slack >= low && line <= high + slack;
}

static bool has_raced(const Device *device, Site site) {
    for (guint i = 0; i < device->faults->len; i++) {
        const Fault *fault = &g_array_index(device->faults, Fault, i);
        if (fault->kind <= FAULT_NO_ACQUIRE && (fault->actor.site == site || fault->other.site == site))
            return true;
    }
    return false;
}

/* A load that the source has inside the loop, and the PTX before it. Moving it may have cost it its line,
 * but then another thread's write to what it read gives it away. */
static Site hoisted_load(const Device *device, const Context *context, const PtxLoop *loop) {
    for (uint32_t i = only_waits(context->function, loop) ? loop->hoisted_load_count : 0; i-- > 0;) {
        Site site = context->first_site + loop->hoisted_loads[i];
        if (site_instr(&device->contexts, site)->order != PTX_WEAK) continue;
        if (has_raced(device, site) || loop_has_line(device, context, loop, site)) return site;
    }
    return 0;
}

/* The first branch that could leave the loop, or else its head. */
static Site exit_test(const Context *context, const PtxLoop *loop) {
    for (uint32_t pc = loop->first; pc <= loop->last; pc++) {
        const PtxInstr *instr = &context->function->code[pc];
        if (instr->op == PTX_BRANCH && instr->guard.kind != PTX_ABSENT &&
            (instr->target > loop->last || pc == loop->last))
            return context->first_site + pc;
    }
    return context->first_site + loop->first;
}

static Finding *tell_stale(const Waits *waits, const Waiter *waiter, Site load, const char *who) {
    const Context *context = waiter->spin->context;
    Finding *finding = finding_new(KIND_STALE_READ, SEVERITY_ERROR,
                                   "this loop waits on a plain load, which the compiler makes only once");
    Site test = exit_test(context, waiter->spin->loop);
    finding_locate_site(finding, waits->device, device_site_line(waits->device, test).file ? test : load,
                        "spinning on a value that was read before the loop: %s", who);
    finding_note(finding, "a plain load lets the compiler assume that no other thread changes the value");
    finding->ptx =
        loop_listing(context, waiter->spin->loop, MIN(load - context->first_site, waiter->spin->loop->first));
    finding_edge(finding, who, "waits for", "a value that is never read again");
    return finding;
}

static bool tests_an_old_poll(const Context *context, const PtxLoop *loop) {
    for (uint32_t i = only_waits(context->function, loop) ? loop->hoisted_load_count : 0; i-- > 0;)
        if (context->function->code[loop->hoisted_loads[i]].order != PTX_WEAK) return true;
    return false;
}

static Finding *tell_endless(const Waits *waits, const Waiter *waiter, const Context *context,
                             const PtxLoop *loop, const char *who) {
    const Device *device = waits->device;
    Finding *finding =
        finding_new(KIND_ENDLESS_LOOP, SEVERITY_ERROR,
                    "this loop comes back to the same state for ever, and waits for no other thread");
    Site head = loop ? context->first_site + loop->first : waiter->site;
    Site test = loop ? exit_test(context, loop) : head;
    finding_locate_site(finding, device, test, "never left by %s", who);
    if (waiter->poll) {
        g_autofree char *name = device_describe_address(device, waiter->poll->address);
        g_autofree char *value = value_describe(waiter->poll->value, waiter->poll->size);
        finding_locate(
            finding, device_site_line(device, waiter->site), "%s holds %s each time%s", name, value,
            waiter->poll->swapped ? ": the swap succeeds, and the loop goes round again all the same" : "");
    }
    if (loop && tests_an_old_poll(context, loop))
        finding_note(finding, "it tests a value that was read once, before the loop. If your source reads it "
                              "inside, with `asm`, the compiler has moved that out: write `asm volatile`");
    if (!finding_has_line(finding, device_site_line(device, head)))
        finding_locate(finding, device_site_line(device, head), "each pass starts here");
    finding_edge(finding, who, "goes round", "the same loop");
    return finding;
}

/* In a loop with barriers or votes, most threads only keep step with one that does wait for something. */
static bool keeps_company(const Waits *waits, const Waiter *waiter) {
    FOR_BLOCK_WAITERS(other, waits, waiter->warp->block) {
        if (other->kind == WAITS_FOR_NOTHING || !other->spin) continue;
        bool vote_together = other->warp == waiter->warp && other->lanes & waiter->spin->coupled &&
                             waiter->lanes & waiter->spin->coupled;
        if (waiter->spin->loop ? vote_together : !other->spin->loop) return true;
    }
    return false;
}

Finding *cause_loop(const Waits *waits) {
    FOR_WAITERS(waiter, waits) {
        if (waiter->kind != WAITS_FOR_NOTHING || keeps_company(waits, waiter)) continue;
        const Context *context;
        const PtxLoop *loop = loop_of(waiter, &context);
        g_autofree char *who = waiters_describe(waits, waiter, false, NULL);
        Site load = waiter->spin->loop && !waiter->poll ? hoisted_load(waits->device, context, loop) : 0;
        if (load) return tell_stale(waits, waiter, load, who);
        if (!waiter->poll || !site_is_plain_wait(waits->device, waiter->site))
            return tell_endless(waits, waiter, context, loop, who);
        g_autofree char *name = memory_describe(waits->device, waiter->poll->address);
        return finding_of_plain_wait(waits->device, waiter->site, name);
    }
    return NULL;
}

Finding *cause_warp_spin(const Waits *waits) {
    FOR_WAITERS(held, waits) {
        if (held->kind != WAITS_IN_LOCKSTEP) continue;
        FOR_BLOCK_WAITERS(spinner, waits, held->warp->block) {
            if (!waiter_needs(waits, held, spinner) || !spinner->poll) continue;
            g_autofree char *name = device_describe_address(waits->device, spinner->poll->address);
            g_autofree char *spinning = waiters_describe(waits, spinner, true, NULL);
            g_autofree char *waiting = waiters_describe(waits, held, true, NULL);
            Finding *finding =
                finding_new(KIND_WARP_SPIN, SEVERITY_ERROR,
                            "lanes spin on %s, and keep the rest of their own warp from running", name);
            finding_locate_site(finding, waits->device, spinner->site, "spinning: %s", spinning);
            finding_locate_site(finding, waits->device, held->site, "held here until the loop ends: %s",
                                waiting);
            finding_note(finding, "before Volta a warp has one program counter, so one side of a branch runs "
                                  "to its end before the other");
            finding_edge(finding, spinning, "wait for", name);
            finding_edge(finding, name, "needs", waiting);
            finding_edge(finding, waiting, "wait for", spinning);
            return finding;
        }
    }
    return NULL;
}

static void locate_retries(const Waits *waits, Finding *finding, const Waiter *waiter) {
    const GArray *writes = waiter->spin->writes;
    g_autofree char *who = thread_describe(waits->device, waiter_thread(waiter));
    for (guint i = 0, told = 0; i < writes->len && told < RETRY_SITES; i++) {
        const Touch *write = &g_array_index(writes, Touch, i);
        if (!(write->lanes & lane_bit(first_lane(waiter->lanes)))) continue;
        g_autofree char *name = device_describe_address(waits->device, write->address);
        g_autofree char *value = value_describe(write->value, write->size);
        SourceLine lines[2] = {0};
        uint32_t depth = device_site_lines(waits->device, write->site, lines, 2);
        /* Taking and giving back are mostly helpers, and it is their calls that tell the story. */
        finding_locate(finding, lines[depth == 2], "%s sets %s to %s", who, name, value);
        if (!told++) finding_edge(finding, who, "takes and gives back", name);
    }
}

Finding *cause_livelock(const Waits *waits) {
    const Waiter *first = waits_first(waits, WAITS_BY_RETRYING), *second = NULL;
    if (!first) return NULL;
    g_autoptr(GArray) threads = threads_new();
    FOR_WAITERS(waiter, waits) {
        if (waiter->kind != WAITS_BY_RETRYING) continue;
        threads_add(threads, waiter->warp, waiter->lanes);
        if (!second && waiter != first) second = waiter;
    }
    g_autofree char *who = threads_describe(waits->device, threads);
    Finding *finding =
        threads->len > 1
            ? finding_new(KIND_LIVELOCK, SEVERITY_ERROR,
                          "threads keep undoing their work and trying again, and none gets further")
            : finding_new(KIND_MISSED_SIGNAL, SEVERITY_ERROR,
                          "a thread keeps trying again for something that no other thread can give it");
    locate_retries(waits, finding, first);
    if (second) locate_retries(waits, finding, second);
    SourceLine inner = device_site_line(waits->device, first->site);
    if (!finding_has_line(finding, inner)) finding_locate(finding, inner, "again and again");
    finding_note(finding, "the whole state comes back after every thread has had its turn; retrying: %s",
                 who);
    if (first->warp->slept)
        finding_note(
            finding,
            "lanes of one warp that sleep at one instruction come back together, whatever each asks for");
    return finding;
}
