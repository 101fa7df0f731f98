#include "sim/lock.h"

#include "sim/access.h"

/* Flags, counters and locks are few, and among the first words that a program uses; a histogram's million
 * bins are not worth remembering. A word that a thread is proved to wait for gets a history in any case. */
enum { HISTORY_LIMIT = 4096 };
/* Past this many, a ticket lock's holder is known only if it had to wait. */
enum { TICKET_LIMIT = 4096 };

bool lock_can_take(const PtxInstr *instr) {
    return instr->op == PTX_ATOMIC && instr->flags & PTX_RESULT_USED &&
           (instr->variant == PTX_ATOM_CAS || instr->variant == PTX_ATOM_EXCH ||
            instr->variant == PTX_ATOM_OR);
}

bool lock_wants_word(const Step *step) {
    return step->device->memory.histories < HISTORY_LIMIT || lock_can_take(step->instr);
}

void lock_keep_history(Device *device, Word *word) {
    if (word->history) return;
    word->history = g_new0(Change, WORD_HISTORY);
    if (word->changes) word->history[(word->changes - 1) % WORD_HISTORY] = word->last;
    device->memory.histories++;
}

/* A swap that puts a key in a table or updates a sum looks like taking a lock until someone waits for it.
 * The picture has to guess sooner, from the values. */
static bool shows_as_held(const Word *word) {
    return word->by_ticket || (word->free_value == 0 && word->last.after == 1) ||
           (word->free_value == 1 && word->last.after == 0);
}

/* Lanes that meet may hold a lock as a team. */
static bool may_act_for(const Step *step, unsigned lane, ThreadId holder) {
    const LaunchView *tally = step_tally(step);
    bool lanes_meet = tally->warp_syncs + tally->shuffles + tally->votes + tally->barriers;
    return holder - step->warp->first_thread == lane ||
           (lanes_meet && holder - step->warp->first_thread < WARP_SIZE);
}

static void give_back(const Step *step, unsigned lane, Word *word, uint64_t after) {
    bool by_holder = word->holder.thread == step->warp->first_thread + lane;
    if (by_holder && shows_as_held(word) && step->warp->locks_held[lane]) step->warp->locks_held[lane]--;
    if (word->holder.thread &&
        (word->by_ticket || (after == word->free_value && (by_holder || shows_as_held(word)))))
        step_tally(step)->locks_taken++;
    if (word->holder.thread && shows_as_held(word) && after == word->free_value && !word->by_ticket &&
        !may_act_for(step, lane, word->holder.thread) && !step->device->breach.by.thread)
        step->device->breach = (Breach){step_actor(step, lane), word->holder.thread, word->address};
    word->passed_on |= word->holder.thread && !by_holder && after == word->free_value;
    word->not_by_ticket |= !by_holder;
    word->by_ticket = false;
    word->holder = (Actor){0};
    word->holder_left_at = 0;
}

static void take_bits(const Step *step, unsigned lane, Word *word, uint64_t bits) {
    if (!word->bit_holders) word->bit_holders = g_new0(Actor, 64);
    for (; bits; bits &= bits - 1) word->bit_holders[__builtin_ctzll(bits)] = step_actor(step, lane);
}

int lock_wanted_bit(const Word *word, const Touch *poll) {
    uint64_t taken = poll->sets & poll->value;
    return word && word->bit_holders && taken && poll->value != 1 ? __builtin_ctzll(taken) : -1;
}

static void note_ticket(const Step *step, unsigned lane, uint64_t address, uint64_t number) {
    Device *device = step->device;
    if (!device->tickets) device->tickets = g_array_new(false, false, sizeof(Ticket));
    Ticket ticket = {step_actor(step, lane), address, number};
    if (device->tickets->len < TICKET_LIMIT) g_array_append_val(device->tickets, ticket);
}

const Ticket *lock_ticket_of(const Device *device, ThreadId thread) {
    for (guint i = device->tickets && device->tickets->len < TICKET_LIMIT ? device->tickets->len : 0;
         i-- > 0;)
        if (g_array_index(device->tickets, Ticket, i).by.thread == thread)
            return &g_array_index(device->tickets, Ticket, i);
    return NULL;
}

Actor lock_ticket_drawer(const Device *device, uint64_t address, uint64_t number) {
    for (guint i = device->tickets->len; i-- > 0;) {
        const Ticket *ticket = &g_array_index(device->tickets, Ticket, i);
        if (ticket->address == address && ticket->number == number) return ticket->by;
    }
    return (Actor){0};
}

void lock_note_change(const Step *step, unsigned lane, Word *word, uint64_t before, uint64_t after) {
    bool restores = word->holder.thread && (word->by_ticket || after == word->free_value);
    give_back(step, lane, word, after);
    if (step->device->memory.histories < HISTORY_LIMIT) lock_keep_history(step->device, word);
    word->last = (Change){step_actor(step, lane), before, after};
    if (word->history) word->history[word->changes % WORD_HISTORY] = word->last;
    word->changes++;
    if (step->instr->op == PTX_ATOMIC && step->instr->flags & PTX_RESULT_USED && after == before + 1 &&
        !lock_can_take(step->instr))
        note_ticket(step, lane, word->address, before);
    if (restores || !lock_can_take(step->instr)) return;
    if (step->instr->variant == PTX_ATOM_OR && word->history) take_bits(step, lane, word, after & ~before);
    word->holder = step_actor(step, lane);
    word->free_value = before;
    step->warp->locks_held[lane] += shows_as_held(word);
    step->warp->last_taken[lane] = word->address;
}

void lock_note_tickets(const Step *step) {
    const PtxInstr *instr = step->instr;
    bool counts = instr->variant == PTX_ATOM_ADD || instr->variant == PTX_ATOM_INC;
    if (counts && instr->flags & PTX_RESULT_USED && !(step->warp->probing & step->lanes))
        step->warp->ticketed |= step->lanes;
}

const Touch *lock_only_poll(const GArray *polls, unsigned lane) {
    const Touch *first = NULL;
    for (guint i = 0; i < polls->len; i++) {
        const Touch *poll = &g_array_index(polls, Touch, i);
        if (!(poll->lanes & lane_bit(lane))) continue;
        if (first && first->address != poll->address) return NULL;
        if (!first) first = poll;
    }
    return first;
}

void lock_note_admitted(Device *device, Warp *warp, unsigned lane, const Touch *poll) {
    Window window;
    warp->ticketed &= ~lane_bit(lane);
    if (lock_can_take(site_instr(&device->contexts, poll->site)) ||
        !window_open(device, warp->block, poll->address, &window))
        return;
    Word *word = region_make_word(window.region, window_offset(&window, poll->address), poll->address);
    if (word->by_ticket) {
        word->not_by_ticket = true;
        word->by_ticket = false;
        word->holder = (Actor){0};
    }
    if (word->not_by_ticket || word->holder.thread) return;
    word->holder = (Actor){warp->first_thread + lane, poll->site};
    word->by_ticket = true;
    warp->locks_held[lane]++;
    warp->last_taken[lane] = word->address;
}

static Word *last_taken(const Step *step, unsigned lane) {
    Warp *warp = step->warp;
    Window window;
    if (!warp->locks_held[lane] || !window_open(step->device, warp->block, warp->last_taken[lane], &window))
        return NULL;
    Word *word = region_word(window.region, window_offset(&window, warp->last_taken[lane]));
    return word && word->holder.thread == warp->first_thread + lane ? word : NULL;
}

/* A warp remembers one loser at a time. */
void lock_note_swap(const Step *step, unsigned lane, uint64_t address, uint64_t found, bool won) {
    LostSwap *lost = &step->warp->lost_swap;
    Actor actor = step_actor(step, lane);
    if (won && lost->by.thread == actor.thread) lost->by.thread = 0;
    if (!won && !is_shared_address(address)) *lost = (LostSwap){actor, address, found, step->instr->size};
}

void lock_note_exit(const Step *step) {
    LostSwap *lost = &step->warp->lost_swap;
    if (lost->by.thread && step->lanes & lane_bit(lost->by.thread - step->warp->first_thread)) {
        if (!step->device->lost_swap.by.thread) step->device->lost_swap = *lost;
        lost->by.thread = 0;
    }
    static const uint8_t none[WARP_SIZE];
    FOR_LANES(lane, memcmp(step->warp->locks_held, none, sizeof none) != 0 ? step->lanes : 0) {
        Word *word = last_taken(step, lane);
        if (word) word->holder_left_at = step->group->forked_at;
    }
}

LockSharing lock_sharing(const Step *step, unsigned lane, ThreadId other, uint64_t *lock) {
    const Word *word = last_taken(step, lane);
    if (!word || !word->history) return LOCK_UNKNOWN;
    *lock = word->address;
    for (unsigned i = 0; i < WORD_HISTORY; i++)
        if (word->history[i].by.thread == other) return LOCK_SAME;
    bool out_of_reach = is_shared_address(word->address) && !same_block(other, step->warp->first_thread);
    bool sure = word->changes <= WORD_HISTORY && step->warp->locks_held[lane] == 1;
    return out_of_reach || sure ? LOCK_DIFFERENT : LOCK_UNKNOWN;
}
