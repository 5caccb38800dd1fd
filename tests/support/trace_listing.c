#include "trace_listing.h"

#include "support/base/session.h"
#include "support/io/source.h"

static void put_address(struct profconv_sink *sink, const struct profconv_sample *sample,
                        uint64_t address)
{
    const struct profconv_mapping *mapping =
        profconv_address_space_find(sample->space, address).mapping;
    if (mapping) {
        pc_put_string(sink, mapping->file->path);
        pc_put_string(sink, mapping->file->build_id_size ? "#" : "");
        pc_put_hex_bytes(sink, mapping->file->build_id, mapping->file->build_id_size);
        pc_put_char(sink, '+');
    }
    pc_put_hex(sink, mapping ? address - mapping->start + mapping->offset : address);
}

static void put_sample(struct profconv_sink *sink, const struct profconv_sample *sample)
{
    if (sample->pid != PROFCONV_ANY_PROCESS)
        pc_printf(sink, "pid %" PRId32 " ", sample->pid);
    if (sample->weight != 1)
        pc_printf(sink, "x%" PRIu64 " ", sample->weight);
    put_address(sink, sample, sample->ip);
    for (uint32_t i = 0; i < sample->stack_depth; i++) {
        pc_put_string(sink, i ? " " : " [");
        put_address(sink, sample, sample->stack[i]);
    }
    pc_put_string(sink, sample->stack_depth ? "]" : "");
    for (uint32_t i = 0; i < sample->branch_count; i++) {
        pc_put_char(sink, ' ');
        put_address(sink, sample, sample->branches[i].from);
        pc_put_char(sink, '>');
        put_address(sink, sample, sample->branches[i].to);
    }
    pc_put_char(sink, '\n');
}

static struct profconv_error *list_batch(void *data, unsigned worker,
                                         const struct profconv_batch *batch)
{
    (void)worker;
    for (size_t i = 0; i < batch->sample_count; i++)
        put_sample(data, &batch->samples[i]);
    if (batch->lost_samples)
        pc_printf(data, "lost %" PRIu64 "\n", batch->lost_samples);
    if (batch->unreadable_samples)
        pc_printf(data, "unreadable %" PRIu64 "\n", batch->unreadable_samples);
    return pc_sink_check(data);
}

struct profconv_trace_consumer listing_consumer(struct profconv_sink *listing)
{
    return (struct profconv_trace_consumer){.size = sizeof(struct profconv_trace_consumer),
                                            .data = listing,
                                            .consume_in_order = list_batch};
}

struct profconv_error *list_trace(const struct profconv_session *session, struct pc_text bytes,
                                  const struct profconv_read_options *options,
                                  struct profconv_sink *listing)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    struct profconv_trace_consumer consumer = listing_consumer(listing);
    listing->used = 0;
    PC_TRY(profconv_source_open_memory(session, "trace", bytes.bytes, bytes.length, &source));
    return profconv_trace_read(session, source, options, &consumer);
}

void assert_trace(struct pc_text bytes, const char *listing, const char *message)
{
    PC_BUFFER(messages);
    PC_BUFFER(listed);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, &messages);
    assert_ok(list_trace(session, bytes, NULL, &listed));
    assert_string_equal(as_string(&listed), listing);
    if (!*message || !strstr(as_string(&messages), message))
        assert_string_equal(as_string(&messages), message);
}
