#include "report/figures/name_search.h"

#include "support/base/workers.h"
#include "support/text/demangle.h"
#include "support/text/pattern.h"

/* Each worker has a pattern of its own, since glibc locks one while it is in use. */
struct searcher {
    struct pc_pattern pattern;
    struct profconv_sink demangled;
    char padding[PC_CACHE_LINE];
};

struct search {
    const struct pc_names *names;
    const char *pattern;
    uint8_t *matches;
    struct searcher *searchers;
    unsigned searcher_count;
};

static void search_deinit(struct search *search)
{
    for (unsigned i = 0; i < search->searcher_count; i++) {
        pc_pattern_deinit(&search->searchers[i].pattern);
        pc_buffer_deinit(&search->searchers[i].demangled);
    }
    free(search->searchers);
    free(search->matches);
}

static enum pc_match match_text(struct pc_pattern *pattern, struct pc_text text)
{
    struct pc_text rest = text;
    if (pc_take_prefix(&rest, pattern->source) &&
        (rest.length == 0 || rest.bytes[0] == '(' || rest.bytes[0] == '.'))
        return PC_WHOLE_MATCHES;
    return pc_pattern_matches_text(pattern, text) ? PC_PART_MATCHES : PC_NO_MATCH;
}

static enum pc_match match_name(struct searcher *searcher, const struct pc_names *names,
                                pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    if (!text.bytes)
        return pc_pattern_matches_guid(&searcher->pattern, pc_name_guid(names, name))
                   ? PC_WHOLE_MATCHES
                   : PC_NO_MATCH;
    if (pc_is_digit(searcher->pattern.source[0]) &&
        searcher->pattern.guid == pc_name_guid(names, name))
        return PC_WHOLE_MATCHES;

    struct pc_text demangled = pc_demangle_into(&searcher->demangled, text);
    enum pc_match match = match_text(&searcher->pattern, text);
    if (!demangled.bytes)
        return match;
    return (enum pc_match)pc_max(match, match_text(&searcher->pattern, demangled));
}

static struct profconv_error *search_batch(void *data, unsigned worker, size_t first, size_t end)
{
    struct search *search = data;
    struct searcher *searcher = &search->searchers[worker];
    if (!searcher->pattern.source)
        PC_TRY(pc_pattern_init(&searcher->pattern, search->pattern));
    for (size_t i = first; i < end; i++)
        search->matches[i] = (uint8_t)match_name(searcher, search->names, (pc_name)i);
    PC_TRY(pc_pattern_check(&searcher->pattern));
    return pc_sink_check(&searcher->demangled);
}

struct profconv_error *pc_search_names(const struct profconv_session *session,
                                       const struct pc_names *names, const char *pattern,
                                       uint8_t **ret)
{
    PC_CLEANUP(search_deinit) struct search search = {.names = names, .pattern = pattern};
    PC_TRY(pc_new(&search.matches, pc_names_count(names)));
    PC_TRY(pc_new(&search.searchers, pc_worker_count(session)));
    search.searcher_count = pc_worker_count(session);
    PC_TRY(pc_for_each_batch(session, pc_names_count(names), search_batch, &search));
    *ret = pc_take(&search.matches);
    return NULL;
}

struct profconv_error *pc_nothing_matches(const struct pc_names *names, const char *pattern,
                                          const char *file)
{
    const char *hint = names->bare_guids ? "; names are stored as MD5, so give a whole mangled "
                                           "name, or `job.binary_paths` to recover them"
                                         : "";
    return pc_error_in_file(pc_error(EMPTY, "no function matches '%s'%s", pattern, hint), file);
}
