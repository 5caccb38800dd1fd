/* Unwinding turns traces into address counts, and accounts for every sample. */
#ifndef PROFCONV_UNWIND_H
#define PROFCONV_UNWIND_H

#include <profconv/format.h>
#include <profconv/recording.h>

/* For one thread at a time, but for the calls that its consumer allows on many. */
struct profconv_unwinder;

/* The binaries must outlive the unwinder. With none, it opens the most sampled file of the first
 * trace that it reads, passing over the system's C and C++ libraries, and copies a pipe or a
 * callback source to a temporary file to do so. The session, and the options' `binary`, must
 * outlive it too. */
PROFCONV_API struct profconv_error *
profconv_unwinder_create(const struct profconv_session *session,
                         const struct profconv_binary *const *binaries, size_t binary_count,
                         const struct profconv_recording_options *options,
                         struct profconv_unwinder **ret);
PROFCONV_API void profconv_unwinder_destroy(struct profconv_unwinder *unwinder);

/* Adds `weight` times a whole trace. One that is damaged or refused adds nothing, and the unwinder
 * can go on to the next. */
PROFCONV_API struct profconv_error *
profconv_unwinder_read(struct profconv_unwinder *unwinder, struct profconv_source *source,
                       const struct profconv_read_options *options, uint64_t weight);

/* For feeding it directly, which needs a binary or all_binaries. Each `end` adds one trace, or
 * refuses it. */
PROFCONV_API const struct profconv_trace_consumer *
profconv_unwinder_consumer(struct profconv_unwinder *unwinder);

/* After the last trace: sums up the warnings, and refuses an empty or foreign result. */
PROFCONV_API struct profconv_error *profconv_unwinder_finish(struct profconv_unwinder *unwinder);

/* The results, one for each binary that has samples; for all of them if an empty result was forced.
 * A binary lasts as long as the unwinder. The counts become the caller's, and are named for the
 * binary; a second call, or an index past the end, gives NULL. Samples without branch records are
 * counted as ranges of one instruction, from which profconv_symbolize estimates the rest. */
PROFCONV_API size_t profconv_unwinder_result_count(const struct profconv_unwinder *unwinder);
PROFCONV_API const struct profconv_binary *
profconv_unwinder_binary(const struct profconv_unwinder *unwinder, size_t index);
PROFCONV_API struct profconv_profile *
profconv_unwinder_take_counts(struct profconv_unwinder *unwinder, size_t index);

/* A number of samples and what became of them. */
struct profconv_share {
    const char *name; /* of a file, or of a cause */
    uint64_t samples;
};

/* read = used + in_other_files + dropped. Lists go by falling samples. A sample whose branches
 * touch two binaries is used once, but is in the share of each. Fields may be added at the
 * end. */
struct profconv_account {
    uint64_t read, used, in_other_files, dropped;
    uint64_t lost; /* by the recorder, and so never read */
    const struct profconv_share *binaries, *other_files, *causes;
    size_t binary_count, other_file_count, cause_count;
};

/* All zero at first, and complete after profconv_unwinder_finish, even one that refused the result.
 * A trace's weight plays no part. It lasts as long as the unwinder. */
PROFCONV_API const struct profconv_account *
profconv_unwinder_account(const struct profconv_unwinder *unwinder);

#endif
