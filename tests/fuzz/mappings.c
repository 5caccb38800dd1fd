/* Coverage from a damaged mapping, diff or tracefile, through every output. */
#include "target.h"

#include "model/coverage/coverage.h"
#include "support/io/sink.h"
#include "support/io/source.h"

static struct profconv_error *cover(const struct profconv_session *session, const char *binary,
                                    const char *diff, struct profconv_profile *profile)
{
    /* Whatever path the mapping names, text is read from the fixtures alone. */
    static const char *const moved[] = {".," FIXTURES "/coverage"};
    struct profconv_cover_options options = {
        .size = sizeof options, .moved_folders = moved, .moved_folder_count = 1, .diff = diff};
    PC_TRY(profconv_cover(session, &binary, binary != NULL, &options, profile));
    const struct pc_coverage *coverage = profile->coverage;
    for (pc_name path = 0; path < pc_names_count(&coverage->paths); path++) {
        if (pc_text_find(pc_coverage_path(coverage, path), ".."))
            return pc_error(USAGE, "a path leads out of the fixtures");
    }
    return NULL;
}

static void report(const struct profconv_session *session, const struct profconv_profile *profile)
{
    struct profconv_coverage_summary total;
    PC_BUFFER(table);
    /* What was accepted must not fail once output has begun. */
    require(profconv_coverage_table(session, profile, NULL, &table, &total));
    /* A few bytes can span millions of lines, each of which gets a row. */
    if (total.of[PROFCONV_LINES].total > 10000)
        return;
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        PC_BUFFER(file);
        struct profconv_write_options options = {.size = sizeof options, .format = format->name};
        if (format->write && (format->kinds & PROFCONV_COVERAGE))
            (void)succeeds(profconv_profile_write(session, profile, &options, &file));
    }
    PC_BUFFER(text);
    struct profconv_print_options print = {.size = sizeof print, .color = true};
    struct profconv_coverage_table_options style = {.size = sizeof style, .print = &print};
    struct profconv_annotation_options options = {.size = sizeof options,
                                                  .table = &style,
                                                  .branches = PROFCONV_BRANCH_PERCENTAGES,
                                                  .region_marks = true,
                                                  .expansions = true,
                                                  .decisions = true};
    (void)succeeds(profconv_coverage_annotate(session, profile, &options, &text));
}

void fuzz_coverage(const struct profconv_session *session, const char *binary, const char *diff)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    require(profconv_source_open_file(session, FIXTURES "/coverage/gate.profraw", &source));
    require(profconv_profile_read(session, source, NULL, &profile));
    if (succeeds(cover(session, binary, diff, profile)))
        report(session, profile);
}

bool fuzz_tracefile(const struct profconv_session *session, struct profconv_profile *profile)
{
    if (!succeeds(cover(session, NULL, NULL, profile)))
        return false;
    report(session, profile);
    return true;
}
