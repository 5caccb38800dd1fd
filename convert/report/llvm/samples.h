/* Parts of `llvm-profdata show --sample`. */
#ifndef PC_REPORT_LLVM_SAMPLES_H
#define PC_REPORT_LLVM_SAMPLES_H

#include "model/samples/samples.h"

struct profconv_error *pc_list_functions(const struct profconv_session *session,
                                         const struct pc_samples *samples,
                                         struct profconv_sink *sink);
struct profconv_error *pc_list_functions_as_json(const struct profconv_session *session,
                                                 const struct pc_samples *samples,
                                                 struct profconv_sink *sink);

/* A NULL entry is listed as an empty function without a name. */
struct profconv_error *pc_list_function(const struct pc_samples *samples,
                                        const struct pc_top_level *entry,
                                        struct profconv_sink *sink);

#endif
