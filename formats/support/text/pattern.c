#include "support/text/pattern.h"

#include "support/base/numbers.h"

#include <errno.h>

struct profconv_error *pc_pattern_init(struct pc_pattern *pattern, const char *source)
{
    pattern->is_literal = *source == '?' || (*source && !strpbrk(source, "\\^$.[|()*+?{"));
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

bool pc_pattern_matches_text(struct pc_pattern *pattern, struct pc_text text)
{
    if (pattern->is_literal)
        return pc_text_find(text, pattern->source);
    regmatch_t bounds = {.rm_eo = (regoff_t)pc_min(text.length, INT32_MAX)};
    errno = 0;
    if (regexec(&pattern->regex, text.bytes, 1, &bounds, REG_STARTEND) == 0)
        return true;
    /* glibc returns REG_NOMATCH for every failure. */
    if (errno == ENOMEM)
        pattern->ran_out_of_memory = true;
    return false;
}
