/* From counters and the binaries that wrote them to code coverage, and llvm-cov's reports of it.
 * profconv_profile_write writes coverage in a format, and profconv/coverage.h reads it. */
#ifndef PROFCONV_COVER_H
#define PROFCONV_COVER_H

#include <profconv/coverage.h>
#include <profconv/io.h>

struct profconv_cover_options {
    size_t size;

    /* Of universal binaries, such as "arm64": one for all binaries, or one for each. */
    const char *const *architectures;
    size_t architecture_count;
    /* A binary that wrote counters and was not named is looked for as
     * FOLDER/.build-id/xx/rest.debug. With no folder, under /usr/lib/debug. */
    const char *const *debug_folders;
    size_t debug_folder_count;

    /* Report only these files, and those under these folders, in this order. */
    const char *const *sources;
    size_t source_count;
    /* POSIX extended patterns for paths to leave out. A backslash makes a letter literal. */
    const char *const *ignored_paths;
    size_t ignored_path_count;

    const char *compilation_dir; /* what relative paths are joined to, in place of the compiler's */
    /* Each is "FROM,TO": the text of a file under the folder FROM is now under TO. */
    const char *const *moved_folders;
    size_t moved_folder_count;

    bool check_binary_ids; /* fail if a binary that wrote counters is not found */
    /* As llvm-cov does, only warn if the counters fit no function, if a source selects nothing, or
     * if no file is left. If no source selects anything, all files are reported. */
    bool lenient;

    /* In summaries, what any instantiation of a template covers is covered. Otherwise the best
     * instantiation counts, as in llvm-cov. */
    bool union_instantiations;
    /* Leave out what lcov's comments in the source text exclude. It is on by default, unless
     * `lenient` is set or the session matches LLVM. */
    enum profconv_switch exclusion_markers;
    /* A file with a unified diff: only the lines that it adds are reported. */
    const char *diff;
    /* Changes no result. It makes tables and totals quicker, and other reports slower. */
    bool for_summaries;
};

/* Replaces the counters of `profile` by their coverage. In a profile without counters nothing ran.
 * A binary is any object file or archive that was built with -fcoverage-mapping. After an error the
 * profile can only be destroyed. A job does the same when its output asks for coverage.
 *
 * A profile that was read from tracefiles takes no binaries, and the options choose what is
 * reported of it. That can be done once. */
PROFCONV_API struct profconv_error *profconv_cover(const struct profconv_session *session,
                                                   const char *const *binary_paths,
                                                   size_t binary_path_count,
                                                   const struct profconv_cover_options *options,
                                                   struct profconv_profile *profile);

#endif
