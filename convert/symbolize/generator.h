/* What the four generators share: flat or per context, by lines or by probes. Each fills the draft.
 */
#ifndef PC_SYMBOLIZE_GENERATOR_H
#define PC_SYMBOLIZE_GENERATOR_H

#include "binary/probes.h"
#include "model/sample_draft.h"
#include "symbolize/coverage.h"

#define PC_NO_NAME UINT32_MAX

struct pc_generator {
    const struct profconv_session *session;
    const struct profconv_binary *binary;
    const struct profconv_recording_options *options;
    const struct pc_address_counts *counts;
    struct pc_address_counts *estimates; /* owns `counts` where there were no branch records */
    struct pc_sampled sampled;
    struct pc_probes probes; /* of the sampled functions, in a binary that uses them */
    pc_name *callees;        /* for each sampled branch; PC_NO_NAME unless it enters a function */
    struct pc_names *names;  /* of the profile */
    struct pc_sample_draft draft;
};

struct profconv_error *pc_generate_flat_lines(struct pc_generator *generator);
struct profconv_error *pc_generate_flat_probes(struct pc_generator *generator);
struct profconv_error *pc_generate_context_lines(struct pc_generator *generator);
struct profconv_error *pc_generate_context_probes(struct pc_generator *generator);

/* Where a line profile counts a position. */
static inline struct profconv_location pc_line_location(struct pc_position position,
                                                        uint32_t discriminator)
{
    return (struct profconv_location){position.line_offset & 0xffff, discriminator};
}

static inline struct profconv_location pc_base_location(const struct pc_generator *generator,
                                                        const struct pc_scope *scope,
                                                        struct pc_position position)
{
    struct pc_discriminator discriminator = pc_decode_discriminator(
        generator->session, generator->binary, scope, position.discriminator);
    return pc_line_location(position, discriminator.base);
}

/* The call site under which a callee is filed. LLVM files its body under the base discriminator,
 * but its head count and its size under the raw one. */
static inline struct profconv_location pc_call_site(const struct profconv_session *session,
                                                    const struct profconv_binary *binary,
                                                    const struct pc_scope *scope,
                                                    struct pc_position position)
{
    uint32_t raw = position.discriminator;
    return pc_line_location(position,
                            session->options.match_llvm
                                ? raw
                                : pc_decode_discriminator(session, binary, scope, raw).base);
}

/* A line ran as often as its most frequent instruction, times the copies that unrolling made. */
static inline struct profconv_error *pc_count_line(struct pc_generator *generator,
                                                   pc_context function, const struct pc_run *run,
                                                   uint64_t count)
{
    struct pc_discriminator discriminator = pc_decode_discriminator(
        generator->session, generator->binary, run->scope, run->position.discriminator);
    uint64_t *line = NULL;
    PC_TRY(pc_sample_draft_line(&generator->draft, function,
                                pc_line_location(run->position, discriminator.base), &line));
    *line = pc_max(*line, pc_saturating_multiply(count, discriminator.factor));
    return NULL;
}

static inline struct profconv_error *pc_instance_name(struct pc_generator *generator,
                                                      uint32_t instance, pc_name *ret)
{
    return pc_names_intern(generator->names,
                           pc_instance_descriptor(&generator->probes, instance)->name, ret);
}

/* An instance whose call site was lost stands on its own. */
static inline bool pc_has_call_site(const struct pc_probe_instance *instance)
{
    return instance->caller != PC_NOT_INLINED && instance->call_site != 0;
}

/* Shortens callers as the unwinder does, and returns how many are left. */
size_t pc_shorten_frames(const struct pc_generator *generator, struct pc_frame *callers,
                         size_t count);

#endif
