#include "perf_script/vector.h"

#ifdef PC_HAS_NEON

#include <arm_neon.h>

enum { DIGITS = 16 }; /* of an address, at most; also the bytes of a register */

static inline uint8x16_t load(const char *bytes)
{
    return vld1q_u8((const uint8_t *)bytes);
}

static inline uint8x16_t equals(uint8x16_t bytes, char wanted)
{
    return vceqq_u8(bytes, vdupq_n_u8((uint8_t)wanted));
}

/* Four bits for each byte of a comparison's result. */
static inline uint64_t mask_of(uint8x16_t matches)
{
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(matches), 4)), 0);
}

/* DIGITS if no byte matches. */
static inline size_t first_of(uint8x16_t matches)
{
    uint64_t mask = mask_of(matches);
    return mask ? (size_t)__builtin_ctzll(mask) / 4 : DIGITS;
}

/* The value of each lower-case hexadecimal digit, and 16 or more for any other byte. */
static inline uint8x16_t digit_values(uint8x16_t text)
{
    uint8x16_t decimal = vsubq_u8(text, vdupq_n_u8('0'));
    uint8x16_t letter = vqaddq_u8(vsubq_u8(text, vdupq_n_u8('a')), vdupq_n_u8(10));
    return vbslq_u8(vcleq_u8(decimal, vdupq_n_u8(9)), decimal, letter);
}

/* Converts the first `count` digits. A look-up outside the register gives the leading zeros. */
static inline bool convert(uint8x16_t values, size_t count, uint64_t *ret)
{
    static const uint8_t positions[DIGITS] = {1, 2,  3,  4,  5,  6,  7,  8,
                                              9, 10, 11, 12, 13, 14, 15, 16};
    uint8x16_t digits =
        vqtbl1q_u8(values, vsubq_u8(vdupq_n_u8((uint8_t)count), vld1q_u8(positions)));
    uint16x8_t pairs = vreinterpretq_u16_u8(digits);
    *ret = vget_lane_u64(vreinterpret_u64_u8(vmovn_u16(vsraq_n_u16(pairs, pairs, 4))), 0);
    return count && vmaxvq_u8(digits) < 16;
}

/* Parses "0x4005d7/", and returns what follows, or NULL. */
static inline const char *parse_end(const char *word, uint64_t *ret)
{
    const char *digits = word + strlen("0x");
    uint8x16_t text = load(digits);
    size_t count = first_of(equals(text, '/'));
    bool is_plain = convert(digit_values(text), count, ret) && memcmp(word, "0x", 2) == 0 &&
                    digits[count] == '/';
    return is_plain ? digits + count + 1 : NULL;
}

static inline const char *end_of_word(const char *at, const char *end, uint8x16_t *wrong_paths)
{
    for (size_t length = DIGITS; length == DIGITS && at < end; at += length) {
        uint8x16_t text = load(at);
        *wrong_paths = vorrq_u8(*wrong_paths, equals(text, 'W'));
        length = first_of(vorrq_u8(equals(text, ' '), equals(text, '\t')));
    }
    return at < end ? at : end;
}

static size_t take_branches(struct pc_text *text, struct profconv_branch *branches,
                            bool *may_be_unusual)
{
    const char *at = text->bytes;
    const char *end = at + text->length;
    uint8x16_t wrong_paths = vdupq_n_u8(0);
    size_t count = 0;
    for (;; count++) {
        while (at < end && (*at == ' ' || *at == '\t'))
            at++;
        const char *to = at < end ? parse_end(at, &branches[count].from) : NULL;
        const char *fields = to ? parse_end(to, &branches[count].to) : NULL;
        if (!fields || fields[0] == 'N' || fields[1] == 'N')
            break;
        at = end_of_word(fields, end, &wrong_paths);
    }
    *may_be_unusual |= mask_of(wrong_paths) != 0;
    *text = pc_text_between(at, end);
    return count;
}

/* An address that is padded with blanks to DIGITS columns. */
static inline bool parse_column(const char *text, uint64_t *ret)
{
    size_t padding = first_of(vmvnq_u8(equals(load(text), ' ')));
    return convert(digit_values(load(text + padding)), DIGITS - padding, ret);
}

static size_t take_frames(struct pc_text *text, uint64_t *frames, size_t room)
{
    const char *line = text->bytes;
    size_t count = 0;
    /* The NUL after the text ends this loop too. */
    for (; count < room && line[0] == '\t'; count++) {
        const char *end = line + 1 + DIGITS;
        end += *end == '\r';
        if (*end != '\n' || !parse_column(line + 1, &frames[count]))
            break;
        line = end + 1;
    }
    *text = pc_text_from(*text, (size_t)(line - text->bytes));
    return count;
}

static bool starts_plain_sample(struct pc_text line, uint64_t *ret_address)
{
    if (line.length <= PC_ADDRESS_COLUMNS || line.bytes[0] != ' ' ||
        line.bytes[PC_ADDRESS_COLUMNS] != ' ')
        return false;
    const char *word = line.bytes + PC_ADDRESS_COLUMNS + 1;
    uint64_t source = 0;
    return parse_column(line.bytes + 1, ret_address) && parse_end(word, &source);
}

const struct pc_vector_parser *pc_vector_parser(void)
{
    static const struct pc_vector_parser neon = {take_branches, take_frames, starts_plain_sample};
    return &neon;
}

#endif
