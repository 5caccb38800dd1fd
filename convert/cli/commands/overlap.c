/* profconv overlap. */
#include "options/groups.h"
#include "report.h"

#include <sys/stat.h>

struct overlap_settings {
    struct profconv_overlap_options overlap;
    double min_similarity;
    bool ignore_unique_suffix;
};

#define OWN(...) OWN_OPTION(struct overlap_settings, __VA_ARGS__)

// clang-format off
static const struct option_group comparison_options = {.title = "Report", .options = OPTIONS(
    OWN("function", STRING, overlap.function, "REGEX",
        "list the functions that match"),
    OWN("topn", NUMBER, overlap.top, "N",
        "list this many functions or allocation contexts"),
    OWN("min-similarity", REAL, min_similarity, "PERCENT",
        "exit with status 3 below this similarity"),
    OWN("ignore-unique-suffix", FLAG, ignore_unique_suffix, NULL,
        "match names without .__uniq.N, which follows the build path"),
    OWN("cs", FLAG, overlap.context_sensitive, NULL,
        "compare the context-sensitive counters", RARE))};

static const struct option_group listing_options = {.title = "llvm-profdata's listings", .is_llvms = true, .options = OPTIONS(
    OWN("similarity-cutoff", U64, overlap.similarity_cutoff, "N",
        "detail the functions less similar than N millionths", RARE),
    OWN("value-cutoff", NUMBER, overlap.value_cutoff, "N",
        "detail the functions with a count of N or more", RARE))};
// clang-format on

static bool holds_stacks(const struct profconv_profile *profile)
{
    return profconv_profile_kinds(profile) & PROFCONV_STACKS;
}

static bool is_pipe(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

/* Whatever is compared with stacks is loaded as stacks too. So a pipe, which could not be read a
 * second time, goes last. */
static struct profconv_error *load_both(struct run *run, struct profconv_profile *profiles[2])
{
    size_t first = is_pipe(run->operands.items[0]) && !is_pipe(run->operands.items[1]);
    TRY(load_operand(run, first, &profiles[first]));
    if (holds_stacks(profiles[first]))
        run->settings.job.result_kinds = PROFCONV_STACKS;
    TRY(load_operand(run, !first, &profiles[!first]));
    if (holds_stacks(profiles[first]) || !holds_stacks(profiles[!first]) ||
        is_pipe(run->operands.items[first]))
        return NULL;
    profconv_profile_destroy(profiles[first]);
    profiles[first] = NULL;
    run->settings.job.result_kinds = PROFCONV_STACKS;
    return load_operand(run, first, &profiles[first]);
}

static bool wants_page(const struct run *run)
{
    return !is_llvms_command_line(run) && has_extension(run->settings.output, PAGE_EXTENSIONS);
}

static struct profconv_error *check_page_options(const struct run *run)
{
    static const char *const text_only[] = {"function", "topn", "cs", "json", "no-demangle"};
    FOR_EACH_ROW (row, &run->options) {
        if (row->given && row->group == &page_options && !wants_page(run))
            return usage_error("--%s has an effect only on a page; give -o NAME.html",
                               row->option.name);
        for (size_t i = 0; row->given && wants_page(run) && i < COUNT_OF(text_only); i++) {
            if (strcmp(row->option.name, text_only[i]) == 0)
                return usage_error("--%s has no effect on a page; leave it out", text_only[i]);
        }
    }
    return NULL;
}

static struct profconv_error *compare_streamed(struct run *run, const struct overlap_settings *own,
                                               double *ret_similarity, bool *ret_compared)
{
    choose_streamed_listing(run);
    struct profconv_source *base = NULL;
    struct profconv_source *test = NULL;
    TRY(profconv_source_open_file(run->session, run->operands.items[0], &base));
    struct profconv_error *error =
        profconv_source_open_file(run->session, run->operands.items[1], &test);
    if (!error)
        error = profconv_overlap_streamed(run->session, base, test, &own->overlap,
                                          run->printed.sink, ret_similarity, ret_compared);
    profconv_source_close(base);
    profconv_source_close(test);
    return error;
}

static struct profconv_error *compare_loaded(struct run *run, const struct overlap_settings *own,
                                             struct profconv_profile *profiles[2],
                                             double *ret_similarity)
{
    if (wants_page(run))
        run->settings.job.result_kinds = PROFCONV_STACKS;
    TRY(load_both(run, profiles));
    for (size_t i = 0; i < 2 && own->ignore_unique_suffix; i++)
        TRY(profconv_drop_unique_suffixes(run->session, profiles[i]));
    TRY(choose_listing(run, profiles[0], "cs"));
    return wants_page(run)
               ? profconv_overlap_page(run->session, profiles[0], profiles[1], &run->settings.write,
                                       run->printed.sink, ret_similarity)
               : profconv_overlap(run->session, profiles[0], profiles[1], &own->overlap,
                                  run->printed.sink, ret_similarity);
}

static struct profconv_error *compare(struct run *run, struct overlap_settings *own,
                                      struct profconv_profile *profiles[2])
{
    own->overlap.size = sizeof own->overlap;
    own->overlap.print = &run->settings.print;
    own->overlap.thresholds = &run->settings.thresholds;
    double similarity = 0;
    bool is_compared = false;
    if (!wants_page(run) && !own->ignore_unique_suffix &&
        operands_may_be_streamed(run, GROUPS(&comparison_options, &listing_options)))
        TRY(compare_streamed(run, own, &similarity, &is_compared));
    if (!is_compared)
        TRY(compare_loaded(run, own, profiles, &similarity));
    /* The gate takes the figure as it is printed, to three decimals. */
    if (similarity * 100 + 0.0005 >= own->min_similarity)
        return NULL;
    run->status = EXIT_GATE_MISSED;
    return profconv_error_create(PROFCONV_ERROR_MISMATCH,
                                 "the similarity, %.3f%%, is below --min-similarity=%g",
                                 similarity * 100, own->min_similarity);
}

static struct profconv_error *run_overlap(struct run *run)
{
    struct overlap_settings *own = run->own;
    if (run->operands.count != 2)
        return usage_error("overlap takes two files");
    if (own->min_similarity > 100)
        return usage_error("--min-similarity is a percentage, at most 100");
    TRY(check_page_options(run));
    TRY(open_report(run));
    struct profconv_profile *profiles[2] = {NULL, NULL};
    struct profconv_error *error = compare(run, own, profiles);
    profconv_profile_destroy(profiles[0]);
    profconv_profile_destroy(profiles[1]);
    return error;
}

const struct command overlap_command = {
    .name = "overlap",
    .stands_in_for = TOOLS("llvm-profdata overlap"),
    .operands = "BASE TEST",
    .summary = "compare two profiles",
    .description = "The report gives their similarity and the functions whose share moved most. "
                   "With --sample or --instr it is llvm-profdata's instead.",
    .examples =
        EXAMPLES({"profconv overlap old.prof new.prof", "what changed"},
                 {"profconv overlap old.data new.data -o change.html", "the same as a flame graph"},
                 {"profconv overlap old.prof new.prof --min-similarity=90", "exit 3 on drift"}),
    .groups = GROUPS(&input_options, &unit_options, &comparison_options, &report_options,
                     &llvm_listing_options, &listing_options, &output_options, &page_options,
                     &binary_options, &debug_info_options, &recording_options, &counting_options,
                     CLOSING_GROUPS),
    .own_size = sizeof(struct overlap_settings),
    .run = run_overlap,
};
