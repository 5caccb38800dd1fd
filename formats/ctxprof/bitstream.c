#include "ctxprof/bitstream.h"

enum { END_BLOCK, OPEN_BLOCK, DEFINE_ABBREVIATION, PLAIN_RECORD };

/* The bits of each kind of field. Those of a variable-width number are for one chunk. */
enum { WORD_BITS = 32, ID_BITS = 2, BLOCK_ID_BITS = 8, ID_WIDTH_BITS = 4, OPERAND_BITS = 6 };

void pc_bit_reader_deinit(struct pc_bit_reader *reader)
{
    free(reader->operands.items);
}

static inline struct profconv_error *read_fixed(struct pc_bit_reader *reader, unsigned width,
                                                uint64_t *ret)
{
    if (reader->bit_count < width) {
        uint32_t word = 0;
        PC_TRY(pc_read_u32(&reader->words, &word));
        reader->bits |= (uint64_t)word << reader->bit_count;
        reader->bit_count += WORD_BITS;
    }
    *ret = reader->bits & ((UINT64_C(1) << width) - 1);
    reader->bits >>= width;
    reader->bit_count -= width;
    return NULL;
}

static inline struct profconv_error *read_variable(struct pc_bit_reader *reader, unsigned width,
                                                   uint64_t *ret)
{
    uint64_t more = UINT64_C(1) << (width - 1);
    uint64_t chunk = more;
    uint64_t value = 0;
    for (unsigned shift = 0; chunk & more; shift += width - 1) {
        PC_TRY(read_fixed(reader, width, &chunk));
        uint64_t payload = chunk & (more - 1);
        if (shift > 64 - width && (shift >= 64 || payload << shift >> shift != payload))
            return pc_cursor_error(&reader->words, MALFORMED,
                                   "damaged: a number does not fit 64 bits");
        value |= payload << shift;
    }
    *ret = value;
    return NULL;
}

static void skip_to_word(struct pc_bit_reader *reader)
{
    reader->bits = 0;
    reader->bit_count = 0;
}

static struct profconv_error *read_block_start(struct pc_bit_reader *reader,
                                               struct pc_bit_block *ret)
{
    uint64_t id_width = 0;
    uint32_t word_count = 0;
    PC_TRY(read_variable(reader, BLOCK_ID_BITS, &ret->id));
    PC_TRY(read_variable(reader, ID_WIDTH_BITS, &id_width));
    if (id_width < ID_BITS || id_width > WORD_BITS)
        return pc_cursor_error(&reader->words, MALFORMED,
                               "damaged: entries cannot have ids of %" PRIu64 " bits", id_width);
    skip_to_word(reader);
    PC_TRY(pc_read_u32(&reader->words, &word_count));
    PC_TRY(pc_cursor_expect(&reader->words, word_count, sizeof(uint32_t)));
    ret->id_width = (unsigned)id_width;
    ret->end = reader->words.at + word_count * sizeof(uint32_t);
    return NULL;
}

static struct profconv_error *read_record(struct pc_bit_reader *reader, uint64_t *ret_code)
{
    uint64_t count = 0;
    PC_TRY(read_variable(reader, OPERAND_BITS, ret_code));
    PC_TRY(read_variable(reader, OPERAND_BITS, &count));
    for (reader->operands.count = 0; reader->operands.count < count;) {
        uint64_t operand = 0;
        PC_TRY(read_variable(reader, OPERAND_BITS, &operand));
        PC_TRY(pc_vector_push(&reader->operands, operand));
    }
    return NULL;
}

struct profconv_error *pc_bit_read_entry(struct pc_bit_reader *reader,
                                         const struct pc_bit_block *within,
                                         struct pc_bit_entry *ret)
{
    uint64_t id = 0;
    PC_TRY(read_fixed(reader, within->id_width, &id));
    switch (id) {
    case END_BLOCK:
        *ret = (struct pc_bit_entry){.kind = PC_BIT_END};
        skip_to_word(reader);
        if (reader->words.at != within->end)
            return pc_cursor_error(&reader->words, MALFORMED,
                                   "damaged: a block does not end where its length says");
        return NULL;
    case OPEN_BLOCK:
        *ret = (struct pc_bit_entry){.kind = PC_BIT_BLOCK};
        return read_block_start(reader, &ret->block);
    case PLAIN_RECORD:
        *ret = (struct pc_bit_entry){.kind = PC_BIT_RECORD};
        return read_record(reader, &ret->code);
    default:
        return pc_cursor_error(&reader->words, MALFORMED,
                               "damaged: an abbreviation, which contextual profiles do not use");
    }
}

static inline void put_fixed(struct pc_bit_writer *writer, unsigned width, uint64_t value)
{
    writer->bits |= value << writer->bit_count;
    writer->bit_count += width;
    if (writer->bit_count < WORD_BITS)
        return;
    pc_put_u32(writer->buffer, (uint32_t)writer->bits);
    writer->bits >>= WORD_BITS;
    writer->bit_count -= WORD_BITS;
}

static void put_variable(struct pc_bit_writer *writer, unsigned width, uint64_t value)
{
    uint64_t more = UINT64_C(1) << (width - 1);
    for (; value >= more; value >>= width - 1)
        put_fixed(writer, width, (value & (more - 1)) | more);
    put_fixed(writer, width, value);
}

static void pad_to_word(struct pc_bit_writer *writer)
{
    put_fixed(writer, (unsigned)pc_padding(writer->bit_count, WORD_BITS), 0);
}

size_t pc_bit_open_block(struct pc_bit_writer *writer, unsigned id)
{
    put_fixed(writer, ID_BITS, OPEN_BLOCK);
    put_variable(writer, BLOCK_ID_BITS, id);
    put_variable(writer, ID_WIDTH_BITS, ID_BITS);
    pad_to_word(writer);
    pc_put_u32(writer->buffer, 0);
    return writer->buffer->used;
}

void pc_bit_close_block(struct pc_bit_writer *writer, size_t mark)
{
    put_fixed(writer, ID_BITS, END_BLOCK);
    pad_to_word(writer);
    uint32_t word_count = (uint32_t)((writer->buffer->used - mark) / sizeof(uint32_t));
    pc_buffer_patch(writer->buffer, mark - sizeof word_count, &word_count, sizeof word_count);
}

void pc_bit_put_record(struct pc_bit_writer *writer, unsigned code, const uint64_t *operands,
                       size_t count)
{
    put_fixed(writer, ID_BITS, PLAIN_RECORD);
    put_variable(writer, OPERAND_BITS, code);
    put_variable(writer, OPERAND_BITS, count);
    for (size_t i = 0; i < count; i++)
        put_variable(writer, OPERAND_BITS, operands[i]);
}
