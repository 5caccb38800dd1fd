/* Documents, mappings and lists, and the messages about them. */
#include "yaml/reader.h"

#include "encoding/file_end.h"
#include "support/base/limits.h"
#include "support/io/sink.h"
#include "yaml/events.h"

#include <ctype.h>
#include <stdio.h>

/* One level of a call tree takes a mapping and two lists. */
enum { MAX_DEPTH = 3 * PC_MAX_NESTING + 8, MAX_WARNINGS = 20 };

struct pc_yaml_position pc_yaml_here(const struct pc_yaml *yaml)
{
    return yaml->event.position;
}

struct profconv_error *pc_yaml_warn(struct pc_yaml *yaml, struct pc_yaml_position position,
                                    const char *format, ...)
{
    bool is_detail = ++yaml->warnings > MAX_WARNINGS;
    if (is_detail && !yaml->session->options.details)
        return NULL;
    PC_BUFFER(text);
    va_list arguments;
    va_start(arguments, format);
    pc_vprintf(&text, format, arguments);
    va_end(arguments);
    PC_TRY(pc_sink_check(&text));
    profconv_session_tell(yaml->session, is_detail ? PROFCONV_DETAIL : PROFCONV_WARNING,
                          "%s:%" PRIu32 ":%" PRIu32 ": %.*s", profconv_source_name(yaml->source),
                          position.line, position.column, (int)text.used, text.bytes);
    return NULL;
}

/* Moves to the first event of an alias's target. Once that value is read, restore `replay`. */
static struct profconv_error *follow(struct pc_yaml *yaml, struct pc_yaml_range target)
{
    yaml->replay = target;
    return pc_yaml_advance(yaml);
}

static struct profconv_error *read_item(struct pc_yaml *yaml, pc_yaml_item_fn *read, void *data)
{
    if (yaml->event.type != YAML_ALIAS_EVENT)
        return read(yaml, data);
    struct pc_yaml_range resumed = yaml->replay;
    PC_TRY(follow(yaml, yaml->event.target));
    PC_TRY(read(yaml, data));
    yaml->replay = resumed;
    return NULL;
}

static struct profconv_error *descend(struct pc_yaml *yaml)
{
    if (++yaml->depth <= MAX_DEPTH)
        return NULL;
    return pc_yaml_error(yaml, yaml->event.position, LIMIT, "nesting is deeper than %d levels",
                         MAX_DEPTH);
}

struct profconv_error *pc_yaml_read_list(struct pc_yaml *yaml, pc_yaml_item_fn *read, void *data)
{
    if (pc_yaml_is_null(&yaml->event))
        return NULL;
    if (yaml->event.type != YAML_SEQUENCE_START_EVENT)
        return pc_yaml_unexpected(yaml, "a list, with '- ' before each item or [ ] around them");
    PC_TRY(descend(yaml));
    for (;;) {
        PC_TRY(pc_yaml_advance(yaml));
        if (yaml->event.type == YAML_SEQUENCE_END_EVENT)
            break;
        PC_TRY(read_item(yaml, read, data));
    }
    yaml->depth--;
    return NULL;
}

struct mapping {
    const struct pc_yaml_keys *keys;
    pc_yaml_field_fn *read;
    void *data;
    uint32_t seen;
    unsigned key; /* the one last read */
};

/* The mappings that << brings in. They are read last, since a mapping's own keys override them. */
struct merged_mappings {
    struct pc_yaml_range *items;
    size_t count, capacity;
};

static struct profconv_error *unknown_key(const struct pc_yaml *yaml,
                                          const struct pc_yaml_keys *keys)
{
    struct pc_suggestion suggestion = {.typed = yaml->event.text};
    PC_BUFFER(valid);
    for (unsigned i = 0; i < keys->count; i++) {
        pc_suggestion_offer(&suggestion, keys->names[i]);
        pc_printf(&valid, "%s%s", i ? ", " : "", keys->names[i]);
    }
    PC_TRY(pc_sink_check(&valid));
    if (pc_text_find(suggestion.typed, ":"))
        return pc_yaml_error(yaml, yaml->event.position, MALFORMED,
                             "unknown key '%.*s' in %s; a blank must follow the colon",
                             PC_QUOTE(suggestion.typed), keys->what);
    if (suggestion.best)
        return pc_yaml_error(yaml, yaml->event.position, MALFORMED,
                             "unknown key '%.*s' in %s; did you mean %s?",
                             PC_QUOTE(suggestion.typed), keys->what, suggestion.best);
    return pc_yaml_error(yaml, yaml->event.position, MALFORMED,
                         "unknown key '%.*s' in %s, whose keys are %.*s",
                         PC_QUOTE(suggestion.typed), keys->what, (int)valid.used, valid.bytes);
}

static struct profconv_error *find_key(struct pc_yaml *yaml, void *data)
{
    struct mapping *mapping = data;
    const struct pc_yaml_keys *keys = mapping->keys;
    if (yaml->event.type != YAML_SCALAR_EVENT)
        return pc_yaml_unexpected(yaml, "a word as its key");
    /* Keys mostly come in the order of their names. */
    for (unsigned tried = 0; tried < keys->count; tried++) {
        mapping->key = mapping->key + 1 < keys->count ? mapping->key + 1 : 0;
        if (pc_text_is(yaml->event.text, keys->names[mapping->key]))
            return NULL;
    }
    return unknown_key(yaml, keys);
}

static struct profconv_error *read_field(struct pc_yaml *yaml, void *data)
{
    struct mapping *mapping = data;
    const char *outer_key = yaml->key;
    yaml->key = mapping->keys->names[mapping->key];
    mapping->seen |= UINT32_C(1) << mapping->key;
    PC_TRY(mapping->read(yaml, mapping->key, mapping->data));
    yaml->key = outer_key;
    return NULL;
}

static struct profconv_error *skip_value(struct pc_yaml *yaml)
{
    for (long depth = pc_yaml_depth_change(yaml->event.type); depth > 0;
         depth += pc_yaml_depth_change(yaml->event.type))
        PC_TRY(pc_yaml_advance(yaml));
    return NULL;
}

static struct profconv_error *note_merged(struct pc_yaml *yaml, struct merged_mappings *merged)
{
    PC_TRY(pc_yaml_advance(yaml));
    bool is_list = yaml->event.type == YAML_SEQUENCE_START_EVENT;
    do {
        if (is_list)
            PC_TRY(pc_yaml_advance(yaml));
        if (yaml->event.type == YAML_SEQUENCE_END_EVENT)
            break;
        if (yaml->event.type != YAML_ALIAS_EVENT)
            return pc_yaml_error(yaml, yaml->event.position, MALFORMED,
                                 "<< needs an alias, such as *name, or a list of them");
        PC_TRY(pc_vector_push(merged, yaml->event.target));
    } while (is_list);
    return NULL;
}

/* Reads one key and its value. A key among `overridden` is passed over. */
static struct profconv_error *read_pair(struct pc_yaml *yaml, struct mapping *mapping,
                                        uint32_t overridden)
{
    struct pc_yaml_position position = yaml->event.position;
    PC_TRY(read_item(yaml, find_key, mapping));
    PC_TRY(pc_yaml_advance(yaml));
    if (overridden >> mapping->key & 1)
        return skip_value(yaml);
    if (mapping->seen >> mapping->key & 1)
        return pc_yaml_error(yaml, position, MALFORMED,
                             "%s has the key %s twice; remove one, or start a new item with '- '",
                             mapping->keys->what, mapping->keys->names[mapping->key]);
    return read_item(yaml, read_field, mapping);
}

static struct profconv_error *not_a_mapping(const struct pc_yaml *yaml,
                                            const struct pc_yaml_keys *keys)
{
    char expected[96];
    (void)snprintf(expected, sizeof expected, "a mapping such as '%s: ...'", keys->names[0]);
    return pc_yaml_unexpected(yaml, expected);
}

static struct profconv_error *read_pairs(struct pc_yaml *yaml, struct mapping *mapping)
{
    if (yaml->event.type != YAML_MAPPING_START_EVENT)
        return not_a_mapping(yaml, mapping->keys);
    PC_TRY(descend(yaml));
    PC_FREED struct merged_mappings merged = {0};
    uint32_t overridden = mapping->seen;
    for (;;) {
        PC_TRY(pc_yaml_advance(yaml));
        if (yaml->event.type == YAML_MAPPING_END_EVENT)
            break;
        if (yaml->event.type == YAML_SCALAR_EVENT && pc_text_is(yaml->event.text, "<<"))
            PC_TRY(note_merged(yaml, &merged));
        else
            PC_TRY(read_pair(yaml, mapping, overridden));
    }
    struct pc_yaml_range resumed = yaml->replay;
    for (size_t i = 0; i < merged.count; i++) {
        PC_TRY(follow(yaml, merged.items[i]));
        PC_TRY(read_pairs(yaml, mapping));
    }
    yaml->replay = resumed;
    yaml->depth--;
    return NULL;
}

struct profconv_error *pc_yaml_read_mapping(struct pc_yaml *yaml, const struct pc_yaml_keys *keys,
                                            pc_yaml_field_fn *read, void *data)
{
    struct pc_yaml_position start = yaml->event.position;
    struct mapping mapping = {.keys = keys, .read = read, .data = data, .key = keys->count};
    if (!pc_yaml_is_null(&yaml->event))
        PC_TRY(read_pairs(yaml, &mapping));
    uint32_t missing = keys->required & ~mapping.seen;
    if (missing)
        return pc_yaml_error(yaml, start, MALFORMED, "%s needs the key %s", keys->what,
                             keys->names[__builtin_ctz(missing)]);
    return NULL;
}

struct profconv_error *pc_yaml_read_documents(const struct profconv_session *session,
                                              struct profconv_source *source, pc_yaml_item_fn *read,
                                              void *data)
{
    PC_CLEANUP(pc_yaml_deinit) struct pc_yaml yaml = {0};
    PC_TRY(pc_yaml_init(&yaml, session, source));
    while (yaml.event.type != YAML_STREAM_END_EVENT) {
        bool starts_document = yaml.event.type == YAML_DOCUMENT_START_EVENT;
        PC_TRY(pc_yaml_advance(&yaml));
        if (starts_document && !pc_yaml_is_null(&yaml.event))
            PC_TRY(read_item(&yaml, read, data));
    }
    if (isalnum(yaml.last_byte))
        pc_warn_of_unended_line(session, source);
    if (yaml.warnings > MAX_WARNINGS)
        pc_warn(session, "%s: %" PRIu64 " more warnings", profconv_source_name(source),
                yaml.warnings - MAX_WARNINGS);
    return NULL;
}
