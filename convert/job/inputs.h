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
};

struct profconv_inputs {
    PC_VECTOR(struct pc_input) list;
    struct pc_arena paths;
};

PC_DEFINE_OWNER(inputs, struct profconv_inputs, profconv_inputs_destroy);

bool pc_input_is_file(const struct pc_input *input, const struct stat *file);

/* Whether the error lies in one input, so that the others are still worth reading. */
bool pc_concerns_one_input(const struct profconv_error *error);

/* A file that is no profile, but that is known by its first bytes. */
struct pc_foreign_file {
    const char *magic;
    size_t magic_size;
    const char *what;
    bool is_binary; /* or else an archive, which may hold a recording */
};

/* *ret is NULL for any other file. */
struct profconv_error *pc_identify_foreign_file(struct profconv_source *source,
                                                const struct pc_foreign_file **ret);

/* Lends the input's source in *ret. If it had to be opened, *opened is to be closed. */
struct profconv_error *pc_input_open(const struct profconv_session *session,
                                     const struct pc_input *input, struct profconv_source **opened,
                                     struct profconv_source **ret);

#endif
