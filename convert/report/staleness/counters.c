/* Counters fit a function of the same name and hash, which an instrumented binary lists. */
#include "model/counters/counters.h"

#include "binary/binary.h"
#include "encoding/counter_parts.h"
#include "encoding/name_blob.h"
#include "instr/raw_layout.h"
#include "report/figures/subject.h"
#include "report/staleness/staleness.h"

struct built_function {
    struct pc_counter_key key;
};

#define KEY_HASH(key) pc_hash_pair((key).guid, (key).hash)
PC_DEFINE_TABLE(built_functions, struct built_function, KEY_HASH, PC_SAME_BYTES);

static struct profconv_error *add_name(void *names, struct pc_text name)
{
    return pc_names_intern(names, name, &(pc_name){0});
}

/* The size of a record depends on the compiler's release, which a stripped binary does not tell.
 * But each is aligned to 8 bytes, and begins with the GUID of a listed name and the hash. */
static struct profconv_error *read_functions(const struct profconv_binary *binary,
                                             struct pc_verdicts *verdicts,
                                             struct built_functions *built)
{
    struct pc_cursor names;
    struct pc_cursor records;
    PC_TRY(pc_binary_section(binary, "__llvm_prf_names", &names));
    PC_TRY(pc_binary_section(binary, "__llvm_prf_data", &records));
    PC_TRY(pc_name_blobs_read(names, add_name, &verdicts->names));
    PC_TRY(pc_names_index_guids(&verdicts->names));
    PC_TRY(pc_vector_extend_to(&verdicts->by_name, pc_names_count(&verdicts->names)));
    while (pc_cursor_left(&records) >= PC_RAW_COUNTERS) {
        struct pc_counter_key key = {0};
        pc_name name = 0;
        PC_TRY(pc_read_u64(&records, &key.guid));
        if (!pc_names_find_guid(&verdicts->names, key.guid, &name))
            continue;
        PC_TRY(pc_read_u64(&records, &key.hash));
        PC_TRY(built_functions_insert(built, key, &(struct built_function *){NULL}));
        verdicts->by_name.items[name].is_in_binary = true;
        verdicts->by_name.items[name].shape = key.hash;
    }
    if (built->count)
        return NULL;
    return pc_error_in_file(
        pc_error(MISMATCH, "lists no instrumented function, so counters cannot be checked against "
                           "it; give a build with -fprofile-generate or -fprofile-instr-generate"),
        profconv_binary_path(binary));
}

/* The word with which the program begins its raw profiles. It stays 0 without symbols. */
static struct profconv_error *read_version_word(const struct profconv_binary *binary, uint64_t *ret)
{
    const struct pc_object *file = pc_binary_object(binary);
    size_t count = 0;
    const struct pc_symbol *symbol = pc_binary_symbols(binary, &count);
    for (; count && !pc_text_is(symbol->name, "__llvm_profile_raw_version"); count--)
        symbol++;
    for (size_t i = 0; count && i < file->section_count; i++) {
        const struct pc_section *section = &file->sections[i];
        struct pc_cursor content;
        if (!section->has_address || !section->has_bytes ||
            symbol->address - section->address >= section->size)
            continue;
        PC_TRY(pc_section_cursor(file, section, &content));
        PC_TRY(pc_cursor_skip(&content, symbol->address - section->address));
        return pc_read_u64(&content, ret);
    }
    return NULL;
}

/* Edits do not change the hash of every function, in all but the smallest program. */
static bool has_only_other_hashes(const struct pc_verdicts *verdicts)
{
    enum { ENOUGH_FUNCTIONS = 5 };
    size_t changed = 0;
    for (size_t i = 0; i < verdicts->by_name.count; i++) {
        const struct pc_verdict *verdict = &verdicts->by_name.items[i];
        if (verdict->has_counts && verdict->is_in_binary && !verdict->stale)
            return false;
        changed += verdict->has_counts && verdict->is_in_binary;
    }
    return changed >= ENOUGH_FUNCTIONS;
}

/* The front end and the IR pass hash a function each in its own way. */
static struct profconv_error *check_instrumentation(const struct pc_counters *counters,
                                                    const struct profconv_binary *binary,
                                                    const struct pc_verdicts *verdicts)
{
    uint64_t word = 0;
    unsigned flags = 0;
    PC_TRY(read_version_word(binary, &word));
    PC_TRY(pc_flags_of_version_word(word, &flags));
    if (word ? !((flags ^ counters->flags) & PROFCONV_COUNTERS_IR)
             : !has_only_other_hashes(verdicts))
        return NULL;
    bool is_ir = counters->flags & PROFCONV_COUNTERS_IR;
    return pc_error(
        MISMATCH, "%s instrumented %s, and the profile was counted %s; give a build with %s",
        word ? "is" : "has other hashes for all functions, as if it were",
        is_ir ? "by the front end" : "in the IR", is_ir ? "in the IR" : "by the front end",
        is_ir ? "-fprofile-generate" : "-fprofile-instr-generate");
}

/* A binary counts one of the two sets of an IR profile. */
static enum pc_record_set set_to_check(const struct pc_counters *counters,
                                       const struct built_functions *built)
{
    bool is_context_sensitive = counters->flags & PROFCONV_COUNTERS_CONTEXT_SENSITIVE;
    for (size_t i = 0; i < built->count && is_context_sensitive; i++)
        is_context_sensitive = pc_record_is_in(
            PC_CONTEXT_SENSITIVE_RECORDS, &(struct pc_counter_record){.key = built->items[i].key});
    return pc_counters_set(counters, is_context_sensitive);
}

struct profconv_error *pc_judge_counters(const struct profconv_session *session,
                                         const struct profconv_profile *profile,
                                         const struct profconv_binary *binary,
                                         struct pc_verdicts *ret)
{
    const struct pc_counters *counters = profile->counters;
    PC_CLEANUP(built_functions_deinit) struct built_functions built = {0};
    PC_TRY(read_functions(binary, ret, &built));
    enum pc_record_set set = set_to_check(counters, &built);
    if (set == PC_PLAIN_RECORDS && pc_has_only_context_counters(profile))
        return pc_error_in_file(pc_error(MISMATCH,
                                         "has only context-sensitive counters, and the binary "
                                         "has none; give a build with -fcs-profile-generate"),
                                profile->name);
    for (size_t i = 0; i < counters->records.count; i++) {
        const struct pc_counter_record *record = &counters->records.items[i];
        pc_name name = 0;
        PC_TRY(pc_names_intern(&ret->names, record->name, &name));
        PC_TRY(pc_vector_extend_to(&ret->by_name, pc_names_count(&ret->names)));
        struct pc_verdict *verdict = &ret->by_name.items[name];
        verdict->is_in_profile = true;
        if (!pc_record_is_in(set, record) || pc_record_is_pseudo(record))
            continue;
        uint64_t sum = 0;
        for (size_t j = 0; j < record->count_count; j++)
            pc_add_count(&sum, record->counts[j]);
        pc_add_count(&ret->total, sum);
        verdict->has_counts |= sum > 0;
        verdict->shape = record->key.hash;
        verdict->reason = verdict->is_in_binary ? PROFCONV_STALE_CHECKSUM : PROFCONV_STALE_GONE;
        pc_add_count(&verdict->stale, built_functions_find(&built, record->key) ? 0 : sum);
    }
    return pc_unless_forced(session, pc_error_in_file(check_instrumentation(counters, binary, ret),
                                                      profconv_binary_path(binary)));
}
