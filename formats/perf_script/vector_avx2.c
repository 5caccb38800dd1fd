#include "perf_script/vector.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

enum {
    DIGITS = 16,   /* of an address, at most */
    BLOCK = 64,    /* bytes whose blanks make one mask */
    WINDOW = 2048, /* bytes whose words are found before any is parsed */
    USUAL_WORDS_IN_BLOCK = 3,
};

/* From DIGITS - n on, this is the shuffle that reverses n bytes and clears the others. */
static const int8_t reversals[2 * DIGITS] = {15, 14, 13, 12, 11, 10, 9,  8,  7,  6,  5,
                                             4,  3,  2,  1,  0,  -1, -1, -1, -1, -1, -1,
                                             -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};

AVX2 static inline __m128i load(const void *bytes)
{
    return _mm_loadu_si128(bytes);
}

AVX2 static inline unsigned mask_of(__m128i bytes, char wanted)
{
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)));
}

/* The value of each lower-case hexadecimal digit, and 16 or more for any other byte. */
AVX2 static inline __m256i digit_values(__m256i text)
{
    __m256i decimal = _mm256_sub_epi8(text, _mm256_set1_epi8('0'));
    __m256i letter = _mm256_sub_epi8(text, _mm256_set1_epi8('a'));
    decimal = _mm256_or_si256(decimal, _mm256_cmpgt_epi8(decimal, _mm256_set1_epi8(9)));
    return _mm256_min_epu8(decimal, _mm256_adds_epu8(letter, _mm256_set1_epi8(10)));
}

/* Converts two numbers, each in one half of `text`. `order` picks their digits, lowest first. */
AVX2 static inline bool convert(__m256i text, __m256i order, __m128i *ret)
{
    __m256i digits = _mm256_shuffle_epi8(digit_values(text), order);
    __m256i bytes = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x1001));
    *ret = _mm_packus_epi16(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1));
    return _mm256_testz_si256(digits, _mm256_set1_epi8(~0xf));
}

/* A slash, and no "N" in the two bytes after it. One bit tells that letter from "P", "M" and "-" in
 * the first, and another from "/" in the second. */
static inline bool starts_fields_of_taken_branch(const char *fields)
{
    uint32_t bytes = 0;
    memcpy(&bytes, fields, sizeof bytes);
    return (bytes & 0x4002ff) == '/';
}

/* How many digits a branch's addresses have, which is mostly as many as those of the last. */
struct shape {
    __m256i order;
    size_t to_at, fields_at; /* in the word */
};

AVX2 static inline bool find_shape(const char *word, struct shape *ret)
{
    size_t from_digits = _tzcnt_u32(mask_of(load(word + strlen("0x")), '/') | 1U << DIGITS);
    ret->to_at = strlen("0x") + from_digits + strlen("/0x");
    size_t to_digits = _tzcnt_u32(mask_of(load(word + ret->to_at), '/') | 1U << DIGITS);
    ret->fields_at = ret->to_at + to_digits;
    ret->order = _mm256_set_m128i(load(reversals + DIGITS - to_digits),
                                  load(reversals + DIGITS - from_digits));
    return from_digits && to_digits;
}

AVX2 static inline bool parse_branch(const char *word, struct shape shape,
                                     struct profconv_branch *ret)
{
    /* Another shape shows here long before the digits are known, which shortens the stall. */
    const char *to = word + shape.to_at;
    if (__builtin_expect(pc_load_u32(to - 4) >> 8 != ('/' | '0' << 8 | 'x' << 16) ||
                             !starts_fields_of_taken_branch(word + shape.fields_at),
                         0))
        return false;
    __m128i addresses;
    bool is_hex =
        convert(_mm256_set_m128i(load(to), load(word + strlen("0x"))), shape.order, &addresses);
    memcpy(ret, &addresses, sizeof *ret);
    return __builtin_expect(is_hex, 1) && pc_load_u16(word) == ('0' | 'x' << 8);
}

/* Returns how many of the words are plain branches. */
AVX2 static inline size_t parse_words(const char *text, const uint16_t *starts, size_t count,
                                      struct profconv_branch *branches)
{
    size_t i = 0;
    struct shape shape;
    for (size_t last_try = SIZE_MAX;
         i < count && i != last_try && find_shape(text + starts[i], &shape);) {
        last_try = i;
        while (i < count && parse_branch(text + starts[i], shape, &branches[i]))
            i++;
    }
    return i;
}

AVX2 static inline uint64_t blanks_of_half_block(const char *bytes, __m256i *wrong_paths)
{
    /* Each blank stands at the index of its own low bits. */
    const __m256i blanks = _mm256_set_epi64x('\t' << 8, ' ', '\t' << 8, ' ');
    __m256i text = _mm256_loadu_si256((const void *)bytes);
    *wrong_paths = _mm256_or_si256(*wrong_paths, _mm256_cmpeq_epi8(text, _mm256_set1_epi8('W')));
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_cmpeq_epi8(_mm256_shuffle_epi8(blanks, text), text));
}

/* Lists where words start. Doing so ahead of parsing lets the processor overlap many words. */
AVX2 static inline size_t find_words(struct pc_text window, uint64_t follows_blank,
                                     uint16_t *starts, bool *may_be_unusual)
{
    __m256i wrong_paths = _mm256_setzero_si256();
    size_t count = 0;
    for (size_t at = 0; at < window.length; at += BLOCK) {
        const char *block = window.bytes + at;
        uint64_t blanks = blanks_of_half_block(block, &wrong_paths) |
                          blanks_of_half_block(block + 32, &wrong_paths) << 32;
        uint64_t words = ~blanks & (blanks << 1 | follows_blank);
        follows_blank = blanks >> (BLOCK - 1);
        uint16_t *next = starts + count;
        count += (size_t)_mm_popcnt_u64(words);
        /* A fixed number of stores, some of them idle, is cheaper than a mispredicted loop. */
        for (int i = 0; i < USUAL_WORDS_IN_BLOCK; i++, words = _blsr_u64(words))
            *next++ = (uint16_t)(at + _tzcnt_u64(words));
        for (; words; words = _blsr_u64(words))
            *next++ = (uint16_t)(at + _tzcnt_u64(words));
    }
    while (count && starts[count - 1] >= window.length)
        count--;
    *may_be_unusual |= _mm256_movemask_epi8(wrong_paths) != 0;
    return count;
}

AVX2 static size_t take_branches(struct pc_text *text, struct profconv_branch *branches,
                                 bool *may_be_unusual)
{
    uint16_t starts[WINDOW / 2 + USUAL_WORDS_IN_BLOCK];
    size_t count = 0;
    for (bool follows_blank = true; text->length;) {
        struct pc_text window = {text->bytes, pc_min(text->length, WINDOW)};
        size_t words = find_words(window, follows_blank, starts, may_be_unusual);
        size_t parsed = parse_words(window.bytes, starts, words, branches + count);
        count += parsed;
        if (parsed < words) {
            *text = pc_text_from(*text, starts[parsed]);
            break;
        }
        char last = window.bytes[window.length - 1];
        follows_blank = last == ' ' || last == '\t';
        *text = pc_text_from(*text, window.length);
    }
    return count;
}

/* An address that is padded with blanks to DIGITS columns. */
AVX2 static inline bool parse_column(const char *text, uint64_t *ret)
{
    __m128i column = load(text);
    unsigned padding = _tzcnt_u32(~mask_of(column, ' '));
    __m128i order = _mm_or_si128(load(reversals),
                                 _mm_cmpgt_epi8(_mm_set1_epi8((char)padding), load(reversals)));
    __m128i address;
    bool is_hex =
        convert(_mm256_set_m128i(column, column), _mm256_set_m128i(order, order), &address);
    *ret = (uint64_t)_mm_cvtsi128_si64(address);
    return is_hex && padding < DIGITS;
}

AVX2 static size_t take_frames(struct pc_text *text, uint64_t *frames, size_t room)
{
    const char *line = text->bytes;
    size_t count = 0;
    /* The NUL after the text ends this loop too. */
    for (; count < room && line[0] == '\t'; count++) {
        const char *end = line + 1 + DIGITS;
        if (*end == '\r')
            end++;
        if (*end != '\n' || !parse_column(line + 1, &frames[count]))
            break;
        line = end + 1;
    }
    *text = pc_text_from(*text, (size_t)(line - text->bytes));
    return count;
}

AVX2 static bool starts_plain_sample(struct pc_text line, uint64_t *ret_address)
{
    if (line.length <= PC_ADDRESS_COLUMNS || line.bytes[0] != ' ' ||
        line.bytes[PC_ADDRESS_COLUMNS] != ' ')
        return false;
    const char *word = line.bytes + PC_ADDRESS_COLUMNS + 1;
    struct shape shape;
    struct profconv_branch branch;
    return parse_column(line.bytes + 1, ret_address) && find_shape(word, &shape) &&
           parse_branch(word, shape, &branch);
}

const struct pc_vector_parser *pc_vector_parser(void)
{
    static const struct pc_vector_parser avx2 = {take_branches, take_frames, starts_plain_sample};
    bool is_supported = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    return is_supported ? &avx2 : NULL;
}

#endif
