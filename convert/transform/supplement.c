/* Raising the counters of functions that an instrumented run missed and a sample profile saw. */
#include "model/counters/counters.h"
#include "model/samples/samples.h"
#include "support/text/canonical_name.h"
#include "transform/kinds.h"
#include "transform/thresholds.h"

#include <md5.h>
#include <strings.h>

enum {
    DEFAULT_MIN_COUNTERS = 10,
    DEFAULT_ZERO_SHARE = 700000,
    /* A raised function is put this many times above its threshold. */
    MARGIN = 3,
};

/* In place of a record's index, for a name that several go by. */
#define AMBIGUOUS UINT64_MAX

/* What the samples say of one record, over all copies of its function. */
struct heat {
    uint64_t entries, hottest_line;
};

struct supplement {
    const struct profconv_transform_options *options;
    const struct pc_samples *samples;
    struct pc_counters *counters;
    struct pc_hot_and_cold sampled, counted;
    struct pc_map by_name, by_local_name; /* from a GUID to the index of a record */
    struct heat *heats;                   /* for each record */
};

static void supplement_deinit(struct supplement *self)
{
    pc_map_deinit(&self->by_name);
    pc_map_deinit(&self->by_local_name);
    free(self->heats);
}

static struct profconv_error *add_name(struct pc_map *names, uint64_t guid, size_t record)
{
    bool is_taken = pc_map_find(names, guid) != NULL;
    struct pc_map_entry *entry = NULL;
    PC_TRY(pc_map_insert(names, guid, &entry));
    entry->value = is_taken ? AMBIGUOUS : record;
    return NULL;
}

static bool is_source_file(struct pc_text file)
{
    static const char *const endings[] = {".cpp", "cc", ".c", ".hpp", ".h"};
    for (size_t i = 0; i < PC_COUNT_OF(endings); i++) {
        size_t length = strlen(endings[i]);
        if (file.length >= length &&
            strncasecmp(file.bytes + file.length - length, endings[i], length) == 0)
            return true;
    }
    return false;
}

/* The whole MD5 of the path, as one number in decimal. */
static void put_unique_suffix(struct profconv_sink *name, struct pc_text file)
{
    MD5_CTX state;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&state);
    MD5Update(&state, (const uint8_t *)file.bytes, file.length);
    MD5Final(digest, &state);
    pc_uint128 number = 0;
    for (size_t i = 0; i < sizeof digest; i++)
        number = number << 8 | digest[i];
    char digits[40];
    size_t first = sizeof digits;
    for (; number; number /= 10)
        digits[--first] = (char)('0' + number % 10);
    pc_put_string(name, PC_UNIQUE_SUFFIX);
    pc_put(name, digits + first, sizeof digits - first);
}

/* Counters know a local function as "FILE;name". Samples know it by its name, which has a unique
 * suffix or not as the sampled build had. */
static struct profconv_error *add_local_name(struct supplement *self, size_t record,
                                             bool wants_suffix)
{
    struct pc_text whole = self->counters->records.items[record].name;
    const char *separator = pc_text_find(whole, ";");
    if (!separator || !is_source_file(pc_text_between(whole.bytes, separator)))
        return NULL;
    struct pc_text name = pc_text_between(separator + 1, whole.bytes + whole.length);
    const char *suffix = pc_text_find(name, PC_UNIQUE_SUFFIX);
    PC_BUFFER(sampled);
    pc_put_text(&sampled, suffix && !wants_suffix ? pc_text_between(name.bytes, suffix) : name);
    if (wants_suffix && !suffix)
        put_unique_suffix(&sampled, pc_text_between(whole.bytes, separator));
    PC_TRY(pc_sink_check(&sampled));
    return add_name(&self->by_local_name,
                    profconv_guid(pc_buffer_text(&sampled).bytes, sampled.used), record);
}

static struct profconv_error *index_records(struct supplement *self)
{
    const struct pc_counter_records *records = &self->counters->records;
    bool wants_suffix =
        self->samples->guids_have_unique_suffixes || pc_has_unique_suffixes(&self->samples->names);
    for (size_t i = 0; i < records->count; i++) {
        PC_TRY(add_name(&self->by_name, records->items[i].key.guid, i));
        PC_TRY(add_local_name(self, i, wants_suffix));
    }
    return NULL;
}

static struct heat *heat_of(const struct supplement *self, pc_name name)
{
    uint64_t guid = pc_name_guid(&self->samples->names, name);
    const struct pc_map_entry *entry = pc_map_find(&self->by_name, guid);
    if (!entry)
        entry = pc_map_find(&self->by_local_name, guid);
    return entry && entry->value != AMBIGUOUS ? &self->heats[entry->value] : NULL;
}

/* An inlinee without a record was inlined before instrumenting, so its lines are its caller's. */
static void add_heat(const struct supplement *self, const struct profconv_function *function,
                     struct heat *caller)
{
    struct heat *own = heat_of(self, function->name);
    struct heat *heat = own ? own : caller;
    if (own)
        pc_add_count(&own->entries, pc_function_entry_estimate(self->samples, function));
    for (uint32_t i = 0; heat && i < function->line_count; i++)
        heat->hottest_line = pc_max(heat->hottest_line, function->lines[i].count);
    for (uint32_t i = 0; i < function->inlinee_count; i++)
        add_heat(self, &function->inlinees[i], heat);
}

static bool is_mostly_zero(const struct supplement *self, const struct pc_counter_record *record)
{
    uint64_t zeros = 0;
    for (uint32_t i = 0; i < record->count_count; i++)
        zeros += record->counts[i] == 0;
    uint64_t share = pc_number_or(self->options->supplement_zero_share, DEFAULT_ZERO_SHARE);
    return zeros == record->count_count ||
           zeros * PC_CUTOFF_SCALE > pc_saturating_multiply(share, record->count_count);
}

static void scale(uint64_t *count, uint64_t to, uint64_t from)
{
    *count = pc_min(pc_saturated((pc_uint128)*count * to / from), PC_MAX_COUNT);
}

static void scale_up_to(struct pc_counter_record *record, uint64_t wanted)
{
    uint64_t largest = pc_record_max(record);
    if (largest == 0 || wanted <= largest)
        return;
    for (uint32_t i = 0; i < record->count_count; i++)
        scale(&record->counts[i], wanted, largest);
    for (size_t i = 0; i < pc_sites_before(record, PROFCONV_VALUE_KINDS); i++) {
        struct profconv_value *values = pc_unconst(record->sites[i].values);
        for (size_t k = 0; k < record->sites[i].value_count; k++)
            scale(&values[k].count, wanted, largest);
    }
}

static bool raise_if_missed(const struct supplement *self, struct pc_counter_record *record,
                            struct heat heat)
{
    uint64_t sampled = pc_max(heat.entries, heat.hottest_line);
    if (sampled == 0 || sampled < self->sampled.cold ||
        pc_record_max(record) > self->counted.cold ||
        record->count_count <
            pc_number_or(self->options->supplement_min_counters, DEFAULT_MIN_COUNTERS))
        return false;
    bool is_hot = sampled >= self->sampled.hot;
    /* So few counts say nothing of its branches, and a mark tells the compiler to ignore them. */
    if (is_mostly_zero(self, record))
        record->counts[0] = is_hot ? PC_PSEUDO_HOT : PC_PSEUDO_WARM;
    else
        scale_up_to(record, pc_saturating_multiply(is_hot ? self->counted.hot : self->counted.cold,
                                                   MARGIN));
    return true;
}

static struct profconv_error *find_thresholds(const struct profconv_session *session,
                                              struct supplement *self)
{
    struct pc_summary summary;
    if (self->samples->stored_summary)
        summary = *self->samples->stored_summary;
    else
        PC_TRY(pc_samples_summarize(session, self->samples, &summary));
    PC_TRY(pc_thresholds_of(&summary, NULL, &self->sampled));
    PC_TRY(pc_counters_summarize(session, self->counters, PC_ALL_RECORDS, &summary));
    PC_TRY(pc_thresholds_of(&summary, NULL, &self->counted));
    if (self->options->supplement_cold_count)
        self->counted.cold = self->options->supplement_cold_count;
    return NULL;
}

struct profconv_error *pc_supplement_counters(const struct profconv_session *session,
                                              struct profconv_profile *profile,
                                              const struct profconv_transform_options *options)
{
    if (!options->supplement)
        return NULL;
    PC_TRY(pc_profile_require(options->supplement, PROFCONV_SAMPLES));
    PC_CLEANUP(supplement_deinit) struct supplement self = {
        .options = options, .samples = options->supplement->samples, .counters = profile->counters};
    struct pc_counter_records *records = &self.counters->records;
    PC_TRY(find_thresholds(session, &self));
    PC_TRY(index_records(&self));
    PC_TRY(pc_new(&self.heats, records->count));
    for (size_t i = 0; i < self.samples->functions.count; i++)
        add_heat(&self, &self.samples->functions.items[i].function, NULL);

    size_t sampled = 0;
    size_t raised = 0;
    for (size_t i = 0; i < records->count; i++) {
        sampled += self.heats[i].entries != 0;
        raised += raise_if_missed(&self, &records->items[i], self.heats[i]);
    }
    if (sampled == 0)
        return pc_unless_forced(
            session, pc_error_in_file(pc_error(MISMATCH,
                                               "none of its functions is in %s; give samples of "
                                               "the same program",
                                               profile->name),
                                      options->supplement->name));
    pc_note(session, "the samples raised the counters of %zu of %zu functions", raised,
            records->count);
    return NULL;
}
