/* Drives the passes that turn PTX text into a module. */
#include "ptx/flow/flow.h"
#include "ptx/ops/ops.h"
#include "ptx/program.h"

#include <string.h>

/* For all units together. A -G build of a program that uses CUB and libcu++ throughout is about 10 MiB. */
enum { MAX_TEXT = 128 << 20 };

static void clear_unit(gpointer data) {
    Unit *unit = data;
    g_hash_table_unref(unit->symbols);
    g_hash_table_unref(unit->files);
}

static void clear_routine(gpointer data) {
    Routine *routine = data;
    g_clear_pointer(&routine->code, g_array_unref);
    g_clear_pointer(&routine->calls, g_array_unref);
    g_clear_pointer(&routine->shared, g_array_unref);
}

static void program_init(Program *program, const char *const *library_folders) {
    *program = (Program){
        .storage = storage_new(),
        .words = g_string_chunk_new(1 << 16),
        .units = ARRAY_OF(Unit),
        .routines = ARRAY_OF(Routine),
        .variables = ARRAY_OF(PtxVariable),
        .shared = ARRAY_OF(PtxVariable),
        .initialisers = ARRAY_OF(Initialiser),
        .exported = g_hash_table_new(NULL, NULL),
        .constants = ARRAY_OF(PtxRow),
        .constant_index =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .operations = ops_index(),
    };
    g_array_set_clear_func(program->units, clear_unit);
    g_array_set_clear_func(program->routines, clear_routine);
    PtxVariable unnamed = {.name = "", .display = "dynamic shared memory", .alignment = 16};
    for (int i = 0; i <= PTX_DYNAMIC_SHARED; i++) g_array_append_val(program->shared, unnamed);
    constant_value(program, 0);
    places_init(program, library_folders);
}

static void program_clear(Program *program) {
    GArray *arrays[] = {program->units,        program->routines,  program->variables, program->shared,
                        program->initialisers, program->constants, program->places};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
    GHashTable *tables[] = {program->exported, program->constant_index, program->place_index,
                            program->latest_place, program->operations};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) g_hash_table_unref(tables[i]);
    g_ptr_array_unref(program->library_folders);
    g_string_chunk_free(program->words);
}

static void read_units(Program *program, const char *const *units) {
    size_t size = 0;
    for (const char *const *text = units; *text; text++) size += strlen(*text);
    if (size > MAX_TEXT)
        g_set_error(&program->error, PTX_ERROR, PTX_ERROR_TOO_LARGE, "the PTX is over the limit of %d MiB",
                    MAX_TEXT >> 20);
    for (; *units && !program->error; units++) parse_unit(program, *units);
    for (guint i = 0; i < program->initialisers->len && !program->error; i++)
        parse_initialiser(program, &g_array_index(program->initialisers, Initialiser, i));
    for (guint i = 0; i < program->routines->len && !program->error; i++)
        parse_routine(program, program_routine(program, i));
}

static const void *keep_copy(PtxStorage *storage, GArray *array) {
    return storage_keep(storage,
                        g_memdup2(array->data, (size_t)array->len * g_array_get_element_size(array)));
}

static PtxModule *finish(Program *program) {
    PtxStorage *storage = program->storage;
    PtxFunction *functions = storage_keep(storage, g_new(PtxFunction, program->routines->len));
    for (guint i = 0; i < program->routines->len; i++) {
        const Routine *routine = program_routine(program, i);
        functions[i] = routine->function;
        functions[i].calls = keep_copy(storage, routine->calls);
    }
    storage->constants = g_aligned_alloc(program->constants->len, sizeof(PtxRow), 64);
    memcpy(storage->constants, program->constants->data, program->constants->len * sizeof(PtxRow));
    PtxModule module = {.functions = functions,
                        .function_count = program->routines->len,
                        .variables = keep_copy(storage, program->variables),
                        .variable_count = program->variables->len,
                        .shared = keep_copy(storage, program->shared),
                        .shared_count = program->shared->len,
                        .constants = storage->constants,
                        .places = keep_copy(storage, program->places),
                        .storage = storage};
    return storage_keep(storage, g_memdup2(&module, sizeof module));
}

static PtxModule *parse(const char *const *units, const char *const *library_folders, bool lifts_limits,
                        bool *has_limits, GError **error) {
    Program program;
    program_init(&program, library_folders);
    program.lifts_limits = lifts_limits;
    read_units(&program, units);
    if (!program.error) link_kernels(&program);
    if (!program.error) flow_analyse(&program);
    PtxModule *module = program.error ? NULL : finish(&program);
    if (!module) {
        g_propagate_error(error, program.error);
        storage_free(program.storage);
    }
    *has_limits = program.has_limits;
    program_clear(&program);
    return module;
}

PtxModule *ptx_parse(const char *const *units, const char *const *library_folders, GError **error) {
    bool has_limits;
    PtxModule *module = parse(units, library_folders, false, &has_limits, error);
    if (module && has_limits) module->unlimited = parse(units, library_folders, true, &has_limits, NULL);
    return module;
}

void ptx_free(PtxModule *module) {
    if (module && module->unlimited) storage_free(module->unlimited->storage);
    if (module) storage_free(module->storage);
}

uint32_t ptx_find_kernel(const PtxModule *module, uint32_t unit, const char *name) {
    uint32_t found = PTX_NOWHERE;
    for (uint32_t i = 0; i < module->function_count; i++) {
        const PtxFunction *function = &module->functions[i];
        if (!function->is_kernel || !function->code || !g_str_equal(function->name, name)) continue;
        if (function->unit == unit || found == PTX_NOWHERE) found = i;
    }
    return found;
}

uint32_t ptx_find_variable(const PtxModule *module, uint32_t unit, const char *name) {
    uint32_t found = PTX_NOWHERE;
    for (uint32_t i = 0; i < module->variable_count; i++) {
        const PtxVariable *variable = &module->variables[i];
        if (g_str_equal(variable->name, name) && (variable->unit == unit || found == PTX_NOWHERE)) found = i;
    }
    return found;
}
