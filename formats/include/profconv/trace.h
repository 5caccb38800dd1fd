/* A trace is a stream of mappings and weighted samples, handed to a consumer in batches. Only
 * the structs that begin with `size` may grow, so whatever else a trace tells of a sample or a file
 * is in their details. */
#ifndef PROFCONV_TRACE_H
#define PROFCONV_TRACE_H

#include <profconv/session.h>

/* The pid of a sample whose trace does not tell it. */
#define PROFCONV_ANY_PROCESS INT32_MIN

/* The pid of the kernel's mappings, which every process sees. */
#define PROFCONV_KERNEL (-1)

/* One record for each distinct path, build ID, device and inode of a trace. */
struct profconv_mapped_file {
    const char *path; /* without " (deleted)" */
    const uint8_t *build_id;
    uint32_t build_id_size; /* 0: not recorded */
    uint32_t index;         /* from 0, in order of first mapping */
};

/* What tells apart two files that had the same path. */
struct profconv_file_details {
    size_t size;
    uint64_t device; /* the major number in the high half, and the minor in the low */
    uint64_t inode;  /* 0: neither is recorded */
};

/* Never NULL, and it lasts as long as the file. A file that the caller made has zeros. */
PROFCONV_API const struct profconv_file_details *
profconv_mapped_file_details(const struct profconv_mapped_file *file);

struct profconv_mapping {
    const struct profconv_mapped_file *file;
    uint64_t start, length, offset;
    int32_t pid, tid;
    bool executable; /* other mappings are passed on, but resolve no address */
};

/* The executable mappings of one process at one moment. It never changes. */
struct profconv_address_space;

/* A stretch of addresses that resolve alike, which a consumer may keep to skip look-ups. */
struct profconv_region {
    uint64_t first, last;
    const struct profconv_mapping *mapping; /* NULL: nothing is mapped here */
};

/* The region around `address`, on any thread. A NULL space has nothing mapped. */
PROFCONV_API struct profconv_region
profconv_address_space_find(const struct profconv_address_space *space, uint64_t address);

struct profconv_branch {
    uint64_t from, to;
};

/* All addresses are those of the running process. */
struct profconv_sample {
    const struct profconv_address_space *space;
    const uint64_t *stack;                  /* leaf first */
    const struct profconv_branch *branches; /* newest first */
    uint64_t weight;                        /* the number of samples that it stands for */
    uint64_t ip;                            /* 0: not recorded */
    uint32_t stack_depth, branch_count;
    int32_t pid;
};

/* A branch's flags are laid out as in Linux's struct perf_branch_entry on a little-endian machine,
 * and the numbers in them are those of linux/perf_event.h. */
#define PROFCONV_BRANCH_MISPREDICTED UINT64_C(1)
#define PROFCONV_BRANCH_PREDICTED UINT64_C(2)
#define PROFCONV_BRANCH_IN_TRANSACTION UINT64_C(4)
#define PROFCONV_BRANCH_ABORT UINT64_C(8)
#define PROFCONV_BRANCH_NOT_TAKEN (UINT64_C(1) << 33) /* its target is the next instruction */
#define PROFCONV_BRANCH_CYCLES(flags) ((unsigned)((flags) >> 4 & 0xffff))
#define PROFCONV_BRANCH_TYPE(flags) ((unsigned)((flags) >> 20 & 0xf))      /* PERF_BR_* */
#define PROFCONV_BRANCH_SPECULATION(flags) ((unsigned)((flags) >> 24 & 3)) /* PERF_BR_SPEC_* */

/* The branch never retired. It reaches a consumer only under the session's `match_llvm`. */
#define PROFCONV_BRANCH_IS_WRONG_PATH(flags) (PROFCONV_BRANCH_SPECULATION(flags) == 1)

/* A process at one moment. It never changes, and lasts as long as a space. */
struct profconv_process {
    size_t size;
    const struct profconv_process *parent; /* as it was at the fork; NULL: not recorded */
    const char *command;                   /* the name of its main thread; NULL: not recorded */
    int32_t pid;
};

/* The rest of what is known of a sample. 0 and NULL stand for what was not recorded. The names last
 * as long as a space. */
struct profconv_sample_details {
    size_t size;
    /* One for each branch. Without PROFCONV_WANT_BRANCH_FLAGS it may be NULL where all were taken
     * and retired. */
    const uint64_t *branch_flags;
    uint64_t period; /* the events that each of the `weight` samples stands for */
    uint64_t time;   /* in nanoseconds */
    const char *event;
    /* Without PROFCONV_WANT_PROCESSES these two may be NULL. */
    const char *command; /* the name of the thread */
    const struct profconv_process *process;
    int64_t tid;
};

/* A mapping's place in the stream. */
struct profconv_mapping_event {
    const struct profconv_mapping *mapping;
    size_t before_sample; /* an index into the batch's samples, or their count */
};

/* Samples last as long as the call that they are given to. Spaces, mappings and files last until
 * the consumer's `end` has returned. */
struct profconv_batch {
    const struct profconv_sample *samples;
    size_t sample_count;
    const struct profconv_mapping_event *mappings;
    size_t mapping_count;
    uint64_t lost_samples;       /* that the recorder reported losing */
    uint64_t unreadable_samples; /* that the reader skipped */
};

/* The details of the batch's first sample, which last as long as the samples. It is NULL unless the
 * batch has just those samples that a reader of the library or a feed is handing over. */
PROFCONV_API const struct profconv_sample_details *
profconv_batch_details(const struct profconv_batch *batch);

/* Those of the sample at `index`, given the first. Never NULL: where `first` is, it has zeros. */
PROFCONV_API const struct profconv_sample_details *
profconv_sample_details_at(const struct profconv_sample_details *first, size_t index);

/* Details that take time to find. */
enum { PROFCONV_WANT_BRANCH_FLAGS = 1 << 0, PROFCONV_WANT_PROCESSES = 1 << 1 };

enum profconv_verdict { PROFCONV_UNKNOWN, PROFCONV_YES, PROFCONV_NO };

/* Any callback may be NULL. An error from one stops the reader, which returns it. */
struct profconv_trace_consumer {
    size_t size;
    void *data;
    /* Before a trace's first batch. The calls below have worker < worker_count. */
    struct profconv_error *(*begin)(void *data, unsigned worker_count);
    /* On all workers at once, with batches in any order. */
    struct profconv_error *(*consume)(void *data, unsigned worker,
                                      const struct profconv_batch *batch);
    /* After that worker's `consume` of the same batch: one call at a time, in trace order. */
    struct profconv_error *(*consume_in_order)(void *data, unsigned worker,
                                               const struct profconv_batch *batch);
    /* After the last batch of a trace that was read to its end. */
    struct profconv_error *(*end)(void *data);
    /* Whether a call instruction ends at `address`, for a consumer that knows the mapped file's
     * code. Some traces give stack frames as offsets into a file that they do not name, and the
     * answers tell the reader which it is. Called like `consume`, and just before it. */
    struct profconv_error *(*follows_call)(void *data, unsigned worker,
                                           const struct profconv_mapping *mapping, uint64_t address,
                                           enum profconv_verdict *ret);
    uint64_t wants; /* PROFCONV_WANT_* */
};

/* A feed makes one trace out of events that are pushed in the order in which they happened, by a
 * profiling agent or by the reader of another format. It copies what it is given, and calls its
 * consumer on the calling thread. After an error it can only be destroyed.
 *
 * A process that was never forked or executed in the feed starts with the mappings of all others,
 * and a sample of PROFCONV_ANY_PROCESS sees them all. Where they overlap, the latest wins. */
struct profconv_feed;

/* The consumer is copied, and the session must outlive the feed. One thread at a time may use it.
 */
PROFCONV_API struct profconv_error *
profconv_feed_create(const struct profconv_session *session,
                     const struct profconv_trace_consumer *consumer, struct profconv_feed **ret);
PROFCONV_API void profconv_feed_destroy(struct profconv_feed *feed);

/* The mapping replaces those that it overlaps. Its file's index is ignored. */
PROFCONV_API struct profconv_error *profconv_feed_mapping(struct profconv_feed *feed,
                                                          const struct profconv_mapping *mapping);
/* The same for a file with details, which may be NULL. */
PROFCONV_API struct profconv_error *
profconv_feed_detailed_mapping(struct profconv_feed *feed, const struct profconv_mapping *mapping,
                               const struct profconv_file_details *details);

/* A forked process starts with its parent's mappings, and an exec removes them. */
PROFCONV_API struct profconv_error *profconv_feed_fork(struct profconv_feed *feed, int32_t pid,
                                                       int32_t parent);
PROFCONV_API struct profconv_error *profconv_feed_exec(struct profconv_feed *feed, int32_t pid);

/* Names a thread, and its process too if `tid` is `pid`. A fork passes the name on, and an exec
 * clears it. */
PROFCONV_API struct profconv_error *profconv_feed_command(struct profconv_feed *feed, int32_t pid,
                                                          int32_t tid, const char *command);

/* The sample's space is ignored. Its weight must be set, usually to 1. */
PROFCONV_API struct profconv_error *profconv_feed_sample(struct profconv_feed *feed,
                                                         const struct profconv_sample *sample);

/* The same with details, which may be NULL. Their process is ignored, and without a command they
 * get that of their thread. */
PROFCONV_API struct profconv_error *
profconv_feed_detailed_sample(struct profconv_feed *feed, const struct profconv_sample *sample,
                              const struct profconv_sample_details *details);

/* Counts samples that the recorder could not keep. */
PROFCONV_API void profconv_feed_lost(struct profconv_feed *feed, uint64_t samples);

/* Ends the trace. Nothing may be pushed afterwards. */
PROFCONV_API struct profconv_error *profconv_feed_finish(struct profconv_feed *feed);

#endif
