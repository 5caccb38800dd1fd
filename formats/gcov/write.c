/* Writing a profile that has been adapted to its dialect. */
#include "gcov/adapt.h"
#include "model/samples/listing.h"
#include "model/samples/survey.h"

/* GCC 16 drops a function whose file is not the one that it compiles, so none is given. */
#define NO_FILE UINT32_MAX

struct writer {
    const struct pc_gcov_dialect *dialect;
    struct pc_samples *samples;
    uint32_t *order;   /* of the functions */
    uint32_t *indexes; /* of each name in the file */
    atomic_bool *has_cut_counts;
};

static void writer_deinit(struct writer *self)
{
    if (self->samples)
        pc_samples_destroy(self->samples);
    free(self->order);
    free(self->indexes);
}

static struct profconv_error *check_names(const struct pc_survey *survey)
{
    if (survey->guid_count)
        return pc_error(UNSUPPORTED, "the format gcov cannot hold MD5 names; give "
                                     "`job.binary_paths`, from which the names are restored");
    const struct pc_names *names = &survey->samples->names;
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        struct pc_text text = pc_name_text(names, name);
        if (pc_survey_roles(survey, name) && memchr(text.bytes, '\0', text.length))
            return pc_error(UNSUPPORTED, "the format gcov cannot hold a name with a zero byte");
    }
    return NULL;
}

static struct profconv_error *check_profile(const struct profconv_session *session,
                                            const struct pc_samples *samples,
                                            const struct profconv_write_options *options)
{
    if (samples->is_probe_based)
        return pc_error(UNSUPPORTED, "the format gcov cannot hold a probe-based profile; make one "
                                     "by lines, with `binary.ignore_probes`");
    if (samples->has_contexts)
        return pc_error(UNSUPPORTED, "the format gcov cannot hold calling contexts; convert the "
                                     "recording itself, or give `transform.layout`=flat");
    PC_SURVEY(survey);
    PC_TRY(pc_survey_init(&survey, session, samples, options, false));
    PC_TRY(pc_survey_all(&survey, session, NULL));
    PC_TRY(check_names(&survey));
    return pc_survey_warn(&survey, session, options, "gcov", ~(unsigned)PC_FEATURE_VTABLES);
}

/* GCC's counts have a sign. */
static void put_count(const struct writer *self, struct profconv_sink *out, uint64_t count)
{
    if (count > INT64_MAX)
        *self->has_cut_counts = true;
    pc_put_u64(out, pc_min(count, INT64_MAX));
}

static void put_location(struct profconv_sink *out, struct profconv_location location)
{
    pc_put_u32(out, location.line << 16 | location.discriminator);
}

/* The length counts what a string's does. */
static void put_section(const struct writer *self, uint32_t tag,
                        const struct profconv_sink *content, struct profconv_sink *out)
{
    pc_put_u32(out, tag);
    pc_put_u32(out, (uint32_t)(content->used / (self->dialect->counts_bytes ? 1 : 4)));
    pc_put_buffer(out, content);
}

static void put_summary(const struct writer *self, const struct pc_summary *summary,
                        struct profconv_sink *out)
{
    pc_put_u32(out, PC_GCOV_SUMMARY_TAG);
    put_count(self, out, summary->total);
    put_count(self, out, summary->max_count);
    put_count(self, out, summary->max_function_count);
    pc_put_u64(out, summary->count_count);
    pc_put_u64(out, summary->function_count);
    pc_put_u64(out, PC_CUTOFF_COUNT);
    for (size_t i = 0; i < PC_CUTOFF_COUNT; i++) {
        pc_put_u32(out, summary->cutoffs[i].cutoff);
        put_count(self, out, summary->cutoffs[i].min_count);
        pc_put_u64(out, summary->cutoffs[i].count_count);
    }
}

static void put_name(const struct writer *self, struct pc_text name, struct profconv_sink *out)
{
    size_t unit = self->dialect->counts_bytes ? 1 : 4;
    size_t units = name.length / unit + 1;
    pc_put_u32(out, (uint32_t)units);
    pc_put_text(out, name);
    pc_put_repeated(out, '\0', units * unit - name.length);
    if (self->dialect->has_summary)
        pc_put_u32(out, NO_FILE);
}

/* Index 0 is the empty name. Up to release 15, GCC takes names such as f and f._omp_fn.0 for one,
 * and keeps the last in the table, so the names of functions end it, with the hottest last. */
static struct profconv_error *put_names(const struct profconv_session *session, struct writer *self,
                                        struct profconv_sink *out)
{
    const struct pc_samples *samples = self->samples;
    uint32_t count = (uint32_t)pc_names_count(&samples->names);
    PC_FREED pc_name *sorted = NULL;
    PC_TRY(pc_names_sorted(session, &samples->names, &sorted));
    PC_TRY(pc_new(&self->indexes, count));
    for (uint32_t i = 0; i < samples->functions.count; i++)
        self->indexes[samples->functions.items[self->order[i]].function.name] = count - i;

    if (self->dialect->has_summary)
        pc_put_u32(out, 0);
    pc_put_u32(out, count + 1);
    put_name(self, pc_text_of(""), out);
    for (uint32_t i = 0, next = 1; i < count; i++) {
        if (self->indexes[sorted[i]])
            continue;
        self->indexes[sorted[i]] = next++;
        put_name(self, pc_name_text(&samples->names, sorted[i]), out);
    }
    for (size_t i = samples->functions.count; i--;) {
        pc_name name = samples->functions.items[self->order[i]].function.name;
        put_name(self, pc_name_text(&samples->names, name), out);
    }
    return pc_sink_check(out);
}

static struct profconv_error *put_body(const struct writer *self,
                                       const struct profconv_function *function,
                                       struct profconv_sink *out)
{
    PC_VIEW(view);
    PC_TRY(pc_view_init(&view, &self->samples->names, function));
    pc_put_u32(out, self->indexes[function->name]);
    pc_put_u32(out, function->line_count);
    pc_put_u32(out, function->inlinee_count);
    for (uint32_t i = 0, target = 0; i < function->line_count; i++) {
        struct pc_line line = function->lines[i];
        uint32_t end = pc_targets_end(view.targets, view.target_count, target, line.location);
        put_location(out, line.location);
        pc_put_u32(out, end - target);
        put_count(self, out, line.count);
        for (; target < end; target++) {
            pc_put_u32(out, PC_GCOV_CALL_TARGET);
            pc_put_u64(out, self->indexes[view.targets[target].name]);
            put_count(self, out, view.targets[target].count);
        }
    }
    for (uint32_t i = 0; i < function->inlinee_count; i++) {
        put_location(out, view.inlinees[i].location);
        PC_TRY(put_body(self, &view.inlinees[i], out));
    }
    return NULL;
}

static struct profconv_error *put_function(const void *data, const struct pc_top_level *entry,
                                           const struct profconv_function *function,
                                           struct profconv_sink *out)
{
    const struct writer *self = data;
    (void)entry;
    put_count(self, out, pc_function_head(function));
    if (self->dialect->has_summary)
        pc_put_u64(out, 0); /* the time of its first sample, which is not known */
    return put_body(self, function, out);
}

static struct profconv_error *put_functions(const struct profconv_session *session,
                                            const struct writer *self, struct profconv_sink *out)
{
    size_t count = self->samples->functions.count;
    pc_put_u32(out, (uint32_t)count);
    PC_TRY(pc_put_listing(
        session,
        &(struct pc_listing){self->samples, self->order, count, put_function, .data = self}, out));
    return pc_sink_check(out);
}

/* No modules, and a histogram that only the oldest readers ask for. */
static void put_ending(struct profconv_sink *out)
{
    pc_put_u32(out, PC_GCOV_MODULES_TAG);
    pc_put_u64(out, 0);
    pc_put_u32(out, PC_GCOV_HISTOGRAM_TAG);
    pc_put_u32(out, PC_GCOV_HISTOGRAM_BYTES / 4);
    pc_put_repeated(out, '\0', PC_GCOV_HISTOGRAM_BYTES);
}

struct profconv_error *pc_write_gcov(const struct profconv_session *session,
                                     const struct profconv_profile *from,
                                     const struct profconv_write_options *options,
                                     struct profconv_sink *sink)
{
    atomic_bool has_cut_counts = false;
    PC_CLEANUP(writer_deinit) struct writer self = {.has_cut_counts = &has_cut_counts};
    PC_BUFFER(names);
    PC_BUFFER(functions);
    struct pc_summary summary;
    PC_TRY(check_profile(session, from->samples, options));
    PC_TRY(pc_gcov_choose_dialect(session, from->samples, options, &self.dialect));
    PC_TRY(pc_samples_create(&self.samples));
    PC_TRY(pc_gcov_adapt(session, from->samples, self.dialect, self.samples));
    PC_TRY(pc_samples_sorted(self.samples, &self.order));
    PC_TRY(pc_samples_summarize(session, self.samples, &summary));
    PC_TRY(put_names(session, &self, &names));
    PC_TRY(put_functions(session, &self, &functions));

    pc_put_string(sink, PC_GCOV_MAGIC);
    pc_put_u32(sink, self.dialect->version);
    pc_put_u32(sink, 0);
    if (self.dialect->has_summary)
        put_summary(&self, &summary, sink);
    put_section(&self, PC_GCOV_NAMES_TAG, &names, sink);
    put_section(&self, PC_GCOV_FUNCTIONS_TAG, &functions, sink);
    put_ending(sink);
    if (has_cut_counts)
        pc_warn(session, "some counts were cut to 2^63-1, the most that the format gcov holds");
    return NULL;
}
