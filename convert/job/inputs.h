/* The inside of a list of inputs. */
#ifndef PC_JOB_INPUTS_H
#define PC_JOB_INPUTS_H

#include "support/base/arena.h"

#include <profconv/convert.h>
#include <sys/stat.h>

struct pc_input {
    const char *name;
    struct profconv_source *source; /* the caller's; NULL: `name` is a path to open */
    uint64_t weight;
    bool is_from_folder; /* it was found there, and not named */
};

typedef PC_VECTOR(struct pc_input) pc_input_list;

struct profconv_inputs {
    pc_input_list list;
    struct pc_arena paths;
};

PC_DEFINE_OWNER(inputs, struct profconv_inputs, profconv_inputs_destroy);

/* Whether it is the path of a regular file, which can be opened a second time. Fills *ret if so. */
bool pc_input_can_reopen(const struct pc_input *input, struct stat *ret);

bool pc_input_is_file(const struct pc_input *input, const struct stat *file);

/* Whether the error lies in one input, so that the others are still worth reading. */
bool pc_concerns_one_input(const struct profconv_error *error);

/* Lends the input's source in *ret. If it had to be opened, *opened is to be closed. */
struct profconv_error *pc_input_open(const struct profconv_session *session,
                                     const struct pc_input *input, struct profconv_source **opened,
                                     struct profconv_source **ret);

/* profconv_format_detect, with advice for a binary or an archive. */
struct profconv_error *pc_input_detect(const struct profconv_session *session,
                                       struct profconv_source *source,
                                       const struct profconv_read_options *options,
                                       const struct profconv_format **ret);

#endif
