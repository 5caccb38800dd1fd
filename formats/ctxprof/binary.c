/* The contextual profile as compilers read it: a bitstream with one block for each node, nested as
 * the call tree is. bitstream.h knows the container and this file the blocks. yaml.c spells the
 * same tree as text. A file is held whole, and handled on one thread. */
#include "ctxprof/bitstream.h"
#include "encoding/file_end.h"
#include "model/contextual/contextual.h"
#include "registry.h"
#include "support/io/source.h"

#define MAGIC "CTXP"

enum { VERSION = 4, FIRST_RELEASE = 21 };

enum block {
    NAMES_BLOCK = 0,
    PROFILE_BLOCK = 8,
    ROOTS_BLOCK = 9,
    ROOT_BLOCK = 10,
    CALLEE_BLOCK = 11,
    FLATS_BLOCK = 12,
    FLAT_BLOCK = 13,
    UNHANDLED_BLOCK = 14,
};

enum record { VERSION_RECORD = 1, GUID_RECORD, CALL_SITE_RECORD, COUNTS_RECORD, ENTRIES_RECORD };

/* ---- Reading */

struct reader {
    struct pc_bit_reader bits;
    struct pc_contextual *into;
};

static struct profconv_error *misplaced(const struct reader *reader)
{
    return pc_cursor_error(&reader->bits.words, MALFORMED,
                           "damaged: a block or record is missing, repeated or out of place");
}

/* The records of a node, which come before its blocks. */
struct node_records {
    unsigned seen; /* bit i stands for code i */
    uint64_t values[ENTRIES_RECORD + 1];
    PC_VECTOR(uint64_t) counts;
};

static void node_records_deinit(struct node_records *records)
{
    free(records->counts.items);
}

static struct profconv_error *keep_record(const struct reader *reader, uint64_t code,
                                          struct node_records *records)
{
    const uint64_t *operands = reader->bits.operands.items;
    size_t count = reader->bits.operands.count;
    if (code < GUID_RECORD || code > ENTRIES_RECORD)
        return NULL;
    if (records->seen >> code & 1 || (code != COUNTS_RECORD && count != 1))
        return misplaced(reader);
    records->seen |= 1U << code;
    if (code == COUNTS_RECORD)
        return pc_vector_append(&records->counts, operands, count);
    records->values[code] = operands[0];
    return NULL;
}

static struct profconv_error *add_node(struct reader *reader, const struct node_records *records,
                                       enum profconv_node_role role, uint32_t parent, uint32_t *ret)
{
    unsigned needed = 1 << GUID_RECORD | 1 << COUNTS_RECORD;
    needed |= role == PROFCONV_NODE_ROOT ? 1 << ENTRIES_RECORD : 0;
    needed |= role == PROFCONV_NODE_CALLEE ? 1 << CALL_SITE_RECORD : 0;
    if (records->seen != needed)
        return misplaced(reader);
    struct pc_contextual *into = reader->into;
    uint64_t guid = records->values[GUID_RECORD];
    bool is_repeated = false;
    PC_TRY(pc_contextual_open_node(into, role, parent, records->values[CALL_SITE_RECORD], ret));
    PC_TRY(pc_contextual_set_function(into, *ret, (struct pc_text){0}, guid));
    PC_TRY(pc_contextual_set_counts(into, *ret, records->counts.items, records->counts.count));
    into->nodes.items[*ret].root_entries = records->values[ENTRIES_RECORD];
    PC_TRY(pc_contextual_close_node(into, *ret, &is_repeated));
    return is_repeated ? pc_error(MALFORMED, "GUID %" PRIu64 " comes twice in one list", guid)
                       : NULL;
}

static struct profconv_error *read_list(struct reader *reader, const struct pc_bit_block *list,
                                        enum profconv_node_role role, uint32_t parent);

static struct profconv_error *read_node(struct reader *reader, const struct pc_bit_block *block,
                                        enum profconv_node_role role, uint32_t parent)
{
    PC_CLEANUP(node_records_deinit) struct node_records records = {0};
    struct pc_bit_entry entry;
    uint32_t node = 0;
    PC_TRY(pc_bit_read_entry(&reader->bits, block, &entry));
    while (entry.kind == PC_BIT_RECORD) {
        PC_TRY(keep_record(reader, entry.code, &records));
        PC_TRY(pc_bit_read_entry(&reader->bits, block, &entry));
    }
    PC_TRY(pc_cursor_locate(&reader->bits.words, add_node(reader, &records, role, parent, &node)));
    while (entry.kind != PC_BIT_END) {
        if (entry.block.id == CALLEE_BLOCK && block->id != FLAT_BLOCK)
            PC_TRY(read_node(reader, &entry.block, PROFCONV_NODE_CALLEE, node));
        else if (entry.block.id == UNHANDLED_BLOCK && block->id == ROOT_BLOCK)
            PC_TRY(read_list(reader, &entry.block, PROFCONV_NODE_UNHANDLED, node));
        else
            return misplaced(reader);
        PC_TRY(pc_bit_read_entry(&reader->bits, block, &entry));
    }
    return NULL;
}

static enum block block_of(enum profconv_node_role role)
{
    if (role == PROFCONV_NODE_ROOT)
        return ROOT_BLOCK;
    return role == PROFCONV_NODE_CALLEE ? CALLEE_BLOCK : FLAT_BLOCK;
}

static struct profconv_error *read_list(struct reader *reader, const struct pc_bit_block *list,
                                        enum profconv_node_role role, uint32_t parent)
{
    for (;;) {
        struct pc_bit_entry entry;
        PC_TRY(pc_bit_read_entry(&reader->bits, list, &entry));
        if (entry.kind == PC_BIT_END)
            return NULL;
        if (entry.block.id != block_of(role))
            return misplaced(reader);
        PC_TRY(read_node(reader, &entry.block, role, parent));
    }
}

static struct profconv_error *read_profile(struct reader *reader, const struct pc_bit_block *block)
{
    struct pc_bit_entry entry;
    PC_TRY(pc_bit_read_entry(&reader->bits, block, &entry));
    if (entry.code != VERSION_RECORD || reader->bits.operands.count != 1)
        return misplaced(reader);
    if (reader->bits.operands.items[0] != VERSION)
        return pc_error(UNSUPPORTED,
                        "contextual profile version %" PRIu64 " is not read, only %d (LLVM %d and "
                        "22); collect the profile with one of those releases",
                        reader->bits.operands.items[0], VERSION, FIRST_RELEASE);
    for (;;) {
        PC_TRY(pc_bit_read_entry(&reader->bits, block, &entry));
        if (entry.kind == PC_BIT_END)
            return NULL;
        if (entry.block.id != ROOTS_BLOCK && entry.block.id != FLATS_BLOCK)
            return misplaced(reader);
        PC_TRY(read_list(reader, &entry.block,
                         entry.block.id == ROOTS_BLOCK ? PROFCONV_NODE_ROOT : PROFCONV_NODE_FLAT,
                         PC_NO_NODE));
    }
}

static struct profconv_error *read_file(struct reader *reader)
{
    struct pc_bit_entry entry;
    PC_TRY(pc_bit_read_entry(&reader->bits, &PC_BIT_TOP_LEVEL, &entry));
    if (entry.kind == PC_BIT_BLOCK && entry.block.id == NAMES_BLOCK) {
        pc_bit_skip_block(&reader->bits, &entry.block);
        PC_TRY(pc_bit_read_entry(&reader->bits, &PC_BIT_TOP_LEVEL, &entry));
    }
    if (entry.block.id != PROFILE_BLOCK)
        return misplaced(reader);
    PC_TRY(read_profile(reader, &entry.block));
    const struct pc_cursor *rest = &reader->bits.words;
    return pc_cursor_left(rest) ? pc_joined_files(rest->file, pc_cursor_offset(rest)) : NULL;
}

static unsigned probe(const void *prefix, size_t size)
{
    return pc_text_starts_with((struct pc_text){prefix, size}, MAGIC) ? 32 : 0;
}

static struct profconv_error *read_ctxprof(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           const struct profconv_read_options *options,
                                           struct profconv_profile *into)
{
    (void)session;
    (void)options;
    struct pc_cursor file;
    PC_TRY(pc_source_cursor(source, &file));
    if (!probe(file.at, pc_cursor_left(&file)))
        return pc_error(MALFORMED,
                        "not a contextual profile; leave out `read.format` to detect the format");
    PC_TRY(pc_cursor_skip(&file, strlen(MAGIC)));
    PC_TRY(pc_contextual_create(&into->contextual));
    struct reader reader = {.bits.words = file, .into = into->contextual};
    struct profconv_error *error = read_file(&reader);
    pc_bit_reader_deinit(&reader.bits);
    return error;
}

/* ---- Writing */

struct writer {
    const struct profconv_session *session;
    const struct pc_contextual_tree *tree;
    struct pc_bit_writer bits;
};

static void put_number(struct pc_bit_writer *bits, unsigned code, uint64_t value)
{
    pc_bit_put_record(bits, code, &value, 1);
}

/* The names by which llvm-bcanalyzer shows the file. */
static void put_names(struct pc_bit_writer *bits)
{
    enum { CHOOSE_BLOCK = 1, BLOCK_NAME, RECORD_NAME };
    static const struct {
        unsigned kind, id;
        char name[24];
    } names[] = {
        {BLOCK_NAME, PROFILE_BLOCK, "Metadata"},
        {RECORD_NAME, VERSION_RECORD, "Version"},
        {BLOCK_NAME, ROOTS_BLOCK, "Contexts"},
        {BLOCK_NAME, ROOT_BLOCK, "Root"},
        {RECORD_NAME, GUID_RECORD, "GUID"},
        {RECORD_NAME, ENTRIES_RECORD, "TotalRootEntryCount"},
        {RECORD_NAME, COUNTS_RECORD, "Counters"},
        {BLOCK_NAME, UNHANDLED_BLOCK, "Unhandled"},
        {BLOCK_NAME, CALLEE_BLOCK, "Context"},
        {RECORD_NAME, GUID_RECORD, "GUID"},
        {RECORD_NAME, CALL_SITE_RECORD, "CalleeIndex"},
        {RECORD_NAME, COUNTS_RECORD, "Counters"},
        {BLOCK_NAME, FLATS_BLOCK, "FlatProfiles"},
        {BLOCK_NAME, FLAT_BLOCK, "Flat"},
        {RECORD_NAME, GUID_RECORD, "GUID"},
        {RECORD_NAME, COUNTS_RECORD, "Counters"},
    };
    size_t mark = pc_bit_open_block(bits, NAMES_BLOCK);
    for (size_t i = 0; i < PC_COUNT_OF(names); i++) {
        uint64_t operands[sizeof names[i].name];
        size_t count = 0;
        if (names[i].kind == BLOCK_NAME)
            put_number(bits, CHOOSE_BLOCK, names[i].id);
        else
            operands[count++] = names[i].id;
        for (const char *c = names[i].name; *c; c++)
            operands[count++] = (uint8_t)*c;
        pc_bit_put_record(bits, names[i].kind, operands, count);
    }
    pc_bit_close_block(bits, mark);
}

/* LLVM drops a context that was never entered, with all that lies below it. */
static bool is_dropped(const struct profconv_session *session,
                       const struct pc_contextual_node *node)
{
    if (!session->options.match_llvm)
        return false;
    if (node->key.role == PROFCONV_NODE_ROOT)
        return node->root_entries == 0 || node->counts[0] == 0;
    return node->key.role == PROFCONV_NODE_CALLEE && node->counts[0] == 0;
}

static void put_nodes(struct writer *writer, struct pc_contextual_span span);

static void put_list(struct writer *writer, enum block block, struct pc_contextual_span span)
{
    size_t mark = pc_bit_open_block(&writer->bits, block);
    put_nodes(writer, span);
    pc_bit_close_block(&writer->bits, mark);
}

static void put_nodes(struct writer *writer, struct pc_contextual_span span)
{
    struct pc_bit_writer *bits = &writer->bits;
    for (; span.at < span.end; span.at++) {
        const struct pc_contextual_node *node = &writer->tree->profile->nodes.items[*span.at];
        enum profconv_node_role role = (enum profconv_node_role)node->key.role;
        if (is_dropped(writer->session, node))
            continue;
        size_t mark = pc_bit_open_block(bits, block_of(role));
        put_number(bits, GUID_RECORD, node->key.guid);
        if (role == PROFCONV_NODE_ROOT)
            put_number(bits, ENTRIES_RECORD, node->root_entries);
        if (role == PROFCONV_NODE_CALLEE)
            put_number(bits, CALL_SITE_RECORD, node->key.call_site);
        pc_bit_put_record(bits, COUNTS_RECORD, node->counts, node->count_count);
        if (role == PROFCONV_NODE_ROOT)
            put_list(writer, UNHANDLED_BLOCK,
                     pc_contextual_children(writer->tree, *span.at, PROFCONV_NODE_UNHANDLED));
        put_nodes(writer, pc_contextual_children(writer->tree, *span.at, PROFCONV_NODE_CALLEE));
        pc_bit_close_block(bits, mark);
    }
}

/* LLVM writes the outermost lists in order of arrival, and all others in reverse. */
static int by_arrival(const struct pc_contextual_node *a, const struct pc_contextual_node *b)
{
    return a->key.parent == PC_NO_NODE ? PC_COMPARE(a, b) : PC_COMPARE(b, a);
}

static struct profconv_error *write_ctxprof(const struct profconv_session *session,
                                            const struct profconv_profile *from,
                                            const struct profconv_write_options *options,
                                            struct profconv_sink *sink)
{
    if (options->for_llvm && options->for_llvm < FIRST_RELEASE)
        return pc_error(UNSUPPORTED,
                        "contextual profiles are written for LLVM %d and later, not for %u",
                        FIRST_RELEASE, options->for_llvm);
    pc_contextual_warn_if_saturated(session, from->contextual);
    PC_BUFFER(file);
    PC_CLEANUP(pc_contextual_tree_deinit) struct pc_contextual_tree tree = {0};
    PC_TRY(pc_contextual_tree_init(&tree, from->contextual, by_arrival));
    struct writer writer = {session, &tree, {.buffer = &file}};
    struct pc_contextual_span roots = pc_contextual_children(&tree, PC_NO_NODE, PROFCONV_NODE_ROOT);
    struct pc_contextual_span flats = pc_contextual_children(&tree, PC_NO_NODE, PROFCONV_NODE_FLAT);

    pc_put_string(&file, MAGIC);
    put_names(&writer.bits);
    size_t mark = pc_bit_open_block(&writer.bits, PROFILE_BLOCK);
    put_number(&writer.bits, VERSION_RECORD, VERSION);
    if (roots.at < roots.end)
        put_list(&writer, ROOTS_BLOCK, roots);
    if (flats.at < flats.end)
        put_list(&writer, FLATS_BLOCK, flats);
    pc_bit_close_block(&writer.bits, mark);
    pc_put_buffer(sink, &file);
    return NULL;
}

const struct profconv_format pc_format_ctxprof = {
    .size = sizeof(struct profconv_format),
    .name = "ctxprof",
    .description = "contextual profile, for -use-ctx-profile",
    .kinds = PROFCONV_CONTEXTUAL,
    .flags = PROFCONV_FORMAT_FOR_COMPILERS,
    .probe = probe,
    .read = read_ctxprof,
    .write = write_ctxprof,
};
