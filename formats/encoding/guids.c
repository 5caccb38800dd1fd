/* MD5 as RFC 1321 defines it, with a name in each lane of a vector. */
#include "encoding/guids.h"

#include <profconv/base.h>

enum {
    WIDTH = 8,
    VECTORS = 3,
    LANES = WIDTH * VECTORS,
    BLOCK_SIZE = 64,
    WORDS = 16,
    FEWEST_NAMES = 8
};

typedef uint32_t vector __attribute__((vector_size(WIDTH * sizeof(uint32_t))));

union lanes {
    vector vectors[VECTORS];
    uint32_t of[LANES];
};

struct block {
    uint32_t words[WORDS];
};

static const uint32_t first_state[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
static const unsigned rotations[4][4] = {
    {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
static const uint32_t sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};

#define MIX(round, b, c, d)                                                                        \
    ((round) == 0   ? (d) ^ ((b) & ((c) ^ (d)))                                                    \
     : (round) == 1 ? (c) ^ ((d) & ((b) ^ (c)))                                                    \
     : (round) == 2 ? (b) ^ ((c) ^ (d))                                                            \
                    : (c) ^ ((b) | ~(d)))

/* Unrolled, all but the data is constant. */
__attribute__((always_inline)) static inline void add_blocks(union lanes state[4],
                                                             const struct block blocks[LANES])
{
    union lanes words[WORDS];
    for (size_t word = 0; word < WORDS; word++) {
#pragma GCC unroll 32
        for (size_t lane = 0; lane < LANES; lane++)
            words[word].of[lane] = blocks[lane].words[word];
    }
    static const unsigned first_words[4] = {0, 1, 5, 0};
    static const unsigned strides[4] = {1, 5, 3, 7};
    union lanes next[4];
    memcpy(next, state, sizeof next);
#pragma GCC unroll 64
    for (unsigned step = 0; step < 64; step++) {
        unsigned round = step / 16;
        unsigned rotation = rotations[round][step % 4];
        const union lanes *word = &words[(first_words[round] + strides[round] * step) % WORDS];
#pragma GCC unroll 4
        for (size_t i = 0; i < VECTORS; i++) {
            vector *a = &next[(64 - step) % 4].vectors[i];
            vector b = next[(65 - step) % 4].vectors[i];
            vector sum =
                *a + word->vectors[i] + sines[step] +
                MIX(round, b, next[(66 - step) % 4].vectors[i], next[(67 - step) % 4].vectors[i]);
            *a = b + (sum << rotation | sum >> (32 - rotation));
        }
    }
    for (size_t part = 0; part < 4; part++) {
        for (size_t i = 0; i < VECTORS; i++)
            state[part].vectors[i] += next[part].vectors[i];
    }
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void add_blocks_with_avx2(union lanes state[4],
                                                                 const struct block blocks[LANES])
{
    add_blocks(state, blocks);
}
#endif

static void add_blocks_fastest(union lanes state[4], const struct block blocks[LANES])
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        add_blocks_with_avx2(state, blocks);
        return;
    }
#endif
    add_blocks(state, blocks);
}

/* The name is followed by a set bit, zeros, and at the end of a block its length in bits. */
static bool is_last_block(struct pc_text name, size_t offset)
{
    return name.length + 1 + sizeof(uint64_t) <= offset + BLOCK_SIZE;
}

static void load_block(struct pc_text name, size_t offset, uint8_t block[BLOCK_SIZE])
{
    if (offset + BLOCK_SIZE <= name.length) {
        memcpy(block, name.bytes + offset, BLOCK_SIZE);
        return;
    }
    memset(block, 0, BLOCK_SIZE);
    if (offset < name.length)
        memcpy(block, name.bytes + offset, name.length - offset);
    if (offset <= name.length)
        block[name.length - offset] = 0x80;
    uint64_t bits = name.length * 8;
    if (is_last_block(name, offset))
        memcpy(block + BLOCK_SIZE - sizeof bits, &bits, sizeof bits);
}

struct hashing {
    union lanes state[4];
    size_t names[LANES];   /* the index in each lane, or one past the last */
    size_t offsets[LANES]; /* of its next block */
};

static void start_lane(struct hashing *self, size_t lane, size_t name)
{
    self->names[lane] = name;
    self->offsets[lane] = 0;
    for (size_t part = 0; part < 4; part++)
        self->state[part].of[lane] = first_state[part];
}

void pc_guids_of(const struct pc_text *names, size_t count, uint64_t *guids)
{
    if (count < FEWEST_NAMES) {
        for (size_t i = 0; i < count; i++)
            guids[i] = profconv_guid(names[i].bytes, names[i].length);
        return;
    }
    struct hashing self;
    struct block blocks[LANES] = {0};
    size_t started = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        start_lane(&self, lane, started++);
    while (started < count + LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            if (self.names[lane] < count)
                load_block(names[self.names[lane]], self.offsets[lane], (uint8_t *)&blocks[lane]);
        }
        add_blocks_fastest(self.state, blocks);
        for (size_t lane = 0; lane < LANES; lane++) {
            size_t name = self.names[lane];
            if (name < count && is_last_block(names[name], self.offsets[lane])) {
                guids[name] = self.state[0].of[lane] | (uint64_t)self.state[1].of[lane] << 32;
                start_lane(&self, lane, started++);
            } else {
                self.offsets[lane] += BLOCK_SIZE;
            }
        }
    }
}
