/* Writers do not agree on what the length of a section counts, so the content is walked. */
#include "encoding/file_end.h"
#include "gcov/gcov.h"
#include "model/samples/draft.h"
#include "support/io/source.h"

/* The least that each takes in a file. */
enum {
    WORD = 4,
    CUTOFF_BYTES = 20,
    FUNCTION_BYTES = 20,
    INLINEE_BYTES = 16,
    LINE_BYTES = 16,
    TARGET_BYTES = 20,
};

struct reader {
    struct pc_cursor in;
    const struct pc_gcov_dialect *dialect;
    struct pc_samples *samples;
    PC_VECTOR(pc_name) names;
    struct pc_sample_draft draft;
    bool has_discriminators;
};

static void reader_deinit(struct reader *self)
{
    free(self->names.items);
    pc_sample_draft_deinit(&self->draft);
}

static struct profconv_error *read_count(struct reader *self, size_t item_size, uint32_t *ret)
{
    PC_TRY(pc_read_u32(&self->in, ret));
    return pc_cursor_expect(&self->in, *ret, item_size);
}

static bool take_tag(struct reader *self, uint32_t tag)
{
    bool is_next = pc_cursor_left(&self->in) >= WORD && pc_load_u32(self->in.at) == tag;
    self->in.at += is_next ? WORD : 0;
    return is_next;
}

static struct profconv_error *require_tag(struct reader *self, uint32_t tag, const char *section)
{
    PC_TRY(pc_cursor_expect(&self->in, 1, WORD));
    return take_tag(self, tag)
               ? NULL
               : pc_cursor_error(&self->in, MALFORMED, "the %s should begin here", section);
}

static struct profconv_error *read_header(struct reader *self)
{
    uint32_t version = 0;
    if (!take_tag(self, pc_load_u32(PC_GCOV_MAGIC)))
        return pc_cursor_error(&self->in, MALFORMED, "not an AutoFDO profile of GCC");
    PC_TRY(pc_read_u32(&self->in, &version));
    self->dialect = pc_gcov_dialect_of_version(version);
    if (self->dialect)
        return pc_cursor_skip(&self->in, WORD);
    /* Those have the compiler's release there, in four characters. */
    if (version >> 24)
        return pc_error(UNSUPPORTED, "these are the counters of GCC's instrumentation (.gcda), not "
                                     "an AutoFDO profile; GCC's own gcov and gcov-tool read them");
    return pc_error(UNSUPPORTED, "version %" PRIu32 " of the format gcov is not known", version);
}

/* It follows from the counts. */
static struct profconv_error *skip_summary(struct reader *self)
{
    uint64_t cutoffs = 0;
    PC_TRY(require_tag(self, PC_GCOV_SUMMARY_TAG, "summary"));
    PC_TRY(pc_cursor_skip(&self->in, 5 * sizeof(uint64_t)));
    PC_TRY(pc_read_u64_count(&self->in, CUTOFF_BYTES, &cutoffs));
    return pc_cursor_skip(&self->in, cutoffs * CUTOFF_BYTES);
}

static struct profconv_error *read_string(struct reader *self, struct pc_text *ret)
{
    uint32_t length = 0;
    struct pc_cursor padded;
    PC_TRY(pc_read_u32(&self->in, &length));
    PC_TRY(pc_read_part(&self->in, (uint64_t)length * (self->dialect->counts_bytes ? 1 : WORD),
                        &padded));
    *ret = pc_text_of("");
    return length ? pc_read_string(&padded, ret) : NULL;
}

static struct profconv_error *read_names(struct reader *self)
{
    uint32_t count = 0;
    struct pc_text text;
    PC_TRY(require_tag(self, PC_GCOV_NAMES_TAG, "table of names"));
    PC_TRY(pc_cursor_skip(&self->in, WORD));
    if (self->dialect->has_summary)
        PC_TRY(read_count(self, WORD, &count));
    for (uint32_t file = 0; file < count; file++)
        PC_TRY(read_string(self, &text));

    PC_TRY(read_count(self, WORD, &count));
    for (uint32_t i = 0; i < count; i++) {
        pc_name name = 0;
        PC_TRY(read_string(self, &text));
        PC_TRY(pc_cursor_skip(&self->in, self->dialect->has_summary ? WORD : 0));
        PC_TRY(pc_names_intern(&self->samples->names, text, &name));
        PC_TRY(pc_vector_push(&self->names, name));
    }
    return NULL;
}

static struct profconv_error *read_name(struct reader *self, size_t size, pc_name *ret)
{
    uint64_t index = 0;
    PC_TRY(pc_read_uint(&self->in, size, &index));
    if (index >= self->names.count)
        return pc_cursor_error(&self->in, MALFORMED,
                               "name index %" PRIu64 " exceeds the table of %zu", index,
                               self->names.count);
    *ret = self->names.items[index];
    return NULL;
}

static struct profconv_error *read_location(struct reader *self, struct profconv_location *ret)
{
    uint32_t word = 0;
    PC_TRY(pc_read_u32(&self->in, &word));
    *ret = (struct profconv_location){word >> 16, word & 0xffff};
    self->has_discriminators |= ret->discriminator != 0;
    return NULL;
}

static struct profconv_error *read_line(struct reader *self, pc_context function)
{
    struct pc_drafted_key key = {.function = function};
    uint32_t target_count = 0;
    uint64_t count = 0;
    PC_TRY(read_location(self, &key.location));
    PC_TRY(read_count(self, TARGET_BYTES, &target_count));
    PC_TRY(pc_read_u64(&self->in, &count));
    PC_TRY(pc_sample_draft_add_to_line(&self->draft, function, key.location, count));
    for (uint32_t i = 0; i < target_count; i++) {
        /* Its number has changed with GCC's list of types, and GCC does not look at it. */
        PC_TRY(pc_cursor_skip(&self->in, WORD));
        PC_TRY(read_name(self, sizeof(uint64_t), &key.name));
        PC_TRY(pc_read_u64(&self->in, &count));
        PC_TRY(pc_sample_draft_add_target(&self->draft, key, count));
    }
    return NULL;
}

/* `key` has its caller and call site. */
static struct profconv_error *read_body(struct reader *self, struct pc_context_key key,
                                        uint64_t head)
{
    pc_context function = PC_NO_CONTEXT;
    uint32_t line_count = 0;
    uint32_t inlinee_count = 0;
    PC_TRY(read_name(self, WORD, &key.name));
    PC_TRY(read_count(self, LINE_BYTES, &line_count));
    PC_TRY(read_count(self, INLINEE_BYTES, &inlinee_count));
    PC_TRY(pc_cursor_locate(&self->in, pc_sample_draft_open_callee(&self->draft, key, &function)));
    pc_sample_draft_add_head(&self->draft, function, head);
    PC_TRY(pc_sample_draft_reserve(&self->draft, function, line_count));
    for (uint32_t i = 0; i < line_count; i++)
        PC_TRY(read_line(self, function));
    for (uint32_t i = 0; i < inlinee_count; i++) {
        struct pc_context_key inlinee = {.caller = function};
        PC_TRY(read_location(self, &inlinee.call_site));
        PC_TRY(read_body(self, inlinee, 0));
    }
    return NULL;
}

static struct profconv_error *read_functions(const struct profconv_session *session,
                                             struct reader *self)
{
    uint32_t count = 0;
    PC_TRY(require_tag(self, PC_GCOV_FUNCTIONS_TAG, "functions"));
    PC_TRY(pc_cursor_skip(&self->in, WORD));
    PC_TRY(read_count(self, FUNCTION_BYTES, &count));
    for (uint32_t i = 0; i < count; i++) {
        uint64_t head = 0;
        PC_TRY(pc_check_cancelled(session));
        PC_TRY(pc_read_u64(&self->in, &head));
        PC_TRY(pc_cursor_skip(&self->in, self->dialect->has_summary ? sizeof(uint64_t) : 0));
        PC_TRY(read_body(self, (struct pc_context_key){0}, head));
    }
    return NULL;
}

/* Both sections may be missing, and no compiler of today uses what they hold. */
static struct profconv_error *read_ending(struct reader *self)
{
    uint32_t modules = 0;
    if (take_tag(self, PC_GCOV_MODULES_TAG)) {
        PC_TRY(pc_cursor_skip(&self->in, WORD));
        PC_TRY(pc_read_u32(&self->in, &modules));
    }
    /* Google's fork of GCC 4 grouped them for inlining, in records that differ by release. */
    if (modules)
        return NULL;
    if (take_tag(self, PC_GCOV_HISTOGRAM_TAG))
        PC_TRY(pc_cursor_skip(&self->in, WORD + PC_GCOV_HISTOGRAM_BYTES));
    if (pc_cursor_left(&self->in) == 0)
        return NULL;
    PC_TRY(pc_cursor_expect(&self->in, 1, WORD));
    return pc_joined_files(self->in.file, pc_cursor_offset(&self->in));
}

/* Of two dialects with one version, a file without discriminators suits the older too. */
static uint32_t release_of(const struct reader *self)
{
    uint32_t release = self->dialect->first_gcc;
    const struct pc_gcov_dialect *older = release ? pc_gcov_dialect_of_gcc(release - 1) : NULL;
    bool suits_older =
        older && older->version == self->dialect->version && !self->has_discriminators;
    return suits_older ? older->first_gcc : release;
}

struct profconv_error *pc_read_gcov(const struct profconv_session *session,
                                    struct profconv_source *source,
                                    const struct profconv_read_options *options,
                                    struct profconv_profile *into)
{
    (void)options;
    PC_TRY(pc_samples_create(&into->samples));
    PC_CLEANUP(reader_deinit) struct reader self = {.samples = into->samples};
    PC_TRY(pc_copy_string(profconv_source_name(source), &self.samples->file));
    PC_TRY(pc_source_cursor(source, &self.in));
    PC_TRY(read_header(&self));
    if (self.dialect->has_summary)
        PC_TRY(skip_summary(&self));
    PC_TRY(read_names(&self));
    PC_TRY(read_functions(session, &self));
    PC_TRY(read_ending(&self));
    uint32_t release = release_of(&self);
    self.samples->gcc_makers = (struct pc_releases){release, release};
    self.samples->is_from_gcc_file = release != 0;
    return pc_sample_draft_seal(&self.draft, self.samples);
}
