#include "course/verdict_cache.h"

#include "course/target.h"
#include "run/cache.h"

/* Asking CUDA which GPU there is takes longer than a cached answer may, so this stands in for it. */
static void add_gpu(GChecksum *key, const JudgeOptions *options) {
    g_autofree char *boot = NULL;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);
    cache_key_add(key, boot);
    cache_key_add(key, g_getenv("CUDA_VISIBLE_DEVICES"));
    cache_key_add(key, g_getenv("TUTOR_SITE"));
    cache_key_add_data(key, &options->timeout, sizeof options->timeout);
}

/* NULL where nothing may be cached. */
static char *key_of(const Prepared *prepared, CachedStage stage) {
    const JudgeOptions *options = &prepared->options;
    if (!prepared->lesson || !prepared_is_ready(prepared)) return NULL;
    if (stage == CACHED_WITH_GPU && (options->backend == BACKEND_SIM || options->insist)) return NULL;
    g_autofree char *lesson = lesson_fingerprint(prepared->lesson);
    g_autofree char *path = g_canonicalize_filename(prepared->result->file, NULL);
    GChecksum *key = cache_key_new(stage == CACHED_SIMULATION ? "simulated verdict" : "verdict");
    cache_key_add_list(key, (const char *[]){prepared->lesson->id, lesson, path, prepared->program->digest,
                                             baseline_digest(prepared->baseline), NULL});
    cache_key_add(key, prepared->result->hash);
    cache_key_add(key, options->has_model ? MODEL_NAMES[options->model] : NULL);
    cache_key_add(key, options->profile ? options->profile->name : NULL);
    uint64_t numbers[] = {options->schedules,  options->budget,      options->seed,
                          options->more_seeds, options->cross_check, options->confinement != NULL};
    cache_key_add_data(key, numbers, sizeof numbers);
    if (stage == CACHED_WITH_GPU) add_gpu(key, options);
    return cache_key_finish(key);
}

bool verdict_recall(Prepared *prepared, CachedStage stage) {
    g_autofree char *key = prepared->options.fresh ? NULL : key_of(prepared, stage);
    g_autoptr(GBytes) bytes = key ? cache_get(key) : NULL;
    if (!bytes) return false;
    json_t *json = json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL);
    Result *known = result_from_json(json);
    json_decref(json);
    if (!known) return false;
    known->cached = true;
    known->seconds = prepared->result->seconds;
    g_free(known->file);
    known->file = g_steal_pointer(&prepared->result->file);
    g_free(known->replay);
    known->replay = g_steal_pointer(&prepared->result->replay);
    result_free(prepared->result);
    prepared->result = known;
    return true;
}

void verdict_keep(const Prepared *prepared, CachedStage stage) {
    const Result *result = prepared->result;
    if (result->verdict != VERDICT_PASS && result->verdict != VERDICT_FAIL) return;
    if (stage == CACHED_WITH_GPU &&
        (result->gpu.outcome == ON_GPU_SKIPPED || result->gpu.outcome == ON_GPU_ERROR))
        return;
    g_autofree char *key = key_of(prepared, stage);
    if (!key || !prepared_is_current(prepared)) return;
    json_t *json = result_to_json(result);
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    g_autoptr(GBytes) bytes = g_bytes_new_with_free_func(text, strlen(text), free, text);
    cache_put(key, bytes);
}
