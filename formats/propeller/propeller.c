/* The two files of a code layout: clusters of blocks for clang's -fbasic-block-sections=list=, and
 * an order of symbols for the linker's --symbol-ordering-file. They must agree on which functions
 * are split, since the order names the parts that the clusters leave over. */
#include "model/code_layout/code_layout.h"
#include "registry.h"
#include "support/base/names.h"
#include "support/io/sink.h"

/* Older releases pass over a file of version 1 in silence. */
enum { FIRST_LLVM_WITH_VERSION_1 = 18 };

static bool is_version_1(const struct pc_code_layout *layout,
                         const struct profconv_write_options *options)
{
    uint32_t release = options->for_llvm ? options->for_llvm : layout->for_llvm;
    return !release || release >= FIRST_LLVM_WITH_VERSION_1;
}

/* Neither file has a way to quote. */
static bool can_be_written(const char *name, const char *separators)
{
    struct pc_text text = pc_text_of(name);
    for (size_t i = 0; i < text.length; i++) {
        if ((unsigned char)name[i] < ' ' || strchr(separators, name[i]))
            return false;
    }
    return text.length && !strchr("#!", name[0]) && pc_text_trim(text).length == text.length;
}

/* Version 0 has no modules. */
static bool has_cluster(const struct profconv_ordered_function *function, bool version_1)
{
    for (size_t i = 0; i < function->name_count; i++) {
        if (!can_be_written(function->names[i], version_1 ? " " : " /"))
            return false;
    }
    return function->block_count &&
           (!function->module || (version_1 && can_be_written(function->module, " ")));
}

static void put_cluster(struct profconv_sink *sink,
                        const struct profconv_ordered_function *function, bool version_1)
{
    if (function->module)
        pc_printf(sink, "m %s\n", function->module);
    pc_put_string(sink, version_1 ? "f " : "!");
    for (size_t i = 0; i < function->name_count; i++) {
        if (i)
            pc_put_char(sink, version_1 ? ' ' : '/');
        pc_put_string(sink, function->names[i]);
    }
    pc_put_string(sink, version_1 ? "\nc" : "\n!!");
    for (size_t i = 0; i < function->block_count; i++) {
        pc_put_decimal(sink, function->blocks[i]);
        pc_put_char(sink, i + 1 < function->block_count ? ' ' : '\n');
    }
}

static struct profconv_error *write_clusters(const struct profconv_session *session,
                                             const struct profconv_profile *from,
                                             const struct profconv_write_options *options,
                                             struct profconv_sink *sink)
{
    const struct pc_code_layout *layout = from->code_layout;
    if (layout->lack_of_blocks)
        return pc_error_copy(layout->lack_of_blocks);
    bool version_1 = is_version_1(layout, options);
    size_t written = 0;
    size_t left_out = layout->namesake_count;
    for (size_t i = 0; i < layout->functions.count; i++) {
        bool is_written = has_cluster(&layout->functions.items[i], version_1);
        written += is_written;
        left_out += !is_written && layout->functions.items[i].block_count;
    }
    if (written == 0)
        PC_TRY(pc_unless_forced(
            session, pc_error(EMPTY, "the cluster file can name no function that "
                                     "ran; build with -funique-internal-linkage-names")));
    else if (left_out)
        pc_warn(session,
                "functions that keep their layout, since the cluster file cannot name them alone: "
                "%zu; build with -funique-internal-linkage-names",
                left_out);
    if (version_1)
        pc_put_string(sink, "v1\n");
    for (size_t i = 0; i < layout->functions.count; i++) {
        if (has_cluster(&layout->functions.items[i], version_1))
            put_cluster(sink, &layout->functions.items[i], version_1);
    }
    return NULL;
}

/* A name stands for every symbol so named, and the linker warns of a repeat. */
static struct profconv_error *put_symbol(struct profconv_sink *sink, struct pc_names *listed,
                                         const char *name, const char *suffix)
{
    PC_BUFFER(symbol);
    pc_printf(&symbol, "%s%s", name, suffix);
    PC_TRY(pc_sink_check(&symbol));
    size_t count = pc_names_count(listed);
    pc_name id = 0;
    PC_TRY(pc_names_intern(listed, pc_buffer_text(&symbol), &id));
    if (pc_names_count(listed) > count)
        pc_printf(sink, "%s%s\n", name, suffix);
    return NULL;
}

static struct profconv_error *write_order(const struct profconv_session *session,
                                          const struct profconv_profile *from,
                                          const struct profconv_write_options *options,
                                          struct profconv_sink *sink)
{
    const struct pc_code_layout *layout = from->code_layout;
    const struct profconv_ordered_function *functions = layout->functions.items;
    const struct profconv_error *lack = layout->lack_of_blocks;
    if (lack && profconv_error_code(lack) != PROFCONV_ERROR_EMPTY)
        pc_warn(session, "only whole functions are ordered: %s", profconv_error_message(lack));
    PC_CLEANUP(pc_names_deinit) struct pc_names listed = {0};
    size_t left_out = 0;
    for (size_t i = 0; i < layout->functions.count; i++) {
        if (can_be_written(functions[i].names[0], ""))
            PC_TRY(put_symbol(sink, &listed, functions[i].names[0], ""));
        else
            left_out++;
    }
    if (left_out)
        pc_warn(session, "functions left out, since a line cannot hold their names: %zu", left_out);
    for (size_t i = 0; i < layout->functions.count; i++) {
        if (functions[i].has_cold_part && has_cluster(&functions[i], is_version_1(layout, options)))
            PC_TRY(put_symbol(sink, &listed, functions[i].names[0], ".cold"));
    }
    return NULL;
}

const struct profconv_format pc_format_propeller = {
    .size = sizeof(struct profconv_format),
    .name = "propeller",
    .description = "the order of blocks, for clang -fbasic-block-sections=list=",
    .kinds = PROFCONV_CODE_LAYOUT,
    .flags = PROFCONV_FORMAT_TEXT | PROFCONV_FORMAT_FOR_COMPILERS,
    .write = write_clusters,
};

const struct profconv_format pc_format_symbol_order = {
    .size = sizeof(struct profconv_format),
    .name = "symbol-order",
    .description = "the order of functions, for the linker's --symbol-ordering-file",
    .kinds = PROFCONV_CODE_LAYOUT,
    .flags = PROFCONV_FORMAT_TEXT,
    .write = write_order,
};
