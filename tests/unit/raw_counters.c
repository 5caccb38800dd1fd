/* Raw instrumentation profiles of each version and target, built byte by byte. */
#include "model/counters/counters.h"
#include "support/io/source.h"

#include "testing.h"

struct target {
    unsigned version;
    size_t pointer_size;
    bool big_endian;
    enum { LINUX, WINDOWS, DEVICE } system;
};

struct builder {
    struct target target;
    struct profconv_sink *file;
};

enum {
    CALLEE_ADDRESS = 0x4010,
    VTABLE_ADDRESS = 0x5000,
    COUNTERS_DELTA = -4096,
    BITMAP_DELTA = 512
};

static void put(const struct builder *builder, size_t size, uint64_t value)
{
    if (builder->target.big_endian)
        value = __builtin_bswap64(value) >> (64 - 8 * size);
    pc_put(builder->file, &value, size);
}

/* Version 7 does not pad its binary ID, and all else follows at an odd offset. */
static void align(const struct builder *builder, size_t alignment)
{
    size_t used = builder->file->used - (builder->target.version == 7 ? 2 : 0);
    pc_put_repeated(builder->file, 0, pc_padding(used, alignment));
}

/* Windows cuts relative pointers to 32 bits. */
static uint64_t stored_pointer(struct target target, uint64_t pointer)
{
    return target.pointer_size == 4 || target.system == WINDOWS ? (uint32_t)pointer : pointer;
}

static bool has_vtables(struct target target)
{
    return target.version >= 10 && target.system != DEVICE;
}

static void put_header(const struct builder *builder)
{
    unsigned version = builder->target.version;
    const struct {
        unsigned since;
        uint64_t value;
    } words[] = {
        {0, builder->target.pointer_size == 8 ? 0xff6c70726f667281 : 0xff6c70726f665281},
        {0, UINT64_C(1) << 56 | version},
        {7, version == 7 ? 10 : 16}, /* binary IDs */
        {0, 2},                      /* records */
        {5, 0},
        {0, builder->target.system == WINDOWS ? 4 : 3}, /* counters */
        {5, 0},
        {9, 1}, /* bitmap bytes */
        {9, 7},
        {11, 0},
        {11, 0},
        {11, 0},
        {0, builder->target.system == DEVICE ? 0 : 5}, /* names */
        {0, stored_pointer(builder->target, (uint64_t)COUNTERS_DELTA)},
        {9, BITMAP_DELTA},
        {0, 0},
        {10, has_vtables(builder->target)},
        {10, has_vtables(builder->target) ? 3 : 5},
        {0, version < 10 ? 1 : 2},
    };
    for (size_t i = 0; i < PC_COUNT_OF(words); i++) {
        if (version >= words[i].since)
            put(builder, 8, words[i].value);
    }
}

/* The caller f has the last two counters, a bitmap and values. The callee g has the first. */
static void put_record(const struct builder *builder, bool is_caller, uint64_t position)
{
    struct target target = builder->target;
    put(builder, 8, profconv_guid(is_caller ? "f" : "g", 1));
    put(builder, 8, 77);
    uint64_t offset = (is_caller ? 8U : 0U) + (target.system == WINDOWS ? 7U : 0U);
    put(builder, target.pointer_size,
        stored_pointer(target,
                       (uint64_t)COUNTERS_DELTA + offset - (target.version >= 8 ? position : 0)));
    if (target.version >= 11)
        put(builder, target.pointer_size, 0);
    if (target.version >= 9)
        put(builder, target.pointer_size, BITMAP_DELTA - position);
    put(builder, target.pointer_size, is_caller ? 0 : CALLEE_ADDRESS);
    put(builder, target.pointer_size, 0);
    put(builder, 4, is_caller ? 2 : 1);
    put(builder, 2, is_caller);
    put(builder, 2, 0);
    if (target.version >= 10)
        put(builder, 2, is_caller && has_vtables(target));
    if (target.version >= 11)
        put(builder, 2, 64);
    align(builder, 4);
    if (target.version >= 9)
        put(builder, 4, is_caller);
    align(builder, 8);
}

/* One site, with a known address and one that is just past it or its vtable. */
static void put_site(const struct builder *builder, unsigned kind, uint64_t address)
{
    put(builder, 4, kind);
    put(builder, 4, 1);
    put(builder, 1, 2);
    align(builder, 8);
    const uint64_t words[] = {address + 8, 1, address, 9};
    for (size_t i = 0; i < PC_COUNT_OF(words); i++)
        put(builder, 8, words[i]);
}

static void put_module(struct target target, struct profconv_sink *file)
{
    const struct builder *builder = &(struct builder){target, file};
    put_header(builder);
    if (target.version >= 7) {
        put(builder, 8, 2);
        pc_put(file, "\xab\xcd\0\0\0\0\0", target.version == 7 ? 2 : 8);
    }
    size_t records = file->used;
    put_record(builder, false, 0);
    put_record(builder, true, file->used - records);
    pc_put_repeated(file, 0, target.system == WINDOWS ? 7 : 0);
    for (uint64_t count = 9; count < 12; count++)
        put(builder, 8, count);
    align(builder, 8);
    if (target.version >= 9)
        pc_put(file, "\x15\0\0\0\0\0\0", 8);
    pc_put(file, "\3\0f\1g\0\0", 8);
    if (has_vtables(target)) {
        put(builder, 8, profconv_guid("v", 1));
        put(builder, target.pointer_size, VTABLE_ADDRESS);
        put(builder, 4, 24);
        align(builder, 8);
        pc_put(file, "\1\0v\0\0\0\0", 8);
    }
    unsigned kind_count = has_vtables(target) ? 2 : 1;
    put(builder, 4, 8 + 48 * kind_count);
    put(builder, 4, kind_count);
    put_site(builder, PROFCONV_CALL_TARGETS, CALLEE_ADDRESS);
    if (has_vtables(target))
        put_site(builder, PROFCONV_VTABLES, VTABLE_ADDRESS + 16);
}

static void check_site(const struct profconv_value_site *site, const char *name)
{
    assert_int_equal(site->value_count, 2);
    assert_int_equal(site->values[0].value, 0);
    assert_int_equal(site->values[1].value, profconv_guid(name, 1));
    assert_int_equal(site->values[1].count, 9);
}

static void check_target(const struct profconv_session *session, struct target target)
{
    PC_BUFFER(file);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    struct profconv_counter_record record;
    PROFCONV_INIT(record);
    put_module(target, &file);
    assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &profile));
    assert_int_equal(profconv_counters_flags(profile), PROFCONV_COUNTERS_IR);
    assert_true(profconv_counters_find(profile, "g", 77, &record));
    assert_int_equal(record.counts[0], 9);
    assert_true(profconv_counters_find(profile, "f", 77, &record));
    assert_int_equal(record.count_count, 2);
    assert_int_equal(record.counts[1], 11);
    assert_int_equal(record.bitmap_size, target.version >= 9);
    assert_true(target.version < 9 || record.bitmap[0] == 0x15);
    check_site(record.sites[PROFCONV_CALL_TARGETS], "g");
    assert_int_equal(profile->counters->symbols.count, has_vtables(target));
    if (has_vtables(target))
        check_site(record.sites[PROFCONV_VTABLES], "v");

    for (size_t size = 8; size < file.used; size++)
        assert_fails(MALFORMED, "truncated",
                     read_bytes(session, (struct pc_text){file.bytes, size}, NULL, &profile));
}

TEST(every_version_and_target_reads_alike_and_no_prefix_does)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    static const unsigned versions[] = {4, 5, 7, 8, 9, 10, 11};
    for (size_t i = 0; i < PC_COUNT_OF(versions); i++) {
        for (unsigned form = 0; form < 4; form++)
            check_target(session, (struct target){versions[i], form & 1 ? 4 : 8, form & 2, LINUX});
        check_target(session, (struct target){versions[i], 4, false, WINDOWS});
        check_target(session, (struct target){versions[i], 8, false, WINDOWS});
    }
    check_target(session, (struct target){10, 8, false, DEVICE});
}

TEST(concatenated_modules_add_up)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_BUFFER(file);
    put_module((struct target){10, 8, false, LINUX}, &file);
    pc_put_repeated(&file, 0, 24);
    put_module((struct target){11, 4, true, LINUX}, &file);
    assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &profile));
    assert_int_equal(profile->counters->records.count, 2);
    assert_int_equal(profile->counters->records.items[1].counts[1], 22);
    assert_int_equal(profile->counters->binary_ids.count, 1);
    assert_int_equal(pc_counters_listing(profile->counters)->count, 4);

    pc_put_string(&file, "leftovers");
    assert_fails(MALFORMED, "no raw profile starts here",
                 read_bytes(session, pc_buffer_text(&file), NULL, &profile));
}

static struct profconv_error *read_with_word(size_t offset, uint64_t word)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_BUFFER(file);
    put_module((struct target){10, 8, false, LINUX}, &file);
    pc_buffer_patch_u64(&file, offset, word);
    return read_bytes(session, pc_buffer_text(&file), NULL, &profile);
}

TEST(faults_are_named)
{
    enum { VERSION = 8, RECORD = 144, COUNTERS = RECORD + 128 };
    assert_fails(UNSUPPORTED, "raw version 6 ", read_with_word(VERSION, 6));
    assert_fails(UNSUPPORTED, "raw version 12 ", read_with_word(VERSION, 12));
    assert_fails(UNSUPPORTED, "unknown flags", read_with_word(VERSION, UINT64_C(1) << 54 | 10));
    assert_fails(MALFORMED, "no name has the GUID", read_with_word(RECORD, 1));
    assert_fails(MALFORMED, "outside their area", read_with_word(RECORD + 16, 0));
    assert_fails(MALFORMED, "misaligned",
                 read_with_word(RECORD + 16, (uint64_t)COUNTERS_DELTA + 1));
    assert_fails(MALFORMED, "over 2^56", read_with_word(COUNTERS, UINT64_MAX));
}

TEST(an_overwritten_function_is_left_out_on_request)
{
    enum { FIRST_COUNTER = 272 };
    PC_BUFFER(messages);
    PC_BUFFER(file);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    put_module((struct target){10, 8, false, LINUX}, &file);
    pc_buffer_patch_u64(&file, FIRST_COUNTER, UINT64_C(1) << 60);
    struct profconv_read_options options = {.size = sizeof options,
                                            .flags = PROFCONV_READ_DROP_OVERWRITTEN};
    assert_ok(profconv_source_open_memory(session, "in", file.bytes, file.used, &source));
    assert_ok(profconv_profile_read(session, source, &options, &profile));
    assert_int_equal(profile->counters->records.count, 1);
    assert_string_equal(profile->counters->records.items[0].name.bytes, "f");
    assert_non_null(strstr(as_string(&messages), "1 of 2 functions were left out"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_and_target_reads_alike_and_no_prefix_does),
        cmocka_unit_test(concatenated_modules_add_up),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(an_overwritten_function_is_left_out_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
