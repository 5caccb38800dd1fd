#include "perf_script/record.h"

bool pc_take_task(struct pc_text *text, int32_t *ret)
{
    struct pc_text rest = *text;
    bool is_negative = pc_take_prefix(&rest, "-");
    uint64_t number = 0;
    if (!pc_take_decimal(&rest, &number) || number > INT32_MAX)
        return false;
    *ret = is_negative ? -(int32_t)number : (int32_t)number;
    *text = rest;
    return true;
}

static bool take_task_pair(struct pc_text *text, const char *separator, int32_t *pid, int32_t *tid)
{
    return pc_take_task(text, pid) && pc_take_prefix(text, separator) && pc_take_task(text, tid);
}

/* " fe:00 1098430 0" */
static void parse_inode(struct pc_text text, struct pc_change *change)
{
    uint64_t major = 0;
    uint64_t minor = 0;
    if (pc_take_prefix(&text, " ") && pc_take_hex(&text, &major) && pc_take_prefix(&text, ":") &&
        pc_take_hex(&text, &minor) && pc_take_prefix(&text, " ") &&
        pc_take_decimal(&text, &change->inode))
        change->device = major << 32 | (uint32_t)minor;
}

/* " 1/1: [0x401000(0x73000) @ 0x1000 fe:00 1098430 0]: r-xp /bin/app". A build ID in angle brackets
 * may replace or follow the device and inode. PERF_RECORD_MMAP has neither, and "x" or "r" for
 * protection. */
static bool parse_mapping(struct pc_text text, struct pc_change *change)
{
    text = pc_text_trim(text);
    if (!take_task_pair(&text, "/", &change->pid, &change->tid) || !pc_take_prefix(&text, ": [") ||
        !pc_take_number(&text, &change->start) || !pc_take_prefix(&text, "(") ||
        !pc_take_number(&text, &change->length) || !pc_take_prefix(&text, ") @ ") ||
        !pc_take_number(&text, &change->offset))
        return false;
    const char *close = pc_text_find(text, "]:");
    if (!close)
        return false;
    struct pc_text identity = pc_text_between(text.bytes, close);
    text = pc_text_from(text, identity.length + strlen("]:"));
    const char *open = pc_text_find(identity, "<");
    if (open && pc_text_ends_with(identity, ">"))
        change->build_id = pc_text_between(open + 1, close - 1);
    parse_inode(identity, change);

    struct pc_text protection;
    if (!pc_take_word(&text, &protection))
        return false;
    change->kind = PC_CHANGE_MAP;
    change->executable = pc_text_find(protection, "x") != NULL;
    change->path = pc_text_trim(text);
    return change->path.length != 0;
}

/* "(14375:14375):(14373:14373)" */
static bool parse_fork(struct pc_text text, struct pc_change *change)
{
    change->kind = PC_CHANGE_FORK;
    return pc_take_prefix(&text, "(") && take_task_pair(&text, ":", &change->pid, &change->tid) &&
           pc_take_prefix(&text, "):(") &&
           take_task_pair(&text, ":", &change->parent, &change->parent_thread) &&
           pc_take_prefix(&text, ")");
}

/* " exec: ls:14376/14376", or the same without " exec". */
static bool parse_command(struct pc_text text, struct pc_change *change)
{
    change->kind = pc_take_prefix(&text, " exec") ? PC_CHANGE_EXEC : PC_CHANGE_THREAD;
    (void)pc_take_prefix(&text, ": ");
    const char *colon = memrchr(text.bytes, ':', text.length);
    if (!colon)
        return false;
    change->command = pc_text_between(text.bytes, colon);
    text = pc_text_between(colon + 1, text.bytes + text.length);
    return take_task_pair(&text, "/", &change->pid, &change->tid);
}

bool pc_script_record_parse(struct pc_text text, struct pc_script_record *ret)
{
    *ret = (struct pc_script_record){.is_change = true};
    if (pc_take_prefix(&text, "MMAP2") || pc_take_prefix(&text, "MMAP"))
        return parse_mapping(text, &ret->change);
    if (pc_take_prefix(&text, "FORK"))
        return parse_fork(text, &ret->change);
    if (pc_take_prefix(&text, "COMM"))
        return parse_command(text, &ret->change);
    ret->is_change = false;
    if (pc_take_prefix(&text, "LOST lost "))
        return pc_take_decimal(&text, &ret->lost_samples);
    return true;
}

struct profconv_error *pc_script_decode_build_id(struct pc_arena *arena, struct pc_text *build_id)
{
    char *bytes = NULL;
    size_t size = 0;
    PC_TRY(pc_arena_new(arena, &bytes, build_id->length / 2));
    for (uint64_t byte = 0; size < build_id->length / 2; size++) {
        struct pc_text digits = {build_id->bytes + 2 * size, 2};
        if (!pc_take_hex(&digits, &byte))
            break;
        bytes[size] = (char)byte;
    }
    *build_id = (struct pc_text){bytes, size};
    return NULL;
}
