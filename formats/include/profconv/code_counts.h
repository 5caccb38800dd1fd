/* Walking and building code counts: how often the machine code of one build ran, by function and
 * offset. They are what BOLT reads. */
#ifndef PROFCONV_CODE_COUNTS_H
#define PROFCONV_CODE_COUNTS_H

#include <profconv/profile.h>

struct profconv_code_location {
    /* As BOLT spells it: a local symbol is "NAME/N" or "NAME/FILE/N", and a stub "NAME@PLT". */
    const char *name;
    uint64_t offset;
    bool is_symbol; /* if not, the name is a file's or "[unknown]" */
};

/* One profile has branches or samples, and never both. */
enum profconv_code_event {
    PROFCONV_CODE_BRANCH, /* also a fall-through from one block into the next */
    PROFCONV_CODE_SAMPLE, /* at `from`; `to` is not used */
    PROFCONV_CODE_ACCESS, /* by the instruction at `from`, to the data at `to` */
};

/* The struct is growable, like options: prepare it with PROFCONV_INIT. */
struct profconv_code_count {
    size_t size;
    enum profconv_code_event event;
    /* It was recorded on a binary that BOLT had rewritten, and translated back. All counts of a
     * profile agree in this. */
    bool is_translated;
    struct profconv_code_location from, to;
    uint64_t count;
    uint64_t mispredicted; /* of a branch */
};

/* Hands `visit` each count, in order of event, names and offsets. An error stops the walk. */
PROFCONV_API struct profconv_error *profconv_code_counts_visit(
    const struct profconv_profile *profile,
    struct profconv_error *(*visit)(void *data, const struct profconv_code_count *count),
    void *data);

/* Adds to a profile that is empty or holds code counts. A count that cannot join the others is a
 * PROFCONV_ERROR_MISMATCH. */
PROFCONV_API struct profconv_error *
profconv_code_counts_add(struct profconv_profile *profile, const struct profconv_code_count *count);

#endif
