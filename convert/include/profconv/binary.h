/* A profiled executable or shared library, with its debug information. */
#ifndef PROFCONV_BINARY_H
#define PROFCONV_BINARY_H

#include <profconv/io.h>

/* Its functions are listed when it is opened. Their code and lines are read as samples call for
 * them, and then kept, so a binary is worth reusing. Any number of conversions may share one at
 * once. Its files stay open, and must not change meanwhile. */
struct profconv_binary;

struct profconv_binary_options {
    size_t size;
    const char *debug_binary;       /* NULL: by .gnu_debuglink, then by build ID */
    const char *dwp;                /* NULL: the binary's path with ".dwp" added */
    bool ignore_probes;             /* use lines even where there are pseudo probes */
    bool no_functions_from_symbols; /* with probes, trust DWARF alone for where functions lie */
    /* Not 0: read symbols and instructions alone, and look for no debug file. */
    uint64_t no_debug_info;
};

/* Opens an ELF file and whichever debug files belong to it. `options` may be NULL, and is not kept.
 * The session must outlive the binary: warnings about it go there, also during other sessions'
 * conversions. Its `match_llvm` likewise decides how the binary is read for all of them. */
PROFCONV_API struct profconv_error *
profconv_binary_open(const struct profconv_session *session, const char *path,
                     const struct profconv_binary_options *options, struct profconv_binary **ret);

/* No conversion may still be using it. Accepts NULL. */
PROFCONV_API void profconv_binary_close(struct profconv_binary *binary);

/* As it was given. Lent until the binary is closed. */
PROFCONV_API const char *profconv_binary_path(const struct profconv_binary *binary);

/* Lent likewise. NULL and a size of 0 where it has none. */
PROFCONV_API const uint8_t *profconv_binary_build_id(const struct profconv_binary *binary,
                                                     size_t *ret_size);

struct profconv_disassembly_options {
    size_t size;
    const char *functions; /* names separated by commas; NULL: all */
    bool source_locations; /* add each instruction's inline frames */
    bool probes;           /* add the pseudo probes and their descriptors */
    bool canonical_names;  /* drop ".llvm.N" and ".part.N" */
};

/* Writes a listing of the code to `sink`, as text for people. `options` may be NULL. */
PROFCONV_API struct profconv_error *profconv_binary_disassemble(
    const struct profconv_session *session, const struct profconv_binary *binary,
    const struct profconv_disassembly_options *options, struct profconv_sink *sink);

#endif
