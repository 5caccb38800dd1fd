#include "symbolize/sites/sites.h"

#include "binary/code_walk.h"
#include "support/base/workers.h"
#include "symbolize/generator.h"

void pc_sites_deinit(struct pc_sites *sites)
{
    pc_names_deinit(&sites->names);
    pc_site_table_deinit(&sites->table);
    pc_map_deinit(&sites->addresses);
    free(sites->is_added);
}

static struct pc_text source_name(const struct pc_sites *sites, struct pc_text name)
{
    if (!name.length || !memchr(name.bytes, '.', name.length))
        return name;
    return pc_source_function_name(sites->session, pc_gcc_source_name(pc_canonical_name(name)));
}

static struct profconv_error *intern(struct pc_sites *sites, struct pc_text name, pc_name *ret)
{
    return pc_names_intern(&sites->names, name.length ? source_name(sites, name) : pc_text_of(""),
                           ret);
}

struct profconv_error *pc_sites_name(struct pc_sites *sites, struct profconv_name name,
                                     pc_name *ret)
{
    return name.text ? intern(sites, pc_text_of_name(name), ret)
                     : pc_names_intern_guid(&sites->names, name.guid, ret);
}

static struct profconv_error *add_site(struct pc_sites *sites, struct pc_site site)
{
    if (pc_site_table_find(&sites->table, site.key))
        return NULL;
    struct pc_site *added = NULL;
    PC_TRY(pc_site_table_add(&sites->table, site.key, &added));
    *added = site;
    struct pc_map_entry *first = NULL;
    PC_TRY(pc_map_insert(&sites->addresses, site.key.function, &first));
    first->value = first->value ? first->value : site.address;
    return NULL;
}

/* `site` has all but the callee, which goes by each symbol at the target, since linkers fold
 * functions and compilers alias them. */
static struct profconv_error *add_call(struct pc_sites *sites, struct pc_site site,
                                       const struct pc_instruction *instruction)
{
    uint64_t target = pc_direct_target(*instruction);
    const struct pc_function_range *range = NULL;
    if (!instruction->is_direct) {
        site.key.callee = PC_ANY_CALLEE;
        return add_site(sites, site);
    }
    PC_TRY(pc_binary_range_at(sites->binary, target, &range));
    if (!range || range->start != target || !range->is_entry)
        return NULL;
    PC_TRY(intern(sites, range->function->name, &site.key.callee));
    PC_TRY(add_site(sites, site));
    size_t count = 0;
    const struct pc_symbol *symbols = pc_binary_symbols(sites->binary, &count);
    for (size_t i = pc_symbols_from(symbols, count, target);
         i < count && symbols[i].address == target; i++) {
        PC_TRY(intern(sites, symbols[i].name, &site.key.callee));
        PC_TRY(add_site(sites, site));
    }
    return NULL;
}

struct adding {
    struct pc_sites *sites;
    PC_VECTOR(const struct pc_binary_function *) functions;
    struct pc_map scope_names;
    struct pc_probes probes;
    bool *has_instance; /* for each instance of the probes, whether its call is listed */
};

static void adding_deinit(struct adding *self)
{
    free(self->functions.items);
    pc_map_deinit(&self->scope_names);
    pc_probes_deinit(&self->probes);
    free(self->has_instance);
}

static struct pc_site site_in(const struct pc_sites *sites, const struct pc_scope *scope,
                              pc_name function, struct pc_position position, uint64_t address)
{
    struct profconv_location location = {
        pc_profile_line(position),
        pc_decode_discriminator(sites->session, sites->binary, scope, position.discriminator).base};
    return (struct pc_site){pc_site_key_of(sites, function, location, PC_NO_CALLEE), address,
                            .has_no_line = scope->first_line + position.line_offset == 0};
}

/* The first time, it lists the calls through which the scope was inlined. */
static struct profconv_error *open_scope(struct adding *self, const struct pc_scope *scope,
                                         uint64_t address, pc_name *ret)
{
    struct pc_map_entry *known = pc_map_find(&self->scope_names, (uintptr_t)scope);
    if (known) {
        *ret = (pc_name)known->value;
        return NULL;
    }
    PC_TRY(intern(self->sites, scope->name, ret));
    PC_TRY(pc_map_add(&self->scope_names, (uintptr_t)scope, &known));
    known->value = *ret;
    if (!scope->caller)
        return NULL;
    pc_name caller = 0;
    PC_TRY(open_scope(self, scope->caller, address, &caller));
    struct pc_site call = site_in(self->sites, scope->caller, caller, scope->call_site, address);
    call.key.callee = *ret;
    return add_site(self->sites, call);
}

static struct profconv_error *add_lines(struct adding *self, const struct pc_function_range *range)
{
    struct pc_sites *sites = self->sites;
    struct pc_code_walk walk = {0};
    if (sites->decodes_calls)
        PC_TRY(pc_code_walk_start(&walk, sites->binary, range->start));
    for (struct pc_span span = {.end = range->start}; span.end < range->end;) {
        uint64_t address = span.end;
        PC_TRY(pc_binary_span_at(sites->binary, address, &span));
        if (!span.scope)
            return NULL;
        pc_name function = 0;
        PC_TRY(open_scope(self, span.scope, address, &function));
        struct pc_site site = site_in(sites, span.scope, function, span.position, address);
        PC_TRY(add_site(sites, site));
        while (walk.at && walk.at->address < span.end) {
            if (walk.at->class != PC_PLAIN && walk.at->class != PC_RETURN)
                PC_TRY(add_call(sites, site, walk.at));
            if (walk.at->address + walk.at->size >= range->end)
                return NULL;
            PC_TRY(pc_code_walk_next(&walk));
        }
    }
    return NULL;
}

static struct profconv_error *probe_site(struct adding *self, uint32_t instance, uint32_t index,
                                         uint64_t address, struct pc_site *ret)
{
    *ret = (struct pc_site){{.callee = PC_NO_CALLEE, .location.line = index}, .address = address};
    return intern(self->sites, pc_instance_descriptor(&self->probes, instance)->name,
                  &ret->key.function);
}

static struct profconv_error *add_probe(struct adding *self, const struct pc_probe *probe,
                                        uint64_t address)
{
    struct pc_site site;
    PC_TRY(probe_site(self, probe->instance, probe->location.line, address, &site));
    PC_TRY(add_site(self->sites, site));
    const struct pc_instruction *call = NULL;
    if (probe->type != PC_BLOCK_PROBE && self->sites->decodes_calls)
        PC_TRY(pc_binary_instruction_at(self->sites->binary, address, &call));
    if (call)
        PC_TRY(add_call(self->sites, site, call));
    for (uint32_t at = probe->instance; !self->has_instance[at];) {
        const struct pc_probe_instance *instance = &self->probes.instances.items[at];
        self->has_instance[at] = true;
        if (!pc_has_call_site(instance))
            break;
        pc_name callee = site.key.function;
        PC_TRY(probe_site(self, instance->caller, instance->call_site, address, &site));
        site.key.callee = callee;
        PC_TRY(add_site(self->sites, site));
        at = instance->caller;
    }
    return NULL;
}

static struct profconv_error *add_probes(struct adding *self)
{
    PC_TRY(pc_probes_decode(self->sites->session, self->sites->binary, self->functions.items,
                            self->functions.count, &self->probes));
    PC_TRY(pc_new(&self->has_instance, self->probes.instances.count));
    for (size_t i = 0; i < self->probes.by_address.count; i++)
        PC_TRY(add_probe(self, pc_probe_in_order(&self->probes, i),
                         self->probes.by_address.items[i].key));
    return NULL;
}

/* The binary keeps what is decoded, so the slow part can be done ahead, on all workers. */
static struct profconv_error *decode(void *data, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    const struct adding *self = data;
    const struct pc_sites *sites = self->sites;
    for (size_t i = first; i < end; i++) {
        uint64_t start = self->functions.items[i]->ranges[0]->start;
        if (!sites->by_probes)
            PC_TRY(pc_binary_span_at(sites->binary, start, &(struct pc_span){0}));
        if (sites->decodes_calls)
            PC_TRY(pc_binary_code_from(sites->binary, start, &(const struct pc_code *){NULL}));
    }
    return pc_check_cancelled(sites->session);
}

static struct profconv_error *choose_functions(struct adding *self, const struct pc_names *names)
{
    struct pc_sites *sites = self->sites;
    size_t count = 0;
    const struct pc_binary_function *const *functions = pc_binary_functions(sites->binary, &count);
    if (!sites->is_added)
        PC_TRY(pc_new(&sites->is_added, count));
    for (size_t i = 0; i < count; i++) {
        struct pc_text name = functions[i]->name;
        pc_name id = 0;
        if (sites->is_added[i] || (names && !pc_names_find(names, name, &id) &&
                                   !pc_names_find(names, source_name(sites, name), &id)))
            continue;
        sites->is_added[i] = true;
        PC_TRY(pc_vector_push(&self->functions, functions[i]));
    }
    return NULL;
}

struct profconv_error *pc_sites_add(struct pc_sites *sites, const struct pc_names *names)
{
    PC_CLEANUP(adding_deinit) struct adding self = {.sites = sites};
    PC_TRY(choose_functions(&self, names));
    if (self.functions.count == 0)
        return NULL;
    PC_TRY(pc_for_each_batch(sites->session, self.functions.count, decode, &self));
    if (sites->by_probes)
        return add_probes(&self);
    for (size_t i = 0; i < self.functions.count; i++) {
        const struct pc_binary_function *function = self.functions.items[i];
        for (size_t j = 0; j < function->range_count; j++)
            PC_TRY(add_lines(&self, function->ranges[j]));
    }
    return NULL;
}

struct profconv_error *pc_sites_frame(struct pc_sites *sites, pc_name function, uint64_t address,
                                      struct pc_source_frame *ret)
{
    PC_FREED pc_source_frames frames = {0};
    struct pc_source_location location = pc_binary_location(sites->binary, address);
    PC_TRY(pc_locate_by_spans(&location));
    PC_TRY(pc_frames_of_location(&location, &frames));
    *ret = (struct pc_source_frame){0};
    for (size_t i = 0; i < frames.count; i++) {
        pc_name name = 0;
        PC_TRY(intern(sites, frames.items[i].function, &name));
        if (name == function) {
            *ret = frames.items[i];
            break;
        }
    }
    return NULL;
}
