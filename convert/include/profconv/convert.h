/* Whole jobs: from files of any format to a file of another. */
#ifndef PROFCONV_CONVERT_H
#define PROFCONV_CONVERT_H

#include <profconv/cover.h>
#include <profconv/transform.h>
#include <profconv/unwind.h>

/* A list of weighted inputs. */
struct profconv_inputs;

PROFCONV_API struct profconv_error *profconv_inputs_create(struct profconv_inputs **ret);
PROFCONV_API void profconv_inputs_destroy(struct profconv_inputs *inputs);

/* "-" is standard input, and a folder adds all files below it, entering each linked folder once.
 * Weights start at 1. */
PROFCONV_API struct profconv_error *profconv_inputs_add(struct profconv_inputs *inputs,
                                                        const char *path, uint64_t weight);
/* Adds "WEIGHT,PATH", or a bare path. */
PROFCONV_API struct profconv_error *profconv_inputs_add_weighted(struct profconv_inputs *inputs,
                                                                 const char *entry);
/* Adds such an entry for each line of a file. */
PROFCONV_API struct profconv_error *profconv_inputs_add_list(const struct profconv_session *session,
                                                             struct profconv_inputs *inputs,
                                                             const char *path);
/* The source stays the caller's. It serves one job, which may read it on any thread. */
PROFCONV_API struct profconv_error *profconv_inputs_add_source(struct profconv_inputs *inputs,
                                                               struct profconv_source *source,
                                                               uint64_t weight);

PROFCONV_API size_t profconv_inputs_count(const struct profconv_inputs *inputs);
PROFCONV_API const char *profconv_inputs_name(const struct profconv_inputs *inputs, size_t index);
PROFCONV_API uint64_t profconv_inputs_weight(const struct profconv_inputs *inputs, size_t index);

/* Like profconv_sink_open_file, for a path that a user typed. It refuses to replace a recording, a
 * raw profile, a binary, or one of `inputs`, which may be NULL. A name that ends in ".gz" or ".zst"
 * is compressed. Jobs guard their own outputs so, except that a profile may replace an input. */
PROFCONV_API struct profconv_error *profconv_output_open(const struct profconv_session *session,
                                                         const char *path,
                                                         const struct profconv_inputs *inputs,
                                                         struct profconv_sink **ret);

/* What came of the recordings in a job. Fields may be added at the end. */
struct profconv_outcome {
    const struct profconv_account *account; /* NULL: no trace was read */
    const char *refusal;                    /* why there will be no profile, or NULL */
    double density;                         /* see profconv_density; negative: not symbolized */
    double enough_density;                  /* for this program, unless the job names one */
    bool is_estimate;                       /* there were no branch records */
};

/* A few lines for a person, or one JSON object. */
PROFCONV_API void profconv_outcome_print(const struct profconv_outcome *outcome, bool json,
                                         struct profconv_sink *sink);

/* A job warns of an option that cannot apply to its inputs or its output. These refuse it. */
enum profconv_job_flag {
    PROFCONV_JOB_STRICT_STEPS = 1 << 0, /* for `read`, `recording` and `refine` */
    /* For all others, and for a format that is not the one that the output's extension names. */
    PROFCONV_JOB_STRICT_OUTPUT = 1 << 1,

    /* With no format named, write clang's even where the input is GCC's. */
    PROFCONV_JOB_FOR_LLVM = 1 << 2,

    /* For profconv_load: a recording that has call stacks gives a stack profile. */
    PROFCONV_JOB_PREFER_STACKS = 1 << 3,

    /* Give each input the total of the largest, before its weight. Each recording then becomes a
     * profile by itself, and has an outcome of its own. */
    PROFCONV_JOB_NORMALIZE = 1 << 4,
};

struct profconv_job_options {
    size_t size;

    /* For each step, in the order in which they run. */
    const struct profconv_read_options *read;
    const struct profconv_recording_options *recording;
    const struct profconv_refine_options *refine;
    const struct profconv_transform_options *transform;
    const struct profconv_write_options *write;

    /* The profiled binaries, open or by path. With none, a recording leads to its own. Given with a
     * profile that knows functions by GUID alone, they restore the names. */
    const struct profconv_binary *const *binaries;
    size_t binary_count;
    const char *const *binary_paths;
    size_t binary_path_count;

    const char *sample_format; /* the default of write->format if the result is a sample profile */
    uint64_t size_limit;       /* drop the coldest functions of one until it fits; 0: no limit */

    /* Also receives each trace, in a reading of its own. */
    const struct profconv_trace_consumer *observer;

    /* Called once, before anything is written or when a recording is refused. An error from it ends
     * the job. */
    struct profconv_error *(*on_outcome)(void *data, const struct profconv_outcome *outcome);
    void *data;
    struct profconv_number density_cutoff; /* 990000 */
    double enough_density;                 /* 0: judged from the recording */

    uint32_t expected_kinds; /* refuse inputs that lead to none of these; 0: any */
    bool skip_bad_inputs;    /* warn of them, and fail only if none is left */
    bool refine_samples;     /* refine sample profiles that are read, not only those just made */

    uint32_t flags; /* a mask of enum profconv_job_flag */
    /* For profconv_load: stop at one of these kinds. 0: at the kind that compilers read. */
    uint32_t result_kinds;

    const struct profconv_cover_options *coverage; /* for a job that ends in coverage */
    const char *stack_unit; /* the name of the unit to make the main one of a stack profile */
};

/* Converts one file. Without write->format, the extension of `output` chooses, and one that stands
 * for a format that cannot be written is refused. A final ".gz" or ".zst" compresses. ".afdo" is
 * GCC's format if GCC built the binary, here and in profconv_merge. "-" means the text form on
 * standard output. Here alone `session` may be NULL, for one with no callbacks. */
PROFCONV_API struct profconv_error *profconv_convert(const struct profconv_session *session,
                                                     const char *input, const char *output,
                                                     const struct profconv_job_options *options);

/* Merges any mix of inputs that lead to one kind into a file, whatever its extension. If `output`
 * is a folder, each binary's profile gets a file there. An earlier `output` that lies in an input
 * folder is skipped. */
PROFCONV_API struct profconv_error *profconv_merge(const struct profconv_session *session,
                                                   const struct profconv_inputs *inputs,
                                                   const char *output,
                                                   const struct profconv_job_options *options);

/* The same into a sink, which the caller commits. */
PROFCONV_API struct profconv_error *
profconv_merge_to_sink(const struct profconv_session *session, const struct profconv_inputs *inputs,
                       struct profconv_sink *sink, const struct profconv_job_options *options);

/* The same into memory. Address counts stay as they are if no binary is known. */
PROFCONV_API struct profconv_error *profconv_load(const struct profconv_session *session,
                                                  const struct profconv_inputs *inputs,
                                                  const struct profconv_job_options *options,
                                                  struct profconv_profile **ret);

#endif
