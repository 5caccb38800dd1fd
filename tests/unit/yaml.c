/* The YAML layer, through the heap profile's dialect. */
#include "support/base/limits.h"
#include "support/io/source.h"
#include "testing.h"
#include "yaml/chunks.h"
#include "yaml/reader.h"
#include "yaml/writer.h"

#define FRAME "{Function: f, LineOffset: 1, Column: 2, IsInlineFrame: false}"
#define RECORD(block)                                                                              \
    "HeapProfileRecords:\n- GUID: f\n  AllocSites:\n  - Callstack: [" FRAME "]\n"                  \
    "    MemInfoBlock: " block "\n"

static const char plain[] = RECORD("{AllocCount: 10, TotalSize: 8}");

static void assert_reads_alike(struct pc_text text, const char *reference)
{
    PC_BUFFER(messages);
    PC_BUFFER(expected);
    PC_BUFFER(actual);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    PC_OWNED(profile) struct profconv_profile *clean = read_string(session, reference);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    assert_ok(read_bytes(session, text, NULL, &profile));
    assert_string_equal(write_as(session, profile, "memprof-yaml", &actual),
                        write_as(session, clean, "memprof-yaml", &expected));
    assert_string_equal(as_string(&messages), "");
}

static struct profconv_error *try_reading(const char *text, struct profconv_sink *messages)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, messages);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    return read_bytes(session, pc_text_of(text), NULL, &profile);
}

TEST(every_way_of_typing_reads_alike)
{
    static const char *const texts[] = {
        "%YAML 1.1\n---\n" RECORD("{AllocCount: 10, TotalSize: 8}") "...\n",
        PC_BYTE_ORDER_MARK "# a note\r\n\r\n" RECORD("{AllocCount: 10, TotalSize: 8} # b\r"),
        "---\n# only comments\n---\n" RECORD("\n      TotalSize: '8'\n      \"AllocCount\": 0xA"),
        RECORD("{AllocCount: 012, TotalSize: 0b1000}") "  CallSites:\nDataAccessProfiles: ~\n",
        "{\"HeapProfileRecords\":[{\"AllocSites\":[{\"MemInfoBlock\":{\"AllocCount\":10,"
        "\"TotalSize\":8},\"Callstack\":[" FRAME "]}],\"GUID\":\"f.llvm.12\"}]}",
        "HeapProfileRecords:\n- GUID: &f f\n  AllocSites:\n  - Callstack:\n    - Function: *f\n"
        "      LineOffset: 1\n      Column: 2\n      IsInlineFrame: No\n"
        "    MemInfoBlock: {AllocCount: 10, TotalSize: 8}",
    };
    for (size_t i = 0; i < PC_COUNT_OF(texts); i++)
        assert_reads_alike(pc_text_of(texts[i]), plain);

    PC_BUFFER(wide);
    pc_put_u16(&wide, 0xfeff);
    for (const char *at = plain; *at; at++)
        pc_put_u16(&wide, (uint8_t)*at);
    assert_reads_alike(pc_buffer_text(&wide), plain);
}

#define SITE(block) "  - {Callstack: [" FRAME "], MemInfoBlock: " block "}\n"

TEST(own_keys_override_merged_ones_and_earlier_merges_later_ones)
{
    static const char merged[] =
        "HeapProfileRecords:\n- GUID: f\n  AllocSites:\n"
        "  - &site {Callstack: [" FRAME "], MemInfoBlock: &a {AllocCount: 1, MinSize: 2}}\n"
        "  - {MemInfoBlock: &b {<<: *a, MinSize: 3, MaxSize: 4}, <<: *site}\n"
        "  - &last {<<: *site, MemInfoBlock: {<<: [*a, *b], AllocCount: 5}}\n"
        "  - *last\n";
    static const char spelled_out[] =
        RECORD("{AllocCount: 1, MinSize: 2}") SITE("{AllocCount: 1, MinSize: 3, MaxSize: 4}")
            SITE("{AllocCount: 5, MinSize: 2, MaxSize: 4}")
                SITE("{AllocCount: 5, MinSize: 2, MaxSize: 4}");
    assert_reads_alike(pc_text_of(merged), spelled_out);
}

TEST(a_mistake_gets_its_place_and_cause)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"HeapProfileRecord: []", ":1:1: unknown key 'HeapProfileRecord' in a heap profile; did "
                                  "you mean HeapProfileRecords?"},
        {"HeapProfileRecords: [{Zzz: 1}]",
         ":1:23: unknown key 'Zzz' in a record, whose keys are GUID, AllocSites"},
        {"HeapProfileRecords: [{AllocSites: []}]", ":1:22: a record needs the key GUID"},
        {"HeapProfileRecords:\n  GUID: f", ":2:3: HeapProfileRecords needs a list"},
        {"HeapProfileRecords: [GUID: -5]", "GUID needs a whole number"},
        {"HeapProfileRecords: [GUID: 0x10000000000000000]", "too wide for GUID"},
        {"HeapProfileRecords: [GUID: ]", "GUID needs a function's name or GUID, but is empty"},
        {"HeapProfileRecords: [{GUID: f, CallSites: [Frames: []]}]",
         ":1:52: the call stack is empty"},
        {"HeapProfileRecords: &a [*a]", "no value that ends before this alias has the anchor &a"},
        {"HeapProfileRecords:\n\t- GUID: f",
         ":2:1: found character that cannot start any token; indent with spaces"},
        {"HeapProfileRecords: [{GUID: f\n", "flow mapping that starts on line 1"},
        {"# caf\xe9\nHeapProfileRecords: []", "must be saved as UTF-8"},
        {"HeapProfileRecords:\n- GUID: \xc2\xa0main", ":2:9: the value of GUID holds a no-break"},
        {"DataAccessProfiles: {KnownColdSymbols: [x\xc2\xa0]}", "holds a no-break space"},
        {RECORD("{AllocCount: 4294967296}"), ":5:32: 4294967296 is too wide for AllocCount"},
        {RECORD("{AllocCount: 1, AllocCount: 2}"),
         ":5:35: MemInfoBlock has the key AllocCount twice"},
        {RECORD("{TotalSize: 1.5}"), "TotalSize needs a whole number from 0 up"},
        {RECORD("{<<: {AllocCount: 1}}"), "<< needs an alias"},
        {"DataAccessProfiles: {SampledRecords: [AccessCount: 1]}", "either a Symbol or a Hash"},
        {"DataAccessProfiles: {KnownColdSymbols: [\"a\\0b\"]}", "cannot hold the bytes"},
    };
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++)
        assert_fails(MALFORMED, cases[i].message, try_reading(cases[i].text, NULL));
}

TEST(likely_mistakes_are_warned_of)
{
    PC_BUFFER(messages);
    assert_ok(try_reading(RECORD("{TotalSize: 1}") "- GUID: f\n"
                                                   "- {GUID: 'ns::g()', CallSites: [Frames: [" FRAME
                                                   "]]}\n",
                          &messages));
    const char *text = as_string(&messages);
    assert_non_null(strstr(text, ":5:19: AllocCount is missing"));
    assert_non_null(strstr(text, ":6:3: f is a repeated GUID"));
    assert_non_null(strstr(text, ":7:10: 'ns::g()' looks demangled"));
    assert_non_null(strstr(text, ":7:33: ns::g() is the record's function but is in no frame"));
}

TEST(warnings_do_not_flood)
{
    PC_BUFFER(text);
    PC_BUFFER(messages);
    pc_put_string(&text, "HeapProfileRecords:\n");
    for (int i = 0; i < 101; i++)
        pc_put_string(&text, "- GUID: f\n");
    assert_ok(try_reading(as_string(&text), &messages));
    assert_int_equal(pc_count_newlines(pc_buffer_text(&messages)), 21);
    assert_non_null(strstr(as_string(&messages), "80 more warnings"));
}

static struct profconv_error *read_nested_lists(struct pc_yaml *yaml, void *data)
{
    return pc_yaml_read_list(yaml, read_nested_lists, data);
}

static struct profconv_error *try_lists(struct pc_text text)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(source) struct profconv_source *source = NULL;
    assert_ok(profconv_source_open_memory(session, "in", text.bytes, text.length, &source));
    return pc_yaml_read_documents(session, source, read_nested_lists, NULL);
}

TEST(nesting_and_aliases_are_bounded)
{
    PC_BUFFER(deep);
    for (int i = 0; i < 4 * PC_MAX_NESTING; i++)
        pc_put_string(&deep, "- ");
    assert_fails(LIMIT, "nesting is deeper", try_lists(pc_buffer_text(&deep)));

    PC_BUFFER(doubling);
    pc_put_string(&doubling, "- &a0 []\n");
    for (int i = 0; i < 60; i++)
        pc_printf(&doubling, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
    assert_fails(LIMIT, "aliases expand", try_lists(pc_buffer_text(&doubling)));
}

static struct profconv_error *check_text(struct pc_yaml *yaml, void *expected)
{
    struct pc_text text = {0};
    PC_TRY(pc_yaml_read_text(yaml, &text));
    assert_string_equal(text.bytes, expected);
    return NULL;
}

static struct profconv_error *check_items(struct pc_yaml *yaml, void *expected)
{
    return pc_yaml_read_list(yaml, check_text, expected);
}

TEST(any_text_reads_back_as_it_was_printed)
{
    static const char *const chunks[] = {
        "a",  "1",    " ", ",",    ":", "#", "'",        "\"",           "\\",
        "-",  "[",    "}", "*",    "&", "!", "%",        "\n",           "\t",
        "\r", "\x7f", "~", "null", ".", "é", "\xc2\x85", "\xe2\x80\xa8", "\xef\xbb\xbf",
        "?",  "|"};
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        PC_BUFFER(text);
        PC_BUFFER(file);
        PC_CLEANUP(pc_names_deinit) struct pc_names names = {0};
        for (uint32_t length = 1 + random_below(&seed, 4); length > 0; length--)
            pc_put_string(&text, chunks[random_below(&seed, PC_COUNT_OF(chunks))]);
        pc_name name = 0;
        assert_ok(pc_names_intern(&names, pc_text_of(as_string(&text)), &name));
        pc_put_string(&file, "- ");
        pc_yaml_put_text(&file, pc_buffer_text(&text));
        pc_put_string(&file, "\n--- [");
        (void)pc_yaml_put_name(&file, &names, name);
        pc_put_string(&file, "]\n");

        PC_OWNED(source) struct profconv_source *source = NULL;
        assert_ok(profconv_source_open_memory(session, "in", file.bytes, file.used, &source));
        assert_ok(pc_yaml_read_documents(session, source, check_items, text.bytes));
    }
}

/* What a reading gives: the profile as text, or the error. */
static void put_outcome(struct pc_text text, uint32_t threads, struct profconv_sink *outcome)
{
    PC_OWNED(session) struct profconv_session *session =
        test_session(&(struct profconv_session_options){.threads = threads}, outcome);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_OWNED(error) struct profconv_error *error =
        read_bytes(session, text, "memprof-yaml", &profile);
    PC_BUFFER(written);
    if (error)
        pc_printf(outcome, "%" PRIu64 ":%" PRId64 ":%s", profconv_error_line(error),
                  profconv_error_offset(error), profconv_error_cause(error));
    else
        pc_put_string(outcome, write_as(session, profile, "memprof-yaml", &written));
}

static void put_records(struct profconv_sink *file, const char *indent, const char *end,
                        uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        pc_printf(file, "%s- GUID: f%zu%s%s  CallSites:%s", indent, file->used, end, indent, end);
        for (uint32_t site = 0; site <= i % 3; site++)
            pc_printf(file, "%s    - Frames: [" FRAME "] # %0100d%s", indent, 0, end);
    }
}

TEST(a_large_file_reads_alike_on_any_number_of_threads)
{
    /* Each is a head, a middle and a tail, with a few chunks' worth of records in between. */
    static const char *const shapes[][3] = {
        {"HeapProfileRecords:\n", "", ""},
        {"---\n# a summary\n---\nHeapProfileRecords:\n", "", "...\n"},
        {"HeapProfileRecords:\n", "---\nHeapProfileRecords:\n",
         "DataAccessProfiles: {KnownColdSymbols: [x]}"},
        {"HeapProfileRecords:\n", "...\n", ""},
        {"HeapProfileRecords:\n  - GUID: &a first\n", "", "  - GUID: *a\n"},
        {"HeapProfileRecords:\n", "  - GUID: &a late\n", "  - GUID: *a\n  - GUID: *b\n"},
        {"HeapProfileRecords:\n", "  - GUID: '\n", "  '\n"},
        {"HeapProfileRecords:\n", "  - GUID: '\n", ""},
        {"HeapProfileRecords:\n", "  - GUID: g\n    Nonsense: 1\n", ""},
        {"HeapProfileRecords:\n", "", "  - GUID: [g\n"},
        {"HeapProfileRecords:\n", "      - Frames: 7\n", ""},
        {"HeapProfileRecords:\n", "# caf\xe9\n", ""},
        {"%TAG !e! tag:e,1:\n---\nHeapProfileRecords:\n", "", "  - GUID: !e!name g\n"},
    };
    for (size_t i = 0; i < 2 * PC_COUNT_OF(shapes); i++) {
        const char *const *shape = shapes[i / 2];
        bool is_plain_shape = i / 2 < 3;
        PC_BUFFER(file);
        PC_BUFFER(alone);
        PC_BUFFER(together);
        for (size_t part = 0; part < 3; part++) {
            pc_put_string(&file, shape[part]);
            if (part < 2)
                put_records(&file, is_plain_shape && i % 2 ? "" : "  ", i % 2 ? "\r\n" : "\n",
                            i == 0 ? 3000 : 400);
        }
        put_outcome(pc_buffer_text(&file), 1, &alone);
        put_outcome(pc_buffer_text(&file), 2, &together);
        assert_string_equal(as_string(&together), as_string(&alone));
        assert_true(!is_plain_shape || strstr(as_string(&alone), "CallSites:"));
    }
}

TEST(chunks_reach_the_end_of_a_file_in_llvms_layout)
{
    PC_BUFFER(file);
    pc_put_string(&file, "---\n# a summary\n---\nHeapProfileRecords:\n");
    put_records(&file, "  ", "\r\n", 6000);
    PC_OWNED(session) struct profconv_session *session =
        test_session(&(struct profconv_session_options){.threads = 2}, NULL);
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_CLEANUP(pc_yaml_chunks_deinit) struct pc_yaml_chunks chunks = {0};
    struct pc_yaml_event event = {0};
    assert_ok(profconv_source_open_memory(session, "in", file.bytes, file.used, &source));
    do
        assert_ok(pc_yaml_chunks_next(&chunks, session, source, &event));
    while (event.type != YAML_NO_EVENT);
    assert_true(chunks.passed_bytes > file.used / 20 * 19);
}

TEST(simple_mappings_read_as_libyaml_reads_them)
{
    /* One thread leaves all to libyaml. Each case is a middle, and what the outcome must hold. */
    static const char *const cases[][2] = {
        {"", "Column: 799,"},
        {"          - { Function: f, LineOffset: 1, \n              Column: x, IsInlineFrame: no "
         "}\n",
         "Column needs"},
        {"          - { Function: f, LineOffset: 1, Column: 2 }\n", "a frame needs"},
        {"          - { Function: f, LineOffset: 1, Column: 2, IsInlineFrame: no } x\n",
         "did not find expected"},
        {"  - GUID: 'a\n    - { b: c }\n    '\n    CallSites:\n      - Frames:\n", "a - { b: c } "},
    };
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++) {
        PC_BUFFER(file);
        PC_BUFFER(alone);
        PC_BUFFER(together);
        pc_put_string(&file, "HeapProfileRecords:\n  - GUID: f\n    CallSites:\n");
        for (unsigned line = 0; line < 2000; line++) {
            pc_put_string(&file, line == 300 ? cases[i][0] : "");
            pc_printf(&file,
                      "%s          - { Function: f, LineOffset: 1, %sColumn: %u, IsInlineFrame: "
                      "false }\n",
                      line % 3 == 1 || line == 0 ? "      - Frames:\n" : "",
                      line % 3 || line == 0 ? "\n              " : "", line);
        }
        put_outcome(pc_buffer_text(&file), 1, &alone);
        put_outcome(pc_buffer_text(&file), 2, &together);
        assert_string_equal(as_string(&together), as_string(&alone));
        assert_non_null(strstr(as_string(&alone), cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_typing_reads_alike),
        cmocka_unit_test(own_keys_override_merged_ones_and_earlier_merges_later_ones),
        cmocka_unit_test(a_mistake_gets_its_place_and_cause),
        cmocka_unit_test(likely_mistakes_are_warned_of),
        cmocka_unit_test(warnings_do_not_flood),
        cmocka_unit_test(nesting_and_aliases_are_bounded),
        cmocka_unit_test(any_text_reads_back_as_it_was_printed),
        cmocka_unit_test(chunks_reach_the_end_of_a_file_in_llvms_layout),
        cmocka_unit_test(a_large_file_reads_alike_on_any_number_of_threads),
        cmocka_unit_test(simple_mappings_read_as_libyaml_reads_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
