#include "cover/join.h"

#include "cover/mappings.h"
#include "model/coverage/record.h"
#include "support/base/workers.h"
#include "support/io/sink.h"

enum { NAMES_IN_A_WARNING = 10, RECORDS_AHEAD = 16, BYTES_AHEAD = 2048 };

enum fate { KEPT, PASSED_OVER, MISMATCHED };

struct verdict {
    uint64_t identity; /* of its name and its list of paths */
    enum fate fate;
    bool has_other_paths;
};

struct joining {
    struct pc_covering *covering;
    struct verdict *verdicts;
};

void pc_name_left_out(const struct pc_covering *covering, const struct pc_text *names, size_t count,
                      const char *reason)
{
    if (count == 0)
        return;
    PC_BUFFER(list);
    for (size_t i = 0; i < pc_min(count, NAMES_IN_A_WARNING); i++)
        pc_printf(&list, "%s%s", i ? ", " : "", names[i].bytes);
    if (count > NAMES_IN_A_WARNING)
        pc_printf(&list, " and %zu more, which `session.details` lists",
                  count - NAMES_IN_A_WARNING);
    pc_warn(covering->session, "%zu function%s left out, since %s: %.*s", count,
            count == 1 ? " is" : "s are", reason, (int)list.used, pc_buffer_text(&list).bytes);
    for (size_t i = NAMES_IN_A_WARNING; i < count; i++)
        pc_detail(covering->session, "left out %s", names[i].bytes);
}

static struct profconv_error *read_section(struct pc_covering *covering, uint32_t index)
{
    struct pc_coverage *coverage = covering->coverage;
    struct pc_cursor section = coverage->sections.items[index];
    const struct pc_map_entry *table = NULL;
    while (pc_find_next_entry(&section)) {
        struct pc_mapping_record record = {.section = index};
        uint64_t table_hash = 0;
        for (size_t ahead = BYTES_AHEAD; ahead < BYTES_AHEAD + 192; ahead += 64)
            pc_prefetch(section.at + pc_min(ahead, pc_cursor_left(&section)));
        PC_TRY(pc_read_u64(&section, &record.guid));
        PC_TRY(pc_read_u32(&section, &record.size));
        PC_TRY(pc_read_u64(&section, &record.hash));
        PC_TRY(pc_read_u64(&section, &table_hash));
        if (!table || table->key != table_hash)
            table = pc_map_find(&covering->table_of_hash, table_hash);
        if (!table)
            return pc_cursor_error(&section, MALFORMED,
                                   "damaged coverage mapping: a function has no table of files");
        record.table = (uint32_t)table->value;
        PC_TRY(pc_read_bytes(&section, record.size, &record.bytes));
        PC_TRY(pc_vector_push(&coverage->records, record));
    }
    return coverage->records.count < INT32_MAX ? NULL : pc_error(LIMIT, "too many functions");
}

static struct profconv_error *is_placeholder(const struct pc_coverage *coverage,
                                             const struct pc_mapping_record *record, bool *ret)
{
    PC_FREED pc_path_list paths = {0};
    *ret = false;
    return record->hash ? NULL : pc_record_paths(coverage, record, &paths, ret);
}

static struct profconv_error *prefer_real(const struct pc_coverage *coverage,
                                          struct pc_mapping_record *kept,
                                          const struct pc_mapping_record *later)
{
    bool kept_is_placeholder = false;
    bool later_is_placeholder = false;
    PC_TRY(is_placeholder(coverage, kept, &kept_is_placeholder));
    PC_TRY(is_placeholder(coverage, later, &later_is_placeholder));
    if (kept_is_placeholder && !later_is_placeholder)
        *kept = *later;
    return NULL;
}

/* Of the records of one object from `first` on, each name keeps one. A GUID is a hash already. */
static struct profconv_error *drop_repeats(struct pc_coverage *coverage, size_t first)
{
    struct pc_mapping_record *records = coverage->records.items;
    size_t end = coverage->records.count;
    PC_FREED struct pc_slots slots = {0};
    PC_TRY(pc_slots_grow(&slots, 2 * (end - first) + 1));
    size_t kept = first;
    for (size_t i = first; i < end; i++) {
        pc_prefetch_slot(&slots, (uint32_t)records[pc_min(i + RECORDS_AHEAD, end - 1)].guid);
        uint32_t hash = (uint32_t)records[i].guid;
        struct pc_mapping_record *earlier = NULL;
        PC_FOR_EACH_CANDIDATE (slot, &slots, hash) {
            if (records[slot->entry - 1].guid == records[i].guid)
                earlier = &records[slot->entry - 1];
        }
        if (earlier) {
            PC_TRY(prefer_real(coverage, earlier, &records[i]));
            continue;
        }
        records[kept++] = records[i];
        *pc_free_slot(&slots, hash) = (struct pc_slot){hash, (uint32_t)kept};
    }
    coverage->records.count = kept;
    return NULL;
}

/* A placeholder gives way to the function that is used in another object. A name that the counters
 * lack has not run. */
static enum fate find_counters(const struct pc_counters *counters, struct pc_mapping_record *record,
                               bool has_only_zero)
{
    const struct pc_counter_record *named = record->counters;
    record->counters =
        !named || named->key.hash == record->hash
            ? named
            : pc_counters_find(counters, (struct pc_counter_key){record->guid, record->hash});
    if (named && !record->counters)
        return has_only_zero ? PASSED_OVER : MISMATCHED;
    return has_only_zero && record->counters && record->counters->counts[0] ? PASSED_OVER : KEPT;
}

static struct profconv_error *judge_batch(void *data, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    const struct joining *self = data;
    const struct pc_coverage *coverage = self->covering->coverage;
    PC_FREED pc_path_list paths = {0};
    /* A loop of their own lets these scattered look-ups overlap. */
    struct pc_mapping_record *records = coverage->records.items;
    for (size_t i = first; i < end; i++)
        records[i].counters = pc_counters_find_name(coverage->counters, records[i].guid);
    for (size_t i = first; i < end; i++) {
        struct pc_mapping_record *record = &coverage->records.items[i];
        bool has_only_zero = false;
        pc_prefetch(records[pc_min(i + RECORDS_AHEAD, end - 1)].bytes);
        PC_TRY(pc_record_paths(coverage, record, &paths, &has_only_zero));
        record->path = paths.items[0];
        struct verdict verdict = {record->guid,
                                  .fate = find_counters(coverage->counters, record, has_only_zero)};
        for (size_t id = 0; id < paths.count; id++) {
            verdict.identity = pc_hash_pair(verdict.identity, paths.items[id]);
            verdict.has_other_paths |= paths.items[id] != record->path;
        }
        self->verdicts[i] = verdict;
    }
    return NULL;
}

/* `last_user` has, for each path, the last record that uses it, plus 1. */
static struct profconv_error *add_uses(struct pc_covering *covering, uint32_t index,
                                       pc_path_list *paths, uint32_t *last_user)
{
    const struct pc_coverage *coverage = covering->coverage;
    PC_TRY(pc_record_paths(coverage, &coverage->records.items[index], paths, &(bool){false}));
    for (size_t id = 0; id < paths->count; id++) {
        if (last_user[paths->items[id]] != index + 1)
            PC_TRY(pc_vector_push(&covering->uses, {paths->items[id], index}));
        last_user[paths->items[id]] = index + 1;
    }
    return NULL;
}

static struct profconv_error *check_fit(const struct pc_covering *covering)
{
    const struct pc_coverage *coverage = covering->coverage;
    for (size_t i = 0; i < coverage->records.count; i++) {
        if (coverage->records.items[i].counters)
            return NULL;
    }
    if (coverage->counters->records.count == 0)
        return NULL;
    return pc_unless_lenient(
        covering,
        pc_error_in_file(pc_error(MISMATCH,
                                  "its counters fit no function of the binaries; name the build "
                                  "that wrote it, or give `session.force`"),
                         covering->counters_name));
}

/* A function that is linked into several objects counts once. */
static struct profconv_error *keep_records(const struct joining *self)
{
    struct pc_covering *covering = self->covering;
    struct pc_coverage *coverage = covering->coverage;
    struct pc_mapping_record *records = coverage->records.items;
    PC_CLEANUP(pc_map_deinit) struct pc_map seen = {0};
    PC_FREED PC_VECTOR(struct pc_text) mismatched = {0};
    PC_FREED pc_path_list paths = {0};
    PC_FREED uint32_t *last_user = NULL;
    PC_TRY(pc_new(&last_user, pc_names_count(&coverage->paths)));
    uint32_t kept = 0;
    for (size_t i = 0; i < coverage->records.count; i++) {
        struct verdict verdict = self->verdicts[i];
        if (i + RECORDS_AHEAD < coverage->records.count &&
            self->verdicts[i + RECORDS_AHEAD].has_other_paths)
            pc_prefetch(records[i + RECORDS_AHEAD].bytes);
        if (verdict.fate == PASSED_OVER || pc_map_find(&seen, verdict.identity))
            continue;
        if (verdict.fate == MISMATCHED) {
            PC_TRY(
                pc_vector_push(&mismatched, pc_counters_name(coverage->counters, records[i].guid)));
            continue;
        }
        if (covering->objects.count > 1)
            PC_TRY(pc_map_add(&seen, verdict.identity, &(struct pc_map_entry *){NULL}));
        records[kept] = records[i];
        PC_TRY(verdict.has_other_paths ? add_uses(covering, kept, &paths, last_user)
                                       : pc_vector_push(&covering->uses, {records[i].path, kept}));
        kept++;
    }
    coverage->records.count = kept;
    pc_name_left_out(covering, mismatched.items, mismatched.count,
                     "the counters are of another build");
    return check_fit(covering);
}

struct profconv_error *pc_join_records(struct pc_covering *covering)
{
    struct pc_coverage *coverage = covering->coverage;
    for (size_t i = 0; i < covering->objects.count; i++) {
        struct pc_mapped_object object = covering->objects.items[i];
        size_t first = coverage->records.count;
        for (uint32_t section = object.first_section; section < object.section_end; section++)
            PC_TRY(read_section(covering, section));
        PC_TRY(drop_repeats(coverage, first));
    }
    if (coverage->records.count == 0)
        return pc_error_in_file(
            pc_error(EMPTY, "no coverage data found, since its mapping holds no function"),
            covering->table_sections.count ? covering->table_sections.items[0].file : NULL);
    PC_FREED struct verdict *verdicts = NULL;
    PC_TRY(pc_new(&verdicts, coverage->records.count));
    struct joining self = {covering, verdicts};
    PC_TRY(pc_for_each_batch(covering->session, coverage->records.count, judge_batch, &self));
    return keep_records(&self);
}
