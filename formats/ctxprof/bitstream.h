/* LLVM's bitstream container, without abbreviations: nested blocks, and records of numbers. */
#ifndef PC_CTXPROF_BITSTREAM_H
#define PC_CTXPROF_BITSTREAM_H

#include "support/io/cursor.h"
#include "support/io/sink.h"

/* Start with {.words = cursor}, at a multiple of four bytes. */
struct pc_bit_reader {
    struct pc_cursor words;
    uint64_t bits; /* taken from `words`, and not yet read */
    unsigned bit_count;
    PC_VECTOR(uint64_t) operands; /* of the record last read */
};

void pc_bit_reader_deinit(struct pc_bit_reader *reader);

struct pc_bit_block {
    uint64_t id;
    unsigned id_width; /* of its entries */
    const uint8_t *end;
};

/* What holds the outermost blocks. It has no closing entry: see whether words are left. */
#define PC_BIT_TOP_LEVEL ((struct pc_bit_block){.id_width = 2})

struct pc_bit_entry {
    enum { PC_BIT_END, PC_BIT_BLOCK, PC_BIT_RECORD } kind;
    struct pc_bit_block block; /* to be read to its end, or skipped */
    uint64_t code;             /* of a record */
};

struct profconv_error *pc_bit_read_entry(struct pc_bit_reader *reader,
                                         const struct pc_bit_block *within,
                                         struct pc_bit_entry *ret);

static inline void pc_bit_skip_block(struct pc_bit_reader *reader, const struct pc_bit_block *block)
{
    reader->words.at = block->end;
}

/* Start with {.buffer = buffer}, at a multiple of four bytes. */
struct pc_bit_writer {
    struct profconv_sink *buffer;
    uint64_t bits;
    unsigned bit_count;
};

/* Returns the mark that closes it. */
size_t pc_bit_open_block(struct pc_bit_writer *writer, unsigned id);
void pc_bit_close_block(struct pc_bit_writer *writer, size_t mark);

void pc_bit_put_record(struct pc_bit_writer *writer, unsigned code, const uint64_t *operands,
                       size_t count);

#endif
