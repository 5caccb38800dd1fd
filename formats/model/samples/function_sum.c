/* Adding functions up. Each array is added in two passes: entries that both sides have are summed
 * in place, and only if some are left does the array grow. */
#include "model/samples/function_sum.h"

#include "model/samples/function.h"
#include "model/samples/prefetch.h"
#include "model/saturation.h"
#include "support/text/put_name.h"

enum { SHORT_ARRAY = 24, LARGE_ARRAY = 64, CROWD = 2048 };

enum array_kind { LINES, TARGETS, VTABLES, INLINEES, ARRAY_KINDS };

static void add_count(struct pc_adder *adder, uint64_t *count, uint64_t more)
{
    if (__builtin_mul_overflow(more, adder->weight, &more) ||
        __builtin_add_overflow(*count, more, count)) {
        *count = UINT64_MAX;
        adder->losses.saturated = true;
    }
}

static pc_name translate(const struct pc_adder *adder, pc_name name)
{
    return adder->name_ids ? adder->name_ids[name] : name;
}

static int compare_lines(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PC_COMPARE(pc_line_key(a), pc_line_key(b));
}

static int compare_targets(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PC_COMPARE(pc_target_key(a), pc_target_key(b));
}

/* Among repeats, equal checksums come together, and the first gives the attributes. */
static int compare_inlinees(const void *a, const void *b, void *unused)
{
    (void)unused;
    const struct profconv_function *first = a;
    const struct profconv_function *second = b;
    if (pc_inlinee_key(a) != pc_inlinee_key(b))
        return PC_COMPARE(pc_inlinee_key(a), pc_inlinee_key(b));
    if (first->checksum != second->checksum)
        return PC_COMPARE(first->checksum, second->checksum);
    return PC_COMPARE(second->attributes, first->attributes);
}

/* What a large function keeps from one addition to the next. */
struct pc_growth {
    struct allocation {
        const void *items; /* the function may have another array by now */
        size_t capacity;
    } of[ARRAY_KINDS];
    /* Once making way for new entries moves a crowd of others, adding one by one would take
     * quadratic time. The sum then goes on in a fresh part. */
    struct profconv_function *parts;
    size_t part_count, part_capacity;
};

static struct pc_growth *growth_of(const struct profconv_function *function)
{
    return function->linkage ? function->linkage->growth : NULL;
}

static struct profconv_error *allow_growth(struct pc_arena *arena,
                                           struct profconv_function *function)
{
    if (!function->linkage)
        PC_TRY(pc_arena_new(arena, &function->linkage, 1));
    return function->linkage->growth ? NULL : pc_arena_new(arena, &function->linkage->growth, 1);
}

/* Makes room for `more` after the entries of `array`, and points the pointer at `items` to where
 * they then lie. A large array grows by half, since it may be added to many times. */
static struct profconv_error *enlarge(struct pc_adder *adder, struct profconv_function *owner,
                                      enum array_kind kind, struct pc_finder *array, size_t more,
                                      void *items)
{
    size_t capacity = array->count + more;
    if (capacity > UINT32_MAX)
        return pc_error(LIMIT, "a function has more than 2^32 entries");
    struct allocation *last = NULL;
    if (array->items && array->count >= LARGE_ARRAY) {
        PC_TRY(allow_growth(adder->arena, owner));
        last = &owner->linkage->growth->of[kind];
        if (last->items == array->items && last->capacity >= capacity)
            return NULL;
        capacity = pc_max(capacity, array->count + array->count / 2);
    }
    void *larger = pc_arena_alloc(adder->arena, capacity * array->item_size);
    if (!larger)
        return pc_out_of_memory();
    if (array->items)
        memcpy(larger, array->items, array->count * array->item_size);
    if (last)
        *last = (struct allocation){larger, capacity};
    adder->abandoned_bytes += array->count * array->item_size;
    array->items = larger;
    return pc_store_allocation(items, larger);
}

static int compare_keys(const void *a, const void *b, void *array)
{
    pc_key_fn *key_of = ((const struct pc_finder *)array)->key_of;
    return PC_COMPARE(key_of(a), key_of(b));
}

/* Moves the `more` new entries that follow those of `array` to their positions among them. */
static struct profconv_error *sort_in(struct pc_adder *adder, struct pc_finder array, size_t more)
{
    char *items = array.items;
    size_t size = array.item_size;
    char *end = items + array.count * size;
    pc_sort(end, more, size, compare_keys, &array);
    if (array.count == 0 || compare_keys(end - size, end, &array) < 0)
        return NULL;

    PC_FREED char *added = NULL;
    PC_TRY(pc_store_allocation(&added, malloc(more * size)));
    memcpy(added, end, more * size);
    for (; more; more--) {
        const char *last = added + (more - 1) * size;
        pc_find_key(&array, array.key_of(last));
        char *later = items + array.next * size;
        memmove(later + more * size, later, (array.count - array.next) * size);
        memcpy(later + (more - 1) * size, last, size);
        adder->shifted_entries += array.count - array.next;
        array.count = array.next;
    }
    return NULL;
}

static struct profconv_error *add_lines(struct pc_adder *adder, struct profconv_function *into,
                                        const struct profconv_function *from)
{
    /* Profiles of one program mostly have the same lines. */
    uint32_t same = 0;
    for (; same < pc_min(into->line_count, from->line_count) &&
           PC_SAME_BYTES(into->lines[same].location, from->lines[same].location);
         same++)
        add_count(adder, &into->lines[same].count, from->lines[same].count);
    struct pc_finder old = PC_FINDER(into->lines, into->line_count, pc_line_key);
    size_t missing = 0;
    old.next = same;
    for (uint32_t i = same; i < from->line_count; i++) {
        struct pc_line *line = pc_find_key(&old, pc_line_key(&from->lines[i]));
        if (line)
            add_count(adder, &line->count, from->lines[i].count);
        missing += !line;
    }
    if (missing == 0)
        return NULL;

    PC_TRY(enlarge(adder, into, LINES, &old, missing, &into->lines));
    for (uint32_t i = same; i < from->line_count; i++) {
        struct pc_line added = {.location = from->lines[i].location};
        if (!pc_find_key(&old, pc_line_key(&added))) {
            add_count(adder, &added.count, from->lines[i].count);
            into->lines[into->line_count++] = added;
        }
    }
    return sort_in(adder, old, missing);
}

static struct profconv_error *add_targets(struct pc_adder *adder, struct profconv_function *into,
                                          enum array_kind kind, const struct pc_call_target *from,
                                          uint32_t from_count)
{
    struct pc_calls *calls = &into->linkage->calls;
    struct pc_call_target **targets = kind == VTABLES ? &calls->vtables : &calls->targets;
    uint32_t *count = kind == VTABLES ? &calls->vtable_count : &calls->target_count;
    struct pc_finder old = PC_FINDER(*targets, *count, pc_target_key);
    size_t missing = 0;
    for (uint32_t i = 0; i < from_count; i++) {
        struct pc_call_target *target =
            pc_find_key(&old, pc_key_of(from[i].location, translate(adder, from[i].name)));
        if (target)
            add_count(adder, &target->count, from[i].count);
        missing += !target;
    }
    if (missing == 0)
        return NULL;

    PC_TRY(enlarge(adder, into, kind, &old, missing, targets));
    for (uint32_t i = 0; i < from_count; i++) {
        struct pc_call_target added = {from[i].location, 0, translate(adder, from[i].name)};
        if (!pc_find_key(&old, pc_target_key(&added))) {
            add_count(adder, &added.count, from[i].count);
            (*targets)[(*count)++] = added;
        }
    }
    return sort_in(adder, old, missing);
}

static struct profconv_error *add_linkage(struct pc_adder *adder, struct profconv_function *into,
                                          const struct pc_linkage *from)
{
    if (!into->linkage)
        PC_TRY(pc_arena_new(adder->arena, &into->linkage, 1));
    add_count(adder, &into->linkage->head, from->head);
    PC_TRY(add_targets(adder, into, TARGETS, from->calls.targets, from->calls.target_count));
    return add_targets(adder, into, VTABLES, from->calls.vtables, from->calls.vtable_count);
}

static pc_location_key translated_key(const struct pc_adder *adder,
                                      const struct profconv_function *inlinee)
{
    return pc_key_of(inlinee->location, translate(adder, inlinee->name));
}

static struct profconv_error *add_inlinees(struct pc_adder *adder, struct profconv_function *into,
                                           const struct profconv_function *from)
{
    struct pc_finder old = PC_FINDER(into->inlinees, into->inlinee_count, pc_inlinee_key);
    size_t missing = 0;
    for (uint32_t i = 0; i < from->inlinee_count; i++) {
        struct profconv_function *inlinee =
            pc_find_key(&old, translated_key(adder, &from->inlinees[i]));
        if (inlinee)
            PC_TRY(pc_adder_add(adder, inlinee, &from->inlinees[i]));
        missing += !inlinee;
    }
    if (missing == 0)
        return NULL;

    PC_TRY(enlarge(adder, into, INLINEES, &old, missing, &into->inlinees));
    for (uint32_t i = 0; i < from->inlinee_count; i++) {
        if (!pc_find_key(&old, translated_key(adder, &from->inlinees[i])))
            PC_TRY(
                pc_adder_copy(adder, &from->inlinees[i], &into->inlinees[into->inlinee_count++]));
    }
    return sort_in(adder, old, missing);
}

/* Whether the checksums agree. `into` then has it; otherwise a loss is noted. */
static bool admits(struct pc_adder *adder, struct profconv_function *into,
                   const struct profconv_function *from)
{
    if (into->checksum == 0)
        into->checksum = from->checksum;
    if (from->checksum == 0 || from->checksum == into->checksum)
        return true;
    pc_sum_losses_add(&adder->losses,
                      (struct pc_sum_losses){.mismatches = 1, .mismatched = into->name});
    return false;
}

struct profconv_error *pc_adder_add(struct pc_adder *adder, struct profconv_function *into,
                                    const struct profconv_function *from)
{
    if (!admits(adder, into, from))
        return NULL;
    pc_prefetch_walk(into);
    add_count(adder, &into->total, from->total);
    PC_TRY(add_lines(adder, into, from));
    if (from->linkage)
        PC_TRY(add_linkage(adder, into, from->linkage));
    return from->inlinee_count ? add_inlinees(adder, into, from) : NULL;
}

struct profconv_error *pc_adder_copy(struct pc_adder *adder, const struct profconv_function *from,
                                     struct profconv_function *ret)
{
    if (adder->takes_arrays) {
        *ret = *from;
        return NULL;
    }
    struct profconv_function copy = {.name = translate(adder, from->name),
                                     .attributes = from->attributes,
                                     .location = from->location};
    PC_TRY(pc_adder_add(adder, &copy, from));
    *ret = copy;
    return NULL;
}

/* Whether an array rises strictly, as nearly all do when they are read. */
__attribute__((always_inline)) static inline bool is_normal(struct pc_finder array)
{
    const char *item = array.items;
    for (size_t i = 1; i < array.count; i++, item += array.item_size) {
        if (array.key_of(item) >= array.key_of(item + array.item_size))
            return false;
    }
    return true;
}

/* Most arrays are too short to be worth qsort's calls. */
__attribute__((always_inline)) static inline void
sort_array(struct pc_finder array, int (*compare)(const void *, const void *, void *))
{
    if (array.count > SHORT_ARRAY) {
        pc_sort(array.items, array.count, array.item_size, compare, NULL);
        return;
    }
    char *first = array.items;
    size_t size = array.item_size;
    for (char *next = first + size; next < first + array.count * size; next += size) {
        union {
            struct pc_line line;
            struct pc_call_target target;
        } moved;
        char *at = next;
        memcpy(&moved, next, size);
        for (; at > first && compare(at - size, &moved, NULL) > 0; at -= size)
            memcpy(at, at - size, size);
        memcpy(at, &moved, size);
    }
}

static void normalize_lines(struct pc_adder *adder, struct pc_line *lines, uint32_t *count)
{
    if (is_normal(PC_FINDER(lines, *count, pc_line_key)))
        return;
    sort_array(PC_FINDER(lines, *count, pc_line_key), compare_lines);
    uint32_t last = 0;
    for (uint32_t i = 1; i < *count; i++) {
        if (pc_line_key(&lines[i]) == pc_line_key(&lines[last]))
            add_count(adder, &lines[last].count, lines[i].count);
        else
            lines[++last] = lines[i];
    }
    *count = last + 1;
}

static void normalize_targets(struct pc_adder *adder, struct pc_call_target *targets,
                              uint32_t *count)
{
    if (is_normal(PC_FINDER(targets, *count, pc_target_key)))
        return;
    sort_array(PC_FINDER(targets, *count, pc_target_key), compare_targets);
    uint32_t last = 0;
    for (uint32_t i = 1; i < *count; i++) {
        if (pc_target_key(&targets[i]) == pc_target_key(&targets[last]))
            add_count(adder, &targets[last].count, targets[i].count);
        else
            targets[++last] = targets[i];
    }
    *count = last + 1;
}

/* Sums into the first. Going by halves keeps many small repeats from moving one array each. */
static struct profconv_error *add_repeats(struct pc_adder *adder, struct profconv_function *repeats,
                                          size_t count)
{
    for (size_t step = 1; step < count; step *= 2) {
        for (size_t i = 0; i + step < count; i += 2 * step)
            PC_TRY(pc_adder_add(adder, &repeats[i], &repeats[i + step]));
    }
    return NULL;
}

static struct profconv_error *start_part(struct pc_arena *arena, struct profconv_function *sum)
{
    PC_TRY(allow_growth(arena, sum));
    struct pc_growth *growth = sum->linkage->growth;
    if (growth->part_count == growth->part_capacity) {
        const struct profconv_function *before = growth->parts;
        growth->part_capacity = 2 * growth->part_count + 1;
        PC_TRY(pc_arena_new(arena, &growth->parts, growth->part_capacity));
        if (before)
            memcpy(growth->parts, before, growth->part_count * sizeof *before);
    }
    growth->parts[growth->part_count++] = (struct profconv_function){.name = sum->name};
    return NULL;
}

struct profconv_error *pc_adder_accumulate(struct pc_adder *adder, struct profconv_function *into,
                                           const struct profconv_function *from)
{
    if (!admits(adder, into, from))
        return NULL;
    const struct pc_growth *growth = growth_of(into);
    adder->shifted_entries = 0;
    PC_TRY(pc_adder_add(
        adder, growth && growth->part_count ? &growth->parts[growth->part_count - 1] : into, from));
    return adder->shifted_entries > CROWD ? start_part(adder->arena, into) : NULL;
}

struct profconv_error *pc_adder_settle(struct pc_adder *adder, struct profconv_function *sum)
{
    struct pc_growth *growth = growth_of(sum);
    if (!growth || growth->part_count == 0)
        return NULL;
    PC_TRY(add_repeats(adder, growth->parts, growth->part_count));
    growth->part_count = 0;
    return pc_adder_add(adder, sum, growth->parts);
}

static struct profconv_error *
normalize_inlinees(struct pc_adder *adder, struct profconv_function *inlinees, uint32_t *count)
{
    if (is_normal(PC_FINDER(inlinees, *count, pc_inlinee_key)))
        return NULL;
    pc_sort(inlinees, *count, sizeof *inlinees, compare_inlinees, NULL);
    uint32_t kept = 0;
    for (uint32_t first = 0, end = 0; first < *count; first = end) {
        while (end < *count && pc_inlinee_key(&inlinees[end]) == pc_inlinee_key(&inlinees[first]))
            end++;
        PC_TRY(add_repeats(adder, &inlinees[first], end - first));
        inlinees[kept++] = inlinees[first];
    }
    *count = kept;
    return NULL;
}

struct profconv_error *pc_adder_normalize(struct pc_adder *adder,
                                          struct profconv_function *function)
{
    normalize_lines(adder, function->lines, &function->line_count);
    if (function->linkage) {
        struct pc_calls *calls = &function->linkage->calls;
        normalize_targets(adder, calls->targets, &calls->target_count);
        normalize_targets(adder, calls->vtables, &calls->vtable_count);
    }
    return normalize_inlinees(adder, function->inlinees, &function->inlinee_count);
}

struct profconv_error *pc_adder_rename(struct pc_adder *adder, const pc_name *name_ids,
                                       struct profconv_function *function)
{
    struct pc_calls calls = pc_function_calls(function);
    for (uint32_t i = 0; i < calls.target_count; i++)
        calls.targets[i].name = name_ids[calls.targets[i].name];
    for (uint32_t i = 0; i < calls.vtable_count; i++)
        calls.vtables[i].name = name_ids[calls.vtables[i].name];
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        function->inlinees[i].name = name_ids[function->inlinees[i].name];
        PC_TRY(pc_adder_rename(adder, name_ids, &function->inlinees[i]));
    }
    return pc_adder_normalize(adder, function);
}

void pc_sum_losses_add(struct pc_sum_losses *into, struct pc_sum_losses more)
{
    if (more.mismatches && (into->mismatches == 0 || more.mismatched < into->mismatched))
        into->mismatched = more.mismatched;
    into->mismatches += more.mismatches;
    into->saturated |= more.saturated;
}

void pc_warn_of_sum_losses(const struct profconv_session *session, const struct pc_names *names,
                           struct pc_sum_losses losses, const char *input)
{
    if (losses.saturated)
        pc_warn_of_saturation(session, input);
    const char *separator = input ? ": " : "";
    input = input ? input : "";
    if (losses.mismatches == 0)
        return;
    PC_BUFFER(name);
    pc_put_name(&name, names, losses.mismatched);
    pc_warn(session,
            "%s%sleft out %" PRIu64
            " function%s, such as %.*s, whose checksum differs from the one "
            "seen before; are these profiles of one build?",
            input, separator, losses.mismatches, losses.mismatches == 1 ? "" : "s",
            PC_QUOTE(pc_buffer_text(&name)));
}
