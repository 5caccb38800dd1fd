/* @FILE stands for the words of FILE, as in LLVM's tools. */
#ifndef CLI_RESPONSE_FILES_H
#define CLI_RESPONSE_FILES_H

#include "settings.h"

struct arguments {
    char **words; /* owned, and followed by NULL */
    size_t count;
};

/* The program's name stays as it is, and so does @FILE where no such file exists. Unless
 * `past_dashes` is set, so do the words after "--". */
struct profconv_error *expand_arguments(char *const *argv, bool past_dashes, struct arguments *ret);
void arguments_deinit(struct arguments *arguments);

#endif
