/* What unwinding and symbolizing may ask of a binary. Addresses are link-time addresses.
 * Every call is safe on several threads at once, and what it lends lasts as long as the binary. */
#ifndef PC_BINARY_BINARY_H
#define PC_BINARY_BINARY_H

#include "support/base/session.h"
#include "support/base/text.h"
#include "support/io/cursor.h"
#include "support/text/canonical_name.h"

#include <profconv/binary.h>
#include <profconv/recording.h>
#include <profconv/trace.h>

PC_DEFINE_OWNER(binary, struct profconv_binary, profconv_binary_close);

/* Finding files */

/* Opens the file that a trace names: beside the trace (whose path may be NULL), at its recorded
 * path, or by build ID in perf's cache. A file with another build ID is passed over. */
struct profconv_error *pc_binary_open_mapped(const struct profconv_session *session,
                                             const struct profconv_mapped_file *file,
                                             const char *trace_path,
                                             const struct profconv_binary_options *options,
                                             struct profconv_binary **ret);

/* Whether that is its build ID, as perf records one. */
bool pc_binary_has_build_id(const struct profconv_binary *binary, const uint8_t *id, size_t size);

/* Layout */

struct pc_segment {
    uint64_t address, offset, file_size, memory_size; /* as in the program header */
    bool executable;
};

struct pc_layout {
    const struct pc_segment *segments; /* the loadable ones */
    size_t segment_count;
    uint64_t preferred_base; /* the first executable segment, rounded down to 4096 */
    uint64_t loadable_base;  /* the first segment whose rounded address is not 0 */
    bool is_position_independent;
    bool has_debug_info;    /* in itself or in a debug file */
    bool is_flow_sensitive; /* its discriminators are */
    bool uses_probes;       /* it has them, and the options do not ignore them */
};

const struct pc_layout *pc_binary_layout(const struct profconv_binary *binary);

/* What address counts have subtracted from link-time addresses. */
static inline uint64_t pc_address_base(const struct profconv_binary *binary,
                                       const struct profconv_recording_options *options)
{
    const struct pc_layout *layout = pc_binary_layout(binary);
    if (options->absolute_addresses)
        return 0;
    return options->offsets_from_first_segment ? layout->loadable_base : layout->preferred_base;
}

/* The content of a section of the binary, or else of its debug file. Empty where there is none. */
struct profconv_error *pc_binary_section(const struct profconv_binary *binary, const char *name,
                                         struct pc_cursor *ret);

struct pc_symbol {
    uint64_t address, size;
    struct pc_text name;
    uint32_t index; /* in the file's table */
    bool is_function;
};

/* The defined symbols, by address. */
const struct pc_symbol *pc_binary_symbols(const struct profconv_binary *binary, size_t *ret_count);

/* The index of the first of them at or above `address`. */
size_t pc_symbols_from(const struct pc_symbol *symbols, size_t count, uint64_t address);

/* A symbol's name without the suffixes that mark the parts and clones of a function. */
struct pc_text pc_symbol_function_name(struct pc_text name);

/* Instructions */

enum pc_instruction_class {
    PC_PLAIN,
    PC_CONDITIONAL_JUMP,
    PC_INDIRECT_JUMP,
    PC_DIRECT_JUMP, /* from here on, execution never simply runs on to the next instruction */
    PC_CALL,
    PC_RETURN,
};

struct pc_instruction {
    uint64_t address;
    int32_t displacement; /* from `address` to a direct branch's target */
    uint8_t size;
    uint8_t class; /* an enum pc_instruction_class */
    bool is_direct;
};

/* The instructions from one symbol to the next, decoded on first use. Bytes that do not decode
 * leave a gap. */
struct pc_code {
    uint64_t start, end;
    const struct pc_instruction *instructions;
    size_t count;
};

/* Refuses a debug file, which has the layout of the code but not its bytes. */
struct profconv_error *pc_binary_require_code(const struct profconv_binary *binary);

/* The code that holds `address`, or else the first after it. NULL past the last. */
struct profconv_error *pc_binary_code_from(const struct profconv_binary *binary, uint64_t address,
                                           const struct pc_code **ret);

/* The instruction that starts exactly there. NULL for an external address. */
struct profconv_error *pc_binary_instruction_at(const struct profconv_binary *binary,
                                                uint64_t address,
                                                const struct pc_instruction **ret);

/* The last instruction that starts below `address`, or NULL. */
struct profconv_error *pc_binary_instruction_before(const struct profconv_binary *binary,
                                                    uint64_t address,
                                                    const struct pc_instruction **ret);

/* Functions */

/* A name and all code that goes by it. */
struct pc_binary_function {
    struct pc_text name;
    const struct pc_function_range *const *ranges;
    size_t range_count;
    bool is_from_symbols; /* DWARF does not have it */
    bool is_mismatched;   /* a symbol in it has another name */
};

struct pc_function_range {
    uint64_t start, end;
    const struct pc_binary_function *function;
    bool is_entry; /* a branch to `start` is a call */
};

/* NULL where no function is. */
struct profconv_error *pc_binary_range_at(const struct profconv_binary *binary, uint64_t address,
                                          const struct pc_function_range **ret);

const struct pc_binary_function *const *pc_binary_functions(const struct profconv_binary *binary,
                                                            size_t *ret_count);

/* Inline frames */

struct pc_position {
    uint32_t line_offset; /* from the function's first line, wrapping at 32 bits */
    uint32_t column;
    uint32_t discriminator; /* as DWARF has it */
};

/* A function's own code, or one inlined copy of a function. */
struct pc_scope {
    const struct pc_scope *caller; /* NULL: not inlined */
    struct pc_position call_site;  /* in `caller` */
    struct pc_text name;
    uint32_t depth;                /* 1 without a caller */
    bool has_plain_discriminators; /* its unit is not from LLVM */
};

/* Addresses that all have the same frames. */
struct pc_span {
    uint64_t start, end;
    const struct pc_scope *scope; /* the innermost; NULL: there are no frames */
    struct pc_position position;
};

/* The span around `address`. Keep it while walking instructions, until they pass its end. */
struct profconv_error *pc_binary_span_at(const struct profconv_binary *binary, uint64_t address,
                                         struct pc_span *ret);

/* The source file of the innermost frame, with or without its folders. Empty where unknown. */
struct profconv_error *pc_binary_file_at(const struct profconv_binary *binary, uint64_t address,
                                         struct pc_text *ret);

struct pc_discriminator {
    uint32_t base;
    uint32_t factor; /* by which the code was duplicated; at least 1 */
};

struct pc_discriminator pc_decode_discriminator(const struct profconv_session *session,
                                                const struct profconv_binary *binary,
                                                const struct pc_scope *scope, uint32_t raw);

/* The pseudo probe that a discriminator stands for, in a binary that has probes. */
uint32_t pc_probe_index(uint32_t raw);

/* Hands `visit` every function name that the symbols and the debug information know, inlined ones
 * too, in no order and with repeats. */
struct profconv_error *
pc_binary_visit_names(const struct profconv_session *session, const struct profconv_binary *binary,
                      struct profconv_error *(*visit)(void *data, struct pc_text name), void *data);

#endif
