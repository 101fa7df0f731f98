/* Reductions over OpenMP tasks. GCC's code sets up and combines each member's copies of the variables; the
 * runtime only gives them room, and finds the running member's. */
#include "cudart/openmp.h"

#include <stdlib.h>
#include <string.h>

/* As GCC lays it out. */
typedef struct {
    uintptr_t count, stride; /* of variables, and from one member's copies to the next's */
    uintptr_t start;         /* at first, the alignment that they need */
    uintptr_t allocator, next, spare, end;
    struct {
        uintptr_t original, offset, spare;
    } variables[];
} Reductions;

void tutor_reductions_allocate(uintptr_t *reductions, uint32_t members) {
    for (Reductions *set = (Reductions *)reductions; set; set = (Reductions *)set->next) {
        size_t size = set->stride * members;
        set->start = (uintptr_t)memset(aligned_alloc(set->start, size), 0, size);
        set->end = set->start + size;
    }
}

void tutor_reductions_skip(uintptr_t *reductions) {
    ((Reductions *)reductions)->start = 0;
}

void GOMP_taskgroup_reduction_register(uintptr_t *reductions) {
    Member *member = tutor_member();
    tutor_reductions_allocate(reductions, member->team->size);
    tutor_current_task(member)->group->reductions = reductions;
}

void GOMP_taskgroup_reduction_unregister(const Reductions *set) {
    for (; set; set = (const Reductions *)set->next) free((void *)set->start);
}

void tutor_reductions_share(uintptr_t *reductions, bool is_first) {
    if (!reductions) return;
    Member *member = tutor_member();
    if (is_first) tutor_reductions_allocate(member->share->copied = reductions, member->team->size);
    const Reductions *first = member->share->copied;
    for (Reductions *set = (Reductions *)reductions; set; set = (Reductions *)set->next) {
        set->start = first->start;
        set->end = first->end;
        first = (const Reductions *)first->next;
    }
    GOMP_taskgroup_start();
    tutor_current_task(member)->group->reductions = reductions;
}

/* The first member has combined the copies by now, and the others wait to see the result. */
void GOMP_workshare_task_reduction_unregister(void) {
    Member *member = tutor_member();
    const uintptr_t *reductions = tutor_current_task(member)->group->reductions;
    GOMP_taskgroup_end();
    if (member->number == 0) GOMP_taskgroup_reduction_unregister((const Reductions *)reductions);
    GOMP_barrier();
}

/* `*address` is a variable's own, or that of some member's copy. */
static bool remap(const uintptr_t *reductions, uintptr_t *address, uintptr_t *original) {
    for (const Reductions *set = (const Reductions *)reductions; set; set = (const Reductions *)set->next) {
        bool is_copy = set->start <= *address && *address < set->end;
        for (size_t i = 0; i < set->count; i++) {
            uintptr_t offset = set->variables[i].offset;
            if (is_copy ? (*address - set->start) % set->stride != offset
                        : *address != set->variables[i].original)
                continue;
            *address = set->start + tutor_member()->number * set->stride + offset;
            *original = set->variables[i].original;
            return true;
        }
    }
    return false;
}

/* The first `with_originals` also get their own addresses, after the list. */
void GOMP_task_reduction_remap(size_t count, size_t with_originals, uintptr_t *addresses) {
    Member *member = tutor_member();
    for (size_t i = 0; i < count; i++) {
        uintptr_t original = 0;
        const TaskGroup *group = tutor_current_task(member)->group;
        while (group && !remap(group->reductions, &addresses[i], &original)) group = group->outer;
        if (!group && !remap(member->team->reductions, &addresses[i], &original))
            tutor_unsupported("an in_reduction with no reduction around it");
        if (i < with_originals) addresses[count + i] = original;
    }
}
