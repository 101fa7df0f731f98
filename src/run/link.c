#include "run/link.h"

#include "base/paths.h"
#include "base/words.h"
#include "run/cache.h"

/* What NVIDIA's libraries and libgomp define, and the stand-in runtime may not. */
static const char MISSING_CALL[] = "undefined reference to "
                                   "[`']((?:__cuda|cuda|cu[A-Z]|cublas|cufft|curand|cusolver|cusparse|cudnn|"
                                   "nccl|nvrtc|nvml|npp|GOMP_|omp_|__tsan_)\\w*)'";

/* Those whose parameters differ in CUDA 12; see cudart/cuda_12.c. */
static const char CUDA_12_FORMS[] =
    "-Wl,--wrap=cudaGraphAddNode,--wrap=cudaGraphAddDependencies,--wrap=cudaGraphRemoveDependencies,"
    "--wrap=cudaGraphGetEdges,--wrap=cudaGraphNodeGetDependencies,--wrap=cudaGraphNodeGetDependentNodes,"
    "--wrap=cudaStreamUpdateCaptureDependencies,--wrap=cudaStreamUpdateCaptureDependencies_ptsz,"
    "--wrap=cudaMemcpyBatchAsync,--wrap=cudaMemcpyBatchAsync_ptsz";

typedef struct {
    Workbench bench;
    const Unit *units;
    size_t count;
    const char *runtime; /* our own archive, if there is one in this link */
} Link;

static bool is_relocatable(const Link *link) {
    for (size_t i = 0; i < link->count; i++) {
        g_autofree char *id = unit_text(&link->units[i], UNIT_LINKED_ID);
        if (*id) return true;
    }
    return false;
}

/* Names each unit's part of this kind in the command and, given a report, writes it out. */
static void add_parts(const Link *link, UnitPart part, GStrvBuilder *command, ToolReport *report) {
    for (size_t i = 0; i < link->count; i++) {
        g_autoptr(GBytes) bytes = unit_bytes(&link->units[i], part);
        g_autofree char *name = g_strdup_printf("%zu.%s", i, part == UNIT_CUBIN ? "cubin" : "o");
        if (!g_bytes_get_size(bytes)) continue;
        g_strv_builder_add(command, name);
        if (report)
            tool_write(&link->bench, name, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), report);
    }
}

static bool run_built(const Link *link, GStrvBuilder *command, ToolReport *report) {
    g_auto(GStrv) argv = g_strv_builder_end(command);
    return tool_run(&link->bench, words(argv), report);
}

/* The simulator links the PTX itself, but a program that the real device linker refuses must not pass. */
static bool check_device_link(const Link *link, ToolReport *report) {
    const CompileRequest *request = link->bench.request;
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, request->toolkit->nvcc, "-dlink", "-cubin", "-o", "linked.cubin",
                            "-Wno-deprecated-gpu-targets", NULL);
    g_autofree char *arch =
        g_strdup_printf("-arch=sm_%u", request->arch ? request->arch : COMPILE_DEFAULT_ARCH);
    g_strv_builder_add(command, arch);
    add_parts(link, UNIT_CUBIN, command, report);
    return run_built(link, command, report);
}

static void add_user_libraries(const Link *link, GStrvBuilder *command) {
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    plan_add_link_flags(all, link->bench.request);
    g_auto(GStrv) flags = g_strv_builder_end(all);
    const char *const *stood_in_for = WORDS("-lcuda", "-lcublas", "-lcufft", "-lcurand", "-lcusolver",
                                            "-lcusparse", "-lcudnn", "-lnv", "-lnccl", "-lnpp", "-lgomp");
    for (char **flag = flags; *flag; flag++)
        if (link->bench.request->gpu_archs || !starts_with_any(*flag, stood_in_for))
            g_strv_builder_add(command, *flag);
}

static void add_stand_in(const Link *link, GStrvBuilder *command) {
    g_strv_builder_add_many(command, "-no-pie", "-Wl,-z,now", "-Wl,--whole-archive", link->runtime,
                            "-Wl,--no-whole-archive,--wrap=memcpy,--wrap=memmove,--wrap=memset", NULL);
    if (link->bench.request->toolkit->major == 12) g_strv_builder_add(command, CUDA_12_FORMS);
    for (size_t i = 0; i < link->count; i++) {
        g_autofree char *id = unit_text(&link->units[i], UNIT_LINKED_ID);
        g_autofree char *alias =
            g_strdup_printf("-Wl,--defsym=__cudaRegisterLinkedBinary%s=tutor_register_linked", id);
        if (*id) g_strv_builder_add(command, alias);
    }
}

/* The start-up object goes through a copy, because nvcc's shell must not see the path of our install. */
static void add_real_runtime(const Link *link, GStrvBuilder *command, ToolReport *report) {
    g_autofree char *start = NULL;
    size_t size = 0;
    if (report && !report->end && !g_file_get_contents(link->runtime, &start, &size, &report->error))
        report->end = TOOL_BROKEN;
    if (report) tool_write(&link->bench, "start.o", start, size, report);
    g_strv_builder_add_many(command, "start.o", "-Xlinker", "--wrap=main,--wrap=exit", "-Xcompiler",
                            "-fopenmp", "-Wno-deprecated-gpu-targets", NULL);
    g_strv_builder_add(command, is_relocatable(link) ? "-rdc=true" : "--no-device-link");
    plan_add_targets(command, link->bench.request);
    /* NVIDIA's Python wheels keep their libraries here, where their nvcc does not look. */
    g_autofree char *wheel = g_strconcat("-L", link->bench.request->toolkit->folder, "/lib", NULL);
    g_strv_builder_add(command, wheel);
}

/* Without a report, it only spells the command out. */
static GStrvBuilder *link_command(const Link *link, ToolReport *report) {
    const CompileRequest *request = link->bench.request;
    GStrvBuilder *command = g_strv_builder_new();
    g_strv_builder_add_many(command,
                            request->gpu_archs ? request->toolkit->nvcc : request->toolkit->host_compiler,
                            "-o", LINK_OUTPUT, NULL);
    add_parts(link, UNIT_OBJECT, command, report);
    if (request->gpu_archs) {
        add_real_runtime(link, command, report);
    } else {
        if (request->host_only)
            g_strv_builder_add_many(command, "-fopenmp", NULL);
        else
            add_stand_in(link, command);
        g_strv_builder_add_many(command, "-Wl,--as-needed", "-pthread", "-ldl", NULL);
    }
    add_user_libraries(link, command);
    return command;
}

/* Definitions that end a simulation as unsupported, by name, and only if the call is reached. */
static GString *stubs_for(const char *log) {
    GString *stubs = g_string_new("");
    g_autoptr(GRegex) regex = g_regex_new(MISSING_CALL, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) info = NULL;
    for (g_regex_match(regex, log, 0, &info); g_match_info_matches(info); g_match_info_next(info, NULL)) {
        g_autofree char *name = g_match_info_fetch(info, 1);
        g_autofree char *stub = g_strdup_printf("void %s(void) { tutor_unsupported(\"%s\"); }\n", name, name);
        if (!stubs->len) g_string_append(stubs, "void tutor_unsupported(const char *);\n");
        if (!strstr(stubs->str, stub)) g_string_append(stubs, stub);
    }
    return stubs;
}

static bool link_anew(const Link *link, ToolReport *report) {
    const CompileRequest *request = link->bench.request;
    bool simulated = !request->gpu_archs && !request->host_only;
    if (simulated && is_relocatable(link) && !check_device_link(link, report)) return false;
    g_autoptr(GStrvBuilder) command = link_command(link, report);
    if (run_built(link, command, report) || !simulated || report->end != TOOL_REFUSED) return !report->end;
    g_autoptr(GString) stubs = stubs_for(report->log->str);
    if (!stubs->len) return false;
    tool_report_clear(report);
    *report = tool_report_new();
    tool_write(&link->bench, "stubs.c", stubs->str, stubs->len, report);
    g_autoptr(GStrvBuilder) again = link_command(link, NULL);
    g_strv_builder_add_many(again, "-fno-builtin", "-w", "-x", "c", "stubs.c", NULL);
    return run_built(link, again, report);
}

/* A library of the user's can change unseen, so such a link gets a key that is never asked for again. */
static char *key_of(const Link *link) {
    GChecksum *key = cache_key_for_tool("link");
    g_autoptr(GStrvBuilder) command = link_command(link, NULL), libraries = g_strv_builder_new();
    add_user_libraries(link, libraries);
    g_auto(GStrv) argv = g_strv_builder_end(command), others = g_strv_builder_end(libraries);
    cache_key_add_list(key, words(argv));
    cache_key_add(key, link->bench.request->toolkit->identity);
    if (link->runtime) cache_key_add_stamp(key, link->runtime);
    for (size_t i = 0; i < link->count; i++) cache_key_add(key, link->units[i].digest);
    if (*others) cache_key_add_number(key, (guint64)g_get_real_time());
    return cache_key_finish(key);
}

char *link_program(const CompileRequest *request, const char *folder, const Unit *units, size_t count,
                   ToolReport *report) {
    g_autofree char *runtime =
        request->host_only ? NULL : paths_built(request->gpu_archs ? "gpu-start.o" : "libcudart-sim.a");
    bool trusted = true;
    for (size_t i = 0; i < count; i++) trusted &= units[i].source.trusted;
    Link link = {{request, folder, NULL, trusted, WORDS(runtime)}, units, count, runtime};
    g_autofree char *key = key_of(&link);
    g_autoptr(GBytes) known = cache_get(key);
    if (known) {
        tool_write(&link.bench, LINK_OUTPUT, g_bytes_get_data(known, NULL), g_bytes_get_size(known), report);
    } else if (link_anew(&link, report)) {
        g_autoptr(GBytes) made = tool_read(&link.bench, LINK_OUTPUT, report);
        if (made) cache_put(key, made);
    }
    return report->end == TOOL_SUCCEEDED ? g_steal_pointer(&key) : NULL;
}
