/* Writing the extensible format. The table of sections comes first, and a pipe cannot seek back to
 * it, so sections are made in memory; only the names, the largest, go straight out. */
#include "encoding/losses.h"
#include "sample_binary/encode.h"
#include "sample_binary/sample_binary.h"
#include "support/base/workers.h"
#include "support/io/compression.h"
#include "support/text/canonical_name.h"

enum { MAX_SECTIONS = 9, FIRST_LLVM_WITHOUT_SUFFIX_FLAG_ON_MD5 = 19 };

struct section {
    struct pc_section_header header;
    struct profconv_sink content;
    bool is_streamed;
};

struct writer {
    struct pc_encoder encoder;
    const struct profconv_write_options *options;
    bool hashes_names, compresses;
    enum pc_name_encoding name_encoding;
    struct section sections[MAX_SECTIONS]; /* in the order of the file */
    size_t count;
    struct section *table[MAX_SECTIONS]; /* in the order in which they are read */
};

static void writer_deinit(struct writer *writer)
{
    for (size_t i = 0; i < writer->count; i++)
        pc_buffer_deinit(&writer->sections[i].content);
    pc_encoder_deinit(&writer->encoder);
}

static uint64_t flag_if(bool condition, uint64_t flag)
{
    return condition ? flag : 0;
}

static struct section *add_section(struct writer *writer, enum pc_section_type type, uint64_t flags)
{
    struct section *section = &writer->sections[writer->count];
    section->header.type = type;
    section->header.flags = flags | flag_if(writer->compresses, PC_SECTION_COMPRESSED);
    writer->table[writer->count++] = section;
    return section;
}

/* The section is listed before the last one of functions, though it lies after it. */
static void add_offsets(struct writer *writer, uint64_t flags, const uint32_t *order, size_t count)
{
    struct section *section = add_section(writer, PC_SECTION_OFFSETS, flags);
    pc_encode_offsets(&writer->encoder, order, count, 0, &section->content);
    size_t at = writer->count - 1;
    do {
        writer->table[at] = writer->table[at - 1];
    } while (writer->table[at--]->header.type != PC_SECTION_FUNCTIONS);
    writer->table[at] = section;
}

static void add_summary(struct writer *writer)
{
    const struct pc_samples *samples = writer->encoder.samples;
    uint64_t flags = flag_if(samples->is_partial, PC_SUMMARY_PARTIAL) |
                     flag_if(samples->has_contexts, PC_SUMMARY_CONTEXTS) |
                     flag_if(samples->is_flow_sensitive, PC_SUMMARY_FLOW_SENSITIVE) |
                     flag_if(samples->is_pre_inlined, PC_SUMMARY_PRE_INLINED) |
                     flag_if(writer->encoder.has_vtables, PC_SUMMARY_VTABLES);
    pc_encode_summary(&writer->encoder, &add_section(writer, PC_SECTION_SUMMARY, flags)->content);
}

static bool has_unique_suffix(const struct pc_encoder *encoder)
{
    const struct pc_names *names = &encoder->samples->names;
    if (encoder->survey.guid_count && encoder->samples->guids_have_unique_suffixes)
        return true;
    for (pc_name name = 0; name < pc_names_count(names); name++) {
        if (pc_survey_roles(&encoder->survey, name) &&
            pc_has_unique_suffix(pc_name_text(names, name)))
            return true;
    }
    return false;
}

/* Without the flag, clang drops .__uniq.N from a name before it hashes it, and finds no static
 * function. Later releases of LLVM leave it off all the same. */
static bool flags_suffixes_of_hashes(const struct writer *writer)
{
    return !writer->encoder.session->options.match_llvm ||
           pc_is_for_llvm_before(writer->options, FIRST_LLVM_WITHOUT_SUFFIX_FLAG_ON_MD5);
}

/* LLVM turns the GUIDs of an input into decimal names, which match no function. */
static bool needs_md5(const struct pc_encoder *encoder)
{
    return encoder->survey.guid_count && !encoder->session->options.match_llvm;
}

static uint64_t size_of_texts(const struct pc_encoder *encoder)
{
    uint64_t size = 1;
    for (size_t count = encoder->table.count; count >= 0x80; count >>= 7)
        size++;
    for (size_t i = 0; i < encoder->table.count; i++)
        size += pc_name_text(&encoder->samples->names, encoder->table.items[i]).length + 1;
    return size;
}

static struct profconv_error *add_names(struct writer *writer)
{
    const struct pc_encoder *encoder = &writer->encoder;
    bool is_md5 = writer->hashes_names || needs_md5(encoder);
    if (is_md5 && !writer->hashes_names && encoder->survey.text_count)
        pc_warn(encoder->session,
                "%zu names were written as GUIDs, since %zu functions are known by no more; "
                "the text format keeps both",
                encoder->survey.text_count, encoder->survey.guid_count);
    writer->name_encoding = is_md5 ? PC_NAMES_AS_U64 : PC_NAMES_AS_TEXT;
    PC_TRY(pc_prepare_names(encoder, writer->name_encoding, "extbinary"));

    bool flags_suffix = !is_md5 || flags_suffixes_of_hashes(writer);
    uint64_t flags = flag_if(is_md5, PC_NAMES_MD5 | PC_NAMES_FIXED_MD5) |
                     flag_if(flags_suffix && has_unique_suffix(encoder), PC_NAMES_UNIQUE_SUFFIX);
    struct section *section = add_section(writer, PC_SECTION_NAMES, flags);
    section->is_streamed = !is_md5 && !writer->compresses && !encoder->survey.guid_count;
    if (section->is_streamed)
        section->header.size = size_of_texts(encoder);
    else
        PC_TRY(pc_encode_names(encoder, writer->name_encoding, &section->content));
    return NULL;
}

/* *ret, to be freed, holds the indexes of the functions in the order of their contexts. */
static struct profconv_error *order_by_context(const struct pc_samples *samples, uint32_t **ret)
{
    PC_FREED uint32_t *ranks = NULL;
    PC_TRY(pc_contexts_rank(&samples->contexts, &samples->names, &ranks));
    PC_TRY(pc_new(ret, samples->contexts.count + 1));
    uint32_t *order = *ret;
    for (uint32_t i = 0; i < samples->functions.count; i++)
        order[ranks[samples->functions.items[i].key]] = i + 1;
    for (size_t rank = 0, count = 0; rank <= samples->contexts.count; rank++) {
        if (order[rank])
            order[count++] = order[rank] - 1;
    }
    return NULL;
}

/* `location` is that of the call from the context's leaf. */
static void put_frames(const struct pc_encoder *encoder, struct profconv_sink *out,
                       pc_context context, struct profconv_location location)
{
    const struct pc_context_key *key = &pc_context_node(&encoder->samples->contexts, context)->key;
    if (key->caller)
        put_frames(encoder, out, key->caller, key->call_site);
    pc_put_uleb(out, encoder->name_indexes[key->name]);
    pc_put_uleb(out, location.line);
    pc_put_uleb(out, location.discriminator);
}

static void add_contexts(struct writer *writer, const uint32_t *order, size_t count)
{
    struct pc_encoder *encoder = &writer->encoder;
    struct profconv_sink *out = &add_section(writer, PC_SECTION_CONTEXTS, 0)->content;
    pc_put_uleb(out, count);
    for (uint32_t i = 0; i < count; i++) {
        pc_context context = encoder->samples->functions.items[order[i]].key;
        pc_put_uleb(out, pc_context_node(&encoder->samples->contexts, context)->depth);
        put_frames(encoder, out, context, (struct profconv_location){0});
        encoder->keys[order[i]] = i;
    }
}

static struct profconv_error *add_symbol_list(struct writer *writer)
{
    const struct pc_names *symbols = &writer->encoder.samples->symbol_list;
    PC_FREED pc_name *order = NULL;
    if (writer->hashes_names && pc_names_count(symbols))
        pc_warn(
            writer->encoder.session,
            "the symbol list holds %zu plain names, since compilers read no hashed one; to keep "
            "them out of the file, add `transform.drop_symbol_list`",
            pc_names_count(symbols));
    PC_TRY(pc_names_sorted(writer->encoder.session, symbols, &order));
    struct profconv_sink *out = &add_section(writer, PC_SECTION_SYMBOL_LIST, 0)->content;
    for (size_t i = 0; i < pc_names_count(symbols); i++) {
        struct pc_text text = pc_name_text(symbols, order[i]);
        if (strlen(text.bytes) != text.length)
            return pc_error(UNSUPPORTED,
                            "the symbol that begins '%.*s' holds a NUL byte; "
                            "take it off the symbol list",
                            PC_QUOTE(text));
        pc_put(out, text.bytes, text.length + 1);
    }
    return NULL;
}

static struct profconv_error *add_default_layout(struct writer *writer)
{
    const struct pc_encoder *encoder = &writer->encoder;
    size_t count = encoder->samples->functions.count;
    PC_FREED uint32_t *by_context = NULL;
    if (encoder->samples->has_contexts)
        PC_TRY(order_by_context(encoder->samples, &by_context));
    add_contexts(writer, by_context, by_context ? count : 0);
    PC_TRY(pc_encode_functions(encoder, encoder->order, count,
                               &add_section(writer, PC_SECTION_FUNCTIONS, 0)->content));
    PC_TRY(add_symbol_list(writer));
    add_offsets(writer, flag_if(by_context, PC_OFFSETS_ORDERED),
                by_context ? by_context : encoder->order, count);
    return NULL;
}

/* Functions without inlinees lie apart, so that a ThinLTO back end can skip them. */
static struct profconv_error *add_split_layout(struct writer *writer)
{
    const struct pc_encoder *encoder = &writer->encoder;
    const struct pc_top_levels *functions = &encoder->samples->functions;
    PC_FREED uint32_t *order = NULL;
    PC_TRY(pc_new(&order, functions->count));
    for (int is_flat = 0; is_flat <= 1; is_flat++) {
        size_t count = 0;
        for (size_t i = 0; i < functions->count; i++) {
            if ((functions->items[encoder->order[i]].function.inlinee_count == 0) == is_flat)
                order[count++] = encoder->order[i];
        }
        uint64_t flags = flag_if(is_flat, PC_SECTION_FLAT);
        PC_TRY(pc_encode_functions(encoder, order, count,
                                   &add_section(writer, PC_SECTION_FUNCTIONS, flags)->content));
        add_offsets(writer, flags, order, count);
    }
    return add_symbol_list(writer);
}

/* LLVM drops the attributes of a profile that has no contexts and is not pre-inlined. */
static bool keeps_attributes(const struct pc_encoder *encoder)
{
    return encoder->samples->has_contexts || encoder->samples->is_pre_inlined ||
           (!encoder->session->options.match_llvm &&
            encoder->survey.features & (PC_FEATURE_ATTRIBUTES | PC_FEATURE_INLINEE_ATTRIBUTES));
}

static struct profconv_error *add_metadata(struct writer *writer)
{
    const struct pc_encoder *encoder = &writer->encoder;
    uint64_t flags = flag_if(encoder->samples->is_probe_based, PC_METADATA_CHECKSUMS) |
                     flag_if(keeps_attributes(encoder), PC_METADATA_ATTRIBUTES);
    unsigned lost = 0;
    if (!(flags & PC_METADATA_CHECKSUMS))
        lost |= PC_FEATURE_CHECKSUMS | PC_FEATURE_INLINEE_CHECKSUMS;
    if (!(flags & PC_METADATA_ATTRIBUTES))
        lost |= PC_FEATURE_ATTRIBUTES | PC_FEATURE_INLINEE_ATTRIBUTES;
    if (encoder->samples->has_contexts)
        lost |= PC_FEATURE_INLINEE_CHECKSUMS | PC_FEATURE_INLINEE_ATTRIBUTES;
    PC_TRY(pc_survey_warn(&encoder->survey, encoder->session, writer->options, "extbinary", lost));

    struct section *section = add_section(writer, PC_SECTION_METADATA, flags);
    return flags ? pc_encode_metadata(encoder, flags, &section->content) : NULL;
}

/* Only this format says whether discriminators are flow-sensitive, and a compiler that is not told
 * misapplies them. LLVM does not look at them. It comes after the functions, which show it. */
static void mark_flow_sensitivity(struct writer *writer)
{
    const struct pc_encoder *encoder = &writer->encoder;
    if (encoder->has_wide_discriminators && !encoder->samples->flow_sensitivity_is_known &&
        !encoder->samples->is_probe_based && !encoder->session->options.match_llvm)
        writer->sections[0].header.flags |= PC_SUMMARY_FLOW_SENSITIVE;
}

static struct profconv_error *compress_section(void *data, unsigned worker, size_t item)
{
    (void)worker;
    struct profconv_sink *content = &((struct writer *)data)->sections[item].content;
    PC_TRY(pc_sink_check(content));
    size_t plain_size = content->used;
    if (plain_size == 0)
        return NULL;
    PC_BUFFER(packed);
    PC_TRY(pc_put_zlib(&packed, pc_buffer_text(content)));
    content->used = 0;
    pc_put_uleb(content, plain_size);
    pc_put_uleb(content, packed.used);
    pc_put_buffer(content, &packed);
    return NULL;
}

static struct profconv_error *put_file(struct writer *writer, struct profconv_sink *sink)
{
    PC_BUFFER(preamble);
    pc_encode_magic(&preamble, PC_EXTENSIBLE);
    pc_put_u64(&preamble, writer->count);
    uint64_t offset = preamble.used + writer->count * sizeof(struct pc_section_header);
    for (struct section *section = writer->sections; section < writer->sections + writer->count;
         section++) {
        PC_TRY(pc_sink_check(&section->content));
        section->header.offset = offset;
        if (!section->is_streamed)
            section->header.size = section->content.used;
        offset += section->header.size;
    }
    pc_put_buffer(sink, &preamble);
    for (size_t i = 0; i < writer->count; i++)
        pc_put(sink, &writer->table[i]->header, sizeof(struct pc_section_header));
    for (size_t i = 0; i < writer->count; i++) {
        if (writer->sections[i].is_streamed)
            PC_TRY(pc_encode_names(&writer->encoder, writer->name_encoding, sink));
        else
            pc_put_buffer(sink, &writer->sections[i].content);
    }
    return NULL;
}

struct profconv_error *pc_write_extensible_samples(const struct profconv_session *session,
                                                   const struct profconv_profile *from,
                                                   const struct profconv_write_options *options,
                                                   struct profconv_sink *sink)
{
    bool is_split = profconv_setting_flag(options, "split-layout");
    if (is_split && from->samples->has_contexts)
        return pc_error(UNSUPPORTED, "the split layout has no room for calling contexts; leave out "
                                     "`write.split-layout`, or nest them with `transform.layout`");
    PC_CLEANUP(writer_deinit) struct writer writer = {
        .options = options,
        .hashes_names = profconv_setting_flag(options, "use-md5"),
        .compresses = profconv_setting_flag(options, "compress-all-sections"),
    };
    PC_TRY(pc_encoder_init(&writer.encoder, session, from->samples, options,
                           pc_keeps_vtables(session, options)));
    add_summary(&writer);
    PC_TRY(add_names(&writer));
    PC_TRY(is_split ? add_split_layout(&writer) : add_default_layout(&writer));
    PC_TRY(add_metadata(&writer));
    if (from->samples->is_estimate)
        add_section(&writer, PC_SECTION_ESTIMATE, 0)->header.flags = 0;
    mark_flow_sensitivity(&writer);
    if (writer.compresses)
        PC_TRY(pc_for_each(session, writer.count, compress_section, &writer));
    return put_file(&writer, sink);
}
