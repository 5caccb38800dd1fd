/* Extensible files that are put together byte by byte: forms that no current LLVM writes, and
 * damage. */
#include "testing.h"

#include "model/samples/samples.h"
#include "sample_binary/layout.h"
#include "sample_binary/numbers.h"

#define BYTES(literal) {literal, sizeof(literal) - 1}

struct section {
    uint64_t type, flags;
    struct pc_text content;
};

enum { SUMMARY, NAMES, OFFSETS, FUNCTIONS, EXTRA, SECTION_COUNT };

/* Function 0 has line 1, which calls names 1 and 2. */
static const struct section sound[SECTION_COUNT] = {
    [SUMMARY] = {PC_SECTION_SUMMARY, 0, BYTES("\5\5\0\1\1\0")},
    [NAMES] = {PC_SECTION_NAMES, 0, BYTES("\3f\0g\0h\0")},
    [OFFSETS] = {PC_SECTION_OFFSETS, 0, BYTES("\1\0\0")},
    [FUNCTIONS] = {PC_SECTION_FUNCTIONS, 0, BYTES("\0\0\5\1\1\0\5\2\1\3\2\2\0")},
    [EXTRA] = {PC_SECTION_METADATA, 0, BYTES("")},
};

/* Reads the sound file with one section replaced. `output` gets messages and then the profile. */
static struct profconv_error *read_with(size_t index, struct section replacement,
                                        struct profconv_sink *output)
{
    PC_BUFFER(file);
    PC_BUFFER(contents);
    pc_put_uleb(&file, PC_SAMPLE_MAGIC | PC_EXTENSIBLE);
    pc_put_uleb(&file, PC_SAMPLE_VERSION);
    pc_put_u64(&file, SECTION_COUNT);
    size_t start = file.used + SECTION_COUNT * sizeof(struct pc_section_header);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        struct section section = i == index ? replacement : sound[i];
        struct pc_section_header header = {section.type, section.flags, start + contents.used,
                                           section.content.length};
        pc_put(&file, &header, sizeof header);
        pc_put_text(&contents, section.content);
    }
    pc_put_buffer(&file, &contents);

    output->used = 0;
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, output);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_TRY(read_bytes(session, pc_buffer_text(&file), NULL, &profile));
    pc_put_string(output, write_as(session, profile, "text", &contents));
    return NULL;
}

TEST(unusual_files_are_read)
{
    static const struct {
        size_t index;
        struct section section;
        const char *output;
    } cases[] = {
        {NAMES,
         {PC_SECTION_NAMES, PC_NAMES_MD5, BYTES("\3\7\x80\1\x09")},
         "7:5:0\n 1: 5 128:3 9:2\n"},
        {NAMES, {PC_SECTION_NAMES, 0, BYTES("\3z\0g\0g\0")}, "z:5:0\n 1: 5 g:5\n"},
        {OFFSETS, {PC_SECTION_OFFSETS, 0, BYTES("")}, "f:5:0\n 1: 5 g:3 h:2\n"},
        {EXTRA, {PC_SECTION_FUNCTIONS, 0, BYTES("\1\0\1\0\0")}, "f:6:1\n 1: 5 g:3 h:2\n"},
        {EXTRA,
         {PC_SECTION_METADATA, PC_METADATA_CHECKSUMS, BYTES("\1\7\0\0\x09\1\4\0\2\6\0")},
         "f:5:0\n 1: 5 g:3 h:2\n !CFGChecksum: 9\n"},
        {EXTRA,
         {99, 0, BYTES("?")},
         "input: skipped 1 section of an unknown type\nf:5:0\n 1: 5 g:3 h:2\n"},
    };
    PC_BUFFER(output);
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++) {
        assert_ok(read_with(cases[i].index, cases[i].section, &output));
        assert_string_equal(as_string(&output), cases[i].output);
    }
}

TEST(damage_is_named)
{
    static const struct {
        size_t index;
        struct section section;
        const char *message;
    } cases[] = {
        {SUMMARY, {PC_SECTION_SUMMARY, 0, BYTES("")}, "ProfileSummarySection is missing"},
        {SUMMARY, {PC_SECTION_SUMMARY, 0, BYTES("\5\5\0\1\2\0")}, "tells of 2 functions, but 1"},
        {SUMMARY,
         {PC_SECTION_SUMMARY, PC_SUMMARY_CONTEXTS, BYTES("\5\5\0\1\1\0")},
         "CSNameTableSection is missing"},
        {EXTRA, {PC_SECTION_NAMES, 0, BYTES("\0")}, "NameTableSection occurs twice"},
        {NAMES, {PC_SECTION_NAMES, 0, BYTES("\2f\0g\0")}, "index 2 exceeds the table of 2"},
        {NAMES, {PC_SECTION_NAMES, 0, BYTES("\3f\0g\0h\0i")}, "stray bytes follow the names"},
        {NAMES,
         {PC_SECTION_NAMES, 0, BYTES("\xff\xff\xff\xff\x0f")},
         "cannot hold 4294967295 entries"},
        {NAMES, {PC_SECTION_NAMES, PC_SECTION_COMPRESSED, BYTES("\4\2xx")}, "damaged zlib data"},
        {OFFSETS, {PC_SECTION_OFFSETS, 0, BYTES("\1\0\x40")}, "offset lies outside"},
        {FUNCTIONS,
         {PC_SECTION_FUNCTIONS, 0, BYTES("\0\0\5\1\x80\x80\4\0\5\0\0")},
         "line offset 65536"},
    };
    PC_BUFFER(output);
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++)
        assert_fails(MALFORMED, cases[i].message,
                     read_with(cases[i].index, cases[i].section, &output));
}

TEST(an_unknown_flag_is_not_guessed_at)
{
    struct section names = sound[NAMES];
    names.flags = PC_OWN_FLAG(9);
    PC_BUFFER(output);
    assert_fails(UNSUPPORTED, "newer LLVM", read_with(NAMES, names, &output));
}

TEST(an_estimate_stays_one)
{
    PC_BUFFER(messages);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    for (int is_estimate = 0; is_estimate <= 1; is_estimate++) {
        PC_BUFFER(file);
        PC_OWNED(profile) struct profconv_profile *profile = read_string(session, "f:5:0\n 1: 5\n");
        PC_OWNED(profile) struct profconv_profile *again = NULL;
        profile->samples->is_estimate = is_estimate;
        (void)write_as(session, profile, "extbinary", &file);
        assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &again));
        assert_int_equal(again->samples->is_estimate, is_estimate);
    }
    assert_string_equal(as_string(&messages), "");
}

TEST(counts_of_every_length_are_spelled_as_uleb)
{
    for (unsigned i = 0; i < 2 * 64; i++) {
        uint64_t value = (UINT64_MAX >> i / 2) + i % 2;
        uint64_t read = 0;
        char bytes[PC_ULEB_ROOM] = {0};
        PC_BUFFER(expected);
        pc_put_uleb(&expected, value);
        assert_int_equal(pc_store_uleb(bytes, value) - bytes, expected.used);
        assert_memory_equal(bytes, expected.bytes, expected.used);
        struct pc_cursor cursor = pc_cursor_over("", bytes, sizeof bytes);
        assert_ok(pc_read_count(&cursor, &read));
        assert_int_equal(read, value);
        assert_int_equal(pc_cursor_offset(&cursor), expected.used);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unusual_files_are_read),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(an_unknown_flag_is_not_guessed_at),
        cmocka_unit_test(an_estimate_stays_one),
        cmocka_unit_test(counts_of_every_length_are_spelled_as_uleb),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
