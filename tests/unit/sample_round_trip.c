/* Random profiles through the registered sample formats, built and walked by the public interface.
 */
#include "testing.h"

#include "support/base/table.h"

#include <profconv/samples.h>
#include <stdio.h>

enum held {
    NAMES = 1 << 0, /* and not only their GUIDs */
    VTABLES = 1 << 1,
    METADATA = 1 << 2, /* with contexts and probes */
    FLAGS = 1 << 3,    /* with the symbol list */
    EVERYTHING = NAMES | VTABLES | METADATA | FLAGS,
};

static unsigned held_by(const struct profconv_write_options *options)
{
    if (strcmp(options->format, "text") == 0)
        return NAMES | VTABLES | METADATA;
    if (strcmp(options->format, "binary") == 0)
        return NAMES;
    if (strcmp(options->format, "compbinary") == 0)
        return 0;
    /* A new format fails here until it says what it holds. */
    assert_string_equal(options->format, "extbinary");
    return options->md5_names ? EVERYTHING & ~NAMES : EVERYTHING;
}

struct maker {
    uint64_t random;
    unsigned traits;
    uint32_t name_count;
    bool has_guids;         /* in the place of all names */
    bool has_hostile_names; /* made of what the formats use as punctuation */
    struct profconv_samples_builder *builder;
    char text[96];
};

static struct profconv_name random_name(struct maker *maker)
{
    static const char *const stems[] = {"f", "ns::g(int, char const*)", "größe", "a.c:h.__uniq.7",
                                        "_ZNSt6vectorIiSaIiEE17_M_realloc_insertIJRKiEEEv"};
    static const struct pc_text pieces[] = {
        {"a", 1},
        {"1", 1},
        {" ", 1},
        {":", 1},
        {" @ ", 3},
        {"[", 1},
        {"]", 1},
        {"#", 1},
        {"!", 1},
        {":2", 2},
        {"\t", 1},
        {"\r", 1},
        {"\n", 1},
        {"", 1},
        {".", 1},
        {"@", 1},
        {"vtables", 7},
        {"99999999999", 11},
        {PC_BYTE_ORDER_MARK, 3},
    };
    char *end = maker->text;
    uint32_t number = random_below(&maker->random, maker->name_count);
    if (maker->has_guids)
        return profconv_name_of_guid(number % 4 ? pc_hash_u64(number) : number);
    if (!maker->has_hostile_names || random_below(&maker->random, 4)) {
        end += sprintf(end, "%s_%" PRIu32, stems[number % PC_COUNT_OF(stems)], number);
    } else {
        for (uint32_t count = random_below(&maker->random, 5); count; count--) {
            struct pc_text piece = pieces[random_below(&maker->random, PC_COUNT_OF(pieces))];
            end = mempcpy(end, piece.bytes, piece.length);
        }
    }
    return (struct profconv_name){maker->text, (size_t)(end - maker->text), 0};
}

static uint64_t random_count(struct maker *maker)
{
    uint64_t bits = random_u64(&maker->random);
    return bits >> random_below(&maker->random, 64);
}

static struct profconv_location random_location(struct maker *maker)
{
    static const struct profconv_location rare[] = {{65535, 0}, {0, UINT32_MAX}};
    uint32_t choice = random_below(&maker->random, 26);
    return choice < 24 ? (struct profconv_location){choice / 3, choice % 3} : rare[choice - 24];
}

static struct profconv_target random_target(struct maker *maker)
{
    struct profconv_target target = {.location = random_location(maker)};
    target.name = random_name(maker);
    target.count = random_count(maker);
    return target;
}

static void add_function(struct maker *maker, profconv_function_id caller, unsigned depth)
{
    struct profconv_samples_builder *builder = maker->builder;
    uint64_t *random = &maker->random;
    profconv_function_id id = 0;
    struct profconv_target site = random_target(maker);
    assert_ok(profconv_samples_builder_enter(builder, caller, site.location, site.name, &id));
    for (uint32_t i = random_below(random, 5); i; i--) {
        struct profconv_line line = {.location = random_location(maker)};
        line.count = random_count(maker);
        assert_ok(profconv_samples_builder_add_line(builder, id, line));
    }
    for (uint32_t i = random_below(random, 4); i; i--)
        assert_ok(profconv_samples_builder_add_target(builder, id, random_target(maker)));
    for (uint32_t i = random_below(random, 3); i; i--)
        assert_ok(profconv_samples_builder_add_vtable(builder, id, random_target(maker)));
    if (depth == 0 || maker->traits & PROFCONV_HAS_CONTEXTS)
        assert_ok(profconv_samples_builder_add_head(builder, id, random_count(maker)));
    uint64_t checksum = maker->traits & PROFCONV_PROBE_BASED ? random_count(maker) : 0;
    assert_ok(
        profconv_samples_builder_set_metadata(builder, id, checksum, random_below(random, 8)));
    for (uint32_t i = depth < 3 ? random_below(random, 3) : 0; i; i--)
        add_function(maker, id, depth + 1);
}

static struct profconv_profile *random_profile(struct maker maker, uint32_t function_count)
{
    struct profconv_profile *profile = NULL;
    maker.name_count = 12 * function_count;
    assert_ok(profconv_samples_builder_create(maker.traits, &maker.builder));
    for (uint32_t i = 0; i < function_count; i++)
        add_function(&maker, PROFCONV_NO_CALLER, 0);
    if (random_below(&maker.random, 2))
        assert_ok(profconv_samples_builder_add_symbol(maker.builder, "never_sampled"));
    assert_ok(profconv_profile_create("random", &profile));
    assert_ok(profconv_samples_builder_finish(maker.builder, profile));
    profconv_samples_builder_destroy(maker.builder);
    return profile;
}

/* A digest of a profile is a sum over its parts, so their order does not count. */

static uint64_t digest_place(uint64_t digest, struct profconv_location location,
                             struct profconv_name name, unsigned held)
{
    digest = pc_hash_pair(pc_hash_pair(digest, location.line), location.discriminator);
    return pc_hash_pair(pc_hash_pair(digest, name.guid), held & NAMES && name.text);
}

static uint64_t digest_function(const struct profconv_profile *profile,
                                const struct profconv_function *function, unsigned held)
{
    uint64_t digest =
        pc_hash_pair(profconv_function_total(function), profconv_function_head(function));
    if (held & METADATA)
        digest += pc_hash_pair(profconv_function_checksum(function),
                               profconv_function_attributes(function));
    struct profconv_line line;
    struct profconv_target target;
    const struct profconv_function *inlinee = NULL;
    for (size_t i = 0; profconv_function_line(function, i, &line); i++)
        digest += digest_place(~line.count, line.location, profconv_name_of_guid(1), held);
    for (size_t i = 0; profconv_function_target(profile, function, i, &target); i++)
        digest += digest_place(target.count, target.location, target.name, held);
    for (size_t i = 0; held & VTABLES && profconv_function_vtable(profile, function, i, &target);
         i++)
        digest += digest_place(~target.count, target.location, target.name, held);
    for (size_t i = 0; (inlinee = profconv_function_inlinee(function, i)); i++)
        digest += digest_place(digest_function(profile, inlinee, held),
                               profconv_function_call_site(inlinee),
                               profconv_function_name(profile, inlinee), held);
    return digest;
}

static uint64_t digest_profile(const struct profconv_profile *profile, unsigned held)
{
    unsigned traits =
        held & METADATA ? PROFCONV_HAS_CONTEXTS | PROFCONV_PROBE_BASED | PROFCONV_PRE_INLINED : 0;
    uint64_t digest = profconv_samples_traits(profile) & (held & FLAGS ? ~0U : traits);
    struct profconv_name symbol;
    for (size_t i = 0; held & FLAGS && profconv_samples_symbol(profile, i, &symbol); i++)
        digest += symbol.guid;
    for (size_t i = 0; i < profconv_samples_count(profile); i++) {
        struct profconv_frame frames[4];
        uint64_t part = digest_function(profile, profconv_samples_at(profile, i), held);
        size_t depth = profconv_samples_context(profile, i, frames, PC_COUNT_OF(frames));
        for (size_t j = 0; j < depth; j++)
            part = digest_place(part, frames[j].call_site, frames[j].name, held);
        digest += part;
    }
    return digest;
}

/* False past the last format that both writes and reads samples. */
static bool sample_format(const struct profconv_session *session, size_t index,
                          struct profconv_write_options *ret)
{
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        /* gcov restates a profile for its compiler, and has tests of its own. */
        if (format->kinds == PROFCONV_SAMPLES && format->read && format->write &&
            strcmp(format->name, "gcov") != 0 && index-- == 0)
            break;
    }
    *ret = (struct profconv_write_options){.size = sizeof *ret,
                                           .format = format ? format->name : NULL};
    return format != NULL;
}

/* Writes the profile, and reads it back without being told the format. NULL if the format refuses.
 */
static struct profconv_profile *through(const struct profconv_session *session,
                                        const struct profconv_profile *profile,
                                        const struct profconv_write_options *options,
                                        struct profconv_sink *file)
{
    file->used = 0;
    PC_OWNED(error) struct profconv_error *error =
        profconv_profile_write(session, profile, options, file);
    if (error) {
        assert_int_equal(profconv_error_code(error), PROFCONV_ERROR_UNSUPPORTED);
        assert_int_equal(file->used, 0);
        return NULL;
    }
    struct profconv_profile *copy = NULL;
    assert_ok(read_bytes(session, pc_buffer_text(file), NULL, &copy));
    assert_string_equal(profconv_profile_format(copy)->name, options->format);
    return copy;
}

/* Varies the options, and checks that the format refuses just what it cannot hold. */
static struct profconv_profile *convert(const struct profconv_session *session,
                                        const struct profconv_profile *profile,
                                        struct profconv_write_options *options, uint64_t *random)
{
    PC_BUFFER(file);
    unsigned traits = profconv_samples_traits(profile);
    options->md5_names = random_below(random, 3) == 0;
    options->compress = random_below(random, 3) == 0;
    options->split_layout = random_below(random, 3) == 0 && !(traits & PROFCONV_HAS_CONTEXTS);
    struct profconv_profile *copy = through(session, profile, options, &file);
    bool fits =
        held_by(options) & METADATA || !(traits & (PROFCONV_HAS_CONTEXTS | PROFCONV_PROBE_BASED));
    assert_int_equal(copy != NULL, fits);
    return copy;
}

TEST(every_pair_of_formats_keeps_what_both_hold)
{
    for (uint64_t seed = 0; seed < 64; seed++) {
        uint64_t random = seed;
        struct profconv_session_options threads = {.threads = 1 + (uint32_t)seed % 3};
        PC_OWNED(session) struct profconv_session *session = test_session(&threads, NULL);
        struct maker maker = {.random = seed,
                              .traits = (unsigned)seed % 32 & ~(unsigned)PROFCONV_PRE_INLINED,
                              .has_guids = seed % 5 == 0};
        PC_OWNED(profile) struct profconv_profile *profile =
            random_profile(maker, 1 + (uint32_t)seed % 7);
        struct profconv_write_options first;
        struct profconv_write_options second;
        for (size_t i = 0; sample_format(session, i, &first); i++) {
            PC_OWNED(profile) struct profconv_profile *once =
                convert(session, profile, &first, &random);
            for (size_t j = 0; once && sample_format(session, j, &second); j++) {
                PC_OWNED(profile) struct profconv_profile *twice =
                    convert(session, once, &second, &random);
                unsigned held = held_by(&first) & held_by(&second);
                if (twice && digest_profile(twice, held) != digest_profile(profile, held))
                    fail_msg("seed %" PRIu64 ": %s, then %s", seed, first.format, second.format);
            }
        }
    }
}

TEST(a_hostile_name_is_refused_or_reads_back)
{
    PC_OWNED(session) struct profconv_session *session =
        test_session(&(struct profconv_session_options){.threads = 1}, NULL);
    PC_BUFFER(file);
    size_t outcomes[2] = {0};
    for (uint64_t seed = 0; seed < 4000; seed++) {
        struct maker maker = {.random = seed,
                              .traits = seed % 2 ? PROFCONV_HAS_CONTEXTS : 0,
                              .has_hostile_names = true};
        PC_OWNED(profile) struct profconv_profile *profile = random_profile(maker, 1);
        struct profconv_write_options options;
        for (size_t i = 0; sample_format(session, i, &options); i++) {
            PC_OWNED(profile) struct profconv_profile *copy =
                through(session, profile, &options, &file);
            unsigned held = held_by(&options);
            outcomes[copy != NULL]++;
            if (copy && digest_profile(copy, held) != digest_profile(profile, held))
                fail_msg("seed %" PRIu64 ": %s", seed, options.format);
        }
    }
    assert_true(outcomes[0] > 1000 && outcomes[1] > 1000);
}

TEST(a_large_file_is_the_same_at_any_thread_count)
{
    static const unsigned traits[] = {0, PROFCONV_HAS_CONTEXTS | PROFCONV_PROBE_BASED};
    PC_OWNED(session) struct profconv_session *one =
        test_session(&(struct profconv_session_options){.threads = 1}, NULL);
    PC_OWNED(session) struct profconv_session *five =
        test_session(&(struct profconv_session_options){.threads = 5}, NULL);
    PC_BUFFER(first);
    PC_BUFFER(second);
    for (size_t t = 0; t < PC_COUNT_OF(traits); t++) {
        PC_OWNED(profile) struct profconv_profile *profile =
            random_profile((struct maker){.traits = traits[t]}, 3000);
        struct profconv_write_options options;
        for (size_t i = 0; sample_format(one, i, &options); i++) {
            PC_OWNED(profile) struct profconv_profile *by_one =
                through(one, profile, &options, &first);
            PC_OWNED(profile) struct profconv_profile *by_five =
                through(five, profile, &options, &second);
            assert_true(pc_text_equal(pc_buffer_text(&first), pc_buffer_text(&second)));
            if (!by_five)
                continue;
            unsigned held = held_by(&options);
            assert_int_equal(digest_profile(by_one, held), digest_profile(profile, held));
            assert_int_equal(digest_profile(by_five, held), digest_profile(profile, held));
        }
    }
}

TEST(a_merge_is_the_profile_of_all_that_was_added)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_BUFFER(text);
    for (uint64_t seed = 0; seed < 40; seed++) {
        PC_OWNED(profile) struct profconv_profile *sum = NULL;
        PC_BUFFER(joined);
        assert_ok(profconv_profile_create("sum", &sum));
        for (uint64_t i = 0; i < 12; i++) {
            struct maker maker = {.random = seed * 100 + i,
                                  .traits = seed % 2 ? PROFCONV_HAS_CONTEXTS : 0};
            PC_OWNED(profile) struct profconv_profile *part = random_profile(maker, 2);
            assert_ok(profconv_profile_merge(session, sum, part, 1 + i % 2));
            for (uint64_t times = 0; times <= i % 2; times++)
                pc_put_string(&joined, write_as(session, part, "text", &text));
        }
        PC_OWNED(profile) struct profconv_profile *read = read_string(session, as_string(&joined));
        assert_int_equal(digest_profile(sum, NAMES | VTABLES),
                         digest_profile(read, NAMES | VTABLES));
    }
}

TEST(a_cut_binary_file_is_truncated)
{
    enum { MAGIC_SIZE = 9 };
    PC_OWNED(session) struct profconv_session *session =
        test_session(&(struct profconv_session_options){.threads = 1}, NULL);
    PC_OWNED(profile) struct profconv_profile *profile =
        random_profile((struct maker){.random = 3}, 3);
    PC_BUFFER(file);
    struct profconv_write_options options;
    for (size_t i = 0; sample_format(session, i, &options); i++) {
        if (profconv_format_find(session, options.format)->flags & PROFCONV_FORMAT_TEXT)
            continue;
        write_as(session, profile, options.format, &file);
        struct profconv_profile *cut = NULL;
        for (size_t size = MAGIC_SIZE; size < file.used; size++)
            assert_fails(MALFORMED, "truncated",
                         read_bytes(session, (struct pc_text){file.bytes, size}, NULL, &cut));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_of_formats_keeps_what_both_hold),
        cmocka_unit_test(a_hostile_name_is_refused_or_reads_back),
        cmocka_unit_test(a_large_file_is_the_same_at_any_thread_count),
        cmocka_unit_test(a_merge_is_the_profile_of_all_that_was_added),
        cmocka_unit_test(a_cut_binary_file_is_truncated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
