/* The contextual profile: its interface, its merge, and its two forms. */
#include "model/contextual/contextual.h"

#include "support/base/limits.h"
#include "testing.h"

static struct profconv_error *add(struct profconv_profile *profile, enum profconv_node_role role,
                                  size_t parent, size_t count_count)
{
    struct profconv_contextual_node node = {
        .size = sizeof node,
        .name = "f",
        .role = role,
        .parent = parent,
        .counts = (uint64_t[]){1, 2},
        .count_count = count_count,
    };
    return profconv_contextual_add(profile, &node, NULL);
}

static struct profconv_profile *random_profile(uint64_t seed, size_t node_count)
{
    struct profconv_profile *profile = NULL;
    assert_ok(profconv_profile_create("random", &profile));
    for (size_t i = 0; i < node_count; i++) {
        uint64_t counts[30];
        for (size_t at = 0; at < PC_COUNT_OF(counts); at++)
            counts[at] = random_u64(&seed) >> random_below(&seed, 64);
        struct profconv_contextual_node parent = {.size = sizeof parent};
        struct profconv_contextual_node node = {
            .size = sizeof node,
            .guid = random_u64(&seed),
            .role = random_below(&seed, 4) ? PROFCONV_NODE_ROOT : PROFCONV_NODE_FLAT,
            .parent = random_below(&seed, (uint32_t)i + 1),
            .call_site = random_below(&seed, 4),
            .counts = counts,
            .count_count = 1 + random_below(&seed, PC_COUNT_OF(counts)),
            .root_entries = random_below(&seed, 9),
        };
        if (profconv_contextual_node_at(profile, node.parent, &parent) &&
            parent.role <= PROFCONV_NODE_CALLEE)
            node.role = parent.role == PROFCONV_NODE_ROOT && node.role == PROFCONV_NODE_FLAT
                            ? PROFCONV_NODE_UNHANDLED
                            : PROFCONV_NODE_CALLEE;
        size_t added = 0;
        size_t found = 0;
        assert_ok(profconv_contextual_add(profile, &node, &added));
        assert_true(profconv_contextual_find(profile, &node, &found));
        assert_int_equal(found, added);
    }
    return profile;
}

static void check_round_trip(const struct profconv_profile *profile)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_BUFFER(expected);
    PC_BUFFER(file);
    PC_OWNED(profile) struct profconv_profile *parsed =
        read_string(session, write_as(session, profile, "ctxprof-yaml", &expected));
    PC_OWNED(profile) struct profconv_profile *decoded = NULL;
    (void)write_as(session, parsed, "ctxprof", &file);
    assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &decoded));
    assert_int_equal(profconv_contextual_node_count(decoded),
                     profconv_contextual_node_count(profile));
    assert_string_equal(write_as(session, decoded, "ctxprof-yaml", &file), expected.bytes);
}

TEST(random_profiles_survive_both_forms)
{
    for (uint64_t seed = 1; seed < 300; seed += 11) {
        PC_OWNED(profile) struct profconv_profile *profile = random_profile(seed, seed);
        check_round_trip(profile);
    }
}

TEST(damaged_bitstreams_are_refused_or_stay_sound)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = random_profile(3, 8);
    PC_BUFFER(file);
    (void)write_as(session, profile, "ctxprof", &file);
    for (size_t size = 4; size < file.used; size++)
        assert_fails(MALFORMED, "truncated",
                     read_bytes(session, (struct pc_text){file.bytes, size}, NULL, &profile));
    size_t refused = 0;
    for (size_t bit = 32; bit < file.used * 8; bit++) {
        PC_BUFFER(damaged);
        PC_OWNED(profile) struct profconv_profile *read = NULL;
        pc_put_buffer(&damaged, &file);
        ((uint8_t *)damaged.bytes)[bit / 8] ^= (uint8_t)(1 << bit % 8);
        PC_OWNED(error) struct profconv_error *error =
            read_bytes(session, pc_buffer_text(&damaged), NULL, &read);
        refused += error != NULL;
        if (!error && bit % 64 == 0)
            check_round_trip(read);
    }
    assert_true(refused > file.used);
}

TEST(nesting_is_bounded)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    PC_OWNED(profile) struct profconv_profile *decoded = NULL;
    PC_BUFFER(file);
    assert_ok(profconv_profile_create("deep", &profile));
    assert_ok(add(profile, PROFCONV_NODE_ROOT, 0, 1));
    for (size_t parent = 0; parent + 1 < PC_MAX_NESTING; parent++)
        assert_ok(add(profile, PROFCONV_NODE_CALLEE, parent, 1));
    assert_fails(LIMIT, "deeper", add(profile, PROFCONV_NODE_CALLEE, PC_MAX_NESTING - 1, 1));
    (void)write_as(session, profile, "ctxprof", &file);
    assert_ok(read_bytes(session, pc_buffer_text(&file), NULL, &decoded));
    assert_int_equal(profconv_contextual_node_count(decoded), PC_MAX_NESTING);
    struct profconv_write_options as_yaml = {.size = sizeof as_yaml, .text = true};
    assert_fails(LIMIT, "in YAML", profconv_profile_write(session, profile, &as_yaml, &file));
}

TEST(a_refused_merge_changes_nothing)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(profile) struct profconv_profile *into = NULL;
    PC_OWNED(profile) struct profconv_profile *from = NULL;
    assert_ok(profconv_profile_create("into", &into));
    assert_ok(profconv_profile_create("from", &from));
    assert_ok(add(into, PROFCONV_NODE_ROOT, 0, 1));
    assert_ok(add(from, PROFCONV_NODE_ROOT, 0, 1));
    assert_ok(add(into, PROFCONV_NODE_CALLEE, 0, 1));
    assert_ok(add(from, PROFCONV_NODE_CALLEE, 0, 2));
    assert_fails(MISMATCH, "one build", profconv_profile_merge(session, into, from, 1));
    assert_int_equal(into->contextual->nodes.items[0].counts[0], 1);
    assert_fails(USAGE, "parent", add(into, PROFCONV_NODE_UNHANDLED, 1, 1));
    assert_fails(USAGE, "parent", add(into, PROFCONV_NODE_CALLEE, 2, 1));
}

TEST(additions_that_saturate_are_heard_of_when_the_profile_is_written)
{
    static const char *const formats[] = {"ctxprof", "ctxprof-yaml"};
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    struct profconv_contextual_node node = {
        .size = sizeof node, .guid = 1, .counts = &(uint64_t){UINT64_MAX}, .count_count = 1};
    assert_ok(profconv_profile_create("built", &profile));
    assert_ok(profconv_contextual_add(profile, &node, NULL));
    assert_ok(profconv_contextual_add(profile, &node, NULL));
    for (size_t i = 0; i < PC_COUNT_OF(formats); i++) {
        PC_BUFFER(messages);
        PC_BUFFER(file);
        PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
        (void)write_as(session, profile, formats[i], &file);
        assert_non_null(strstr(as_string(&messages), "overflowed"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_profiles_survive_both_forms),
        cmocka_unit_test(damaged_bitstreams_are_refused_or_stay_sound),
        cmocka_unit_test(nesting_is_bounded),
        cmocka_unit_test(a_refused_merge_changes_nothing),
        cmocka_unit_test(additions_that_saturate_are_heard_of_when_the_profile_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
