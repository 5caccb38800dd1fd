/* The recorder inside another program, and the perf.data that is written of any trace. */
#include "trace_listing.h"

#include <errno.h>
#include <profconv/record.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

PC_DEFINE_OWNER(recorder, struct profconv_recorder, profconv_recorder_destroy);
PC_DEFINE_OWNER(feed, struct profconv_feed, profconv_feed_destroy);

#define SHELL(script) ((const char *const[]){"sh", "-c", script, NULL})
#define ENDLESS "while :; do :; done"

static volatile sig_atomic_t child_signals;

static void count_child_signal(int number)
{
    (void)number;
    child_signals++;
}

static struct profconv_recorder *recorder_of(const struct profconv_session *session,
                                             const char *const *command, double duration)
{
    struct profconv_recorder *recorder = NULL;
    struct profconv_record_options options = {
        .size = sizeof options, .command = command, .frequency = 500, .duration = duration};
    assert_ok(profconv_recorder_create(session, &options, &recorder));
    return recorder;
}

static int status_of(struct profconv_recorder *recorder)
{
    int status = 0;
    assert_ok(profconv_recorder_wait(recorder, &status));
    return status;
}

TEST(the_callers_children_and_signals_are_left_alone)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    pid_t own = fork();
    if (own == 0)
        _exit(5);
    assert_int_equal(waitid(P_PID, (id_t)own, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    assert_true(signal(SIGCHLD, count_child_signal) != SIG_ERR);

    PC_BUFFER(file);
    PC_BUFFER(listing);
    const char *const *command = SHELL("trap 'exit 3' TERM; " ENDLESS);
    struct profconv_recorder *recorder = recorder_of(session, command, 1);
    assert_ok(profconv_recorder_write(recorder, NULL, &file));
    assert_fails(USAGE, "has run", profconv_recorder_run(recorder, NULL));
    int status = 0;
    assert_int_equal(waitpid(-1, &status, 0), own);
    assert_int_equal(WEXITSTATUS(status), 5);
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);

    profconv_recorder_forward(recorder, SIGTERM);
    assert_int_equal(WEXITSTATUS(status_of(recorder)), 3);
    profconv_recorder_destroy(recorder);
    assert_true(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
    assert_int_equal(child_signals, 0);
    assert_true(signal(SIGCHLD, SIG_DFL) == count_child_signal);
    assert_ok(list_trace(session, pc_buffer_text(&file), NULL, &listing));
    assert_non_null(strstr(as_string(&listing), "+"));
}

static struct profconv_error *stop(void *recorder, unsigned worker,
                                   const struct profconv_batch *batch)
{
    (void)worker;
    (void)batch;
    profconv_recorder_stop(recorder);
    return NULL;
}

static struct profconv_error *give_up(void *data, unsigned worker,
                                      const struct profconv_batch *batch)
{
    (void)data;
    (void)worker;
    (void)batch;
    return pc_error(IO, "the consumer gives up");
}

TEST(the_program_goes_on_after_a_stop_and_after_an_error)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    const char *const *command = SHELL(ENDLESS);
    PC_OWNED(recorder) struct profconv_recorder *first = recorder_of(session, command, 0);
    PC_OWNED(recorder) struct profconv_recorder *second = recorder_of(session, command, 0);
    struct profconv_trace_consumer consumer = {sizeof consumer, first, .consume = stop};
    assert_ok(profconv_recorder_run(first, &consumer));
    consumer.consume = give_up;
    assert_fails(IO, "gives up", profconv_recorder_run(second, &consumer));
    profconv_recorder_forward(first, SIGTERM);
    profconv_recorder_forward(second, SIGKILL);
    assert_int_equal(WTERMSIG(status_of(first)), SIGTERM);
    assert_int_equal(WTERMSIG(status_of(second)), SIGKILL);
}

static void push(const struct profconv_session *session,
                 const struct profconv_trace_consumer *consumer, uint64_t seed)
{
    static const struct profconv_mapped_file files[] = {{"/app", (const uint8_t *)"\x01\x02", 2, 0},
                                                        {"/app", (const uint8_t *)"\x03\x04", 2, 0},
                                                        {"/lib", NULL, 0, 0},
                                                        {"//anon", NULL, 0, 0}};
    PC_OWNED(feed) struct profconv_feed *feed = NULL;
    assert_ok(profconv_feed_create(session, consumer, &feed));
    /* Nothing stays unmapped, since the reader lets a later mapping explain such an address. */
    struct profconv_mapping all = {&files[2], 0, 0x10000, 0, .executable = true};
    for (all.pid = all.tid = 1; all.pid <= 3; all.pid = ++all.tid)
        assert_ok(profconv_feed_mapping(feed, &all));
    for (int i = 0; i < 200; i++) {
        int32_t pid = 1 + (int32_t)random_below(&seed, 3);
        uint64_t addresses[4];
        for (size_t k = 0; k < PC_COUNT_OF(addresses); k++)
            addresses[k] = 0x1000 + random_below(&seed, 0x8000);
        struct profconv_branch branch = {addresses[2], addresses[3]};
        struct profconv_mapping mapping = {&files[random_below(&seed, 4)],
                                           addresses[0] & ~0xfffU,
                                           0x1000U << random_below(&seed, 3),
                                           addresses[1] & ~0xfffU,
                                           pid,
                                           pid,
                                           true};
        struct profconv_sample sample = {NULL,
                                         addresses,
                                         &branch,
                                         1,
                                         addresses[0],
                                         random_below(&seed, 3),
                                         random_below(&seed, 2),
                                         pid};
        uint32_t choice = random_below(&seed, 20);
        all.pid = all.tid = pid;
        if (choice == 0) {
            assert_ok(profconv_feed_exec(feed, pid));
            assert_ok(profconv_feed_mapping(feed, &all));
        } else if (choice == 1) {
            assert_ok(profconv_feed_fork(feed, pid, pid % 3 + 1));
        } else {
            assert_ok(choice < 7 ? profconv_feed_mapping(feed, &mapping)
                                 : profconv_feed_sample(feed, &sample));
        }
    }
    assert_ok(profconv_feed_finish(feed));
}

TEST(written_perf_data_resolves_every_address_as_the_trace_did)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    const struct profconv_format *format = profconv_format_find(session, "perfdata");
    for (uint64_t seed = 1; seed <= 200; seed++) {
        PC_BUFFER(file);
        PC_BUFFER(expected);
        PC_BUFFER(listing);
        struct profconv_trace_consumer consumer = listing_consumer(&expected);
        push(session, &consumer, seed);
        assert_ok(format->open_trace_writer(session, &file, &consumer));
        push(session, &consumer, seed);
        assert_ok(format->close_trace_writer(&consumer, true));
        assert_ok(list_trace(session, pc_buffer_text(&file), NULL, &listing));
        assert_string_equal(as_string(&listing), as_string(&expected));
    }
}

TEST(a_weight_too_large_to_repeat_is_refused)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(feed) struct profconv_feed *feed = NULL;
    PC_BUFFER(file);
    const struct profconv_format *format = profconv_format_find(session, "perfdata");
    struct profconv_trace_consumer writer;
    assert_ok(format->open_trace_writer(session, &file, &writer));
    assert_ok(profconv_feed_create(session, &writer, &feed));
    assert_ok(profconv_feed_sample(feed, &(struct profconv_sample){.weight = UINT64_MAX, .ip = 1}));
    assert_ok(profconv_feed_finish(feed));
    assert_fails(LIMIT, "aggperfscript", format->close_trace_writer(&writer, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_children_and_signals_are_left_alone),
        cmocka_unit_test(the_program_goes_on_after_a_stop_and_after_an_error),
        cmocka_unit_test(written_perf_data_resolves_every_address_as_the_trace_did),
        cmocka_unit_test(a_weight_too_large_to_repeat_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
