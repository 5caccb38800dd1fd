/* What compilers pack into a line table's discriminators. */
#include "dwarf/debug_info.h"

/* A call's discriminator may hold its pseudo probe, and with this bit a base as well. */
enum { PROBE_HAS_BASE = 1 << 28 };

uint32_t pc_probe_index(uint32_t raw)
{
    return raw >> 3 & (raw & PROBE_HAS_BASE ? 0x1fff : 0xffff);
}

/* Takes a field of 1, 7 or 14 bits from the low end. */
static uint32_t take_field(uint32_t *bits)
{
    uint32_t field = *bits;
    if (field & 1) {
        *bits >>= 1;
        return 0;
    }
    bool is_long = field & 0x40;
    *bits >>= is_long ? 14 : 7;
    return (field >> 1 & 0x1f) | (is_long ? (field >> 7 & 0x7f) << 5 : 0);
}

/* LLVM 22 unpacks GCC's plain numbers too, which loses some and multiplies the counts of others. */
static bool is_plain_number(const struct profconv_session *session, const struct pc_scope *scope)
{
    return scope->has_plain_discriminators && !session->options.match_llvm;
}

struct pc_discriminator pc_unpack_discriminator(const struct profconv_session *session,

                                                const struct pc_scope *scope, uint32_t raw,
                                                bool is_whole)
{
    if (raw == 0 || is_whole || is_plain_number(session, scope))
        return (struct pc_discriminator){raw, 1};
    bool is_probe = (raw & 7) == 7 && raw > 7;
    if (is_probe)
        return (struct pc_discriminator){raw & PROBE_HAS_BASE ? raw >> 16 & 7 : pc_probe_index(raw),
                                         1};
    uint32_t base = take_field(&raw);
    uint32_t factor = take_field(&raw);
    return (struct pc_discriminator){base, factor ? factor : 1};
}
