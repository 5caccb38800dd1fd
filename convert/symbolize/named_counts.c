#include "symbolize/named_counts.h"

#include "support/io/files.h"
#include "support/io/sink.h"

enum { MOST_PATHS_LISTED = 5 };

static bool has_build_id(const struct pc_counted_binary *counted)
{
    static const uint8_t none[sizeof counted->build_id];
    return memcmp(counted->build_id, none, sizeof none) != 0;
}

static struct profconv_error *add_rebased(struct pc_pair_counts *into,
                                          const struct pc_pair_counts *from, uint64_t first_segment,
                                          uint64_t base)
{
    for (size_t i = 0; i < from->count; i++) {
        struct pc_address_pair pair = from->items[i].key;
        pair.from += first_segment - base;
        pair.to = (pair.to ? pair.to + first_segment : PC_EXTERNAL_ADDRESS) - base;
        PC_TRY(pc_count_pair(into, pair, from->items[i].count));
    }
    return NULL;
}

static struct profconv_error *add_counts(const struct profconv_session *session,
                                         struct pc_address_counts *sum,
                                         const struct pc_address_counts *counts,
                                         const struct profconv_binary *binary, uint64_t base)
{
    uint64_t first_segment = pc_binary_layout(binary)->segments[0].address;
    PC_OWNED(address_counts) struct pc_address_counts *rebased = NULL;
    PC_TRY(pc_address_counts_create(&rebased));
    rebased->form = counts->form;
    PC_TRY(add_rebased(&rebased->ranges, &counts->ranges, first_segment, base));
    PC_TRY(add_rebased(&rebased->branches, &counts->branches, first_segment, base));
    return pc_address_counts_merge(session, sum, rebased, 1);
}

static struct profconv_error *refuse_binary(const struct pc_address_counts *counts,
                                            const char *path)
{
    PC_BUFFER(list);
    for (size_t i = 0; i < pc_min(counts->by_binary.count, MOST_PATHS_LISTED); i++) {
        pc_put_string(&list, i ? ", " : "");
        pc_put_text(&list, pc_counted_binary_at(counts, i).path);
    }
    pc_put_string(&list, counts->by_binary.count > MOST_PATHS_LISTED ? " and others" : "");
    pc_put_char(&list, '\0');
    PC_TRY(pc_sink_check(&list));
    return pc_error(MISMATCH, "it has no counts of %s; give the unstripped build of %s", path,
                    list.bytes);
}

enum match { NO_MATCH, SAME_NAME, SAME_BUILD_ID };

static enum match match_of(const struct pc_address_counts *counts, size_t index,
                           const struct profconv_binary *binary)
{
    struct pc_counted_binary counted = pc_counted_binary_at(counts, index);
    if (has_build_id(&counted) &&
        pc_binary_has_build_id(binary, counted.build_id, sizeof counted.build_id))
        return SAME_BUILD_ID;
    bool is_named =
        strcmp(pc_base_name(counted.path.bytes), pc_base_name(profconv_binary_path(binary))) == 0;
    return is_named || counts->by_binary.count == 1 ? SAME_NAME : NO_MATCH;
}

struct profconv_error *pc_counts_of_binary(const struct profconv_session *session,
                                           const struct profconv_profile *profile,
                                           const struct profconv_binary *binary,
                                           const struct profconv_recording_options *options,
                                           struct pc_binary_counts *ret)
{
    struct profconv_recording_options full;
    PC_TRY(pc_copy_options(&full, options));
    PC_TRY(pc_profile_require(profile, PROFCONV_ADDRESS_COUNTS));
    const struct pc_address_counts *counts = ret->counts = profile->address_counts;
    ret->base = pc_address_base(binary, &full);
    if (counts->form != PC_BY_BINARY)
        return NULL;

    const char *path = profconv_binary_path(binary);
    enum match best = NO_MATCH;
    for (size_t i = 0; i < counts->by_binary.count; i++) {
        enum match match = match_of(counts, i, binary);
        best = match > best ? match : best;
    }
    if (best == NO_MATCH)
        return pc_error_in_file(refuse_binary(counts, path), profile->name);

    PC_TRY(pc_address_counts_create(&ret->chosen));
    ret->counts = ret->chosen;
    for (size_t i = 0; i < counts->by_binary.count; i++) {
        struct pc_counted_binary counted = pc_counted_binary_at(counts, i);
        if (match_of(counts, i, binary) != best)
            continue;
        if (best == SAME_NAME && has_build_id(&counted)) {
            struct profconv_error *refusal =
                pc_error(MISMATCH,
                         "%s lacks the build ID of the recorded %s; give the binary that was "
                         "recorded, or use `session.force`",
                         path, counted.path.bytes);
            PC_TRY(pc_unless_forced(session, pc_error_in_file(refusal, profile->name)));
        }
        PC_TRY(add_counts(session, ret->chosen, counts->by_binary.items[i], binary, ret->base));
    }
    return NULL;
}

void pc_binary_counts_deinit(struct pc_binary_counts *self)
{
    if (self->chosen)
        pc_address_counts_destroy(self->chosen);
}
