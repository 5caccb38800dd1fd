/* Heap profiles have three forms: the runtime's dump (raw.c), YAML (yaml.h), and this section of an
 * indexed profile. The section has frames, call stacks that share their ends in a radix tree, and a
 * hash table of records by function. Its offsets count from the start of the file. */
#ifndef PC_MEMPROF_SECTION_H
#define PC_MEMPROF_SECTION_H

#include "model/profile.h"
#include "support/io/cursor.h"

/* `file` covers the whole file, and stands at the section. Raises *end to the section's end. */
struct profconv_error *pc_memprof_section_read(const struct profconv_session *session,
                                               struct pc_cursor file, struct pc_heap **ret,
                                               uint64_t *end);

/* A section whose size is known, so that the file's header can be written before it. */
struct pc_memprof_section;

void pc_memprof_section_destroy(struct pc_memprof_section *self);
PC_DEFINE_OWNER(memprof_section, struct pc_memprof_section, pc_memprof_section_destroy);

/* Moves *offset from the section's start to its end. The section borrows `heap`, and suits
 * `release` of LLVM unless that is 0. */
struct profconv_error *pc_memprof_section_lay_out(const struct profconv_session *session,
                                                  const struct pc_heap *heap,
                                                  const struct profconv_write_options *options,
                                                  uint32_t release, uint64_t *offset,
                                                  struct pc_memprof_section **ret);

struct profconv_error *pc_memprof_section_write(const struct profconv_session *session,
                                                const struct pc_memprof_section *self,
                                                struct profconv_sink *file);

#endif
