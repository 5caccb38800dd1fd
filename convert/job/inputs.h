/* The inside of a list of inputs. */
#ifndef PC_JOB_INPUTS_H
#define PC_JOB_INPUTS_H

#include "support/base/arena.h"

#include <profconv/convert.h>

struct pc_input {
    const char *name;
    struct profconv_source *source; /* the caller's; NULL: `name` is a path to open */
    uint64_t weight;
};

struct profconv_inputs {
    PC_VECTOR(struct pc_input) list;
    struct pc_arena paths;
};

PC_DEFINE_OWNER(inputs, struct profconv_inputs, profconv_inputs_destroy);

/* A program where a profile belongs was most likely meant for --binary. */
struct profconv_error *pc_refuse_program(struct profconv_source *source);

/* Lends the input's source in *ret. If it had to be opened, *opened is to be closed. */
struct profconv_error *pc_input_open(const struct profconv_session *session,
                                     const struct pc_input *input, struct profconv_source **opened,
                                     struct profconv_source **ret);

#endif
