/* Printing YAML in LLVM's layout. The caller writes indentation, dashes and line ends. */
#ifndef PC_YAML_WRITER_H
#define PC_YAML_WRITER_H

#include "support/base/names.h"
#include "support/io/sink.h"

/* "Key:" and the blanks up to its value. Returns the columns that they take. */
size_t pc_yaml_put_key(struct profconv_sink *sink, const char *key);

/* A whole line, "Key: 12", after `indent` blanks. */
void pc_yaml_put_number_line(struct profconv_sink *sink, size_t indent, const char *key,
                             uint64_t value);

/* A value outside brackets, in quotes where it could be taken for anything but text. */
void pc_yaml_put_text(struct profconv_sink *sink, struct pc_text text);

/* Prints a function's name so that pc_yaml_read_function gets it back, inside brackets too. Returns
 * false, having printed nothing, where there is no name or only the GUID would read back. */
bool pc_yaml_put_name(struct profconv_sink *sink, const struct pc_names *names, pc_name name);

/* A [ list ] or { mapping } that goes on under its first item past `wrap` columns. */
struct pc_yaml_flow {
    struct profconv_sink *sink;
    uint64_t line_start; /* as a position of the sink */
    size_t indent, wrap;
    char closing;
    bool has_items;
};

/* `bracket` is '[' or '{', and `column` the characters before it on its line. */
struct pc_yaml_flow pc_yaml_flow_open(struct profconv_sink *sink, char bracket, size_t column,
                                      size_t wrap);
void pc_yaml_flow_wrap(struct pc_yaml_flow *flow);

/* Call it before printing each item. */
static inline void pc_yaml_flow_next(struct pc_yaml_flow *flow)
{
    if (flow->has_items)
        pc_put_string(flow->sink, ", ");
    flow->has_items = true;
    if (pc_sink_position(flow->sink) - flow->line_start > flow->wrap)
        pc_yaml_flow_wrap(flow);
}

/* Ends the line too. */
void pc_yaml_flow_close(const struct pc_yaml_flow *flow);

#endif
