/* The descriptor of code counts. */
#include "model/code_counts/code_counts.h"

#include "model/saturation.h"
#include "support/text/name_filter.h"

static bool is_empty(const struct profconv_profile *profile)
{
    return profile->code_counts->table.count == 0;
}

static struct profconv_error *merge(const struct profconv_session *session,
                                    struct profconv_profile *into,
                                    const struct profconv_profile *from, uint64_t weight)
{
    struct pc_code_counts *sum = into->code_counts;
    const struct pc_code_counts *added = from->code_counts;
    if (is_empty(from))
        return NULL;
    PC_TRY(pc_check_cancelled(session));
    if (sum->binary && added->binary && sum->binary != added->binary)
        return pc_error(MISMATCH, "offsets in the code of two binaries do not add up");
    PC_TRY(pc_code_counts_take_form(sum, added->form));
    sum->binary = added->binary ? added->binary : sum->binary;
    PC_FREED pc_name *ids = NULL;
    PC_TRY(pc_names_import_all(&sum->names, &added->names, &ids));
    sum->has_saturated = false;
    for (size_t i = 0; i < added->table.count; i++) {
        struct pc_code_count count = added->table.items[i];
        count.key.from.name = ids[count.key.from.name];
        count.key.to.name = ids[count.key.to.name];
        PC_TRY(pc_code_counts_add(sum, count, weight));
    }
    if (sum->has_saturated)
        pc_warn_of_saturation(session, from->name);
    return NULL;
}

static struct profconv_name symbol_at(const void *names, size_t index, struct profconv_sink *buffer)
{
    struct pc_text symbol = pc_code_symbol(pc_name_text(names, (pc_name)index));
    pc_put_text(buffer, symbol);
    pc_put_char(buffer, '\0');
    return (struct profconv_name){buffer->failed ? "" : buffer->bytes,
                                  buffer->failed ? 0 : symbol.length, 0};
}

static bool passes(struct pc_code_location location, const uint8_t *verdicts)
{
    return location.is_symbol && pc_passes(verdicts[location.name]);
}

/* A call between a function that stays and one that goes still tells of the first, so the other end
 * becomes unknown. */
static struct profconv_error *filter_functions(const struct profconv_session *session,
                                               struct profconv_profile *profile,
                                               const struct pc_name_filter *filter)
{
    struct pc_code_counts *counts = profile->code_counts;
    struct pc_code_location unknown;
    PC_FREED uint8_t *verdicts = NULL;
    PC_TRY(pc_unknown_location(counts, &unknown));
    PC_TRY(pc_filter_list(session, filter, pc_names_count(&counts->names), symbol_at,
                          &counts->names, &verdicts));

    PC_CLEANUP(pc_code_table_deinit) struct pc_code_table all = counts->table;
    counts->table = (struct pc_code_table){0};
    for (size_t i = 0; i < all.count; i++) {
        struct pc_code_count count = all.items[i];
        bool is_branch = count.key.event == PROFCONV_CODE_BRANCH;
        bool keeps_source = passes(count.key.from, verdicts);
        bool keeps_target = is_branch && passes(count.key.to, verdicts);
        if (!keeps_source)
            count.key.from = unknown;
        if (is_branch && !keeps_target)
            count.key.to = unknown;
        if (keeps_source || keeps_target)
            PC_TRY(pc_code_counts_add(counts, count, 1));
    }
    return NULL;
}

const struct pc_kind pc_kind_code_counts = {
    .name = "machine code profile",
    .merge = merge,
    .is_empty = is_empty,
    .filter = filter_functions,
};
