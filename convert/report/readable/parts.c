#include "report/readable/parts.h"

#include "model/samples/samples.h"
#include "report/llvm/layout.h"
#include "support/io/compressing_sink.h"
#include "support/text/demangle.h"

#include <math.h>

static const struct pc_vocabulary vocabularies[] = {
    {
        .kind = PROFCONV_SAMPLES,
        .json_kind = "samples",
        .unit = "samples",
        .total_title = "Samples",
        .entry_title = "Entries",
        .site_title = "Line",
        .llvm_hot_titles = PC_LLVM_SAMPLE_TITLES,
        .has_lines = true,
    },
    {
        .kind = PROFCONV_COUNTERS,
        .json_kind = "counters",
        .unit = "counts",
        .total_title = "Counts",
        .entry_title = "First",
        .site_title = "Index",
        .llvm_hot_titles =
            " Total count (%)        Max count         First counter   Function name\n",
    },
    {.kind = PROFCONV_CODE_COUNTS, .json_kind = "code_counts", .unit = "counts"},
    {.kind = PROFCONV_CONTEXTUAL, .json_kind = "contextual", .unit = "counts"},
};

const struct pc_vocabulary *pc_vocabulary_of(enum profconv_kind kind)
{
    size_t row = 0;
    while (row + 1 < PC_COUNT_OF(vocabularies) && vocabularies[row].kind != kind)
        row++;
    return &vocabularies[row];
}

void pc_json_name(struct pc_json *json, struct profconv_name name)
{
    struct pc_text text = pc_text_of_name(name);
    PC_BUFFER(demangled);
    if (name.text)
        pc_put_demangled(&demangled, text);
    json->sink->failed |= demangled.failed;
    pc_json_text(json, "name", text);
    pc_json_text(json, "demangled", name.text ? pc_buffer_text(&demangled) : text);
    pc_json_id(json, "guid", name.guid);
}

void pc_json_hot_count(struct pc_json *json, uint64_t hot_count)
{
    if (hot_count == UINT64_MAX)
        pc_json_string(json, "hot_count", NULL);
    else
        pc_json_count(json, "hot_count", hot_count);
}

void pc_json_hotness(struct pc_json *json, const struct profconv_hotness *hotness, uint64_t whole)
{
    pc_json_name(json, hotness->name);
    pc_json_count(json, "total", hotness->total);
    pc_json_real(json, "share", pc_share(hotness->total, whole));
    pc_json_count(json, "max_count", hotness->max_count);
    pc_json_count(json, "entry_count", hotness->entry_count);
    pc_json_bool(json, "hot", hotness->is_hot);
}

void pc_cells_of_hotness(struct pc_text_table *table, const struct profconv_hotness *hotness,
                         uint64_t whole)
{
    pc_cell_share(table, pc_share(hotness->total, whole));
    pc_cell_style(table, hotness->is_hot ? PC_YELLOW : PC_PLAIN);
    pc_cell_count(table, hotness->total);
}

void pc_cell_points(struct pc_text_table *table, double points)
{
    if (fabs(points) < 0.005) {
        pc_cell_string(table, "0.00");
    } else {
        pc_cell_printf(table, "%+.2f", points);
        pc_cell_style(table, points > 0 ? PC_RED : PC_GREEN);
    }
}

void pc_json_file(struct pc_json *json, const struct profconv_profile *profile)
{
    pc_json_string(json, "file", profile->name);
    pc_json_string(json, "format", profile->format ? profile->format->name : NULL);
    pc_json_count(json, "bytes", profile->file_size);
}

void pc_add_file_fact(struct pc_text_table *facts, const struct profconv_profile *profile)
{
    if (profile->format)
        pc_add_fact(facts, "File", "%s (%s, %s)", profile->name, profile->format->name,
                    pc_byte_size(profile->file_size).text);
    else
        pc_add_fact(facts, "File", "%s", profile->name);
}

bool pc_compilers_read(const struct profconv_profile *profile)
{
    const struct profconv_format *format = profile->format;
    struct pc_text file = pc_text_of(profile->name);
    if (!format || pc_take_compression_suffix(&file) != PC_UNCOMPRESSED)
        return false;
    /* In these two, clang would take a GUID for a name. */
    if (strcmp(format->name, "text") == 0 || strcmp(format->name, "binary") == 0)
        return profile->samples && profile->samples->names.bare_guids == 0;
    return format->flags & PROFCONV_FORMAT_FOR_COMPILERS;
}
