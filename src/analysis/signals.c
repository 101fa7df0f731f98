/* Hangs in which threads wait for a value that does not come. */
#include "analysis/causes.h"
#include "sim/access.h"
#include "sim/lock.h"

enum { SHOWN_CHANGES = 5, OTHER_WAITS = 3 };
#define NO_WRITER "a writer, and none can run"

static const Change *change_at(const Word *word, uint32_t number) {
    return &word->history[number % WORD_HISTORY];
}

static uint32_t first_remembered(const Word *word) {
    uint32_t first = word->changes - MIN(word->changes, WORD_HISTORY);
    while (first < word->changes && !change_at(word, first)->by.thread) first++;
    return first;
}

/* The latest change that threw away what another thread had put there. */
static const Change *overwrite_of(const Device *device, const Word *word) {
    for (uint32_t n = word && word->history ? word->changes : 0; n > 1 && n - 1 > first_remembered(word);
         n--) {
        const Change *change = change_at(word, n - 1), *previous = change_at(word, n - 2);
        const PtxInstr *instr = site_instr(&device->contexts, change->by.site);
        bool replaces = instr->op == PTX_STORE || instr->variant == PTX_ATOM_EXCH;
        bool resets = change->after < change->before && change->by.site != previous->by.site;
        if (replaces && (resets || (n == word->changes && change->by.thread != previous->by.thread)))
            return change;
    }
    return NULL;
}

static bool same_register(PtxOperand a, PtxOperand b) {
    return a.kind == PTX_REGISTER && b.kind == PTX_REGISTER && a.index == b.index;
}

static bool is_written(const PtxInstr *first, const PtxInstr *last, PtxOperand operand) {
    for (; first <= last; first++)
        for (size_t i = 0; i < G_N_ELEMENTS(first->dst); i++)
            if (same_register(first->dst[i], operand)) return true;
    return false;
}

/* The comparison in the waiter's loop that takes the polled value as it is, and the value on its other side.
 */
static const PtxInstr *comparison_of(const Device *device, const Waiter *waiter, uint64_t *target) {
    const Context *context = context_of_site(&device->contexts, waiter->site);
    const PtxInstr *code = context->function->code, *poll = site_instr(&device->contexts, waiter->site);
    if (context != waiter->group->context || poll->loop == PTX_NOWHERE || !waiter->group->spin) return NULL;
    PtxFrame frame = warp_frame(device, waiter->warp, context);
    const PtxLoop *loop = &context->function->loops[poll->loop];
    for (const PtxInstr *instr = poll + 1; instr <= &code[loop->last]; instr++) {
        for (int side = 0; side < 2 && instr->flags & PTX_COMPARES; side++) {
            if (!same_register(instr->src[side], poll->dst[0])) continue;
            *target = low_bytes(operand_value(&frame, instr->src[!side], first_lane(waiter->lanes)),
                                waiter->poll->size);
            return is_written(code + loop->first, code + loop->last, instr->src[!side]) ? NULL : instr;
        }
        if (is_written(instr, instr, poll->dst[0])) break;
    }
    return NULL;
}

/* Does the waiter's loop end only on an exact value, which the word has since gone past? */
static bool overshot(const Device *device, const Waiter *waiter, uint64_t *target) {
    const PtxInstr *test =
        waiter->word && waiter->word->changes > 1 ? comparison_of(device, waiter, target) : NULL;
    return test && (strstr(test->text, "setp.ne") || strstr(test->text, "setp.eq")) &&
           *target < waiter->poll->value && waiter->word->last.before < waiter->word->last.after;
}

static void note_history(const Device *device, Finding *finding, const Waiter *waiter, const char *name) {
    const Word *word = waiter->word;
    if (!word || !word->history || !word->changes) return;
    uint32_t first = MAX(first_remembered(word), word->changes - MIN(word->changes, SHOWN_CHANGES));
    g_autofree char *start = value_describe(change_at(word, first)->before, waiter->poll->size);
    g_autoptr(GString) text = g_string_new(first ? "... " : NULL);
    g_string_append(text, start);
    bool varied = false;
    for (uint32_t n = first; n < word->changes; n++) {
        g_autofree char *value = value_describe(change_at(word, n)->after, waiter->poll->size);
        varied |= !sites_alike(&device->contexts, change_at(word, n)->by.site, word->last.by.site);
        g_string_append_printf(text, " -> %s (block %u, line %u)", value,
                               thread_block(device, change_at(word, n)->by.thread)->index,
                               device_site_line(device, change_at(word, n)->by.site).line);
    }
    /* Where one line made every step, its own note has said all. */
    if (varied) finding_note(finding, "%s went %s", name, text->str);
}

static void locate_change(const Device *device, Finding *finding, const Change *change, unsigned size,
                          const char *how) {
    g_autofree char *who = thread_describe(device, change->by.thread);
    g_autofree char *before = value_describe(change->before, size);
    g_autofree char *after = value_describe(change->after, size);
    finding_locate_site(finding, device, change->by.site, "%s %s, from %s to %s", who, how, before, after);
}

void locate_spin(const Waits *waits, Finding *finding, const Waiter *waiter) {
    g_autoptr(GArray) threads = threads_new();
    guint elsewhere = 0;
    FOR_WAITERS(other, waits) {
        if (!other->poll || !sites_alike(&waits->device->contexts, other->site, waiter->site)) continue;
        if (other->poll->bytes == waiter->poll->bytes)
            threads_add(threads, other->warp, other->lanes);
        else
            elsewhere += lane_count(other->lanes);
    }
    uint64_t target;
    g_autofree char *who = threads_describe(waits->device, threads);
    g_autofree char *name = device_describe_address(waits->device, waiter->poll->address);
    g_autofree char *value = value_describe(waiter->poll->value, waiter->poll->size);
    g_autofree char *wanted = comparison_of(waits->device, waiter, &target) && target != waiter->poll->value
                                  ? value_describe(target, waiter->poll->size)
                                  : NULL;
    finding_locate_site(finding, waits->device, waiter->site, "spinning while %s is %s%s%s: %s", name, value,
                        wanted ? ", not " : "", wanted ? wanted : "", who);
    if (elsewhere)
        finding_note(finding, "%u more %s there on other words than %s", elsewhere,
                     plural(elsewhere, "thread spins", "threads spin"), name);
    finding_edge(finding, who, "waits for", name);
}

static void locate_other_waits(const Waits *waits, Finding *finding, const Waiter *told) {
    guint count = 0;
    FOR_WAITERS(other, waits) {
        if (other->kind != WAITS_FOR_SIGNAL || sites_alike(&waits->device->contexts, other->site, told->site))
            continue;
        if (finding_has_line(finding, line_apart(waits->device, other->site, told->site))) continue;
        locate_spin(waits, finding, other);
        g_autofree char *name = device_describe_address(waits->device, other->poll->address);
        if (other->poll->address != told->poll->address) finding_edge(finding, name, "needs", NO_WRITER);
        if (++count == OTHER_WAITS) return;
    }
}

/* A loop with a second way out may be stuck because of that one. */
static void note_other_poll(const Device *device, Finding *finding, const Waiter *waiter) {
    for (guint i = 0; i < waiter->spin->polls->len; i++) {
        const Touch *poll = &g_array_index(waiter->spin->polls, Touch, i);
        if (!(poll->lanes & waiter->lanes) || poll->address == waiter->poll->address ||
            sites_alike(&device->contexts, poll->site, waiter->site) ||
            site_instr(&device->contexts, poll->site)->order == PTX_WEAK)
            continue;
        g_autofree char *name = device_describe_address(device, poll->address),
                        *value = value_describe(poll->value, poll->size);
        finding_note(finding, "the loop also watches %s, on line %u, which stays at %s", name,
                     device_site_line(device, poll->site).line, value);
        return;
    }
}

/* The store that wiped out the count to which the waiter last added, if it did so straight after. */
static bool locate_lost_arrival(const Device *device, Finding *finding, const Waiter *waiter) {
    ThreadId thread = waiter_thread(waiter);
    const Ticket *arrival = lock_ticket_of(device, thread);
    Window window;
    if (!arrival || !window_open(device, waiter->warp->block, arrival->address, &window)) return false;
    const Word *word = region_word(window.region, window_offset(&window, arrival->address));
    const Change *reset = word == waiter->word ? NULL : overwrite_of(device, word);
    if (!reset || reset->by.thread == thread) return false;
    uint32_t n = word->changes - 1;
    while (change_at(word, n) != reset && change_at(word, n)->by.thread != thread) n--;
    if (change_at(word, n) != reset || change_at(word, n - 1)->by.thread != thread) return false;
    g_autofree char *name = device_describe_address(device, arrival->address),
                    *who = thread_describe(device, thread), *how = g_strdup_printf("overwrote %s", name);
    locate_change(device, finding, reset, site_instr(&device->contexts, reset->by.site)->size, how);
    finding_note(finding,
                 "%s had just added to %s on line %u, and has waited since: its arrival was wiped out", who,
                 name, device_site_line(device, arrival->by.site).line);
    return true;
}

static Finding *tell_signal(const Waits *waits, const Waiter *waiter) {
    const Device *device = waits->device;
    g_autofree char *name = device_describe_address(device, waiter->poll->address);
    const Change *overwrite = overwrite_of(device, waiter->word);
    uint64_t target;
    bool past = overshot(device, waiter, &target);
    Finding *finding =
        past ? finding_new(KIND_MISSED_SIGNAL, SEVERITY_ERROR,
                           "%s went past %" G_GUINT64_FORMAT " before this loop saw it", name, target)
        : overwrite
            ? finding_new(KIND_MISSED_SIGNAL, SEVERITY_ERROR,
                          "%s was overwritten, and never gets the value that this loop waits for", name)
            : finding_new(
                  KIND_MISSED_SIGNAL, SEVERITY_ERROR,
                  "this loop waits for %s to change, and every other thread has finished or is waiting too",
                  name);
    locate_spin(waits, finding, waiter);
    finding_edge(finding, name,
                 past        ? "has gone"
                 : overwrite ? "was"
                             : "needs",
                 past        ? "past the value"
                 : overwrite ? "overwritten"
                             : NO_WRITER);
    if (overwrite && !past)
        locate_change(device, finding, overwrite, waiter->poll->size, "overwrote it");
    else if (waiter->word && waiter->word->changes)
        locate_change(device, finding, &waiter->word->last, waiter->poll->size, "changed it last");
    else
        finding_note(finding, "no thread of a kernel has changed %s%s", name,
                     waiter->word && waiter->word->was_wiped ? " since a copy or a fill last wrote it" : "");
    note_history(device, finding, waiter, name);
    note_other_poll(device, finding, waiter);
    FOR_WAITERS(other, waits) {
        if (past || overwrite || other->kind != WAITS_FOR_SIGNAL) continue;
        if (locate_lost_arrival(device, finding, other)) break;
    }
    locate_other_waits(waits, finding, waiter);
    return finding;
}

/* A wait that shows how it was missed is the cause; the others most likely wait for those threads, or only
 * read what one of their block polls for them. */
static int suspicion(const Device *device, const Waiter *waiter) {
    uint64_t target;
    if (!waiter->poll || waiter->kind == WAITS_FOR_NOTHING) return 0;
    if (site_instr(&device->contexts, waiter->site)->order == PTX_WEAK) return 1;
    return overshot(device, waiter, &target) ? 4 : overwrite_of(device, waiter->word) ? 3 : 2;
}

static bool was_written(const Waiter *waiter) {
    return waiter->word && waiter->word->changes;
}

Finding *cause_signal(const Waits *waits) {
    const Waiter *first = NULL;
    int most = 0;
    FOR_WAITERS(waiter, waits) {
        int own = suspicion(waits->device, waiter);
        /* Of the words that one loop polls, those that were written are the ones that it has got. */
        bool lacks = first && own == most && waiter->site == first->site && waiter->warp == first->warp &&
                     was_written(first) && !was_written(waiter);
        if (own > most || lacks) first = waiter;
        most = MAX(most, own);
    }
    return first ? tell_signal(waits, first) : NULL;
}
