/* The contextual profile as YAML. */
#include "model/contextual/contextual.h"
#include "registry.h"
#include "support/base/limits.h"
#include "support/io/batched_output.h"
#include "yaml/reader.h"
#include "yaml/writer.h"

enum { WRAP_COLUMN = 70 };

/* A level takes a mapping and two lists, and so several times the stack of any other format. */
enum { MAX_DEPTH = PC_MAX_NESTING / 2 };

enum { CONTEXTS, FLAT_PROFILES };
static const char *const top_names[] = {[CONTEXTS] = "Contexts", [FLAT_PROFILES] = "FlatProfiles"};
static const struct pc_yaml_keys top_keys = PC_YAML_KEYS("a contextual profile", top_names, 0);

/* Each role has a prefix of these keys. */
enum { GUID, COUNTERS, CALL_SITES, ROOT_ENTRIES, UNHANDLED };
static const char *const node_names[] = {
    [GUID] = "Guid",
    [COUNTERS] = "Counters",
    [CALL_SITES] = "Callsites",
    [ROOT_ENTRIES] = "TotalRootEntryCount",
    [UNHANDLED] = "Unhandled",
};
enum { REQUIRED = 1 << GUID | 1 << COUNTERS };
static const struct pc_yaml_keys node_keys[] = {
    [PROFCONV_NODE_ROOT] = {"a root", node_names, UNHANDLED + 1, REQUIRED | 1 << ROOT_ENTRIES},
    [PROFCONV_NODE_CALLEE] = {"a callee", node_names, CALL_SITES + 1, REQUIRED},
    [PROFCONV_NODE_UNHANDLED] = {"an unhandled function", node_names, COUNTERS + 1, REQUIRED},
    [PROFCONV_NODE_FLAT] = {"a flat profile", node_names, COUNTERS + 1, REQUIRED},
};

static struct profconv_error *check_depth(const struct pc_contextual_node *node)
{
    if (node->depth < MAX_DEPTH)
        return NULL;
    return pc_error(LIMIT,
                    "contexts nest deeper than the limit of %d in YAML; the bitstream holds %d",
                    MAX_DEPTH, PC_MAX_NESTING);
}

/* ---- Reading */

struct reader {
    struct pc_contextual *into;
    PC_VECTOR(uint64_t) counts;
    bool has_repeats;
};

/* Where the nodes of a list go. */
struct list {
    struct reader *reader;
    enum profconv_node_role role;
    uint32_t parent;
    uint64_t call_site;
};

struct open_node {
    struct reader *reader;
    uint32_t node;
};

static struct profconv_error *read_node(struct pc_yaml *yaml, void *data);

static struct profconv_error *read_count(struct pc_yaml *yaml, void *data)
{
    struct reader *reader = data;
    uint64_t count = 0;
    PC_TRY(pc_yaml_read_number(yaml, 64, &count));
    return pc_vector_push(&reader->counts, count);
}

static struct profconv_error *read_call_site(struct pc_yaml *yaml, void *data)
{
    struct list *callees = data;
    PC_TRY(pc_yaml_read_list(yaml, read_node, callees));
    callees->call_site++;
    return NULL;
}

static struct profconv_error *read_node_field(struct pc_yaml *yaml, unsigned key, void *data)
{
    const struct open_node *open = data;
    struct reader *reader = open->reader;
    struct pc_text name = {0};
    uint64_t guid = 0;
    switch (key) {
    case GUID:
        PC_TRY(pc_yaml_read_function(yaml, &name, &guid));
        return pc_contextual_set_function(reader->into, open->node, name, guid);
    case COUNTERS:
        reader->counts.count = 0;
        PC_TRY(pc_yaml_read_list(yaml, read_count, reader));
        return pc_contextual_set_counts(reader->into, open->node, reader->counts.items,
                                        reader->counts.count);
    case CALL_SITES:
        return pc_yaml_read_list(yaml, read_call_site,
                                 &(struct list){reader, PROFCONV_NODE_CALLEE, open->node, 0});
    case ROOT_ENTRIES:
        return pc_yaml_read_number(yaml, 64, &reader->into->nodes.items[open->node].root_entries);
    default:
        return pc_yaml_read_list(yaml, read_node,
                                 &(struct list){reader, PROFCONV_NODE_UNHANDLED, open->node, 0});
    }
}

static struct profconv_error *read_node(struct pc_yaml *yaml, void *data)
{
    const struct list *list = data;
    struct pc_contextual *into = list->reader->into;
    struct pc_yaml_position position = pc_yaml_here(yaml);
    struct open_node open = {.reader = list->reader};
    bool is_repeated = false;
    PC_TRY(pc_yaml_locate(
        yaml, position,
        pc_contextual_open_node(into, list->role, list->parent, list->call_site, &open.node)));
    PC_TRY(pc_yaml_locate(yaml, position, check_depth(&into->nodes.items[open.node])));
    PC_TRY(pc_yaml_read_mapping(yaml, &node_keys[list->role], read_node_field, &open));
    PC_TRY(pc_yaml_locate(yaml, position, pc_contextual_close_node(into, open.node, &is_repeated)));
    list->reader->has_repeats |= is_repeated;
    if (is_repeated)
        return pc_yaml_warn(yaml, position,
                            "this Guid repeats an earlier one of its list, so their "
                            "counters are added up");
    return NULL;
}

static struct profconv_error *read_top_field(struct pc_yaml *yaml, unsigned key, void *reader)
{
    enum profconv_node_role role = key == CONTEXTS ? PROFCONV_NODE_ROOT : PROFCONV_NODE_FLAT;
    return pc_yaml_read_list(yaml, read_node, &(struct list){reader, role, PC_NO_NODE, 0});
}

static struct profconv_error *read_document(struct pc_yaml *yaml, void *reader)
{
    return pc_yaml_read_mapping(yaml, &top_keys, read_top_field, reader);
}

static struct profconv_error *read_yaml(const struct profconv_session *session,
                                        struct profconv_source *source,
                                        const struct profconv_read_options *options,
                                        struct profconv_profile *into)
{
    (void)options;
    PC_TRY(pc_contextual_create(&into->contextual));
    struct reader reader = {.into = into->contextual};
    struct profconv_error *error = pc_yaml_read_documents(session, source, read_document, &reader);
    free(reader.counts.items);
    PC_TRY(error);
    return reader.has_repeats ? pc_contextual_rebuild(&into->contextual, NULL) : NULL;
}

static unsigned probe(const void *prefix, size_t size)
{
    /* That is how an empty profile is written. */
    struct pc_text text = {prefix, size};
    struct pc_text line;
    if (pc_take_content_line(&text, &line) && pc_text_is(pc_text_trim(line), "{}") &&
        !pc_take_content_line(&text, &line))
        return 10;
    return pc_yaml_probe(prefix, size, &top_keys);
}

/* ---- Writing */

/* A node's lines depend only on its previous sibling, so any worker can write any node. */
struct writer {
    const struct pc_contextual_tree *tree;
    bool writes_names;
    const uint32_t **entries; /* of the tree's order, each parent before its children */
    size_t count;
};

static void list_nodes(struct writer *writer, uint32_t parent, enum profconv_node_role role)
{
    struct pc_contextual_span span = pc_contextual_children(writer->tree, parent, role);
    for (; span.at < span.end; span.at++) {
        writer->entries[writer->count++] = span.at;
        if (role == PROFCONV_NODE_ROOT)
            list_nodes(writer, *span.at, PROFCONV_NODE_UNHANDLED);
        list_nodes(writer, *span.at, PROFCONV_NODE_CALLEE);
    }
}

static void put_heading(struct profconv_sink *sink, size_t indent, const char *key)
{
    pc_put_repeated(sink, ' ', indent);
    pc_put_string(sink, key);
    pc_put_string(sink, ":\n");
}

/* All before a node's first key, whose column it returns. Among the siblings of its role it
 * may be the first, and `site` is the next call site that has no line yet. */
static size_t put_lead(struct profconv_sink *sink, const struct pc_contextual_node *node,
                       bool is_first, uint32_t site)
{
    if (node->key.role != PROFCONV_NODE_CALLEE) {
        size_t indent = node->key.role == PROFCONV_NODE_UNHANDLED ? 4 : 0;
        const char *top =
            top_names[node->key.role == PROFCONV_NODE_ROOT ? CONTEXTS : FLAT_PROFILES];
        if (is_first)
            put_heading(sink, indent, indent ? node_names[UNHANDLED] : top);
        pc_put_repeated(sink, ' ', indent);
        pc_put_string(sink, "  - ");
        return indent + 4;
    }
    size_t indent = 6 * (size_t)node->depth - 2; /* of its parent's keys */
    if (is_first)
        put_heading(sink, indent, node_names[CALL_SITES]);
    for (; site < node->key.call_site; site++) {
        pc_put_repeated(sink, ' ', indent);
        pc_put_string(sink, "  - [  ]\n");
    }
    pc_put_repeated(sink, ' ', indent);
    pc_put(sink, site == node->key.call_site ? "  - - " : "    - ", 6);
    return indent + 6;
}

static void put_counts(struct profconv_sink *sink, const struct pc_contextual_node *node,
                       size_t indent)
{
    pc_put_repeated(sink, ' ', indent);
    size_t column = indent + pc_yaml_put_key(sink, node_names[COUNTERS]);
    struct pc_yaml_flow flow = pc_yaml_flow_open(sink, '[', column, WRAP_COLUMN);
    for (size_t i = 0; i < node->count_count; i++) {
        pc_yaml_flow_next(&flow);
        pc_put_decimal(sink, node->counts[i]);
    }
    pc_yaml_flow_close(&flow);
}

static struct profconv_error *put_nodes(void *data, size_t first, size_t end,
                                        struct profconv_sink *sink)
{
    const struct writer *writer = data;
    const struct pc_contextual *profile = writer->tree->profile;
    for (size_t i = first; i < end; i++) {
        const uint32_t *entry = writer->entries[i];
        const struct pc_contextual_node *node = &profile->nodes.items[*entry];
        struct pc_contextual_key before =
            profile->nodes.items[entry[-(entry > writer->tree->order)]].key;
        bool is_first = entry == writer->tree->order || before.parent != node->key.parent ||
                        before.role != node->key.role;
        size_t indent = put_lead(sink, node, is_first, is_first ? 0 : before.call_site + 1);
        (void)pc_yaml_put_key(sink, node_names[GUID]);
        if (!writer->writes_names || !pc_yaml_put_name(sink, &profile->names, node->name))
            pc_put_decimal(sink, node->key.guid);
        pc_put_char(sink, '\n');
        if (node->key.role == PROFCONV_NODE_ROOT)
            pc_yaml_put_number_line(sink, indent, node_names[ROOT_ENTRIES], node->root_entries);
        put_counts(sink, node, indent);
    }
    return NULL;
}

static int by_guid(const struct pc_contextual_node *a, const struct pc_contextual_node *b)
{
    return PC_COMPARE(a->key.guid, b->key.guid);
}

static struct profconv_error *write_yaml(const struct profconv_session *session,
                                         const struct profconv_profile *from,
                                         const struct profconv_write_options *options,
                                         struct profconv_sink *sink)
{
    (void)options;
    for (size_t i = 0; i < from->contextual->nodes.count; i++)
        PC_TRY(check_depth(&from->contextual->nodes.items[i]));
    PC_CLEANUP(pc_contextual_tree_deinit) struct pc_contextual_tree tree = {0};
    PC_TRY(pc_contextual_tree_init(&tree, from->contextual, by_guid));
    PC_FREED const uint32_t **entries = NULL;
    PC_TRY(pc_new(&entries, from->contextual->nodes.count));
    /* LLVM writes and reads GUIDs only. */
    struct writer writer = {&tree, .writes_names = !session->options.match_llvm, entries, 0};
    list_nodes(&writer, PC_NO_NODE, PROFCONV_NODE_ROOT);
    list_nodes(&writer, PC_NO_NODE, PROFCONV_NODE_FLAT);
    pc_contextual_warn_if_saturated(session, from->contextual);
    pc_put_string(sink, writer.count ? "\n" : "{}\n");
    return pc_put_batches(session, writer.count, put_nodes, &writer, sink);
}

const struct profconv_format pc_format_ctxprof_yaml = {
    .size = sizeof(struct profconv_format),
    .name = "ctxprof-yaml",
    .description = "contextual profile as YAML",
    .extensions = (const char *const[]){".yaml", ".yml", NULL},
    .kinds = PROFCONV_CONTEXTUAL,
    .flags = PROFCONV_FORMAT_TEXT,
    .probe = probe,
    .read = read_yaml,
    .write = write_yaml,
};
