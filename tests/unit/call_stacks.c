/* The stack profile: its interface, its merge and filter, and its formats. */
#include "support/base/limits.h"
#include "support/base/printable.h"
#include "testing.h"

#include <profconv/profconv.h>

static const struct profconv_stack_frame outer = {
    .size = sizeof outer,
    .function = {.text = "main"},
    .file = "src/app.c",
    .line = 12,
    .first_line = 10,
    .address = 0x401020,
    .mapped_file = "/bin/app",
    .build_id = "abcd",
    .mapping_start = 0x401000,
    .mapping_limit = 0x402000,
    .mapping_offset = 0x1000,
};

/* main, with mix inlined, which calls into a library without names. */
static struct profconv_profile *timed_profile(void)
{
    struct profconv_profile *profile = NULL;
    assert_ok(profconv_profile_create("timed", &profile));
    assert_ok(profconv_stacks_add_unit(profile, (struct profconv_unit){"cpu", "nanoseconds"}));
    assert_ok(profconv_stacks_add_unit(profile, (struct profconv_unit){"samples", "count"}));
    struct profconv_stack_frame inner = outer;
    inner.function.text = "mix";
    inner.file = "src/mix.h";
    inner.is_inlined = true;
    struct profconv_stack_frame library = {sizeof library, .mapped_file = "/lib/libm.so.6"};
    size_t stack = PROFCONV_NO_STACK;
    assert_ok(profconv_stacks_add(profile, stack, &outer, (uint64_t[]){100, 1}, &stack));
    assert_ok(profconv_stacks_add(profile, stack, &inner, NULL, &stack));
    assert_ok(profconv_stacks_add(profile, stack, &library, (uint64_t[]){200, 2}, NULL));
    assert_ok(profconv_stacks_add(profile, stack, &library, (uint64_t[]){300, 3}, NULL));
    return profile;
}

static void assert_is_timed_profile(const struct profconv_profile *profile)
{
    assert_int_equal(profconv_stacks_count(profile), 3);
    assert_int_equal(profconv_stacks_unit_count(profile), 2);
    assert_int_equal(profconv_stacks_main_unit(profile), 0);
    assert_string_equal(profconv_stacks_unit_at(profile, 0).measure, "nanoseconds");
    assert_null(profconv_stacks_unit_at(profile, 2).name);
    assert_int_equal(profconv_stacks_caller(profile, 3), 2);
    assert_int_equal(profconv_stacks_weight(profile, 2, 0), 0);
    assert_int_equal(profconv_stacks_weight(profile, 3, 0), 500);
    assert_int_equal(profconv_stacks_weight(profile, 3, 2), 0);

    struct profconv_stack_frame frame = {.size = sizeof frame};
    assert_true(profconv_stacks_frame(profile, 2, &frame));
    assert_string_equal(frame.function.text, "mix");
    assert_string_equal(frame.file, "src/mix.h");
    assert_string_equal(frame.build_id, "abcd");
    assert_true(frame.is_inlined && frame.line == 12 && frame.first_line == 10);
    assert_true(frame.address == outer.address && frame.mapping_offset == outer.mapping_offset);
    assert_true(profconv_stacks_frame(profile, 3, &frame));
    assert_string_equal(frame.function.text, "[libm.so.6]");
    assert_null(frame.file);
    assert_false(profconv_stacks_frame(profile, 4, &frame));
}

TEST(what_is_built_can_be_walked)
{
    PC_OWNED(profile) struct profconv_profile *profile = timed_profile();
    assert_is_timed_profile(profile);
    assert_fails(USAGE, "no stack", profconv_stacks_add(profile, 4, &outer, NULL, NULL));
    assert_fails(USAGE, "before the first stack",
                 profconv_stacks_add_unit(profile, (struct profconv_unit){"late", "count"}));
}

TEST(pprof_keeps_all_of_a_profile)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = timed_profile();
    PC_OWNED(profile) struct profconv_profile *copy = NULL;
    PC_BUFFER(file);
    write_as(session, profile, "pprof", &file);
    assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &copy));
    assert_is_timed_profile(copy);
}

#define BYTES(literal) ((struct pc_text){literal, sizeof(literal) - 1})

/* Strings, a type, function 9 named "f", and location 7 in it. */
#define TABLES                                                                                     \
    "\x32\x00\x32\x01\x66"                                                                         \
    "\x0a\x02\x08\x01"                                                                             \
    "\x2a\x04\x08\x09\x10\x01"                                                                     \
    "\x22\x06\x08\x07\x22\x02\x08\x09"

TEST(pprof_is_read_in_any_of_its_spellings)
{
    PC_BUFFER(text);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    /* Numbers one to a field, then packed and with a label, then no stack, then an unknown field.
     */
    assert_ok(read_bytes(session,
                         BYTES(TABLES "\x12\x06\x08\x07\x08\x07\x10\x03"
                                      "\x12\x09\x0a\x02\x07\x07\x12\x01\x04\x1a\x00"
                                      "\x12\x02\x10\x01"
                                      "\xfd\x01\x01\x02\x03\x04"),
                         NULL, &profile));
    assert_string_equal(write_as(session, profile, "folded", &text), "[unknown] 1\nf;f 7\n");
}

TEST(pprof_ids_come_in_any_order_and_equal_locations_are_one)
{
    PC_BUFFER(text);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    /* Functions 1 "g", 3 "f" and 2 "g", a location with the id of each, and a sample in each. */
    assert_ok(read_bytes(session,
                         BYTES("\x32\x00\x32\x01\x66\x32\x01g\x0a\x02\x08\x01"
                               "\x2a\x04\x08\x01\x10\x02\x2a\x04\x08\x03\x10\x01"
                               "\x2a\x04\x08\x02\x10\x02\x22\x06\x08\x01\x22\x02\x08\x01"
                               "\x22\x06\x08\x03\x22\x02\x08\x03\x22\x06\x08\x02\x22\x02\x08\x02"
                               "\x12\x04\x08\x01\x10\x01\x12\x04\x08\x02\x10\x02"
                               "\x12\x04\x08\x03\x10\x04"),
                         NULL, &profile));
    assert_int_equal(profconv_stacks_count(profile), 2);
    assert_string_equal(write_as(session, profile, "folded", &text), "f 4\ng 3\n");
}

TEST(labels_outlast_a_merge_and_a_round_trip)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *read = NULL;
    PC_OWNED(profile) struct profconv_profile *sum = NULL;
    PC_OWNED(profile) struct profconv_profile *copy = NULL;
    PC_BUFFER(file);
    /* 1 without labels, 2 with k=f and f=5 k, and 4 with f=5 k. */
    assert_ok(read_bytes(session,
                         BYTES(TABLES "\x32\x01k"
                                      "\x12\x04\x08\x07\x10\x01"
                                      "\x12\x12\x08\x07\x10\x02\x1a\x04\x08\x02\x10\x01"
                                      "\x1a\x06\x08\x01\x18\x05\x20\x02"
                                      "\x12\x0c\x08\x07\x10\x04\x1a\x06\x08\x01\x18\x05\x20\x02"),
                         NULL, &read));
    assert_ok(profconv_profile_create("sum", &sum));
    assert_ok(profconv_profile_merge(session, sum, read, 1));
    assert_ok(profconv_profile_merge(session, sum, read, 2));
    write_as(session, sum, "pprof", &file);
    assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &copy));
    assert_string_equal(write_as(session, copy, "folded", &file), "f 21\n");

    struct profconv_label label;
    assert_int_equal(profconv_stacks_count(copy), 3);
    assert_false(profconv_stacks_label(copy, 1, 0, &label));
    assert_int_equal(profconv_stacks_weight(copy, 2, 0), 6);
    assert_true(profconv_stacks_label(copy, 2, 0, &label));
    assert_string_equal(label.key, "k");
    assert_string_equal(label.text, "f");
    assert_true(profconv_stacks_label(copy, 2, 1, &label));
    assert_true(!label.text && label.number == 5);
    assert_string_equal(label.measure, "k");
    assert_false(profconv_stacks_label(copy, 3, 1, &label));
}

TEST(one_frame_can_be_inlined_at_several_depths)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = timed_profile();
    PC_OWNED(profile) struct profconv_profile *copy = NULL;
    PC_BUFFER(file);
    struct profconv_stack_frame frame = {.size = sizeof frame};
    assert_true(profconv_stacks_frame(profile, 2, &frame));
    assert_ok(profconv_stacks_add(profile, 2, &frame, (uint64_t[]){7, 1}, NULL));
    write_as(session, profile, "pprof", &file);
    assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &copy));
    assert_string_equal(write_as(session, copy, "folded", &file),
                        "main 100\nmain;mix;[libm.so.6] 500\nmain;mix;mix 7\n");
}

TEST(a_bad_pprof_file_is_refused)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_profile *none = NULL;
    assert_fails(MALFORMED, "location 8 is not defined",
                 read_bytes(session, BYTES(TABLES "\x12\x04\x08\x08\x10\x03"), NULL, &none));
    assert_fails(MALFORMED, "0 values for 1",
                 read_bytes(session, BYTES(TABLES "\x12\x02\x08\x07"), NULL, &none));
    assert_fails(MALFORMED, "defined twice",
                 read_bytes(session, BYTES(TABLES "\x22\x02\x08\x07"), NULL, &none));
    assert_fails(UNSUPPORTED, "negative",
                 read_bytes(session,
                            BYTES(TABLES "\x12\x0b\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
                            NULL, &none));
}

TEST(a_small_pprof_file_cannot_make_a_huge_tree)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_BUFFER(file);
    pc_put_text(&file, BYTES(TABLES "\x22"));
    enum { FRAMES = 2000, CALLERS = 100 };
    pc_put_uleb(&file, 2 + 2 * FRAMES);
    pc_put_string(&file, "\x08\x01");
    for (size_t i = 0; i < FRAMES; i++)
        pc_put_text(&file, BYTES("\x22\x00"));
    for (size_t i = 0; i < CALLERS; i++) {
        uint8_t id = (uint8_t)(10 + i);
        const uint8_t location_and_sample[] = {0x22, 4, 8, id, 0x18, id,   0x12,
                                               6,    8, 1, 8,  id,   0x10, 1};
        pc_put(&file, location_and_sample, sizeof location_and_sample);
    }
    struct profconv_profile *none = NULL;
    assert_fails(LIMIT, "for each byte", read_bytes(session, pc_buffer_text(&file), NULL, &none));
}

TEST(folded_has_the_main_unit)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = timed_profile();
    PC_BUFFER(text);
    assert_string_equal(write_as(session, profile, "folded", &text),
                        "main 100\nmain;mix;[libm.so.6] 500\n");
    assert_ok(profconv_stacks_choose_unit(profile, "samples"));
    assert_string_equal(write_as(session, profile, "folded", &text),
                        "main 1\nmain;mix;[libm.so.6] 5\n");
    assert_fails(USAGE, "cpu, samples", profconv_stacks_choose_unit(profile, "bytes"));
}

TEST(a_merge_keeps_the_common_units)
{
    PC_BUFFER(messages);
    PC_BUFFER(text);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    PC_OWNED(profile) struct profconv_profile *sum = timed_profile();
    PC_OWNED(profile) struct profconv_profile *heap = NULL;
    assert_ok(profconv_profile_create("heap", &heap));
    assert_ok(profconv_stacks_add_unit(heap, (struct profconv_unit){"alloc_space", "bytes"}));
    assert_ok(profconv_stacks_add(heap, 0, &outer, (uint64_t[]){8}, NULL));
    assert_fails(MISMATCH, "alloc_space", profconv_profile_merge(session, sum, heap, 1));
    assert_is_timed_profile(sum);

    PC_OWNED(profile) struct profconv_profile *counted = read_string(session, "main;mix 4\n");
    assert_ok(profconv_profile_merge(session, sum, counted, 10));
    assert_non_null(strstr(as_string(&messages), "the unit cpu is left out"));
    assert_string_equal(write_as(session, sum, "folded", &text),
                        "main 1\nmain;mix 40\nmain;mix;[libm.so.6] 5\n");
}

TEST(a_filter_keeps_whole_stacks)
{
    PC_BUFFER(text);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile =
        read_string(session, "main;a 1\nmain 2\nmain;a;b 3\nmain;a;c 4\nmain;b 5\n");
    struct profconv_transform_options options = {
        .size = sizeof options, .keep_functions = "^a$", .drop_functions = "^c$"};
    assert_ok(profconv_transform(session, profile, &options));
    assert_string_equal(write_as(session, profile, "folded", &text), "main;a 1\nmain;a;b 3\n");
}

TEST(folded_reads_what_it_writes)
{
    static const char odd[] = "\\x23a\\x3bb c\\x2012;\\x1b;C:\\x41 3\n";
    PC_BUFFER(text);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, odd);
    struct profconv_stack_frame frame = {.size = sizeof frame};
    assert_true(profconv_stacks_frame(profile, 1, &frame));
    assert_string_equal(frame.function.text, "#a;b c 12");
    assert_string_equal(write_as(session, profile, "folded", &text), odd);
}

TEST(an_unprintable_byte_is_found_anywhere_in_a_long_name)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        for (size_t at = 0; at < 17; at++) {
            char name[17];
            memset(name, at % 2 ? '~' : ' ', sizeof name);
            name[at] = (char)byte;
            bool is_printable = byte >= ' ' && byte <= '~';
            assert_int_equal(pc_escape(name, sizeof name, NULL), is_printable ? 17 : 20);
        }
    }
}

TEST(a_bad_folded_line_is_named)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_profile *none = NULL;
    assert_fails(MALFORMED, "not end in a weight",
                 read_bytes(session, pc_text_of("a;b 1\na;c\n"), NULL, &none));
    assert_fails(MALFORMED, "1.5", read_bytes(session, pc_text_of("a;b 1.5\n"), NULL, &none));
    assert_fails(MALFORMED, "column", read_bytes(session, pc_text_of("a;b 1 2\n"), NULL, &none));
    PC_BUFFER(deep);
    for (size_t i = 0; i < PC_MAX_NESTING; i++)
        pc_put_string(&deep, "f;");
    pc_put_string(&deep, "f 1\n");
    assert_fails(LIMIT, "4096 frames", read_bytes(session, pc_buffer_text(&deep), NULL, &none));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_built_can_be_walked),
        cmocka_unit_test(pprof_keeps_all_of_a_profile),
        cmocka_unit_test(pprof_is_read_in_any_of_its_spellings),
        cmocka_unit_test(pprof_ids_come_in_any_order_and_equal_locations_are_one),
        cmocka_unit_test(labels_outlast_a_merge_and_a_round_trip),
        cmocka_unit_test(one_frame_can_be_inlined_at_several_depths),
        cmocka_unit_test(a_bad_pprof_file_is_refused),
        cmocka_unit_test(a_small_pprof_file_cannot_make_a_huge_tree),
        cmocka_unit_test(folded_has_the_main_unit),
        cmocka_unit_test(a_merge_keeps_the_common_units),
        cmocka_unit_test(a_filter_keeps_whole_stacks),
        cmocka_unit_test(folded_reads_what_it_writes),
        cmocka_unit_test(an_unprintable_byte_is_found_anywhere_in_a_long_name),
        cmocka_unit_test(a_bad_folded_line_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
