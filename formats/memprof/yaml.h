/* MemProf's YAML dialect. */
#ifndef PC_MEMPROF_YAML_H
#define PC_MEMPROF_YAML_H

#include "model/heap/heap.h"
#include "yaml/reader.h"

unsigned pc_memprof_yaml_probe(const void *prefix, size_t size);

struct profconv_error *pc_memprof_yaml_read(const struct profconv_session *session,
                                            struct profconv_source *source,
                                            const struct profconv_read_options *options,
                                            struct profconv_profile *into);

/* Reads the value of DataAccessProfiles. */
struct profconv_error *pc_memprof_yaml_read_data_access(struct pc_yaml *yaml,
                                                        struct pc_data_access *into);

enum pc_memprof_yaml_style {
    PC_YAML_FOR_EDITING, /* names where they are known, and a line for each frame */
    PC_YAML_AS_LLVM,
};

/* Prints one document, from "---" to "...". */
struct profconv_error *pc_memprof_yaml_print(const struct profconv_session *session,
                                             const struct pc_heap *heap,
                                             enum pc_memprof_yaml_style style,
                                             struct profconv_sink *sink);

#endif
