/* The rules that keep a lesson from being passed by dodging it. They compare what the simulator observed of
 * the learner's run with the reference's run on the same input; docs/author.md lists them. */
#pragma once

#include "course/lesson.h"
#include "course/observation.h"

#define RULE_FINISHES "finishes"
#define RULE_ON_DEVICE "on-device"
#define RULE_MANY_THREADS "many-threads"
#define RULE_MANY_BLOCKS "many-blocks"
#define RULE_MANY_LANES "many-lanes"

/* Adds a finding to `broken` for each rule that this one run breaks. Work that is shared out as it comes can
 * fall to one block by chance, so a rule counts as broken only if every run of a size breaks it. False if a
 * rule of the manifest names a buffer that is not there. */
bool rules_apply(const Lesson *lesson, const HarnessCall *call, Observation *mine, Observation *reference,
                 GPtrArray *broken, GError **error);

/* Likewise for the long size, which has only the rules that are written for it. */
bool rules_apply_when_long(const Lesson *lesson, const HarnessCall *call, Observation *mine,
                           Observation *reference, GPtrArray *broken, GError **error);

/* Enough to take two warps past the largest block; a size that is the side of a matrix counts twice. */
enum { MOST_GROWTH = 18 };

/* Did the run have several blocks, with no step left to one of them? */
bool rules_used_blocks(const Lesson *lesson, const HarnessCall *call, Observation *mine);
/* Where a run had one block only because its blocks are larger than the reference's: how many times the size
 * would give it several. Otherwise 0. */
uint32_t rules_growth_to_spread(Observation *mine, Observation *reference);

/* Then any right answer moves it to and fro, so the traffic says nothing of who does the work. */
bool data_starts_on_host(const HarnessCall *call);
Finding *rule_on_device_broken(const char *why);

/* For a program that did not let the harness hand its outputs over. */
Finding *rule_finishes_broken(void);
/* Did the rule of this name make `finding`? */
bool rule_made(const char *name, const Finding *finding);
bool rule_is_about_fetching(const Finding *finding); /* of those that `on-device` makes */
bool rule_is_among(const char *name, const GPtrArray *findings);
/* Is there an error, and is every one a broken rule? */
bool rules_alone_fail(const GPtrArray *findings);
