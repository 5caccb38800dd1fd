#include "support/text/pattern.h"

#include "support/base/memory.h"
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
    /* regexec needs a NUL at the end, since musl has no REG_STARTEND. */
    PC_FREED char *copy = strndup(text.length ? text.bytes : "", text.length);
    errno = 0;
    int status = copy ? regexec(&pattern->regex, copy, 0, NULL, 0) : REG_ESPACE;
    /* glibc returns REG_NOMATCH for every failure. */
    if (status == REG_ESPACE || (status != 0 && errno == ENOMEM))
        pattern->ran_out_of_memory = true;
    return status == 0;
}
