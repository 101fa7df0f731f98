/* Reading PTX: linking, initialisers, places, what is unsupported, and what is malformed or too large. */
#include "../support/ptx_text.h"
#include "base/paths.h"
#include "base/random.h"

static void test_linking(void) {
    g_autoptr(PtxModule) module = parse_units((const char *const[]){
        HEADER ".extern .func f(); .extern .global .u32 x; .weak .global .u32 w; .global .u32 own;" KERNEL(
            "call f; st.global.u32 [x], 1;"),
        HEADER
        ".visible .global .u32 x; .weak .global .u32 w; .global .u32 own; .shared .u8 a[3]; .shared .u64 b;"
        ".visible .func f() { st.shared.u8 [a], 1; st.shared.u64 [b], 1; }" KERNEL(""),
        NULL});
    const PtxFunction *kernel = kernel_of(module);
    g_assert_cmpuint(module->functions[kernel->calls[0].callee].unit, ==, 1);
    g_assert_cmpuint(kernel->shared_count, ==, 2);
    g_assert_cmpuint(kernel->shared_size, ==, 16);
    g_assert_cmpuint(module->functions[ptx_find_kernel(module, 1, "k")].shared_size, ==, 0);
    uint64_t x = module->constants[find(kernel, "[x]")->src[0].index].lane[0];
    g_assert_cmpuint((x - PTX_VARIABLE_BASE) >> PTX_VARIABLE_SHIFT, ==, ptx_find_variable(module, 0, "x"));
    g_assert_cmpuint(ptx_find_variable(module, 0, "w"), ==, ptx_find_variable(module, 1, "w"));
    g_assert_cmpuint(ptx_find_variable(module, 0, "own"), !=, ptx_find_variable(module, 1, "own"));
    g_assert_cmpuint(ptx_find_kernel(module, 0, "f"), ==, PTX_NOWHERE);
}

static void test_initialisers(void) {
    g_autoptr(PtxModule) module = parse(".const .f32 f[3] = {1.5, -0f40000000}; .func g() {}"
                                        ".global .u64 p[] = {generic(f)+4, g, -1};"
                                        ".global .u8 b[2] = {0xFF0000000000(f), 010 + 2 * 3};");
    const PtxVariable *variables = module->variables;
    g_assert_true(variables[0].is_constant && variables[0].size == 12);
    g_assert_cmpmem(variables[0].initial, (int)variables[0].initial_size, ((float[]){1.5F, -2}), 8);
    const uint64_t pointers[] = {PTX_VARIABLE_BASE + 4, PTX_FUNCTION_BASE, UINT64_MAX};
    g_assert_cmpmem(variables[1].initial, (int)variables[1].size, pointers, sizeof pointers);
    g_assert_cmpmem(variables[2].initial, 2, "\x40\x0e", 2);
}

static void test_names(void) {
    /* Each S_ repeats all that came before, so this name's text would have 2^35 parts. */
    g_autoptr(GString) bomb = g_string_new("_Z1fI1P");
    for (const char *c = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *c; c++)
        g_string_append_printf(bomb, "PFvS%c_S%c_E", *c, *c);
    g_autofree char *text = g_strdup_printf(".func _ZN2ns3addIfLi4EEEvPT_() {} .func %sEvv() {}"
                                            ".shared .u8 _ZZ1kPiE4tile[4];",
                                            bomb->str);
    g_autoptr(PtxModule) module = parse(text);
    g_assert_cmpstr(module->functions[0].display, ==, "ns::add<float, 4>");
    g_assert_cmpstr(module->functions[1].display, ==, module->functions[1].name);
    g_assert_cmpstr(module->shared[2].display, ==, "tile");
    g_autofree char *type = g_strnfill(90, 'a'),
                    *entry = g_strdup_printf(".entry _Z4eachI90%sEvv() { ret; }", type);
    g_autoptr(PtxModule) library = parse(entry);
    g_assert_cmpstr(library->functions[0].display, ==, "each<...>");
}

static void test_places(void) {
    g_autoptr(PtxModule) module =
        parse(".entry k() {" REGISTERS ".loc 1 10 2\n"
              ".loc 2 50 1, function_name a, inlined_at 1 10 2\n"
              ".loc 2 70 1, function_name b, inlined_at 2 50 1\n membar.gl;"
              ".loc 1 0 2\n mov.u32 %r1, 1; .loc 1 12 2\n mov.u32 %r2, 2; .loc 2 90 1\n membar.cta; }"
              ".file 1 \"/toolkit-user/caf\\303\\251.cu\"\n"
              ".file 2 \"/toolkit/bin/../a.h\", 5, 6\n");
    const PtxPlace *inner = &module->places[find(kernel_of(module), "membar")->place];
    const PtxPlace *middle = &module->places[inner->inlined_at], *outer = &module->places[middle->inlined_at];
    g_assert_true(inner->line == 70 && inner->in_library && middle->line == 50);
    g_assert_true(outer->line == 10 && !outer->in_library && outer->inlined_at == PTX_NOWHERE);
    g_assert_cmpstr(outer->file, ==, "/toolkit-user/café.cu");
    g_assert_cmpuint(module->places[find(kernel_of(module), "%r1")->place].line, ==, 12);
    const PtxPlace *unchained = &module->places[find(kernel_of(module), "membar.cta")->place];
    g_assert_cmpuint(module->places[unchained->inlined_at].line, ==, 12);
}

static void test_unsupported_is_named(void) {
    static const char *const STATEMENTS[] = {
        "tex.1d.v4.f32.s32 {%r1, %r2, %r3, %r4}, [%rd1, {%r5}];",
        "add.novel.s32 %r1, %r1, 1;",
        "ld.global.novel.u32 %r1, [%rd1];",
        "add.s32 %r1, %p1, 1;",
        "mov.u32 %r1, %pm0;",
        "add.s32 %r1, %r2;",
        "vadd.u32.u32.u32 %r1, %r2.b0, %r3;",
        "barrier.cluster.arrive;",
        "ld.global.u32 %r1, [missing];",
        "@%p1 wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r1}, [%rd1];"};
    for (size_t i = 0; i < G_N_ELEMENTS(STATEMENTS); i++) {
        g_autofree char *text =
            g_strconcat(".extern .global .u32 missing; .entry k() {" REGISTERS, STATEMENTS[i], "}", NULL);
        g_autoptr(PtxModule) module = parse(text);
        g_assert_cmpint(kernel_of(module)->code[0].op, ==, PTX_UNSUPPORTED);
        g_assert_cmpstr(kernel_of(module)->code[0].text, ==, STATEMENTS[i]);
    }
}

static void assert_refused(const char *text, const char *expected) {
    g_autofree char *unit = g_strconcat(HEADER, text, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_null(ptx_parse((const char *const[]){unit, NULL}, NULL, &error));
    if (!strstr(error->message, expected)) g_error("`%s` is not in: %s", expected, error->message);
}

static void test_malformed(void) {
    assert_refused(".entry k() {\nbra nowhere; }",
                   "line 5 of the PTX: there is no label `nowhere`\n  bra nowhere; }\n      ^");
    assert_refused(KERNEL("add.s32 %r1, %r99, 1;"), "`%r99` is not declared");
    assert_refused(KERNEL("{ inner: } bra inner;"), "there is no label `inner`");
    assert_refused(KERNEL("a: a:"), "defined twice");
    assert_refused(KERNEL("@%r1 ret;"), "expected a predicate");
    assert_refused(KERNEL("mov.u64 %rd1, 99999999999999999999;"), "does not fit in 64 bits");
    assert_refused(".entry k() { ret;", "is not closed");
    assert_refused(".global .u8 x[1] = {1, 2};", "more values than it can hold");
    assert_refused("\x1b[2J", "no meaning in PTX\n   [2J");
}

static void test_limits(void) {
    assert_refused(".global .u64 x[65536][65536];", "larger than 1 GiB");
    assert_refused(".shared .u8 x[1048576];", "1 MiB or more");
    assert_refused(KERNEL(".local .u8 x[600000];"), "512 KiB");
    g_autofree char *open = g_strnfill(100000, '{'), *close = g_strnfill(100000, '}');
    g_autofree char *scopes = g_strconcat(".entry k()", open, close, NULL);
    assert_refused(scopes, "nest over 64 deep");
    g_autoptr(GString) loops = g_string_new(".entry k() { .reg .pred p;");
    for (int i = 0; i < 5000; i++) g_string_append_printf(loops, "L%d: membar.gl;", i);
    for (int i = 5000; i--;) g_string_append_printf(loops, "@p bra L%d;", i);
    assert_refused(g_string_append_c(loops, '}')->str, "nested over 200 deep");
}

static void mutate(GString *text, Random *random) {
    uint32_t length = (uint32_t)text->len, at = random_below(random, length),
             from = random_below(random, length);
    g_autofree char *piece = g_strndup(text->str + from, random_below(random, 24));
    switch (random_below(random, 3)) {
    case 0: g_string_erase(text, at, MIN(strlen(piece), length - at)); break;
    case 1: g_string_insert(text, at, piece); break;
    default: text->str[at] = text->str[from];
    }
}

static void test_damaged_text(void) {
    static const char *const SEEDS[] = {"compute", "flow", "linking", "sync"};
    Random random = {1};
    for (size_t i = 0; i < G_N_ELEMENTS(SEEDS); i++) {
        g_autofree char *name = g_strdup_printf("tests/fuzz/ptx/%s.ptx", SEEDS[i]), *path = paths_data(name),
                        *seed = NULL;
        g_assert_true(g_file_get_contents(path, &seed, NULL, NULL) && check_text(seed));
        unsigned accepted = 0, tries = 400;
        for (unsigned n = 0; n < tries; n++) {
            g_autoptr(GString) text = g_string_new(seed);
            for (unsigned changes = 1 + n % 2; changes--;) mutate(text, &random);
            accepted += check_text(text->str);
        }
        g_assert_true(accepted > 0 && accepted < tries);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ptx/linking", test_linking);
    g_test_add_func("/ptx/initialisers", test_initialisers);
    g_test_add_func("/ptx/names", test_names);
    g_test_add_func("/ptx/places", test_places);
    g_test_add_func("/ptx/unsupported-is-named", test_unsupported_is_named);
    g_test_add_func("/ptx/malformed", test_malformed);
    g_test_add_func("/ptx/limits", test_limits);
    g_test_add_func("/ptx/damaged-text", test_damaged_text);
    return g_test_run();
}
