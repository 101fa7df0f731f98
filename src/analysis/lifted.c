/* Points from a hang to the limit that would have cut it short. See PtxModule.unlimited. */
#include "analysis/causes.h"
#include "analysis/explain.h"

static Site limit_around(const Group *group) {
    uint32_t pc = group->pc;
    for (const Context *at = group->context; at; pc = at->call_pc, at = at->caller) {
        const PtxFunction *function = at->function;
        for (uint32_t i = function->code[pc].loop; i != PTX_NOWHERE; i = function->loops[i].parent)
            for (uint32_t inside = function->loops[i].first; inside <= function->loops[i].last; inside++)
                if (function->code[inside].flags & PTX_LIFTED && function->code[inside].loop == i)
                    return at->first_site + inside;
    }
    return 0;
}

static Site awaited_limit(const Device *device) {
    Site limit = 0;
    for (guint i = 0; i < device->blocks->len && !limit; i++) {
        const Block *block = device->blocks->pdata[i];
        for (const Warp *warp = block->warps; warp < block->warps + block->launch->warps; warp++)
            for (uint32_t j = 0; j < warp->group_count && !limit; j++)
                if (warp->groups[j].state == LANES_SPINNING) limit = limit_around(&warp->groups[j]);
    }
    return limit;
}

bool explain_lifted_limit(const Device *device, Finding *hang) {
    Site limit = awaited_limit(device);
    if (!limit) return false;
    finding_note(hang,
                 "the limit on line %u ends this hang with a trap, and mends nothing. What is shown is the "
                 "wait as it goes without that limit",
                 device_site_line(device, limit).line);
    return true;
}
