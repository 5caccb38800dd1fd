/* The indexed profile, which compilers read: a header of offsets, a summary, a hash table of
 * records by name, and sections. One file may hold counters and a heap profile. A compiler reads no
 * version above its own, and takes from the version how to hash a function, so plan.c chooses it
 * with care. The table is most of a file, and is neither read nor written whole. Tables
 * are ordered by the low bits of their GUIDs, so large files are compared and added up slice by
 * slice, and never held (slices.h, sum.h). */
#ifndef PC_INDEXED_INDEXED_H
#define PC_INDEXED_INDEXED_H

#include "encoding/disk_table.h"
#include "model/counters/counters.h"
#include "support/io/cursor.h"

#define PC_INDEXED_MAGIC UINT64_C(0x8169666f72706cff)

/* Each version is named for what it added. */
enum pc_indexed_version {
    PC_INDEXED_OLDEST = 1,
    PC_INDEXED_NAMESAKES = 2, /* several records of one name */
    PC_INDEXED_VALUES = 3,
    PC_INDEXED_SUMMARY = 4,
    PC_INDEXED_SECOND_HASH = 5, /* and context-sensitive counters */
    PC_INDEXED_THIRD_HASH = 6,
    PC_INDEXED_LOGICAL_COUNTERS = 7, /* for && and ||; and the entry counter first */
    PC_INDEXED_MEMPROF = 8,
    PC_INDEXED_BINARY_IDS = 9,
    PC_INDEXED_TRACES = 10,
    PC_INDEXED_BITMAPS = 11,
    PC_INDEXED_VTABLES = 12,
    PC_INDEXED_SHORT_HASHES = 13,
    PC_INDEXED_UNIFORMITY = 14, /* and bitmaps of bytes in place of words */
    PC_INDEXED_NEWEST = PC_INDEXED_UNIFORMITY,
};

/* The first release of LLVM that reads a version. None before 5 is told apart. */
uint32_t pc_indexed_first_release(uint32_t version);

/* The file's first words. A version has the offsets up to its own section; 0 marks none. */
struct pc_indexed_header {
    uint64_t magic, version, unused, hash_type;
    uint64_t table, memprof, binary_ids, traces, vtable_names;
};

static inline size_t pc_indexed_header_size(uint32_t version)
{
    size_t size = offsetof(struct pc_indexed_header, memprof);
    size += version >= PC_INDEXED_MEMPROF ? sizeof(uint64_t) : 0;
    size += version >= PC_INDEXED_BINARY_IDS ? sizeof(uint64_t) : 0;
    size += version >= PC_INDEXED_TRACES ? sizeof(uint64_t) : 0;
    return size + (version >= PC_INDEXED_VTABLES ? sizeof(uint64_t) : 0);
}

/* How a profile is to be written. */
struct pc_indexed_plan {
    uint32_t version;
    unsigned flags; /* those of the counters that the version knows */
    bool has_heap;
    uint32_t heap_release; /* that must read the heap profile; 0: release 22 */
    bool has_long_hashes;  /* bit 60 of a hash does not mark a context-sensitive record */
};

struct pc_indexed_survey;

/* Warns of what the file will lack, and refuses one that its reader would misread. */
struct profconv_error *pc_indexed_plan(const struct profconv_session *session,
                                       const struct profconv_profile *profile,
                                       const struct pc_indexed_survey *survey,
                                       const struct profconv_write_options *options,
                                       struct pc_indexed_plan *ret);

struct profconv_error *pc_indexed_read(const struct profconv_session *session,
                                       struct profconv_source *source,
                                       const struct profconv_read_options *options,
                                       struct profconv_profile *into);
struct profconv_error *pc_indexed_write(const struct profconv_session *session,
                                        const struct profconv_profile *from,
                                        const struct profconv_write_options *options,
                                        struct profconv_sink *sink);

#endif
