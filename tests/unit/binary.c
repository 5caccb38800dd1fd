#include "binary/binary.h"
#include "support/base/table.h"
#include "support/base/workers.h"
#include "support/io/files.h"
#include "testing.h"

#include <fcntl.h>
#include <sys/mman.h>

#define RECORDED(name) FIXTURES "/recordings/" name

enum { SPACE = 200 };

static void check_flattening(uint64_t *seed, enum pc_overlap_rule rule)
{
    PC_FREED pc_intervals intervals = {0};
    size_t owners[SPACE];
    memset(owners, 0xff, sizeof owners);
    for (size_t owner = 0, count = random_below(seed, 30); owner < count; owner++) {
        uint32_t start = random_below(seed, SPACE);
        uint32_t end = start + random_below(seed, SPACE - start);
        assert_ok(pc_vector_push(&intervals, {start, end, owner}));
        for (size_t at = start; at < end; at++)
            owners[at] = rule == PC_LAST_OWNER_WINS ? owner : pc_min(owners[at], owner);
    }
    assert_ok(pc_intervals_flatten(&intervals, rule));
    for (size_t at = 0; at < SPACE; at++) {
        size_t found = pc_intervals_from(&intervals, at);
        bool is_inside = found < intervals.count && intervals.items[found].start <= at;
        assert_int_equal(is_inside ? intervals.items[found].owner : SIZE_MAX, owners[at]);
    }
}

TEST(flattened_intervals_keep_the_winner_of_each_address)
{
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++)
        check_flattening(&seed, round % 2 ? PC_FIRST_OWNER_WINS : PC_LAST_OWNER_WINS);
}

TEST(a_directory_finds_what_counting_does)
{
    uint64_t seed = 2;
    for (int round = 0; round < 500; round++) {
        uint64_t starts[40] = {0};
        size_t count = random_below(&seed, PC_COUNT_OF(starts));
        for (size_t i = 0; i < count; i++)
            starts[i] =
                (i ? starts[i - 1] : 0) + (random_u64(&seed) >> (6 + random_below(&seed, 58)));
        PC_FREED struct pc_directory *directory = NULL;
        assert_ok(pc_directory_create(starts, count, sizeof *starts, &directory));
        for (size_t probe = 0; probe < 3 * PC_COUNT_OF(starts); probe++) {
            uint64_t address = starts[probe / 3] + probe % 3 - 1;
            size_t expected = 0;
            while (expected < count && starts[expected] <= address)
                expected++;
            assert_int_equal(pc_look_up(directory, starts, address), expected);
            assert_int_equal(pc_count_up_to(starts, count, address), expected);
        }
    }
}

/* Each instruction as its size, its class if it has one, and its displacement if it is direct. A
 * gap is a question mark for each byte. */
static void check_decoding(const struct pc_machine *machine, struct pc_text code,
                           const char *expected)
{
    static const char *const classes[] = {"", "if", "ijmp", "jmp", "call", "ret"};
    PC_FREED pc_instructions found = {0};
    assert_ok(machine->decode(code, code.length, 0, &found));
    PC_BUFFER(text);
    uint64_t at = 0;
    for (size_t i = 0; i < found.count; i++) {
        struct pc_instruction instruction = found.items[i];
        pc_put_repeated(&text, '?', instruction.address - at);
        pc_printf(&text, "%u%s", instruction.size, classes[instruction.class]);
        if (instruction.is_direct)
            pc_printf(&text, "%+d", instruction.displacement);
        pc_put_string(&text, i + 1 < found.count ? " " : "");
        at = instruction.address + instruction.size;
    }
    assert_string_equal(as_string(&text), expected);
}

#define assert_x86(bytes, expected)                                                                \
    check_decoding(&pc_x86_64, (struct pc_text){bytes, sizeof(bytes) - 1}, expected)

TEST(x86_prefixes_stand_alone_where_llvm_has_them_so)
{
    assert_x86("\xf0\xff\x07", "1 2");        /* lock inc */
    assert_x86("\x66\xf0\xff\x07", "4");      /* the same after another prefix */
    assert_x86("\xf2\xf0\xff\x07", "1 1 2");  /* xacquire */
    assert_x86("\xf3\x89\x07", "1 2");        /* xrelease */
    assert_x86("\xf3\x90\xf3\xc3", "2 2ret"); /* pause, rep ret */
}

TEST(x86_branches_have_their_classes)
{
    assert_x86("\xe8\x10\0\0\0\xff\xd0", "5call+21 2call");
    assert_x86("\xeb\xfe\x3e\xff\xe0", "2jmp+0 3ijmp");
    assert_x86("\x74\xf0\xe2\x02\xc7\xf8\1\0\0\0", "2if-14 2if+4 6if+7"); /* je, loop, xbegin */
    assert_x86("\xc2\x08\0\xcb\x48\xcf", "3ret 1ret 2ret");
    assert_x86("\x0f\x05\x0f\x0b\xcc\xf4", "2 2 1 1"); /* syscall, ud2, int3, hlt */
}

TEST(x86_extensions_and_bad_bytes_shift_no_boundary)
{
    assert_x86("\x62\xf3\x75\x59\x25\x57\x10\x96\xc3", "8 1ret"); /* AVX-512 */
    assert_x86("\x62\xf5\x75\x48\x58\x57\x02\xc3", "7 1ret");     /* AVX10.2 */
    assert_x86("\xd5\x11\xff\xd1\xc3", "4call 1ret");             /* APX */
    assert_x86("\x0f\x04\xc3", "??1ret");
    assert_x86("\x90\xe8\x01", "1");
}

TEST(aarch64_branches_have_their_classes)
{
    static const uint32_t words[] = {
        0x17ffffff /* b */,     0x94000002 /* bl */,     0x54ffffc1 /* b.ne */,
        0xb4000040 /* cbz */,   0x3707ffe0 /* tbnz */,   0xd61f0200 /* br */,
        0xd63f0100 /* blr */,   0xd73f0910 /* blraa */,  0xd65f03c0 /* ret */,
        0xd65f0bff /* retaa */, 0xb8a00020 /* ldadda */,
    };
    check_decoding(&pc_aarch64, (struct pc_text){(const char *)words, sizeof words},
                   "4jmp-4 4call+8 4if-8 4if+8 4if-4 4ijmp 4call 4call 4ret 4ret 4");
}

TEST(symbols_lose_the_suffixes_of_parts_and_clones)
{
    static const char *const cases[][2] = {
        {"f.part.0.cold", "f"},   {"f.constprop.0.isra.1", "f"},
        {"f.resume", "f"},        {"f.__uniq.12.llvm.34", "f.__uniq.12"},
        {"f.cold.1", "f.cold.1"}, {"", ""},
    };
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++)
        assert_true(pc_text_is(pc_symbol_function_name(pc_text_of(cases[i][0])), cases[i][1]));
}

static struct profconv_binary *open_binary(const struct profconv_session *session, const char *path)
{
    struct profconv_binary *binary = NULL;
    assert_ok(profconv_binary_open(session, path, NULL, &binary));
    return binary;
}

static struct pc_symbol symbol_named(const struct profconv_binary *binary, const char *name)
{
    size_t count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(binary, &count);
    size_t at = 0;
    while (at + 1 < count && !pc_text_is(symbols[at].name, name))
        at++;
    assert_true(pc_text_is(symbols[at].name, name));
    return symbols[at];
}

static void check_discriminator(const char *path, bool match_llvm, uint32_t raw, uint32_t base,
                                uint32_t factor)
{
    struct profconv_session_options options = {.size = sizeof options, .match_llvm = match_llvm};
    PC_OWNED(session) struct profconv_session *session = test_session(&options, NULL);
    PC_OWNED(binary) struct profconv_binary *binary = open_binary(session, path);
    struct pc_span span;
    assert_ok(pc_binary_span_at(binary, symbol_named(binary, "main").address, &span));
    struct pc_discriminator decoded = pc_decode_discriminator(session, binary, span.scope, raw);
    assert_int_equal(decoded.base, base);
    assert_int_equal(decoded.factor, factor);
}

TEST(discriminators_are_read_as_their_compiler_wrote_them)
{
    check_discriminator(RECORDED("line"), false, 9, 0, 2);
    check_discriminator(RECORDED("line"), false, 194, 33, 1);
    check_discriminator(RECORDED("line"), false, 514, 1, 2);
    check_discriminator(RECORDED("line"), false, 5 << 3 | 7, 5, 1);
    check_discriminator(RECORDED("line"), false, 1 << 28 | 2 << 16 | 5 << 3 | 7, 2, 1);
    check_discriminator(RECORDED("fs"), false, 514, 514, 1);
    check_discriminator(RECORDED("gcc-line"), false, 9, 9, 1);
    check_discriminator(RECORDED("gcc-line"), true, 9, 0, 2);
}

static struct profconv_error *find_main(void *found, struct pc_text name)
{
    *(size_t *)found += pc_text_is(name, "main");
    return NULL;
}

TEST(main_has_a_range_a_file_and_a_name)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    static const char *const paths[] = {RECORDED("line"), RECORDED("fs"), RECORDED("gcc-line")};
    for (size_t i = 0; i < PC_COUNT_OF(paths); i++) {
        PC_OWNED(binary) struct profconv_binary *binary = open_binary(session, paths[i]);
        struct pc_symbol symbol = symbol_named(binary, "main");
        const struct pc_function_range *range = NULL;
        assert_ok(pc_binary_range_at(binary, symbol.address + 1, &range));
        assert_true(range->is_entry && pc_text_is(range->function->name, "main"));
        assert_int_equal(range->start, symbol.address);
        assert_int_equal(range->end, symbol.address + symbol.size);
        struct pc_source_location location = pc_binary_location(binary, symbol.address);
        assert_ok(pc_locate_by_spans(&location));
        assert_true(pc_text_ends_with(pc_file_of_location(&location), "shapes.c"));
        size_t found = 0;
        assert_ok(pc_binary_visit_names(session, binary, find_main, &found));
        assert_int_equal(found, 2); /* a symbol and a subprogram */
        assert_ok(pc_binary_range_at(binary, symbol_named(binary, "_start").address, &range));
        assert_null(range);
    }
}

/* Returns how many frames it has. */
static size_t check_against_spans(const struct pc_source_location *location)
{
    struct pc_source_location expected = {.info = location->info, .address = location->address};
    PC_FREED pc_source_frames got = {0};
    PC_FREED pc_source_frames wanted = {0};
    assert_ok(pc_locate_by_spans(&expected));
    assert_ok(pc_frames_of_location(location, &got));
    assert_ok(pc_frames_of_location(&expected, &wanted));
    assert_memory_equal(&location->position, &expected.position, sizeof expected.position);
    assert_int_equal(got.count, wanted.count);
    for (size_t i = 0; i < pc_min(got.count, wanted.count); i++) {
        assert_true(pc_text_equal(got.items[i].function, wanted.items[i].function));
        assert_ptr_equal(got.items[i].file.parts[2], wanted.items[i].file.parts[2]);
        assert_int_equal(got.items[i].line, wanted.items[i].line);
    }
    return got.count;
}

TEST(single_addresses_get_the_frames_of_their_spans)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    static const char *const paths[] = {RECORDED("line"), RECORDED("fs"), RECORDED("gcc-line")};
    uint64_t seed = 7;
    for (size_t i = 0; i < PC_COUNT_OF(paths); i++) {
        PC_OWNED(binary) struct profconv_binary *binary = open_binary(session, paths[i]);
        const pc_intervals *code = &pc_binary_object(binary)->code;
        uint64_t start = code->items[0].start;
        uint32_t size = (uint32_t)(code->items[code->count - 1].end - start);
        struct pc_source_location locations[300];
        for (size_t k = 0; k < PC_COUNT_OF(locations); k++)
            locations[k] = pc_binary_location(binary, start + random_below(&seed, size));
        struct profconv_error *fault = NULL;
        assert_ok(pc_locate_code(session, locations, PC_COUNT_OF(locations), &fault));
        assert_ok(fault);
        size_t inlined = 0;
        for (size_t k = 0; k < PC_COUNT_OF(locations); k++)
            inlined += check_against_spans(&locations[k]) > 1;
        assert_true(inlined > 0);
    }
}

TEST(without_debug_information_functions_come_from_symbols)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_binary_options options = {.size = sizeof options, .no_debug_info = 1};
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    assert_ok(profconv_binary_open(session, RECORDED("line"), &options, &binary));
    assert_false(pc_binary_layout(binary)->has_debug_info);
    struct pc_symbol symbol = symbol_named(binary, "main");
    const struct pc_function_range *range = NULL;
    const struct pc_instruction *instruction = NULL;
    struct pc_span span;
    assert_ok(pc_binary_range_at(binary, symbol.address + 1, &range));
    assert_true(range->is_entry && pc_text_is(range->function->name, "main"));
    assert_int_equal(range->end, symbol.address + symbol.size);
    assert_ok(pc_binary_instruction_at(binary, symbol.address, &instruction));
    assert_non_null(instruction);
    assert_ok(pc_binary_span_at(binary, symbol.address, &span));
    assert_null(span.scope);

    struct profconv_binary *other = NULL;
    options.debug_binary = RECORDED("line");
    PC_OWNED(error) struct profconv_error *error =
        profconv_binary_open(session, RECORDED("line"), &options, &other);
    assert_int_equal(profconv_error_code(error), PROFCONV_ERROR_USAGE);
}

enum { SURVEYED_BYTES = 4096 };

struct survey {
    const struct profconv_binary *binary;
    uint64_t start;
    uint64_t digests[SURVEYED_BYTES];
};

static struct profconv_error *survey_address(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct survey *survey = data;
    const struct pc_instruction *instruction = NULL;
    const struct pc_function_range *range = NULL;
    struct pc_span span;
    PC_TRY(pc_binary_span_at(survey->binary, survey->start + item, &span));
    PC_TRY(pc_binary_range_at(survey->binary, survey->start + item, &range));
    PC_TRY(pc_binary_instruction_before(survey->binary, survey->start + item, &instruction));
    uint64_t digest =
        pc_hash_pair(instruction ? instruction->address : 0, span.position.line_offset);
    digest = pc_hash_pair(digest, range ? range->function->range_count + range->is_entry : 0);
    survey->digests[item] = pc_hash_pair(digest, span.scope ? pc_text_hash(span.scope->name) : 0);
    return NULL;
}

static struct profconv_error *survey_file(const char *path, uint32_t threads, struct survey *survey)
{
    struct profconv_session_options options = {.size = sizeof options, .threads = threads};
    PC_OWNED(session) struct profconv_session *session = test_session(&options, NULL);
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    PC_TRY(profconv_binary_open(session, path, NULL, &binary));
    survey->binary = binary;
    survey->start = pc_binary_layout(binary)->preferred_base;
    return pc_for_each(session, SURVEYED_BYTES, survey_address, survey);
}

TEST(threads_get_the_answers_that_one_does)
{
    static struct survey alone;
    static struct survey together;
    assert_ok(survey_file(RECORDED("fs"), 1, &alone));
    for (int round = 0; round < 10; round++) {
        assert_ok(survey_file(RECORDED("fs"), 6, &together));
        assert_memory_equal(alone.digests, together.digests, sizeof alone.digests);
    }
}

/* Returns how many of the damaged copies were refused. */
static size_t damage(const char *path, uint64_t seed)
{
    static char bytes[64 << 10];
    static struct survey survey;
    size_t size = 0;
    PC_CLOSED int original = open(path, O_RDONLY | O_CLOEXEC);
    assert_ok(pc_read_fully_at(original, 0, bytes, sizeof bytes, &size));
    size_t refusals = 0;
    for (int round = 0; round < 200; round++) {
        PC_CLOSED int copy = memfd_create("binary", MFD_CLOEXEC);
        assert_ok(pc_write_fully(copy, bytes, size));
        for (int i = 0; i < 12; i++) {
            uint8_t byte = (uint8_t)random_u64(&seed);
            assert_int_equal(pwrite(copy, &byte, 1, random_below(&seed, (uint32_t)size)), 1);
        }
        PC_FREED char *name = NULL;
        assert_ok(pc_path(&name, "/proc/self/fd/%d", copy));
        PC_OWNED(error) struct profconv_error *error = survey_file(name, 1, &survey);
        if (error)
            assert_string_equal(profconv_error_file(error), name);
        refusals += error != NULL;
    }
    return refusals;
}

TEST(damage_ends_in_an_answer_or_an_error_that_names_the_file)
{
    assert_true(damage(RECORDED("line"), 3) > 0);
    assert_true(damage(RECORDED("gcc-line"), 4) > 0);
    assert_true(damage(RECORDED("fs"), 5) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flattened_intervals_keep_the_winner_of_each_address),
        cmocka_unit_test(a_directory_finds_what_counting_does),
        cmocka_unit_test(x86_prefixes_stand_alone_where_llvm_has_them_so),
        cmocka_unit_test(x86_branches_have_their_classes),
        cmocka_unit_test(x86_extensions_and_bad_bytes_shift_no_boundary),
        cmocka_unit_test(aarch64_branches_have_their_classes),
        cmocka_unit_test(symbols_lose_the_suffixes_of_parts_and_clones),
        cmocka_unit_test(discriminators_are_read_as_their_compiler_wrote_them),
        cmocka_unit_test(main_has_a_range_a_file_and_a_name),
        cmocka_unit_test(single_addresses_get_the_frames_of_their_spans),
        cmocka_unit_test(without_debug_information_functions_come_from_symbols),
        cmocka_unit_test(threads_get_the_answers_that_one_does),
        cmocka_unit_test(damage_ends_in_an_answer_or_an_error_that_names_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
