/* The CPU profile of gperftools: a header and records in 64-bit words, and then the text of
 * /proc/self/maps. */
#include "pprof/pprof.h"
#include "registry.h"
#include "support/base/limits.h"
#include "support/io/files.h"
#include "support/io/source.h"

#include <limits.h>

enum { PID = 1, NANOSECONDS_PER_MICROSECOND = 1000 };

/* The period in microseconds and a word of padding follow. */
static const uint64_t header[] = {0, 3, 0};

static unsigned probe(const void *prefix, size_t size)
{
    return size >= sizeof header && memcmp(prefix, header, sizeof header) == 0 ? 40 : 0;
}

/* *ret_count is 0 for the record that ends them. */
static struct profconv_error *read_record(struct pc_cursor *file, uint64_t *ret_count,
                                          struct pc_cursor *ret_stack)
{
    uint64_t depth = 0;
    PC_TRY(pc_read_u64(file, ret_count));
    PC_TRY(pc_read_u64_count(file, sizeof(uint64_t), &depth));
    if (depth > PC_MAX_NESTING)
        return pc_cursor_error(file, LIMIT, "a call stack exceeds the limit of %d frames",
                               PC_MAX_NESTING);
    if (depth == 0 || (*ret_count == 0 && (depth != 1 || pc_load_u64(file->at))))
        return pc_cursor_error(file, MALFORMED, "a record has no samples or no address");
    return pc_read_part(file, depth * sizeof(uint64_t), ret_stack);
}

/* "START-END r-xp OFFSET DEVICE INODE PATH". Any other line is passed over, as by pprof. */
static struct profconv_error *feed_mapping(struct profconv_feed *feed, struct pc_text line)
{
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t offset = 0;
    struct pc_text words[4];
    line = pc_text_trim(line);
    if (!pc_take_hex(&line, &start) || !pc_take_prefix(&line, "-") || !pc_take_hex(&line, &end))
        return NULL;
    for (size_t i = 0; i < PC_COUNT_OF(words); i++) {
        if (!pc_take_word(&line, &words[i]))
            return NULL;
    }
    if (end <= start || !pc_text_find(words[0], "x") || !pc_take_hex(&words[1], &offset))
        return NULL;
    line = pc_text_trim(line);
    PC_FREED char *path = NULL;
    PC_TRY(line.length ? pc_path(&path, "%.*s", (int)pc_min(line.length, INT_MAX), line.bytes)
                       : pc_copy_string("//anon", &path));
    struct profconv_mapping mapping = {&(struct profconv_mapped_file){.path = path},
                                       start,
                                       end - start,
                                       offset,
                                       .pid = PID,
                                       .tid = PID,
                                       .executable = true};
    return profconv_feed_mapping(feed, &mapping);
}

/* Some unwinders report the interrupted address once more. In a single stack, the same would be a
 * recursive call that has just returned. */
static struct profconv_error *pass_records(struct pc_cursor *file, bool *ret_repeats_leaf)
{
    *ret_repeats_leaf = true;
    for (;;) {
        uint64_t count = 0;
        struct pc_cursor stack;
        PC_TRY(read_record(file, &count, &stack));
        if (count == 0)
            return NULL;
        if (pc_cursor_left(&stack) > sizeof(uint64_t))
            *ret_repeats_leaf &= pc_load_u64(stack.at) == pc_load_u64(stack.at + sizeof(uint64_t));
    }
}

static struct profconv_error *feed_mappings(struct profconv_feed *feed, struct pc_cursor file)
{
    struct pc_text maps = {(const char *)file.at, pc_cursor_left(&file)};
    if (!pc_text_ends_with(maps, "\n"))
        return pc_cursor_error(&file, MALFORMED,
                               "the list of mappings is truncated; let the program end by itself");
    for (struct pc_text line; pc_take_line(&maps, &line);)
        PC_TRY(feed_mapping(feed, line));
    return NULL;
}

static struct profconv_error *feed_samples(struct profconv_feed *feed, struct pc_cursor file,
                                           uint64_t period, bool repeats_leaf)
{
    PC_FREED PC_VECTOR(uint64_t) stack = {0};
    struct profconv_sample_details details = {sizeof details, .period = period,
                                              .event = "cpu-clock"};
    for (;;) {
        struct profconv_sample sample = {.pid = PID};
        struct pc_cursor addresses;
        PC_TRY(read_record(&file, &sample.weight, &addresses));
        if (sample.weight == 0)
            return NULL;
        stack.count = 0;
        PC_TRY(
            pc_vector_append(&stack, addresses.at, pc_cursor_left(&addresses) / sizeof(uint64_t)));
        size_t skipped = repeats_leaf && stack.count > 1;
        sample.ip = pc_load_u64(addresses.at);
        sample.stack = stack.items + skipped;
        sample.stack_depth = (uint32_t)(stack.count - skipped);
        PC_TRY(profconv_feed_detailed_sample(feed, &sample, &details));
    }
}

static struct profconv_error *read_trace(const struct profconv_session *session,
                                         struct profconv_source *source,
                                         const struct profconv_read_options *options,
                                         const struct profconv_trace_consumer *consumer)
{
    if (options->event)
        return pc_error(
            USAGE, "a gperftools profile has no events to choose from; leave out `read.event`");
    struct pc_cursor file;
    uint64_t period = 0;
    PC_TRY(pc_source_cursor(source, &file));
    if (!probe(file.at, pc_cursor_left(&file)))
        return pc_cursor_error(&file, MALFORMED, "not the CPU profile of a 64-bit program");
    PC_TRY(pc_cursor_skip(&file, sizeof header));
    PC_TRY(pc_read_u64(&file, &period));
    PC_TRY(pc_cursor_skip(&file, sizeof(uint64_t)));

    PC_OWNED(feed) struct profconv_feed *feed = NULL;
    PC_TRY(profconv_feed_create(session, consumer, &feed));
    struct pc_cursor rest = file;
    bool repeats_leaf = false;
    PC_TRY(pass_records(&rest, &repeats_leaf));
    PC_TRY(feed_mappings(feed, rest));
    PC_TRY(feed_samples(feed, file, pc_saturating_multiply(period, NANOSECONDS_PER_MICROSECOND),
                        repeats_leaf));
    return profconv_feed_finish(feed);
}

const struct profconv_format pc_format_gperftools = {
    .size = sizeof(struct profconv_format),
    .name = "gperftools",
    .description = "the CPU profile of gperftools",
    .kinds = PROFCONV_TRACE,
    .flags = PROFCONV_FORMAT_RECORDED,
    .probe = probe,
    .read_trace = read_trace,
};
