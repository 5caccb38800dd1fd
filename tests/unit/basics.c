/* Errors, text, numbers and containers. */
#include "testing.h"

#include "model/summary.h"
#include "support/base/arena.h"
#include "support/io/cursor.h"

TEST(an_error_keeps_the_first_position_that_it_is_given)
{
    PC_OWNED(error) struct profconv_error *error =
        pc_error_in_file(pc_error_at_line(pc_error(LIMIT, "too %s", "deep"), "a.txt", 7, 3), "b");
    assert_string_equal(profconv_error_message(error), "a.txt:7:3: too deep");
    assert_string_equal(profconv_error_cause(error), "too deep");
    assert_string_equal(profconv_error_file(error), "a.txt");
    assert_int_equal(profconv_error_line(error), 7);
    assert_int_equal(profconv_error_column(error), 3);
    assert_int_equal(profconv_error_offset(error), -1);
}

TEST(an_error_keeps_its_remedy_apart_from_input_that_looks_like_one)
{
    PC_OWNED(error) struct profconv_error *error = pc_error_in_file(
        pc_error_prefix(pc_error(IO, "no %s; try %s; or %d", "a; b", "\033c", 7), "unit %d: ", 2),
        "in");
    assert_string_equal(profconv_error_message(error), "in: unit 2: no a; b; try \\x1bc; or 7");
    assert_string_equal(profconv_error_cause(error), "unit 2: no a; b");
    assert_string_equal(profconv_error_remedy(error), "try \\x1bc; or 7");

    PC_OWNED(error) struct profconv_error *bare = pc_error(IO, "%s", "a; b");
    assert_null(profconv_error_remedy(bare));
}

TEST(messages_cannot_steer_a_terminal)
{
    assert_fails(
        IO, "\\x0af: \\x1b[2J \xc3\xa9 \\xc2\\x9b \\xff \\xed\\xa0\\x80",
        pc_error_in_file(pc_error(IO, "\033[2J \xc3\xa9 \xc2\x9b \xff \xed\xa0\x80"), "\nf"));
}

TEST(options_of_older_and_newer_callers_are_copied)
{
    struct {
        size_t size;
        uint64_t known, unknown;
    } given = {sizeof given, 5, 0};
    struct {
        size_t size;
        uint64_t known;
    } copy;
    assert_ok(pc_copy_options(&copy, &given));
    assert_int_equal(copy.known, 5);
    given.unknown = 1;
    assert_fails(USAGE, "upgrade", pc_copy_options(&copy, &given));
    given.size = sizeof given.size;
    assert_ok(pc_copy_options(&copy, &given));
    assert_int_equal(copy.known, 0);
    given.size = 0;
    assert_fails(USAGE, "PROFCONV_INIT", pc_copy_options(&copy, &given));
}

TEST(numbers_come_back_from_each_spelling)
{
    uint64_t seed = 1;
    for (unsigned round = 0; round < 2000; round++) {
        uint64_t value = (round % 2 ? random_u64(&seed) : UINT64_MAX) >> (round / 2 % 64);
        uint64_t read = 0;
        PC_BUFFER(bytes);
        pc_put_decimal(&bytes, value);
        pc_put_string(&bytes, " 0x");
        pc_put_hex(&bytes, value);
        pc_put_char(&bytes, ' ');
        pc_put_uleb(&bytes, value);

        struct pc_text text = pc_buffer_text(&bytes);
        for (unsigned spelling = 0; spelling < 2; spelling++) {
            assert_true(pc_take_number(&text, &read) && pc_take_prefix(&text, " "));
            assert_int_equal(read, value);
        }
        struct pc_cursor cursor = pc_cursor_over("f", text.bytes, text.length);
        assert_ok(pc_read_uleb(&cursor, &read));
        assert_int_equal(read, value);
        assert_int_equal(pc_cursor_left(&cursor), 0);
    }
}

TEST(decimal_numbers_are_printed_as_printf_does)
{
    PC_BUFFER(ours);
    PC_BUFFER(expected);
    for (uint64_t value = 0; value < 20000; value++) {
        const uint64_t values[] = {value, value * 10000, value * 100000000 + value};
        for (size_t i = 0; i < PC_COUNT_OF(values); i++) {
            pc_put_decimal(&ours, values[i]);
            pc_printf(&expected, "%" PRIu64, values[i]);
        }
    }
    assert_true(pc_text_equal(pc_buffer_text(&ours), pc_buffer_text(&expected)));
}

TEST(numbers_past_64_bits_are_refused)
{
    uint64_t value = 0;
    struct pc_text text = pc_text_of("18446744073709551616");
    assert_false(pc_take_number(&text, &value));
    text = pc_text_of("0x10000000000000000");
    assert_false(pc_take_number(&text, &value));
    struct pc_cursor cursor = pc_cursor_over("f", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02", 10);
    assert_fails(MALFORMED, "64 bits", pc_read_uleb(&cursor, &value));
}

TEST(the_cursor_reads_both_byte_orders_and_says_where_it_ends)
{
    struct pc_cursor cursor = pc_cursor_over("f", "\x01\x02\x01\x02\x7e\x80", 6);
    uint16_t word = 0;
    int64_t delta = 0;
    assert_ok(pc_read_u16(&cursor, &word));
    assert_int_equal(word, 0x201);
    cursor.big_endian = true;
    assert_ok(pc_read_u16(&cursor, &word));
    assert_int_equal(word, 0x102);
    assert_ok(pc_read_sleb(&cursor, &delta));
    assert_int_equal(delta, -2);
    assert_fails(MALFORMED, "f: offset 0x5: truncated", pc_read_sleb(&cursor, &delta));
    assert_fails(MALFORMED, "truncated", pc_cursor_expect(&cursor, UINT64_C(1) << 61, 8));
    assert_fails(MALFORMED, "outside", pc_cursor_seek(&cursor, 7));
}

TEST(a_table_finds_what_it_was_given_and_keeps_the_order)
{
    PC_CLEANUP(pc_map_deinit) struct pc_map map = {0};
    for (uint64_t i = 0; i < 20000; i++) {
        struct pc_map_entry *entry = NULL;
        assert_ok(pc_map_insert(&map, i % 10000 << 32, &entry));
        entry->value++;
    }
    assert_int_equal(map.count, 10000);
    for (uint64_t i = 0; i < map.count; i++) {
        assert_ptr_equal(pc_map_find(&map, i << 32), &map.items[i]);
        assert_int_equal(map.items[i].value, 2);
    }
    assert_null(pc_map_find(&map, 1));
}

TEST(arena_memory_is_aligned_and_outlives_adoption)
{
    PC_CLEANUP(pc_arena_deinit) struct pc_arena arena = {0};
    struct pc_arena other = {0};
    const char *texts[600];
    char *large = NULL;
    for (size_t i = 0; i < PC_COUNT_OF(texts); i++)
        assert_ok(pc_arena_copy_text(i % 2 ? &arena : &other, "abcdefghijk", i % 12, &texts[i]));
    assert_ok(pc_arena_new(&other, &large, 5 << 20));
    pc_arena_adopt(&arena, &other);
    assert_null(pc_arena_alloc(&arena, SIZE_MAX));
    for (size_t i = 0; i < PC_COUNT_OF(texts); i++) {
        assert_int_equal((uintptr_t)texts[i] % 8, 0);
        assert_int_equal(strlen(texts[i]), i % 12);
    }
}

TEST(only_a_close_word_is_suggested)
{
    const char *words[] = {"from", "format", "TotalLifetime"};
    assert_string_equal(profconv_suggest("fromat", words, 3), "format");
    assert_string_equal(profconv_suggest("totallifetime", words, 3), "TotalLifetime");
    assert_null(profconv_suggest("threads", words, 3));
}

TEST(a_cutoff_takes_the_largest_counts_first)
{
    PC_CLEANUP(pc_histogram_deinit) struct pc_histogram histogram = {0};
    struct pc_summary summary;
    for (int i = 0; i < 13; i++)
        assert_ok(pc_histogram_add(&histogram, i < 10 ? 1 : 30));
    assert_ok(pc_histogram_add(&histogram, 900));
    assert_ok(pc_histogram_summarize(&histogram, &summary));
    assert_int_equal(summary.total, 1000);
    assert_int_equal(summary.count_count, 14);
    assert_int_equal(pc_summary_threshold(&summary, 900000), 900);
    assert_int_equal(pc_summary_threshold(&summary, 900001), 30);
    assert_int_equal(pc_summary_threshold(&summary, PC_COLD_CUTOFF), 1);
    assert_int_equal(pc_summary_threshold(&summary, 0), UINT64_MAX);
}

static int by_falling_count(const void *a, const void *b)
{
    return PC_COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

TEST(cutoffs_are_those_of_a_sorted_list)
{
    static uint64_t counts[60000];
    for (unsigned round = 0; round < 16; round++) {
        PC_CLEANUP(pc_histogram_deinit) struct pc_histogram whole = {0};
        PC_CLEANUP(pc_histogram_deinit) struct pc_histogram part = {0};
        size_t count = round % 2 ? PC_COUNT_OF(counts) : 500;
        unsigned bits = 8 + 8 * (round / 2); /* the widest make the sums wrap */
        uint64_t total = 0;
        for (size_t i = 0; i < count; i++) {
            uint64_t draw = pc_hash_pair(round, i % (count - count / 4));
            counts[i] = draw >> (64 - bits) >> draw % (bits / 2);
            total += counts[i];
            assert_ok(pc_histogram_add(i % 4 ? &part : &whole, counts[i]));
        }
        struct pc_summary summary;
        assert_ok(pc_histogram_merge(&whole, &part));
        assert_ok(pc_histogram_summarize(&whole, &summary));
        qsort(counts, count, sizeof *counts, by_falling_count);
        assert_int_equal(summary.total, total);
        assert_int_equal(summary.max_count, counts[0]);
        assert_int_equal(summary.count_count, count);
        uint64_t sum = 0;
        for (size_t i = 0, taken = 0; i < PC_CUTOFF_COUNT; i++) {
            pc_uint128 wanted = (pc_uint128)total * summary.cutoffs[i].cutoff / PC_CUTOFF_SCALE;
            while (taken < count && (sum < wanted || (taken && counts[taken] == counts[taken - 1])))
                sum += counts[taken++];
            assert_int_equal(summary.cutoffs[i].count_count, taken);
            assert_int_equal(summary.cutoffs[i].min_count, taken ? counts[taken - 1] : 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_keeps_the_first_position_that_it_is_given),
        cmocka_unit_test(an_error_keeps_its_remedy_apart_from_input_that_looks_like_one),
        cmocka_unit_test(messages_cannot_steer_a_terminal),
        cmocka_unit_test(options_of_older_and_newer_callers_are_copied),
        cmocka_unit_test(numbers_come_back_from_each_spelling),
        cmocka_unit_test(decimal_numbers_are_printed_as_printf_does),
        cmocka_unit_test(numbers_past_64_bits_are_refused),
        cmocka_unit_test(the_cursor_reads_both_byte_orders_and_says_where_it_ends),
        cmocka_unit_test(a_table_finds_what_it_was_given_and_keeps_the_order),
        cmocka_unit_test(arena_memory_is_aligned_and_outlives_adoption),
        cmocka_unit_test(only_a_close_word_is_suggested),
        cmocka_unit_test(a_cutoff_takes_the_largest_counts_first),
        cmocka_unit_test(cutoffs_are_those_of_a_sorted_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
