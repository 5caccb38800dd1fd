/* Interned calling contexts. They form a tree: a context is its caller's context, a call site in
 * that caller, and a function. */
#ifndef PC_MODEL_CONTEXTS_H
#define PC_MODEL_CONTEXTS_H

#include "support/base/names.h"
#include "support/io/sink.h"

#include <profconv/samples.h>

/* An id in one struct pc_contexts. A caller's id is always below its callees'. */
typedef uint32_t pc_context;

/* The empty context, which is the caller of every outermost frame. */
#define PC_NO_CONTEXT 0U

static inline uint64_t pc_location_order(struct profconv_location location)
{
    return (uint64_t)location.line << 32 | location.discriminator;
}

static inline int pc_location_compare(struct profconv_location a, struct profconv_location b)
{
    return PC_COMPARE(pc_location_order(a), pc_location_order(b));
}

struct pc_context_key {
    pc_context caller;
    struct profconv_location call_site; /* zero without a caller */
    pc_name name;
};

struct pc_context_node {
    struct pc_context_key key;
    uint32_t depth; /* its frames, at most PC_MAX_NESTING */
};

static inline uint64_t pc_context_key_hash(struct pc_context_key key)
{
    return pc_hash_pair((uint64_t)key.caller << 32 | key.name, pc_location_order(key.call_site));
}

/* Ids run from 1 to `count`. */
PC_DEFINE_TABLE(pc_contexts, struct pc_context_node, pc_context_key_hash, PC_SAME_BYTES);

static inline const struct pc_context_node *pc_context_node(const struct pc_contexts *contexts,
                                                            pc_context context)
{
    return &contexts->items[context - 1];
}

/* PC_NO_CONTEXT where there is none. */
static inline pc_context pc_context_find(const struct pc_contexts *contexts,
                                         struct pc_context_key key)
{
    const struct pc_context_node *node = pc_contexts_find(contexts, key);
    return node ? (pc_context)(node - contexts->items) + 1 : PC_NO_CONTEXT;
}

/* LLVM keeps the children of a node in a tree of contexts in this order, and that settles ties. */
static inline uint64_t pc_sibling_order(const struct pc_names *names, struct pc_context_key key)
{
    uint64_t site = (uint64_t)key.call_site.discriminator << 32 | key.call_site.line;
    return pc_name_guid(names, key.name) + 33 * site;
}

/* A context spelled out is an array of these, outermost first. */
struct pc_frame {
    pc_name name;
    struct profconv_location location; /* of the call to the next frame; zero on the leaf */
};

/* Makes room for `count` contexts in all, which saves growing by steps. */
struct profconv_error *pc_contexts_reserve(struct pc_contexts *contexts, size_t count);

/* Refuses a context deeper than PC_MAX_NESTING. */
struct profconv_error *pc_context_intern(struct pc_contexts *contexts, struct pc_context_key key,
                                         pc_context *ret);
/* Ignores the leaf's location. `path` has room for `count` ids, and starts as zeros. Between calls
 * it keeps the last context and its callers, most of which the next one shares. */
struct profconv_error *pc_context_intern_frames(struct pc_contexts *contexts,
                                                const struct pc_frame *frames, size_t count,
                                                pc_context *path, pc_context *ret);

/* Fills `frames`, which has room for the context's depth, and returns that depth. */
size_t pc_context_frames(const struct pc_contexts *contexts, pc_context context,
                         struct pc_frame *frames);

/* Interns all contexts of another table, whose names `name_ids` translates. *ret, to be freed,
 * gives the new id for each old one. */
struct profconv_error *pc_contexts_import_all(struct pc_contexts *contexts,
                                              const struct pc_contexts *other,
                                              const pc_name *name_ids, pc_context **ret);

/* *ret, to be freed, gives each id its rank in LLVM's order: frame by frame, a prefix first. */
struct profconv_error *pc_contexts_rank(const struct pc_contexts *contexts,
                                        const struct pc_names *names, uint32_t **ret);

/* "3" or "3.1". */
static inline void pc_put_location(struct profconv_sink *sink, struct profconv_location location)
{
    pc_put_decimal(sink, location.line);
    if (location.discriminator) {
        pc_put_char(sink, '.');
        pc_put_decimal(sink, location.discriminator);
    }
}

/* What a context adds to its caller's text and a colon: "3.1 @ name", or just the name. */
void pc_put_call(struct profconv_sink *sink, const struct pc_names *names,
                 struct pc_context_key call);

/* Takes "3" or "3.1", as the functions of support/text.h do. */
static inline bool pc_take_location(struct pc_text *text, struct profconv_location *ret)
{
    struct pc_text rest = *text;
    uint64_t line = 0;
    uint64_t discriminator = 0;
    if (!pc_take_decimal(&rest, &line) ||
        (pc_take_prefix(&rest, ".") && !pc_take_decimal(&rest, &discriminator)) ||
        (line | discriminator) > UINT32_MAX)
        return false;
    *text = rest;
    *ret = (struct profconv_location){(uint32_t)line, (uint32_t)discriminator};
    return true;
}

/* The name in "name:3.1", or all of a frame that does not end in a location, which is then zero. */
struct pc_text pc_split_frame(struct pc_text frame, struct profconv_location *ret_location);

#define PC_FRAME_SEPARATOR " @ "

/* "main:3 @ work:2.1 @ leaf", without brackets. */
void pc_put_context(struct profconv_sink *sink, const struct pc_contexts *contexts,
                    const struct pc_names *names, pc_context context);
struct profconv_error *pc_context_parse(struct pc_contexts *contexts, struct pc_names *names,
                                        struct pc_text text, pc_context *ret);

#endif
