/* The raw heap profile: what the profiling runtime dumps, with addresses for frames. */
#ifndef PC_MODEL_RAW_HEAP_RAW_HEAP_H
#define PC_MODEL_RAW_HEAP_RAW_HEAP_H

#include "model/heap/block.h"
#include "model/profile.h"
#include "model/releases.h"
#include "support/base/arena.h"

#define PC_RAW_BUILD_ID_SIZE 32

/* From this version on, segments come from program headers and carry build IDs. */
#define PC_RAW_HEAP_VERSION_WITH_BUILD_IDS 3

/* Executable memory of the profiled process. It has no padding. */
struct pc_raw_segment {
    uint64_t start, end;
    uint64_t offset; /* with build IDs the load bias, and before them the offset in the file */
    uint64_t build_id_size;
    uint8_t build_id[PC_RAW_BUILD_ID_SIZE];
};

/* Dumps that have the same segments, so that their addresses mean the same. */
struct pc_raw_process {
    uint64_t version;
    const struct pc_raw_segment *segments;
    size_t segment_count;
    size_t first_address; /* its distinct addresses begin there, and end at the next one's */
};

struct pc_raw_context {
    const uint32_t *frames; /* innermost first, each an index among its process's addresses */
    uint32_t depth;
    uint32_t process;
    uint64_t *histogram; /* of the size that the block states */
};

struct pc_raw_heap {
    PC_VECTOR(struct pc_raw_process) processes;
    PC_VECTOR(uint64_t) addresses;
    PC_VECTOR(struct pc_raw_context) contexts;
    /* One for each context. Symbolizing moves them to the heap profile. */
    pc_heap_blocks blocks;
    struct pc_releases makers;
    struct pc_arena arena;
};

#endif
