/* The built-in formats, and choosing among a session's formats. A format is one constant descriptor
 * with its probe, reader, writer and options. Detection, help, the round-trip test and the fuzzer
 * walk the descriptors, so nothing outside a format's folder but the list below names it. */
#ifndef PC_REGISTRY_H
#define PC_REGISTRY_H

#include <profconv/format.h>

/* The one list. Each is defined, as pc_format_NAME, in its own folder. */
#define PC_BUILT_IN_FORMATS(X)                                                                     \
    X(perfscript)                                                                                  \
    X(aggperfscript)                                                                               \
    X(perfdata)                                                                                    \
    X(simpleperf)                                                                                  \
    X(unsymbolized)                                                                                \
    X(text)                                                                                        \
    X(binary)                                                                                      \
    X(compbinary)                                                                                  \
    X(gcov)                                                                                        \
    X(extbinary)                                                                                   \
    X(folded)                                                                                      \
    X(svg)                                                                                         \
    X(html)                                                                                        \
    X(propeller)                                                                                   \
    X(symbol_order)                                                                                \
    X(bolt)                                                                                        \
    X(pprof)                                                                                       \
    X(gperftools)                                                                                  \
    X(memprof_raw)                                                                                 \
    X(memprof_yaml)                                                                                \
    X(memprof)                                                                                     \
    X(profraw)                                                                                     \
    X(proftext)                                                                                    \
    X(profdata)                                                                                    \
    X(lcov)                                                                                        \
    X(cobertura)                                                                                   \
    X(coverage_json)                                                                               \
    X(ctxprof_yaml)                                                                                \
    X(ctxprof)

#define PC_DECLARE_FORMAT(name) extern const struct profconv_format pc_format_##name;
PC_BUILT_IN_FORMATS(PC_DECLARE_FORMAT)

/* They come first among a session's formats. */
size_t pc_built_in_format_count(void);

static inline bool pc_format_is_writable(const struct profconv_format *format)
{
    return format->write || format->open_trace_writer;
}

/* Like profconv_format_find, with an error that suggests a name. */
struct profconv_error *pc_format_named(const struct profconv_session *session, const char *name,
                                       const struct profconv_format **ret);

/* The writable format for `kinds` that has the path's extension, or failing that one for any kind.
 * NULL where no format has it. */
const struct profconv_format *pc_format_for_path(const struct profconv_session *session,
                                                 const char *path, unsigned kinds);

/* The format in which profconv_profile_write would write a profile of these kinds. Refuses settings
 * that it does not take. */
struct profconv_error *pc_format_for_writing(const struct profconv_session *session, unsigned kinds,
                                             const struct profconv_write_options *options,
                                             const struct profconv_format **ret);

#endif
