/* The contextual profile as YAML. */
#include "model/contextual/contextual.h"
#include "registry.h"
#include "support/base/limits.h"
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

struct writer {
    const struct pc_contextual_tree *tree;
    struct profconv_sink *sink;
    bool writes_names;
};

static void put_nodes(const struct writer *writer, struct pc_contextual_span span, size_t indent,
                      bool is_indented);

static void put_heading(struct profconv_sink *sink, size_t indent, const char *key)
{
    pc_put_repeated(sink, ' ', indent);
    pc_put_string(sink, key);
    pc_put_string(sink, ":\n");
}

static void put_list(const struct writer *writer, const char *key, struct pc_contextual_span span,
                     size_t indent)
{
    if (span.at == span.end)
        return;
    put_heading(writer->sink, indent, key);
    put_nodes(writer, span, indent + 2, false);
}

static void put_call_sites(const struct writer *writer, struct pc_contextual_span callees,
                           size_t indent)
{
    const struct pc_contextual_node *nodes = writer->tree->profile->nodes.items;
    if (callees.at < callees.end)
        put_heading(writer->sink, indent, node_names[CALL_SITES]);
    for (uint32_t call_site = 0; callees.at < callees.end; call_site++) {
        struct pc_contextual_span here = {callees.at, callees.at};
        while (here.end < callees.end && nodes[*here.end].key.call_site == call_site)
            here.end++;
        pc_put_repeated(writer->sink, ' ', indent + 2);
        pc_put_string(writer->sink, here.at == here.end ? "- [  ]\n" : "- ");
        put_nodes(writer, here, indent + 4, true);
        callees.at = here.end;
    }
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

/* The first key goes on the line that is open. */
static void put_node(const struct writer *writer, uint32_t index, size_t indent)
{
    const struct pc_contextual *profile = writer->tree->profile;
    const struct pc_contextual_node *node = &profile->nodes.items[index];
    struct profconv_sink *sink = writer->sink;
    (void)pc_yaml_put_key(sink, node_names[GUID]);
    if (!writer->writes_names || !pc_yaml_put_name(sink, &profile->names, node->name))
        pc_put_decimal(sink, node->key.guid);
    pc_put_char(sink, '\n');
    if (node->key.role == PROFCONV_NODE_ROOT)
        pc_yaml_put_number_line(sink, indent, node_names[ROOT_ENTRIES], node->root_entries);
    put_counts(sink, node, indent);
    put_list(writer, node_names[UNHANDLED],
             pc_contextual_children(writer->tree, index, PROFCONV_NODE_UNHANDLED), indent);
    put_call_sites(writer, pc_contextual_children(writer->tree, index, PROFCONV_NODE_CALLEE),
                   indent);
}

static void put_nodes(const struct writer *writer, struct pc_contextual_span span, size_t indent,
                      bool is_indented)
{
    for (const uint32_t *at = span.at; at < span.end; at++) {
        pc_put_repeated(writer->sink, ' ', is_indented && at == span.at ? 0 : indent);
        pc_put_string(writer->sink, "- ");
        put_node(writer, *at, indent + 2);
    }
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
    /* LLVM writes and reads GUIDs only. */
    struct writer writer = {&tree, sink, .writes_names = !session->options.match_llvm};
    pc_put_string(sink, from->contextual->nodes.count ? "\n" : "{}\n");
    put_list(&writer, top_names[CONTEXTS],
             pc_contextual_children(&tree, PC_NO_NODE, PROFCONV_NODE_ROOT), 0);
    put_list(&writer, top_names[FLAT_PROFILES],
             pc_contextual_children(&tree, PC_NO_NODE, PROFCONV_NODE_FLAT), 0);
    return NULL;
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
