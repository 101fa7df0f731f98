/* What the files that apply a lesson's rules share. */
#pragma once

#include "course/rules.h"

/* In bytes. Less than this may be only flags and counts. */
enum { LEAST_DATA = 128 };

typedef struct {
    const Lesson *lesson;
    const HarnessCall *call;
    Observation *mine, *reference;
} Evidence;

static inline bool is_data(const HarnessBuffer *buffer) {
    return buffer->role == ROLE_INPUT || buffer->data;
}

Finding *rule_broken(const char *name, const char *message);
void rules_check_spread(const Evidence *evidence, GPtrArray *broken);
