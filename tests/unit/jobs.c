/* Whole jobs through the public interface: at once, cancelled, watched, and with added formats. */
#include "testing.h"

#include "binary/binary.h"
#include "job/inputs.h"

#include <profconv/profconv.h>

struct conversion {
    const struct profconv_session *session;
    const struct profconv_binary *binary;
    const char *input;
    struct profconv_sink output;
};

static struct profconv_error *convert(struct conversion *self)
{
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    struct profconv_job_options options = {
        .size = sizeof options, .binaries = &self->binary, .binary_count = self->binary != NULL};
    PC_TRY(profconv_inputs_create(&inputs));
    PC_TRY(profconv_inputs_add(inputs, self->input, 1));
    return profconv_merge_to_sink(self->session, inputs, &self->output, &options);
}

static void *convert_on_thread(void *conversion)
{
    return convert(conversion);
}

static void assert_alike_at_once(const char *binary_path, const char *flat, const char *with_stacks)
{
    enum { AT_ONCE = 4 };
    PC_BUFFER(messages);
    PC_OWNED(session) struct profconv_session *session =
        test_session(&(struct profconv_session_options){.threads = 3}, &messages);
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    assert_ok(profconv_binary_open(session, binary_path, NULL, &binary));

    struct conversion conversions[AT_ONCE];
    pthread_t threads[AT_ONCE];
    for (size_t i = 0; i < AT_ONCE; i++) {
        conversions[i] = (struct conversion){session, binary, i % 2 ? flat : with_stacks, {0}};
        assert_int_equal(pthread_create(&threads[i], NULL, convert_on_thread, &conversions[i]), 0);
    }
    for (size_t i = 0; i < AT_ONCE; i++) {
        void *error = NULL;
        assert_int_equal(pthread_join(threads[i], &error), 0);
        assert_ok(error);
    }
    for (size_t i = 0; i < AT_ONCE; i++) {
        struct conversion alone = {session, NULL, conversions[i].input, {0}};
        assert_ok(convert(&alone));
        assert_true(
            pc_text_equal(pc_buffer_text(&alone.output), pc_buffer_text(&conversions[i].output)));
        pc_buffer_deinit(&alone.output);
        pc_buffer_deinit(&conversions[i].output);
    }
}

#define RECORDINGS FIXTURES "/recordings/"

TEST(conversions_at_once_share_a_session_and_a_binary)
{
    assert_alike_at_once(RECORDINGS "line", RECORDINGS "line.perfscript.zst",
                         RECORDINGS "line.data.zst");
    assert_alike_at_once(RECORDINGS "probe", RECORDINGS "probe.perfscript.zst",
                         RECORDINGS "probe.data.zst");
}

struct watcher {
    struct profconv_session *session;
    uint64_t done, total;
};

static void cancel_on_progress(void *data, const char *input, uint64_t done, uint64_t total)
{
    struct watcher *watcher = data;
    assert_string_equal(input, RECORDINGS "line.data.zst");
    watcher->done = done;
    watcher->total = total;
    profconv_session_cancel(watcher->session);
}

TEST(progress_is_told_and_can_cancel)
{
    struct watcher watcher = {0};
    struct profconv_session_options options = {
        .size = sizeof options, .data = &watcher, .on_progress = cancel_on_progress};
    assert_ok(profconv_session_create(&options, &watcher.session));
    struct conversion conversion = {watcher.session, NULL, RECORDINGS "line.data.zst", {0}};
    assert_fails(CANCELLED, "cancelled", convert(&conversion));
    assert_in_range(watcher.done, 1, watcher.total);
    assert_int_equal(conversion.output.used, 0);
    profconv_session_destroy(watcher.session);
}

static unsigned bid_on_anything(const void *prefix, size_t size)
{
    (void)prefix;
    (void)size;
    return 1000;
}

TEST(added_formats_belong_to_their_session_and_may_not_tie)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(session) struct profconv_session *other = test_session(NULL, NULL);
    struct profconv_format format = {
        .size = sizeof format, .name = "text", .kinds = PROFCONV_SAMPLES, .probe = bid_on_anything};
    assert_fails(USAGE, "already a format named text", profconv_format_register(session, &format));
    format.name = "first";
    assert_ok(profconv_format_register(session, &format));
    format.name = "second";
    assert_ok(profconv_format_register(session, &format));
    assert_null(profconv_format_find(other, "first"));

    struct profconv_profile *profile = NULL;
    assert_fails(UNSUPPORTED, "could be first or second",
                 read_bytes(session, pc_text_of("f:1:1\n"), NULL, &profile));
}

TEST(each_member_that_the_format_lacks_gets_a_warning)
{
    PC_BUFFER(messages);
    PC_BUFFER(output);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    struct profconv_write_options write = {
        .size = sizeof write, .indexed_version = 9, .memprof_version = 3, .md5_names = true};
    struct profconv_job_options options = {.size = sizeof options, .write = &write};
    assert_ok(profconv_inputs_create(&inputs));
    assert_ok(profconv_inputs_add(inputs, FIXTURES "/samples/lines.txt", 1));
    assert_ok(profconv_merge_to_sink(session, inputs, &output, &options));
    assert_string_equal(
        as_string(&messages),
        "`write.indexed_version` has no effect on the format extbinary; leave it out\n"
        "`write.memprof_version` has no effect on the format extbinary; leave it out\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conversions_at_once_share_a_session_and_a_binary),
        cmocka_unit_test(progress_is_told_and_can_cancel),
        cmocka_unit_test(added_formats_belong_to_their_session_and_may_not_tie),
        cmocka_unit_test(each_member_that_the_format_lacks_gets_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
