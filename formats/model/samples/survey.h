/* What a sample profile holds and which names it uses, so that a writer can refuse it or warn. */
#ifndef PC_MODEL_SAMPLES_SURVEY_H
#define PC_MODEL_SAMPLES_SURVEY_H

#include "model/samples/samples.h"

/* LLVM refuses a file with a higher line offset. */
#define PC_MAX_LINE_OFFSET 65535

enum pc_role {
    PC_ROLE_TOP_LEVEL = 1 << 0, /* with contexts, a leaf */
    PC_ROLE_FRAME = 1 << 1,
    PC_ROLE_INLINEE = 1 << 2,
    PC_ROLE_TARGET = 1 << 3,
    PC_ROLE_VTABLE = 1 << 4,
};

/* What some formats cannot hold. */
enum pc_feature {
    PC_FEATURE_VTABLES = 1 << 0,
    PC_FEATURE_ATTRIBUTES = 1 << 1, /* of top-level functions */
    PC_FEATURE_INLINEE_ATTRIBUTES = 1 << 2,
    PC_FEATURE_CHECKSUMS = 1 << 3,
    PC_FEATURE_INLINEE_CHECKSUMS = 1 << 4,
    PC_FEATURE_SYMBOL_LIST = 1 << 5,
    PC_FEATURE_FLOW_SENSITIVE = 1 << 6,
    PC_FEATURE_PARTIAL = 1 << 7,
    PC_FEATURE_PRE_INLINED = 1 << 8,    /* where no attribute tells of it */
    PC_FEATURE_FAR_LINE = 1 << 9,       /* a line or vtable past PC_MAX_LINE_OFFSET */
    PC_FEATURE_FAR_BARE_LINE = 1 << 10, /* any location past it without a discriminator */
    PC_FEATURE_SHOULD_INLINE = 1 << 11,
};

struct pc_survey {
    const struct pc_samples *samples;
    _Atomic uint8_t *roles; /* for each name, a mask of enum pc_role; 0 if it is not written */
    atomic_uint features;   /* a mask of enum pc_feature */
    size_t text_count, guid_count; /* of the names that have a role */
    bool writes_vtables;
};

static inline void pc_survey_deinit(struct pc_survey *survey)
{
    free(pc_unconst(survey->roles));
}

#define PC_SURVEY(name) PC_CLEANUP(pc_survey_deinit) struct pc_survey name = {0}

/* Starts a zeroed survey. Vtables are written where the format holds them and the options allow. */
struct profconv_error *pc_survey_init(struct pc_survey *survey,
                                      const struct profconv_session *session,
                                      const struct pc_samples *samples,
                                      const struct profconv_write_options *options,
                                      bool holds_vtables);

/* Looks at all functions, and summarizes them in the same walk unless `ret_summary` is NULL. */
struct profconv_error *pc_survey_all(struct pc_survey *survey,
                                     const struct profconv_session *session,
                                     struct pc_summary *ret_summary);

/* Instead of that, a walk of the caller's can add each top-level function, on any worker. */
void pc_survey_add(struct pc_survey *survey, pc_context context,
                   const struct profconv_function *function);
void pc_survey_finish(struct pc_survey *survey);

static inline unsigned pc_survey_roles(const struct pc_survey *survey, pc_name name)
{
    return atomic_load_explicit(&survey->roles[name], memory_order_relaxed);
}

/* Refuses a name with text, given its mask of roles. Runs on any worker. */
typedef struct profconv_error *pc_name_check_fn(struct pc_text name, unsigned roles,
                                                const char *format);

/* For a format that spells GUIDs in decimal: refuses what `check` does, and names that would read
 * back as the other. */
struct profconv_error *pc_survey_check_names(const struct pc_survey *survey,
                                             const struct profconv_session *session,
                                             pc_name_check_fn *check, const char *format);

/* Refuses the profile if it has `feature`, one of the two far lines. */
struct profconv_error *pc_survey_check_lines(const struct pc_survey *survey,
                                             enum pc_feature feature);

/* One warning for those of the `lost` features that the profile has. */
struct profconv_error *pc_survey_warn(const struct pc_survey *survey,
                                      const struct profconv_session *session,
                                      const struct profconv_write_options *options,
                                      const char *format, unsigned lost);

/* Whether the file must suit a release before `release`. */
static inline bool pc_is_for_llvm_before(const struct profconv_write_options *options,
                                         uint32_t release)
{
    return options->for_llvm && options->for_llvm < release;
}

#endif
