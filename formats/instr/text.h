/* The text form of instrumentation profiles.
 *
 * One item stands on each line, and # starts a comment. Flags such as :ir come first. A record is a
 * name, a hash, the number of counters and the counters; then any $N and N bitmap bytes; then any
 * number of value kinds, each with its kind (0 call targets, 1 memory sizes, 2 vtables), its number
 * of sites, and for each site the number of values and a VALUE:COUNT line for each. It cannot hold
 * binary IDs, the flag for function entry coverage, a name that would pass for a number, flag or
 * comment, or a traced name with a comma. */
#ifndef PC_INSTR_TEXT_H
#define PC_INSTR_TEXT_H

#include "model/counters/counters.h"

/* Stands for a target or vtable without a name. */
#define PC_EXTERNAL_SYMBOL "** External Symbol **"

/* Whether a trimmed line is a number, which a comment may follow. */
static inline bool pc_proftext_number(struct pc_text line, uint64_t *ret)
{
    if (!pc_take_number(&line, ret))
        return false;
    struct pc_text rest = pc_text_trim(line);
    return rest.length == 0 || (rest.bytes[0] == '#' && rest.bytes != line.bytes);
}

struct profconv_error *pc_proftext_write(const struct profconv_session *session,
                                         const struct profconv_profile *from,
                                         const struct profconv_write_options *options,
                                         struct profconv_sink *sink);

/* One record, with its values in the order that they have in the model. */
void pc_proftext_dump_record(const struct pc_counters *counters,
                             const struct pc_counter_record *record, struct profconv_sink *sink);

#endif
