#include "support/lines.h"

#include "support/limits.h"

void pc_chunker_deinit(struct pc_chunker *chunker)
{
    free(chunker->carried.items);
}

void pc_chunk_deinit(struct pc_chunk *chunk)
{
    free(chunk->storage.items);
}

/* Finds where the last complete record of `text` ends, or 0. */
static struct profconv_error *find_cut(const struct pc_chunker *chunker, struct pc_text text,
                                       size_t *ret)
{
    const char *newline = memrchr(text.bytes, '\n', text.length);
    struct pc_text lines = pc_text_between(text.bytes, newline ? newline + 1 : text.bytes);
    *ret = lines.length && chunker->last_boundary ? chunker->last_boundary(lines) : lines.length;
    if (text.length - lines.length <= PC_MAX_LINE_LENGTH && text.length <= PC_MAX_HELD_SIZE)
        return NULL;
    struct profconv_error *error =
        pc_error(LIMIT, "the line exceeds the limit of %" PRIu64 " MiB; is this a text file?",
                 PC_MAX_LINE_LENGTH >> 20);
    return pc_error_at_line(error, profconv_source_name(chunker->source),
                            chunker->lines_before + pc_count_newlines(lines) + 1, 0);
}

struct profconv_error *pc_chunker_next(struct pc_chunker *chunker, struct pc_chunk *chunk)
{
    if (pc_source_position(chunker->source) == 0)
        PC_TRY(pc_source_skip_byte_order_mark(chunker->source));
    chunk->storage.count = 0;
    PC_TRY(pc_vector_append(&chunk->storage, NULL, PC_CHUNK_MARGIN));
    PC_TRY(pc_vector_append(&chunk->storage, chunker->carried.items, chunker->carried.count));

    struct pc_text text = {0};
    size_t cut = 0;
    for (size_t step = chunker->chunk_size; cut == 0; step = pc_min(step * 2, PC_MAX_LINE_LENGTH)) {
        size_t got = 0;
        PC_TRY(pc_vector_reserve(&chunk->storage, step + PC_CHUNK_MARGIN));
        PC_TRY(profconv_source_read(chunker->source, chunk->storage.items + chunk->storage.count,
                                    step, &got));
        chunk->storage.count += got;
        text = pc_text_from((struct pc_text){chunk->storage.items, chunk->storage.count},
                            PC_CHUNK_MARGIN);
        PC_TRY(find_cut(chunker, text, &cut));
        if (got < step) {
            cut = text.length;
            break;
        }
    }

    chunker->carried.count = 0;
    PC_TRY(pc_vector_append(&chunker->carried, text.bytes + cut, text.length - cut));
    memset(chunk->storage.items + PC_CHUNK_MARGIN + cut, 0, PC_CHUNK_MARGIN);
    chunk->text = (struct pc_text){text.bytes, cut};
    chunk->first_line = chunker->lines_before + 1;
    chunker->lines_before += pc_count_newlines(chunk->text);
    return NULL;
}

struct pc_line_reader pc_line_reader_over(struct profconv_source *source)
{
    return (struct pc_line_reader){.chunker = {.source = source, .chunk_size = 64 << 10}};
}

void pc_line_reader_deinit(struct pc_line_reader *reader)
{
    pc_chunker_deinit(&reader->chunker);
    pc_chunk_deinit(&reader->chunk);
}

struct profconv_error *pc_read_line(struct pc_line_reader *reader, struct pc_text *ret)
{
    do {
        if (reader->rest.length == 0) {
            PC_TRY(pc_chunker_next(&reader->chunker, &reader->chunk));
            reader->rest = reader->chunk.text;
        }
        if (!pc_take_line(&reader->rest, ret)) {
            *ret = pc_text_of("");
            return NULL;
        }
        reader->number++;
        *ret = pc_text_trim(*ret);
        bool is_only_line = reader->number == 1 && reader->rest.length == 0;
        if (is_only_line && memchr(ret->bytes, '\r', ret->length))
            return pc_line_error(reader, MALFORMED,
                                 "lines end in CR alone; save the file with LF or CRLF");
    } while (ret->length == 0 || ret->bytes[0] == '#');
    return NULL;
}
