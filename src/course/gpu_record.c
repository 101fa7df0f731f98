#include "course/gpu_record.h"

#include "base/text.h"
#include "course/lesson_parts.h"
#include "course/workspace.h"

#define GROUP "gpu"
enum { RECORD_FORMAT = 1 };

static const char *const WHAT_IT_DID[] = {
    [ON_GPU_OK] = "gave the right answer, by luck,",
    [ON_GPU_WRONG] = "finished with a wrong answer",
    [ON_GPU_HANG] = "hung",
    [ON_GPU_ERROR] = "stopped with an error",
};

static char *record_path(const Lesson *lesson) {
    return g_build_filename(lesson->folder, GPU_RECORD_NAME, NULL);
}

static char *describe(GKeyFile *record) {
    g_autofree char *device = g_key_file_get_string(record, GROUP, "device", NULL);
    g_autofree char *toolkit = g_key_file_get_string(record, GROUP, "toolkit", NULL);
    int runs = g_key_file_get_integer(record, GROUP, "runs", NULL);
    if (!device || !toolkit || runs <= 0) return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Measured on a real GPU (%s, CUDA %s): the starter", device, toolkit);
    const char *joint = "";
    for (OnGpu outcome = ON_GPU_ERROR; outcome >= ON_GPU_OK; outcome--) {
        int count = g_key_file_get_integer(record, GROUP, on_gpu_name(outcome), NULL);
        if (count <= 0) continue;
        g_string_append_printf(text, "%s %s in %d of %d run%s", joint, WHAT_IT_DID[outcome], count, runs,
                               text_plural(runs));
        joint = ", and";
    }
    return g_string_free(g_string_append_c(text, '.'), false);
}

bool gpu_record_read(Lesson *lesson, GError **error) {
    g_autofree char *path = record_path(lesson);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) return true;
    g_autoptr(GKeyFile) record = text_read_key_file(path, error);
    if (!record) return false;
    lesson->gpu_record = describe(record);
    if (!lesson->gpu_record)
        g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK,
                    "%s is incomplete; delete it, and write it again with `author record`", path);
    return lesson->gpu_record != NULL;
}

static char *measured_sources(const Lesson *lesson) {
    g_autofree char *starter = file_hash(lesson->starter), *harness = file_hash(lesson->harness);
    return g_strdup_printf("%.16s %.16s", starter ? starter : "", harness ? harness : "");
}

static char *measured_sizes(const Lesson *lesson) {
    GString *text = g_string_new(NULL);
    const GArray *lists[] = {lesson->sizes, lesson->gpu_sizes};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        for (guint i = 0; i < lists[list]->len; i++)
            g_string_append_printf(text, "%u;", g_array_index(lists[list], uint32_t, i));
    return g_string_free(text, false);
}

/* A record need not name its sizes. */
bool gpu_record_is_current(const Lesson *lesson) {
    g_autofree char *path = record_path(lesson), *now = measured_sources(lesson);
    g_autoptr(GKeyFile) record = text_read_key_file(path, NULL);
    g_autofree char *then = record ? g_key_file_get_string(record, GROUP, "sources", NULL) : NULL;
    if (g_strcmp0(now, then) != 0) return false;
    g_autofree char *sizes = measured_sizes(lesson),
                    *recorded = g_key_file_get_string(record, GROUP, "sizes", NULL);
    return !recorded || g_str_equal(sizes, recorded);
}

static Result *run_on_gpu(const Lesson *lesson, const char *file, const JudgeOptions *options,
                          GError **error) {
    g_autoptr(Result) result = judge(lesson, file, options);
    if (result && result->verdict != VERDICT_ERROR && result->gpu.outcome != ON_GPU_SKIPPED)
        return g_steal_pointer(&result);
    const char *why = !result ? "cancelled" : result->error ? result->error : result->gpu.reason;
    g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK, "%s did not run on a GPU: %s", file, why);
    return NULL;
}

static bool start_record(GKeyFile *record, const Lesson *lesson, const JudgeOptions *options,
                         GError **error) {
    g_autoptr(Result) result = run_on_gpu(lesson, lesson_reference_input(lesson), options, error);
    if (!result) return false;
    if (result->gpu.outcome != ON_GPU_OK) {
        g_set_error(error, COURSE_ERROR, COURSE_ERROR_PACK, "the reference fails on the GPU: %s",
                    result->gpu.reason);
        return false;
    }
    g_autofree char *sources = measured_sources(lesson), *sizes = measured_sizes(lesson);
    g_key_file_set_integer(record, GROUP, "format", RECORD_FORMAT);
    g_key_file_set_string(record, GROUP, "device", result->gpu.device);
    g_key_file_set_string(record, GROUP, "toolkit", result->toolkit_version);
    g_key_file_set_string(record, GROUP, "sources", sources);
    g_key_file_set_string(record, GROUP, "sizes", sizes);
    g_key_file_set_comment(record, NULL, NULL, " Written by `author record`.", NULL);
    return true;
}

static void count(GKeyFile *record, const char *key) {
    g_key_file_set_integer(record, GROUP, key, g_key_file_get_integer(record, GROUP, key, NULL) + 1);
}

char *gpu_record_measure(const Lesson *lesson, uint32_t runs, const JudgeOptions *options, GError **error) {
    JudgeOptions measuring = *options;
    measuring.backend = BACKEND_GPU;
    measuring.fresh = measuring.no_post_mortem = true;
    g_autoptr(GKeyFile) record = g_key_file_new();
    if (!start_record(record, lesson, &measuring, error)) return NULL;
    for (uint32_t run = 0; run < runs; run++) {
        measuring.seed = run + 1;
        g_autoptr(Result) result = run_on_gpu(lesson, lesson->starter, &measuring, error);
        if (!result) return NULL;
        count(record, "runs");
        count(record, on_gpu_name(result->gpu.outcome));
    }
    g_autofree char *path = record_path(lesson);
    return g_key_file_save_to_file(record, path, error) ? describe(record) : NULL;
}
