/* Routes over the table of steps, with trial steps beside the built-in ones. */
#include "testing.h"

#include "job/output.h"
#include "job/results.h"
#include "job/route.h"

#include <stdio.h>

#define RECORDINGS FIXTURES "/recordings/"

static struct profconv_error *make_counters(const struct pc_step_call *call, uint64_t count,
                                            struct profconv_profile **ret)
{
    char text[64];
    (void)snprintf(text, sizeof text, ":ir\ntrial\n1\n1\n%" PRIu64 "\n", count);
    return read_bytes(call->session, pc_text_of(text), NULL, ret);
}

static struct profconv_error *count_samples(const struct pc_step_call *call,
                                            struct pc_result *result)
{
    assert_non_null(result->profile->samples);
    profconv_profile_destroy(pc_take(&result->profile));
    return make_counters(call, 7, &result->profile);
}

static const struct pc_step from_samples = {
    .from = PROFCONV_SAMPLES, .to = PROFCONV_COUNTERS, .run = count_samples};

static struct profconv_error *add_weight(const struct pc_step_call *call, void **state,
                                         struct profconv_source *source,
                                         const struct profconv_read_options *options,
                                         uint64_t weight)
{
    (void)call;
    (void)source;
    (void)options;
    uint64_t *sum = *state;
    if (!sum)
        PC_TRY(pc_new(&sum, 1));
    *sum += weight;
    *state = sum;
    return NULL;
}

static struct profconv_error *finish_weights(const struct pc_step_call *call, void *state,
                                             pc_results *results)
{
    PC_TRY(pc_vector_append(results, NULL, 1));
    return make_counters(call, *(uint64_t *)state, &results->items[0].profile);
}

static const struct pc_step from_traces = {.from = PROFCONV_TRACE,
                                           .to = PROFCONV_COUNTERS,
                                           .no_debug_info = true,
                                           .stream = {add_weight, finish_weights, free}};

/* Merges a recording with itself, at weights 2 and 3. Returns whether it needs no debug file. */
static bool merge_with(const struct pc_step *trial, const char *format, struct profconv_sink *sink)
{
#define STEP_ADDRESS(name) &pc_step_##name,
    const struct pc_step *steps[] = {PC_STEPS(STEP_ADDRESS) trial, NULL};
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    assert_ok(profconv_inputs_create(&inputs));
    assert_ok(profconv_inputs_add(inputs, RECORDINGS "line.perfscript.zst", 2));
    assert_ok(profconv_inputs_add(inputs, RECORDINGS "line.perfscript.zst", 3));

    PC_CLEANUP(pc_job_deinit) struct pc_job job = {.session = session, .writes = true};
    bool no_debug_info = false;
    assert_ok(pc_job_init(&job, inputs, NULL));
    job.steps = steps;
    job.settings.write.format = format;
    assert_ok(pc_needs_no_debug_info(&job, &no_debug_info));
    assert_ok(pc_job_write(&job, sink));
    return no_debug_info;
}

TEST(a_step_that_is_no_default_changes_no_other_result)
{
    const char *const formats[] = {NULL, "text", "unsymbolized"};
    const struct pc_step *const trials[] = {&from_samples, &from_traces};
    for (size_t i = 0; i < PC_COUNT_OF(formats); i++) {
        PC_BUFFER(without);
        assert_false(merge_with(NULL, formats[i], &without));
        for (size_t j = 0; j < PC_COUNT_OF(trials); j++) {
            PC_BUFFER(with);
            assert_false(merge_with(trials[j], formats[i], &with));
            assert_true(pc_text_equal(pc_buffer_text(&with), pc_buffer_text(&without)));
        }
    }
}

TEST(a_format_chooses_a_step_after_the_default_ones)
{
    PC_BUFFER(output);
    assert_false(merge_with(&from_samples, "proftext", &output));
    assert_true(pc_text_ends_with(pc_buffer_text(&output), "\n7\n\n"));
}

TEST(a_format_chooses_another_consumer_of_traces)
{
    PC_BUFFER(output);
    assert_true(merge_with(&from_traces, "proftext", &output));
    assert_true(pc_text_ends_with(pc_buffer_text(&output), "\n5\n\n"));
}

static struct profconv_error *load(const struct profconv_session *session, const char *path,
                                   struct profconv_job_options options, unsigned *ret_kinds)
{
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    options.size = sizeof options;
    PC_TRY(profconv_inputs_create(&inputs));
    PC_TRY(profconv_inputs_add(inputs, path, 1));
    PC_TRY(profconv_load(session, inputs, &options, &profile));
    *ret_kinds = profconv_profile_kinds(profile);
    return NULL;
}

TEST(loading_stops_at_the_kind_that_is_asked_for)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    const char *path = RECORDINGS "line.perfscript.zst";
    struct profconv_job_options options = {0};
    unsigned kinds = 0;
    assert_ok(load(session, path, options, &kinds));
    assert_int_equal(kinds, PROFCONV_SAMPLES);
    options.result_kinds = PROFCONV_ADDRESS_COUNTS;
    assert_ok(load(session, path, options, &kinds));
    assert_int_equal(kinds, PROFCONV_ADDRESS_COUNTS);
    options.result_kinds = PROFCONV_CONTEXTUAL;
    assert_fails(UNSUPPORTED, "no contextual profile can be loaded from this recording",
                 load(session, path, options, &kinds));
}

TEST(an_unused_option_is_refused_only_by_a_strict_job)
{
    PC_BUFFER(messages);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    const char *path = RECORDINGS "line.perfscript.zst";
    struct profconv_refine_options refine = {.size = sizeof refine, .trim_cold = true};
    struct profconv_job_options options = {.refine = &refine,
                                           .result_kinds = PROFCONV_ADDRESS_COUNTS};
    unsigned kinds = 0;
    assert_ok(load(session, path, options, &kinds));
    pc_put_char(&messages, '\0');
    assert_non_null(strstr(pc_buffer_text(&messages).bytes, "`refine.trim_cold` has no effect"));
    options.flags = PROFCONV_JOB_STRICT_STEPS;
    assert_fails(USAGE, "`refine.trim_cold` has no effect", load(session, path, options, &kinds));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_that_is_no_default_changes_no_other_result),
        cmocka_unit_test(a_format_chooses_a_step_after_the_default_ones),
        cmocka_unit_test(a_format_chooses_another_consumer_of_traces),
        cmocka_unit_test(loading_stops_at_the_kind_that_is_asked_for),
        cmocka_unit_test(an_unused_option_is_refused_only_by_a_strict_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
