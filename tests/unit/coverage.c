/* Coverage: records that no compiler writes, segments against a plain model, and the library. */
#include "testing.h"

#include "model/coverage/file.h"
#include "support/base/limits.h"
#include "support/io/source.h"
#include "support/io/source_text.h"

#include <profconv/profconv.h>

#define COUNTER(index) (4 * (index) + 1)
#define DIFFERENCE(index) (4 * (index) + 2)
#define SUM(index) (4 * (index) + 3)
#define EXPANSION(id) (8 * (id) + 4)
#define DECISION(position, conditions) 40, position, conditions, 0, 1, 0, 90
#define CONDITION(id, if_true, if_false)                                                           \
    48, COUNTER(0), COUNTER(1), id, if_true, if_false, 0, 2, 0, 3
#define RANGE 1, 1, 0, 99

#define PUT(bytes, ...)                                                                            \
    put_numbers(bytes, (const uint64_t[]){__VA_ARGS__},                                            \
                sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

static void put_numbers(struct profconv_sink *bytes, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pc_put_uleb(bytes, numbers[i]);
}

struct decoded {
    struct pc_record_decoder decoder;
    struct pc_arena arena;
    struct pc_function function;
    bool fits;
};

static void decoded_deinit(struct decoded *decoded)
{
    pc_record_decoder_deinit(&decoded->decoder);
    pc_arena_deinit(&decoded->arena);
}

/* With the counters 7 and 2, and one byte of bitmap. It empties `bytes`. */
static struct profconv_error *decode(struct profconv_sink *bytes, uint8_t bitmap,
                                     struct decoded *ret)
{
    uint32_t size = (uint32_t)bytes->used;
    pc_put_repeated(bytes, 0, 8);
    bytes->used = 0;
    struct pc_counter_record counters = {
        .counts = (uint64_t[]){7, 2}, .count_count = 2, .bitmap = &bitmap, .bitmap_size = 1};
    struct pc_mapping_record record = {(const uint8_t *)bytes->bytes, &counters, .size = size};
    struct pc_file_table table = {(const pc_name[]){0}, 1};
    struct pc_cursor section = pc_cursor_over("app", bytes->bytes, size);
    struct pc_coverage coverage = {
        .records = {&record, 1, 1}, .tables = {&table, 1, 1}, .sections = {&section, 1, 1}};
    return pc_record_decode(&coverage, 0, &ret->decoder, &ret->arena, &ret->function, &ret->fits);
}

TEST(a_deep_chain_of_expressions_is_worked_out)
{
    enum { DEPTH = 500000 };
    PC_BUFFER(bytes);
    PC_CLEANUP(decoded_deinit) struct decoded result = {0};
    PUT(&bytes, 1, 0, DEPTH);
    for (uint64_t i = 1; i < DEPTH; i++)
        PUT(&bytes, SUM(i), COUNTER(1));
    PUT(&bytes, COUNTER(0), COUNTER(1), 3, SUM(0), RANGE, DIFFERENCE(DEPTH - 1), RANGE, COUNTER(2),
        RANGE);
    assert_ok(decode(&bytes, 0, &result));
    assert_int_equal(result.function.count, 7 + 2 * DEPTH);
    assert_int_equal(result.function.regions[1].count, 5);
    assert_false(result.fits);
}

TEST(damaged_records_are_refused)
{
    PC_BUFFER(bytes);
    PC_CLEANUP(decoded_deinit) struct decoded result = {0};
#define REFUSED(code, words, ...)                                                                  \
    PUT(&bytes, __VA_ARGS__);                                                                      \
    assert_fails(code, words, decode(&bytes, 0, &result))
    REFUSED(MALFORMED, "has no file", 0, 0);
    REFUSED(MALFORMED, "has no region", 1, 0, 0, 0);
    REFUSED(MALFORMED, "not in a table", 1, 1, 0, 1, 0, RANGE);
    REFUSED(MALFORMED, "no expression 1", 1, 0, 1, 0, 0, 1, SUM(1), RANGE);
    REFUSED(MALFORMED, "depends on itself", 1, 0, 2, 0, SUM(1), SUM(0), 0, 1, SUM(0), RANGE);
    REFUSED(MALFORMED, "ends before", 1, 0, 0, 1, 0, 1, 9, 0, 8);
    REFUSED(MALFORMED, "kind of region 9", 1, 0, 0, 1, 72, RANGE);
    REFUSED(MALFORMED, "cannot expand", 1, 0, 0, 1, EXPANSION(0), RANGE);
    REFUSED(MALFORMED, "cannot expand", 2, 0, 0, 0, 2, EXPANSION(1), RANGE, EXPANSION(1), RANGE, 0);
    REFUSED(LIMIT, "past line", 1, 0, 0, 1, 0, 1, 1, PC_MAX_SOURCE_LINES, 1);
    REFUSED(MALFORMED, "wrong condition", 1, 0, 0, 3, 0, RANGE, DECISION(2, 1), CONDITION(1, 1, 0));
    REFUSED(MALFORMED, "cannot be reached", 1, 0, 0, 4, 0, RANGE, DECISION(3, 2),
            CONDITION(1, 2, 0), CONDITION(2, 2, 0));
    REFUSED(MALFORMED, "more paths than bits", 1, 0, 0, 3, 0, RANGE, DECISION(1, 1),
            CONDITION(1, 0, 0));
}

TEST(macros_nest_up_to_the_limit)
{
    for (uint64_t depth = PC_MAX_NESTING; depth <= PC_MAX_NESTING + 1; depth++) {
        PC_BUFFER(bytes);
        PC_CLEANUP(decoded_deinit) struct decoded result = {0};
        PUT(&bytes, depth + 1);
        pc_put_repeated(&bytes, 0, depth + 2);
        for (uint64_t id = 1; id <= depth; id++)
            PUT(&bytes, 1, EXPANSION(id), RANGE);
        PUT(&bytes, 1, COUNTER(0), RANGE);
        if (depth > PC_MAX_NESTING) {
            assert_fails(LIMIT, "nested", decode(&bytes, 0, &result));
        } else {
            assert_ok(decode(&bytes, 0, &result));
            assert_int_equal(result.function.count, 7);
        }
    }
}

/* `a && b`, where a was false once and both were true once. */
TEST(both_layouts_of_a_bitmap_give_the_same_vectors)
{
    static const struct {
        uint64_t position;
        uint8_t bitmap;
    } layouts[] = {{3, 1 << 0 | 1 << 2}, {0, 1 << 0 | 1 << 3}};
    for (size_t i = 0; i < PC_COUNT_OF(layouts); i++) {
        PC_BUFFER(bytes);
        PC_CLEANUP(decoded_deinit) struct decoded result = {0};
        PUT(&bytes, 1, 0, 0, 4, 0, RANGE, DECISION(layouts[i].position, 2), CONDITION(1, 2, 0),
            CONDITION(2, 0, 0));
        assert_ok(decode(&bytes, layouts[i].bitmap, &result));
        const struct pc_decision *decision = result.function.decisions;
        const uint8_t expected[] = {PC_WAS_FALSE, PC_NOT_EVALUATED, PC_WAS_TRUE, PC_WAS_TRUE};
        assert_int_equal(decision->vector_count, 2);
        assert_memory_equal(decision->vectors, expected, sizeof expected);
        assert_int_equal(decision->conditions[0].true_vector, 2);
        assert_int_equal(decision->conditions[1].true_vector, 0);
    }
}

TEST(a_condition_joins_the_innermost_decision)
{
    PC_BUFFER(bytes);
    PC_CLEANUP(decoded_deinit) struct decoded result = {0};
    PUT(&bytes, 1, 0, 0, 7, 0, RANGE, DECISION(3, 2), CONDITION(1, 2, 0), DECISION(6, 2),
        CONDITION(1, 0, 2), CONDITION(2, 0, 0), CONDITION(2, 0, 0));
    assert_ok(decode(&bytes, 1 << 3, &result));
    assert_int_equal(result.function.decision_count, 2);
    assert_int_equal(result.function.decisions[0].vector_count, 1);
    assert_int_equal(result.function.decisions[1].vector_count, 0);
}

enum { TEXT_LENGTH = 64 };

/* Adds regions that nest, each in two halves that add up, and paints the count of each position. */
static void add_nested(struct pc_segmenter *segmenter, uint64_t *seed, uint32_t start, uint32_t end,
                       uint64_t *painted)
{
    uint64_t count = 1 + random_below(seed, 4);
    assert_ok(pc_vector_push(&segmenter->regions, {start, end, .count = count - 1}));
    assert_ok(pc_vector_push(&segmenter->regions, {start, end, .count = 1}));
    for (uint32_t at = start; at < end; at++)
        painted[at] = count;
    for (uint32_t at = start + random_below(seed, 3); at < end;) {
        uint32_t inner_end = at + 1 + random_below(seed, end - at);
        if (inner_end - at < end - start)
            add_nested(segmenter, seed, at, inner_end, painted);
        at = inner_end + random_below(seed, 5);
    }
}

TEST(each_position_has_the_count_of_its_innermost_region)
{
    PC_CLEANUP(pc_segmenter_deinit) struct pc_segmenter segmenter = {0};
    for (uint64_t round = 0, seed = 1; round < 500; round++) {
        uint64_t painted[TEXT_LENGTH] = {0};
        add_nested(&segmenter, &seed, 1, TEXT_LENGTH - 1, painted);
        struct pc_region *regions = segmenter.regions.items;
        for (uint32_t i = 1; i < segmenter.regions.count; i++) {
            struct pc_region *other = &regions[random_below(&seed, i + 1)];
            struct pc_region moved = *other;
            *other = regions[i];
            regions[i] = moved;
        }
        assert_ok(pc_segmenter_run(&segmenter));
        uint64_t count = 0;
        for (size_t at = 0, next = 0; at < TEXT_LENGTH; at++) {
            if (next < segmenter.segments.count && segmenter.segments.items[next].start == at)
                count = segmenter.segments.items[next++].count;
            assert_int_equal(count, painted[at]);
        }
    }
}

TEST(dots_leave_a_path_as_text)
{
    static const char *const cases[][3] = {
        {"/a/b", "../c/./d.h", "/a/c/d.h"}, {"/a", "../../d.h", "/d.h"}, {".", "d.h", "d.h"},
        {"a", "../../d.h", "../d.h"},       {"a", "/b//c", "/b/c"},      {"..", "a/../..", "../.."},
    };
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++) {
        PC_BUFFER(path);
        pc_put_plain_path(&path, pc_text_of(cases[i][0]), pc_text_of(cases[i][1]));
        assert_string_equal(as_string(&path), cases[i][2]);
    }
}

static struct profconv_error *list_file(void *listing, const struct profconv_covered_file *file)
{
    pc_printf(listing, "%s has %zu lines, first %" PRIu64 ":%" PRIu64 ". ", file->path,
              file->line_count, file->lines[0].line, file->lines[0].count);
    return NULL;
}

static struct profconv_error *refuse_to_write(void *data, const void *bytes, size_t size)
{
    (void)data;
    (void)bytes;
    (void)size;
    return pc_error(IO, "the disk is full");
}

static struct profconv_profile *cover_gate(const struct profconv_session *session)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    struct profconv_profile *profile = NULL;
    assert_ok(profconv_source_open_file(session, FIXTURES "/coverage/gate.profraw", &source));
    assert_ok(profconv_profile_read(session, source, NULL, &profile));
    assert_fails(USAGE, "holds no coverage",
                 profconv_coverage_total(session, profile, &(struct profconv_coverage_summary){0}));
    struct profconv_cover_options options = {.size = sizeof options,
                                             .moved_folders =
                                                 (const char *const[]){".," FIXTURES "/coverage"},
                                             .moved_folder_count = 1};
    assert_ok(profconv_cover(session, (const char *const[]){FIXTURES "/coverage/gate"}, 1, &options,
                             profile));
    return profile;
}

TEST(the_library_makes_and_reads_coverage)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = cover_gate(session);
    assert_int_equal(profconv_profile_kinds(profile), PROFCONV_COVERAGE);

    PC_BUFFER(text);
    struct profconv_coverage_summary total;
    assert_ok(profconv_coverage_total(session, profile, &total));
    assert_int_equal(total.of[PROFCONV_LINES].covered, 16);
    assert_int_equal(total.of[PROFCONV_INSTANTIATIONS].total, 7);
    assert_ok(profconv_coverage_visit(session, profile, list_file, &text));
    assert_string_equal(as_string(&text),
                        "gate.cpp has 17 lines, first 5:1200. gate.h has 10 lines, first 1:1200. ");
    assert_ok(profconv_coverage_names(session, profile, &text));
    assert_non_null(strstr(as_string(&text), "\n_Z10never_usedi\n"));
    assert_ok(profconv_coverage_table(session, profile, NULL, &text, NULL));
    assert_non_null(strstr(as_string(&text), "MC/DC Conditions"));
    assert_ok(profconv_coverage_annotate(session, profile, NULL, &text));
    assert_non_null(
        strstr(as_string(&text), "\n   21|      0|            return never_called(i);\n"));
    assert_fails(IO, "cannot make the folder",
                 profconv_coverage_annotate_into(session, profile, NULL, "/dev/null/pages"));
}

TEST(a_correlator_refuses_counters_that_no_file_describes)
{
    /* A header of raw version 8, without records, and one counter. */
    static const uint64_t raw[] = {UINT64_C(0xff6c70726f667281), 8, 0, 0, 0, 1, 0, 0, 0, 0, 1, 42};
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(source) struct profconv_source *source = NULL;
    struct profconv_correlator *correlator = NULL;
    struct profconv_correlation_options options = {
        sizeof options, (const char *const[]){FIXTURES "/coverage/gate"}, .path_count = 1};
    assert_ok(profconv_correlator_create(&options, &correlator));
    assert_ok(profconv_source_open_memory(session, "raw", raw, sizeof raw, &source));
    struct profconv_read_options read = {.size = sizeof read, .correlator = correlator};
    assert_fails(MISMATCH, "as many counters",
                 profconv_profile_read(session, source, &read, &(struct profconv_profile *){NULL}));
    profconv_correlator_destroy(correlator);
}

/* The fixture's two files, thousands of times, so that workers overtake each other. */
TEST(many_files_come_in_order_and_a_failed_write_ends_the_walk)
{
    PC_BUFFER(expected);
    for (uint32_t threads = 1; threads < 9; threads += 7) {
        PC_OWNED(session) struct profconv_session *session =
            test_session(&(struct profconv_session_options){.threads = threads}, NULL);
        PC_OWNED(profile) struct profconv_profile *profile = cover_gate(session);
        struct pc_coverage *coverage = profile->coverage;
        for (uint64_t seed = 1; coverage->files.count < 20000;) {
            struct pc_source_file file = coverage->files.items[random_below(&seed, 2)];
            assert_ok(pc_vector_push(&coverage->files, file));
        }
        PC_BUFFER(text);
        write_as(session, profile, "lcov", threads == 1 ? &expected : &text);
        assert_true(threads == 1 ||
                    pc_text_equal(pc_buffer_text(&text), pc_buffer_text(&expected)));

        PC_OWNED(sink) struct profconv_sink *full = NULL;
        assert_ok(profconv_sink_open_callback("out", refuse_to_write, NULL, &full));
        assert_fails(IO, "disk is full", profconv_profile_write(session, profile, NULL, full));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deep_chain_of_expressions_is_worked_out),
        cmocka_unit_test(damaged_records_are_refused),
        cmocka_unit_test(macros_nest_up_to_the_limit),
        cmocka_unit_test(both_layouts_of_a_bitmap_give_the_same_vectors),
        cmocka_unit_test(a_condition_joins_the_innermost_decision),
        cmocka_unit_test(each_position_has_the_count_of_its_innermost_region),
        cmocka_unit_test(dots_leave_a_path_as_text),
        cmocka_unit_test(the_library_makes_and_reads_coverage),
        cmocka_unit_test(a_correlator_refuses_counters_that_no_file_describes),
        cmocka_unit_test(many_files_come_in_order_and_a_failed_write_ends_the_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
