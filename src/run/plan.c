#include "run/plan.h"

#include "base/words.h"

/* The stand-in runtime reads no fat binary, so the simulator's build has an empty one. */
static const char EMPTY_FATBIN[] = "#ifdef __NV_MODULE_ID\n"
                                   "extern \"C\" { char __FATIDNAME(__NV_MODULE_ID)[32]; }\n"
                                   "#else\n"
                                   "static char __fatDeviceText[32];\n"
                                   "#endif\n";

/* The stand-in runtime supplies the sanitizer's hooks, through which it sees a host thread poll. */
#define INSTRUMENTED                                                                                         \
    WORDS("-g1", "-fsanitize=thread", "-fno-omit-frame-pointer", "-Wno-tsan", "-U_FORTIFY_SOURCE")

#define PATH_FLAGS WORDS("-I", "-isystem", "-include")
#define MACRO_FLAGS WORDS("-D", "-U")
#define LINK_FLAGS WORDS("-l", "-L")

/* The user's flags, by who takes them. Paths and macros go straight to the preprocessor, since nvcc would
 * split them at commas and hand them to a shell. */
typedef struct {
    GStrvBuilder *nvcc, *preprocessor, *linker, *folders;
    bool debug, standard;
} Flags;

static Flags flags_new(void) {
    return (Flags){
        g_strv_builder_new(), g_strv_builder_new(), g_strv_builder_new(), g_strv_builder_new(), false, false};
}

static void flags_clear(Flags *flags) {
    g_strv_builder_unref(flags->nvcc);
    g_strv_builder_unref(flags->preprocessor);
    g_strv_builder_unref(flags->linker);
    g_strv_builder_unref(flags->folders);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static const char *prefix_among(const char *flag, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(flag, *prefixes)) return *prefixes;
    return NULL;
}

static void sort_valued(Flags *flags, const char *name, const char *value) {
    bool is_path = g_strv_contains(PATH_FLAGS, name) || g_str_equal(name, "-L");
    g_autofree char *full =
        is_path ? g_canonicalize_filename(value + (*value == '='), NULL) : g_strdup(value);
    g_autofree char *joined = g_strconcat(name, full, NULL);
    g_strv_builder_add(g_strv_contains(LINK_FLAGS, name) ? flags->linker : flags->preprocessor, joined);
    if (g_strv_contains(PATH_FLAGS, name)) g_strv_builder_add(flags->folders, full);
}

static const char *valued_name(const char *flag) {
    if (g_strv_contains(WORDS("-lineinfo", "-lib", "-link"), flag)) return NULL;
    const char *name = prefix_among(flag, PATH_FLAGS);
    if (!name) name = prefix_among(flag, MACRO_FLAGS);
    return name ? name : prefix_among(flag, LINK_FLAGS);
}

static void sort_flags(Flags *flags, const char *const *list) {
    for (; list && *list; list++) {
        const char *name = valued_name(*list), *value = name ? *list + strlen(name) : NULL;
        if (name && !*value && list[1]) value = *++list;
        if (name) {
            sort_valued(flags, name, value);
            continue;
        }
        g_strv_builder_add(flags->nvcc, *list);
        flags->debug |= g_strv_contains(WORDS("-G", "--device-debug"), *list);
        flags->standard |= starts_with_any(*list, WORDS("-std", "--std"));
    }
}

static void append_built(GStrvBuilder *to, GStrvBuilder *from) {
    g_auto(GStrv) list = g_strv_builder_end(from);
    words_append(to, words(list));
}

void plan_add_link_flags(GStrvBuilder *command, const CompileRequest *request) {
    g_auto(Flags) flags = flags_new();
    sort_flags(&flags, request->flags);
    append_built(command, flags.linker);
}

/* Each GPU gets machine code, and PTX too, from which the driver can build for a newer one. */
void plan_add_targets(GStrvBuilder *command, const CompileRequest *request) {
    const uint32_t own[] = {request->arch ? request->arch : COMPILE_DEFAULT_ARCH, 0};
    for (const uint32_t *arch = request->gpu_archs ? request->gpu_archs : own; *arch; arch++) {
        g_autofree char *flag =
            g_strdup_printf("-gencode=arch=compute_%u,code=[sm_%u,compute_%u]", *arch, *arch, *arch);
        g_strv_builder_add(command, flag);
    }
}

bool is_cuda_source(const char *path) {
    const char *dot = strrchr(path, '.');
    return !dot || !g_strv_contains(WORDS(".c", ".cc", ".cpp", ".cxx"), dot);
}

static Recipe *ask_nvcc(const Source *source, const char *input, Flags *flags, GError **error) {
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(command, "-c", input, "-Xcompiler", "-fopenmp", "-Wno-deprecated-gpu-targets",
                            NULL);
    if (!flags->standard && !g_str_equal(input, "unit.c")) g_strv_builder_add(command, "-std=c++17");
    if (!flags->debug) g_strv_builder_add(command, "-lineinfo");
    if (source->relocatable) g_strv_builder_add(command, "-rdc=true");
    /* A host compiler makes the same of a harness whatever the GPU, so one object serves them all. */
    if (g_str_equal(input, "unit.cu")) plan_add_targets(command, source->request);
    append_built(command, flags->nvcc);
    g_auto(GStrv) arguments = g_strv_builder_end(command);
    const Toolkit *toolkit = source->request->toolkit;
    return recipe_ask(toolkit->nvcc, toolkit->identity, words(arguments), error);
}

static GPtrArray *new_chain(GPtrArray *chains) {
    g_ptr_array_add(chains, g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev));
    return chains->pdata[chains->len - 1];
}

static GPtrArray *last_chain(GPtrArray *chains) {
    return chains->len ? chains->pdata[chains->len - 1] : new_chain(chains);
}

/* `step` with `first` after its tool, and with each word in `changes` replaced by the one after it, or
 * dropped if that is empty. */
static char **rewrite(const char *const *step, const char *const *first, const char *const *changes) {
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add(command, *step);
    words_append(command, first);
    while (*++step) {
        const char *word = *step;
        for (const char *const *change = changes; change && *change; change += 2)
            if (g_str_equal(*step, change[0])) word = change[1];
        if (*word || !**step) g_strv_builder_add(command, word);
    }
    return g_strv_builder_end(command);
}

static char **host_flags(const Source *source) {
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    if (source->trusted)
        g_strv_builder_add(flags, "-O1");
    else
        words_append(flags, source->request->gpu_archs ? WORDS("-g1") : INSTRUMENTED);
    /* Only a lesson's waits are hurried to their limits, for which the runtime must see those. */
    if (!source->trusted && !source->request->gpu_archs && source->request->harness)
        g_strv_builder_add(flags, "-fsanitize-coverage=trace-cmp");
    /* Lines of nvcc's generated code then seem to lie in a library folder, and are never blamed. */
    g_strv_builder_add(flags, "-fdebug-prefix-map=/proc/self/cwd=/usr/lib/cuda-tutor");
    return g_strv_builder_end(flags);
}

static const char *last_word(const char *const *step) {
    return step[g_strv_length((char **)step) - 1];
}

/* nvcc compiles C and C++ in one step, which is split here so that its headers are known. */
static void plan_host_source(Plan *plan, const char *const *step, const char *const *preprocessor,
                             const char *const *host) {
    g_ptr_array_add(new_chain(plan->preprocess),
                    rewrite(step, preprocessor, WORDS("-c", "-E", "unit.o", "unit.ii")));
    const char *const *changes = WORDS(plan->input, "unit.ii", "c++", "c++-cpp-output", "c", "cpp-output");
    g_ptr_array_add(new_chain(plan->finish), rewrite(step, host, changes));
}

/* cicc writes a quote in a file's name as \", which ptxas cannot read. */
static void spell_out_quotes(Plan *plan, const char *ptx) {
    const char *const *command = WORDS("sed", "-i", "/^\t\\.file/s/\\\\\"/\\\\042/g", ptx);
    if (plan->quoted) g_ptr_array_add(last_chain(plan->translate), g_strdupv((char **)command));
}

/* The sanitizer reports neither the processor's own fences nor assembly, so a C++ fence is put before each.
 * Whether assembly that clobbers memory is a fence depends on the processor, and it is taken for one.
 * cudafe++ has written every statement in one form, and within braces. */
static void reveal_fences(Plan *plan) {
    const char *script = "/__asm__|_ia32_.fence/s/__builtin_ia32_[slm]fence\\(|__asm__( volatile)?\\("
                         "(\"[slm]fence|\"d[ms]b|(\"[^\"]*\")?[^{};]*\"memory\"\\))/"
                         "__atomic_thread_fence(__ATOMIC_SEQ_CST); &/g";
    const char *const *command = WORDS("sed", "-i", "-E", script, "unit.cudafe1.cpp");
    g_ptr_array_add(last_chain(plan->translate), g_strdupv((char **)command));
}

static void plan_cuda_step(Plan *plan, const char *const *step, const char *const *preprocessor,
                           const char *const *host) {
    g_autofree char *tool = g_path_get_basename(step[0]);
    /* The halves would otherwise wait for the one that makes the module ID. */
    const char *const *given_id = WORDS("--gen_module_id_file", "");
    if (g_str_equal(tool, "cudafe++") || g_str_equal(tool, "cicc")) {
        g_ptr_array_add(new_chain(plan->translate), rewrite(step, NULL, given_id));
        if (plan->fatbin && !plan->ptx && g_str_equal(tool, "cicc")) plan->ptx = g_strdup(last_word(step));
        if (g_str_equal(tool, "cicc"))
            spell_out_quotes(plan, last_word(step));
        else if (g_strv_contains(host, "-fsanitize=thread"))
            reveal_fences(plan);
    } else if (g_str_equal(tool, "ptxas")) {
        g_ptr_array_add(last_chain(plan->translate), rewrite(step, NULL, NULL));
        if (plan->fatbin && !plan->cubin) plan->cubin = g_strdup(last_word(step));
    } else if (g_strv_contains(step, "-E")) {
        g_ptr_array_add(new_chain(plan->preprocess), rewrite(step, preprocessor, NULL));
    } else if (!g_str_equal(tool, "fatbinary") || !plan->fatbin) {
        g_ptr_array_add(last_chain(plan->finish),
                        rewrite(step, g_strv_contains(step, "-c") ? host : NULL, NULL));
    }
}

static void plan_steps(Plan *plan, const Source *source, Flags *flags) {
    g_auto(GStrv) preprocessor = g_strv_builder_end(flags->preprocessor);
    g_auto(GStrv) host = host_flags(source);
    g_autofree char *folders = g_strjoinv("", plan->folders);
    plan->quoted = strchr(source->path, '"') || strchr(folders, '"');
    for (guint i = 0; i < plan->recipe->steps->len; i++)
        (is_cuda_source(source->path) ? plan_cuda_step : plan_host_source)(
            plan, plan->recipe->steps->pdata[i], words(preprocessor), words(host));
}

static GPtrArray *chains_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

Plan *plan_new(const Source *source, GError **error) {
    g_auto(Flags) flags = flags_new();
    /* The copy that is compiled lies elsewhere, so the source's own folder must be named. */
    g_autofree char *folder = g_path_get_dirname(source->path);
    g_strv_builder_add_many(flags.preprocessor, "-iquote", folder, NULL);
    g_strv_builder_add(flags.folders, folder);
    sort_flags(&flags, source->request->flags);
    if (source->trusted) sort_flags(&flags, source->request->harness_flags);
    bool cuda = is_cuda_source(source->path);
    g_autoptr(Plan) plan = g_new(Plan, 1);
    *plan = (Plan){
        .input = cuda                                   ? "unit.cu"
                 : g_str_has_suffix(source->path, ".c") ? "unit.c"
                                                        : "unit.cpp",
        .preprocess = chains_new(),
        .translate = chains_new(),
        .finish = chains_new(),
        .folders = g_strv_builder_end(flags.folders),
        .fatbin = cuda && !source->request->gpu_archs ? EMPTY_FATBIN : NULL,
    };
    plan->recipe = ask_nvcc(source, plan->input, &flags, error);
    if (!plan->recipe) return NULL;
    plan_steps(plan, source, &flags);
    return g_steal_pointer(&plan);
}

void plan_free(Plan *plan) {
    if (!plan) return;
    recipe_free(plan->recipe);
    g_ptr_array_unref(plan->preprocess);
    g_ptr_array_unref(plan->translate);
    g_ptr_array_unref(plan->finish);
    g_strfreev(plan->folders);
    g_free(plan->ptx);
    g_free(plan->cubin);
    g_free(plan);
}
