/* Branch records as text: FROM/TO/OUTCOME/TRANSACTION/ABORT/CYCLES, to which newer releases of perf
 * add /TYPE and /SPECULATION. */
#ifndef PC_PERF_SCRIPT_BRANCH_H
#define PC_PERF_SCRIPT_BRANCH_H

#include "support/base/text.h"

#include <profconv/trace.h>

#define PC_WRONG_PATH_NAME "SPEC_WRONG_PATH"

/* llvm-profgen cannot read perf's column for the period, but ignores what follows a record's ends.
 * So the text that profconv writes has the period after this mark, in a sample's last record. */
#define PC_PERIOD_MARK "/period="

/* Where the first record of a line begins, or the end of the line. */
const char *pc_find_branches(struct pc_text line);

/* Takes one record, such as "0x4005d7/0x4005e5/P/-/-/0", and the blanks before it. `ret_fields` is
 * what follows its ends. */
bool pc_take_branch(struct pc_text *text, struct profconv_branch *ret, struct pc_text *ret_fields);

uint64_t pc_branch_flags(struct pc_text fields);

/* A quick test for a branch that was not taken or never retired. */
static inline bool pc_may_be_unusual_branch(struct pc_text fields)
{
    return fields.length > 2 && (fields.bytes[1] == 'N' || fields.bytes[2] == 'N' ||
                                 memchr(fields.bytes, 'W', fields.length));
}

/* The number after PC_PERIOD_MARK at the end of a line, or 0. */
uint64_t pc_marked_period(struct pc_text line);

/* pc_text_find, without the tables that take longer to set up than a line takes to search. */
static inline const char *pc_find_in_line(struct pc_text line, const char *wanted)
{
    const char *end = line.bytes + line.length;
    for (const char *at = line.bytes; (at = memchr(at, wanted[0], (size_t)(end - at))); at++) {
        if (pc_text_starts_with(pc_text_between(at, end), wanted))
            return at;
    }
    return NULL;
}

/* The fields of a branch outside a transaction, however its ends are spelled. */
static inline bool pc_has_branch_flags(struct pc_text text)
{
    return pc_find_in_line(text, "/-/-/") != NULL;
}

#endif
