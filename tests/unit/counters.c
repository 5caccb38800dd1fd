/* The instrumentation profile: its interface, its merge, and its text and indexed forms. */
#include "encoding/disk_table.h"
#include "indexed/indexed.h"
#include "support/io/source.h"

#include "testing.h"

#include <profconv/report.h>
#include <stdio.h>

static void add_random_record(struct profconv_profile *profile, uint64_t *seed, unsigned index)
{
    char name[16];
    uint64_t counts[5];
    uint8_t bitmap[] = {(uint8_t)random_u64(seed), (uint8_t)random_u64(seed)};
    struct profconv_value values[3];
    (void)snprintf(name, sizeof name, "$f%u", index / 2);
    for (size_t i = 0; i < PC_COUNT_OF(counts); i++)
        counts[i] = random_u64(seed) >> (2 + random_below(seed, 62));
    for (size_t i = 0; i < PC_COUNT_OF(values); i++)
        values[i] = (struct profconv_value){i ? 0 : profconv_guid("$f0", 3), random_below(seed, 4)};
    struct profconv_value_site sites[] = {{values, random_below(seed, 4)}, {values, 1}};
    struct profconv_counter_record record = {
        .size = sizeof record,
        .name = name,
        .hash = random_u64(seed),
        .counts = counts,
        .count_count = 1 + random_below(seed, 5),
        .bitmap = bitmap,
        .bitmap_size = random_below(seed, 3),
        .sites = {sites, sites, sites},
        .site_counts = {random_below(seed, 3), random_below(seed, 3), random_below(seed, 3)},
    };
    assert_ok(profconv_counters_add(profile, &record));
}

static struct profconv_profile *random_profile(uint64_t seed, unsigned record_count)
{
    struct profconv_profile *profile = NULL;
    uint64_t guid = profconv_guid("$f0", 3);
    assert_ok(profconv_profile_create("random", &profile));
    assert_ok(profconv_counters_set_flags(profile, PROFCONV_COUNTERS_CONTEXT_SENSITIVE |
                                                       PROFCONV_COUNTERS_ENTRY_FIRST));
    for (unsigned i = 0; i < record_count; i++)
        add_random_record(profile, &seed, i);
    assert_ok(profconv_counters_add_trace(profile, &(struct profconv_temporal_trace){&guid, 1, 4}));
    assert_ok(profconv_counters_add_trace(profile, &(struct profconv_temporal_trace){NULL, 0, 1}));
    return profile;
}

static struct profconv_profile *through_version(const struct profconv_session *session,
                                                const struct profconv_profile *profile,
                                                uint32_t version)
{
    PC_BUFFER(file);
    struct profconv_profile *copy = NULL;
    struct profconv_write_options options = {.size = sizeof options, .indexed_version = version};
    assert_ok(profconv_profile_write(session, profile, &options, &file));
    assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &copy));
    return copy;
}

TEST(random_profiles_survive_both_forms)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (unsigned seed = 1; seed < 400; seed += 13) {
        PC_BUFFER(expected);
        PC_BUFFER(text);
        PC_OWNED(profile) struct profconv_profile *profile = random_profile(seed, seed);
        PC_OWNED(profile) struct profconv_profile *parsed =
            read_string(session, write_as(session, profile, "proftext", &expected));
        PC_OWNED(profile) struct profconv_profile *indexed =
            through_version(session, parsed, 13 + seed % 2);
        assert_string_equal(write_as(session, indexed, "proftext", &text), expected.bytes);
    }
}

TEST(each_version_keeps_what_it_can_hold)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = random_profile(1, 50);
    assert_ok(profconv_counters_add_binary_id(profile, (const uint8_t *)"id", 2));
    assert_ok(profconv_counters_add_vtable_name(profile, "_ZTV1A"));
    for (uint32_t version = 7; version <= 14; version++) {
        PC_OWNED(profile) struct profconv_profile *copy =
            through_version(session, profile, version);
        const uint8_t *id = NULL;
        size_t id_size = 0;
        struct profconv_temporal_trace trace;
        struct profconv_counter_record ours = {.size = sizeof ours};
        struct profconv_counter_record theirs = ours;
        assert_int_equal(profconv_counters_binary_id_at(copy, 0, &id, &id_size), version >= 9);
        assert_int_equal(profconv_counters_trace_at(copy, 1, &trace), version >= 10);
        assert_int_equal(profconv_counters_name(copy, profconv_guid("_ZTV1A", 6)) != NULL,
                         version >= 12);
        assert_int_equal(profconv_counters_record_count(copy), 50);
        for (size_t i = 0; profconv_counters_record_at(profile, i, &ours); i++) {
            assert_true(profconv_counters_find(copy, ours.name, ours.hash, &theirs));
            assert_memory_equal(ours.counts, theirs.counts, ours.count_count * sizeof(uint64_t));
            assert_int_equal(theirs.bitmap_size, version >= 11 ? ours.bitmap_size : 0);
            assert_int_equal(theirs.site_counts[PROFCONV_VTABLES],
                             version >= 12 ? ours.site_counts[PROFCONV_VTABLES] : 0);
        }
    }
}

/* The counts 5 and 6 under the hash 77, as the version in `data` spells them. */
static void put_foreign_record(void *data, size_t item, struct profconv_sink *file)
{
    (void)item;
    uint32_t version = *(const uint32_t *)data;
    pc_put_u64(file, 77);
    if (version > 1)
        pc_put_u64(file, 2);
    pc_put(file, (uint64_t[]){5, 6}, 16);
    if (version == 14)
        pc_put(file, (uint64_t[]){2, 0x0201, 1, 0x55}, 32); /* the bitmap, and uniformity */
    if (version > 2)
        pc_put_u64(file, 8);
}

TEST(what_is_never_written_is_read_from_its_layout)
{
    static const uint32_t versions[] = {1, 2, 3, 14};
    for (size_t i = 0; i < PC_COUNT_OF(versions); i++) {
        uint32_t version = versions[i];
        PC_BUFFER(messages);
        PC_BUFFER(file);
        PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
        struct pc_indexed_header header = {.magic = PC_INDEXED_MAGIC, .version = version};
        size_t header_size = version == 14 ? 72 : 40;
        pc_put_repeated(&file, 0, header_size + (version == 14 ? 16 : 0));
        struct pc_disk_table table = {1, (uint64_t[]){profconv_guid("f", 1)},
                                      &(struct pc_text){"f", 1}, .put_data = put_foreign_record,
                                      .data = &version};
        assert_ok(pc_disk_table_write(session, &table, file.used, &file, &header.table));
        header.binary_ids = header.vtable_names = file.used;
        pc_put_repeated(&file, 0, version == 14 ? 8 : 0);
        pc_buffer_patch(&file, 0, &header, header_size);

        PC_OWNED(profile) struct profconv_profile *profile = NULL;
        struct profconv_counter_record record = {.size = sizeof record};
        assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &profile));
        assert_true(profconv_counters_find(profile, "f", 77, &record));
        assert_int_equal(record.count_count, 2);
        assert_int_equal(record.counts[1], 6);
        assert_int_equal(record.bitmap_size, version == 14 ? 2 : 0);
        assert_true(version < 14 || record.bitmap[1] == 2);
        assert_int_equal(strstr(as_string(&messages), "uniformity") != NULL, version == 14);
    }
}

TEST(no_prefix_of_an_indexed_profile_is_read)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = random_profile(2, 5);
    PC_BUFFER(file);
    (void)write_as(session, profile, "profdata", &file);
    for (size_t size = 8; size < file.used; size++)
        assert_fails(MALFORMED, "truncated",
                     read_bytes(session, (struct pc_text){file.bytes, size}, NULL, &profile));
    file.bytes[8] = 15;
    assert_fails(UNSUPPORTED, "indexed version 15 ",
                 read_bytes(session, pc_buffer_text(&file), NULL, &profile));
}

/* Merges two texts, and checks a part of the result and of the messages. */
static void check_merge(bool match_llvm, const char *first, const char *second, uint64_t weight,
                        const char *result, const char *message)
{
    PC_BUFFER(messages);
    PC_BUFFER(text);
    PC_OWNED(session) struct profconv_session *session =
        test_session(&(struct profconv_session_options){.match_llvm = match_llvm}, &messages);
    PC_OWNED(profile) struct profconv_profile *into = read_string(session, first);
    PC_OWNED(profile) struct profconv_profile *from = read_string(session, second);
    assert_ok(profconv_profile_merge(session, into, from, weight));
    assert_non_null(strstr(write_as(session, into, "proftext", &text), result));
    if (message)
        assert_non_null(strstr(as_string(&messages), message));
    else
        assert_int_equal(messages.used, 0);
}

#define SIZES "f\n1\n1\n5\n1\n1\n1\n"

TEST(merging_follows_the_rules_of_each_field)
{
    check_merge(false, "f\n1\n2\n5\n6\n$1\n0x3\n", "f\n1\n2\n1\n2\n$1\n0x6\n", 10,
                "15\n26\n# Num Bitmap Bytes:\n$1\n# Bitmap Byte Values:\n0x7\n", NULL);
    check_merge(false, SIZES "2\n9:3\n8:1\n", SIZES "2\n8:1\n7:1\n", 2, "\n8:3\n9:3\n7:2\n", NULL);
    check_merge(true, SIZES "2\n9:3\n8:1\n", SIZES "2\n8:1\n7:1\n", 2, "\n8:3\n9:3\n7:1\n", NULL);
    check_merge(false, "f\n1\n1\n18446744073709551614\n", "f\n1\n1\n18446744073709551615\n", 3,
                "18446744073709551615", NULL);
}

TEST(merging_says_what_it_leaves_out)
{
    check_merge(false, "f\n1\n1\n5\n", "f\n1\n2\n1\n2\n", 1, "Values:\n5\n\n",
                "first in f, counters or");
    check_merge(false, "f\n1\n1\n5\n", SIZES "0\n", 1, "Values:\n10\n\n", "do not match");
    check_merge(false, "f\n1\n1\n5\n", "f\n1\n1\n2\n", UINT64_MAX, "18446744073709551613",
                "overflow");
    PC_BUFFER(full);
    pc_put_string(&full, SIZES "255\n");
    for (unsigned size = 0; size < 255; size++)
        pc_printf(&full, "%u:2\n", size);
    check_merge(false, as_string(&full), SIZES "1\n999:3\n", 1, "\n255\n999:3\n0:2\n", "over 255");
}

TEST(counters_in_another_order_are_refused_and_change_nothing)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *into = read_string(session, ":ir\nf\n1\n1\n5\n");
    PC_OWNED(profile) struct profconv_profile *from =
        read_string(session, ":ir\n:entry_first\nf\n1\n1\n5\n");
    assert_fails(MISMATCH, "entry counter first", profconv_profile_merge(session, into, from, 1));
    assert_int_equal(profconv_counters_flags(into), PROFCONV_COUNTERS_IR);
    assert_int_equal(into->counters->records.items[0].counts[0], 5);

    struct profconv_counter_record record = {
        .size = sizeof record, .name = "f", .hash = 1, .counts = (uint64_t[]){1, 2}};
    assert_fails(USAGE, "needs a name and a counter", profconv_counters_add(into, &record));
    record.count_count = 2;
    assert_fails(MISMATCH, "other counters", profconv_counters_add(into, &record));
}

TEST(the_sample_of_traces_spans_all_runs)
{
    PC_CLEANUP(pc_temporal_traces_deinit) struct pc_temporal_traces sample = {0};
    PC_CLEANUP(pc_temporal_traces_deinit) struct pc_temporal_traces run = {0};
    struct pc_temporal_trace *trace = NULL;
    assert_ok(pc_temporal_traces_add(&run, 1, &trace));
    for (uint64_t number = 0; number < 10000; number++)
        assert_ok(pc_temporal_traces_merge(&sample, &run, number));
    size_t by_quarter[4] = {0};
    for (size_t i = 0; i < sample.kept.count; i++)
        by_quarter[sample.kept.items[i].weight / 2500]++;
    assert_int_equal(sample.kept.count, PC_DEFAULT_MAX_TRACES);
    for (size_t i = 0; i < 4; i++)
        assert_in_range(by_quarter[i], 12, 38);
}

static struct pc_text first_letter(void *data, struct pc_text name)
{
    (void)data;
    return (struct pc_text){name.bytes, 1};
}

TEST(renaming_reaches_targets_and_adds_up)
{
    PC_BUFFER(text);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile =
        read_string(session, "f\n1\n1\n5\n1\n0\n1\n2\ng1:2\ng2:3\ng1\n1\n1\n2\ng2\n1\n1\n3\n");
    assert_ok(pc_counters_rename(session, profile->counters, first_letter, NULL));
    assert_non_null(strstr(write_as(session, profile, "proftext", &text),
                           "\n1\ng:5\n\ng\n# Func Hash:\n1\n# Num Counters:\n1\n"
                           "# Counter Values:\n5\n"));
}

TEST(faults_in_text_are_located)
{
    static const char *const cases[][2] = {
        {":irr\n", "input:1: unknown flag ':irr'; did you mean :ir?"},
        {":ir\nf\n1\n0\n", "input:4: expected the number of counters"},
        {":ir\nf\n1\n3\n1\n2\n", "the file ends before a counter's value"},
        {"f\n1\n1\n1\n25\n", "input:5: expected a name, or 1 to 3 value kinds"},
        {"f\n1\n1\n1\n$1\n256\n", "input:6: expected a bitmap byte"},
        {SIZES "1\nbig:3\n", "input:9: expected SIZE:COUNT"},
        {SIZES "256\n", "at most 255"},
        {"f\n1\n1\n1\n:ir\n", "input:5: the flag :ir must come before"},
    };
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_profile *profile = NULL;
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++)
        assert_fails(MALFORMED, cases[i][1],
                     read_bytes(session, pc_text_of(cases[i][0]), NULL, &profile));
}

TEST(names_that_text_would_misread_are_refused)
{
    static const char *const names[] = {"#f",   ":ir",  "12", "$1",           "$ 1",
                                        "1 #f", "f\n1", "f ", "\x1f\x8b\x08", "\xef\xbb\xbf#"};
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_write_options options = {.size = sizeof options, .format = "proftext"};
    for (size_t i = 0; i < PC_COUNT_OF(names); i++) {
        PC_BUFFER(text);
        PC_OWNED(profile) struct profconv_profile *profile = random_profile(1, 1);
        assert_ok(profconv_counters_add_vtable_name(profile, names[i]));
        assert_fails(UNSUPPORTED, "misread",
                     profconv_profile_write(session, profile, &options, &text));
    }
}

TEST(only_a_large_profile_is_streamed_and_its_listing_is_the_same)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_print_options print = {.size = sizeof print, .llvm_kind = PROFCONV_COUNTERS};
    struct profconv_show_options options = {
        .size = sizeof options, .print = &print, .all_functions = true, .counts = true};
    for (unsigned count = 40; count <= 40000; count *= 1000) {
        PC_BUFFER(file);
        PC_BUFFER(streamed);
        PC_BUFFER(expected);
        PC_OWNED(profile) struct profconv_profile *profile = random_profile(1, count);
        PC_OWNED(profile) struct profconv_profile *loaded = NULL;
        PC_OWNED(source) struct profconv_source *source = NULL;
        bool is_shown = false;
        assert_ok(profconv_profile_write(session, profile, NULL, &file));
        assert_ok(profconv_source_open_memory(session, "file", file.bytes, file.used, &source));
        assert_ok(profconv_show_streamed(session, source, &options, &streamed, &is_shown));
        assert_int_equal(is_shown, count > 40);
        pc_source_seek(source, is_shown ? 0 : pc_source_position(source));
        assert_ok(profconv_profile_read(session, source, NULL, &loaded));
        assert_ok(profconv_show(session, loaded, &options, &expected));
        assert_true(is_shown ? pc_text_equal(pc_buffer_text(&streamed), pc_buffer_text(&expected))
                             : streamed.used == 0);
    }
}

TEST(only_large_profiles_are_compared_in_their_files)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (unsigned count = 40; count <= 40000; count *= 1000) {
        PC_BUFFER(file);
        PC_BUFFER(report);
        PC_OWNED(profile) struct profconv_profile *profile = random_profile(1, count);
        PC_OWNED(source) struct profconv_source *base = NULL;
        PC_OWNED(source) struct profconv_source *test = NULL;
        bool is_compared = false;
        double similarity = 0;
        assert_ok(profconv_profile_write(session, profile, NULL, &file));
        assert_ok(profconv_source_open_memory(session, "base", file.bytes, file.used, &base));
        assert_ok(profconv_source_open_memory(session, "test", file.bytes, file.used, &test));
        assert_ok(profconv_overlap_streamed(session, base, test, NULL, &report, &similarity,
                                            &is_compared));
        assert_int_equal(is_compared, count > 40);
        assert_int_equal(report.used > 0, is_compared);
        assert_int_equal(similarity > 0.99, is_compared);
    }
}

TEST(repeated_values_pair_off_in_order)
{
    struct profconv_value ours[] = {{0, 1}, {7, 5}, {0, 9}};
    struct profconv_value theirs[] = {{0, 20}, {8, 1}, {0, 30}, {0, 40}};
    const uint64_t expected[][3] = {{0, 9, 20}, {7, 5, 0}, {0, 1, 30}, {8, 0, 1}, {0, 0, 40}};
    struct pc_value_pairs pairs;
    pc_pair_values(&(struct profconv_value_site){ours, 3}, &(struct profconv_value_site){theirs, 4},
                   &pairs);
    assert_int_equal(pairs.count, PC_COUNT_OF(expected));
    for (size_t i = 0; i < pairs.count; i++) {
        assert_int_equal(pairs.items[i].value, expected[i][0]);
        assert_int_equal(pairs.items[i].ours, expected[i][1]);
        assert_int_equal(pairs.items[i].theirs, expected[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_profiles_survive_both_forms),
        cmocka_unit_test(each_version_keeps_what_it_can_hold),
        cmocka_unit_test(what_is_never_written_is_read_from_its_layout),
        cmocka_unit_test(no_prefix_of_an_indexed_profile_is_read),
        cmocka_unit_test(merging_follows_the_rules_of_each_field),
        cmocka_unit_test(merging_says_what_it_leaves_out),
        cmocka_unit_test(counters_in_another_order_are_refused_and_change_nothing),
        cmocka_unit_test(the_sample_of_traces_spans_all_runs),
        cmocka_unit_test(renaming_reaches_targets_and_adds_up),
        cmocka_unit_test(faults_in_text_are_located),
        cmocka_unit_test(names_that_text_would_misread_are_refused),
        cmocka_unit_test(only_a_large_profile_is_streamed_and_its_listing_is_the_same),
        cmocka_unit_test(only_large_profiles_are_compared_in_their_files),
        cmocka_unit_test(repeated_values_pair_off_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
