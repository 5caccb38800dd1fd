/* Writing the raw and the compact format. */
#include "sample_binary/encode.h"
#include "sample_binary/sample_binary.h"

enum { FIRST_LLVM_WITHOUT_COMPACT = 17 };

/* All that comes before the functions. */
static struct profconv_error *begin_file(struct pc_encoder *encoder,
                                         const struct profconv_session *session,
                                         const struct pc_samples *samples,
                                         const struct profconv_write_options *options,
                                         enum pc_sample_variant variant, struct profconv_sink *out)
{
    const char *format = variant == PC_RAW ? "binary" : "compbinary";
    enum pc_name_encoding encoding = variant == PC_RAW ? PC_NAMES_AS_TEXT : PC_NAMES_AS_ULEB;
    if (samples->has_contexts || samples->is_probe_based)
        return pc_error(UNSUPPORTED, "the format %s cannot hold %s; write extbinary or text",
                        format,
                        samples->is_probe_based ? "a probe-based profile" : "calling contexts");
    PC_TRY(pc_encoder_init(encoder, session, samples, options, false));
    PC_TRY(pc_prepare_names(encoder, encoding, format));
    PC_TRY(
        pc_survey_warn(&encoder->survey, session, options, format, ~(unsigned)PC_FEATURE_VTABLES));
    if (variant == PC_RAW && encoder->survey.guid_count)
        pc_warn(session, "the format binary spells GUIDs as names, which compilers match with no "
                         "function; for them, write extbinary");
    pc_encode_magic(out, variant);
    pc_encode_summary(encoder, out);
    PC_TRY(pc_encode_names(encoder, encoding, out));
    return NULL;
}

struct profconv_error *pc_write_raw_samples(const struct profconv_session *session,
                                            const struct profconv_profile *from,
                                            const struct profconv_write_options *options,
                                            struct profconv_sink *sink)
{
    PC_ENCODER(encoder);
    PC_TRY(begin_file(&encoder, session, from->samples, options, PC_RAW, sink));
    return pc_encode_functions(&encoder, encoder.order, from->samples->functions.count, sink);
}

struct profconv_error *pc_write_compact_samples(const struct profconv_session *session,
                                                const struct profconv_profile *from,
                                                const struct profconv_write_options *options,
                                                struct profconv_sink *sink)
{
    if (options->for_llvm >= FIRST_LLVM_WITHOUT_COMPACT)
        return pc_error(UNSUPPORTED,
                        "LLVM %" PRIu32 " no longer reads the format compbinary; "
                        "write extbinary with `write.use-md5`",
                        options->for_llvm);
    PC_ENCODER(encoder);
    PC_BUFFER(functions);
    size_t count = from->samples->functions.count;
    uint64_t start = pc_sink_position(sink);
    PC_TRY(begin_file(&encoder, session, from->samples, options, PC_COMPACT, sink));
    PC_TRY(pc_encode_functions(&encoder, encoder.order, count, &functions));
    uint64_t origin = pc_sink_position(sink) - start + sizeof(uint64_t);
    pc_put_u64(sink, origin + functions.used);
    pc_put_buffer(sink, &functions);
    pc_encode_offsets(&encoder, encoder.order, count, origin, sink);
    return NULL;
}
