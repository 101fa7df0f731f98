/* A program's PTX, decoded once into the form that the simulator runs. A module is immutable after
 * ptx_parse, so any number of simulations may share it across threads. It owns all that it points to. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { WARP_SIZE = 32 };
typedef uint32_t LaneMask;
#define ALL_LANES 0xffffffffU

/* One register of a warp. A reader ignores the bits above its own type's width. */
typedef struct {
    uint64_t lane[WARP_SIZE];
} PtxRow;

/* Addresses are laid out so that their high bits name the object: a lookup is one shift, and running off
 * the end of one object never lands in another. Global, constant, local and parameter addresses are
 * generic addresses already, so `cvta` only changes shared ones. */
#define PTX_VARIABLE_BASE 0x400000000000U /* variables[i] is at BASE + (i << PTX_VARIABLE_SHIFT) */
#define PTX_SHARED_WINDOW 0x600000000000U /* plus the 32-bit shared address */
#define PTX_LOCAL_WINDOW 0x610000000000U  /* plus the offset in the thread's stack */
#define PTX_PARAM_WINDOW 0x620000000000U  /* plus the offset in the kernel's parameters */
#define PTX_FUNCTION_BASE 0x630000000000U /* plus the index in functions */
enum {
    PTX_VARIABLE_SHIFT = 30,
    PTX_SHARED_SHIFT = 20,  /* shared[i] is at shared address i << PTX_SHARED_SHIFT */
    PTX_DYNAMIC_SHARED = 1, /* shared[0] is unused, and every `extern __shared__` array is shared[1] */
};
#define PTX_NOWHERE UINT32_MAX /* no such instruction, loop or place */

typedef enum { PTX_ABSENT, PTX_REGISTER, PTX_PREDICATE, PTX_CONSTANT } PtxOperandKind;

typedef struct {
    uint8_t kind;   /* PtxOperandKind; a `_` destination is absent */
    bool negated;   /* `!p` */
    uint32_t index; /* into the frame's registers or predicates, or the module's constants */
} PtxOperand;

/* What each operation expects. An address is src[0] + offset, and src[0] is always a register or a constant,
 * except in PTX_FRAME space, where it is absent. */
typedef enum {
    PTX_COMPUTE,       /* a pure function of src, done by `compute` */
    PTX_SPECIAL,       /* dst[0] = the special register `variant` */
    PTX_FRAME_ADDRESS, /* dst[0] = the generic address of byte `offset` of this frame */
    PTX_LOAD,          /* dst[0..count); src[1], if present, says where the value is kept */
    PTX_STORE,         /* src[1..count] */
    PTX_ATOMIC,        /* dst[0], absent for `red`; src[1], and src[2] for cas; `variant` is a PtxAtomic */
    PTX_FENCE,         /* `order` and `scope` */
    PTX_BRANCH,        /* to `target` where the guard holds; `brx.idx` is lowered to these */
    PTX_LOOP,          /* heads loops[target]: every backward branch lands on one of these */
    PTX_CALL,          /* calls[target] of this function; src[0] holds the address of an indirect callee */
    PTX_RETURN,        /* never in a kernel, whose `ret` is PTX_EXIT */
    PTX_EXIT,
    PTX_TRAP,
    PTX_BARRIER,     /* PtxBarrier; src[0] id, src[1] count or absent, src[2] and dst[0] for reductions */
    PTX_WARP,        /* PtxWarpOp; src[0] is the member mask, then PTX's other sources; dst[1] is the `|p` */
    PTX_MBARRIER,    /* PtxMbarrier at the address; src[1] is its count, token, parity or bytes; dst[0] */
    PTX_SLEEP,       /* src[0] nanoseconds */
    PTX_COPY_GROUP,  /* PtxCopyGroup; a wait ends the copies that `offset` or more commits have followed, and
                        an arrival has an address */
    PTX_NOTHING,     /* prefetches and other hints */
    PTX_UNSUPPORTED, /* ends the run only if it is reached */
} PtxOp;

typedef enum {
    PTX_GENERIC,
    PTX_GLOBAL,
    PTX_SHARED,
    PTX_CONST,
    PTX_LOCAL,
    PTX_PARAM, /* a kernel's parameters */
    PTX_FRAME, /* `offset` bytes into this frame: a device function's parameters and call arguments */
} PtxSpace;

typedef enum { PTX_WEAK, PTX_VOLATILE, PTX_RELAXED, PTX_ACQUIRE, PTX_RELEASE, PTX_ACQ_REL } PtxOrder;
typedef enum { PTX_SCOPE_BLOCK, PTX_SCOPE_GPU, PTX_SCOPE_SYSTEM } PtxScope;

typedef enum {
    PTX_ATOM_ADD,
    PTX_ATOM_MIN,
    PTX_ATOM_MAX,
    PTX_ATOM_INC,
    PTX_ATOM_DEC,
    PTX_ATOM_AND,
    PTX_ATOM_OR,
    PTX_ATOM_XOR,
    PTX_ATOM_EXCH,
    PTX_ATOM_CAS,
} PtxAtomic;

typedef enum { PTX_COPY_COMMIT, PTX_COPY_WAIT, PTX_COPY_ARRIVE } PtxCopyGroup;

typedef enum { PTX_BAR_SYNC, PTX_BAR_ARRIVE, PTX_BAR_POPC, PTX_BAR_AND, PTX_BAR_OR } PtxBarrier;

typedef enum {
    PTX_WARP_SYNC,
    PTX_SHFL_UP,
    PTX_SHFL_DOWN,
    PTX_SHFL_BFLY,
    PTX_SHFL_IDX,
    PTX_VOTE_ALL,
    PTX_VOTE_ANY,
    PTX_VOTE_UNI,
    PTX_VOTE_BALLOT,
    PTX_MATCH_ANY, /* of `size` bytes */
    PTX_MATCH_ALL,
    PTX_REDUX, /* folded with ptx_combine */
} PtxWarpOp;

/* `arrive.expect_tx` is lowered to EXPECT_TX and ARRIVE, and `try_wait` to TEST. An arrival with no count
 * has the constant 1. */
typedef enum {
    PTX_MBAR_INIT,
    PTX_MBAR_INVAL,
    PTX_MBAR_ARRIVE,
    PTX_MBAR_ARRIVE_DROP,
    PTX_MBAR_TEST,
    PTX_MBAR_TEST_PARITY,
    PTX_MBAR_EXPECT_TX,
    PTX_MBAR_COMPLETE_TX,
} PtxMbarrier;

/* An mbarrier's token has its pending count in these low bits, for `mbarrier.pending_count`. */
#define PTX_MBAR_PENDING_MASK 0xfffffU

/* The x, y and z of a vector are consecutive. %lanemask_* and WARP_SZ are constants. */
typedef enum {
    PTX_TID = 0,
    PTX_NTID = 3,
    PTX_CTAID = 6,
    PTX_NCTAID = 9,
    PTX_WARPID = 12,
    PTX_NWARPID,
    PTX_LANEID,
    PTX_SMID,
    PTX_NSMID,
    PTX_GRIDID,
    PTX_CLOCK, /* %clock, %clock64 and %globaltimer */
    PTX_ENVREG1,
    PTX_ENVREG2,
    PTX_DYNAMIC_SMEM_SIZE,
    PTX_TOTAL_SMEM_SIZE,
    PTX_ACTIVEMASK,
} PtxSpecial;

typedef enum {
    PTX_ALIGNED = 1 << 0,     /* `bar` or `barrier.aligned` */
    PTX_SIGNED = 1 << 1,      /* a load that extends its sign */
    PTX_RESULT_USED = 1 << 2, /* some instruction reads a destination of this one */
    PTX_DECIDES = 1 << 3,     /* its result is in the deciding slice of a loop around it; see PtxLoop */
    PTX_SELECTS = 1 << 4,     /* `selp`: dst[0] = src[2] ? src[0] : src[1] */
    PTX_PRED_AND = 1 << 5,    /* `and.pred` */
    PTX_PRED_OR = 1 << 6,     /* `or.pred` */
    PTX_COMPARES = 1 << 7,    /* a `setp` of src[0] with src[1], each of `size` bytes */
    PTX_LEADER = 1 << 8,      /* the first instruction of a basic block */
    /* What some plain integer operations do, for PtxWrap. */
    PTX_ADDS = 1 << 9,
    PTX_SUBTRACTS = 1 << 10,
    PTX_MULTIPLIES = 1 << 11,
    PTX_COPIES = 1 << 12, /* `mov`, or a change between 32 and 64 bits */
    PTX_MASKS = 1 << 13,  /* `and` */
    PTX_REMAINDER = 1 << 14,
    PTX_ASYNC = 1 << 15,     /* the store of a `cp.async` */
    PTX_FLOATS = 1 << 16,    /* computes with, or compares, f32 or f64 values of `size` bytes */
    PTX_INVARIANT = 1 << 17, /* `ld.global.nc` */
    PTX_AWAITED = 1 << 18,   /* reads a signal that a loop waits for, as opposed to data */
    /* See flow/library.c. */
    PTX_REFILLS = 1 << 19,    /* an arrival at a cuda::barrier */
    PTX_GOES_FIRST = 1 << 20, /* lanes that stand here run before the rest of their warp */
    PTX_LIFTED = 1 << 21,     /* a branch that was a limit; see PtxModule.unlimited */
    PTX_REDUCES = 1 << 22,    /* a subtraction that leaves src[0] % target */
    PTX_DIVIDES = 1 << 23,    /* a step towards the multiple that such a one takes off */
} PtxFlag;

/* The registers that one call of a function sees. A constant read as a predicate is its lane 0, as a mask. */
typedef struct {
    PtxRow *registers;
    LaneMask *predicates;
    const PtxRow *constants;
} PtxFrame;

typedef struct PtxInstr PtxInstr;
/* Writes the destinations of `lanes` only. A destination may be a source too. */
typedef void PtxCompute(const PtxInstr *instr, const PtxFrame *frame, LaneMask lanes);

struct PtxInstr {
    PtxCompute *compute;
    uint8_t op;      /* PtxOp */
    uint8_t variant; /* see PtxOp */
    uint8_t space;   /* PtxSpace */
    uint8_t order;   /* PtxOrder, with PTX's defaults filled in; `fence.sc` and `membar` are acq_rel */
    uint8_t scope;   /* PtxScope, likewise; volatile is system */
    uint8_t size;    /* bytes in an element, at most 8 */
    uint8_t count;   /* elements: 1, 2 or 4 */
    uint32_t flags;  /* PtxFlag */
    uint32_t mode;   /* private to `compute` and ptx_combine */
    uint32_t target;
    uint32_t rejoin; /* of a branch: its immediate post-dominator, or PTX_NOWHERE if that is the end */
    uint32_t loop;   /* the innermost loop around it */
    uint32_t place;  /* into the module's places */
    int64_t offset;
    PtxOperand guard;
    PtxOperand dst[4];
    PtxOperand src[5];
    const char *text; /* as written, on one line, for messages */
};

static inline bool ptx_may_fall_through(const PtxInstr *instr) {
    bool leaves =
        instr->op == PTX_BRANCH || instr->op == PTX_EXIT || instr->op == PTX_RETURN || instr->op == PTX_TRAP;
    return !leaves || instr->guard.kind != PTX_ABSENT;
}

/* The value that an atomic leaves in memory, or one step of a `redux`. */
uint64_t ptx_combine(const PtxInstr *instr, uint64_t old, uint64_t b, uint64_t c);

typedef struct {
    const PtxOperand *items;
    uint32_t count;
} PtxOperands;

/* A counter that decides only through a mask, or through its remainder by a divisor. */
typedef struct {
    PtxOperand by; /* absent if all of it decides */
    bool is_mask;
} PtxWrap;

/* Basic blocks are ordered so that a loop is one range of instructions, and every branch goes forward
 * unless it goes to a PTX_LOOP. A loop has one such branch, at its end. Running the lowest instruction first
 * therefore reconverges a warp. Only an irreducible loop can be entered past its PTX_LOOP.
 *
 * A loop's deciding slice is all that its exits and its effects depend on, through data and control inside
 * the loop. The effects are stores, atomics, barriers, warp operations, mbarriers, traps and calls, with all
 * their operands, except the value of a store to global or shared space. A sleep is no effect, nor is a call
 * of `vprintf` or of a function with no effects whose result is outside the slice, nor a store to local space
 * that the slice cannot read back. So a spin counter or a back-off delay that decides nothing is outside it,
 * and a thread whose slice repeats while memory stands still loops for ever.
 *
 * PTX_DECIDES is also on the stores to local space that are effects, on strong reads and clocks whose values
 * a loop stores for others, and on what decides the effects or the result of a device function. */
typedef struct {
    uint32_t first, last; /* instructions, inclusive; `first` is the PTX_LOOP */
    uint32_t parent;
    PtxOperands carried;  /* live at `first` and written in the loop */
    PtxOperands deciding; /* those of `carried` that are in the deciding slice */
    const PtxWrap *wraps; /* one for each of `deciding` */
    /* Weak loads of global, shared or generic space before the loop that its exits depend on or, if it has
     * no exit, that the branches into it depend on: what is left of a wait whose load was hoisted. */
    const uint32_t *hoisted_loads;
    uint32_t hoisted_load_count;
} PtxLoop;

typedef struct {
    uint32_t offset, size; /* in the frame; for a kernel's own parameters, in the parameter window */
} PtxSlot;

typedef struct {
    uint32_t callee; /* into the module's functions, or PTX_NOWHERE when indirect */
    const PtxSlot *arguments;
    uint32_t argument_count;
    PtxSlot result; /* of size 0 when there is none */
} PtxCall;

typedef struct {
    const char *name;    /* mangled */
    const char *display; /* demangled, without its parameter list */
    uint32_t unit;
    bool is_kernel;
    const PtxInstr *code; /* NULL when only declared, as vprintf, malloc, free and __assertfail are */
    uint32_t length;      /* control never runs off the end */
    uint32_t register_count, predicate_count; /* after registers with disjoint lives are folded together */
    uint32_t frame_size; /* local variables, parameters and arguments; a multiple of 16 */
    const PtxSlot *parameters;
    uint32_t parameter_count;
    PtxSlot result;
    const PtxCall *calls;
    const PtxLoop *loops;
    uint32_t loop_count;
    uint32_t max_threads;   /* from .maxntid or .reqntid, or 0 */
    const uint32_t *shared; /* of a kernel: the static shared variables that it or its callees can name */
    uint32_t shared_count, shared_size;
    const struct PtxRecurring *recurring; /* private to ptx_recurring_state */
} PtxFunction;

typedef struct {
    const char *name, *display;
    uint32_t unit;
    uint64_t size;
    uint32_t alignment;
    bool is_constant, is_managed;
    const uint8_t *initial; /* the first initial_size bytes, with addresses resolved; the rest are zero */
    uint64_t initial_size;
} PtxVariable;

/* A source position. Equal positions with equal inlining chains share one index. */
typedef struct {
    const char *file;
    uint32_t line, column; /* line 0, which the compiler gives to code it made up, takes a neighbour's */
    uint32_t inlined_at;
    bool in_library; /* under one of the library folders given to ptx_parse */
} PtxPlace;

typedef struct PtxModule {
    const PtxFunction *functions;
    uint32_t function_count;
    const PtxVariable *variables; /* global and constant */
    uint32_t variable_count;
    const PtxVariable *shared;
    uint32_t shared_count;
    const PtxRow *constants;
    const PtxPlace *places;
    /* If some wait traps after a count or a time: the same program with those limits lifted. Where that one
     * hangs, this one hangs or traps. */
    struct PtxModule *unlimited;
    struct PtxStorage *storage;
} PtxModule;

#define PTX_ERROR (ptx_error_quark())
GQuark ptx_error_quark(void);
enum { PTX_ERROR_MALFORMED, PTX_ERROR_TOO_LARGE };

/* Decodes and links one PTX text for each translation unit. Both lists end with NULL. */
PtxModule *ptx_parse(const char *const *units, const char *const *library_folders, GError **error);
void ptx_free(PtxModule *module);

/* By mangled name, preferring `unit`'s own where several units have one. PTX_NOWHERE if there is none. */
uint32_t ptx_find_kernel(const PtxModule *module, uint32_t unit, const char *name);
uint32_t ptx_find_variable(const PtxModule *module, uint32_t unit, const char *name);

/* What must repeat for a thread about to run instruction `pc` to repeat: the registers live there that some
 * loop writes and has in its deciding slice, with the values of all stores counted as effects too. The whole
 * body of a device function counts as a loop, since its caller may be one. Appends PtxOperand to `out`;
 * outside the loops of a kernel, nothing. */
void ptx_recurring_state(const PtxFunction *function, uint32_t pc, GArray *out);

static inline const uint64_t *ptx_row(const PtxFrame *frame, PtxOperand operand) {
    return (operand.kind == PTX_CONSTANT ? frame->constants : frame->registers)[operand.index].lane;
}

static inline LaneMask ptx_mask(const PtxFrame *frame, PtxOperand operand) {
    LaneMask mask = operand.kind == PTX_CONSTANT ? (LaneMask)frame->constants[operand.index].lane[0]
                                                 : frame->predicates[operand.index];
    return operand.negated ? ~mask : mask;
}
