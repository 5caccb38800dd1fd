/* File formats: reading, writing, and the descriptor through which a format plugs in. */
#ifndef PROFCONV_FORMAT_H
#define PROFCONV_FORMAT_H

#include <profconv/io.h>
#include <profconv/profile.h>
#include <profconv/trace.h>

enum profconv_read_flag {
    /* A function of a raw profile with a count over 2^56 is left out, with a warning. Otherwise the
     * whole file is refused. */
    PROFCONV_READ_DROP_OVERWRITTEN = 1 << 0,
};

struct profconv_correlator;

struct profconv_read_options {
    size_t size;
    const char *format; /* NULL: recognize it by its content */
    const char *event;  /* of a recording; NULL: those with branch records, else the first */
    /* Of an indexed profile: whether a name must match its hash. The check, on by default, takes
     * half the time of reading. */
    enum profconv_switch check_names;
    uint64_t flags; /* a mask of enum profconv_read_flag */
    /* For raw profiles that hold counters alone: see profconv/correlate.h. */
    const struct profconv_correlator *correlator;
};

/* A value for one of the options that a format declares, as in {"indexed-version", "12"}. */
struct profconv_setting {
    const char *name;
    const char *value; /* for a flag, "true" or "false"; NULL is true */
};

struct profconv_write_options {
    size_t size;
    const char *format; /* NULL: the form that compilers read, for the profile's kind */
    /* The LLVM release that must read the file. 0: the one that made the input, where that tells,
     * and otherwise release 22. */
    uint32_t for_llvm;
    uint32_t indexed_version;     /* stands for the setting "indexed-version" */
    uint32_t memprof_version;     /* for "memprof-version" */
    enum profconv_switch vtables; /* vtable counts and names; by default they are kept */
    bool text;                    /* without `format`, choose the kind's text form */
    bool md5_names;               /* for "use-md5" */
    bool compress;                /* for "compress-all-sections" */
    bool split_layout;            /* for "split-layout" */
    bool memprof_full_schema;     /* for "memprof-full-schema" */

    /* A setting that the format does not declare is refused, as is one that is repeated. A member
     * that stands for a setting yields to it, and is ignored by a format without that option. */
    const struct profconv_setting *settings;
    size_t setting_count;
};

enum profconv_option_type {
    PROFCONV_OPTION_FLAG,
    PROFCONV_OPTION_NUMBER, /* from 0 to 2^64 - 1 */
    PROFCONV_OPTION_TEXT,
    PROFCONV_OPTION_CHOICE, /* one of the words that `value` lists, as in "plain|compact" */
};

/* An option of a format's writer. The command offers it as --NAME, so formats that share a name
 * give it the same type. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): programs rely on the layout
struct profconv_format_option {
    const char *name;
    enum profconv_option_type type;
    const char *value; /* what stands for the value in help, such as "N"; NULL for a flag */
    const char *help;
    bool is_rare; /* short help leaves it out */
};

/* For a format's `write`, whose settings have been checked against its options. Where there is no
 * such setting they return false, a number that is not `given`, and NULL. A choice is a text. */
PROFCONV_API bool profconv_setting_flag(const struct profconv_write_options *options,
                                        const char *name);
PROFCONV_API struct profconv_number
profconv_setting_number(const struct profconv_write_options *options, const char *name);
PROFCONV_API const char *profconv_setting_text(const struct profconv_write_options *options,
                                               const char *name);

enum profconv_format_flag {
    PROFCONV_FORMAT_FOR_COMPILERS = 1 << 0, /* the default output of its kinds */
    PROFCONV_FORMAT_TEXT = 1 << 1,          /* the text form of its kinds */
    /* Its files are recordings or raw profiles. They cannot be made again, so no output replaces
     * one. */
    PROFCONV_FORMAT_RECORDED = 1 << 2,
};

/* How many bytes `probe` sees, unless the file is shorter. */
#define PROFCONV_PROBE_SIZE 65536

/* A constant descriptor. Callbacks that do not apply are NULL. Options arrive at full size and are
 * never NULL, and an error that names no file gets the source's name. */
struct profconv_format {
    size_t size;
    const char *name;
    const char *description;
    const char *const *extensions; /* that choose it for output, as in ".txt"; ends with NULL */
    uint32_t kinds;                /* a mask of enum profconv_kind */
    uint32_t flags;                /* a mask of enum profconv_format_flag */

    /* Bits of evidence that a file with this start is of the format; 0 declines. The highest bid
     * wins, and a tie is an error. */
    unsigned (*probe)(const void *prefix, size_t size);

    /* `into` is empty. */
    struct profconv_error *(*read)(const struct profconv_session *session,
                                   struct profconv_source *source,
                                   const struct profconv_read_options *options,
                                   struct profconv_profile *into);
    /* `from` holds at least one of `kinds`. */
    struct profconv_error *(*write)(const struct profconv_session *session,
                                    const struct profconv_profile *from,
                                    const struct profconv_write_options *options,
                                    struct profconv_sink *sink);

    /* A format of traces has these instead. The writer's consumer takes any number of traces, and
     * `close_trace_writer` then frees it, after completing the output if `complete` is set. */
    struct profconv_error *(*read_trace)(const struct profconv_session *session,
                                         struct profconv_source *source,
                                         const struct profconv_read_options *options,
                                         const struct profconv_trace_consumer *consumer);
    struct profconv_error *(*open_trace_writer)(const struct profconv_session *session,
                                                struct profconv_sink *sink,
                                                struct profconv_trace_consumer *ret);
    struct profconv_error *(*close_trace_writer)(struct profconv_trace_consumer *writer,
                                                 bool complete);

    /* Prints the file's own structure, such as its sections. */
    struct profconv_error *(*describe)(const struct profconv_session *session,
                                       struct profconv_source *source, struct profconv_sink *sink);

    const struct profconv_format_option *options; /* of `write`; ends with a zeroed one */
};

/* NULL where the format declares no option of that name. */
PROFCONV_API const struct profconv_format_option *
profconv_format_option_find(const struct profconv_format *format, const char *name);

/* Adds a format to the session's own, while nothing else uses the session. The descriptor is
 * copied; the strings and lists that it points to must outlive the session. */
PROFCONV_API struct profconv_error *profconv_format_register(struct profconv_session *session,
                                                             const struct profconv_format *format);

/* The session's formats by index, and by name. NULL where there is none. */
PROFCONV_API const struct profconv_format *
profconv_format_at(const struct profconv_session *session, size_t index);
PROFCONV_API const struct profconv_format *
profconv_format_find(const struct profconv_session *session, const char *name);

/* The format in which a source would be read. Consumes nothing. */
PROFCONV_API struct profconv_error *
profconv_format_detect(const struct profconv_session *session, struct profconv_source *source,
                       const struct profconv_read_options *options,
                       const struct profconv_format **ret);

PROFCONV_API struct profconv_error *
profconv_profile_read(const struct profconv_session *session, struct profconv_source *source,
                      const struct profconv_read_options *options, struct profconv_profile **ret);

/* The caller commits the sink. */
PROFCONV_API struct profconv_error *
profconv_profile_write(const struct profconv_session *session,
                       const struct profconv_profile *profile,
                       const struct profconv_write_options *options, struct profconv_sink *sink);

/* The format that a profile was read from, and the bytes read. NULL and 0 for any other. */
PROFCONV_API const struct profconv_format *
profconv_profile_format(const struct profconv_profile *profile);
PROFCONV_API uint64_t profconv_profile_file_size(const struct profconv_profile *profile);

PROFCONV_API struct profconv_error *
profconv_trace_read(const struct profconv_session *session, struct profconv_source *source,
                    const struct profconv_read_options *options,
                    const struct profconv_trace_consumer *consumer);

#endif
