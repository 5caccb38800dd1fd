/* Merging, renaming, summing up and querying sample profiles. */
#include "testing.h"

#include "model/samples/samples.h"

#define MAIN_GUID "15822663052811949562"
#define WORK_GUID "9204417991963109735"

static struct profconv_error *merge_text(const struct profconv_session *session,
                                         struct profconv_profile *into, const char *text,
                                         uint64_t weight)
{
    PC_OWNED(profile) struct profconv_profile *from = read_string(session, text);
    return profconv_profile_merge(session, into, from, weight);
}

static void assert_text(const struct profconv_session *session,
                        const struct profconv_profile *profile, const char *expected)
{
    PC_BUFFER(text);
    assert_string_equal(write_as(session, profile, "text", &text), expected);
}

TEST(a_merge_applies_its_weight_to_every_count)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *sum =
        read_string(session, "f:1:1\n 2: 1 b:1\n 5: h:1\n");
    assert_ok(merge_text(
        session, sum,
        "f:1:2\n 1: 1\n 2: 2 a:1 b:2\n 2: vtables V:1\n 3: 3\n 5: g:1\n  1: 1\n 5: h:1\nnew:1:1\n",
        10));
    assert_text(session, sum,
                "f:11:21\n 1: 10\n 2: 21 b:21 a:10\n 2: vtables V:10 \n 3: 30\n 5: g:10\n  1: 10\n "
                "5: h:11\nnew:10:10\n");
}

TEST(counts_saturate_with_one_warning)
{
    PC_BUFFER(messages);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    const char text[] = "f:9223372036854775808:1\n 1: 9223372036854775807\n";
    PC_OWNED(profile) struct profconv_profile *sum = read_string(session, text);
    assert_ok(merge_text(session, sum, text, 1));
    assert_ok(merge_text(session, sum, text, 3));
    assert_text(session, sum, "f:18446744073709551615:5\n 1: 18446744073709551615\n");
    assert_string_equal(as_string(&messages),
                        "input: some counts overflowed, and stay at 2^64 - 1\n");
}

TEST(names_and_guids_meet_in_either_order)
{
    const char *const texts[] = {"main:1:0\n 1: 1 work:1\n 2: work:1\n",
                                 MAIN_GUID ":2:0\n 1: 2 " WORK_GUID ":2\n 2: " WORK_GUID ":2\n"};
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (size_t i = 0; i < 2; i++) {
        PC_OWNED(profile) struct profconv_profile *sum = read_string(session, texts[i]);
        assert_ok(merge_text(session, sum, texts[1 - i], 1));
        assert_text(session, sum, "main:3:0\n 1: 3 work:3\n 2: work:3\n");
    }
}

TEST(another_checksum_is_left_out_and_named)
{
    PC_BUFFER(messages);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    PC_OWNED(profile) struct profconv_profile *sum =
        read_string(session, "f:4:0\n !CFGChecksum: 1\ng:1:0\n !CFGChecksum: 0\n");
    assert_ok(merge_text(session, sum, "f:4:0\n !CFGChecksum: 2\ng:1:0\n !CFGChecksum: 3\n", 1));
    assert_text(session, sum, "f:4:0\n !CFGChecksum: 1\ng:2:0\n !CFGChecksum: 3\n");
    assert_non_null(strstr(as_string(&messages), "such as f,"));
}

TEST(unlike_profiles_do_not_merge)
{
    const char plain[] = "f:1:0\n";
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *sum = read_string(session, plain);
    PC_OWNED(profile) struct profconv_profile *flow = read_string(session, plain);
    assert_fails(MISMATCH, "this one is probe-based",
                 merge_text(session, sum, "g:1:0\n !CFGChecksum: 1\n", 1));
    assert_fails(MISMATCH, "this one has calling contexts",
                 merge_text(session, sum, "[g]:1:0\n", 1));

    flow->samples->is_flow_sensitive = flow->samples->flow_sensitivity_is_known = true;
    sum->samples->flow_sensitivity_is_known = true;
    assert_fails(MISMATCH, "flow-sensitive", profconv_profile_merge(session, sum, flow, 1));
    assert_text(session, sum, plain);

    sum->samples->flow_sensitivity_is_known = false;
    assert_ok(profconv_profile_merge(session, sum, flow, 1));
    assert_true(sum->samples->is_flow_sensitive);
}

TEST(memory_follows_the_result_and_not_the_inputs)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *sum = read_string(session, "f:0:0\n");
    PC_BUFFER(text);
    for (int i = 0; i < 2000; i++) {
        text.used = 0;
        pc_printf(&text, "f:1:0\n %d: 1 t:1\n %d: g:1\n", i, i);
        assert_ok(merge_text(session, sum, as_string(&text), 1));
        /* Keeping every array that was outgrown would take 200 MB. */
        assert_in_range(sum->samples->arena.reserved, 0, 4 << 20);
    }
    const struct profconv_function *function = profconv_samples_at(sum, 0);
    assert_int_equal(function->total, 2000);
    assert_int_equal(function->line_count, 2000);
    assert_int_equal(function->inlinee_count, 2000);
    assert_int_equal(pc_function_calls(function).target_count, 2000);
}

static struct pc_text first_letter(void *data, struct pc_text name)
{
    (void)data;
    return (struct pc_text){name.bytes, 1};
}

TEST(renaming_adds_up_what_collides)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(
        session,
        "[m1:1 @ f1]:1:1\n 1: 1 t1:1 t2:2\n 2: g1:1\n 2: g2:2\n[m2:1 @ f2]:2:2\n 2: g3:4\n");
    assert_ok(pc_samples_rename(session, profile->samples, first_letter, NULL));
    assert_text(session, profile, "[m:1 @ f]:3:3\n 1: 1 t:3\n 2: g:7\n");
}

static struct pc_summary summary_of(const char *text)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, text);
    struct pc_summary summary;
    assert_ok(pc_samples_summarize(session, profile->samples, &summary));
    return summary;
}

TEST(the_summary_counts_each_line_of_a_function_once)
{
    struct pc_summary nested =
        summary_of("f:0:7\n 1: 1000\n 2: g:0\n  1: 5\n 3: copy:0\n  1: 9\n  !Attributes: 4\n");
    assert_int_equal(nested.total, 1005);
    assert_int_equal(nested.count_count, 2);
    assert_int_equal(nested.max_function_count, 7);

    struct pc_summary contexts =
        summary_of("[a:1 @ f]:0:2\n 1: 300\n[b:1 @ f]:0:3\n 1: 4\n 2: 1\n");
    assert_int_equal(contexts.function_count, 1);
    assert_int_equal(contexts.count_count, 2);
    assert_int_equal(contexts.max_count, 304);
    assert_int_equal(contexts.max_function_count, 5);
}

TEST(the_entry_estimate_comes_from_the_lowest_location)
{
    static const struct {
        const char *text;
        uint64_t estimate;
    } cases[] = {
        {"f:9:5\n 1: 2\n 2: g:7\n  1: 7\n", 2},
        {"f:9:5\n 1: 2\n 1: g:3\n  1: 3\n 1: h:4\n  1: 4\n", 7},
        {"[f]:9:5\n 1: 2\n", 5},
        {"f:9:5\n 1: 0\n", 1},
        {"f:0:5\n", 0},
    };
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++) {
        PC_OWNED(profile) struct profconv_profile *profile = read_string(session, cases[i].text);
        assert_int_equal(
            pc_function_entry_estimate(profile->samples, profconv_samples_at(profile, 0)),
            cases[i].estimate);
    }
}

TEST(both_sorts_of_names_agree)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_CLEANUP(pc_names_deinit) struct pc_names names = {0};
    uint64_t random = 1;
    while (pc_names_count(&names) < 40000) {
        char text[40];
        size_t length = random_below(&random, sizeof text);
        for (size_t i = 0; i < length; i++)
            text[i] = random_below(&random, 8) ? 'a' : "\0b\xe9"[random_below(&random, 3)];
        pc_name name = 0;
        assert_ok(length == 1 ? pc_names_intern_guid(&names, random, &name)
                              : pc_names_intern(&names, (struct pc_text){text, length}, &name));
    }
    PC_FREED pc_name *order = NULL;
    assert_ok(pc_names_sorted(session, &names, &order));
    for (size_t i = 1; i < pc_names_count(&names); i++)
        assert_true(pc_name_compare(&names, order[i - 1], order[i]) < 0);
}

TEST(a_query_takes_a_name_or_a_guid)
{
    const char *const texts[] = {"[main:3 @ work]:5:0\n 1: 0\n 2: main:4\n[main]:1:0\n",
                                 "[" MAIN_GUID ":3 @ " WORK_GUID "]:5:0\n 1: 0\n 2: " MAIN_GUID
                                 ":4\n[" MAIN_GUID "]:1:0\n"};
    struct profconv_name main_guid = profconv_name_of_guid(profconv_guid("main", 4));
    struct profconv_frame frames[] = {{main_guid, {3, 0}}, {profconv_name_of_text("work"), {0, 0}}};
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (size_t i = 0; i < 4; i++) {
        PC_OWNED(profile) struct profconv_profile *profile = read_string(session, texts[i % 2]);
        if (i >= 2)
            assert_ok(profconv_samples_index_guids(profile));
        const struct profconv_function *work = profconv_samples_find_context(profile, frames, 2);
        assert_ptr_equal(work, profconv_samples_at(profile, 0));
        assert_ptr_equal(profconv_samples_find(profile, main_guid),
                         profconv_samples_at(profile, 1));
        assert_null(profconv_samples_find(profile, frames[1].name));
        assert_null(profconv_samples_find(profile, profconv_name_of_guid(1)));

        uint64_t count = 1;
        assert_true(profconv_function_find_line(work, (struct profconv_location){1, 0}, &count));
        assert_int_equal(count, 0);
        assert_false(profconv_function_find_line(work, (struct profconv_location){2, 0}, &count));
        assert_ptr_equal(profconv_function_find_inlinee(
                             profile, work, (struct profconv_location){2, 0}, main_guid),
                         profconv_function_inlinee(work, 0));
    }
}

TEST(a_builder_sums_totals_and_refuses_misuse)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    struct profconv_samples_builder *builder = NULL;
    struct profconv_line line = {{70000, 0}, 5};
    profconv_function_id outer = 0;
    profconv_function_id inner = 0;
    assert_ok(profconv_profile_create("built", &profile));
    assert_fails(USAGE, "not a mask", profconv_samples_builder_create(1 << 9, &builder));
    assert_ok(profconv_samples_builder_create(0, &builder));
    assert_ok(profconv_samples_builder_enter(builder, PROFCONV_NO_CALLER, line.location,
                                             profconv_name_of_text("f"), &outer));
    assert_ok(profconv_samples_builder_enter(builder, outer, (struct profconv_location){2, 0},
                                             profconv_name_of_text("g"), &inner));
    assert_ok(profconv_samples_builder_add_line(builder, inner, line));
    assert_ok(profconv_samples_builder_set_own_total(builder, outer, 100));
    struct profconv_target target = {{1, 0}, profconv_name_of_text("t"), 3};
    for (int i = 0; i < 2; i++)
        assert_ok(profconv_samples_builder_add_target(builder, outer, target));
    assert_fails(USAGE, "not a function",
                 profconv_samples_builder_add_line(builder, inner + 1, line));
    assert_ok(profconv_samples_builder_finish(builder, profile));
    assert_fails(USAGE, "finished", profconv_samples_builder_add_line(builder, inner, line));
    profconv_samples_builder_destroy(builder);
    assert_int_equal(profconv_function_total(profconv_samples_at(profile, 0)), 105);
    assert_true(profconv_function_target(profile, profconv_samples_at(profile, 0), 0, &target));
    assert_int_equal(target.count, 6);

    PC_BUFFER(file);
    for (int text = 0; text <= 1; text++) {
        struct profconv_write_options options = {.size = sizeof options, .text = text};
        assert_fails(UNSUPPORTED, "exceeds 65535",
                     profconv_profile_write(session, profile, &options, &file));
    }
}

TEST(a_builder_that_saturates_is_heard_of_when_the_profile_is_written)
{
    PC_BUFFER(messages);
    PC_BUFFER(text);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    struct profconv_samples_builder *builder = NULL;
    profconv_function_id function = 0;
    assert_ok(profconv_profile_create("built", &profile));
    assert_ok(profconv_samples_builder_create(0, &builder));
    assert_ok(profconv_samples_builder_enter(builder, PROFCONV_NO_CALLER,
                                             (struct profconv_location){0},
                                             profconv_name_of_text("f"), &function));
    assert_ok(profconv_samples_builder_add_head(builder, function, UINT64_MAX));
    assert_ok(profconv_samples_builder_add_head(builder, function, 1));
    assert_ok(profconv_samples_builder_finish(builder, profile));
    profconv_samples_builder_destroy(builder);
    assert_string_equal(write_as(session, profile, "text", &text), "f:0:18446744073709551615\n");
    assert_non_null(strstr(as_string(&messages), "overflowed"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_merge_applies_its_weight_to_every_count),
        cmocka_unit_test(counts_saturate_with_one_warning),
        cmocka_unit_test(names_and_guids_meet_in_either_order),
        cmocka_unit_test(another_checksum_is_left_out_and_named),
        cmocka_unit_test(unlike_profiles_do_not_merge),
        cmocka_unit_test(memory_follows_the_result_and_not_the_inputs),
        cmocka_unit_test(renaming_adds_up_what_collides),
        cmocka_unit_test(the_summary_counts_each_line_of_a_function_once),
        cmocka_unit_test(the_entry_estimate_comes_from_the_lowest_location),
        cmocka_unit_test(both_sorts_of_names_agree),
        cmocka_unit_test(a_query_takes_a_name_or_a_guid),
        cmocka_unit_test(a_builder_sums_totals_and_refuses_misuse),
        cmocka_unit_test(a_builder_that_saturates_is_heard_of_when_the_profile_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
