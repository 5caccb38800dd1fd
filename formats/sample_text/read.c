/* Reading text on all workers. Each parses a chunk alone, and waits for its turn only to intern the
 * chunk's names and to hand in its functions, so ids do not depend on the number of threads. */
#include "encoding/file_end.h"
#include "model/samples/filler.h"
#include "sample_text/sample_text.h"
#include "support/io/source.h"

enum { CHUNK_SIZE = 512 << 10, SMALL_FILE_SIZE = 32 << 10 };

struct worker {
    struct pc_chunk chunk;
    struct pc_text_parser parser;
    PC_VECTOR(pc_name) name_ids; /* for each of the parser's names */
    char padding[PC_CACHE_LINE];
};

struct reader {
    struct pc_chunker chunker;
    struct pc_samples_filler *filler;
    const char *file;
    struct worker *workers;
    unsigned worker_count;
    bool ends_within_line;
    /* The line of the first function without and with each, or 0. */
    uint64_t first_by_probes[2], first_by_context[2];
};

static void reader_deinit(struct reader *reader)
{
    for (unsigned i = 0; reader->workers && i < reader->worker_count; i++) {
        pc_chunk_deinit(&reader->workers[i].chunk);
        pc_text_parser_deinit(&reader->workers[i].parser);
        free(reader->workers[i].name_ids.items);
    }
    free(reader->workers);
    pc_chunker_deinit(&reader->chunker);
}

static size_t last_header(struct pc_text lines)
{
    const char *newline = lines.bytes + lines.length - 1;
    while ((newline = memrchr(lines.bytes, '\n', (size_t)(newline - lines.bytes)))) {
        if (!pc_is_blank(newline[1]) && newline[1] != '\n' && newline[1] != '#')
            return (size_t)(newline + 1 - lines.bytes);
    }
    return 0;
}

static struct profconv_error *take_chunk(void *data, unsigned worker, bool *ret_taken)
{
    struct reader *reader = data;
    PC_TRY(pc_chunker_next(&reader->chunker, &reader->workers[worker].chunk));
    struct pc_text text = reader->workers[worker].chunk.text;
    *ret_taken = text.length > 0;
    if (*ret_taken)
        reader->ends_within_line = !pc_text_ends_with(text, "\n");
    return NULL;
}

static struct profconv_error *parse_chunk(void *data, unsigned worker, size_t item)
{
    (void)item;
    const struct reader *reader = data;
    struct worker *own = &reader->workers[worker];
    return pc_text_parse(&own->parser, &own->chunk, reader->file,
                         &reader->filler->workers[worker].arena);
}

static struct profconv_error *intern_key(struct pc_samples *samples,
                                         struct pc_parsed_function *parsed)
{
    if (parsed->header.is_context) {
        samples->has_contexts = true;
        return pc_context_parse(&samples->contexts, &samples->names, parsed->header.name,
                                &parsed->key);
    }
    struct pc_context_key key = {0};
    PC_TRY(pc_names_intern_spelled(&samples->names, parsed->header.name, &key.name));
    return pc_context_intern(&samples->contexts, key, &parsed->key);
}

static struct profconv_error *intern_names(void *data, unsigned worker, size_t item)
{
    (void)item;
    const struct reader *reader = data;
    struct pc_samples *samples = reader->filler->samples;
    struct worker *own = &reader->workers[worker];
    PC_TRY(pc_vector_reserve(&own->name_ids, own->parser.names.count));
    PC_TRY(pc_names_intern_spellings(&samples->names, own->parser.names.items,
                                     own->parser.names.count, own->name_ids.items));
    for (size_t i = 0; i < own->parser.functions.count; i++) {
        struct pc_parsed_function *parsed = &own->parser.functions.items[i];
        PC_TRY(pc_error_at_line(intern_key(samples, parsed), reader->file, parsed->line_number, 0));
        parsed->function.name = pc_context_node(&samples->contexts, parsed->key)->key.name;
    }
    return NULL;
}

static struct profconv_error *resolve_names(void *data, unsigned worker, size_t item)
{
    (void)item;
    const struct reader *reader = data;
    const struct worker *own = &reader->workers[worker];
    for (size_t i = 0; i < own->parser.functions.count; i++) {
        struct pc_parsed_function *parsed = &own->parser.functions.items[i];
        PC_TRY(pc_adder_rename(&reader->filler->workers[worker].adder, own->name_ids.items,
                               &parsed->function));
    }
    return NULL;
}

static void note_first(uint64_t *first, uint64_t line_number)
{
    *first = *first ? *first : line_number;
}

/* Files are joined with cat, and what could not be merged must not be added up that way. */
static struct profconv_error *refuse_mixture(const struct reader *reader, const uint64_t first[2],
                                             const char *trait)
{
    if (!first[0] || !first[1])
        return NULL;
    struct profconv_error *error =
        pc_error(MISMATCH,
                 "the function on line %" PRIu64 " has %s, and that on line %" PRIu64
                 " has none; keep profiles of these two sorts in separate files",
                 first[1], trait, first[0]);
    return pc_unless_forced(reader->filler->session,
                            pc_error_at_line(error, reader->file, pc_max(first[0], first[1]), 0));
}

static struct profconv_error *hand_in(void *data, unsigned worker, size_t item)
{
    (void)item;
    struct reader *reader = data;
    const struct pc_text_parser *parser = &reader->workers[worker].parser;
    reader->filler->samples->is_pre_inlined |= parser->has_inlining_advice;
    for (size_t i = 0; i < parser->functions.count; i++) {
        const struct pc_parsed_function *parsed = &parser->functions.items[i];
        note_first(&reader->first_by_probes[parsed->has_checksum], parsed->line_number);
        note_first(&reader->first_by_context[parsed->header.is_context], parsed->line_number);
        PC_TRY(pc_samples_filler_put_named(reader->filler, worker, parsed->key,
                                           parsed->function.name, &parsed->function));
    }
    return NULL;
}

struct profconv_error *pc_read_sample_text(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           const struct profconv_read_options *options,
                                           struct profconv_profile *into)
{
    (void)options;
    /* Starting a thread would take longer than reading a small file. */
    struct profconv_session alone = pc_single_threaded(session);
    if (pc_source_is_seekable(source) && pc_source_size(source) < SMALL_FILE_SIZE)
        session = &alone;
    PC_SAMPLES_FILLER(filler);
    PC_CLEANUP(reader_deinit) struct reader reader = {
        .chunker = {.source = source, .chunk_size = CHUNK_SIZE, .last_boundary = last_header},
        .filler = &filler,
        .file = profconv_source_name(source),
        .worker_count = pc_worker_count(session),
    };
    PC_TRY(pc_new(&reader.workers, reader.worker_count));
    PC_TRY(pc_samples_create(&into->samples));
    PC_TRY(pc_samples_filler_init(&filler, session, into->samples));
    struct pc_pipeline pipeline = {
        .data = &reader,
        .take = take_chunk,
        .stages = {{.run = parse_chunk},
                   {.run = intern_names, .in_order = true},
                   {.run = resolve_names},
                   {.run = hand_in, .in_order = true}},
    };
    PC_TRY(pc_pipeline_run(session, &pipeline));
    PC_TRY(refuse_mixture(&reader, reader.first_by_probes, "the checksum of pseudo probes"));
    PC_TRY(refuse_mixture(&reader, reader.first_by_context, "a calling context"));
    if (reader.ends_within_line)
        pc_warn_of_unended_line(session, source);
    into->samples->is_probe_based = reader.first_by_probes[true] != 0;
    PC_TRY(pc_names_take_numbers_for_guids(&into->samples->names));
    return pc_samples_filler_finish(&filler, reader.file);
}
