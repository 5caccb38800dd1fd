/* Samples fit a function of the same name and probe checksum, at locations that have not moved. As
 * in the compiler, all that is inlined in a function or at a call is lost with it, but a calling
 * context outlives its callers, since it is then added to the function's own profile. */
#include "model/samples/samples.h"

#include "report/staleness/locations.h"

/* A flow-sensitive discriminator has more bits from passes that each build takes differently. */
enum { BASE_DISCRIMINATOR_MASK = 0xff };

struct checking {
    const struct pc_samples *samples;
    struct pc_verdicts *verdicts;
    struct pc_sites sites;
    pc_name *ids; /* among the sites' names, for each of the profile */
    struct pc_profiled_sites profiled;
    struct pc_map built;     /* the names of the binary's symbols and probe descriptors */
    struct pc_map checksums; /* digests of a name with one of its checksums in the binary */
    bool is_any_stale;
};

static void checking_deinit(struct checking *self)
{
    pc_sites_deinit(&self->sites);
    free(self->ids);
    pc_profiled_sites_deinit(&self->profiled);
    pc_map_deinit(&self->built);
    pc_map_deinit(&self->checksums);
}

static struct pc_site_key key_of(const struct checking *self, pc_name function,
                                 struct profconv_location location, pc_name callee)
{
    return pc_site_key_of(&self->sites, self->ids[function], location,
                          callee == PC_NO_CALLEE ? callee : self->ids[callee]);
}

static struct profconv_error *note_site(struct checking *self, struct pc_site_key key,
                                        uint64_t count)
{
    struct pc_profiled_site *site = NULL;
    PC_TRY(pc_profiled_sites_insert(&self->profiled, key, &site));
    pc_add_count(&site->count, count);
    return NULL;
}

static struct profconv_error *note_function(struct checking *self,
                                            const struct profconv_function *function)
{
    pc_name name = function->name;
    struct pc_calls calls = pc_function_calls(function);
    for (uint32_t i = 0; i < function->line_count; i++)
        PC_TRY(note_site(self, key_of(self, name, function->lines[i].location, PC_NO_CALLEE),
                         function->lines[i].count));
    for (uint32_t i = 0; i < calls.target_count; i++)
        PC_TRY(note_site(self, key_of(self, name, calls.targets[i].location, calls.targets[i].name),
                         0));
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &function->inlinees[i];
        PC_TRY(note_site(self, key_of(self, name, inlinee->location, inlinee->name), 0));
        PC_TRY(note_function(self, inlinee));
    }
    return NULL;
}

static struct profconv_error *note_profile(struct checking *self)
{
    const struct pc_samples *samples = self->samples;
    PC_TRY(pc_new(&self->ids, pc_names_count(&samples->names)));
    for (pc_name name = 0; name < pc_names_count(&samples->names); name++)
        PC_TRY(
            pc_sites_name(&self->sites, pc_public_name(&samples->names, name), &self->ids[name]));
    for (size_t i = 0; i < samples->functions.count; i++) {
        PC_TRY(note_function(self, &samples->functions.items[i].function));
        pc_add_count(&self->verdicts->total, samples->functions.items[i].function.total);
    }
    for (size_t i = 0; i < samples->contexts.count; i++) {
        struct pc_context_key call = samples->contexts.items[i].key;
        if (call.caller == PC_NO_CONTEXT)
            continue;
        pc_name caller = pc_context_node(&samples->contexts, call.caller)->key.name;
        PC_TRY(note_site(self, key_of(self, caller, call.call_site, call.name), 0));
    }
    return NULL;
}

static struct profconv_error *note_built(struct checking *self, struct pc_text name,
                                         struct pc_map_entry **ret)
{
    pc_name id = 0;
    PC_TRY(pc_sites_name(&self->sites, (struct profconv_name){name.bytes, name.length, 0}, &id));
    return pc_map_insert(&self->built, id, ret);
}

static struct profconv_error *note_descriptor(void *data,
                                              const struct pc_probe_descriptor *descriptor)
{
    struct checking *self = data;
    struct pc_map_entry *entry = NULL;
    PC_TRY(note_built(self, descriptor->name, &entry));
    entry->value = descriptor->checksum;
    return pc_map_insert(&self->checksums, pc_hash_pair(entry->key, descriptor->checksum), &entry);
}

static struct profconv_error *note_binary(struct checking *self)
{
    size_t count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(self->sites.binary, &count);
    for (size_t i = 0; i < count; i++) {
        if (symbols[i].is_function)
            PC_TRY(note_built(self, symbols[i].name, &(struct pc_map_entry *){NULL}));
    }
    return self->sites.by_probes
               ? pc_probe_descriptors_visit(self->sites.binary, note_descriptor, self)
               : NULL;
}

static struct pc_verdict *verdict_on(const struct checking *self,
                                     const struct profconv_function *function)
{
    return &self->verdicts->by_name.items[self->ids[function->name]];
}

static void lose(struct checking *self, struct pc_verdict *verdict, uint64_t samples)
{
    pc_add_count(&verdict->stale, samples);
    self->is_any_stale |= samples > 0;
}

static bool is_stale(const struct checking *self, struct pc_site_key key)
{
    return pc_profiled_sites_find(&self->profiled, key)->is_stale;
}

/* A total weighs lines by their code, which the profile does not tell, so it is split by counts. */
static uint64_t stale_in_lines(const struct checking *self,
                               const struct profconv_function *function)
{
    uint64_t own = function->total;
    for (uint32_t i = 0; i < function->inlinee_count; i++)
        own = pc_saturating_subtract(own, function->inlinees[i].total);
    uint64_t all = 0;
    uint64_t stale = 0;
    for (uint32_t i = 0; i < function->line_count; i++) {
        struct pc_line line = function->lines[i];
        pc_add_count(&all, line.count);
        if (is_stale(self, key_of(self, function->name, line.location, PC_NO_CALLEE)))
            pc_add_count(&stale, line.count);
    }
    return all ? (uint64_t)((pc_uint128)own * stale / all) : 0;
}

/* A function that has only a symbol cannot be judged. */
static bool has_other_checksum(const struct checking *self,
                               const struct profconv_function *function)
{
    pc_name name = self->ids[function->name];
    const struct pc_map_entry *built = pc_map_find(&self->built, name);
    return built && built->value &&
           !pc_map_find(&self->checksums, pc_hash_pair(name, function->checksum));
}

static void judge_copy(struct checking *self, const struct profconv_function *function,
                       bool is_lost)
{
    struct pc_verdict *verdict = verdict_on(self, function);
    verdict->has_counts |= function->total > 0;
    if (self->sites.by_probes)
        verdict->shape = function->checksum;
    if (!is_lost && (!verdict->is_in_binary || has_other_checksum(self, function))) {
        verdict->reason = verdict->is_in_binary ? PROFCONV_STALE_CHECKSUM : PROFCONV_STALE_GONE;
        lose(self, verdict, function->total);
        is_lost = true;
    }
    if (!is_lost)
        lose(self, verdict, stale_in_lines(self, function));
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        const struct profconv_function *inlinee = &function->inlinees[i];
        /* One that is gone is named itself. */
        bool has_moved =
            !is_lost && verdict_on(self, inlinee)->is_in_binary &&
            is_stale(self, key_of(self, function->name, inlinee->location, inlinee->name));
        if (inlinee->attributes & PROFCONV_DUPLICATED_INTO_BASE)
            continue;
        lose(self, verdict, has_moved ? inlinee->total : 0);
        judge_copy(self, inlinee, is_lost || has_moved);
    }
}

/* By the sites that have been added so far. */
static struct profconv_error *judge(struct checking *self)
{
    struct pc_verdicts *verdicts = self->verdicts;
    verdicts->by_name.count = 0;
    PC_TRY(pc_vector_extend_to(&verdicts->by_name, pc_names_count(&self->sites.names)));
    for (pc_name name = 0; name < verdicts->by_name.count; name++) {
        const struct pc_map_entry *built = pc_map_find(&self->built, name);
        verdicts->by_name.items[name] =
            (struct pc_verdict){.is_in_binary = built || pc_map_find(&self->sites.addresses, name),
                                .shape = built ? built->value : 0};
    }
    for (pc_name name = 0; name < pc_names_count(&self->samples->names); name++)
        verdicts->by_name.items[self->ids[name]].is_in_profile = true;
    PC_TRY(pc_judge_locations(&self->sites, &self->profiled, verdicts->by_name.items));
    for (size_t i = 0; i < self->samples->functions.count; i++)
        judge_copy(self, &self->samples->functions.items[i].function, false);
    return NULL;
}

static struct profconv_error *check_pair(const struct pc_samples *samples,
                                         const struct profconv_binary *binary)
{
    const struct pc_layout *layout = pc_binary_layout(binary);
    if (samples->is_probe_based && !layout->uses_probes)
        return pc_error(MISMATCH,
                        "has no pseudo probes in use, and the profile counts those; build "
                        "with -fpseudo-probe-for-profiling");
    if (!samples->is_probe_based && layout->uses_probes)
        return pc_error(MISMATCH, "has pseudo probes, and the profile counts lines; build without "
                                  "-fpseudo-probe-for-profiling, or give `binary.ignore_probes`");
    if (!samples->is_probe_based && !layout->has_debug_info)
        return pc_error(MISMATCH, "has no debug information, so its lines are unknown; build with "
                                  "-gline-tables-only, or give `binary.debug_binary`");
    return NULL;
}

static uint32_t discriminator_mask(const struct pc_samples *samples,
                                   const struct profconv_binary *binary)
{
    /* Each tool reads GCC's discriminators in its own way. */
    if (samples->is_probe_based || samples->is_from_gcc_file || pc_binary_gcc_release(binary))
        return 0;
    return samples->is_flow_sensitive || pc_binary_layout(binary)->is_flow_sensitive
               ? BASE_DISCRIMINATOR_MASK
               : UINT32_MAX;
}

struct profconv_error *pc_judge_samples(const struct profconv_session *session,
                                        const struct profconv_profile *profile,
                                        const struct profconv_binary *binary,
                                        struct pc_verdicts *ret)
{
    const struct pc_samples *samples = profile->samples;
    PC_TRY(pc_error_in_file(check_pair(samples, binary), profconv_binary_path(binary)));
    PC_TRY(pc_binary_require_code(binary));
    PC_CLEANUP(checking_deinit) struct checking self = {
        .samples = samples,
        .verdicts = ret,
        .sites = {session, binary, .by_probes = samples->is_probe_based, .decodes_calls = true,
                  .discriminator_mask = discriminator_mask(samples, binary)},
    };
    PC_TRY(note_profile(&self));
    PC_TRY(note_binary(&self));
    PC_TRY(pc_sites_add(&self.sites, &samples->names));
    PC_TRY(judge(&self));
    /* What seems lost may be inlined in a function that the profile does not know. */
    if (self.is_any_stale) {
        PC_TRY(pc_sites_add(&self.sites, NULL));
        PC_TRY(judge(&self));
    }
    ret->names = self.sites.names;
    self.sites.names = (struct pc_names){0};
    return NULL;
}
