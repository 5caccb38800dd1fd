#include "transform/name_filter.h"

#include <errno.h>

struct profconv_error *pc_pattern_init(struct pc_pattern *pattern, const char *source)
{
    if (!source)
        return NULL;
    pattern->is_literal = *source && !strpbrk(source, "\\^$.[|()*+?{");
    int status =
        pattern->is_literal ? 0 : regcomp(&pattern->regex, source, REG_EXTENDED | REG_NOSUB);
    if (status == REG_ESPACE)
        return pc_out_of_memory();
    if (status != 0) {
        char reason[128];
        regerror(status, &pattern->regex, reason, sizeof reason);
        return pc_error(USAGE, "'%s' is not a regular expression: %s", source, reason);
    }
    pattern->source = source;
    struct pc_text rest = pc_text_of(source);
    if (!pc_take_number(&rest, &pattern->guid) || rest.length)
        pattern->guid = profconv_guid(source, strlen(source));
    return NULL;
}

void pc_pattern_deinit(struct pc_pattern *pattern)
{
    if (pattern->source && !pattern->is_literal)
        regfree(&pattern->regex);
    pattern->source = NULL;
}

struct profconv_error *pc_pattern_check(const struct pc_pattern *pattern)
{
    return pattern->ran_out_of_memory ? pc_out_of_memory() : NULL;
}

bool pc_pattern_matches_text(const struct pc_pattern *pattern, struct pc_text text)
{
    if (!pattern->source || pattern->is_literal)
        return pattern->source && pc_text_find(text, pattern->source);
    regmatch_t bounds = {.rm_eo = (regoff_t)pc_min(text.length, INT32_MAX)};
    errno = 0;
    if (regexec(&pattern->regex, text.bytes, 1, &bounds, REG_STARTEND) == 0)
        return true;
    /* glibc returns REG_NOMATCH for every failure. */
    if (errno == ENOMEM)
        ((struct pc_pattern *)pc_unconst(pattern))->ran_out_of_memory = true;
    return false;
}

bool pc_pattern_matches(const struct pc_pattern *pattern, const struct pc_names *names,
                        pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    if (text.bytes)
        return pc_pattern_matches_text(pattern, text);
    return pattern->source && pattern->guid == pc_name_guid(names, name);
}

struct profconv_error *pc_name_filter_init(struct pc_name_filter *filter, const char *keep,
                                           const char *drop)
{
    PC_TRY(pc_pattern_init(&filter->keep, keep));
    return pc_pattern_init(&filter->drop, drop);
}

void pc_name_filter_deinit(struct pc_name_filter *filter)
{
    pc_pattern_deinit(&filter->keep);
    pc_pattern_deinit(&filter->drop);
}

struct profconv_error *pc_name_filter_check(const struct pc_name_filter *filter)
{
    PC_TRY(pc_pattern_check(&filter->keep));
    return pc_pattern_check(&filter->drop);
}

bool pc_name_filter_keeps_text(const struct pc_name_filter *filter, struct pc_text text)
{
    return (!filter->keep.source || pc_pattern_matches_text(&filter->keep, text)) &&
           !pc_pattern_matches_text(&filter->drop, text);
}

bool pc_name_filter_keeps(const struct pc_name_filter *filter, const struct pc_names *names,
                          pc_name name)
{
    return (!filter->keep.source || pc_pattern_matches(&filter->keep, names, name)) &&
           !pc_pattern_matches(&filter->drop, names, name);
}
