/* What one line of `perf script` output says, taken by itself. */
#ifndef PC_PERF_SCRIPT_LINE_H
#define PC_PERF_SCRIPT_LINE_H

#include "model/trace/tasks.h"

enum pc_line_kind {
    PC_LINE_UNREADABLE,
    PC_LINE_BLANK,
    PC_LINE_COMMENT,
    PC_LINE_NAMED_BRANCHES, /* of `-F brstacksym` or `brstackinsn`, which cannot be used */
    PC_LINE_RECORD,         /* "PERF_RECORD_..." */
    PC_LINE_COUNT,          /* the weight of the next sample */
    PC_LINE_COLUMNS,        /* starts a sample: its task, time or event, and maybe its address */
    PC_LINE_ADDRESS,  /* a sample's address, or a frame that is not indented as perf does it */
    PC_LINE_FRAME,    /* an address after a tab */
    PC_LINE_SOURCE,   /* the source line of the address above */
    PC_LINE_BRANCHES, /* branch records alone; the last four kinds may end with some too */
};

struct pc_script_line {
    enum pc_line_kind kind;
    int32_t task;    /* PROFCONV_ANY_PROCESS: not given */
    bool is_process; /* `task` is known to be a pid, and not a tid */
    bool has_time, has_address;
    bool may_be_data; /* the address is padded like those of `-F addr` and `data_src` */
    bool is_inlined;  /* the frame, or the one above a source line */
    uint64_t number;  /* the count or the address */
    struct pc_text event;
    struct pc_text detail;   /* what follows a frame's address, or a record's "PERF_RECORD_" */
    struct pc_text branches; /* to the end of the line */
};

void pc_script_line_parse(struct pc_text text, struct pc_script_line *ret);

/* Whether `text` starts with registers, an instruction or a page size, which follow an address. */
bool pc_starts_trailer(struct pc_text text);

/* The flags of a branch outside a transaction, however its ends are spelled. */
static inline bool pc_has_branch_flags(struct pc_text text)
{
    return pc_text_find(text, "/-/-/") != NULL;
}

/* Takes one branch record, such as "0x4005d7/0x4005e5/P/-/-/0", and the blanks before it. */
bool pc_take_branch(struct pc_text *text, struct profconv_branch *ret);

/* A task's number, which may be negative. */
bool pc_take_task(struct pc_text *text, int32_t *ret);

struct pc_script_record {
    bool is_change;
    struct pc_change change; /* its build ID is still in hexadecimal */
    uint64_t lost_samples;
};

/* Reads the `detail` of a PC_LINE_RECORD. A record of no interest is neither a change nor a loss.
 */
bool pc_script_record_parse(struct pc_text text, struct pc_script_record *ret);

/* Replaces the hexadecimal digits of a parsed record's build ID with its bytes. */
struct profconv_error *pc_script_decode_build_id(struct pc_arena *arena, struct pc_text *build_id);

#endif
