/* What a thread knows to have happened: a map from threads, warps and blocks to the time before which all
 * their accesses are ordered before its own. It is a vector clock kept as an immutable Patricia tree, so that
 * handing one on is a pointer copy and joining two near-equal ones costs only their difference. NULL is
 * empty. Trees are reference-counted, within one device. */
#pragma once

#include <stdint.h>

typedef struct Knowledge Knowledge;

Knowledge *knowledge_ref(Knowledge *knowledge);
void knowledge_unref(void *tree);
void knowledge_clear(Knowledge **knowledge);
void knowledge_set(Knowledge **into, Knowledge *value);
void knowledge_join(Knowledge **into, Knowledge *other);
void knowledge_learn(Knowledge **into, uint64_t key, uint32_t time);
uint32_t knowledge_time(const Knowledge *knowledge, uint64_t key); /* 0 if absent */

/* The lanes of a warp mostly make the same join one after another, and should share its result. */
typedef struct {
    Knowledge *left, *right, *result;
} JoinMemo;

void knowledge_join_again(JoinMemo *memo, Knowledge **into, Knowledge *other);
void join_memo_clear(JoinMemo *memo);
