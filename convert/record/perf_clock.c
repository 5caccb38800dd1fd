#include "record/perf_clock.h"

#include "support/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALL_RING = 32 << 10, LARGE_RING = 128 << 10 };

static int open_event(pid_t tid, int processor, struct pc_perf_clock_options options)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER5,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = (uint64_t)options.period,
        .sample_type =
            PERF_SAMPLE_IP | PERF_SAMPLE_TID | (options.call_stacks ? PERF_SAMPLE_CALLCHAIN : 0),
        .disabled = options.starts_at_exec,
        .enable_on_exec = options.starts_at_exec,
        .inherit = 1,
        .task = options.signals_each_tick,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .exclude_callchain_kernel = 1,
    };
    return (int)syscall(SYS_perf_event_open, &event, tid, processor, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool add_ring(struct pc_perf_clock *clock, int event)
{
    void *ring = mmap(NULL, clock->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    if (ring != MAP_FAILED)
        clock->rings[clock->ring_count++] = ring;
    return ring != MAP_FAILED;
}

static bool open_on_processor(struct pc_perf_clock *clock, const struct pc_thread_list *threads,
                              int processor, struct pc_perf_clock_options options)
{
    int ring_owner = -1;
    for (size_t i = 0; i < threads->count; i++) {
        errno = EMFILE;
        int event = clock->event_count < PC_COUNT_OF(clock->events)
                        ? open_event(threads->items[i].tid, processor, options)
                        : -1;
        if (event < 0 && (errno == ESRCH || errno == ENODEV))
            continue; /* the thread has ended, or the processor is offline */
        if (event < 0)
            return false;
        clock->events[clock->event_count++] = event;
        if (ring_owner < 0 ? !add_ring(clock, event)
                           : ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, ring_owner) != 0)
            return false;
        ring_owner = ring_owner < 0 ? event : ring_owner;
        if (options.signals_each_tick &&
            (fcntl(event, F_SETOWN, getpid()) != 0 || fcntl(event, F_SETFL, O_ASYNC) != 0))
            return false;
    }
    return true;
}

static void note_last_processor(void *last, char *ranges)
{
    const char *number = ranges + strlen(ranges);
    while (number > ranges && !strchr(",-", number[-1]))
        number--;
    *(long *)last = strtol(number, NULL, 10);
}

bool pc_perf_clock_open(struct pc_perf_clock *clock, const struct pc_thread_list *threads,
                        struct pc_perf_clock_options options)
{
    size_t page = (size_t)getpagesize();
    clock->call_stacks = options.call_stacks;
    clock->ring_size = page + pc_max(page, options.signals_each_tick ? SMALL_RING : LARGE_RING);
    long last = -1;
    pc_visit_fields("/sys/devices/system/cpu/possible", '\n', note_last_processor, &last);
    bool is_open = last < PC_MAX_PROCESSORS;
    for (int processor = 0; is_open && processor <= last; processor++)
        is_open = open_on_processor(clock, threads, processor, options);
    if (is_open && clock->ring_count)
        return true;
    int cause = errno;
    pc_perf_clock_close(clock);
    errno = cause;
    return false;
}

void pc_perf_clock_close(struct pc_perf_clock *clock)
{
    while (clock->ring_count)
        munmap(clock->rings[--clock->ring_count], clock->ring_size);
    while (clock->event_count)
        close(clock->events[--clock->event_count]);
}

/* Records are made of whole words, and may wrap around the ring's end. */
static uint64_t word_at(const struct perf_event_mmap_page *ring, uint64_t position)
{
    return pc_load_u64((const char *)ring + ring->data_offset + position % ring->data_size);
}

static void read_tick(const struct pc_perf_clock *clock, const struct perf_event_mmap_page *ring,
                      uint64_t position, struct pc_taken_sample *tick)
{
    uint64_t task = word_at(ring, position + 16);
    tick->ip = word_at(ring, position + 8);
    tick->thread = (struct pc_thread_id){(pid_t)(uint32_t)task, (pid_t)(task >> 32)};
    tick->stack_depth = tick->branch_count = 0;
    uint64_t frames = clock->call_stacks ? word_at(ring, position + 24) : 0;
    for (uint64_t i = 0; i < frames && tick->stack_depth < PC_MAX_FRAMES; i++) {
        uint64_t frame = word_at(ring, position + 32 + 8 * i);
        if (frame < (uint64_t)PERF_CONTEXT_MAX)
            tick->stack[tick->stack_depth++] = frame;
    }
}

static void forget_new_thread(struct pc_perf_clock *clock, pid_t tid)
{
    for (size_t i = 0; i < PC_COUNT_OF(clock->new_threads); i++) {
        if (clock->new_threads[i].tid == tid)
            clock->new_threads[i].tid = 0;
    }
}

/* The record begins with the process and its parent, and goes on with the two threads. */
static struct pc_thread_id thread_of_task_record(const struct perf_event_mmap_page *ring,
                                                 uint64_t position)
{
    return (struct pc_thread_id){(pid_t)(uint32_t)word_at(ring, position + 8),
                                 (pid_t)(uint32_t)word_at(ring, position + 16)};
}

void pc_perf_clock_read(struct pc_perf_clock *clock,
                        void (*visit)(void *data, const struct pc_taken_sample *tick), void *data)
{
    struct pc_taken_sample tick;
    for (size_t i = 0; i < clock->ring_count; i++) {
        struct perf_event_mmap_page *ring = clock->rings[i];
        uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
        for (uint64_t position = ring->data_tail; position < head;) {
            struct perf_event_header header;
            memcpy(&header, &(uint64_t){word_at(ring, position)}, sizeof header);
            if (header.type == PERF_RECORD_LOST)
                clock->lost += word_at(ring, position + 16);
            if (header.type == PERF_RECORD_FORK)
                clock->new_threads[clock->births++ % PC_COUNT_OF(clock->new_threads)] =
                    thread_of_task_record(ring, position);
            if (header.type == PERF_RECORD_EXIT)
                forget_new_thread(clock, thread_of_task_record(ring, position).tid);
            if (header.type == PERF_RECORD_SAMPLE) {
                read_tick(clock, ring, position, &tick);
                forget_new_thread(clock, tick.thread.tid);
                visit(data, &tick);
            }
            position += header.size;
        }
        __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
    }
}
