/* GCC's profile, supplementing and ordering, as a program that uses the library has them. */
#include "testing.h"

#include <profconv/profconv.h>

TEST(a_loaded_profile_is_written_for_the_gcc_of_its_binary)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_OWNED(profile) struct profconv_profile *copy = NULL;
    PC_BUFFER(file);
    const char *binary = FIXTURES "/gcov/tariff-12";
    struct profconv_recording_options recording = {.size = sizeof recording, .for_gcc = true};
    struct profconv_job_options job = {.size = sizeof job,
                                       .recording = &recording,
                                       .binary_paths = &binary,
                                       .binary_path_count = 1};
    struct profconv_inputs *inputs = NULL;
    assert_ok(profconv_inputs_create(&inputs));
    assert_ok(profconv_inputs_add(inputs, FIXTURES "/gcov/tariff-12.unsym", 1));
    assert_ok(profconv_load(session, inputs, &job, &profile));
    profconv_inputs_destroy(inputs);
    assert_memory_equal(write_as(session, profile, "gcov", &file), "adcg\2\0\0\0", 8);

    struct profconv_setting release = {"for-gcc", "16"};
    struct profconv_write_options write = {
        .size = sizeof write, .format = "gcov", .settings = &release, .setting_count = 1};
    file.used = 0;
    assert_ok(profconv_profile_write(session, profile, &write, &file));
    assert_memory_equal(file.bytes, "adcg\3\0\0\0", 8);
    assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &copy));
    assert_non_null(strstr(write_as(session, copy, "text", &file), "_ZL6chargemi:"));
}

TEST(samples_raise_counters)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *samples = read_string(session, "f:90:1\n 1: 90\n");
    PC_OWNED(profile) struct profconv_profile *counters =
        read_string(session, ":ir\nbusy\n1\n1\n7000\n\nf\n1\n2\n2\n1\n");
    PC_BUFFER(text);
    struct profconv_transform_options options = {
        .size = sizeof options, .supplement = counters, .supplement_min_counters = {2, true}};
    assert_fails(USAGE, "sample profile", profconv_transform(session, counters, &options));
    options.supplement = samples;
    assert_ok(profconv_transform(session, counters, &options));
    assert_non_null(strstr(write_as(session, counters, "proftext", &text), "\n21000\n10500\n"));
}

TEST(traces_give_an_order)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(
        session, ":ir\n:temporal_prof_traces\n1\n1\n1\nb,a,\n\na\n1\n1\n1\n\nb\n1\n1\n1\n");
    PC_BUFFER(text);
    assert_ok(profconv_order(session, profile, NULL, &text));
    assert_true(pc_text_ends_with(pc_buffer_text(&text), "\nb\na\n"));
    struct profconv_order_options options = {.size = sizeof options, .test_traces = 1};
    assert_fails(USAGE, "leaves none", profconv_order(session, profile, &options, &text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_profile_is_written_for_the_gcc_of_its_binary),
        cmocka_unit_test(samples_raise_counters),
        cmocka_unit_test(traces_give_an_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
