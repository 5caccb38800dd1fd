/* From temporal traces to the linker's file. */
#include "model/counters/counters.h"
#include "report/order/bisection.h"
#include "support/io/sink.h"

#include <profconv/order.h>

enum { FUNCTIONS_PER_PAGE = 32 };

struct traced_function {
    uint64_t guid;
    size_t earliest; /* position in any trace */
};

/* Bisection improves an order only so far, so it starts from two, and the better result is kept.
 * One suits runs that differ little, and the other runs that each have functions of their own. */
enum start { BY_EARLIEST_USE, TRACE_AFTER_TRACE };

struct ordering {
    const struct pc_counters *counters;
    const struct pc_temporal_trace *traces;
    size_t used_count; /* the traces after these only test the order */
    PC_VECTOR(struct traced_function) functions;
    struct pc_map numbers; /* by GUID: the index in `functions` */
    struct pc_groups groups;
    uint32_t *order;
    size_t nameless; /* entries of traces */
    double area;     /* of the traces that were used */
};

static void ordering_deinit(struct ordering *self)
{
    free(self->functions.items);
    pc_map_deinit(&self->numbers);
    free(self->groups.memberships.items);
    free(self->order);
}

static int by_earliest_use(const void *a, const void *b, void *data)
{
    (void)data;
    const struct traced_function *first = a;
    const struct traced_function *second = b;
    return first->earliest != second->earliest ? PC_COMPARE(first->earliest, second->earliest)
                                               : PC_COMPARE(first->guid, second->guid);
}

/* Fills an empty map from GUIDs, in the order in which the traces name them. */
static struct profconv_error *find_earliest_uses(struct ordering *self, struct pc_map *earliest)
{
    for (size_t i = 0; i < self->used_count; i++) {
        for (size_t position = 0; position < self->traces[i].guids.count; position++) {
            uint64_t guid = self->traces[i].guids.items[position];
            size_t known = earliest->count;
            struct pc_map_entry *use = NULL;
            if (pc_counters_name(self->counters, guid).length == 0) {
                self->nameless++;
                continue;
            }
            PC_TRY(pc_map_insert(earliest, guid, &use));
            use->value = earliest->count > known ? position : pc_min(use->value, position);
        }
    }
    return NULL;
}

static struct profconv_error *number_functions(struct ordering *self, enum start start)
{
    PC_CLEANUP(pc_map_deinit) struct pc_map earliest = {0};
    PC_TRY(find_earliest_uses(self, &earliest));
    for (size_t i = 0; i < earliest.count; i++)
        PC_TRY(pc_vector_push(&self->functions, {earliest.items[i].key, earliest.items[i].value}));
    struct traced_function *functions = self->functions.items;
    if (start == BY_EARLIEST_USE)
        pc_sort(functions, self->functions.count, sizeof *functions, by_earliest_use, NULL);
    for (size_t i = 0; i < self->functions.count; i++) {
        struct pc_map_entry *number = NULL;
        PC_TRY(pc_map_add(&self->numbers, functions[i].guid, &number));
        number->value = i;
    }
    return NULL;
}

/* A group with most of the functions cannot lie in one half, and a group of one must. */
static struct profconv_error *add_group(struct ordering *self, const uint32_t *members,
                                        size_t count)
{
    if (count < 2 || 2 * count > self->functions.count)
        return NULL;
    for (size_t i = 0; i < count; i++)
        PC_TRY(pc_vector_push(&self->groups.memberships, {members[i], self->groups.group_count}));
    self->groups.group_count++;
    return NULL;
}

static struct profconv_error *form_groups(struct ordering *self)
{
    PC_FREED uint32_t *started = NULL;
    PC_FREED size_t *last_trace = NULL; /* of each function, from 1 */
    PC_TRY(pc_new(&started, self->functions.count));
    PC_TRY(pc_new(&last_trace, self->functions.count));
    for (size_t i = 0; i < self->used_count; i++) {
        size_t count = 0;
        for (size_t position = 0; position < self->traces[i].guids.count; position++) {
            const struct pc_map_entry *number =
                pc_map_find(&self->numbers, self->traces[i].guids.items[position]);
            if (!number || last_trace[number->value] == i + 1)
                continue;
            last_trace[number->value] = i + 1;
            if (__builtin_popcountll(count) == 1)
                PC_TRY(add_group(self, started, count));
            started[count++] = (uint32_t)number->value;
        }
        PC_TRY(add_group(self, started, count));
    }
    return NULL;
}

/* At each function of these traces, the pages that the trace has touched so far are added. */
static struct profconv_error *measure_area(const struct ordering *self, size_t first, size_t end,
                                           double *ret)
{
    PC_FREED uint32_t *page_of = NULL;
    PC_FREED size_t *last_trace = NULL; /* of each page, from 1 */
    PC_TRY(pc_new(&page_of, self->functions.count));
    PC_TRY(pc_new(&last_trace, self->functions.count / FUNCTIONS_PER_PAGE + 1));
    for (size_t i = 0; i < self->functions.count; i++)
        page_of[self->order[i]] = (uint32_t)(i / FUNCTIONS_PER_PAGE);
    for (size_t i = first; i < end; i++) {
        size_t touched = 0;
        for (size_t position = 0; position < self->traces[i].guids.count; position++) {
            const struct pc_map_entry *number =
                pc_map_find(&self->numbers, self->traces[i].guids.items[position]);
            if (!number)
                continue;
            size_t *last = &last_trace[page_of[number->value]];
            touched += *last != i + 1;
            *last = i + 1;
            *ret += (double)touched;
        }
    }
    return NULL;
}

static struct profconv_error *find_order(const struct profconv_session *session,
                                         struct ordering *self, enum start start)
{
    PC_TRY(number_functions(self, start));
    PC_TRY(form_groups(self));
    PC_TRY(pc_new(&self->order, self->functions.count));
    PC_TRY(pc_bisect(session, &self->groups, self->functions.count, self->order));
    return measure_area(self, 0, self->used_count, &self->area);
}

/* A local function is known as "FILE;name", of which a linker takes the name alone. */
static void put_symbol(struct profconv_sink *sink, struct pc_text name)
{
    const char *separator = pc_text_find(name, ";");
    if (separator) {
        pc_put_string(sink, "# ");
        pc_put_printable(sink, name.bytes, (size_t)(separator - name.bytes));
        pc_put_char(sink, '\n');
        name = pc_text_from(name, (size_t)(separator - name.bytes) + 1);
    }
    pc_put_printable(sink, name.bytes, name.length);
    pc_put_char(sink, '\n');
}

static struct profconv_error *print_order(const struct ordering *self, struct profconv_sink *sink)
{
    pc_printf(sink, "# Ordered %zu functions\n", self->functions.count);
    if (self->used_count < self->counters->traces.kept.count) {
        double area = 0;
        PC_TRY(measure_area(self, self->used_count, self->counters->traces.kept.count, &area));
        pc_printf(sink, "# Total area under the page fault curve: %e\n", area);
    }
    pc_put_string(sink, "# For Mach-O, most of these names need an underscore in front.\n");
    for (size_t i = 0; i < self->functions.count; i++)
        put_symbol(sink,
                   pc_counters_name(self->counters, self->functions.items[self->order[i]].guid));
    return pc_sink_check(sink);
}

static struct profconv_error *refuse_without_traces(const struct profconv_profile *profile)
{
    return pc_error_in_file(pc_error(EMPTY, "no temporal trace names a function; build with "
                                            "`-fprofile-generate -ftemporal-profile`"),
                            profile->name);
}

struct profconv_error *profconv_order(const struct profconv_session *session,
                                      const struct profconv_profile *profile,
                                      const struct profconv_order_options *options,
                                      struct profconv_sink *sink)
{
    struct profconv_order_options full;
    PC_TRY(pc_copy_options(&full, options));
    PC_TRY(pc_profile_require(profile, PROFCONV_COUNTERS));
    const struct pc_temporal_traces *traces = &profile->counters->traces;
    if (full.test_traces && full.test_traces >= traces->kept.count)
        return pc_error_in_file(pc_error(USAGE,
                                         "to test with %" PRIu64 " of its %zu temporal traces "
                                         "leaves none to order by; lower `order.test_traces`",
                                         full.test_traces, traces->kept.count),
                                profile->name);

    PC_CLEANUP(ordering_deinit) struct ordering self = {
        .counters = profile->counters,
        .traces = traces->kept.items,
        .used_count = traces->kept.count - full.test_traces,
    };
    PC_CLEANUP(ordering_deinit) struct ordering rival = self;
    PC_TRY(find_order(session, &self, BY_EARLIEST_USE));
    PC_TRY(find_order(session, &rival, TRACE_AFTER_TRACE));
    if (self.functions.count == 0)
        PC_TRY(pc_unless_forced(session, refuse_without_traces(profile)));
    if (self.nameless)
        pc_warn(session, "left out %zu of the traces' entries, whose functions have no name",
                self.nameless);
    return print_order(rival.area < self.area ? &rival : &self, sink);
}
