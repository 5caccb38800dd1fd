#include "support/io/lines.h"

#include "support/base/limits.h"

void pc_chunker_deinit(struct pc_chunker *chunker)
{
    free(chunker->carried.items);
}

void pc_chunk_deinit(struct pc_chunk *chunk)
{
    free(chunk->storage.items);
}

struct profconv_error *pc_check_line_ends(struct pc_text start)
{
    if (pc_text_find(start, "\n") || !pc_text_find(pc_text_trim(start), "\r"))
        return NULL;
    return pc_error(MALFORMED, "lines end in CR alone; save the file with LF or CRLF");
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
        if (chunker->lines_before == 0)
            PC_TRY(pc_error_at_line(pc_check_line_ends(text), profconv_source_name(chunker->source),
                                    1, 0));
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
    } while (ret->length == 0 || ret->bytes[0] == '#');
    return NULL;
}

struct profconv_error *
pc_read_list_file(const struct profconv_session *session, const char *path,
                  struct profconv_error *(*take)(void *data, struct pc_text line), void *data)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_TRY(profconv_source_open_file(session, path, &source));
    PC_CLEANUP(pc_line_reader_deinit) struct pc_line_reader lines = pc_line_reader_over(source);
    for (;;) {
        struct pc_text line;
        PC_TRY(pc_read_line(&lines, &line));
        if (line.length == 0)
            return NULL;
        if (memchr(line.bytes, '\0', line.length))
            return pc_line_error(&lines, MALFORMED, "the line holds a NUL; save the file as UTF-8");
        PC_TRY(pc_line_locate(&lines, take(data, line)));
    }
}
