/* The device's whole state: launches, blocks, warps and the groups of lanes in them. The simulator's files
 * change it, and the analysis reads it. Each level owns the one below. */
#pragma once

#include "base/random.h"
#include "sim/context.h"
#include "sim/memory.h"

#define FOR_LANES(lane, mask)                                                                                \
    for (LaneMask lane##_rest = (mask), lane = 0; lane##_rest && (lane = __builtin_ctz(lane##_rest), true);  \
         lane##_rest &= lane##_rest - 1)

static inline unsigned first_lane(LaneMask lanes) {
    return __builtin_ctz(lanes);
}

static inline unsigned lane_count(LaneMask lanes) {
    return lanes == ALL_LANES ? WARP_SIZE : __builtin_popcount(lanes);
}

static inline LaneMask lane_bit(unsigned lane) {
    return 1U << lane;
}

/* An access made by a loop that is suspected, or proved, to repeat. */
typedef struct {
    uint64_t address;
    const uint8_t *bytes;
    uint64_t value;   /* that was read, or written */
    uint64_t matters; /* the bits of the value that can end the wait */
    uint64_t sets;    /* of an `atomicOr`: its operand */
    LaneMask lanes;
    Site site;
    uint8_t size;
    bool changed; /* of a write: it changed memory */
    bool swapped; /* of a compare-and-swap: it found what it expected */
    bool mapped;
} Touch;

/* What one period of a repeating loop does. */
typedef struct {
    const Context *context;
    const PtxLoop *loop;
    GArray *polls, *writes; /* of Touch */
    bool timed;             /* the clock can end it too */
    uint32_t blocks_before; /* how many had started when it was parked */
    uint64_t releases;
    LaneMask coupled; /* lanes that exchange values, and so leave the loop together */
} Spin;

/* Under lockstep, where lanes that parted must meet again. */
typedef struct Join {
    const Context *context;
    uint32_t pc;
    LaneMask lanes;
    struct Join *outer;
} Join;

typedef struct {
    Context *context;
    Spin *spin; /* while spinning */
    Join *join;
    uint32_t pc;
    LaneMask lanes;
    Site forked_at; /* the last conditional branch that it ran */
    uint32_t line;  /* the last that an observer was told of */
    uint8_t state;  /* LaneState */
} Group;

/* What a thread has acquired; what a fence for its block, or for the GPU, would add. */
typedef struct {
    Knowledge *known, *near, *seen;
} Sight;

typedef struct {
    Sight sight;
    struct {
        Knowledge *known;
        uint32_t time; /* 0 before any fence */
    } fence[2];        /* the last of any scope, and the last of at least GPU scope */
} LaneOrder;

/* One lane's state at an earlier pass of a loop head: a cheap test of whether a proof is worth trying. */
typedef struct {
    const PtxLoop *loop;
    uint64_t hash;
    uint32_t passes, since, resume_at;
    uint32_t polls; /* its block's, when the loop was entered */
    uint8_t lane;
} LoopMark;

enum { LOOP_MARKS = 8, BARRIER_COUNT = 16 };

/* A compare-and-swap on global memory that failed. */
typedef struct {
    Actor by;
    uint64_t address, found;
    uint8_t size;
} LostSwap;

/* A word that was counted up from something other than 0, which no thread had put there. */
typedef struct {
    Actor by;
    uint64_t address, found;
} UsedCount;

/* A lock that was cleared from outside its holder's warp. */
typedef struct {
    Actor by;
    ThreadId holder;
    uint64_t lock;
} Breach;

typedef struct Block Block;

typedef struct Warp {
    Block *block;
    ThreadId first_thread;
    uint32_t index;
    LaneMask live;
    LaneMask deferred;  /* have had their share, and wait for the warp's other groups */
    LaneMask asleep;    /* have slept since the scheduler last let them go */
    LaneMask probing;   /* are being watched for a proof that they repeat */
    LaneMask moved;     /* since the search for a recurring state last looked */
    LaneMask ticketed;  /* have drawn a number with an atomic add, and not yet waited */
    LostSwap lost_swap; /* one that its lane has not followed with a win, if `by` is set */
    uint8_t locks_held[WARP_SIZE];
    uint64_t last_taken[WARP_SIZE]; /* where a lane holds any: the address of its latest */
    uint64_t slept;                 /* in nanoseconds */
    uint32_t patience;
    uint32_t synced_at; /* the time of its last __syncwarp of all lanes */
    uint32_t group_count;
    bool is_ready, is_parked; /* which of the scheduler's lists it is on */
    bool arrived;             /* at the barrier where all its lanes wait */
    int64_t priority;
    PtxRow *registers;
    LaneMask *predicates;
    uint8_t *local; /* lane by lane, local_size bytes each */
    uint32_t register_capacity, predicate_capacity, local_size;
    LaneOrder *order;          /* one for each lane, once any needs it */
    Knowledge *flushed;        /* all that its lanes had fenced for the GPU before a __syncwarp */
    struct Poison *poison;     /* once it holds an undefined value */
    struct Probe *probe;       /* kept for reuse */
    struct Forecast *forecast; /* a list, while waits with limits are being measured */
    GArray *copies;            /* that it has started and not waited for */
    Spin *cycle;               /* what it does in a state that recurs */
    Join *joins;
    LoopMark marks[LOOP_MARKS];
    Group groups[WARP_SIZE];
} Warp;

typedef struct {
    uint32_t warps;    /* that have arrived in this phase */
    uint32_t expected; /* threads, or 0 for all that are alive */
    uint32_t waiting;  /* a bit for each warp */
    uint32_t voters, votes;
    Actor first;
    bool aligned;
    Sight sight;
    uint32_t phases; /* completed, and by whom the last one was */
    Actor completed_by;
    bool unheard; /* some phase was completed by arrivals alone, with nobody waiting */
} Barrier;

typedef struct Launch Launch;

struct Block {
    Launch *launch;
    uint32_t index, serial;
    uint32_t slot; /* in the device's list */
    uint32_t live_warps;
    uint32_t polls;         /* strong reads that decide a loop */
    uint64_t polled_at;     /* see stall.c */
    uint32_t clock;         /* ticks at each synchronising event of any of its threads */
    uint32_t synced_at;     /* the time of its last barrier of all threads */
    Sight sight;            /* of all its threads */
    Knowledge *flushed;     /* as a warp's, before a barrier */
    GHashTable *released;   /* Word to what an acquire from within this block learns */
    GArray *arrived_copies; /* that end on an mbarrier, at which nobody has waited since */
    GArray *mbarriers;      /* addresses, of which the next is a set */
    uint64_t copies_end_on;
    Actor first_exit;
    Site last_barrier;      /* of those that were released before that */
    Site first_exit_fork;   /* the last branch on its way out */
    uint32_t barriers_used; /* a bit for each */
    Region shared;
    Barrier barriers[BARRIER_COUNT];
    Warp warps[];
};

typedef struct {
    uint32_t offset, size;
} SharedSlot;

struct Launch {
    LaunchView view;
    uint32_t number;
    Context *context;
    uint8_t *parameters;
    uint32_t parameter_size, dynamic_shared, shared_size;
    SharedSlot *shared_slots; /* for each of the module's shared variables */
    uint32_t threads, warps;  /* in a block */
    uint32_t block_count, admitted;
    uint32_t most_needed; /* blocks that had to be running at once */
    uint32_t capacity;    /* blocks of this kernel that the device holds */
    uint64_t room;        /* that one block takes */
    GQueue unstarted;     /* resident blocks that have not yet run, and so need no state */
    GPtrArray *spare;     /* finished blocks, for reuse */
    uint32_t (*thread_index)[3][WARP_SIZE];
    uint64_t workspace;       /* of a cooperative grid */
    bool asked_for_workspace; /* the kernel has looked for one */
    uint32_t first_serial;    /* none of its blocks has a lower one */
    uint32_t first_unordered; /* all launches before this one are ordered before it */
    ThreadId settled_below;
    uint32_t finished_before; /* how many launches there were when it finished */
    uint32_t heard;           /* see LaunchSpec */
    uint32_t host_time;       /* when it started; see Mapped */
    struct Solos *solos;      /* see solo.h; NULL until there is an access */
    uint64_t started_at, finished_at, heard_host_at, heard_others_at; /* in the device's instructions */
};

typedef struct {
    uint32_t launch, index;
    bool needed; /* it was started because nothing else could move */
} BlockRecord;

/* Where an undefined value came from. */
typedef struct {
    FaultKind kind;
    Actor actor;
    uint64_t address;
} Origin;

/* What the host can learn of kernels' writes. One reaches it only if it is in both. */
typedef struct {
    Knowledge *signalled; /* all that a thread which signalled knew of */
    Knowledge *fenced;    /* all that had then been released at system scope, by any thread */
} News;

/* See mapped.h. Times are the host's, which counts its accesses. */
typedef struct {
    uint32_t time, fenced_at, met_at;
    uint32_t noticed_at; /* the latest write that any thread of a kernel has read */
    uint32_t pages;      /* that hold HostStamps */
    Knowledge *fenced;   /* all that came before a fence or release at system scope */
    GPtrArray *heard;    /* of Knowledge: `told_host`, at each time that the host listened */
    GHashTable *signals; /* from a word's address to its News, or NULL */
    News known, seen;    /* the latter by relaxed reads, and so only after a fence */
} Mapped;

struct Device {
    const PtxModule *module;
    DeviceConfig config;
    Memory memory;
    Contexts contexts;
    GPtrArray *launches;   /* owns them */
    GPtrArray *unfinished; /* launches, in order */
    GPtrArray *blocks;     /* started and unfinished; owns them */
    GArray *block_records; /* by serial */
    uint64_t free_room;
    uint64_t state_bytes; /* of registers, stacks and shared memory */
    uint64_t instructions;
    uint64_t progress_at;     /* when a thread last exited */
    uint64_t idle_time;       /* nanoseconds slept or skipped, which the clock adds to the instructions */
    uint64_t clock_reads;     /* that decide a loop */
    uint64_t quiet_time;      /* skipped since a wait on the clock last ended */
    uint64_t timed_park_at;   /* when lanes that read the clock were last parked */
    uint64_t outside_changes; /* the host's writes, and its launches */
    uint64_t releases;        /* of memory, or of late adds: each makes every Touch suspect */
    Actor gave_up;            /* the first wait that was hurried to its limit */
    Breach breach;            /* the first */
    Site timed_wait;          /* the last in the code at which a hurried clock was read beside a poll */
    LostSwap lost_swap;       /* the first that a thread finished with */
    UsedCount used_count;     /* the latest */
    uint64_t unfair_until;    /* such waits may keep the others out for so long */
    struct Vigil *vigil;      /* see vigil.h, as for the next three */
    uint64_t vigil_spent;
    Actor forced;
    bool outwaited;
    bool faulted;
    bool lanes_descend; /* the order of one instruction's atomics */
    bool impatient;
    bool hashing; /* memory_hash follows every write */
    uint64_t memory_hash;
    bool strong_turn, looping_turn; /* the last turn made a strong access, or went round a loop */
    bool looking_turn;              /* and that access was a read whose result is used */
    GArray *faults, *origins;
    GArray *tickets; /* of Ticket, or NULL */
    GHashTable *fault_index;
    struct Stall *stall;
    uint64_t longest_slept; /* by one warp */
    Site narrow_release;    /* the last one in global memory whose scope was only its block */
    Site narrow_acquire;    /* likewise, the last that came after another block's release */
    Knowledge *told_host;   /* all that was released through mapped memory */
    Mapped mapped;
    /* See stale.h. */
    bool could_be_stale;
    struct Unseen *unseen;
    GArray *late;      /* see late.h; NULL until there is one */
    Knowledge *fenced; /* all that came before any fence for the whole GPU */
    JoinMemo memos[3];
    struct Scheduler *scheduler;
    struct Recurrence *recurrence; /* while a recurring state is being looked for, or has been found */
    struct Drift *drift;           /* while that search follows values that differ from lap to lap */
    uint64_t recurrence_tried_at;
    uint32_t recurrence_failures;
};

/* One instruction, about to run for some lanes of a group. */
typedef struct {
    Device *device;
    Warp *warp;
    Group *group;
    const PtxInstr *instr;
    PtxFrame frame;
    LaneMask lanes;
    Site site;
} Step;

static inline void each_warp(const Device *device, void (*visit)(Warp *warp, void *data), void *data) {
    for (guint i = 0; i < device->blocks->len; i++) {
        Block *block = device->blocks->pdata[i];
        for (uint32_t j = 0; j < block->launch->warps; j++) visit(&block->warps[j], data);
    }
}

static inline Site group_site(const Group *group) {
    return group->context->first_site + group->pc;
}

static inline const PtxInstr *group_instr(const Group *group) {
    return &group->context->function->code[group->pc];
}

/* Where the group stands in the function that `owner` runs, or PTX_NOWHERE if it has left the loop. */
static inline uint32_t place_in_loop(const Group *group, const Context *owner, const PtxLoop *loop) {
    const Context *context = group->context;
    uint32_t pc = group->pc;
    for (; context->depth > owner->depth; context = context->caller) pc = context->call_pc;
    return context == owner && pc >= loop->first && pc <= loop->last ? pc : PTX_NOWHERE;
}

static inline PtxFrame warp_frame(const Device *device, const Warp *warp, const Context *context) {
    return (PtxFrame){warp->registers + context->register_base, warp->predicates + context->predicate_base,
                      device->module->constants};
}

static inline Step group_step(Device *device, Warp *warp, Group *group) {
    return (Step){device,
                  warp,
                  group,
                  group_instr(group),
                  warp_frame(device, warp, group->context),
                  group->lanes,
                  group_site(group)};
}

static inline Actor step_actor(const Step *step, unsigned lane) {
    return (Actor){step->warp->first_thread + lane, step->site};
}

static inline const uint64_t *step_source(const Step *step, unsigned index) {
    return ptx_row(&step->frame, step->instr->src[index]);
}

static inline LaunchView *step_tally(const Step *step) {
    return &step->warp->block->launch->view;
}

static inline void step_write(const Step *step, PtxOperand to, unsigned lane, uint64_t value) {
    if (to.kind == PTX_REGISTER) {
        step->frame.registers[to.index].lane[lane] = value;
    } else if (to.kind == PTX_PREDICATE) {
        LaneMask *mask = &step->frame.predicates[to.index];
        *mask = (*mask & ~lane_bit(lane)) | (value ? lane_bit(lane) : 0);
    }
}

static inline uint64_t operand_value(const PtxFrame *frame, PtxOperand operand, unsigned lane) {
    return operand.kind == PTX_PREDICATE ? ptx_mask(frame, operand) >> lane & 1
                                         : ptx_row(frame, operand)[lane];
}

/* The last warp of a block may not be full. */
static inline LaneMask launch_lanes(const Launch *launch, uint32_t warp) {
    return (LaneMask)((UINT64_C(1) << MIN(WARP_SIZE, launch->threads - warp * WARP_SIZE)) - 1);
}

static inline WarpId warp_id(const Warp *warp) {
    return (WarpId){warp->block->launch->number, warp->block->index, warp->index};
}

static inline const BlockRecord *thread_block(const Device *device, ThreadId thread) {
    return &g_array_index(device->block_records, BlockRecord, thread >> THREAD_BITS);
}

static inline bool same_block(ThreadId a, ThreadId b) {
    return a >> THREAD_BITS == b >> THREAD_BITS;
}

static inline bool is_shared_address(uint64_t address) {
    return address >> 32 == PTX_SHARED_WINDOW >> 32;
}

static inline bool is_private_address(uint64_t address) {
    return address >= PTX_LOCAL_WINDOW && address < PTX_FUNCTION_BASE;
}
