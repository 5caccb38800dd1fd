/* Going through several indexed profiles side by side, without holding any (benchmark:
 * "large counter files"). A slice is the functions whose GUIDs, modulo a power of
 * two, lie in one range. Each file has them in a few runs of buckets. */
#ifndef PC_INDEXED_SLICES_H
#define PC_INDEXED_SLICES_H

#include "model/counters/counters.h"

enum { PC_MAX_SLICED_FILES = 8 };

/* Streamed counters from pc_indexed_open_stream. */
struct pc_sliced_files {
    const struct pc_counters *items[PC_MAX_SLICED_FILES];
    size_t count;
};

struct pc_slice {
    size_t first, size; /* the range, whose size is a power of two that divides its start */
    /* The records of each file, in its order. Only the first are settled. They may be changed. */
    struct pc_counters parts[PC_MAX_SLICED_FILES];
    const struct pc_sliced_files *files;
};

struct profconv_error *pc_settle_part(struct pc_slice *slice, size_t file);

typedef struct profconv_error *pc_slice_fn(void *data, unsigned worker, struct pc_slice *slice);

struct pc_slice_visitor {
    size_t modulus; /* a power of two */
    bool is_again;  /* the files have been checked, and their warnings given */
    void *data;
    pc_slice_fn *prepare; /* on all workers at once */
    pc_slice_fn *take;    /* then on the same worker, one slice at a time and in order */
};

/* With this as the modulus, a file's records come in the order of its listing. */
size_t pc_bucket_count_of(const struct pc_counters *streamed);

/* With this, each file is read once. */
size_t pc_least_bucket_count(const struct pc_sliced_files *files);

/* A file with fewer buckets than the modulus is read several times over, so they must be alike. */
bool pc_can_slice(const struct pc_sliced_files *files);

struct profconv_error *pc_visit_slices(const struct profconv_session *session,
                                       const struct pc_sliced_files *files,
                                       const struct pc_slice_visitor *visitor);

#endif
