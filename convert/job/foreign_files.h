/* Files that are no profiles, but that are known by their first bytes. They get advice as inputs,
 * and no output replaces them. */
#ifndef PC_JOB_FOREIGN_FILES_H
#define PC_JOB_FOREIGN_FILES_H

#include <profconv/io.h>

struct pc_foreign_file {
    const char *magic;
    size_t magic_size;
    const char *what;
    bool is_binary; /* or else an archive, which may hold a recording */
};

/* *ret is NULL for any other file. */
struct profconv_error *pc_identify_foreign_file(struct profconv_source *source,
                                                const struct pc_foreign_file **ret);

#endif
