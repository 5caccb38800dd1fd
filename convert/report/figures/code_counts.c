#include "report/figures/code_counts.h"

#include "report/figures/name_search.h"

void pc_code_figures_deinit(struct pc_code_figures *figures)
{
    free(figures->by_name);
    free(figures->listed.items);
}

static void add_count(struct pc_code_figures *figures, const struct pc_code_count *count)
{
    struct pc_code_function *source = &figures->by_name[count->key.from.name];
    struct pc_code_function *target = &figures->by_name[count->key.to.name];
    if (count->key.event == PROFCONV_CODE_ACCESS) {
        pc_add_count(&figures->accesses, count->count);
        return;
    }
    pc_add_count(&figures->total, count->count);
    pc_add_count(&figures->mispredicted, count->mispredicted);
    pc_add_count(&source->total, count->count);
    pc_add_count(&source->mispredicted, count->mispredicted);
    if (count->key.event == PROFCONV_CODE_BRANCH && count->key.to.offset == 0)
        pc_add_count(&target->entries, count->count);
    source->is_listed |= count->key.from.is_symbol;
    target->is_listed |= count->key.to.is_symbol;
}

static int hottest_first(const void *a, const void *b, void *names)
{
    const struct pc_code_function *first = a;
    const struct pc_code_function *second = b;
    int order = PC_COMPARE(second->total, first->total);
    return order ? order : pc_name_compare(names, first->name, second->name);
}

/* A pattern may mean a name with or without what tells local symbols apart. */
static struct profconv_error *keep_matches(struct pc_code_figures *figures,
                                           const struct profconv_session *session,
                                           const char *pattern)
{
    const struct pc_names *names = &figures->counts->names;
    PC_CLEANUP(pc_names_deinit) struct pc_names spellings = {0};
    PC_FREED pc_name *whole = NULL;
    PC_FREED pc_name *symbols = NULL;
    PC_FREED uint8_t *matches = NULL;
    PC_TRY(pc_names_import_all(&spellings, names, &whole));
    PC_TRY(pc_new(&symbols, pc_names_count(names)));
    for (pc_name i = 0; i < pc_names_count(names); i++)
        PC_TRY(pc_names_intern(&spellings, pc_code_symbol(pc_name_text(names, i)), &symbols[i]));
    PC_TRY(pc_search_names(session, &spellings, pattern, &matches));
    for (pc_name i = 0; i < pc_names_count(names); i++)
        figures->by_name[i].is_listed &=
            matches[whole[i]] != PC_NO_MATCH || matches[symbols[i]] != PC_NO_MATCH;
    return NULL;
}

struct profconv_error *pc_code_figures_init(struct pc_code_figures *figures,
                                            const struct profconv_session *session,
                                            const struct profconv_profile *profile,
                                            const char *pattern)
{
    const struct pc_code_counts *counts = figures->counts = profile->code_counts;
    size_t name_count = pc_names_count(&counts->names);
    PC_TRY(pc_new(&figures->by_name, name_count));
    for (size_t i = 0; i < counts->table.count; i++)
        add_count(figures, &counts->table.items[i]);
    for (pc_name i = 0; i < name_count; i++) {
        figures->by_name[i].name = i;
        figures->functions += figures->by_name[i].is_listed;
    }
    if (pattern)
        PC_TRY(keep_matches(figures, session, pattern));
    for (pc_name i = 0; i < name_count; i++) {
        if (figures->by_name[i].is_listed)
            PC_TRY(pc_vector_push(&figures->listed, figures->by_name[i]));
    }
    if (pattern && figures->listed.count == 0)
        return pc_nothing_matches(&counts->names, pattern, profile->name);
    pc_sort(figures->listed.items, figures->listed.count, sizeof *figures->listed.items,
            hottest_first, pc_unconst(&counts->names));
    return NULL;
}

struct profconv_error *pc_code_as_counters(const struct profconv_session *session,
                                           const struct pc_code_counts *counts,
                                           struct pc_counters *into)
{
    for (size_t i = 0; i < counts->table.count; i++) {
        struct pc_code_key key = counts->table.items[i].key;
        if (key.event == PROFCONV_CODE_ACCESS || !key.from.is_symbol)
            continue;
        uint64_t edge[] = {key.event, key.from.offset, pc_name_guid(&counts->names, key.to.name),
                           key.to.offset};
        struct pc_counter_record record = {
            .key = {pc_name_guid(&counts->names, key.from.name), pc_hash_bytes(edge, sizeof edge)},
            .name = pc_name_text(&counts->names, key.from.name),
            .count_count = 1,
        };
        PC_TRY(pc_arena_new(&into->arena, &record.counts, 1));
        record.counts[0] = pc_min(counts->table.items[i].count, PC_MAX_COUNT);
        PC_TRY(pc_vector_push(&into->records, record));
    }
    return pc_counters_settle(session, into);
}
