/* Symbolizing made-up counts against the builds of fixtures/recordings/shapes.c. */
#include "binary/code_walk.h"
#include "testing.h"
#include "transform/refine.h"

#include <profconv/address_counts.h>
#include <profconv/symbolize.h>

enum { BLOCKS = 12, ENTRIES = 6 };

struct made_up {
    uint64_t seed;
    const char *const *names; /* for line contexts; NULL: contexts are call addresses */
    PC_VECTOR(uint64_t) instructions, calls;
};

static void list_instructions(const struct profconv_binary *binary, struct made_up *self)
{
    struct pc_code_walk walk;
    assert_ok(pc_code_walk_start(&walk, binary, 0));
    while (walk.at) {
        assert_ok(pc_vector_push(&self->instructions, walk.at->address));
        if (walk.at->class == PC_CALL)
            assert_ok(pc_vector_push(&self->calls, walk.at->address));
        assert_ok(pc_code_walk_next(&walk));
    }
}

/* Mostly an instruction, and now and then an address that is none. */
static uint64_t any_address(struct made_up *self)
{
    const uint64_t strays[] = {0, 1, UINT64_MAX, random_u64(&self->seed)};
    if (random_below(&self->seed, 16) == 0)
        return strays[random_below(&self->seed, PC_COUNT_OF(strays))];
    return self->instructions.items[random_below(&self->seed, (uint32_t)self->instructions.count)];
}

static uint64_t any_call(struct made_up *self)
{
    if (random_below(&self->seed, 8) == 0)
        return any_address(self);
    return self->calls.items[random_below(&self->seed, (uint32_t)self->calls.count)];
}

static uint64_t any_count(struct made_up *self)
{
    return random_below(&self->seed, 40) ? random_below(&self->seed, 500) : random_u64(&self->seed);
}

static void put_context(struct made_up *self, struct profconv_sink *text)
{
    for (uint32_t left = random_below(&self->seed, 6); left > 0; left--) {
        if (self->names)
            pc_printf(text, "%s:%u", self->names[random_below(&self->seed, 3)],
                      left > 1 ? random_below(&self->seed, 3) : 0);
        else
            pc_printf(text, "0x%" PRIx64, any_call(self));
        pc_put_string(text, left > 1 ? " @ " : "");
    }
}

static void add_block(struct made_up *self, uint64_t seed, struct profconv_profile *counts)
{
    struct profconv_address_count ranges[ENTRIES];
    struct profconv_address_count branches[ENTRIES];
    PC_BUFFER(context);
    self->seed = seed;
    put_context(self, &context);
    for (size_t i = 0; i < ENTRIES; i++) {
        ranges[i].from = any_address(self);
        ranges[i].to = ranges[i].from + random_below(&self->seed, 200) - 10;
        ranges[i].count = any_count(self);
        branches[i].from = any_call(self);
        branches[i].to = any_address(self);
        branches[i].count = any_count(self);
    }
    struct profconv_address_block block = {
        sizeof block, as_string(&context), ranges, branches, ENTRIES, ENTRIES, false};
    assert_ok(profconv_address_counts_add(counts, &block));
}

static struct profconv_number any_limit(uint64_t *seed)
{
    uint32_t limit = random_below(seed, 8);
    return (struct profconv_number){.value = limit, .given = limit < 3};
}

/* The unwinder's order of contexts follows its threads, and the command takes both steps in one. */
static void check_round(const struct profconv_binary *binary, struct made_up *made_up,
                        uint64_t seed)
{
    PC_OWNED(profile) struct profconv_profile *forward = NULL;
    PC_OWNED(profile) struct profconv_profile *backward = NULL;
    assert_ok(profconv_profile_create("forward", &forward));
    assert_ok(profconv_profile_create("backward", &backward));
    for (uint64_t i = 0; i < BLOCKS; i++) {
        add_block(made_up, seed * BLOCKS + i, forward);
        add_block(made_up, seed * BLOCKS + BLOCKS - 1 - i, backward);
    }

    struct profconv_recording_options recording;
    struct profconv_refine_options refine;
    PROFCONV_INIT(recording);
    PROFCONV_INIT(refine);
    recording.absolute_addresses = true;
    recording.ignore_stacks = seed % 4 == 0;
    recording.max_context_depth = any_limit(&seed);
    recording.max_recursion_length = any_limit(&seed);
    refine.recording = &recording;
    PC_OWNED(session) struct profconv_session *one_thread =
        test_session(&(struct profconv_session_options){.threads = 1, .force = true}, NULL);
    PC_OWNED(session) struct profconv_session *four_threads =
        test_session(&(struct profconv_session_options){.threads = 4, .force = true}, NULL);
    PC_OWNED(profile) struct profconv_profile *apart = NULL;
    PC_OWNED(profile) struct profconv_profile *together = NULL;
    assert_ok(profconv_symbolize(one_thread, binary, forward, &recording, &apart));
    assert_ok(profconv_refine(one_thread, apart, binary, forward, &refine));
    assert_ok(pc_symbolize_and_refine(four_threads, binary, backward, &refine, &together));

    PC_BUFFER(expected);
    PC_BUFFER(got);
    assert_string_equal(write_as(one_thread, together, "text", &got),
                        write_as(one_thread, apart, "text", &expected));
    assert_true(got.used > 0);
}

static void check_binary(const char *path, const char *const *names)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    struct made_up made_up = {.names = names};
    assert_ok(profconv_binary_open(session, path, NULL, &binary));
    list_instructions(binary, &made_up);
    for (uint64_t seed = 1; seed <= 300; seed++)
        check_round(binary, &made_up, seed);
    free(made_up.instructions.items);
    free(made_up.calls.items);
}

TEST(line_profiles_depend_on_neither_order_nor_threads)
{
    check_binary(FIXTURES "/recordings/line", (const char *const[]){"main", "tree_size", "absent"});
}

TEST(probe_profiles_depend_on_neither_order_nor_threads)
{
    check_binary(FIXTURES "/recordings/probe", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(line_profiles_depend_on_neither_order_nor_threads),
        cmocka_unit_test(probe_profiles_depend_on_neither_order_nor_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
