/* A binary: all that the steps between kinds may ask of a profiled program.
 *
 * This is a front for object/, code/ and dwarf/. It picks the file that each answer comes from, and
 * holds the one thing that needs all three, the table of functions. Addresses are link-time
 * addresses. Every call is safe on several threads at once, and what it lends lasts as long as the
 * binary. */
#ifndef PC_BINARY_BINARY_H
#define PC_BINARY_BINARY_H

#include "binary/functions.h"
#include "binary/layout.h"
#include "code/code.h"
#include "code/probes.h"
#include "dwarf/debug_info.h"
#include "support/text/canonical_name.h"

#include <profconv/binary.h>
#include <profconv/recording.h>
#include <profconv/trace.h>

PC_DEFINE_OWNER(binary, struct profconv_binary, profconv_binary_close);

/* Opening */

/* profconv_binary_open, but for its slow half: only symbols and code can be asked for so far. */
struct profconv_error *pc_binary_open(const struct profconv_session *session, const char *path,
                                      const struct profconv_binary_options *options,
                                      struct profconv_binary **ret);

/* Reads the debug information, once, so that other threads can get on with a trace meanwhile. Of
 * the calls that need it, only pc_binary_range_at and pc_binary_span_at see to that themselves. */
struct profconv_error *pc_binary_load_functions(const struct profconv_binary *binary);

/* pc_binary_open, for what pc_find_mapped_file finds. */
struct profconv_error *pc_binary_open_mapped(const struct profconv_session *session,
                                             const struct profconv_mapped_file *file,
                                             const char *trace_path,
                                             const struct profconv_binary_options *options,
                                             struct profconv_binary **ret);

/* A debug file that was given is that of one binary, and the others find their own. Where *error
 * says that it is another's, this frees the error and takes the file out of the options. */
static inline bool pc_drop_foreign_debug_file(struct profconv_error **error,
                                              struct profconv_binary_options *options)
{
    if (!*error || !options->debug_binary || profconv_error_code(*error) != PROFCONV_ERROR_MISMATCH)
        return false;
    profconv_error_destroy(pc_take(error));
    options->debug_binary = NULL;
    return true;
}

/* Whether that is its build ID, as perf records one. */
bool pc_binary_has_build_id(const struct profconv_binary *binary, const uint8_t *id, size_t size);

/* These two are pc_has_recorded_name and pc_mapped_offset. */
bool pc_binary_has_name(const struct profconv_binary *binary, const char *path,
                        const char *recorded);
uint64_t pc_binary_mapped_offset(const struct profconv_binary *binary,
                                 const struct profconv_mapping *mapping);

/* Layout */

const struct pc_layout *pc_binary_layout(const struct profconv_binary *binary);

/* The release of GCC that built it, or 0 for another compiler and without debug information. */
uint32_t pc_binary_gcc_release(const struct profconv_binary *binary);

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

/* The file that holds the code. */
const struct pc_object *pc_binary_object(const struct profconv_binary *binary);

/* The defined symbols, by address. */
const struct pc_symbol *pc_binary_symbols(const struct profconv_binary *binary, size_t *ret_count);

/* Instructions, as code/code.h has them */

struct profconv_error *pc_binary_require_code(const struct profconv_binary *binary);

struct profconv_error *pc_binary_code_from(const struct profconv_binary *binary, uint64_t address,
                                           const struct pc_code **ret);

struct profconv_error *pc_binary_instruction_at(const struct profconv_binary *binary,
                                                uint64_t address,
                                                const struct pc_instruction **ret);

struct profconv_error *pc_binary_instruction_before(const struct profconv_binary *binary,
                                                    uint64_t address,
                                                    const struct pc_instruction **ret);

/* The code that it rewrites at run time, read on first use. Only a kernel has any. */
struct pc_kernel_patches;
struct profconv_error *pc_binary_kernel_patches(const struct profconv_binary *binary,
                                                const struct pc_kernel_patches **ret);

/* As pc_block_map_read, from the binary or else its debug file. */
struct pc_block_map;
struct profconv_error *pc_binary_block_map(const struct profconv_binary *binary,
                                           struct pc_block_map *ret);

/* Functions */

/* NULL where no function is. */
struct profconv_error *pc_binary_range_at(const struct profconv_binary *binary, uint64_t address,
                                          const struct pc_function_range **ret);

const struct pc_binary_function *const *pc_binary_functions(const struct profconv_binary *binary,
                                                            size_t *ret_count);

/* Inline frames */

/* The span around `address`. Keep it while walking instructions, until they pass its end. */
struct profconv_error *pc_binary_span_at(const struct profconv_binary *binary, uint64_t address,
                                         struct pc_span *ret);

/* One that has yet to be completed, as by pc_locate_code. */
struct pc_source_location pc_binary_location(const struct profconv_binary *binary,
                                             uint64_t address);

/* As pc_debug_info_unit_name. */
struct profconv_error *pc_binary_unit_name(const struct profconv_binary *binary, uint64_t address,
                                           struct pc_text *ret);

struct pc_discriminator pc_decode_discriminator(const struct profconv_session *session,
                                                const struct profconv_binary *binary,
                                                const struct pc_scope *scope, uint32_t raw);

/* Hands `visit` every function name that the symbols and the debug information know, inlined ones
 * too, in no order and with repeats. */
struct profconv_error *pc_binary_visit_names(const struct profconv_session *session,
                                             const struct profconv_binary *binary,
                                             pc_name_fn *visit, void *data);

/* Pseudo probes */

/* Decodes the probes of these functions, or of all where `functions` is NULL. *ret must be zeroed,
 * and needs pc_probes_deinit even after an error. */
struct profconv_error *pc_probes_decode(const struct profconv_session *session,
                                        const struct profconv_binary *binary,
                                        const struct pc_binary_function *const *functions,
                                        size_t function_count, struct pc_probes *ret);

/* Hands `visit` every descriptor of the binary, in file order. */
struct profconv_error *pc_probe_descriptors_visit(const struct profconv_binary *binary,
                                                  pc_descriptor_fn *visit, void *data);

/* The function whose record holds the first probe in `range`. NULL where that has no probe. */
const struct pc_probe_descriptor *pc_probe_owner(const struct pc_probes *probes,
                                                 const struct pc_function_range *range);

#endif
