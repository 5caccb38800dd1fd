/* Interning, ordering and spelling calling contexts. */
#include "model/contexts.h"

#include "model/table_prefetch.h"
#include "support/base/limits.h"
#include "support/text/put_name.h"

struct profconv_error *pc_contexts_reserve(struct pc_contexts *contexts, size_t count)
{
    PC_TRY(pc_vector_reserve(contexts, pc_saturating_subtract(count, contexts->count)));
    return contexts->slots.count < 2 * count ? pc_slots_grow(&contexts->slots, 2 * count) : NULL;
}

struct profconv_error *pc_context_intern(struct pc_contexts *contexts, struct pc_context_key key,
                                         pc_context *ret)
{
    struct pc_context_node *node = pc_contexts_find(contexts, key);
    if (!node) {
        uint32_t depth = key.caller ? pc_context_node(contexts, key.caller)->depth + 1 : 1;
        if (depth > PC_MAX_NESTING)
            return pc_error(LIMIT, "a calling context exceeds the limit of %d frames",
                            PC_MAX_NESTING);
        PC_TRY(pc_contexts_add(contexts, key, &node));
        node->depth = depth;
    }
    *ret = (pc_context)(node - contexts->items) + 1;
    return NULL;
}

struct profconv_error *pc_context_intern_frames(struct pc_contexts *contexts,
                                                const struct pc_frame *frames, size_t count,
                                                pc_context *path, pc_context *ret)
{
    struct pc_context_key key = {0};
    for (size_t i = 0; i < count; i++) {
        key.name = frames[i].name;
        if (!path[i] || !PC_SAME_BYTES(pc_context_node(contexts, path[i])->key, key))
            PC_TRY(pc_context_intern(contexts, key, &path[i]));
        key = (struct pc_context_key){path[i], frames[i].location, 0};
    }
    *ret = key.caller;
    return NULL;
}

size_t pc_context_frames(const struct pc_contexts *contexts, pc_context context,
                         struct pc_frame *frames)
{
    size_t depth = context ? pc_context_node(contexts, context)->depth : 0;
    struct profconv_location location = {0};
    for (size_t i = depth; i-- > 0;) {
        const struct pc_context_key *key = &pc_context_node(contexts, context)->key;
        frames[i] = (struct pc_frame){key->name, location};
        location = key->call_site;
        context = key->caller;
    }
    return depth;
}

static struct pc_context_key translated(struct pc_context_key key, const pc_context *ids,
                                        const pc_name *name_ids)
{
    return (struct pc_context_key){ids[key.caller], key.call_site,
                                   name_ids ? name_ids[key.name] : key.name};
}

struct profconv_error *pc_contexts_import_all(struct pc_contexts *contexts,
                                              const struct pc_contexts *other,
                                              const pc_name *name_ids, pc_context **ret)
{
    PC_FREED pc_context *ids = NULL;
    PC_TRY(pc_new(&ids, other->count + 1));
    PC_TRY(pc_contexts_reserve(contexts, other->count));
    for (size_t i = 0; i < other->count; i++) {
        /* This fetches in vain for a context whose caller has no id yet. */
        size_t ahead = pc_min(i + PC_PREFETCH_DISTANCE, other->count - 1);
        pc_prefetch_slot(&contexts->slots, (uint32_t)pc_context_key_hash(
                                               translated(other->items[ahead].key, ids, name_ids)));
        PC_TRY(pc_context_intern(contexts, translated(other->items[i].key, ids, name_ids),
                                 &ids[i + 1]));
    }
    *ret = pc_take(&ids);
    return NULL;
}

struct sibling {
    struct pc_context_key key;
    pc_context id;
};

static int compare_siblings(const void *a, const void *b, void *names)
{
    const struct pc_context_key *first = &((const struct sibling *)a)->key;
    const struct pc_context_key *second = &((const struct sibling *)b)->key;
    if (first->caller != second->caller)
        return PC_COMPARE(first->caller, second->caller);
    int order = pc_location_compare(first->call_site, second->call_site);
    return order ? order : pc_name_compare(names, first->name, second->name);
}

/* The order is that of a walk through the tree, each caller before its callees. */
struct profconv_error *pc_contexts_rank(const struct pc_contexts *contexts,
                                        const struct pc_names *names, uint32_t **ret)
{
    PC_FREED struct sibling *siblings = NULL;
    PC_FREED uint32_t *descendants = NULL;
    PC_FREED uint32_t *ranks = NULL;
    PC_TRY(pc_new(&siblings, contexts->count));
    PC_TRY(pc_new(&descendants, contexts->count + 1));
    PC_TRY(pc_new(&ranks, contexts->count + 1));
    for (pc_context id = (pc_context)contexts->count; id; id--) {
        siblings[id - 1] = (struct sibling){pc_context_node(contexts, id)->key, id};
        descendants[siblings[id - 1].key.caller] += descendants[id] + 1;
    }
    pc_sort(siblings, contexts->count, sizeof *siblings, compare_siblings, pc_unconst(names));

    uint32_t next = 0;
    for (size_t i = 0; i < contexts->count; i++) {
        if (i == 0 || siblings[i].key.caller != siblings[i - 1].key.caller)
            next = ranks[siblings[i].key.caller] + 1;
        ranks[siblings[i].id] = next;
        next += descendants[siblings[i].id] + 1;
    }
    *ret = pc_take(&ranks);
    return NULL;
}

void pc_put_call(struct profconv_sink *sink, const struct pc_names *names,
                 struct pc_context_key call)
{
    if (call.caller) {
        pc_put_location(sink, call.call_site);
        pc_put_string(sink, PC_FRAME_SEPARATOR);
    }
    pc_put_name(sink, names, call.name);
}

void pc_put_context(struct profconv_sink *sink, const struct pc_contexts *contexts,
                    const struct pc_names *names, pc_context context)
{
    if (context == PC_NO_CONTEXT)
        return;
    struct pc_context_key key = pc_context_node(contexts, context)->key;
    if (key.caller) {
        pc_put_context(sink, contexts, names, key.caller);
        pc_put_char(sink, ':');
    }
    pc_put_call(sink, names, key);
}

struct pc_text pc_split_frame(struct pc_text frame, struct profconv_location *ret_location)
{
    const char *colon = memrchr(frame.bytes, ':', frame.length);
    if (colon) {
        struct pc_text rest = pc_text_between(colon + 1, frame.bytes + frame.length);
        if (pc_take_location(&rest, ret_location) && rest.length == 0)
            return pc_text_between(frame.bytes, colon);
    }
    *ret_location = (struct profconv_location){0};
    return frame;
}

/* Leaves `text` at the separator that ends the frame, or empty. */
static struct pc_text take_frame(struct pc_text *text)
{
    const char *end = text->bytes + text->length;
    const char *at = text->bytes;
    while ((at = memchr(at, ' ', (size_t)(end - at))) &&
           !pc_text_starts_with(pc_text_between(at, end), PC_FRAME_SEPARATOR))
        at++;
    struct pc_text frame = pc_text_between(text->bytes, at ? at : end);
    *text = pc_text_from(*text, frame.length);
    return frame;
}

struct profconv_error *pc_context_parse(struct pc_contexts *contexts, struct pc_names *names,
                                        struct pc_text text, pc_context *ret)
{
    struct pc_context_key key = {0};
    for (bool has_more = text.length > 0; has_more;) {
        struct profconv_location location;
        struct pc_text name = pc_split_frame(take_frame(&text), &location);
        if (name.length == 0)
            return pc_error(MALFORMED, "a frame of the calling context has no name; "
                                       "write it as in [main:3 @ work:2.1 @ leaf]");
        PC_TRY(pc_names_intern_spelled(names, name, &key.name));
        PC_TRY(pc_context_intern(contexts, key, &key.caller));
        key.call_site = location;
        has_more = pc_take_prefix(&text, PC_FRAME_SEPARATOR);
    }
    *ret = key.caller;
    return NULL;
}
