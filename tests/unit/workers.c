#include "support/base/workers.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ordered_stage_sees_items_in_order),
        cmocka_unit_test(the_earliest_error_wins),
        cmocka_unit_test(a_cancelled_session_runs_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
