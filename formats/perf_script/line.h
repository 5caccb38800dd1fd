/* What one line of `perf script` output says, taken by itself. */
#ifndef PC_PERF_SCRIPT_LINE_H
#define PC_PERF_SCRIPT_LINE_H

#include "perf_script/branch.h"
#include "perf_script/record.h"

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
    int32_t thread;  /* 0: not given */
    uint64_t time, period;
    bool has_time, has_address;
    bool may_be_data;    /* the address is padded like those of `-F addr` and `data_src` */
    bool is_inlined;     /* the frame, or the one above a source line */
    bool may_be_columns; /* a comment that could be those of a command called "#...", above a stack
                          */
    uint64_t number;     /* the count or the address */
    struct pc_text command, event;
    struct pc_text detail;   /* what follows a frame's address, or a record's "PERF_RECORD_" */
    struct pc_text branches; /* to the end of the line */
};

void pc_script_line_parse(struct pc_text text, struct pc_script_line *ret);

/* Whether `text` starts with registers, an instruction or a page size, which follow an address. */
bool pc_starts_trailer(struct pc_text text);

#endif
