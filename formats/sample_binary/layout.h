/* The constants of LLVM's three binary formats for sample profiles. Numbers are ULEB128 unless a
 * width is given.
 *
 *   raw         magic, version, summary, names, function...
 *   compact     magic, version, summary, GUIDs, u64 position of the offsets, function..., offsets
 *   extensible  magic, version, u64 n, {u64 type, flags, offset, size}[n], sections
 *
 *   function    head, body
 *   body        name, total, n, {location, count, m, {name, count}[m]}[n], k, {location, body}[k]
 */
#ifndef PC_SAMPLE_BINARY_LAYOUT_H
#define PC_SAMPLE_BINARY_LAYOUT_H

#include <stdint.h>

/* "SPROF42", and a byte for the variant. */
#define PC_SAMPLE_MAGIC UINT64_C(0x5350524f46343200)

/* LLVM 23 writes the later version on request. It differs in nothing but its number. */
enum { PC_SAMPLE_VERSION = 103, PC_NEWEST_EXTENSIBLE_VERSION = 104 };

enum pc_sample_variant { PC_COMPACT = 0x02, PC_EXTENSIBLE = 0x04, PC_RAW = 0xff };

enum pc_section_type {
    PC_SECTION_SUMMARY = 1,
    PC_SECTION_NAMES = 2,
    PC_SECTION_SYMBOL_LIST = 3,
    PC_SECTION_OFFSETS = 4,
    PC_SECTION_METADATA = 5,
    PC_SECTION_CONTEXTS = 6,
    PC_SECTION_FUNCTIONS = 32,
    /* profconv's own: some counts are estimates. It is empty, so that every reader skips it. */
    PC_SECTION_ESTIMATE = 0x70630001,
};

/* The low half of the flags is common to all sections, and the high half is their type's own. */
#define PC_SECTION_COMPRESSED UINT64_C(1)
#define PC_SECTION_FLAT UINT64_C(2)
#define PC_OWN_FLAG(bit) (UINT64_C(1) << (32 + (bit)))

#define PC_SUMMARY_PARTIAL PC_OWN_FLAG(0)
#define PC_SUMMARY_CONTEXTS PC_OWN_FLAG(1)
#define PC_SUMMARY_FLOW_SENSITIVE PC_OWN_FLAG(2)
#define PC_SUMMARY_PRE_INLINED PC_OWN_FLAG(4)
#define PC_SUMMARY_VTABLES PC_OWN_FLAG(5)
#define PC_NAMES_MD5 PC_OWN_FLAG(0)
#define PC_NAMES_FIXED_MD5 PC_OWN_FLAG(1)
#define PC_NAMES_UNIQUE_SUFFIX PC_OWN_FLAG(2)
#define PC_OFFSETS_ORDERED PC_OWN_FLAG(0)
#define PC_METADATA_CHECKSUMS PC_OWN_FLAG(0)
#define PC_METADATA_ATTRIBUTES PC_OWN_FLAG(1)

struct pc_section_header {
    uint64_t type, flags, offset, size;
};

enum pc_name_encoding { PC_NAMES_AS_TEXT, PC_NAMES_AS_ULEB, PC_NAMES_AS_U64 };

#endif
