#include "testing.h"

#include <math.h>
#include <profconv/figures.h>

PC_DEFINE_OWNER(overview, struct profconv_overview, profconv_overview_destroy);
PC_DEFINE_OWNER(explanation, struct profconv_explanation, profconv_explanation_destroy);
PC_DEFINE_OWNER(comparison, struct profconv_comparison, profconv_comparison_destroy);

#define SESSION PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL)
#define PROFILE(name, text)                                                                        \
    PC_OWNED(profile) struct profconv_profile *name = read_string(session, text)
#define assert_close(value, expected) assert_true(fabs((value) - (expected)) < 1e-9)

static const char nested[] = "main:1000:1\n"
                             " 1: 100 _Z4workv:40\n"
                             " 2: _Z4workv:900\n"
                             "  1: 300\n"
                             "  2: leaf:600\n"
                             "   1: 600\n"
                             "_Z4workv:50:40\n"
                             " 1: 40 leaf:7\n"
                             " 3.1: 10\n"
                             "cold:1:1\n"
                             " 1: 1\n";

static const char contexts[] = "[main:1 @ work]:300:30\n 1: 300\n"
                               "[main]:400:1\n 1: 400 work:30\n"
                               "[other:2 @ work]:200:20\n 1: 200\n";

static struct profconv_explanation *explain(const struct profconv_session *session,
                                            const struct profconv_profile *profile,
                                            const char *pattern)
{
    struct profconv_show_options options = {.size = sizeof options, .function = pattern};
    struct profconv_explanation *explanation = NULL;
    assert_ok(profconv_explanation_create(session, profile, &options, &explanation));
    return explanation;
}

static void assert_details(const struct profconv_explanation *explanation,
                           enum profconv_detail_list list, const char *expected)
{
    PC_BUFFER(out);
    const struct profconv_function_detail *detail = NULL;
    for (size_t i = 0; (detail = profconv_explanation_detail(explanation, 0, list, i)); i++)
        pc_printf(&out, "%s:%u=%" PRIu64 "%s ", detail->name.text, detail->location.line,
                  detail->count, detail->is_inlined ? "i" : "");
    assert_string_equal(as_string(&out), expected);
}

static struct profconv_comparison *compare(const struct profconv_session *session,
                                           const struct profconv_profile *base,
                                           const struct profconv_profile *test)
{
    struct profconv_comparison *comparison = NULL;
    assert_ok(profconv_comparison_create(session, base, test, NULL, &comparison));
    return comparison;
}

static double similarity_of(const struct profconv_session *session, const char *base_text,
                            const char *test_text, bool ignore_unique_suffix)
{
    PROFILE(base, base_text);
    PROFILE(test, test_text);
    if (ignore_unique_suffix) {
        assert_ok(profconv_drop_unique_suffixes(session, base));
        assert_ok(profconv_drop_unique_suffixes(session, test));
    }
    PC_OWNED(comparison) struct profconv_comparison *comparison = compare(session, base, test);
    return profconv_comparison_totals(comparison)->similarity;
}

TEST(an_overview_ranks_functions)
{
    SESSION;
    PROFILE(profile, nested);
    PC_OWNED(overview) struct profconv_overview *overview = NULL;
    assert_ok(profconv_overview_create(session, profile, NULL, &overview));
    const struct profconv_overview_totals *totals = profconv_overview_totals(overview);
    assert_int_equal(totals->total, 1051);
    assert_int_equal(totals->locations, 6);
    assert_int_equal(totals->hot_count, 40);
    assert_int_equal(totals->hot_entries, 2);
    assert_close(totals->density, 25);
    const struct profconv_hotness *hottest = profconv_overview_function(overview, 0);
    assert_string_equal(hottest->name.text, "main");
    assert_int_equal(hottest->name.guid, 0xdb956436e78dd5fa);
    assert_int_equal(hottest->max_count, 600);
    assert_false(profconv_overview_function(overview, 2)->is_hot);
    assert_null(profconv_overview_function(overview, 3));
}

TEST(an_overview_adds_up_the_contexts_of_a_function)
{
    SESSION;
    PROFILE(profile, contexts);
    PC_OWNED(overview) struct profconv_overview *overview = NULL;
    assert_ok(profconv_overview_create(session, profile, NULL, &overview));
    assert_string_equal(profconv_overview_entry(overview, 0)->name.text, "main");
    assert_string_equal(profconv_overview_function(overview, 0)->name.text, "work");
    assert_int_equal(profconv_overview_function(overview, 0)->total, 500);
    assert_int_equal(profconv_overview_function(overview, 0)->entry_count, 50);
    assert_null(profconv_overview_function(overview, 2));
}

TEST(density_is_that_of_the_last_function_needed)
{
    SESSION;
    PROFILE(profile, nested);
    double density = 0;
    assert_ok(profconv_density(profile, 900000, &density));
    assert_close(density, 1000.0 / 3);
    assert_ok(profconv_density(profile, 1000000, &density));
    assert_close(density, 1);
    assert_fails(USAGE, "cutoff", profconv_density(profile, 1000001, &density));
}

TEST(an_explanation_joins_inlined_copies)
{
    SESSION;
    PROFILE(profile, nested);
    PC_OWNED(explanation) struct profconv_explanation *work = explain(session, profile, "^work\\(");
    const struct profconv_explained_function *function = profconv_explanation_function(work, 0);
    assert_int_equal(function->total, 950);
    assert_int_equal(function->own, 350);
    assert_int_equal(function->when_inlined, 900);
    assert_int_equal(function->max_count, 600);
    assert_details(work, PROFCONV_LIST_OWN_LINES, "_Z4workv:1=340 _Z4workv:3=10 ");
    assert_details(work, PROFCONV_LIST_INLINED_CALLEES, "leaf:2=600 ");
    assert_details(work, PROFCONV_LIST_CALLERS, "main:2=300i main:1=40 ");
    assert_details(work, PROFCONV_LIST_CALL_TARGETS, "leaf:1=7 ");
    assert_null(profconv_explanation_function(work, 1));
}

TEST(a_call_that_a_context_and_a_target_both_tell_of_counts_once)
{
    SESSION;
    PROFILE(profile, contexts);
    PC_OWNED(explanation) struct profconv_explanation *work = explain(session, profile, "work");
    assert_details(work, PROFCONV_LIST_CALLERS, "main:1=30 other:2=20 ");
}

TEST(recursive_and_duplicated_copies_count_once)
{
    SESSION;
    PROFILE(recursive, "f:100:1\n 1: 30\n 2: f:70\n  1: 70\n");
    PC_OWNED(explanation) struct profconv_explanation *f = explain(session, recursive, "f");
    assert_int_equal(profconv_explanation_function(f, 0)->total, 100);
    assert_int_equal(profconv_explanation_function(f, 0)->own, 100);
    PROFILE(duplicated, "f:70:1\n 2: g:70\n  1: 70\n  !Attributes: 4\ng:70:1\n 1: 70\n");
    PC_OWNED(explanation) struct profconv_explanation *g = explain(session, duplicated, "g");
    assert_int_equal(profconv_explanation_function(g, 0)->total, 70);
}

TEST(the_function_named_in_full_comes_first)
{
    SESSION;
    PROFILE(profile, "domain:900:1\n 1: 900\nmain:0:0\n");
    PC_OWNED(explanation) struct profconv_explanation *found = explain(session, profile, "main");
    assert_string_equal(profconv_explanation_function(found, 0)->name.text, "main");
    assert_int_equal(profconv_explanation_totals(found)->functions, 2);
}

TEST(a_comparison_names_what_appeared_and_vanished)
{
    SESSION;
    PROFILE(base, "gone:60:1\n 1: 60\nkept:40:1\n 1: 40\nidle:0:0\n");
    PROFILE(test, "kept:90:1\n 1: 90\nnew:10:1\n 1: 10\n");
    PC_OWNED(comparison) struct profconv_comparison *comparison = compare(session, base, test);
    const struct profconv_comparison_totals *totals = profconv_comparison_totals(comparison);
    assert_close(totals->similarity, 0.5 * 0.65);
    assert_close(totals->counts.overlap, 40.0 / 160);
    assert_int_equal(totals->functions.base_only, 2);
    assert_string_equal(profconv_comparison_change(comparison, 0)->name.text, "gone");
    assert_false(profconv_comparison_change(comparison, 0)->in_test);
    assert_close(profconv_comparison_change(comparison, 1)->test_share, 0.9);
    assert_false(profconv_comparison_change(comparison, 2)->in_base);
    assert_null(profconv_comparison_change(comparison, 3));
}

TEST(names_meet_their_guids_at_every_depth)
{
    SESSION;
    const char *named = "main:30:1\n 1: a:10\n  1: 10\n 1: b:20\n  1: 20\n";
    PC_BUFFER(hashed);
    pc_printf(&hashed,
              "%" PRIu64 ":30:1\n 1: %" PRIu64 ":20\n  1: 20\n 1: %" PRIu64 ":10\n  1: 10\n",
              profconv_guid("main", 4), profconv_guid("b", 1), profconv_guid("a", 1));
    assert_close(similarity_of(session, named, as_string(&hashed), false), 1);
    assert_close(similarity_of(session, as_string(&hashed), named, false), 1);
}

TEST(namesakes_are_added_up_without_their_unique_suffixes)
{
    SESSION;
    const char *here = "f.__uniq.1:10:1\n 1: g.__uniq.1:10\n  1: 10\n  !CFGChecksum: 5\n"
                       " !CFGChecksum: 7\nf.__uniq.2:20:1\n 2: 20\n !CFGChecksum: 8\n";
    const char *there = "f.__uniq.4:20:1\n 2: 20\n !CFGChecksum: 8\nf.__uniq.3:10:1\n"
                        " 1: g.__uniq.3:10\n  1: 10\n  !CFGChecksum: 5\n !CFGChecksum: 7\n";
    assert_close(similarity_of(session, here, there, false), 0);
    assert_close(similarity_of(session, here, there, true), 1);
}

TEST(counters_compare_under_one_hash_only)
{
    SESSION;
    assert_close(similarity_of(session, "f\n1\n2\n10\n30\n", "f\n1\n2\n20\n60\n", false), 1);
    assert_close(similarity_of(session, "f\n1\n2\n10\n30\n", "f\n1\n2\n30\n10\n", false), 0.5);
    assert_close(similarity_of(session, "f\n1\n2\n10\n30\n", "f\n2\n2\n10\n30\n", false), 0);
    assert_close(similarity_of(session, "/a/x.c;f\n1\n1\n9\n", "/b/x.c;f\n1\n1\n9\n", false), 0);
    assert_close(similarity_of(session, "/a/x.c;f\n1\n1\n9\n", "/b/x.c;f\n1\n1\n9\n", true), 1);
}

TEST(counts_that_saturate_give_a_similarity_within_bounds)
{
    SESSION;
    const char *huge = "f:1:1\n 1: 18446744073709551615\ng:1:1\n 1: 18446744073709551615\n";
    const char *other = "f:1:1\n 1: 18446744073709551615\ng:1:1\n 2: 18446744073709551615\n";
    assert_close(similarity_of(session, huge, huge, false), 1);
    assert_close(similarity_of(session, huge, other, false), 0.5);
}

static void put_random_body(struct profconv_sink *out, uint64_t *seed, uint64_t scale, int depth)
{
    for (unsigned line = 1; line <= 4; line++) {
        if (random_below(seed, 3))
            pc_printf(out, "%*s%u: %" PRIu64 "\n", depth, "", line,
                      random_below(seed, 500) * scale);
    }
    for (unsigned i = depth < 4 ? random_below(seed, 3) : 0; i; i--) {
        pc_printf(out, "%*s%u: f%u:1\n", depth, "", random_below(seed, 2), random_below(seed, 3));
        put_random_body(out, seed, scale, depth + 1);
    }
}

static const char *random_profile(struct profconv_sink *out, uint64_t seed, uint64_t scale)
{
    out->used = 0;
    for (int i = 0; i < 600; i++) {
        pc_printf(out, "f%u:%u:1\n", random_below(&seed, 700), random_below(&seed, 50));
        put_random_body(out, &seed, scale, 1);
    }
    return as_string(out);
}

TEST(similarity_is_symmetric_and_ignores_scale)
{
    SESSION;
    PC_BUFFER(first);
    PC_BUFFER(second);
    for (uint64_t seed = 1; seed <= 5; seed++) {
        const char *one = random_profile(&first, seed, 1);
        assert_close(similarity_of(session, one, random_profile(&second, seed, 7), false), 1);
        const char *other = random_profile(&second, seed + 100, 1);
        double similarity = similarity_of(session, one, other, false);
        assert_true(similarity > 0 && similarity < 0.9);
        assert_close(similarity_of(session, other, one, false), similarity);
        assert_close(similarity_of(session, one, other, true), similarity);
    }
}

static const char *print_all_reports(uint32_t threads, struct profconv_sink *out)
{
    PC_OWNED(session) struct profconv_session *session =
        test_session(&(struct profconv_session_options){.threads = threads}, NULL);
    PC_BUFFER(text);
    PROFILE(base, random_profile(&text, 1, 1));
    PROFILE(test, random_profile(&text, 2, 1));
    for (unsigned variant = 0; variant < 4; variant++) {
        struct profconv_print_options print = {.size = sizeof print,
                                               .json = variant & 1,
                                               .llvm_kind = variant & 2 ? PROFCONV_SAMPLES : 0};
        struct profconv_show_options show = {
            .size = sizeof show, .print = &print, .hot_functions = true};
        struct profconv_overlap_options overlap = {
            .size = sizeof overlap, .print = &print, .function = "f"};
        assert_ok(profconv_show(session, base, &show, out));
        assert_ok(profconv_overlap(session, base, test, &overlap, out, NULL));
    }
    return as_string(out);
}

TEST(reports_are_the_same_at_any_thread_count)
{
    PC_BUFFER(one);
    PC_BUFFER(many);
    assert_string_equal(print_all_reports(1, &one), print_all_reports(5, &many));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_overview_ranks_functions),
        cmocka_unit_test(an_overview_adds_up_the_contexts_of_a_function),
        cmocka_unit_test(density_is_that_of_the_last_function_needed),
        cmocka_unit_test(an_explanation_joins_inlined_copies),
        cmocka_unit_test(a_call_that_a_context_and_a_target_both_tell_of_counts_once),
        cmocka_unit_test(recursive_and_duplicated_copies_count_once),
        cmocka_unit_test(the_function_named_in_full_comes_first),
        cmocka_unit_test(a_comparison_names_what_appeared_and_vanished),
        cmocka_unit_test(names_meet_their_guids_at_every_depth),
        cmocka_unit_test(namesakes_are_added_up_without_their_unique_suffixes),
        cmocka_unit_test(counters_compare_under_one_hash_only),
        cmocka_unit_test(counts_that_saturate_give_a_similarity_within_bounds),
        cmocka_unit_test(similarity_is_symmetric_and_ignores_scale),
        cmocka_unit_test(reports_are_the_same_at_any_thread_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
