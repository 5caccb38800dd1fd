/* What passes over the socket between the caller's process and the tracer. */
#ifndef PC_RECORD_MESSAGES_H
#define PC_RECORD_MESSAGES_H

#include <profconv/trace.h>

/* The caller sends single bytes: this one, or the number of a signal to pass on. */
enum { PC_REQUEST_STOP = 0 };

/* The tracer sends FAILED alone, or these in order: STARTED, the trace, ENDED and EXITED. */
enum pc_message_type {
    PC_MESSAGE_FAILED,
    PC_MESSAGE_STARTED,
    PC_MESSAGE_PROCESS, /* a new one, or a new program in it */
    PC_MESSAGE_MAPPING, /* the path follows, with its NUL */
    PC_MESSAGE_SAMPLE,  /* the frames follow, and then the branches */
    PC_MESSAGE_ENDED,
    PC_MESSAGE_EXITED,
};

enum pc_failed_step {
    PC_FAILED_TO_START,
    PC_FAILED_TO_EXECUTE,
    PC_FAILED_TO_FIND_PROCESS,
    PC_FAILED_TO_TRACE,
    PC_FAILED_TO_MAP_CODE,
    PC_FAILED_TO_OPEN_EVENTS,
};

enum { PC_NAME_SIZE = 16, PC_MAX_FRAMES = 255, PC_SAMPLE_BRANCHES = 32 };

struct pc_tick_totals {
    uint64_t lost;    /* for want of room */
    uint64_t refused; /* the thread could not be traced */
    uint64_t foreign; /* it ran 32-bit code */
};

struct pc_message {
    enum pc_message_type type;
    uint32_t payload_size; /* a multiple of 8 */
    int32_t pid, tid;
    union {
        struct {
            enum pc_failed_step step;
            int cause; /* an errno */
        } failed;
        struct {
            bool has_perf_events;
        } started;
        struct {
            int32_t parent; /* 0: none that is recorded, or the same as before */
            char name[PC_NAME_SIZE];
        } process;
        struct {
            uint64_t start, length, offset, device, inode;
        } mapping;
        struct {
            uint64_t time, ip;
            uint32_t stack_depth, branch_count;
        } sample;
        struct pc_tick_totals ended;
        int exit_status;
    };
};

#endif
