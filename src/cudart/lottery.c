/* A hook gets only copies of what is compared. But the program keeps the originals across the call, in its
 * frame or in registers that we save, and a large random number is easily found there. */
#include "cudart/runtime.h"

#include <string.h>

enum {
    LEAST_DRAWS = 32,
    DISTINCTIVE = 1024, /* a smaller number is in many places, and a wait soon draws it by itself */
};

void tutor_lottery_note(Lottery *lottery, Number gap) {
    if (!lottery->draws++) lottery->gap = lottery->least = lottery->most = gap;
    lottery->rises += gap > lottery->gap;
    lottery->falls += gap < lottery->gap;
    if (gap < lottery->least) lottery->least = gap;
    if (gap > lottery->most) lottery->most = gap;
    lottery->gap = gap;
}

/* Counts and clocks go one way, and a few values that come round again have shown all that they can. */
static bool meets_new_values(const Lottery *lottery, NumberType type) {
    uint64_t often = lottery->draws / 8;
    return lottery->draws >= LEAST_DRAWS && lottery->rises > often && lottery->falls > often &&
           (type >= NUMBER_FLOAT || lottery->most - lottery->least > often);
}

/* Leaps have brought it nearer, but its limit is further off than they can go. */
static bool counts_in_vain(const Lottery *lottery) {
    enum { LONG_WAIT = 1 << 30 }; /* in looks, of which a run can make only a few million */
    uint64_t nearer = lottery->gap < 0 ? lottery->rises : lottery->falls;
    return tutor_trail()->age > LONG_WAIT && nearer >= LEAST_DRAWS &&
           nearer == lottery->rises + lottery->falls;
}

static Slot bits_of(Number value, NumberType type) {
    if (type == NUMBER_FLOAT) return (Slot){.floats = {(float)value}};
    return type == NUMBER_DOUBLE ? (Slot){.real = (double)value} : (Slot){(uint64_t)(__int128)value};
}

/* The hooks do not say which relation is tested. */
static Number near_limit(const Draw *draw, uint64_t turn) {
    Number step = draw->type < NUMBER_FLOAT ? 1 : magnitude(draw->limit) / 1024 + 0x1p-100L;
    return draw->limit + step * ((int)(hash_mix(turn) % 3) - 1);
}

/* A function's variables lie on one side of its frame pointer or the other, but below its caller's. */
static char *end_of_frame(void **hook) {
    char *end = *(char **)hook[0];
    return end > (char *)hook && end < tutor_self->stack_high ? end : hook[0];
}

__attribute__((noinline)) static void replace(char *end, Slot old, Slot new, size_t size) {
    for (char *at = __builtin_frame_address(0); at + size <= end; at += size)
        if (memcmp(at, &old, size) == 0) memcpy(at, &new, size);
}

__attribute__((noinline)) void tutor_lottery_force(Lottery *lottery, const Draw *draw) {
    lottery->is_doubtful |= meets_new_values(lottery, draw->type) || counts_in_vain(lottery);
    bool is_small = draw->type < NUMBER_FLOAT ? magnitude(draw->moving) < DISTINCTIVE : draw->moving == 0;
    if (!lottery->is_doubtful || is_small) return;
    if (tutor_runtime.hurry.last_forced != lottery) tutor_note(NULL, (Request){.call = NOTE_FORCED}, NULL);
    tutor_runtime.hurry.last_forced = lottery;
    __builtin_unwind_init();
    replace(end_of_frame(draw->frame), bits_of(draw->moving, draw->type),
            bits_of(near_limit(draw, lottery->draws), draw->type),
            draw->type == NUMBER_INT || draw->type == NUMBER_FLOAT ? sizeof(uint32_t) : sizeof(uint64_t));
    /* A tail call would restore the registers first. */
    __asm__ volatile("" : : : "memory");
}
