/* Where a command prints. A name from a profile must not steer a terminal. */
#ifndef CLI_PRINTOUT_H
#define CLI_PRINTOUT_H

#include "options/settings.h"

/* It starts zeroed, and must not move once it is open. */
struct printout {
    struct profconv_sink *sink;     /* to print to */
    struct profconv_sink *terminal; /* where that goes, escaped, or NULL */
    char pending[256];              /* text that is still to be escaped */
    size_t pending_size;
};

/* "-" is standard output. */
bool is_terminal(const char *path);

/* A further .gz or .zst may follow the extension. Either argument may be NULL. */
bool has_extension(const char *path, const char *const *extensions);
#define EXTENSIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Refuses to replace what profconv_output_open does. A terminal gets control characters as \xNN,
 * and a file or a pipe gets the bytes as they are. */
struct profconv_error *printout_open(struct printout *printout,
                                     const struct profconv_session *session, const char *path,
                                     const struct profconv_inputs *inputs);
struct profconv_error *printout_commit(struct printout *printout);
void printout_close(struct printout *printout);

#endif
