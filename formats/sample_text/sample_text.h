/* LLVM's text format for sample profiles:
 *
 *   main:5000:1                       name, total and head count; or [main:3 @ work]:900:40
 *    4.2: 300 alpha:200 beta:100      a location, its count and its call targets
 *    4.2: vtables _ZTV1A:300
 *    7: inlinee:90                    whose own lines are indented further
 *     1: 90
 *    !CFGChecksum: 1234
 *    !Attributes: 2
 *
 * A line without indentation starts a function that needs nothing before it, so the text is cut
 * there into chunks that all workers parse. The writer refuses names that would not read back. */
#ifndef PC_SAMPLE_TEXT_H
#define PC_SAMPLE_TEXT_H

#include "model/samples/function_sum.h"
#include "support/io/lines.h"

#define PC_TEXT_VTABLES "vtables "
#define PC_TEXT_CHECKSUM "!CFGChecksum:"
#define PC_TEXT_ATTRIBUTES "!Attributes:"
#define PC_TEXT_FLAT "!Flat"

struct pc_text_header {
    struct pc_text name; /* of a context, without its brackets */
    bool is_context;
    uint64_t total, head;
};

/* Takes a line without trailing blanks. */
bool pc_parse_text_header(struct pc_text line, struct pc_text_header *ret);

/* Takes "name:count", where the name ends at the first ":count" before a blank or the end. */
bool pc_take_text_target(struct pc_text *text, struct pc_text *ret_name, uint64_t *ret_count);

/* Whether what follows a location's colon is a count, and not an inlinee's name. */
bool pc_starts_with_count(struct pc_text text);

struct pc_parsed_function {
    struct pc_text_header header;
    uint64_t line_number;
    bool has_checksum; /* itself, or in an inlinee */
    pc_context key;    /* left to the caller */
    struct profconv_function function;
};

/* Parses chunks of whole functions, with no regard to other chunks. Zeroed it is ready. */
struct pc_text_parser {
    /* Of the last chunk. Below the top level a name is an index of `names`, and the arrays are in
     * the order of the text. */
    PC_VECTOR(struct pc_parsed_function) functions;
    PC_VECTOR(struct pc_spelling) names;
    /* Of all chunks. */
    bool has_inlining_advice;

    struct pc_arena *arena;
    /* Stacks that hold the entries of the open functions, the innermost last. */
    PC_VECTOR(struct pc_open_function) open;
    PC_VECTOR(struct pc_line) lines;
    PC_VECTOR(struct pc_call_target) targets, vtables;
    PC_VECTOR(struct profconv_function) inlinees;
};

void pc_text_parser_deinit(struct pc_text_parser *parser);

struct profconv_error *pc_text_parse(struct pc_text_parser *parser, const struct pc_chunk *chunk,
                                     const char *file, struct pc_arena *arena);

struct profconv_error *pc_read_sample_text(const struct profconv_session *session,
                                           struct profconv_source *source,
                                           const struct profconv_read_options *options,
                                           struct profconv_profile *into);

struct profconv_error *pc_write_sample_text(const struct profconv_session *session,
                                            const struct profconv_profile *from,
                                            const struct profconv_write_options *options,
                                            struct profconv_sink *sink);

#endif
