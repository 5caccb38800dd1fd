/* The heap profile: its public interface, merging, figures, and the indexed section. */
#include "encoding/disk_table.h"
#include "memprof/section.h"
#include "memprof/yaml.h"
#include "testing.h"

#include <profconv/heap_figures.h>

PC_DEFINE_OWNER(overview, struct profconv_heap_overview, profconv_heap_overview_destroy);

static struct profconv_name named(const char *text)
{
    return (struct profconv_name){text, strlen(text), 0};
}

static struct profconv_profile *empty_profile(void)
{
    struct profconv_profile *profile = NULL;
    assert_ok(profconv_profile_create("built", &profile));
    return profile;
}

static struct profconv_heap_block block_of(uint64_t bytes, uint64_t lifetime)
{
    return (struct profconv_heap_block){{[PROFCONV_HEAP_ALLOC_COUNT] = 1,
                                         [PROFCONV_HEAP_TOTAL_SIZE] = bytes,
                                         [PROFCONV_HEAP_TOTAL_LIFETIME] = lifetime}};
}

/* `inner` is inlined into `outer`, which main calls. */
static struct profconv_profile *one_context(const char *inner, const char *outer, uint64_t lifetime)
{
    struct profconv_profile *profile = empty_profile();
    const struct profconv_heap_frame frames[] = {
        {named(inner), 1, 2, true}, {named(outer), 3, 4, false}, {named("main"), 5, 6, false}};
    struct profconv_heap_block block = block_of(100, lifetime);
    assert_ok(profconv_heap_add_context(profile, frames, PC_COUNT_OF(frames), &block));
    return profile;
}

static struct profconv_heap_record record_of(const struct profconv_profile *profile,
                                             const char *function, size_t *ret_index)
{
    struct profconv_heap_record record;
    PROFCONV_INIT(record);
    assert_true(profconv_heap_find(profile, profconv_guid(function, strlen(function)), ret_index));
    assert_true(profconv_heap_record_at(profile, *ret_index, &record));
    assert_string_equal(record.function.text, function);
    return record;
}

TEST(a_context_reaches_its_inlined_functions_and_gives_callers_their_sites)
{
    PC_OWNED(profile) struct profconv_profile *profile = one_context("inner", "outer", 200000);
    size_t index = 0;
    assert_int_equal(profconv_heap_record_count(profile), 3);
    assert_int_equal(record_of(profile, "inner", &index).call_count, 0);
    assert_int_equal(record_of(profile, "main", &index).allocation_count, 0);
    assert_int_equal(record_of(profile, "main", &index).call_count, 1);
    assert_int_equal(record_of(profile, "outer", &index).call_count, 1);

    struct profconv_heap_allocation allocation;
    PROFCONV_INIT(allocation);
    assert_true(profconv_heap_allocation_at(profile, index, 0, &allocation));
    assert_false(profconv_heap_allocation_at(profile, index, 1, &allocation));
    assert_true(allocation.is_cold);
    assert_int_equal(allocation.block.values[PROFCONV_HEAP_TOTAL_SIZE], 100);
    struct profconv_heap_frame frame;
    for (uint32_t line = 1; line <= 5; line += 2) {
        assert_true(profconv_heap_take_frame(profile, &allocation.stack, &frame));
        assert_int_equal(frame.line_offset, line);
    }
    assert_false(profconv_heap_take_frame(profile, &allocation.stack, &frame));

    struct profconv_heap_block wide = {{[PROFCONV_HEAP_MAX_SIZE] = UINT64_C(1) << 32}};
    assert_fails(USAGE, "too wide for MaxSize",
                 profconv_heap_add_context(profile, &frame, 1, &wide));
    assert_fails(USAGE, "at least one frame", profconv_heap_add_call(profile, NULL, 0, NULL));
}

static struct profconv_profile *call_and_data(const char *callee, uint32_t line)
{
    struct profconv_profile *profile = empty_profile();
    struct profconv_heap_frame frame = {named("main"), 5, 6, false};
    struct profconv_name callees[] = {named("common"), named(callee)};
    for (size_t i = 0; i < PC_COUNT_OF(callees); i++)
        assert_ok(profconv_heap_add_call(profile, &frame, 1, &callees[i]));
    struct profconv_data_location locations[] = {{"a.c", 1}, {"a.c", line}};
    struct profconv_data_access access = {sizeof access, "table.llvm.1", 0, 10, locations, 2};
    assert_ok(profconv_heap_add_data_access(profile, &access));
    assert_ok(profconv_heap_add_cold_symbol(profile, callee));
    assert_ok(profconv_heap_add_cold_literal(profile, 7));
    return profile;
}

TEST(merging_unites_callees_and_data)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *sum = call_and_data("first", 2);
    PC_OWNED(profile) struct profconv_profile *other = call_and_data("second", 3);
    assert_ok(profconv_profile_merge(session, sum, other, 2));

    size_t record = 0;
    struct profconv_heap_call call;
    struct profconv_name callee;
    PROFCONV_INIT(call);
    assert_int_equal(record_of(sum, "main", &record).call_count, 1);
    assert_true(profconv_heap_call_at(sum, record, 0, &call));
    assert_int_equal(call.callee_count, 3);
    assert_true(profconv_heap_callee_at(sum, record, 0, 2, &callee));
    assert_string_equal(callee.text, "second");

    struct profconv_data_access access;
    const char *symbol = NULL;
    uint64_t hash = 0;
    PROFCONV_INIT(access);
    assert_true(profconv_heap_data_access_at(sum, 0, &access));
    assert_string_equal(access.symbol, "table");
    assert_int_equal(access.count, 30);
    assert_int_equal(access.location_count, 3);
    assert_true(profconv_heap_cold_symbol_at(sum, 1, &symbol));
    assert_string_equal(symbol, "second");
    assert_true(profconv_heap_cold_literal_at(sum, 0, &hash));
    assert_false(profconv_heap_cold_literal_at(sum, 1, &hash));
}

static struct profconv_heap_context only_context(const struct profconv_session *session,
                                                 const struct profconv_profile *profile)
{
    PC_OWNED(overview) struct profconv_heap_overview *overview = NULL;
    assert_ok(profconv_heap_overview_create(session, profile, NULL, &overview));
    assert_int_equal(profconv_heap_overview_totals(overview)->contexts, 1);
    assert_null(profconv_heap_overview_context(overview, 1));
    return *profconv_heap_overview_context(overview, 0);
}

TEST(a_context_counts_once_a_run_and_is_cold_only_if_it_is_in_each)
{
    static const char *const inner_functions[] = {"other", "recursive"};
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (size_t i = 0; i < PC_COUNT_OF(inner_functions); i++) {
        PC_OWNED(profile) struct profconv_profile *sum =
            one_context(inner_functions[i], "recursive", 200000);
        PC_OWNED(profile) struct profconv_profile *brief =
            one_context(inner_functions[i], "recursive", 199999);
        assert_true(only_context(session, sum).is_cold);
        assert_ok(profconv_profile_merge(session, sum, brief, 1));
        struct profconv_heap_context context = only_context(session, sum);
        assert_int_equal(context.bytes, 200);
        assert_int_equal(context.sites, 2);
        assert_true(context.is_short_lived && !context.is_cold);
    }
}

TEST(a_huge_weight_keeps_the_verdict)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *sum = empty_profile();
    PC_OWNED(profile) struct profconv_profile *brief = one_context("inner", "outer", 5);
    assert_ok(profconv_profile_merge(session, sum, brief, UINT64_MAX));
    assert_false(only_context(session, sum).is_cold);
}

/* Few functions and lines, so that stacks share callers and are each other's callers. */
static struct profconv_profile *random_profile(uint64_t *seed)
{
    struct profconv_profile *profile = empty_profile();
    for (uint32_t left = 1 + random_below(seed, 60); left > 0; left--) {
        struct profconv_heap_frame frames[6];
        size_t depth = 1 + random_below(seed, PC_COUNT_OF(frames));
        for (size_t i = 0; i < depth; i++)
            frames[i] = (struct profconv_heap_frame){
                {.guid = random_below(seed, 3)}, 1, 1, random_below(seed, 4) == 0};
        struct profconv_heap_block block = {0};
        block.values[1 + random_below(seed, PC_HEAP_FIELD_COUNT)] = (uint32_t)random_u64(seed);
        assert_ok(profconv_heap_add_context(profile, frames, depth, &block));
    }
    return profile;
}

/* As YAML with records by GUID, since the order of an indexed file is that of its hash table. */
static const char *listing_of(const struct profconv_session *session, const struct pc_heap *heap,
                              struct profconv_sink *buffer)
{
    for (uint64_t guid = 0; guid < 3; guid++) {
        struct pc_heap one = *heap;
        one.records.items = pc_heap_records_find(&heap->records, guid);
        one.records.count = one.records.items != NULL;
        assert_ok(pc_memprof_yaml_print(session, &one, PC_YAML_AS_LLVM, buffer));
    }
    return as_string(buffer);
}

static struct profconv_error *read_section(const struct profconv_session *session,
                                           const struct profconv_sink *file, size_t start,
                                           struct pc_heap **ret)
{
    struct pc_cursor cursor = pc_cursor_over("in", file->bytes, file->used);
    assert_ok(pc_cursor_skip(&cursor, start));
    return pc_memprof_section_read(session, cursor, ret, &(uint64_t){0});
}

TEST(every_version_reads_back_and_survives_damage)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 300; round++) {
        PC_OWNED(profile) struct profconv_profile *profile = random_profile(&seed);
        struct profconv_write_options options = {.memprof_version = 2 + round % 3};
        PC_OWNED(heap) struct pc_heap *heap = NULL;
        PC_BUFFER(file);
        PC_BUFFER(expected);
        PC_BUFFER(actual);
        pc_put_repeated(&file, 0, round % 8);
        PC_OWNED(memprof_section) struct pc_memprof_section *section = NULL;
        uint64_t end = file.used;
        assert_ok(pc_memprof_section_lay_out(session, profile->heap, &options, 0, &end, &section));
        assert_ok(pc_memprof_section_write(session, section, &file));
        assert_int_equal(file.used, end);
        assert_ok(read_section(session, &file, round % 8, &heap));
        assert_string_equal(listing_of(session, heap, &actual),
                            listing_of(session, profile->heap, &expected));

        for (int hits = 0; hits < 10; hits++) {
            PC_OWNED(heap) struct pc_heap *damaged = NULL;
            file.bytes[random_below(&seed, (uint32_t)file.used)] = (char)random_u64(&seed);
            PC_OWNED(error) struct profconv_error *error =
                read_section(session, &file, round % 8, &damaged);
            assert_true(error ? profconv_error_code(error) != PROFCONV_ERROR_MEMORY
                              : damaged != NULL);
        }
    }
}

static void put_words(struct profconv_sink *file, const uint64_t *words, size_t count)
{
    pc_put(file, words, count * sizeof *words);
}

enum { OLD_GUID = 1, OLD_FRAME_ID = 77 };

static void put_old_record(void *data, size_t item, struct profconv_sink *file)
{
    (void)data;
    (void)item;
    /* One allocation site, two frames deep and of 640 bytes, and one call site. */
    static const uint64_t words[] = {1, 2, OLD_FRAME_ID, OLD_FRAME_ID, 640, 1, 1, OLD_FRAME_ID};
    put_words(file, words, PC_COUNT_OF(words));
}

static void put_old_frame(void *data, size_t item, struct profconv_sink *file)
{
    (void)data;
    (void)item;
    put_words(file, (uint64_t[]){OLD_GUID, 9}, 2);
    pc_put_char(file, 0);
}

TEST(versions_0_and_1_keep_frames_in_their_records)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (size_t version = 0; version <= 1; version++) {
        PC_BUFFER(file);
        uint64_t offsets[3] = {0};
        put_words(&file, (uint64_t[]){1}, version);
        put_words(&file, (uint64_t[]){0, 0, 0, 1, PROFCONV_HEAP_TOTAL_SIZE}, 5);
        struct pc_disk_table records = {1, (uint64_t[]){OLD_GUID}, .put_data = put_old_record};
        struct pc_disk_table frames = {1, (uint64_t[]){OLD_FRAME_ID}, .put_data = put_old_frame};
        assert_ok(pc_disk_table_write(session, &records, file.used, &file, &offsets[0]));
        offsets[1] = file.used;
        assert_ok(pc_disk_table_write(session, &frames, file.used, &file, &offsets[2]));
        pc_buffer_patch(&file, version * sizeof(uint64_t), offsets, sizeof offsets);

        PC_OWNED(heap) struct pc_heap *heap = NULL;
        PC_BUFFER(listing);
        assert_ok(read_section(session, &file, 0, &heap));
        assert_non_null(
            strstr(listing_of(session, heap, &listing),
                   "          - { Function: 0x1, LineOffset: 9, Column: 0, IsInlineFrame: false }\n"
                   "          - { Function: 0x1, LineOffset: 9, Column: 0, IsInlineFrame: false }\n"
                   "        MemInfoBlock:\n          TotalSize:       640\n    CallSites:\n"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_context_reaches_its_inlined_functions_and_gives_callers_their_sites),
        cmocka_unit_test(merging_unites_callees_and_data),
        cmocka_unit_test(a_context_counts_once_a_run_and_is_cold_only_if_it_is_in_each),
        cmocka_unit_test(a_huge_weight_keeps_the_verdict),
        cmocka_unit_test(every_version_reads_back_and_survives_damage),
        cmocka_unit_test(versions_0_and_1_keep_frames_in_their_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
