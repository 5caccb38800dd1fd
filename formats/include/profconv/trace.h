/* A trace is a stream of mappings and weighted samples, handed to a consumer in batches. Of the
 * structs here only the consumer may grow. */
#ifndef PROFCONV_TRACE_H
#define PROFCONV_TRACE_H

#include <profconv/session.h>

/* The pid of a sample whose trace does not tell it. */
#define PROFCONV_ANY_PROCESS INT32_MIN

/* The pid of the kernel's mappings, which every process sees. */
#define PROFCONV_KERNEL (-1)

/* One record for each distinct path and build ID of a trace. */
struct profconv_mapped_file {
    const char *path; /* without " (deleted)" */
    const uint8_t *build_id;
    uint32_t build_id_size; /* 0: not recorded */
    uint32_t index;         /* from 0, in order of first mapping */
};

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
/* A forked process starts with its parent's mappings, and an exec removes them. */
PROFCONV_API struct profconv_error *profconv_feed_fork(struct profconv_feed *feed, int32_t pid,
                                                       int32_t parent);
PROFCONV_API struct profconv_error *profconv_feed_exec(struct profconv_feed *feed, int32_t pid);

/* The sample's space is ignored. Its weight must be set, usually to 1. */
PROFCONV_API struct profconv_error *profconv_feed_sample(struct profconv_feed *feed,
                                                         const struct profconv_sample *sample);

/* Counts samples that the recorder could not keep. */
PROFCONV_API void profconv_feed_lost(struct profconv_feed *feed, uint64_t samples);

/* Ends the trace. Nothing may be pushed afterwards. */
PROFCONV_API struct profconv_error *profconv_feed_finish(struct profconv_feed *feed);

#endif
