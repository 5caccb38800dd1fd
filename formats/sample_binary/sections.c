/* The names of sections and their flags, and LLVM's listing of them. */
#include "sample_binary/sections.h"

#include "sample_binary/header.h"
#include "sample_binary/sample_binary.h"

enum { ANY_SECTION = 0 };

/* In the order of the listing. */
static const struct known_flag {
    uint64_t type, flag;
    const char *word;   /* NULL: not listed */
    uint64_t hidden_by; /* a flag that is listed in its place */
} known_flags[] = {
    {ANY_SECTION, PC_SECTION_COMPRESSED, "compressed", 0},
    {ANY_SECTION, PC_SECTION_FLAT, "flat", 0},
    {PC_SECTION_NAMES, PC_NAMES_FIXED_MD5, "fixlenmd5", 0},
    {PC_SECTION_NAMES, PC_NAMES_MD5, "md5", PC_NAMES_FIXED_MD5},
    {PC_SECTION_NAMES, PC_NAMES_UNIQUE_SUFFIX, "uniq", 0},
    {PC_SECTION_SUMMARY, PC_SUMMARY_PARTIAL, "partial", 0},
    {PC_SECTION_SUMMARY, PC_SUMMARY_CONTEXTS, "context", 0},
    {PC_SECTION_SUMMARY, PC_SUMMARY_PRE_INLINED, "preInlined", 0},
    {PC_SECTION_SUMMARY, PC_SUMMARY_FLOW_SENSITIVE, "fs-discriminator", 0},
    {PC_SECTION_SUMMARY, PC_SUMMARY_VTABLES, NULL, 0},
    {PC_SECTION_OFFSETS, PC_OFFSETS_ORDERED, "ordered", 0},
    {PC_SECTION_METADATA, PC_METADATA_CHECKSUMS, "probe", 0},
    {PC_SECTION_METADATA, PC_METADATA_ATTRIBUTES, "attr", 0},
};

const char *pc_section_name(uint64_t type)
{
    static const char *const names[] = {
        [PC_SECTION_SUMMARY] = "ProfileSummarySection",
        [PC_SECTION_NAMES] = "NameTableSection",
        [PC_SECTION_SYMBOL_LIST] = "ProfileSymbolListSection",
        [PC_SECTION_OFFSETS] = "FuncOffsetTableSection",
        [PC_SECTION_METADATA] = "FunctionMetadata",
        [PC_SECTION_CONTEXTS] = "CSNameTableSection",
        [PC_SECTION_FUNCTIONS] = "LBRProfileSection",
    };
    return type < PC_COUNT_OF(names) ? names[type] : NULL;
}

static bool has_flag(const struct pc_section_header *header, const struct known_flag *known)
{
    return (known->type == ANY_SECTION || known->type == header->type) &&
           header->flags & known->flag;
}

uint64_t pc_unknown_section_flags(const struct pc_section_header *header)
{
    uint64_t flags = header->flags;
    for (size_t i = 0; i < PC_COUNT_OF(known_flags); i++) {
        if (has_flag(header, &known_flags[i]))
            flags &= ~known_flags[i].flag;
    }
    return flags;
}

static void put_section(struct profconv_sink *sink, const struct pc_section_header *header)
{
    const char *name = header->type ? pc_section_name(header->type) : "InvalidSection";
    pc_printf(sink, "%s - Offset: %" PRIu64 ", Size: %" PRIu64 ", Flags: {",
              name ? name : "UnknownSection", header->offset, header->size);
    const char *separator = "";
    for (size_t i = 0; i < PC_COUNT_OF(known_flags); i++) {
        const struct known_flag *known = &known_flags[i];
        if (has_flag(header, known) && known->word && !(header->flags & known->hidden_by)) {
            pc_printf(sink, "%s%s", separator, known->word);
            separator = ",";
        }
    }
    pc_put_string(sink, "}\n");
}

struct profconv_error *pc_describe_extensible_samples(const struct profconv_session *session,
                                                      struct profconv_source *source,
                                                      struct profconv_sink *sink)
{
    struct pc_region file;
    PC_FREED struct pc_section_header *headers = NULL;
    size_t count = 0;
    PC_TRY(pc_region_of_source(source, &file));
    PC_TRY(pc_error_in_file(pc_read_section_table(session, file, &headers, &count),
                            profconv_source_name(source)));
    uint64_t total = 0;
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++) {
        put_section(sink, &headers[i]);
        total += headers[i].size;
        end = pc_max(end, headers[i].offset + headers[i].size);
    }
    pc_printf(sink,
              "Header Size: %" PRIu64 "\nTotal Sections Size: %" PRIu64 "\nFile Size: %" PRIu64
              "\n",
              count ? headers[0].offset : 0, total, end);
    return pc_sink_check(sink);
}
