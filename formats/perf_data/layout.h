/* The numbers of perf.data, from linux/perf_event.h and perf's perf.data-file-format.txt. They are
 * spelled out here because a recording may come from a newer kernel than the installed headers. */
#ifndef PC_PERF_DATA_LAYOUT_H
#define PC_PERF_DATA_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

#define PC_PERF_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

static inline bool pc_perf_is_magic(uint64_t word)
{
    return word == PC_PERF_MAGIC || __builtin_bswap64(word) == PC_PERF_MAGIC;
}

enum {
    PC_PERF_PIPE_HEADER_SIZE = 16,
    PC_PERF_FILE_HEADER_SIZE = 104,
    PC_PERF_RECORD_HEADER_SIZE = 8,
    PC_PERF_LONGEST_RECORD = UINT16_MAX,
    PC_PERF_BUILD_ID_SIZE = 20,
};

enum pc_perf_record_type {
    PC_PERF_MMAP = 1,
    PC_PERF_LOST = 2,
    PC_PERF_COMM = 3,
    PC_PERF_EXIT = 4,
    PC_PERF_FORK = 7,
    PC_PERF_SAMPLE = 9,
    PC_PERF_MMAP2 = 10,
    PC_PERF_LOST_SAMPLES = 13,
    PC_PERF_CALLCHAIN_DEFERRED = 22,
    /* Made by perf, and not by the kernel. */
    PC_PERF_HEADER_ATTR = 64,
    PC_PERF_HEADER_TRACING_DATA = 66,
    PC_PERF_HEADER_BUILD_ID = 67,
    PC_PERF_FINISHED_ROUND = 68,
    PC_PERF_AUXTRACE = 71,
    PC_PERF_EVENT_UPDATE = 78,
    PC_PERF_HEADER_FEATURE = 80,
    PC_PERF_COMPRESSED = 81,
    PC_PERF_COMPRESSED2 = 83,
};

/* A record's `misc`. The meaning of the high bits depends on its type. */
enum {
    PC_PERF_MODE_MASK = 7,
    PC_PERF_MODE_KERNEL = 1,
    PC_PERF_MODE_USER = 2,
    PC_PERF_MODE_GUEST_KERNEL = 4,
    PC_PERF_MODE_GUEST_USER = 5,
    PC_PERF_MMAP_IS_DATA = 1 << 13,
    PC_PERF_COMM_IS_EXEC = 1 << 13,
    PC_PERF_FORK_IS_SYNTHESIZED = 1 << 13,
    PC_PERF_MMAP_HAS_BUILD_ID = 1 << 14,
    PC_PERF_BUILD_ID_HAS_SIZE = 1 << 15,
    PC_PERF_LOST_TO_FILTER = 1 << 15,
};

/* An event's `sample_type`, as far as the branch records. All other fields follow those. */
enum {
    PC_PERF_HAS_IP = 1 << 0,
    PC_PERF_HAS_TID = 1 << 1,
    PC_PERF_HAS_TIME = 1 << 2,
    PC_PERF_HAS_ADDR = 1 << 3,
    PC_PERF_HAS_READ = 1 << 4,
    PC_PERF_HAS_CALLCHAIN = 1 << 5,
    PC_PERF_HAS_ID = 1 << 6,
    PC_PERF_HAS_CPU = 1 << 7,
    PC_PERF_HAS_PERIOD = 1 << 8,
    PC_PERF_HAS_STREAM_ID = 1 << 9,
    PC_PERF_HAS_RAW = 1 << 10,
    PC_PERF_HAS_BRANCH_STACK = 1 << 11,
    PC_PERF_HAS_IDENTIFIER = 1 << 16,
};

/* An event's `read_format`. */
enum {
    PC_PERF_READ_TIME_ENABLED = 1 << 0,
    PC_PERF_READ_TIME_RUNNING = 1 << 1,
    PC_PERF_READ_ID = 1 << 2,
    PC_PERF_READ_GROUP = 1 << 3,
    PC_PERF_READ_LOST = 1 << 4,
};

/* An event's `branch_sample_type`. */
enum {
    PC_PERF_BRANCH_ANY = 1 << 3,
    /* Calls, returns, indirect calls, aborts, conditions, call stacks, jumps and direct calls. */
    PC_PERF_BRANCH_KINDS = 0xf << 4 | 0xf << 10,
    PC_PERF_BRANCH_CALL_STACK = 1 << 11,
    PC_PERF_BRANCH_HW_INDEX = 1 << 17,
};

/* Positions in an event's bit field. */
enum { PC_PERF_FREQUENCY = 10, PC_PERF_SAMPLE_ID_ALL = 18, PC_PERF_EXCLUDE_CALLCHAIN_USER = 22 };

/* Entries of a call chain from here up are not frames, and say whose frames follow. */
#define PC_PERF_FIRST_CONTEXT ((uint64_t)-4095)
#define PC_PERF_USER_CONTEXT ((uint64_t)-512)
#define PC_PERF_KERNEL_CONTEXT ((uint64_t)-128)

enum pc_perf_feature {
    PC_PERF_FEATURE_BUILD_ID = 2,
    PC_PERF_FEATURE_HOSTNAME = 3,
    PC_PERF_FEATURE_EVENT_DESC = 12,
    PC_PERF_FEATURE_DIR_FORMAT = 24,
    PC_PERF_FEATURE_COUNT = 256,
};

/* The bytes of those eight-byte `fields` that `mask` has. */
static inline uint64_t pc_perf_size_of(uint64_t mask, uint64_t fields)
{
    uint64_t size = 0;
    for (mask &= fields; mask; mask &= mask - 1)
        size += 8;
    return size;
}

#endif
