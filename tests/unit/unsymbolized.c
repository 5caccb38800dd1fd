#include "testing.h"

#include <profconv/address_counts.h>

static const char flat[] = "2\n1a0-1b4:120\n1c0-1d2:7\n2\nfffffffffffff001->1a0:1\n1b4->1a0:119\n";
static const char lines[] = "[]\n  0\n  1\n  fffffffffffff001->10:2\n"
                            "[main:10 @ f]\n  1\n  30-38:1\n  0\n"
                            "[main:3 @ f:2.1 @ g]\n  1\n  10-20:5\n  1\n  20->10:4\n";
static const char probes[] =
    "[0x1bf]\n  1\n  10-20:5\n  0\n[0x223 @ 0x1bf]\n  0\n  1\n  20->10:4\n";
static const char pointers[] = "instruction pointers\n2\n10-10:3\n14-14:1\n0\n";

static void assert_reads_as(const char *text, const char *expected)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = read_string(session, text);
    PC_BUFFER(buffer);
    assert_string_equal(write_as(session, profile, "unsymbolized", &buffer), expected);
}

static struct profconv_error *try_reading(const char *text)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    return read_bytes(session, pc_text_of(text), "unsymbolized", &profile);
}

TEST(each_form_survives_a_round_trip)
{
    assert_reads_as(flat, flat);
    assert_reads_as(lines, lines);
    assert_reads_as(probes, probes);
    assert_reads_as(pointers, pointers);
    assert_reads_as("0\n0\n", "0\n0\n");
}

TEST(repeats_add_up_and_come_out_in_order)
{
    assert_reads_as("2\n20-30:1\n8-30:2\n0\n1\n20-30:18446744073709551615\n0\n",
                    "2\n8-30:2\n20-30:18446744073709551615\n0\n");
    assert_reads_as("[b]\n1\n1-2:1\n0\n[a]\n1\n1-2:1\n0\n[b]\n1\n1-2:2\n0\n",
                    "[a]\n  1\n  1-2:1\n  0\n[b]\n  1\n  1-2:3\n  0\n");
}

TEST(a_file_as_typed_reads_like_a_clean_one)
{
    assert_reads_as(
        "\xef\xbb\xbf# host 1\r\n\r\n2 # ranges\r\n\t0x1A0 - 0x1B4: 120 \r\n1c0-1d2:7\r\n\r\n"
        "2\r\n1b4 -> 1a0:119\r\nfffffffffffff001->1a0:1",
        flat);
}

TEST(damage_is_refused_with_its_line)
{
    assert_fails(MALFORMED, ":2: the file is cut short after 1 of 2 ranges",
                 try_reading("2\n1-2:3\n"));
    assert_fails(MALFORMED, "before the number of branches", try_reading("1\n1-2:3\n"));
    assert_fails(MALFORMED, ":3: expected the number of branches",
                 try_reading("1\n1-2:3\n4-5:6\n0\n"));
    assert_fails(MALFORMED, ":3: expected FROM->TO:COUNT", try_reading("0\n1\n1-2:3\n"));
    assert_fails(MALFORMED, "FROM-TO:COUNT", try_reading("1\n1-2:18446744073709551616\n0\n"));
    assert_fails(MALFORMED, "expected call addresses", try_reading("[0x1 @ main]\n0\n0\n"));
    assert_fails(MISMATCH, ":4: counts in contexts of source lines cannot join",
                 try_reading("[0x1]\n0\n0\n[main]\n0\n0\n"));
    assert_fails(MISMATCH, "cannot join", try_reading("1\n1-2:3\n0\n[]\n0\n0\n"));
    assert_fails(MISMATCH, ":4: samples without branch records cannot join",
                 try_reading("1\n1-2:3\n0\ninstruction pointers\n0\n0\n"));
    assert_fails(MALFORMED, ":3: instruction pointers are",
                 try_reading("instruction pointers\n1\n1-2:3\n0\n"));
    assert_fails(MALFORMED, ":4: instruction pointers are",
                 try_reading("instruction pointers\n0\n1\n1->1:3\n"));
}

TEST(merging_joins_equal_contexts_and_applies_the_weight)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *into = read_string(session, "[]\n1\n1-2:1\n0\n");
    PC_OWNED(profile) struct profconv_profile *first = read_string(session, probes);
    PC_OWNED(profile) struct profconv_profile *second =
        read_string(session, "[0x223 @ 0x1bf]\n0\n1\n20->10:1\n");
    PC_OWNED(profile) struct profconv_profile *other = read_string(session, lines);
    PC_BUFFER(buffer);
    assert_ok(profconv_profile_merge(session, into, first, 1));
    assert_ok(profconv_profile_merge(session, into, second, 10));
    assert_fails(MISMATCH, "cannot join", profconv_profile_merge(session, into, other, 1));
    assert_string_equal(write_as(session, into, "unsymbolized", &buffer),
                        "[]\n  1\n  1-2:1\n  0\n[0x1bf]\n  1\n  10-20:5\n  0\n"
                        "[0x223 @ 0x1bf]\n  0\n  1\n  20->10:14\n");
}

static struct profconv_error *copy_block(void *copy, const struct profconv_address_block *block)
{
    return profconv_address_counts_add(copy, block);
}

TEST(a_walk_can_rebuild_the_counts)
{
    const char *const texts[] = {flat, lines, probes, pointers};
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_BUFFER(buffer);
    for (size_t i = 0; i < PC_COUNT_OF(texts); i++) {
        PC_OWNED(profile) struct profconv_profile *profile = read_string(session, texts[i]);
        PC_OWNED(profile) struct profconv_profile *copy = NULL;
        assert_ok(profconv_profile_create("copy", &copy));
        assert_ok(profconv_address_counts_visit(profile, copy_block, copy));
        assert_string_equal(write_as(session, copy, "unsymbolized", &buffer), texts[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_survives_a_round_trip),
        cmocka_unit_test(repeats_add_up_and_come_out_in_order),
        cmocka_unit_test(a_file_as_typed_reads_like_a_clean_one),
        cmocka_unit_test(damage_is_refused_with_its_line),
        cmocka_unit_test(merging_joins_equal_contexts_and_applies_the_weight),
        cmocka_unit_test(a_walk_can_rebuild_the_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
