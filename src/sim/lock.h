/* Recognises locks by how threads use a word, and keeps the recent history of the words that threads
 * synchronise through, so that a report can say who holds a lock or who overwrote a signal. */
#pragma once

#include "sim/state.h"

/* Is this the kind of atomic that can take a lock, and tell its thread whether it did? */
bool lock_can_take(const PtxInstr *instr);
/* Should this strong write's word be remembered? */
bool lock_wants_word(const Step *step);
void lock_keep_history(Device *device, Word *word);
void lock_note_change(const Step *step, unsigned lane, Word *word, uint64_t before, uint64_t after);
void lock_note_swap(const Step *step, unsigned lane, uint64_t address, uint64_t found, bool won);
void lock_note_exit(const Step *step);
/* Gives the lock that the lane took last, and whether `other` has had that one. */
LockSharing lock_sharing(const Step *step, unsigned lane, ThreadId other, uint64_t *lock);

/* A ticket lock is taken by drawing a number, then waiting until another word shows it. */
/* In a word whose bits are locks of their own, the one that `poll` tries to take; otherwise -1. */
int lock_wanted_bit(const Word *word, const Touch *poll);
void lock_note_tickets(const Step *step);
void lock_note_admitted(Device *device, Warp *warp, unsigned lane, const Touch *poll);
/* NULL unless the lane polls just one word, as a wait for a ticket's turn does. */
const Touch *lock_only_poll(const GArray *polls, unsigned lane);

/* A number that an atomic increment gave a thread. */
typedef struct {
    Actor by;
    uint64_t address, number;
} Ticket;

const Ticket *lock_ticket_of(const Device *device, ThreadId thread); /* its latest, or NULL */
/* Only once the last has found one. */
Actor lock_ticket_drawer(const Device *device, uint64_t address, uint64_t number);
