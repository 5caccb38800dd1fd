/* Sources, lines and sinks. */
#include "testing.h"

#include "support/base/limits.h"
#include "support/io/compressing_sink.h"
#include "support/io/files.h"
#include "support/io/lines.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

/* Gives a few bytes at a time, as a pipe may. */
static struct profconv_error *trickle(void *data, void *buffer, size_t capacity, size_t *ret_size)
{
    struct pc_text *rest = data;
    *ret_size = pc_min(pc_min(capacity, rest->length), 3);
    memcpy(buffer, rest->bytes, *ret_size);
    *rest = pc_text_from(*rest, *ret_size);
    return NULL;
}

static void assert_rest(struct profconv_source *source, const char *expected)
{
    const void *bytes = NULL;
    size_t size = 0;
    assert_ok(profconv_source_read_all(source, &bytes, &size));
    assert_int_equal(size, strlen(expected));
    assert_memory_equal(bytes, expected, size);
}

static void put_zstd(struct profconv_sink *buffer, const char *text)
{
    size_t bound = ZSTD_compressBound(strlen(text));
    buffer->used += ZSTD_compress(pc_sink_reserve(buffer, bound), bound, text, strlen(text), 1);
}

TEST(a_compressed_stream_can_be_peeked_at_spooled_and_read_again)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_BUFFER(packed);
    put_zstd(&packed, "two frames ");
    put_zstd(&packed, "of text");
    struct pc_text rest = pc_buffer_text(&packed);
    const void *prefix = NULL;
    size_t size = 0;
    assert_ok(profconv_source_open_callback(session, "pipe", trickle, &rest, &source));
    assert_ok(profconv_source_peek(source, 14, &prefix, &size));
    assert_memory_equal(prefix, "two frames of ", 14);
    assert_false(pc_source_is_seekable(source));
    assert_ok(pc_source_spool(source));
    assert_rest(source, "two frames of text");
    pc_source_seek(source, 11);
    assert_rest(source, "of text");
}

TEST(compressed_data_that_ends_early_is_refused)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_BUFFER(packed);
    put_zstd(&packed, "main:1:1\n 1: 1\n");
    for (size_t size = 4; size < packed.used; size++) {
        struct profconv_profile *profile = NULL;
        assert_fails(MALFORMED, "input: the compressed data is truncated",
                     read_bytes(session, (struct pc_text){packed.bytes, size}, NULL, &profile));
    }
}

/* With every optional field of the header. */
static void put_gzip(struct profconv_sink *buffer, const char *text)
{
    enum { ROOM = 256 };
    Bytef field[] = "a field";
    gz_header header = {
        .extra = field, .extra_len = sizeof field, .name = field, .comment = field, .hcrc = 1};
    z_stream stream = {(const Bytef *)text, (uInt)strlen(text),
                       .next_out = (Bytef *)pc_sink_reserve(buffer, ROOM), ROOM};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, 15 + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflateSetHeader(&stream, &header), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    buffer->used += stream.total_out;
    deflateEnd(&stream);
}

TEST(gzip_members_are_read_wherever_the_input_is_cut)
{
    PC_BUFFER(packed);
    put_gzip(&packed, "three members ");
    put_gzip(&packed, "");
    put_gzip(&packed, "of text");
    for (size_t piece = 1; piece <= packed.used; piece++) {
        struct pc_decompressor *decompressor = NULL;
        char plain[64] = {0};
        size_t used = 0;
        assert_ok(pc_decompressor_create(PC_GZIP, &decompressor));
        for (size_t at = 0; at < packed.used; at += piece) {
            struct pc_text input = {packed.bytes + at, pc_min(piece, packed.used - at)};
            for (size_t size = 1; size || input.length; used += size)
                assert_ok(pc_decompress(decompressor, &input, plain + used, 5, &size));
        }
        assert_true(pc_decompressor_is_complete(decompressor));
        pc_decompressor_destroy(decompressor);
        assert_string_equal(plain, "three members of text");
    }
}

TEST(gzip_data_that_is_cut_or_damaged_is_refused)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_profile *profile = NULL;
    PC_BUFFER(packed);
    put_gzip(&packed, "main:1:1\n 1: 1\n");
    for (size_t size = 4; size < packed.used; size++)
        assert_fails(MALFORMED, "the compressed data is truncated",
                     read_bytes(session, (struct pc_text){packed.bytes, size}, NULL, &profile));
    for (size_t at = packed.used - 8; at < packed.used; at++) {
        packed.bytes[at] ^= 1;
        assert_fails(MALFORMED, "wrong checksum",
                     read_bytes(session, pc_buffer_text(&packed), NULL, &profile));
        packed.bytes[at] ^= 1;
    }
    pc_put_string(&packed, "and something else");
    assert_fails(MALFORMED, "damaged gzip data",
                 read_bytes(session, pc_buffer_text(&packed), NULL, &profile));
}

static struct profconv_error *produce_text(void *data, size_t wanted, struct profconv_sink *buffer)
{
    struct pc_text *rest = data;
    size_t size = pc_min(wanted, rest->length);
    pc_put(buffer, rest->bytes, size);
    *rest = pc_text_from(*rest, size);
    return NULL;
}

static void assert_is_one_gzip_member(const struct profconv_sink *packed, struct pc_text plain)
{
    PC_BUFFER(unpacked);
    z_stream stream = {(const Bytef *)packed->bytes, (uInt)packed->used,
                       .next_out = (Bytef *)pc_sink_reserve(&unpacked, plain.length),
                       (uInt)plain.length};
    assert_int_equal(inflateInit2(&stream, 15 + 16), Z_OK);
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    assert_int_equal(stream.avail_in + stream.avail_out, 0);
    assert_memory_equal(unpacked.bytes, plain.bytes, plain.length);
    inflateEnd(&stream);
}

TEST(blocks_that_workers_deflate_form_one_gzip_member)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    uint64_t seed = 1;
    for (size_t round = 0; round < 40; round++) {
        PC_BUFFER(plain);
        PC_BUFFER(alone);
        PC_BUFFER(together);
        size_t size = round < 24 ? round : random_below(&seed, 1 << 20);
        while (plain.used < size)
            pc_put_char(&plain, (char)random_below(&seed, 1U << round % 9));
        for (unsigned threads = 1; threads <= 3; threads += 2) {
            struct pc_text rest = pc_buffer_text(&plain);
            session->options.threads = threads;
            assert_ok(
                pc_put_gzipped(session, produce_text, &rest, threads == 1 ? &alone : &together));
        }
        assert_is_one_gzip_member(&alone, pc_buffer_text(&plain));
        assert_true(pc_text_equal(pc_buffer_text(&alone), pc_buffer_text(&together)));
    }
}

TEST(a_file_that_shrinks_is_an_error)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(source) struct profconv_source *source = NULL;
    char path[] = "/tmp/profconv-test-XXXXXX";
    PC_CLOSED int fd = mkstemp(path);
    assert_int_equal(ftruncate(fd, 1000), 0);
    assert_ok(profconv_source_open_file(session, path, &source));
    assert_int_equal(unlink(path), 0);
    assert_int_equal(ftruncate(fd, 100), 0);
    struct pc_cursor cursor;
    assert_fails(IO, "truncated while", pc_source_cursor(source, &cursor));
}

TEST(lines_are_the_same_however_they_were_saved_or_cut)
{
    static const char text[] = PC_BYTE_ORDER_MARK "one\r\n\n  # note\n\ttwo words \r\n\r\nthree";
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (size_t chunk_size = 1; chunk_size < sizeof text + 2; chunk_size++) {
        PC_OWNED(source) struct profconv_source *source = NULL;
        PC_BUFFER(seen);
        assert_ok(profconv_source_open_memory(session, "text", text, strlen(text), &source));
        PC_CLEANUP(pc_line_reader_deinit) struct pc_line_reader lines = pc_line_reader_over(source);
        lines.chunker.chunk_size = chunk_size;
        for (struct pc_text line = {.length = 1}; line.length;) {
            assert_ok(pc_read_line(&lines, &line));
            pc_printf(&seen, "%" PRIu64 "=%.*s;", lines.number, PC_QUOTE(line));
        }
        assert_string_equal(as_string(&seen), "1=one;4=two words;6=three;6=;");
    }
}

static struct profconv_error *endless_line(void *given, void *buffer, size_t capacity,
                                           size_t *ret_size)
{
    memset(buffer, 'x', capacity);
    *(size_t *)given += *ret_size = capacity;
    return NULL;
}

TEST(an_endless_line_is_refused_early)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(source) struct profconv_source *source = NULL;
    size_t given = 0;
    assert_ok(profconv_source_open_callback(session, "pipe", endless_line, &given, &source));
    PC_CLEANUP(pc_line_reader_deinit) struct pc_line_reader lines = pc_line_reader_over(source);
    struct pc_text line;
    assert_fails(LIMIT, "pipe:1: the line exceeds", pc_read_line(&lines, &line));
    assert_true(given <= 3 * PC_MAX_LINE_LENGTH);
}

static struct profconv_error *fail_to_write(void *calls, const void *bytes, size_t size)
{
    (void)bytes;
    (void)size;
    return pc_error(IO, "failure %u", ++*(unsigned *)calls);
}

TEST(a_sink_reports_its_first_failure_and_stops_writing)
{
    PC_OWNED(sink) struct profconv_sink *sink = NULL;
    unsigned calls = 0;
    assert_ok(profconv_sink_open_callback("disk", fail_to_write, &calls, &sink));
    for (unsigned i = 0; i < 300000; i++)
        pc_printf(sink, "%u\n", i);
    assert_fails(IO, "disk: failure 1", profconv_sink_commit(sink));
    assert_int_equal(calls, 1);
}

static struct profconv_error *take_blocks(void *received, const void *bytes, size_t size)
{
    /* Only the last write may end within a block. */
    assert_int_equal(((struct profconv_sink *)received)->used % (256 << 10), 0);
    pc_put(received, bytes, size);
    return NULL;
}

TEST(output_leaves_in_whole_blocks_and_in_order)
{
    PC_BUFFER(expected);
    PC_BUFFER(received);
    PC_OWNED(sink) struct profconv_sink *sink = NULL;
    uint64_t seed = 1;
    assert_ok(profconv_sink_open_callback("out", take_blocks, &received, &sink));
    for (int i = 0; i < 400; i++) {
        size_t size = random_below(&seed, 2U << random_below(&seed, 20));
        pc_put_repeated(&expected, (char)i, size);
        if (i % 3)
            pc_put(sink, pc_buffer_text(&expected).bytes + expected.used - size, size);
        else
            pc_put_repeated(sink, (char)i, size);
        assert_int_equal(pc_sink_position(sink), expected.used);
    }
    assert_ok(profconv_sink_commit(sink));
    assert_true(pc_text_equal(pc_buffer_text(&received), pc_buffer_text(&expected)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compressed_stream_can_be_peeked_at_spooled_and_read_again),
        cmocka_unit_test(compressed_data_that_ends_early_is_refused),
        cmocka_unit_test(gzip_members_are_read_wherever_the_input_is_cut),
        cmocka_unit_test(gzip_data_that_is_cut_or_damaged_is_refused),
        cmocka_unit_test(blocks_that_workers_deflate_form_one_gzip_member),
        cmocka_unit_test(a_file_that_shrinks_is_an_error),
        cmocka_unit_test(lines_are_the_same_however_they_were_saved_or_cut),
        cmocka_unit_test(an_endless_line_is_refused_early),
        cmocka_unit_test(a_sink_reports_its_first_failure_and_stops_writing),
        cmocka_unit_test(output_leaves_in_whole_blocks_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
