#include "sim/knowledge.h"

#include <glib.h>
#include <stdbool.h>

struct Knowledge {
    uint64_t prefix; /* a leaf's key, or the bits above `bit` that all keys below share */
    uint64_t bit;    /* the highest bit in which they differ; 0 in a leaf */
    Knowledge *side[2];
    uint32_t time;
    uint32_t references;
};

Knowledge *knowledge_ref(Knowledge *knowledge) {
    if (knowledge) knowledge->references++;
    return knowledge;
}

void knowledge_unref(void *tree) {
    Knowledge *knowledge = tree;
    if (!knowledge || --knowledge->references) return;
    knowledge_unref(knowledge->side[0]);
    knowledge_unref(knowledge->side[1]);
    g_free(knowledge);
}

void knowledge_clear(Knowledge **knowledge) {
    knowledge_unref(*knowledge);
    *knowledge = NULL;
}

void knowledge_set(Knowledge **into, Knowledge *value) {
    knowledge_ref(value);
    knowledge_unref(*into);
    *into = value;
}

static uint64_t above(uint64_t key, uint64_t bit) {
    return key & ~(bit | (bit - 1));
}

static Knowledge *fork_of(uint64_t prefix, uint64_t bit, Knowledge *low, Knowledge *high) {
    Knowledge *fork = g_new(Knowledge, 1);
    *fork = (Knowledge){
        .prefix = above(prefix, bit), .bit = bit, .side = {knowledge_ref(low), knowledge_ref(high)}};
    return fork;
}

/* Reusing a tree that already has both sides is what keeps later joins short. */
static Knowledge *rebuilt(Knowledge *first, Knowledge *second, Knowledge *low, Knowledge *high) {
    if (first->side[0] == low && first->side[1] == high) return first;
    if (second->side[0] == low && second->side[1] == high) return second;
    return fork_of(first->prefix, first->bit, low, high);
}

static Knowledge *joined(Knowledge *a, Knowledge *b);

static Knowledge *joined_below(Knowledge *wide, Knowledge *narrow) {
    return narrow->prefix & wide->bit ? rebuilt(wide, wide, wide->side[0], joined(wide->side[1], narrow))
                                      : rebuilt(wide, wide, joined(wide->side[0], narrow), wide->side[1]);
}

/* The result is borrowed, or new and as yet unreferenced, so that what is only looked at is not written to.
 */
static Knowledge *joined(Knowledge *a, Knowledge *b) {
    if (a == b) return b;
    if (a->bit == b->bit && a->prefix == b->prefix) {
        if (!a->bit) return a->time > b->time ? a : b;
        return rebuilt(b, a, joined(a->side[0], b->side[0]), joined(a->side[1], b->side[1]));
    }
    if (a->bit > b->bit && above(b->prefix, a->bit) == a->prefix) return joined_below(a, b);
    if (b->bit > a->bit && above(a->prefix, b->bit) == b->prefix) return joined_below(b, a);
    uint64_t bit = UINT64_C(1) << (63 - __builtin_clzll(a->prefix ^ b->prefix));
    bool a_high = a->prefix & bit;
    return fork_of(a->prefix, bit, a_high ? b : a, a_high ? a : b);
}

void knowledge_join(Knowledge **into, Knowledge *other) {
    if (!other || *into == other) return;
    knowledge_set(into, *into ? joined(*into, other) : other);
}

void knowledge_learn(Knowledge **into, uint64_t key, uint32_t time) {
    if (knowledge_time(*into, key) >= time) return;
    Knowledge *leaf = g_new(Knowledge, 1);
    *leaf = (Knowledge){.prefix = key, .time = time, .references = 1};
    knowledge_join(into, leaf);
    knowledge_unref(leaf);
}

uint32_t knowledge_time(const Knowledge *knowledge, uint64_t key) {
    while (knowledge && knowledge->bit) knowledge = knowledge->side[(key & knowledge->bit) != 0];
    return knowledge && knowledge->prefix == key ? knowledge->time : 0;
}

void knowledge_join_again(JoinMemo *memo, Knowledge **into, Knowledge *other) {
    if (!*into || !other || *into == other) {
        knowledge_join(into, other);
    } else if (memo->left == *into && memo->right == other) {
        knowledge_set(into, memo->result);
    } else {
        knowledge_set(&memo->left, *into);
        knowledge_set(&memo->right, other);
        knowledge_join(into, other);
        knowledge_set(&memo->result, *into);
    }
}

void join_memo_clear(JoinMemo *memo) {
    knowledge_clear(&memo->left);
    knowledge_clear(&memo->right);
    knowledge_clear(&memo->result);
}
