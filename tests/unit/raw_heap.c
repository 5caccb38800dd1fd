/* Raw heap profiles of each version, made here as the runtime would dump them. */
#include "model/raw_heap/raw_heap.h"
#include "binary/binary.h"
#include "support/io/source.h"
#include "testing.h"

#include <profconv/symbolize.h>

enum { HISTOGRAM_SIZE = 2, SHORT_COUNT = 0x2003, LONG_COUNT = 12 };

struct dump {
    uint64_t version;
    uint64_t code_start;
    uint64_t address; /* of the one frame of stack 1 */
    uint64_t size;    /* of its one allocation */
};

static void put_block(struct profconv_sink *file, struct dump dump)
{
    struct pc_heap_block block = {0};
    pc_heap_set(&block, PROFCONV_HEAP_ALLOC_COUNT, 1);
    pc_heap_set(&block, PROFCONV_HEAP_TOTAL_SIZE, dump.size);
    pc_heap_set(&block, PROFCONV_HEAP_MIN_SIZE, dump.size);
    pc_heap_set(&block, PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE, HISTOGRAM_SIZE);
    pc_put(file, block.bytes, dump.version >= 4 ? 144 : 132);
    for (int i = 0; dump.version >= 4 && i < HISTOGRAM_SIZE; i++) {
        if (dump.version == 4)
            pc_put_u64(file, LONG_COUNT);
        else
            pc_put_u16(file, SHORT_COUNT);
    }
    pc_put_repeated(file, 0, pc_padding(file->used, 8));
}

static void put_dump(struct profconv_sink *file, struct dump dump)
{
    size_t start = file->used;
    pc_put(file, (uint64_t[]){0xff6d70726f667281, dump.version, 0, 48, 0, 0}, 48);
    pc_put(file, (uint64_t[]){1, dump.code_start, dump.code_start + 4096, 0}, 32);
    pc_put_repeated(file, 0, dump.version >= 3 ? 40 : 32);
    pc_buffer_patch_u64(file, start + 32, file->used - start);
    pc_put(file, (uint64_t[]){1, 1}, 16);
    put_block(file, dump);
    pc_buffer_patch_u64(file, start + 40, file->used - start);
    pc_put(file, (uint64_t[]){1, 1, 1, dump.address}, 32);
    pc_buffer_patch_u64(file, start + 16, file->used - start);
}

static struct profconv_error *read_file(struct pc_text file, struct profconv_profile **ret)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    return read_bytes(session, file, "memprof-raw", ret);
}

TEST(dumps_of_one_process_fold)
{
    for (uint64_t version = 2; version <= 5; version++) {
        PC_BUFFER(file);
        PC_OWNED(profile) struct profconv_profile *profile = NULL;
        put_dump(&file, (struct dump){version, 0x1000, 0x1100, 30});
        put_dump(&file, (struct dump){version, 0x1000, 0x1100, 20});
        assert_ok(read_file(pc_buffer_text(&file), &profile));
        const struct pc_raw_heap *raw = profile->raw_heap;
        assert_int_equal(raw->contexts.count, 1);
        assert_int_equal(raw->addresses.items[raw->contexts.items[0].frames[0]], 0x1100);
        assert_int_equal(pc_heap_get(raw->blocks.items, PROFCONV_HEAP_TOTAL_SIZE), 50);
        assert_int_equal(pc_heap_get(raw->blocks.items, PROFCONV_HEAP_MIN_SIZE), 20);
        assert_int_equal(pc_heap_get(raw->blocks.items, PROFCONV_HEAP_NUM_SAME_ALLOC_CPU), 1);
        if (version >= 4)
            assert_int_equal(raw->contexts.items[0].histogram[1], 2 * LONG_COUNT);
        else
            assert_null(raw->contexts.items[0].histogram);
    }
}

TEST(an_id_that_another_run_gave_to_another_stack_stays_apart)
{
    PC_BUFFER(file);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    put_dump(&file, (struct dump){5, 0x1000, 0x1100, 1});
    put_dump(&file, (struct dump){5, 0x1000, 0x1200, 1});
    put_dump(&file, (struct dump){5, 0x1100, 0x1200, 1});
    assert_ok(read_file(pc_buffer_text(&file), &profile));
    assert_int_equal(profile->raw_heap->contexts.count, 3);
    assert_int_equal(profile->raw_heap->processes.count, 2);
}

TEST(histograms_and_blocks_may_cross_the_readers_window)
{
    enum { BLOCKS = 1000, LONG_HISTOGRAM = 100000 };
    PC_BUFFER(file);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    pc_put(&file, (uint64_t[]){0xff6d70726f667281, 5, 0, 48, 56, 0, 0, BLOCKS}, 64);
    for (uint64_t i = 0; i < BLOCKS; i++) {
        uint64_t length = i == BLOCKS / 2 ? LONG_HISTOGRAM : i % 3;
        struct pc_heap_block block = {0};
        pc_heap_set(&block, PROFCONV_HEAP_TOTAL_SIZE, i);
        pc_heap_set(&block, PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE, length);
        pc_put_u64(&file, 1);
        pc_put(&file, &block, sizeof block);
        for (uint64_t j = 0; j < length; j++)
            pc_put_u16(&file, 7);
    }
    pc_buffer_patch_u64(&file, 40, file.used);
    pc_put(&file, (uint64_t[]){1, 1, 1, 0x1100}, 32);
    pc_buffer_patch_u64(&file, 16, file.used);
    assert_ok(read_file(pc_buffer_text(&file), &profile));
    const struct pc_raw_heap *raw = profile->raw_heap;
    assert_int_equal(pc_heap_get(raw->blocks.items, PROFCONV_HEAP_TOTAL_SIZE),
                     BLOCKS * (BLOCKS - 1) / 2);
    assert_int_equal(raw->contexts.items[0].histogram[LONG_HISTOGRAM - 1], 7);
}

TEST(other_versions_and_cut_dumps_are_refused)
{
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    for (uint64_t version = 1; version <= 6; version += 5) {
        PC_BUFFER(file);
        put_dump(&file, (struct dump){.version = version});
        assert_fails(UNSUPPORTED, version == 1 ? "clang 16 or later" : "versions 2 to 5",
                     read_file(pc_buffer_text(&file), &profile));
    }
    PC_BUFFER(file);
    put_dump(&file, (struct dump){.version = 5});
    for (size_t size = 0; size < file.used; size++)
        assert_fails(MALFORMED, "offset", read_file((struct pc_text){file.bytes, size}, &profile));
    pc_put_u64(&file, 0);
    assert_fails(MALFORMED, "no dump", read_file(pc_buffer_text(&file), &profile));
}

static struct profconv_profile *read_fixture(const struct profconv_session *session)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    struct profconv_profile *profile = NULL;
    assert_ok(profconv_source_open_file(session, FIXTURES "/memprof/pie.memprofraw", &source));
    assert_ok(profconv_profile_read(session, source, NULL, &profile));
    return profile;
}

TEST(version_2_finds_a_moved_program_by_its_mapping)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *recent = read_fixture(session);
    PC_OWNED(profile) struct profconv_profile *old = read_fixture(session);
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    assert_ok(profconv_binary_open(session, FIXTURES "/memprof/pie.debug", NULL, &binary));
    const struct profconv_binary *binaries[] = {binary};

    /* The same code as /proc/self/maps lists it: in whole pages, with its offset in the file. */
    struct pc_raw_process *process = &old->raw_heap->processes.items[0];
    const struct pc_segment *code = pc_binary_layout(binary)->segments;
    while (!code->executable)
        code++;
    struct pc_raw_segment mapping = {.start = process->segments[0].start / 4096 * 4096,
                                     .end = (process->segments[0].end + 4095) / 4096 * 4096,
                                     .offset = code->offset / 4096 * 4096 + 4096};
    *process = (struct pc_raw_process){2, &mapping, 1, 0};
    assert_fails(MISMATCH, "has code of another",
                 profconv_symbolize_heap(session, binaries, 1, old));
    mapping.offset -= 4096;

    PC_BUFFER(expected);
    PC_BUFFER(actual);
    assert_ok(profconv_symbolize_heap(session, binaries, 1, recent));
    assert_ok(profconv_symbolize_heap(session, binaries, 1, old));
    assert_string_equal(write_as(session, old, "memprof-yaml", &actual),
                        write_as(session, recent, "memprof-yaml", &expected));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dumps_of_one_process_fold),
        cmocka_unit_test(an_id_that_another_run_gave_to_another_stack_stays_apart),
        cmocka_unit_test(version_2_finds_a_moved_program_by_its_mapping),
        cmocka_unit_test(histograms_and_blocks_may_cross_the_readers_window),
        cmocka_unit_test(other_versions_and_cut_dumps_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
