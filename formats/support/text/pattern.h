/* A regular expression for function names. One thread at a time may use it, since glibc locks it.
 */
#ifndef PC_SUPPORT_TEXT_PATTERN_H
#define PC_SUPPORT_TEXT_PATTERN_H

#include "support/base/error.h"
#include "support/base/text.h"

#include <regex.h>

struct pc_pattern {
    const char *source;
    uint64_t guid;   /* of the source, taken as a whole name or as a number */
    bool is_literal; /* then `regex` is not made, and a plain search is many times faster */
    regex_t regex;
    bool ran_out_of_memory;
};

/* A source that starts with "?" is a name in Microsoft's mangling, and is taken literally. */
struct profconv_error *pc_pattern_init(struct pc_pattern *pattern, const char *source);
void pc_pattern_deinit(struct pc_pattern *pattern);

/* Call it after the last match: one that ran out of memory has answered no. */
struct profconv_error *pc_pattern_check(const struct pc_pattern *pattern);

bool pc_pattern_matches_text(struct pc_pattern *pattern, struct pc_text text);

/* A name that was pasted from a report matches too, although its parentheses and stars mean
 * something else in a pattern. */
static inline bool pc_pattern_matches_demangled(struct pc_pattern *pattern, struct pc_text text)
{
    return (!pattern->is_literal && pc_text_find(text, pattern->source)) ||
           pc_pattern_matches_text(pattern, text);
}

/* Whether the pattern is the name of that GUID, or the GUID in decimal or hexadecimal. */
static inline bool pc_pattern_matches_guid(const struct pc_pattern *pattern, uint64_t guid)
{
    return pattern->guid == guid;
}

#endif
