/* The binaries whose samples are counted, and which of a trace's files they are. */
#ifndef PC_UNWIND_TARGETS_H
#define PC_UNWIND_TARGETS_H

#include "binary/binary.h"
#include "unwind/groups.h"

/* How a binary came to be counted. */
enum pc_target_origin {
    PC_GIVEN,
    PC_CHOSEN,     /* as the most sampled file */
    PC_DISCOVERED, /* as one of all files with debug information */
};

struct pc_target {
    const struct profconv_binary *binary;
    struct profconv_binary *opened; /* the same, unless it was given */
    enum pc_target_origin origin;
    size_t index;

    /* Other paths that it goes by. Each may be NULL. */
    char *real_path;     /* with symbolic links resolved */
    char *recorded_path; /* in the trace that led to it */
    char *alias;         /* in the trace being read, which knows it by another name */

    /* Of the traces that were accepted: one for each scale, and in the end a single one. */
    PC_VECTOR(struct pc_group) groups;
    bool was_unmapped; /* some samples were taken to lie where it was linked */
};

struct pc_targets {
    const struct profconv_session *session;
    const struct profconv_recording_options *options;
    PC_VECTOR(struct pc_target *) list;
    bool keeps_stacks; /* traces are read for their call stacks, for which any binary will do */
};

/* What is kept of a mapped file that samples have touched. */
struct pc_file {
    struct profconv_mapped_file recorded;
    uint64_t offset, length;       /* of one of its mappings */
    struct pc_target *target;      /* NULL: it is not counted */
    struct pc_target *other_build; /* a target that has its name, but not its build ID */
    bool has_same_build_id;        /* as its target */
    uint64_t samples;              /* that were taken in it */
    uint64_t unused_samples;       /* those of them that no target could use */
    uint64_t samples_in_no_code;   /* those that were dropped as PC_DROPPED_NOT_CODE */

    /* Why it is not counted, although it was meant to be; or NULL. */
    struct profconv_error *obstacle;
};

void pc_targets_deinit(struct pc_targets *targets);

struct profconv_error *pc_targets_add_given(struct pc_targets *targets,
                                            const struct profconv_binary *binary);

/* Opens a trace's file and adds it. `trace_path` may be NULL. */
struct profconv_error *pc_targets_add_mapped(struct pc_targets *targets, const struct pc_file *file,
                                             const char *trace_path, enum pc_target_origin origin);

void pc_targets_drop_last(struct pc_targets *targets);

/* Forgets what held for that trace alone, and the targets that a refused one has added. */
void pc_targets_end_trace(struct pc_targets *targets, size_t earlier_count, bool is_refused);

/* The one rule for which binary a mapped file is. Sets `target`, `other_build` and
 * `has_same_build_id`. */
void pc_targets_identify(const struct pc_targets *targets, struct pc_file *file);

/* A tie goes to the first path. `other` may be NULL, which stands for a file without samples. */
bool pc_is_more_sampled(const struct pc_file *file, const struct pc_file *other);

/* Whether the file was mapped just as the target's code would be. */
bool pc_target_could_be(const struct pc_target *target, const struct pc_file *file);

bool pc_target_is_kernel(const struct pc_target *target);

/* The samples that it has used, in all accepted traces. */
uint64_t pc_target_samples(const struct pc_target *target);

static inline const char *pc_target_path(const struct pc_target *target)
{
    return profconv_binary_path(target->binary);
}

/* What to call it: its path, unless that is a copy under another name, as in perf's cache. */
const char *pc_target_name(const struct pc_target *target);

/* False for anonymous memory, [vdso] and their like, for the kernel unless it was asked for, and
 * for all else if only the kernel was. */
bool pc_file_is_eligible(const struct pc_targets *targets, const struct pc_file *file);

#endif
