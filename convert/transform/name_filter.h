/* Choosing functions by regular expression. */
#ifndef PC_TRANSFORM_NAME_FILTER_H
#define PC_TRANSFORM_NAME_FILTER_H

#include "support/base/names.h"

#include <regex.h>

/* Zeroed it is unset. */
struct pc_pattern {
    const char *source;
    uint64_t guid;   /* of the source, taken as a whole name or as a number */
    bool is_literal; /* then `regex` is not made, and a plain search is many times faster */
    regex_t regex;
    atomic_bool ran_out_of_memory;
};

/* A NULL source leaves it unset. */
struct profconv_error *pc_pattern_init(struct pc_pattern *pattern, const char *source);
void pc_pattern_deinit(struct pc_pattern *pattern);

/* Call it after the last match: one that ran out of memory has answered no. */
struct profconv_error *pc_pattern_check(const struct pc_pattern *pattern);

/* A NUL must follow the text somewhere, since sanitizers read up to one. */
bool pc_pattern_matches_text(const struct pc_pattern *pattern, struct pc_text text);

/* A bare GUID matches the pattern that is its name, or that is itself in decimal or hexadecimal. */
bool pc_pattern_matches(const struct pc_pattern *pattern, const struct pc_names *names,
                        pc_name name);

struct pc_name_filter {
    struct pc_pattern keep, drop;
};

/* *filter starts zeroed, and needs pc_name_filter_deinit even after an error. */
struct profconv_error *pc_name_filter_init(struct pc_name_filter *filter, const char *keep,
                                           const char *drop);
void pc_name_filter_deinit(struct pc_name_filter *filter);

/* As pc_pattern_check. */
struct profconv_error *pc_name_filter_check(const struct pc_name_filter *filter);

static inline bool pc_name_filter_is_set(const struct pc_name_filter *filter)
{
    return filter->keep.source || filter->drop.source;
}

bool pc_name_filter_keeps_text(const struct pc_name_filter *filter, struct pc_text text);
bool pc_name_filter_keeps(const struct pc_name_filter *filter, const struct pc_names *names,
                          pc_name name);

#endif
