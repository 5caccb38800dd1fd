/* Pre-inlining, cold contexts, nesting and flattening. */
#include "testing.h"

#include "model/samples/samples.h"

#include <profconv/transform.h>

static void assert_refines(const char *input, struct profconv_refine_options options,
                           bool match_llvm, const char *expected)
{
    PC_OWNED(session) struct profconv_session *session =
        test_session(&(struct profconv_session_options){.match_llvm = match_llvm}, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, input);
    PC_BUFFER(text);
    options.size = sizeof options;
    options.no_code_sizes = true;
    struct profconv_thresholds thresholds = {.size = sizeof thresholds, .cold_count = {100, true}};
    options.thresholds = &thresholds;
    assert_ok(profconv_refine(session, profile, NULL, NULL, &options));
    assert_string_equal(write_as(session, profile, "text", &text), expected);
}

static void assert_transforms(const char *input, struct profconv_transform_options options,
                              const char *expected)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, input);
    PC_BUFFER(text);
    options.size = sizeof options;
    assert_ok(profconv_transform(session, profile, &options));
    assert_string_equal(write_as(session, profile, "text", &text), expected);
}

static const char hot_and_cold_call[] = "[main]:1001:1\n 1: 1000 f:1000\n 2: 1 f:1\n"
                                        "[main:1 @ f]:3000:1000\n 1: 1000\n 2: 2000\n"
                                        "[main:2 @ f]:1:1\n 1: 1\n";

TEST(a_hot_call_is_inlined_and_a_cold_one_promoted)
{
    assert_refines(hot_and_cold_call, (struct profconv_refine_options){0}, false,
                   "main:3001:1\n 2: 1 f:1\n 1: f:3000\n  1: 1000\n  2: 2000\n  !Attributes: 2\n"
                   "f:1:1\n 1: 1\n");
}

TEST(a_callee_must_be_smaller_than_the_threshold)
{
    struct profconv_refine_options options = {
        .no_nesting = true, .hot_inline_size = {0, true}, .cold_inline_size = {1, true}};
    assert_refines(
        hot_and_cold_call, options, false,
        "[f]:3001:1001\n 1: 1001\n 2: 2000\n[main]:1001:1\n 1: 1000 f:1000\n 2: 1 f:1\n");
    options.cold_inline_size.value = 2;
    assert_refines(hot_and_cold_call, options, false,
                   "[main:1 @ f]:3000:1000\n 1: 1000\n 2: 2000\n !Attributes: 2\n"
                   "[main]:1001:1\n 1: 1000 f:1000\n 2: 1 f:1\n"
                   "[main:2 @ f]:1:1\n 1: 1\n !Attributes: 2\n");
}

TEST(recursive_contexts_keep_their_counts_unless_llvm_is_matched)
{
    static const char recursion[] = "[f]:100:1\n 1: 100\n"
                                    "[f:8 @ f]:20:2\n 1: 20\n"
                                    "[f:8 @ f:8 @ f]:3:4\n 1: 3\n";
    struct profconv_refine_options options = {0};
    assert_refines(recursion, options, false, "f:123:7\n 1: 123\n");
    assert_refines(recursion, options, true, "f:120:3\n 1: 120\n");
}

TEST(contexts_that_are_not_hot_merge_when_nothing_is_pre_inlined)
{
    struct profconv_refine_options options = {.no_pre_inliner = true, .no_nesting = true};
    assert_refines(hot_and_cold_call, options, false,
                   "[main:1 @ f]:3000:1000\n 1: 1000\n 2: 2000\n"
                   "[main]:1001:1\n 1: 1000 f:1000\n 2: 1 f:1\n[f]:1:1\n 1: 1\n");
    options.trim_cold = true;
    assert_refines(hot_and_cold_call, options, false,
                   "[main:1 @ f]:3000:1000\n 1: 1000\n 2: 2000\n"
                   "[main]:1001:1\n 1: 1000 f:1000\n 2: 1 f:1\n");
}

TEST(initializers_are_dropped_and_the_rest_can_be_marked)
{
    assert_refines("main:9:1\n 1: 4\n 2: __tls_init:2\n  1: 2\n 3: f:3\n  1: 3\n"
                   "__cxx_global_var_init.7:5:1\n 1: 5\n",
                   (struct profconv_refine_options){.mark_pre_inlined = true}, false,
                   "main:9:1\n 1: 4\n 3: f:3\n  1: 3\n  !Attributes: 2\n !Attributes: 2\n");
}

TEST(nesting_moves_a_call_from_its_line_to_the_inlinee)
{
    assert_transforms("[main]:30:1\n 1: 10 f:7 g:3\n 2: 20 f:20\n[main:1 @ f]:5:7\n 1: 5\n"
                      "[main:2 @ f]:6:20\n 1: 6\n[absent:1 @ g]:4:3\n 1: 4\n",
                      (struct profconv_transform_options){.layout = PROFCONV_LAYOUT_NESTED},
                      "main:14:1\n 1: 3 g:3\n 1: f:5\n  1: 5\n 2: f:6\n  1: 6\ng:4:3\n 1: 4\n");
}

TEST(flattening_turns_inlinees_back_into_calls)
{
    struct profconv_transform_options options = {.layout = PROFCONV_LAYOUT_FLAT};
    assert_transforms(
        "main:100:1\n 1: 10\n 2: f:90\n  1: 30\n  2: g:60\n   1: 60\nf:5:5\n 1: 5\n", options,
        "f:95:35\n 1: 35\n 2: 60 g:60\ng:60:60\n 1: 60\nmain:40:10\n 1: 10\n 2: 30 f:30\n");
    assert_transforms(hot_and_cold_call, options,
                      "f:3001:1001\n 1: 1001\n 2: 2000\nmain:1001:1\n 1: 1000 f:1000\n 2: 1 f:1\n");
}

TEST(flattening_keeps_an_inlinee_with_another_checksum)
{
    assert_transforms("f:9:0\n 1: 5\n 2: f:4\n  1: 4\n  !CFGChecksum: 8\n !CFGChecksum: 7\n",
                      (struct profconv_transform_options){.layout = PROFCONV_LAYOUT_FLAT},
                      "f:13:9\n 1: 9\n 2: 4 f:4\n !CFGChecksum: 7\n");
}

TEST(flattening_takes_inlinees_off_the_total_in_the_order_of_their_names)
{
    assert_transforms("f:0:0\n 1: z:7\n  1: 2\n 1: a:9\n  1: 3\n",
                      (struct profconv_transform_options){.layout = PROFCONV_LAYOUT_FLAT},
                      "a:9:3\n 1: 3\nz:7:2\n 1: 2\nf:2:5\n 1: 5 a:3 z:2\n");
}

TEST(trimming_needs_no_contexts)
{
    struct profconv_thresholds thresholds = {.size = sizeof thresholds, .cold_count = {5, true}};
    assert_transforms(
        "f:5:0\n 1: 5\ng:4:0\n 1: 4\n",
        (struct profconv_transform_options){.trim_cold_contexts = true, .thresholds = &thresholds},
        "f:5:0\n 1: 5\n");
}

TEST(many_contexts_add_up_to_one_function_in_little_memory)
{
    enum { LINES = 10007 };
    const struct profconv_thresholds all_cold = {.size = sizeof all_cold, .cold_count = {9, true}};
    const struct profconv_transform_options ways[] = {
        {.size = sizeof *ways, .layout = PROFCONV_LAYOUT_FLAT},
        {.size = sizeof *ways, .layout = PROFCONV_LAYOUT_NESTED},
        {.size = sizeof *ways, .layout = PROFCONV_LAYOUT_NESTED, .merged_base_profiles = true},
        {.size = sizeof *ways, .merge_cold_contexts = true, .thresholds = &all_cold},
    };
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_BUFFER(text);
    for (unsigned i = 0; i < 2 * LINES; i++)
        pc_printf(&text, "[c%u:1 @ f]:1:0\n %u: 1 t:1\n", i, i * 4001 % LINES);
    for (size_t way = 0; way < PC_COUNT_OF(ways); way++) {
        PC_OWNED(profile) struct profconv_profile *profile = read_string(session, as_string(&text));
        assert_ok(profconv_transform(session, profile, &ways[way]));
        const struct profconv_function *sum = profconv_samples_at(profile, 0);
        assert_int_equal(sum->total, 2 * LINES);
        assert_int_equal(sum->line_count, LINES);
        for (unsigned i = 0; i < LINES; i++) {
            assert_int_equal(sum->lines[i].location.line, i);
            assert_int_equal(sum->lines[i].count, 2);
            assert_int_equal(pc_function_calls(sum).targets[i].count, 2);
        }
        /* A copy of the arrays for each context would take 2 GB. */
        assert_in_range(profile->samples->arena.reserved, 0, 32 << 20);
    }
}

TEST(lines_and_inlinees_add_up_under_shorter_discriminators)
{
    assert_transforms(
        "f:37:1\n 1.1: 1 g:1\n 1.257: 2 g:2\n 1.258: 4\n 2.256: h:10\n  1.512: 10\n 2.512: h:20\n  "
        "1: 20\n",
        (struct profconv_transform_options){.discriminator_bits = 8, .mark_flow_sensitive = true},
        "f:37:1\n 1.1: 3 g:3\n 1.2: 4\n 2: h:30\n  1: 30\n");
}

TEST(a_filter_sees_the_whole_context)
{
    assert_transforms(
        hot_and_cold_call,
        (struct profconv_transform_options){.keep_functions = "^main:", .drop_functions = ":1 @"},
        "[main:2 @ f]:1:1\n 1: 1\n");
}

/* Random profiles have few functions, so that they recur. Calls are on lines of their own, since
 * nesting rightly takes calls off those. */
enum { FUNCTIONS = 5, BODY_LINES = 4, CALL_LINES = 2 };

struct sums {
    uint64_t lines[FUNCTIONS][BODY_LINES];
    uint64_t heads[FUNCTIONS];
};

static void put_random_context(struct profconv_sink *text, uint64_t *seed)
{
    pc_put_char(text, '[');
    for (unsigned callers = random_below(seed, 6); callers; callers--) {
        pc_printf(text, "f%u:", random_below(seed, FUNCTIONS));
        pc_printf(text, "%u @ ", BODY_LINES + random_below(seed, CALL_LINES));
    }
    uint32_t scale = 1U << random_below(seed, 16);
    pc_printf(text, "f%u]:%u:", random_below(seed, FUNCTIONS), 4 * scale);
    pc_printf(text, "%u\n", random_below(seed, scale));
    for (unsigned line = random_below(seed, BODY_LINES); line < BODY_LINES + CALL_LINES; line++) {
        uint32_t count = random_below(seed, scale);
        pc_printf(text, " %u: %u", line, count);
        if (line >= BODY_LINES)
            pc_printf(text, " f%u:%u", random_below(seed, FUNCTIONS), count);
        pc_put_char(text, '\n');
    }
}

static void add_up(const struct pc_samples *samples, const struct profconv_function *function,
                   struct sums *sums)
{
    unsigned index = (unsigned)(pc_name_text(&samples->names, function->name).bytes[1] - '0');
    sums->heads[index] += pc_function_head(function);
    for (uint32_t i = 0; i < function->line_count; i++) {
        if (function->lines[i].location.line < BODY_LINES)
            sums->lines[index][function->lines[i].location.line] += function->lines[i].count;
    }
    for (uint32_t i = 0; i < function->inlinee_count; i++)
        add_up(samples, &function->inlinees[i], sums);
}

static struct sums sums_of(const struct profconv_profile *profile)
{
    struct sums sums = {0};
    for (size_t i = 0; i < profile->samples->functions.count; i++)
        add_up(profile->samples, &profile->samples->functions.items[i].function, &sums);
    return sums;
}

TEST(no_step_loses_counts)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (uint64_t round = 0; round < 400; round++) {
        uint64_t seed = round;
        PC_BUFFER(text);
        for (unsigned contexts = 1 + random_below(&seed, 150); contexts; contexts--)
            put_random_context(&text, &seed);
        PC_OWNED(profile) struct profconv_profile *profile = read_string(session, as_string(&text));
        struct profconv_refine_options options = {
            .size = sizeof options,
            .no_code_sizes = true,
            .no_pre_inliner = round & 1,
            .no_nesting = round & 2,
            .merge_cold_contexts = round & 4 ? PROFCONV_ON : PROFCONV_OFF,
            .cold_context_depth = {1 + round % 3, true},
            .min_inline_budget = {round % 50, true},
            .inline_growth = {round % 5, true},
        };
        struct sums before = sums_of(profile);
        assert_ok(profconv_refine(session, profile, NULL, NULL, &options));
        struct sums after = sums_of(profile);
        assert_memory_equal(before.lines, after.lines, sizeof before.lines);
        if (options.no_nesting)
            assert_memory_equal(before.heads, after.heads, sizeof before.heads);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hot_call_is_inlined_and_a_cold_one_promoted),
        cmocka_unit_test(a_callee_must_be_smaller_than_the_threshold),
        cmocka_unit_test(recursive_contexts_keep_their_counts_unless_llvm_is_matched),
        cmocka_unit_test(contexts_that_are_not_hot_merge_when_nothing_is_pre_inlined),
        cmocka_unit_test(initializers_are_dropped_and_the_rest_can_be_marked),
        cmocka_unit_test(nesting_moves_a_call_from_its_line_to_the_inlinee),
        cmocka_unit_test(flattening_turns_inlinees_back_into_calls),
        cmocka_unit_test(flattening_keeps_an_inlinee_with_another_checksum),
        cmocka_unit_test(flattening_takes_inlinees_off_the_total_in_the_order_of_their_names),
        cmocka_unit_test(trimming_needs_no_contexts),
        cmocka_unit_test(many_contexts_add_up_to_one_function_in_little_memory),
        cmocka_unit_test(lines_and_inlinees_add_up_under_shorter_discriminators),
        cmocka_unit_test(a_filter_sees_the_whole_context),
        cmocka_unit_test(no_step_loses_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
