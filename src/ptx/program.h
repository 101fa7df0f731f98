/* A module under construction. Parsing takes two passes: the first reads every unit's declarations, so that
 * the second, which reads initialisers and function bodies, knows the address of every name. The program owns
 * its tables; what the finished module needs goes to its storage. */
#pragma once

#include "ptx/module.h"
#include "ptx/storage.h"
#include "ptx/types.h"

/* A thread's stack holds 512 KiB on a GPU, and a kernel's parameters less. */
enum { MAX_FRAME = 512 << 10 };

typedef enum { LINK_PRIVATE, LINK_VISIBLE, LINK_WEAK, LINK_EXTERN } Linkage;

/* What stands between a state space and the end of a variable's name. */
typedef struct {
    const char *name;
    Type type; /* none for a texture, surface or sampler */
    uint64_t size;
    uint32_t alignment, vector;
    bool is_managed, is_unsized;
} Declaration;

typedef struct {
    const char *name;
    Linkage linkage;
    uint64_t address; /* 0 while nothing defines it */
    bool is_function, is_shared;
} Symbol;

typedef struct {
    GHashTable *symbols; /* name to Symbol */
    GHashTable *files;   /* number to the PtxPlace that has its name */
} Unit;

/* A function, with what the module does not keep. */
typedef struct {
    PtxFunction function;
    Lexer signature; /* at its result, or its name */
    bool has_body, never_returns, needs_clusters, address_taken, calls_indirectly;
    bool is_pure;
    GArray *code;   /* PtxInstr, whose registers and predicates are numbered together and not yet folded */
    GArray *calls;  /* PtxCall */
    GArray *shared; /* indexes of the static shared variables that it names */
    uint32_t value_count;
} Routine;

typedef struct {
    uint32_t variable;
    Type type;
    Lexer lexer;
} Initialiser;

typedef struct {
    PtxStorage *storage;
    GStringChunk *words;
    GError *error;
    GArray *units, *routines, *variables, *shared, *initialisers;
    GHashTable *exported; /* name to the Symbol that other units link to */
    GArray *constants;    /* PtxRow */
    GHashTable *constant_index;
    GArray *places;
    GHashTable *place_index, *latest_place;
    GPtrArray *library_folders;
    uint32_t instruction_count;
    uint64_t reserved_shared; /* the address of what the driver adds to a block, once something names it */
    GHashTable *operations;   /* see ops_index */
    bool has_limits, lifts_limits; /* see PtxModule.unlimited */
} Program;

static inline Unit *program_unit(const Program *program, uint32_t unit) {
    return &g_array_index(program->units, Unit, unit);
}

static inline Routine *program_routine(const Program *program, uint64_t index) {
    return &g_array_index(program->routines, Routine, index);
}

/* unit.c: the first pass. */
void parse_unit(Program *program, const char *text);
/* Up to the name; then the name and its dimensions, of which a statement may have several. */
Declaration parse_variable_type(Lexer *lexer);
Declaration parse_variable_name(Lexer *lexer, Declaration type);

/* link.c */
void link_variable(Program *program, uint32_t unit, Lexer *lexer, PtxSpace space, Linkage linkage,
                   const Declaration *declaration);
void link_function(Program *program, const Routine *routine, Linkage linkage);
/* The address of a new static shared variable. */
uint64_t link_shared(Program *program, uint32_t unit, Lexer *lexer, const Declaration *declaration);
/* What `name` means in a unit, or NULL if the unit does not declare it. */
const Symbol *link_find(const Program *program, uint32_t unit, const char *name);
/* Tells each kernel which shared variables it can reach. */
void link_kernels(Program *program);

/* initialiser.c and body.c: the second pass. */
void parse_initialiser(Program *program, Initialiser *initialiser);
void parse_routine(Program *program, Routine *routine);

/* places.c */
void places_init(Program *program, const char *const *library_folders);
void parse_file(Program *program, uint32_t unit, Lexer *lexer);
/* The place that a `.loc` names, or PTX_NOWHERE for line 0. `user` is the function's latest place outside the
 * library, or PTX_NOWHERE. */
uint32_t parse_loc(Program *program, uint32_t unit, Lexer *lexer, uint32_t user);

/* demangle.c */
const char *display_name(PtxStorage *storage, const char *name, bool is_function);

/* constants.c */
PtxOperand constant_row(Program *program, const PtxRow *row);
PtxOperand constant_value(Program *program, uint64_t value);
