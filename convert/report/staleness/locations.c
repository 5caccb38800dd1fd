/* Two builds of one source differ too, since the optimizer merges and deletes code. So a location
 * that the binary lacks proves nothing alone. What does is a call that is now somewhere else, or a
 * function that lacks much of its profile and has those lines further up or down, or lacks most of
 * it and has about as many new lines in their place. */
#include "report/staleness/locations.h"

#include "object/intervals.h"
#include "support/base/keyed.h"

/* After a longer shift, hardly any line is left in its place. */
enum { MAX_SHIFT = 32 };

/* The offset of line 0 depends on where in its file the function is, and mostly lies beyond any
 * real one. */
enum { MAX_LINE_OFFSET = 1 << 14 };

/* A shape of fewer lines is too common to recognize a function by. */
enum { MIN_SHAPE_LINES = 3 };

struct built_function {
    uint64_t shape;
    uint32_t line_count;
};

struct judging {
    const struct pc_sites *sites;
    struct pc_profiled_sites *profiled;
    struct pc_verdict *verdicts;
    struct built_function *built;        /* by name */
    struct pc_map calls;                 /* the caller and callee of each call in the binary */
    struct pc_site_table call_locations; /* of those, and their lines with the callee */
    struct pc_map new_calls;          /* the callers and callees of calls that the profile lacks */
    struct pc_site_table new_callees; /* one for each location of those, in `address` */
    struct pc_site_table profiled_calls;  /* their locations */
    PC_VECTOR(struct pc_keyed) new_lines; /* that the profile lacks, by function_and_line */
    struct pc_profiled_site **sorted;
};

static void judging_deinit(struct judging *self)
{
    free(self->built);
    pc_map_deinit(&self->calls);
    pc_site_table_deinit(&self->call_locations);
    pc_map_deinit(&self->new_calls);
    pc_site_table_deinit(&self->new_callees);
    pc_site_table_deinit(&self->profiled_calls);
    free(self->new_lines.items);
    free(self->sorted);
}

static uint64_t caller_and_callee(struct pc_site_key key)
{
    return (uint64_t)key.function << 32 | key.callee;
}

static uint64_t function_and_line(struct pc_site_key key)
{
    return (uint64_t)key.function << 32 | key.location.line;
}

static struct pc_site_key with_callee(struct pc_site_key key, pc_name callee)
{
    key.callee = callee;
    return key;
}

static struct pc_site_key anywhere_in_line(struct pc_site_key key)
{
    key.location.discriminator = UINT32_MAX;
    return key;
}

static bool is_located(struct pc_site_key key)
{
    return key.location.line < MAX_LINE_OFFSET;
}

static struct profconv_error *survey_site(struct judging *self, const struct pc_site *site)
{
    struct pc_site_key key = site->key;
    bool is_new = !pc_profiled_sites_find(self->profiled, key);
    if (key.callee != PC_NO_CALLEE) {
        PC_TRY(pc_map_insert(&self->calls, caller_and_callee(key), &(struct pc_map_entry *){NULL}));
        PC_TRY(pc_site_table_insert(&self->call_locations, with_callee(key, PC_NO_CALLEE),
                                    &(struct pc_site *){NULL}));
        PC_TRY(pc_site_table_insert(&self->call_locations, anywhere_in_line(key),
                                    &(struct pc_site *){NULL}));
    }
    if (site->has_no_line || !is_located(key) || key.callee == PC_ANY_CALLEE)
        return NULL;
    if (key.callee == PC_NO_CALLEE) {
        struct built_function *function = &self->built[key.function];
        function->shape += pc_hash_pair(1, pc_location_order(key.location));
        function->line_count++;
        is_new = is_new && !pc_site_table_find(&self->profiled_calls, key);
        return is_new ? pc_vector_push(&self->new_lines, {.key = function_and_line(key)}) : NULL;
    }
    if (!is_new || !self->verdicts[key.function].is_in_profile)
        return NULL;
    struct pc_site *callee = NULL;
    PC_TRY(pc_site_table_insert(&self->new_callees, with_callee(key, PC_NO_CALLEE), &callee));
    callee->address = key.callee;
    return pc_map_insert(&self->new_calls, caller_and_callee(key), &(struct pc_map_entry *){NULL});
}

static bool has_site(const struct judging *self, struct pc_site_key key)
{
    /* A profile with contexts counts a line that has nothing but an inlined call. */
    return pc_site_table_find(&self->sites->table, key) ||
           pc_site_table_find(&self->call_locations, key);
}

enum call_fate { CALL_STAYED, CALL_VANISHED, CALL_REPLACED, CALL_MOVED };

static enum call_fate fate_of(const struct judging *self, struct pc_site_key call)
{
    if (has_site(self, call))
        return CALL_STAYED;
    /* The optimizer turns indirect calls into direct ones, in one build and not in the other. */
    if (has_site(self, with_callee(call, PC_ANY_CALLEE)))
        return CALL_VANISHED;
    /* Nor has a call moved that is still in its line. */
    if (pc_site_table_find(&self->call_locations, anywhere_in_line(call)))
        return CALL_VANISHED;
    const struct pc_site *other =
        pc_site_table_find(&self->new_callees, with_callee(call, PC_NO_CALLEE));
    /* A context lacks the frame of a function that left by a tail call. */
    if (other ? pc_map_find(&self->calls, other->address << 32 | call.callee) != NULL
              : pc_site_table_find(&self->call_locations, with_callee(call, PC_NO_CALLEE)) != NULL)
        return CALL_VANISHED;
    if (pc_map_find(&self->new_calls, caller_and_callee(call)))
        return CALL_MOVED;
    if (!other)
        return CALL_VANISHED;
    self->verdicts[call.callee].stand_in = other->address + 1;
    return CALL_REPLACED;
}

/* The sites of one function, by location. */
struct function {
    struct pc_profiled_site **sites;
    size_t count;
};

/* An edit shifts all that follows it, so it shows as a run of moved calls that is longer than one
 * or lasts to the function's end. The lines in such a run are stale with it. */
static bool judge_calls(const struct judging *self, struct function function)
{
    bool has_moved = false;
    size_t run_start = 0;
    size_t run_length = 0;
    for (size_t i = 0; i <= function.count; i++) {
        struct pc_profiled_site *site = i < function.count ? function.sites[i] : NULL;
        if (site && site->key.callee == PC_NO_CALLEE)
            continue;
        enum call_fate fate = site ? fate_of(self, site->key) : CALL_STAYED;
        if (site)
            site->is_stale = fate == CALL_REPLACED;
        has_moved |= fate == CALL_REPLACED;
        if (fate == CALL_MOVED && run_length++ == 0)
            run_start = i;
        if (fate != CALL_STAYED)
            continue;
        bool is_edit = run_length > 1 || (run_length == 1 && !site);
        for (size_t j = run_start; is_edit && j < i; j++)
            function.sites[j]->is_stale = has_moved = true;
        run_length = 0;
    }
    return has_moved;
}

/* Under one checksum all probes keep their meaning, but a call may go elsewhere. */
static bool judge_probed_calls(const struct judging *self, struct function function)
{
    bool has_moved = false;
    for (size_t i = 0; i < function.count; i++) {
        struct pc_profiled_site *site = function.sites[i];
        site->is_stale =
            site->key.callee != PC_NO_CALLEE && fate_of(self, site->key) >= CALL_REPLACED &&
            pc_site_table_find(&self->new_callees, with_callee(site->key, PC_NO_CALLEE));
        has_moved |= site->is_stale;
    }
    return has_moved;
}

/* In the binary, from one site's line to another's. NULL is the function's start or end. */
static size_t new_lines_between(const struct judging *self, pc_name function,
                                const struct pc_profiled_site *first,
                                const struct pc_profiled_site *last)
{
    uint64_t from = first ? function_and_line(first->key) : (uint64_t)function << 32;
    uint64_t to = last ? function_and_line(last->key) : from | UINT32_MAX;
    return pc_count_up_to(self->new_lines.items, self->new_lines.count, to) -
           pc_count_below(self->new_lines.items, self->new_lines.count, from);
}

/* Whether one shift brings seven of eight counted lines, and at least two, onto code. */
static bool fits_shifted(const struct judging *self, struct function stretch)
{
    for (int shift = -MAX_SHIFT; shift <= MAX_SHIFT; shift++) {
        size_t lines = 0;
        size_t fitting = 0;
        for (size_t i = 0; shift && i < stretch.count; i++) {
            struct pc_site_key key = stretch.sites[i]->key;
            key.location.line += (uint32_t)shift;
            lines += stretch.sites[i]->count > 0;
            fitting += stretch.sites[i]->count && has_site(self, key);
        }
        if (fitting >= 2 && 8 * fitting >= 7 * lines)
            return true;
    }
    return false;
}

/* From the first line that is missing on, the counts would land on other code or on none. */
static void judge_lines(const struct judging *self, struct function function, bool has_moved)
{
    pc_uint128 all = 0;
    pc_uint128 missing = 0;
    size_t missing_lines = 0;
    size_t first_missing = function.count;
    size_t end = function.count;                 /* at the first call after that which stayed */
    const struct pc_profiled_site *start = NULL; /* the last such call before it */
    for (size_t i = 0; i < function.count; i++) {
        const struct pc_profiled_site *site = function.sites[i];
        bool is_there = has_site(self, site->key);
        if (site->key.callee != PC_NO_CALLEE && is_there) {
            start = first_missing < i ? start : site;
            end = first_missing < i ? pc_min(end, i) : end;
        }
        all += site->count;
        if (site->count && !is_there && i < end) {
            missing += site->count;
            missing_lines++;
            first_missing = pc_min(first_missing, i);
        }
    }
    size_t new_lines = new_lines_between(self, function.sites[0]->key.function, start,
                                         end < function.count ? function.sites[end] : NULL);
    struct function stretch = {function.sites + first_missing, end - first_missing};
    bool has_changed = (3 * missing > 2 * all && 2 * new_lines > missing_lines) ||
                       (3 * missing > all && fits_shifted(self, stretch));
    for (size_t i = first_missing; i < function.count; i++) {
        struct pc_profiled_site *site = function.sites[i];
        if (site->key.callee == PC_NO_CALLEE)
            site->is_stale |= (has_changed && i < end) || (has_moved && !has_site(self, site->key));
    }
}

static uint64_t shape_of(struct function function)
{
    uint64_t shape = 0;
    for (size_t i = 0; i < function.count; i++) {
        if (function.sites[i]->key.callee == PC_NO_CALLEE)
            shape += pc_hash_pair(1, pc_location_order(function.sites[i]->key.location));
    }
    return shape;
}

static void judge_function(const struct judging *self, struct function function)
{
    pc_name name = function.sites[0]->key.function;
    struct pc_verdict *verdict = &self->verdicts[name];
    bool by_lines = !self->sites->by_probes;
    if (by_lines)
        verdict->shape = shape_of(function);
    if (!pc_map_find(&self->sites->addresses, name))
        return;
    bool has_moved = by_lines ? judge_calls(self, function) : judge_probed_calls(self, function);
    if (by_lines)
        judge_lines(self, function, has_moved);
    verdict->reason = has_moved ? PROFCONV_STALE_CALLS_MOVED : PROFCONV_STALE_LINES_MOVED;
}

/* At one location, the calls come before the line. */
static int by_function_and_location(const void *first, const void *second, void *unused)
{
    (void)unused;
    struct pc_site_key a = (*(struct pc_profiled_site *const *)first)->key;
    struct pc_site_key b = (*(struct pc_profiled_site *const *)second)->key;
    int order = PC_COMPARE(a.function, b.function);
    order = order ? order : pc_location_compare(a.location, b.location);
    return order ? order : PC_COMPARE(a.callee, b.callee);
}

struct profconv_error *pc_judge_locations(const struct pc_sites *sites,
                                          struct pc_profiled_sites *profiled,
                                          struct pc_verdict *verdicts)
{
    PC_CLEANUP(judging_deinit) struct judging self = {sites, profiled, .verdicts = verdicts};
    PC_TRY(pc_new(&self.built, pc_names_count(&sites->names)));
    for (size_t i = 0; i < profiled->count; i++) {
        if (profiled->items[i].key.callee != PC_NO_CALLEE)
            PC_TRY(pc_site_table_insert(&self.profiled_calls,
                                        with_callee(profiled->items[i].key, PC_NO_CALLEE),
                                        &(struct pc_site *){NULL}));
    }
    for (size_t i = 0; i < sites->table.count; i++)
        PC_TRY(survey_site(&self, &sites->table.items[i]));
    PC_TRY(pc_sort_keyed(self.new_lines.items, self.new_lines.count));
    for (pc_name name = 0; !sites->by_probes && name < pc_names_count(&sites->names); name++)
        verdicts[name].shape =
            self.built[name].line_count < MIN_SHAPE_LINES ? 0 : self.built[name].shape;

    PC_TRY(pc_new(&self.sorted, profiled->count));
    size_t count = 0;
    for (size_t i = 0; i < profiled->count; i++) {
        profiled->items[i].is_stale = false;
        if (is_located(profiled->items[i].key))
            self.sorted[count++] = &profiled->items[i];
    }
    pc_sort(self.sorted, count, sizeof(struct pc_profiled_site *), by_function_and_location, NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && self.sorted[end]->key.function == self.sorted[first]->key.function)
            end++;
        judge_function(&self, (struct function){self.sorted + first, end - first});
    }
    return NULL;
}
