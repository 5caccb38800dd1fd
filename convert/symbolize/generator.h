/* Symbolizing turns address counts into a sample profile, and raw heap profiles into heap profiles.
 *
 * Each distinct range and branch is looked up in the binary once (sampled.h), however many contexts
 * have it, so the work follows the samples and not the size of the binary. One of four generators
 * then fills the profile: flat or per context, by lines or by probes. This header has what they
 * share. */
#ifndef PC_SYMBOLIZE_GENERATOR_H
#define PC_SYMBOLIZE_GENERATOR_H

#include "code/probes.h"
#include "model/samples/draft.h"
#include "symbolize/disjoint_ranges.h"

#define PC_NO_NAME UINT32_MAX

struct pc_generator {
    const struct profconv_session *session;
    const struct profconv_binary *binary;
    const struct profconv_recording_options *options;
    const struct pc_address_counts *counts;
    struct pc_address_counts *estimates; /* owns `counts` where there were no branch records */
    bool uses_gcc_functions;             /* those of gcc/functions.h */
    struct pc_sampled sampled;
    struct pc_probes probes; /* of the sampled functions, in a binary that uses them */
    pc_name *callees;        /* for each sampled branch; PC_NO_NAME unless it enters a function */
    struct pc_samples *samples;
    struct pc_names *names;          /* of `samples` */
    pc_name *probe_names;            /* for each probe descriptor; PC_NO_NAME until it is needed */
    struct pc_sample_draft draft;    /* for counts that come in no order */
    PC_VECTOR(pc_context) last_path; /* for pc_context_intern_frames */
};

/* Each fills the draft or the profile. */
struct profconv_error *pc_generate_flat_lines(struct pc_generator *generator);
struct profconv_error *pc_generate_flat_probes(struct pc_generator *generator);
struct profconv_error *pc_generate_context_lines(struct pc_generator *generator);
struct profconv_error *pc_generate_context_probes(struct pc_generator *generator);

/* The function of the source that code of this name belongs to. */
struct pc_text pc_source_function_name(const struct profconv_session *session, struct pc_text name);

/* Interns that, as the name under which a line profile counts the code. */
static inline struct profconv_error *pc_function_name(struct pc_generator *generator,
                                                      struct pc_text name, pc_name *ret)
{
    return pc_names_intern(generator->names, pc_source_function_name(generator->session, name),
                           ret);
}

/* Where a line profile counts a position in a scope. */
struct profconv_location pc_base_location(const struct pc_generator *generator,
                                          const struct pc_scope *scope,
                                          struct pc_position position);

/* The call site under which a callee gets its head count and its size. */
struct profconv_location pc_call_site(const struct profconv_session *session,
                                      const struct profconv_binary *binary,
                                      const struct pc_scope *scope, struct pc_position position);

/* For a flat profile. All code of a function that ran gets a count, so that the compiler can tell
 * cold from unknown. */
struct profconv_error *pc_cut_sampled_code(const struct pc_generator *generator,
                                           struct pc_disjoint_ranges *disjoint);

/* Brings the line of a run up to what `count` executions of it imply. */
struct profconv_error *pc_count_line(struct pc_generator *generator, pc_context function,
                                     const struct pc_run *run, uint64_t count);

static inline struct profconv_error *pc_instance_name(struct pc_generator *generator,
                                                      uint32_t instance, pc_name *ret)
{
    pc_name *name = &generator->probe_names[generator->probes.instances.items[instance].descriptor];
    if (*name == PC_NO_NAME)
        PC_TRY(pc_names_intern(generator->names,
                               pc_instance_descriptor(&generator->probes, instance)->name, name));
    *ret = *name;
    return NULL;
}

/* An instance whose call site was lost stands on its own. */
static inline bool pc_has_call_site(const struct pc_probe_instance *instance)
{
    return instance->caller != PC_NOT_INLINED && instance->call_site != 0;
}

/* Interns a context after shortening its callers as the unwinder does, which changes `frames`. */
struct profconv_error *pc_intern_shortened(struct pc_generator *generator, struct pc_frame *frames,
                                           size_t count, pc_context *ret);

/* Whether a call could make its caller's context too deep, or end a repeat of frames. If not, the
 * callee's context needs no shortening. */
bool pc_may_shorten(const struct pc_generator *generator, struct pc_context_key call);

#endif
