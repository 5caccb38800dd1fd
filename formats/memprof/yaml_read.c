/* Reading the records of a YAML heap profile, and pointing out what its author may not mean. */
#include "memprof/yaml.h"

/* An allocation site or a call site of the record being read. */
struct site {
    struct pc_yaml_position position;
    profconv_heap_stack stack;
    bool is_call;
    uint32_t block;
    size_t first_callee, callee_count;
};

struct reader {
    const struct profconv_session *session;
    struct pc_heap *heap;

    /* A record's GUID may follow its sites, so they wait here. */
    pc_name function;
    PC_VECTOR(struct site) sites;
    PC_VECTOR(pc_name) callees;

    struct site site;
    struct pc_heap_block *block;
    PC_VECTOR(uint32_t) frames;
    struct pc_heap_frame frame;
};

static void reader_deinit(struct reader *reader)
{
    free(reader->sites.items);
    free(reader->callees.items);
    free(reader->frames.items);
}

/* Objective-C's names, "-[Class(Category) method::]", are not mangled at all. */
static bool looks_demangled(struct pc_text name)
{
    return !pc_text_ends_with(name, "]") && (pc_text_find(name, "(") || pc_text_find(name, "::"));
}

static struct profconv_error *read_function(struct pc_yaml *yaml, struct pc_heap *heap,
                                            pc_name *ret)
{
    struct pc_text name = {0};
    uint64_t guid = 0;
    PC_TRY(pc_yaml_read_function(yaml, &name, &guid));
    size_t count_before = pc_names_count(&heap->names);
    PC_TRY(pc_heap_intern_function(heap, name, guid, ret));
    if (*ret < count_before || !looks_demangled(name))
        return NULL;
    return pc_yaml_warn(yaml, pc_yaml_here(yaml),
                        "'%.*s' looks demangled; the compiler matches only the name that nm prints",
                        PC_QUOTE(name));
}

enum { FUNCTION, LINE_OFFSET, COLUMN, IS_INLINE_FRAME };

static struct profconv_error *read_frame_field(struct pc_yaml *yaml, unsigned key, void *data)
{
    struct reader *reader = data;
    bool is_inline = false;
    switch (key) {
    case FUNCTION:
        return read_function(yaml, reader->heap, &reader->frame.function);
    case LINE_OFFSET:
        return pc_yaml_read_u32(yaml, &reader->frame.line_offset);
    case COLUMN:
        return pc_yaml_read_u32(yaml, &reader->frame.column);
    default:
        PC_TRY(pc_yaml_read_bool(yaml, &is_inline));
        reader->frame.is_inline = is_inline;
        return NULL;
    }
}

static struct profconv_error *read_frame(struct pc_yaml *yaml, void *data)
{
    static const char *const names[] = {"Function", "LineOffset", "Column", "IsInlineFrame"};
    static const struct pc_yaml_keys keys =
        PC_YAML_KEYS("a frame", names, (1 << PC_COUNT_OF(names)) - 1);
    struct reader *reader = data;
    uint32_t frame = 0;
    PC_TRY(pc_yaml_read_mapping(yaml, &keys, read_frame_field, reader));
    PC_TRY(pc_stacks_intern_frame(&reader->heap->stacks, reader->frame, &frame));
    return pc_vector_push(&reader->frames, frame);
}

static struct profconv_error *read_stack(struct pc_yaml *yaml, struct reader *reader)
{
    struct pc_yaml_position position = pc_yaml_here(yaml);
    reader->frames.count = 0;
    PC_TRY(pc_check_cancelled(reader->session));
    PC_TRY(pc_yaml_read_list(yaml, read_frame, reader));
    if (reader->frames.count == 0)
        return pc_yaml_error(yaml, position, MALFORMED,
                             "the call stack is empty, which would crash the compiler; give it "
                             "at least the frame of the call itself");
    return pc_stacks_push(&reader->heap->stacks, reader->frames.items, reader->frames.count,
                          &reader->site.stack);
}

static struct profconv_error *read_block_field(struct pc_yaml *yaml, unsigned key, void *data)
{
    struct reader *reader = data;
    unsigned field = key + 1;
    uint64_t value = 0;
    PC_TRY(pc_yaml_read_number(yaml, 8U * pc_heap_fields[field].size, &value));
    pc_heap_set(reader->block, field, value);
    reader->heap->fields |= UINT32_C(1) << field;
    return NULL;
}

static struct profconv_error *read_block(struct pc_yaml *yaml, struct reader *reader)
{
    static const struct pc_yaml_keys keys = PC_YAML_KEYS("MemInfoBlock", pc_heap_field_names, 0);
    struct pc_yaml_position position = pc_yaml_here(yaml);
    PC_TRY(pc_heap_new_block(reader->heap, &reader->site.block, &reader->block));
    PC_TRY(pc_yaml_read_mapping(yaml, &keys, read_block_field, reader));
    if (pc_heap_get(reader->block, PROFCONV_HEAP_ALLOC_COUNT))
        return NULL;
    return pc_yaml_warn(yaml, position,
                        "AllocCount is missing or 0, so this allocation can never be cold");
}

static struct profconv_error *read_callee(struct pc_yaml *yaml, void *data)
{
    struct reader *reader = data;
    pc_name callee = 0;
    PC_TRY(read_function(yaml, reader->heap, &callee));
    reader->site.callee_count++;
    return pc_vector_push(&reader->callees, callee);
}

/* Both kinds of site have a stack and one thing more. */
enum { STACK, BLOCK_OR_CALLEES };

static struct profconv_error *read_site_field(struct pc_yaml *yaml, unsigned key, void *data)
{
    struct reader *reader = data;
    if (key == STACK)
        return read_stack(yaml, reader);
    return reader->site.is_call ? pc_yaml_read_list(yaml, read_callee, reader)
                                : read_block(yaml, reader);
}

static struct profconv_error *read_site(struct pc_yaml *yaml, struct reader *reader,
                                        const struct pc_yaml_keys *keys, bool is_call)
{
    reader->site = (struct site){
        .position = pc_yaml_here(yaml), .is_call = is_call, .first_callee = reader->callees.count};
    PC_TRY(pc_yaml_read_mapping(yaml, keys, read_site_field, reader));
    return pc_vector_push(&reader->sites, reader->site);
}

static struct profconv_error *read_allocation(struct pc_yaml *yaml, void *reader)
{
    static const char *const names[] = {"Callstack", "MemInfoBlock"};
    static const struct pc_yaml_keys keys =
        PC_YAML_KEYS("an allocation site", names, 1 << STACK | 1 << BLOCK_OR_CALLEES);
    return read_site(yaml, reader, &keys, false);
}

static struct profconv_error *read_call(struct pc_yaml *yaml, void *reader)
{
    static const char *const names[] = {"Frames", "CalleeGuids"};
    static const struct pc_yaml_keys keys = PC_YAML_KEYS("a call site", names, 1 << STACK);
    return read_site(yaml, reader, &keys, true);
}

enum { GUID, ALLOC_SITES, CALL_SITES };

static struct profconv_error *read_record_field(struct pc_yaml *yaml, unsigned key, void *data)
{
    struct reader *reader = data;
    if (key == GUID)
        return read_function(yaml, reader->heap, &reader->function);
    return pc_yaml_read_list(yaml, key == ALLOC_SITES ? read_allocation : read_call, reader);
}

/* pc_yaml_warn, with the record's function in front. */
static struct profconv_error *warn_of_record(struct pc_yaml *yaml, const struct reader *reader,
                                             struct pc_yaml_position position, const char *text)
{
    struct profconv_name function = pc_public_name(&reader->heap->names, reader->function);
    if (function.text)
        return pc_yaml_warn(yaml, position, "%.*s %s", PC_QUOTE(pc_text_of(function.text)), text);
    return pc_yaml_warn(yaml, position, "0x%" PRIx64 " %s", function.guid, text);
}

static bool has_function(const struct pc_stacks *stacks, profconv_heap_stack stack,
                         pc_name function)
{
    while (stack && pc_stack_frame(stacks, stack).function != function)
        stack = pc_stack_callers(stacks, stack);
    return stack != 0;
}

static struct profconv_error *add_sites(struct pc_yaml *yaml, struct reader *reader)
{
    struct pc_heap *heap = reader->heap;
    struct pc_heap_record *record = NULL;
    PC_TRY(pc_heap_record(heap, reader->function, &record));
    for (size_t i = 0; i < reader->sites.count; i++) {
        const struct site *site = &reader->sites.items[i];
        if (!has_function(&heap->stacks, site->stack, reader->function))
            PC_TRY(warn_of_record(yaml, reader, site->position,
                                  "is the record's function but is in no frame of this stack, so "
                                  "the compiler will not match it"));
        const pc_name *callees =
            site->callee_count ? &reader->callees.items[site->first_callee] : NULL;
        if (site->is_call)
            PC_TRY(pc_heap_append_call(heap, record, site->stack, callees, site->callee_count));
        else
            PC_TRY(pc_vector_push(&record->allocations, {site->stack, site->block}));
    }
    return NULL;
}

/* LLVM keeps the first record of a function, and drops the others. */
static struct profconv_error *add_repeated_record(struct pc_yaml *yaml, struct reader *reader,
                                                  struct pc_yaml_position position)
{
    if (reader->session->options.match_llvm)
        return warn_of_record(yaml, reader, position, "is a repeated GUID; this record is dropped");
    PC_TRY(warn_of_record(yaml, reader, position,
                          "is a repeated GUID; these sites are added to its first record"));
    return add_sites(yaml, reader);
}

static struct profconv_error *read_record(struct pc_yaml *yaml, void *data)
{
    static const char *const names[] = {"GUID", "AllocSites", "CallSites"};
    static const struct pc_yaml_keys keys = PC_YAML_KEYS("a record", names, 1 << GUID);
    struct reader *reader = data;
    struct pc_yaml_position position = pc_yaml_here(yaml);
    reader->sites.count = 0;
    reader->callees.count = 0;
    PC_TRY(pc_yaml_read_mapping(yaml, &keys, read_record_field, reader));
    uint64_t guid = pc_name_guid(&reader->heap->names, reader->function);
    return pc_heap_records_find(&reader->heap->records, guid)
               ? add_repeated_record(yaml, reader, position)
               : add_sites(yaml, reader);
}

enum { HEAP_PROFILE_RECORDS, DATA_ACCESS_PROFILES };
static const char *const part_names[] = {"HeapProfileRecords", "DataAccessProfiles"};
static const struct pc_yaml_keys part_keys = PC_YAML_KEYS("a heap profile", part_names, 0);

static struct profconv_error *read_part(struct pc_yaml *yaml, unsigned key, void *data)
{
    struct reader *reader = data;
    return key == HEAP_PROFILE_RECORDS
               ? pc_yaml_read_list(yaml, read_record, reader)
               : pc_memprof_yaml_read_data_access(yaml, &reader->heap->data_access);
}

static struct profconv_error *read_document(struct pc_yaml *yaml, void *reader)
{
    return pc_yaml_read_mapping(yaml, &part_keys, read_part, reader);
}

/* LLVM's listing of a raw profile is another dialect, which is recognized only to say so. */
static unsigned probe_raw_listing(const void *prefix, size_t size)
{
    static const char *const names[] = {"MemprofProfile"};
    static const struct pc_yaml_keys keys = PC_YAML_KEYS("a listing", names, 0);
    return pc_yaml_probe(prefix, size, &keys);
}

unsigned pc_memprof_yaml_probe(const void *prefix, size_t size)
{
    enum { HEADING_BID = 20, INNER_KEY_BID = 5 };
    struct pc_text text = {prefix, size};
    unsigned bid = pc_yaml_probe(prefix, size, &part_keys);
    if (!bid)
        bid = probe_raw_listing(prefix, size);
    if (bid)
        return bid;
    /* The listing of an empty profile has no key, but it has this heading. */
    if (pc_text_starts_with(text, "---\n# MemProfSummary:"))
        return HEADING_BID;
    text.length = strnlen(text.bytes, text.length); /* a binary file is not worth searching */
    /* The reader can say what is wrong with the start of a file that goes on like this. */
    return pc_text_find(text, "AllocSites:") || pc_text_find(text, "CallSites:") ? INNER_KEY_BID
                                                                                 : 0;
}

struct profconv_error *pc_memprof_yaml_read(const struct profconv_session *session,
                                            struct profconv_source *source,
                                            const struct profconv_read_options *options,
                                            struct profconv_profile *into)
{
    (void)options;
    const void *prefix = NULL;
    size_t size = 0;
    PC_TRY(profconv_source_peek(source, PROFCONV_PROBE_SIZE, &prefix, &size));
    if (probe_raw_listing(prefix, size))
        return pc_error(UNSUPPORTED, "this is the listing of a raw heap profile, which cannot be "
                                     "read back; convert the .memprofraw file to .yaml instead");
    PC_TRY(pc_heap_create(&into->heap));
    into->heap->fields = PC_HEAP_DEFAULT_FIELDS;
    PC_CLEANUP(reader_deinit) struct reader reader = {.session = session, .heap = into->heap};
    PC_TRY(pc_yaml_read_documents(session, source, read_document, &reader));
    if (into->heap->records.count == 0 && pc_data_access_is_empty(&into->heap->data_access))
        pc_warn(session, "%s: the heap profile has no records", profconv_source_name(source));
    return NULL;
}
