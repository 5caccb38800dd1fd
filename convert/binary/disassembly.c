/* The listing of a binary's code, laid out as llvm-profgen's --show-disassembly-only. */
#include "binary/binary.h"
#include "binary/parts.h"
#include "model/contexts.h"
#include "support/base/workers.h"
#include "support/io/sink.h"

enum { TEXT_WIDTH = 39 };

struct listing {
    const struct profconv_session *session;
    const struct profconv_binary *binary;
    struct profconv_disassembly_options options;
    struct profconv_sink *sink;
    struct pc_probes probes; /* empty unless they are listed */
    size_t listed_symbols, undecodable_runs;
};

static void listing_deinit(struct listing *listing)
{
    pc_probes_deinit(&listing->probes);
}

static void put_name(struct profconv_sink *sink, struct pc_text name)
{
    pc_put_printable(sink, name.bytes, name.length);
}

static bool is_chosen(const char *functions, struct pc_text name)
{
    for (const char *start = functions; start;) {
        const char *end = strchrnul(start, ',');
        if (pc_text_equal(pc_text_between(start, end), name))
            return true;
        start = *end ? end + 1 : NULL;
    }
    return functions == NULL;
}

/* Innermost first, as "callee:2.1 @ caller:7". */
static struct profconv_error *put_frames(const struct listing *listing, uint64_t address)
{
    struct pc_span span;
    PC_TRY(pc_binary_span_at(listing->binary, address, &span));
    struct pc_position position = span.position;
    for (const struct pc_scope *scope = span.scope; scope; scope = scope->caller) {
        put_name(listing->sink,
                 listing->options.canonical_names ? pc_canonical_name(scope->name) : scope->name);
        struct profconv_location location = {pc_profile_line(position), position.discriminator};
        if (listing->binary->layout.uses_probes)
            location = (struct profconv_location){pc_probe_index(position.discriminator), 0};
        pc_put_char(listing->sink, ':');
        pc_put_location(listing->sink, location);
        if (scope->caller)
            pc_put_string(listing->sink, " @ ");
        position = scope->call_site;
    }
    return NULL;
}

static struct profconv_error *put_instruction(const struct listing *listing, uint64_t address,
                                              struct pc_text text)
{
    struct profconv_sink *sink = listing->sink;
    pc_put_probes_at(sink, &listing->probes, address);
    pc_printf(sink, "%8" PRIx64 ":\t", address);
    pc_put_text(sink, text);
    if (listing->options.source_locations) {
        pc_put_repeated(sink, ' ', TEXT_WIDTH - pc_min(text.length, TEXT_WIDTH - 1));
        PC_TRY(put_frames(listing, address));
    }
    pc_put_char(sink, '\n');
    return NULL;
}

static void put_gap(struct listing *listing, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    pc_printf(listing->sink, "%8" PRIx64 ":\t<unknown>\n", start);
    pc_detail(listing->session, "Invalid instructions at %8" PRIx64 " - %8" PRIx64, start, end - 1);
    listing->undecodable_runs++;
}

static struct profconv_error *put_code(struct listing *listing, const struct pc_code_block *block)
{
    const struct pc_code *code = NULL;
    PC_FREED char *bytes = NULL;
    size_t size = 0;
    PC_TRY(pc_code_block_read(&listing->binary->code, block, &bytes, &size));
    PC_TRY(pc_binary_code_from(listing->binary, block->start, &code));
    PC_BUFFER(texts);
    PC_TRY(listing->binary->code.machine->print((struct pc_text){bytes, size}, block->start,
                                                code->instructions, code->count, &texts));
    const char *next_text = texts.bytes;
    uint64_t expected = block->start;
    for (size_t i = 0; i < code->count; i++) {
        const struct pc_instruction *instruction = &code->instructions[i];
        struct pc_text text = pc_text_of(next_text);
        next_text += text.length + 1;
        put_gap(listing, expected, instruction->address);
        PC_TRY(put_instruction(listing, instruction->address, text));
        expected = instruction->address + instruction->size;
    }
    put_gap(listing, expected, block->end);
    return NULL;
}

static struct profconv_error *put_block(struct listing *listing, const struct pc_code_block *block)
{
    const pc_symbols *symbols = &listing->binary->symbols;
    size_t listed_before = listing->listed_symbols;
    for (size_t i = pc_symbols_from(symbols->items, symbols->count, block->start);
         i < symbols->count && symbols->items[i].address == block->start; i++) {
        struct pc_text name = symbols->items[i].name;
        if (listing->options.canonical_names)
            name = pc_canonical_name(name);
        if (name.length == 0 || !is_chosen(listing->options.functions, name))
            continue;
        pc_put_string(listing->sink, listing->listed_symbols++ == listed_before ? "<" : "\n<");
        put_name(listing->sink, name);
        pc_put_string(listing->sink, ">:\n");
    }
    if (listing->options.functions && listing->listed_symbols == listed_before)
        return NULL;
    PC_TRY(put_code(listing, block));
    pc_put_char(listing->sink, '\n');
    PC_TRY(pc_check_cancelled(listing->session));
    return pc_sink_check(listing->sink);
}

static struct profconv_error *put_sections(struct listing *listing)
{
    const struct pc_code_map *map = &listing->binary->code;
    size_t block = 0;
    for (size_t i = 0; i < map->file->code.count; i++) {
        struct pc_interval section = map->file->code.items[i];
        pc_put_string(listing->sink, "\nDisassembly of section ");
        put_name(listing->sink, pc_text_of(map->file->sections[section.owner].name));
        pc_printf(listing->sink, " [0x%" PRIx64 ", 0x%" PRIx64 "]:\n\n", section.start,
                  section.end);
        for (; block < map->blocks.count && map->blocks.items[block].start < section.end; block++)
            PC_TRY(put_block(listing, &map->blocks.items[block]));
    }
    return NULL;
}

static struct profconv_error *put_listing(void *data)
{
    struct listing *listing = data;
    const struct profconv_session *session = listing->session;
    const struct profconv_binary *binary = listing->binary;
    struct profconv_sink *sink = listing->sink;
    if (listing->options.probes && binary->layout.uses_probes) {
        PC_TRY(pc_probes_decode(session, binary, NULL, 0, &listing->probes));
        struct pc_cursor descriptors;
        PC_TRY(pc_binary_section(binary, ".pseudo_probe_desc", &descriptors));
        PC_TRY(pc_put_probe_descriptors(sink, descriptors));
    }
    pc_put_string(sink, "\nDisassembly of ");
    put_name(sink, pc_text_of(binary->file->path));
    pc_put_string(sink, ":\n");
    PC_TRY(put_sections(listing));
    if (listing->undecodable_runs)
        pc_warn(session, "Found %zu invalid instructions", listing->undecodable_runs);
    if (listing->options.functions && listing->listed_symbols == 0)
        return pc_error_in_file(
            pc_error(EMPTY,
                     "no code symbol is named %s; give the name as nm prints it, not demangled",
                     listing->options.functions),
            binary->file->path);
    return pc_sink_check(sink);
}

struct profconv_error *profconv_binary_disassemble(
    const struct profconv_session *session, const struct profconv_binary *binary,
    const struct profconv_disassembly_options *options, struct profconv_sink *sink)
{
    PC_CLEANUP(listing_deinit) struct listing listing = {
        .session = session, .binary = binary, .sink = sink};
    PC_TRY(pc_copy_options(&listing.options, options));
    return pc_with_deep_stack(put_listing, &listing);
}
