/* What holds for every kind of profile: its descriptor, filters, saturation and deep nesting. */
#include "testing.h"

#include "support/base/limits.h"

#include <profconv/address_counts.h>
#include <profconv/demangle.h>
#include <profconv/figures.h>
#include <profconv/report.h>
#include <stdio.h>

#define SCAN "_ZN2db4scanEPKc"
#define SEND "_ZN3net4sendEv"

#define HEAP_RECORD(name, count)                                                                   \
    "  - {GUID: " name ", AllocSites: [{Callstack: [{Function: " name ", LineOffset: 1, "          \
    "Column: 1, IsInlineFrame: false}], MemInfoBlock: {AllocCount: " count ", TotalSize: 8}}]}\n"

/* Each has the functions SCAN, SEND and main. */
static const struct {
    const char *format, *text;
} three_functions[] = {
    {"text", SCAN ":3:1\n 1: 3\n" SEND ":2:1\n 1: 2\nmain:1:1\n 1: 1\n"},
    {"text", "[run:1 @ " SCAN "]:3:1\n 1: 3\n[" SEND ":1 @ put]:2:1\n 1: 2\n[main]:1:1\n 1: 1\n"},
    {"bolt", "1 " SCAN "/1 0 1 " SEND " 0 0 3\n1 main 4 1 main 0 0 1\n"},
    {"proftext", ":ir\n" SCAN "\n1\n1\n3\n" SEND "\n1\n1\n2\nmain\n1\n1\n1\n"},
    {"memprof-yaml", "---\nHeapProfileRecords:\n" HEAP_RECORD(SCAN, "3") HEAP_RECORD(SEND, "2")
                         HEAP_RECORD("main", "1")},
    {"ctxprof-yaml", "Contexts:\n  - {Guid: " SCAN ", TotalRootEntryCount: 1, Counters: [3]}\n"
                     "  - {Guid: " SEND ", TotalRootEntryCount: 1, Counters: [2]}\n"
                     "  - {Guid: main, TotalRootEntryCount: 1, Counters: [1]}\n"},
};

static bool mentions(const char *text, const char *name)
{
    char decimal[24];
    char hexadecimal[24];
    (void)snprintf(decimal, sizeof decimal, "%" PRIu64, profconv_guid(name, strlen(name)));
    (void)snprintf(hexadecimal, sizeof hexadecimal, "%" PRIx64, profconv_guid(name, strlen(name)));
    return strstr(text, name) || strstr(text, decimal) || strstr(text, hexadecimal);
}

static void assert_every_kind_keeps(struct profconv_transform_options options, bool keeps_scan,
                                    bool keeps_send, bool keeps_main)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    options.size = sizeof options;
    for (size_t i = 0; i < PC_COUNT_OF(three_functions); i++) {
        PC_OWNED(profile) struct profconv_profile *profile =
            read_string(session, three_functions[i].text);
        PC_BUFFER(buffer);
        assert_ok(profconv_transform(session, profile, &options));
        const char *text = write_as(session, profile, three_functions[i].format, &buffer);
        assert_int_equal(mentions(text, SCAN), keeps_scan);
        assert_int_equal(mentions(text, SEND), keeps_send);
        assert_int_equal(mentions(text, "main"), keeps_main);
    }
}

TEST(each_kind_has_a_name_and_shares_files_both_ways)
{
#define ID(id, part) id,
    static const enum profconv_kind ids[] = {PC_KINDS(ID)};
    for (size_t i = 0; i < PC_COUNT_OF(ids); i++) {
        const struct pc_kind *kind = pc_kind_of(ids[i]);
        assert_non_null(kind->is_empty);
        assert_string_equal(profconv_kind_name(ids[i]), kind->name);
        unsigned others = kind->shares_file_with;
        for (const struct pc_kind *other; (other = pc_take_kind(&others));)
            assert_true(other->shares_file_with & ids[i]);
    }
    assert_string_equal(profconv_kind_name(PROFCONV_TRACE), "recording");
    assert_null(pc_kind_of(PROFCONV_HEAP | PROFCONV_COUNTERS));
}

TEST(filters_match_demangled_names)
{
    assert_every_kind_keeps((struct profconv_transform_options){.keep_functions = "^db::"}, true,
                            false, false);
    assert_every_kind_keeps((struct profconv_transform_options){.drop_functions = "db::"}, false,
                            true, true);
    assert_every_kind_keeps(
        (struct profconv_transform_options){.keep_functions = "db::scan(char const*)"}, true, false,
        false);
    assert_every_kind_keeps(
        (struct profconv_transform_options){.drop_functions = "db::", .match_mangled_only = true},
        true, true, true);
}

TEST(filters_add_up)
{
    static const char *const both[] = {"4scan", "net::"};
    assert_every_kind_keeps(
        (struct profconv_transform_options){.keep_patterns = both, .keep_pattern_count = 2}, true,
        true, false);
    assert_every_kind_keeps(
        (struct profconv_transform_options){.drop_patterns = both, .drop_pattern_count = 2}, false,
        false, true);
    assert_every_kind_keeps((struct profconv_transform_options){.keep_functions = "main",
                                                                .keep_patterns = both,
                                                                .keep_pattern_count = 2,
                                                                .drop_functions = "send"},
                            true, false, true);
}

static void assert_drops(const char *input, const char *pattern, const char *expected)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, input);
    PC_BUFFER(text);
    struct profconv_transform_options options = {.size = sizeof options, .drop_functions = pattern};
    assert_ok(profconv_transform(session, profile, &options));
    assert_string_equal(write_as(session, profile, "text", &text), expected);
}

TEST(a_name_in_microsofts_mangling_is_taken_literally)
{
    assert_drops("?f@?$A@H@@YAXXZ:2:1\n 1: 2\n?g@@YAXXZ:1:1\n 1: 1\n", "?f@?$A@H@@YAXXZ",
                 "?g@@YAXXZ:1:1\n 1: 1\n");
}

TEST(a_path_drops_an_inlinee_and_its_samples)
{
    static const char input[] = "main:70:1\n 1: f:30\n  1: 10\n  2.1: " SEND ":20\n   1: 20\n"
                                " 2: " SEND ":40\n  1: 40\n";
    static const char without[] = "main:50:1\n 1: f:10\n  1: 10\n 2: " SEND ":40\n  1: 40\n";
    assert_drops(input, "main:1 @ f:2.1 @ " SEND, without);
    assert_drops(input, "f:2.1 @ net::send()", without);
    assert_drops(input, SEND, input);
}

static const char address_counts[] = "1\n10-20:3\n1\n20->10:3\n";

TEST(a_kind_without_names_refuses_a_filter)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, address_counts);
    struct profconv_transform_options options = {.size = sizeof options, .keep_functions = "f"};
    assert_fails(USAGE, "unsymbolized profile cannot be filtered",
                 profconv_transform(session, profile, &options));
}

static bool merge_warns(const char *input, uint64_t weight)
{
    PC_BUFFER(messages);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, input);
    PC_OWNED(profile) struct profconv_profile *sum = NULL;
    assert_ok(profconv_profile_create("sum", &sum));
    assert_ok(profconv_profile_merge(session, sum, profile, weight));
    return strstr(as_string(&messages), "overflow") != NULL;
}

TEST(a_weight_that_saturates_is_reported)
{
    for (size_t i = 0; i < PC_COUNT_OF(three_functions); i++) {
        assert_true(merge_warns(three_functions[i].text, UINT64_C(1) << 63));
        assert_false(merge_warns(three_functions[i].text, 1000));
    }
    assert_true(merge_warns(address_counts, UINT64_C(1) << 63));
    assert_false(merge_warns(address_counts, 1000));

    static const char allocations[] = "---\nHeapProfileRecords:\n" HEAP_RECORD("f", "100000000");
    assert_true(merge_warns(allocations, 43));
    assert_false(merge_warns(allocations, 42));
    static const char call_target[] = ":ir\nf\n1\n1\n1\n1\n0\n1\n1\ng:4294967296\n";
    assert_true(merge_warns(call_target, UINT64_C(1) << 32));
    assert_false(merge_warns(call_target, UINT64_C(1) << 31));
}

struct deep_profiles {
    struct profconv_session *session;
    struct profconv_profile *nested, *contexts, *counts;
};

static struct profconv_error *count_block(void *count, const struct profconv_address_block *block)
{
    *(size_t *)count += block->range_count;
    return NULL;
}

static struct profconv_error *report_on(const struct profconv_session *session,
                                        const struct profconv_profile *profile)
{
    PC_BUFFER(text);
    struct profconv_show_options show = {.size = sizeof show, .function = "g"};
    struct profconv_overview *overview = NULL;
    struct profconv_explanation *explanation = NULL;
    struct profconv_comparison *comparison = NULL;
    double density = 0;
    PC_TRY(profconv_overview_create(session, profile, NULL, &overview));
    profconv_overview_destroy(overview);
    PC_TRY(profconv_explanation_create(session, profile, &show, &explanation));
    profconv_explanation_destroy(explanation);
    PC_TRY(profconv_comparison_create(session, profile, profile, NULL, &comparison));
    profconv_comparison_destroy(comparison);
    PC_TRY(profconv_density(profile, 990000, &density));
    struct profconv_print_options print = {.size = sizeof print, .llvm_kind = PROFCONV_SAMPLES};
    PC_TRY(profconv_show(session, profile,
                         &(struct profconv_show_options){.size = sizeof show, .print = &print},
                         &text));
    return profconv_overlap(session, profile, profile, NULL, &text, NULL);
}

static struct profconv_error *use_deep_profiles(const struct deep_profiles *deep)
{
    PC_OWNED(profile) struct profconv_profile *sum = NULL;
    PC_TRY(profconv_profile_create("sum", &sum));
    PC_TRY(profconv_profile_merge(deep->session, sum, deep->nested, 2));
    PC_TRY(report_on(deep->session, sum));
    PC_TRY(profconv_drop_unique_suffixes(deep->session, sum));
    struct profconv_transform_options flatten = {.size = sizeof flatten,
                                                 .layout = PROFCONV_LAYOUT_FLAT};
    PC_TRY(profconv_transform(deep->session, sum, &flatten));
    struct profconv_refine_options refine = {.size = sizeof refine, .no_code_sizes = true};
    PC_TRY(profconv_refine(deep->session, deep->contexts, NULL, NULL, &refine));
    size_t ranges = 0;
    PC_TRY(profconv_address_counts_visit(deep->counts, count_block, &ranges));
    return ranges == 1 ? NULL : pc_error(MALFORMED, "visited %zu ranges", ranges);
}

static void *run_deep_profiles(void *deep)
{
    return use_deep_profiles(deep);
}

TEST(the_deepest_nesting_needs_no_large_stack)
{
    PC_BUFFER(nested);
    PC_BUFFER(context);
    pc_put_string(&nested, "f.__uniq.1:1:1\n");
    for (size_t depth = 1; depth < PC_MAX_NESTING - 1; depth++) {
        pc_put_repeated(&nested, ' ', depth);
        pc_put_string(&nested, "1: g:1\n");
        pc_put_string(&context, "f:1 @ ");
    }
    pc_put_repeated(&nested, ' ', PC_MAX_NESTING - 1);
    pc_put_string(&nested, "1: 1\n");
    PC_BUFFER(contexts);
    PC_BUFFER(counts);
    pc_printf(&contexts, "[%sg]:1:1\n 1: 1\n", as_string(&context));
    pc_printf(&counts, "[%sg]\n  1\n  10-20:3\n  0\n", as_string(&context));

    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct deep_profiles deep = {session, read_string(session, as_string(&nested)),
                                 read_string(session, as_string(&contexts)),
                                 read_string(session, as_string(&counts))};
    pthread_attr_t attributes;
    pthread_t thread;
    void *error = NULL;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, 128 << 10), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_deep_profiles, &deep), 0);
    assert_int_equal(pthread_join(thread, &error), 0);
    pthread_attr_destroy(&attributes);
    assert_ok(error);
    profconv_profile_destroy(deep.nested);
    profconv_profile_destroy(deep.contexts);
    profconv_profile_destroy(deep.counts);
}

TEST(llvms_listings_are_escaped_on_request)
{
    static const struct {
        enum profconv_kind kind;
        const char *text;
    } inputs[] = {
        {PROFCONV_SAMPLES, "evil\33[2J:100:1\n 1: 100\n"},
        {PROFCONV_COUNTERS, ":ir\nevil\33[2J\n1\n1\n3\n"},
    };
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (size_t i = 0; i < 2 * PC_COUNT_OF(inputs); i++) {
        PC_OWNED(profile) struct profconv_profile *profile =
            read_string(session, inputs[i / 2].text);
        struct profconv_print_options print = {
            .size = sizeof print, .llvm_kind = inputs[i / 2].kind, .escape_controls = i % 2};
        struct profconv_show_options show = {
            .size = sizeof show, .print = &print, .all_functions = true};
        struct profconv_overlap_options overlap = {
            .size = sizeof overlap, .print = &print, .function = "evil"};
        PC_BUFFER(shown);
        PC_BUFFER(compared);
        assert_ok(profconv_show(session, profile, &show, &shown));
        assert_ok(profconv_overlap(session, profile, profile, &overlap, &compared, NULL));
        const char *name = print.escape_controls ? "evil\\x1b[2J" : "evil\33[2J";
        assert_non_null(strstr(as_string(&shown), name));
        assert_non_null(strstr(as_string(&compared), name));
        assert_non_null(strchr(as_string(&shown), '\n'));
    }
}

TEST(the_demangler_keeps_files_and_suffixes)
{
    static const char *const names[][2] = {
        {SCAN, "db::scan(char const*)"},
        {"a.cpp;_ZL1fv.llvm.42", "a.cpp;f() [.llvm.42]"},
        {"_RNvC6shapes4area", "shapes::area"},
        {"_Z9cut", "_Z9cut"},
        {"main", "main"},
        {"", ""},
    };
    for (size_t i = 0; i < PC_COUNT_OF(names); i++) {
        PC_FREED char *demangled = NULL;
        assert_ok(profconv_demangle(names[i][0], strlen(names[i][0]), &demangled));
        assert_string_equal(demangled, names[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_has_a_name_and_shares_files_both_ways),
        cmocka_unit_test(filters_match_demangled_names),
        cmocka_unit_test(filters_add_up),
        cmocka_unit_test(a_name_in_microsofts_mangling_is_taken_literally),
        cmocka_unit_test(a_path_drops_an_inlinee_and_its_samples),
        cmocka_unit_test(a_kind_without_names_refuses_a_filter),
        cmocka_unit_test(a_weight_that_saturates_is_reported),
        cmocka_unit_test(the_deepest_nesting_needs_no_large_stack),
        cmocka_unit_test(llvms_listings_are_escaped_on_request),
        cmocka_unit_test(the_demangler_keeps_files_and_suffixes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
