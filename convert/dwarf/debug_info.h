/* Debug information: the subprograms of a binary, and the inline frames and lines of an address.
 *
 * The units are listed and scanned for subprograms at the start, on all workers. A unit's line
 * table and a subprogram's inlined calls are read when an address in them is first asked for, and
 * kept as spans. libdw reads entries and attributes, from an ELF image that is put together in
 * memory (see debug_source.h). This folder does only what libdw offers no way to do: passing
 * quickly over entries, keeping line sequences apart, and joining a skeleton to a split unit of our
 * choosing. Every call is safe on several threads at once, and what it lends lasts until the
 * information is closed. */
#ifndef PC_DWARF_DEBUG_INFO_H
#define PC_DWARF_DEBUG_INFO_H

#include "dwarf/source_path.h"
#include "object/object.h"

struct pc_debug_info;
struct pc_unit;

/* What it points to must outlive the information. */
struct pc_debug_input {
    const struct profconv_session *session;
    const struct pc_object *binary;
    const struct pc_object *file; /* the binary or its debug file; NULL: read nothing */
    const pc_symbols *symbols;
    const char *package_path; /* NULL: look for one */
    bool has_probes;          /* so lines are not needed for a profile */
    bool symbols_stand_in;    /* for subprograms, so a split unit may be missing */
};

/* A file without DWARF gives information that describes nothing. */
struct profconv_error *pc_debug_info_open(const struct pc_debug_input *input,
                                          struct pc_debug_info **ret);
void pc_debug_info_close(struct pc_debug_info *info);

bool pc_debug_info_describes_code(const struct pc_debug_info *info);

/* The release of GCC that built the program, or 0 for another compiler. */
uint32_t pc_debug_info_gcc_release(const struct pc_debug_info *info);

/* Fails if the unit of that address could not be read. */
struct profconv_error *pc_debug_info_check(const struct pc_debug_info *info, uint64_t address);

/* The source file of the unit of that address, as the compiler was given it. *ret is left as it is
 * where there is no unit. */
struct profconv_error *pc_debug_info_unit_name(const struct pc_debug_info *info, uint64_t address,
                                               struct pc_text *ret);

/* Subprograms */

struct pc_subprogram_range {
    uint64_t start, end;
    uint64_t first_start; /* of the subprogram's first range */
    struct pc_text name;
    bool has_linkage_name;
    uint64_t entry_offset;
    struct pc_lazy spans;
};

/* Unit by unit, and in each by start. */
struct profconv_error *pc_debug_info_visit_ranges(
    const struct pc_debug_info *info,
    struct profconv_error *(*visit)(void *data, const struct pc_subprogram_range *range),
    void *data);

typedef struct profconv_error *pc_name_fn(void *data, struct pc_text name);

/* The names of all subprograms and inlined calls, in no order and with repeats. */
struct profconv_error *pc_debug_info_visit_names(const struct profconv_session *session,
                                                 const struct pc_debug_info *info,
                                                 pc_name_fn *visit, void *data);

/* Inline frames */

struct pc_position {
    uint32_t line_offset; /* from the function's first line, wrapping at 32 bits */
    uint32_t column;
    uint32_t discriminator; /* as DWARF has it */
};

/* The compiler looks a line up in a profile by 16 bits of its offset. */
static inline uint32_t pc_profile_line(struct pc_position position)
{
    return position.line_offset & UINT16_MAX;
}

/* A function's own code, or one inlined copy of a function. */
struct pc_scope {
    const struct pc_scope *caller; /* NULL: not inlined */
    struct pc_position call_site;  /* in `caller` */
    uint32_t call_file;            /* an index in the line table */
    struct pc_text name;
    uint32_t first_line;           /* of the function */
    uint32_t depth;                /* 1 without a caller */
    bool has_plain_discriminators; /* its unit is not from LLVM */
};

/* Addresses that all have the same frames. */
struct pc_span {
    uint64_t start, end;
    const struct pc_scope *scope; /* the innermost; NULL: there are no frames */
    struct pc_position position;
};

struct profconv_error *pc_debug_info_span_at(const struct pc_debug_info *info, uint64_t address,
                                             struct pc_span *ret);

/* Single addresses */

/* One that is not known, or not yet, has only its first two members set. */
struct pc_source_location {
    const struct pc_debug_info *info; /* NULL: it is in no binary */
    uint64_t address;
    const struct pc_scope *scope; /* these two as in a span */
    struct pc_position position;
    uint32_t file, line;        /* of its row in the line table */
    const struct pc_unit *unit; /* NULL: it has no row */
};

/* Completes many locations at once, on all workers. Those in units that cannot be read stay
 * unknown, and *ret_fault, to be destroyed, is NULL or tells of the first such. */
struct profconv_error *pc_locate_code(const struct profconv_session *session,
                                      struct pc_source_location *locations, size_t count,
                                      struct profconv_error **ret_fault);

/* Completes one, in a function whose spans are needed anyway. */
struct profconv_error *pc_locate_by_spans(struct pc_source_location *location);

/* The source file of the innermost frame, with or without its folders. Empty where unknown. */
struct pc_text pc_file_of_location(const struct pc_source_location *location);

/* A frame as people look it up: by its file, and a line of that. What is not known is empty or 0.
 */
struct pc_source_frame {
    struct pc_text function;
    struct pc_source_path file;
    uint32_t line, first_line;
};

typedef PC_VECTOR(struct pc_source_frame) pc_source_frames;

/* Replaces `frames` with those of the location, innermost first. There is at least one. */
struct profconv_error *pc_frames_of_location(const struct pc_source_location *location,
                                             pc_source_frames *frames);

/* Discriminators */

struct pc_discriminator {
    uint32_t base;
    uint32_t factor; /* by which the code was duplicated; at least 1 */
};

/* `is_whole`: the binary's discriminators are flow-sensitive. */
struct pc_discriminator pc_unpack_discriminator(const struct profconv_session *session,
                                                const struct pc_scope *scope, uint32_t raw,
                                                bool is_whole);

/* The pseudo probe that a discriminator stands for, in a binary that has probes. */
uint32_t pc_probe_index(uint32_t raw);

#endif
