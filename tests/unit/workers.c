#include "support/base/workers.h"

#include "support/io/batched_output.h"
#include "testing.h"

enum { ITEMS = 2000 };

struct log {
    size_t taken;
    size_t first_failure;
    PC_VECTOR(size_t) order;
};

static struct profconv_error *take_item(void *data, unsigned worker, bool *ret_taken)
{
    (void)worker;
    *ret_taken = ((struct log *)data)->taken++ < ITEMS;
    return NULL;
}

static struct profconv_error *fail_late(void *data, unsigned worker, size_t item)
{
    (void)worker;
    return item >= ((struct log *)data)->first_failure ? pc_error(MALFORMED, "item %zu.", item)
                                                       : NULL;
}

static struct profconv_error *record(void *data, unsigned worker, size_t item)
{
    (void)worker;
    return pc_vector_push(&((struct log *)data)->order, item);
}

static struct profconv_error *run_logged(uint32_t threads, size_t first_failure)
{
    PC_OWNED(session) struct profconv_session *session =
        test_session(&(struct profconv_session_options){.threads = threads}, NULL);
    struct log log = {.first_failure = first_failure};
    struct pc_pipeline pipeline = {
        .data = &log,
        .take = take_item,
        .stages = {{.run = fail_late}, {.run = record, .in_order = true}},
    };
    struct profconv_error *error = pc_pipeline_run(session, &pipeline);
    assert_int_equal(log.order.count, first_failure);
    for (size_t i = 0; i < log.order.count; i++)
        assert_int_equal(log.order.items[i], i);
    free(log.order.items);
    return error;
}

TEST(an_ordered_stage_sees_items_in_order)
{
    for (uint32_t threads = 1; threads < 10; threads += 2)
        assert_ok(run_logged(threads, ITEMS));
}

TEST(the_earliest_error_wins)
{
    for (uint32_t threads = 1; threads < 10; threads += 2)
        assert_fails(MALFORMED, "item 700.", run_logged(threads, 700));
}

TEST(a_cancelled_session_runs_nothing)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct log log = {0};
    profconv_session_cancel(session);
    assert_fails(CANCELLED, "cancelled", pc_for_each(session, ITEMS, record, &log));
    assert_int_equal(log.order.count, 0);
}

/* Items differ so much in size that batches are finished out of turn. */
static struct profconv_error *put_items(void *first_failure, size_t first, size_t end,
                                        struct profconv_sink *buffer)
{
    for (size_t item = first; item < end; item++) {
        if (item >= *(const size_t *)first_failure)
            return pc_error(MALFORMED, "item %zu.", item);
        pc_put_repeated(buffer, (char)item, item % 5000 ? 3 : 1 << 20);
    }
    return NULL;
}

TEST(batches_of_output_keep_their_order_up_to_the_first_error)
{
    enum { COUNT = 30000 };
    PC_BUFFER(expected);
    assert_ok(put_items(&(size_t){COUNT}, 0, COUNT, &expected));
    for (uint32_t threads = 1; threads < 10; threads += 2) {
        PC_OWNED(session) struct profconv_session *session =
            test_session(&(struct profconv_session_options){.threads = threads}, NULL);
        PC_BUFFER(whole);
        PC_BUFFER(cut);
        assert_ok(pc_put_batches(session, COUNT, put_items, &(size_t){COUNT}, &whole));
        assert_true(pc_text_equal(pc_buffer_text(&whole), pc_buffer_text(&expected)));
        assert_fails(MALFORMED, "item 12345.",
                     pc_put_batches(session, COUNT, put_items, &(size_t){12345}, &cut));
        assert_in_range(cut.used, 3 << 20, 4 << 20);
        assert_memory_equal(cut.bytes, expected.bytes, cut.used);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ordered_stage_sees_items_in_order),
        cmocka_unit_test(the_earliest_error_wins),
        cmocka_unit_test(a_cancelled_session_runs_nothing),
        cmocka_unit_test(batches_of_output_keep_their_order_up_to_the_first_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
