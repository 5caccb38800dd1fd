/* Reading the text of `perf script`. */
#include "perf_script/parser.h"
#include "support/io/source.h"
#include "trace_listing.h"

#define MAP "PERF_RECORD_MMAP2 7/7: [0x401000(0x2000) @ 0x1000 fe:00 12 0]: r-xp /app\n"
#define MAP_LIB "PERF_RECORD_MMAP2 7/7: [0x7f0000002000(0x8000) @ 0x2000 fe:00 13 0]: r-xp /lib\n"
#define BRANCHES " 0x401010/0x401020/P/-/-/0/  0x401030/0x401000/M/-/-/12/ \n"
#define LISTED "/app+1010>/app+1020 /app+1030>/app+1000\n"

static void assert_reads(const char *text, const char *listing)
{
    assert_trace(pc_text_of(text), listing, "");
}

TEST(any_columns_may_surround_the_branches)
{
    static const char *const cases[][2] = {
        {"           401024", "/app+1024"},
        {"401024", "/app+1024"},
        {"", "0"},
        {"    7 ", "pid 7 0"},
        {"    7            401024", "pid 7 /app+1024"},
        {"7 401024", "pid 7 /app+1024"},
        {"    9/10               401024 main+0x4 (/app)", "pid 9 /app+1024"},
        {"              dd            401024", "/app+1024"},
        {"              dd ", "0"},
        {"              #x     7            401024", "pid 7 /app+1024"},
        {"    250000            401024", "/app+1024"},
        {"     Worker 12 a     7 [003] U     69.460237:       1000  cycles:uH:            401024 "
         "add(int, int) (/app)",
         "pid 7 /app+1024"},
        {"      sshd: root     7    69.460237: cycles:                0           401024",
         "pid 7 /app+1024"},
        {"app 7 69.460237: 1000 cycles:u: 401024 main", "pid 7 /app+1024"},
        {"           401024\n  app.c:12", "/app+1024"},
        {"           401024\n  app.c:12 ABI:2    AX:0x1 ", "/app+1024"},
        {"           401024 ABI:2    AX:0x1                0", "/app+1024"},
        {" 6150 U     ", "0"},
        {"      1e05080021 |OP N/A|LVL N/A           401024", "/app+1024"},
        {"    7            401024\n  app[1024]", "pid 7 /app+1024"},
    };
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++) {
        PC_BUFFER(text);
        PC_BUFFER(listing);
        pc_printf(&text, MAP "%s" BRANCHES, cases[i][0]);
        pc_printf(&listing, "%s " LISTED, cases[i][1]);
        assert_reads(as_string(&text), as_string(&listing));
    }
}

TEST(branch_records_come_in_several_spellings)
{
    static const char *const cases[] = {
        " 0x401010/0x401020/P/-/-/0 0x401030/0x401000/P/-/-/0\r\n",
        "\t0x401010/0x401020/PN/-/-/3/COND/-\t0x401030/0x401000/-/X/A/0/CALL/-\n",
        " 0x401010/0x401020 0x0000000000401030/0x401000\n",
        " 0x401010(/a (x86)/app)/0x401020(/a (x86)/app)/P/-/-/0/  "
        "0x401030([unknown])/0x401000(/app (deleted))/M/-/-/0/ \n",
        " 0x401010 (/app+0x1010)/0x401020 (/app+0x1020)/P/-/-/0/  "
        "0x401030 (/app)/0x401000 (/app)/P/-/-/0/ \n",
        " 0x401010/0x401020/P/-/-/0/  0x401030/0x401000/P/-/-/0/  ilen: 2 insn: 74 05\n|12       n "
        "= 0x10/2;\n",
        " 0x401010/0x401020/P/-/-/0/  0x401030/0x401000/P/-/-/0/  N/A 4K\n",
        " 0x401010/0x401020/P/-/-/0/  0x401030/0x401000/P/-/-/0/ \t IPC: 0.50 (1/2) \n",
        " 0x401010/0x401020/P/-/-/0/  0x401030/0x401000/P/-/-/0/ \n"
        "\tf+31:\n\t0000000000401030\tinsn: eb 04 \t# PRED\n",
        " 0x401010/0x401020/P/-/-/0/  0x401030/0x401000/P/-/-/0/",
    };
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++) {
        PC_BUFFER(text);
        pc_printf(&text, MAP "%s", cases[i]);
        assert_reads(as_string(&text), "0 " LISTED);
    }
    assert_reads(" 0xFFFFFFFFFFFFFFFF/0x0/P/-/-/0\n", "0 ffffffffffffffff>0\n");
}

TEST(call_stacks_come_in_several_spellings)
{
    static const char *const cases[] = {
        "\n\t          401024\n\t          402000\n",
        "  401024\n  402000\n",
        "\r\n\t          401024\r\n# a note\r\n\t          402000\r\n",
        "dd \n\t          401024\n\t          402000\n",
        "    250000 \n\t          401024\n\t          402000\n",
        "13128 \n\t          401024\n\t          402000\n",
        "app 99 1.5: 1 cycles: \n        401024 f+0x4 (/app)\n        402000 main (/app)\n",
        "\n\t401024\tf\n\t          402000 main:\t\n",
        "          401024\n          402000\n",
        "               0\n\t          401024\n\t          402000\n",
        "      1e05080021 |OP N/A|LVL N/A\n\t          401024\n\t          402000\n",
        " 6150 U     \n\t          401024\n\t          402000\n",
        "\n\t          401024\n\t          402000\n ABI:2    AX:0x1 ",
        "\n\t401024 g\n  g.h:3 (inlined)\n\t401024 f (/app)\n  f.c:3\n\t402000 main (/app)\n",
        "\n\t401024 g (inlined)\n\t401024 f (/app)\n  f.c:3\n\t402000 main (/app)\n",
        "\n\t          401024 f (inlined)\n\t          402000 h (inlined)\n\t          402000\n",
    };
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++) {
        PC_BUFFER(text);
        pc_printf(&text, MAP "%s" BRANCHES, cases[i]);
        assert_reads(as_string(&text), "/app+1024 [/app+1024 /app+2000] " LISTED);
    }
}

TEST(samples_need_no_branches)
{
    assert_reads("           401024\n           401028\n", "401024\n401028\n");
    assert_reads("           401024\n           401028" BRANCHES,
                 "401024\n401028 401010>401020 401030>401000\n");
    assert_reads(MAP "app 7 1.5: 1 cpu-clock: \n\t          401024 f (/app)\n\t          402000\n\n"
                     "app 7 1.6: 1 cpu-clock: \n\t          401028 f (/app)\n",
                 "pid 7 /app+1024 [/app+1024 /app+2000]\npid 7 /app+1028 [/app+1028]\n");
}

TEST(a_physical_address_is_no_frame)
{
    assert_reads(MAP "\n\t          401024\n\t          402000\n        1f2e3d40\n\n",
                 "/app+1024 [/app+1024 /app+2000]\n");
    assert_reads(MAP "    7 \n            71f8\n    7 \n\t          401024\n            8240\n",
                 "pid 7 0\npid 7 /app+1024 [/app+1024]\n");
}

TEST(data_addresses_alone_set_samples_apart)
{
    PC_BUFFER(text);
    PC_BUFFER(expected);
    pc_put_string(&text, MAP);
    for (int i = 0; i < 20000; i++) {
        pc_put_string(
            &text, "    7f30000061b0\n\t          401024\n\t          402000\n            61b0\n");
        pc_put_string(&expected, "/app+1024 [/app+1024 /app+2000]\n");
    }
    assert_reads(as_string(&text), as_string(&expected));
}

TEST(a_command_may_begin_as_a_comment_does)
{
    assert_reads("#a b     7 " MAP "#a b     7 \n\t          401024\n" BRANCHES
                 "            #a b     7            401024" BRANCHES,
                 "pid 7 /app+1024 [/app+1024] " LISTED "pid 7 /app+1024 " LISTED);
    assert_reads("#" MAP "# " MAP "# run     5 \n#" BRANCHES "# a note on PERF_RECORD_MMAP\n"
                 "# a note\n\t          401024\n\n",
                 "401024 [401024]\n");
}

TEST(a_sample_may_hold_nothing)
{
    assert_reads(MAP "    7 " BRANCHES "    7 \n", "pid 7 0 " LISTED "pid 7 0\n");
    assert_trace(pc_text_of("sh 1 1.0: sched:sched_switch: prev_comm=sh\n"
                            "sh 1 1.1: cycles: 0x1/0x2/P\n"),
                 "0 1>2\n", "sched:sched_switch are left out");
}

TEST(a_count_weighs_the_next_sample)
{
    assert_reads(MAP "3\n           401024" BRANCHES "0 \n\n\t          401024\n" BRANCHES
                     "401028" BRANCHES "123456\n           401030\n",
                 "x3 /app+1024 " LISTED "x0 /app+1024 [/app+1024] " LISTED "/app+1028 " LISTED
                 "x123456 /app+1030\n");
}

static const char *detect(const char *text)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(source) struct profconv_source *source = NULL;
    const struct profconv_format *format = NULL;
    assert_ok(profconv_source_open_memory(session, "in", text, strlen(text), &source));
    PC_OWNED(error) struct profconv_error *error =
        profconv_format_detect(session, source, NULL, &format);
    return error ? "none" : format->name;
}

TEST(count_lines_tell_the_two_formats_apart)
{
    assert_string_equal(detect("# a note\n" MAP BRANCHES), "perfscript");
    assert_string_equal(detect(MAP "2\n" BRANCHES), "aggperfscript");
    assert_string_equal(detect("app 7 1.5: 1 cpu-clock: \n\t    7f0000002000 f (/app)\n"),
                        "perfscript");
    PC_BUFFER(header);
    for (int i = 0; i < 4000; i++)
        pc_printf(&header, "# CPU %d: Core ID 0, Die ID 0\n", i);
    pc_put_string(&header, MAP BRANCHES);
    assert_string_equal(detect(as_string(&header)), "perfscript");
    assert_string_equal(detect("deadbeef\ncafe\n"), "none");
    assert_string_equal(detect("1\n10-20:3\n1\n20->10:3\n"), "unsymbolized");
}

TEST(records_change_the_processes)
{
    assert_reads(
        "# ========\n# captured on: today\n"
        "swapper 0 0.0: PERF_RECORD_MMAP -1/0: [0xffff0000(0x100) @ 0]: x [kernel.kallsyms]_text\n"
        "PERF_RECORD_MMAP2 1/1: [0x1000(0x100) @ 0 <0a1b>]: r-xp /my app (deleted)\r\n"
        "PERF_RECORD_MMAP2 1/1: [0x1000(0x100) @ 0 00:00 0 0]: rw-p /data\n"
        "PERF_RECORD_MMAP 1/1: [0x1000(0x100) @ 0]: r /data\n"
        "sh 1 1.0: PERF_RECORD_FORK(2:2):(1:1)\n"
        "sh 1 1.0: PERF_RECORD_FORK(2:3):(2:2)\n"
        "    3              1001\n"
        "ls 2 1.1: PERF_RECORD_COMM exec: l:s:2/2\n"
        "    2              1002\n"
        "    2          ffff0003\n"
        "ls 2 1.2: PERF_RECORD_EXIT(2:2):(1:1)\n"
        "ls 2 1.2: PERF_RECORD_LOST lost 12\n"
        "PERF_RECORD_FINISHED_ROUND\n"
        "   44              1004\n",
        "pid 2 /my app#0a1b+1\npid 2 1002\npid 2 [kernel.kallsyms]_text+3\n/my app#0a1b+4\n"
        "lost 12\n");
}

TEST(one_event_is_chosen)
{
    static const char timers[] = "a 1 1.0: cpu_core/cycles/u: 10\na 1 1.1: faults:u: 20\n"
                                 "a 1 1.2: cpu_atom/cycles/u: 30\n";
    assert_trace(pc_text_of(timers), "10\n30\n", "samples of faults:u are left out");
    assert_trace(pc_text_of("a 1 1.0: faults: 10\na 1 1.1: cycles: 20 0x1/0x2/P\n"), "20 1>2\n",
                 "samples of faults are left out");

    PC_BUFFER(listing);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    struct profconv_read_options options = {.size = sizeof options, .event = "faults"};
    assert_ok(list_trace(session, pc_text_of(timers), &options, &listing));
    assert_string_equal(as_string(&listing), "20\n");
    options.event = "cycle";
    assert_fails(EMPTY, "choose from cpu_core/cycles/u, faults:u",
                 list_trace(session, pc_text_of(timers), &options, &listing));
    assert_fails(EMPTY, "-F +event", list_trace(session, pc_text_of(BRANCHES), &options, &listing));
}

TEST(unreadable_lines_are_summed_up)
{
    assert_trace(pc_text_of(" 0x1/0x2/P 0x3/0xg/P 0x5/0x6/P\n"
                            "Warning: bad\nProcessed 12 events\n"
                            "4\n 0x1/2/P\n"
                            "PERF_RECORD_MMAP2 7/7: [0x4\n"
                            "9\n?\n 0x7/0x8/P\n"),
                 "0 1>2\n0 7>8\nunreadable 4\n", "6 of 9 lines could not be read");
}

TEST(branch_records_without_addresses_are_refused)
{
    static const char *const cases[][2] = {
        {MAP "           401024main+0x4/f+0x0/P/-/-/0/ f+0x8/main+0x0/P/-/-/0/ \n", "brstacksym"},
        {"           401024 main [unknown]/[unknown]/P/-/-/5/ \n", "brstacksym"},
        {MAP "           401024\n\tf+31:\n\t0000000000401030\tinsn: eb 04\n", "brstackinsn"},
        {MAP "           401024 0x1010/0x1020/P/-/-/0/ \n", "brstackoff"},
        {MAP "\n\t            1024\n 0x1010/0x1020/P/-/-/0/ \n", "brstackoff"},
    };
    PC_BUFFER(listing);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    for (size_t i = 0; i < PC_COUNT_OF(cases); i++)
        assert_fails(UNSUPPORTED, cases[i][1],
                     list_trace(session, pc_text_of(cases[i][0]), NULL, &listing));
}

TEST(a_cut_trace_is_refused)
{
    static const char whole[] = MAP "2\n\t          401024\n" BRANCHES "3\n\t          401024\n"
                                    " 0x401010/0x401020/P/-/-/0/\n";
    PC_BUFFER(listing);
    PC_BUFFER(messages);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(session) struct profconv_session *forced =
        test_session(&(struct profconv_session_options){.force = true}, &messages);
    size_t last_sample = (size_t)(strstr(whole, "\n3\n") + 1 - whole);
    for (size_t size = last_sample + 1; size < strlen(whole) - strlen("0/\n"); size++) {
        struct pc_text cut = {whole, size};
        assert_fails(MALFORMED, "cut short", list_trace(session, cut, NULL, &listing));
        messages.used = 0;
        assert_ok(list_trace(forced, cut, NULL, &listing));
        assert_true(
            pc_text_starts_with(pc_buffer_text(&listing), "x2 /app+1024 [/app+1024] " LISTED));
        assert_non_null(strstr(as_string(&messages), "cut short"));
    }
    assert_fails(MALFORMED, "cut short",
                 list_trace(session, pc_text_of("a 1 1.0: \n\t10\n\na 1 1.1: \n"), NULL, &listing));
    assert_fails(
        MALFORMED, "cut short",
        list_trace(session, pc_text_of("a     1 1.0: cycles:            40102"), NULL, &listing));
    assert_fails(MALFORMED, "CR alone",
                 list_trace(session, pc_text_of(" 0x1/0x2/P\r 0x1/0x2/P\r"), NULL, &listing));
    assert_fails(MALFORMED, "trace:2",
                 list_trace(session, pc_text_of(MAP "           4010"), NULL, &listing));
}

TEST(stacks_of_file_offsets_are_rebased)
{
    /* Both files have code at the offsets from 2000 to 3000. */
    assert_trace(
        pc_text_of(MAP MAP_LIB
                   "\n\tffffffff81000000\n\t            2100\n\t            2205\n"
                   "\t            1100\n\t            5000\n\t            2300\n"
                   " 0x402200/0x7f00000020f0/P\n"
                   "\n\t            1100\n\t            2400 f (/lib)\n\t           99999\n"
                   " 0x401000/0x4010f0/P\n"),
        "ffffffff81000000 [ffffffff81000000 /lib+2100 /app+2205 /app+1100 /lib+5000 "
        "/lib+2300] /app+2200>/lib+20f0\n"
        "/app+1100 [/app+1100 /lib+2400 99999] /app+1000>/app+10f0\n",
        "1 stack frames are offsets that fit several");
    /* A jump just before the same offset of another file is no call. */
    assert_trace(pc_text_of(MAP MAP_LIB "\n\t            2100\n\t            2205\n"
                                        " 0x402000/0x4020f0/P 0x7f0000002200/0x7f00000021f0/P\n"),
                 "/app+2100 [/app+2100 /app+2205] /app+2000>/app+20f0 /lib+2200>/lib+21f0\n",
                 "was guessed");
    assert_reads(MAP "\n\t            1100\n\t            1200\n\n",
                 "/app+1100 [/app+1100 /app+1200]\n");
    /* Rubbish from a broken chain of frame pointers, among true addresses. */
    assert_reads(MAP "\n\t          401024\n\t            1200\n" BRANCHES,
                 "/app+1024 [/app+1024 1200] " LISTED);
}

static struct profconv_error *app_has_one_call(void *data, unsigned worker,
                                               const struct profconv_mapping *mapping,
                                               uint64_t address, enum profconv_verdict *ret)
{
    (void)data;
    (void)worker;
    enum profconv_verdict in_app = address == 0x402205 ? PROFCONV_YES : PROFCONV_NO;
    *ret = strcmp(mapping->file->path, "/app") == 0 ? in_app : PROFCONV_UNKNOWN;
    return NULL;
}

TEST(the_consumer_settles_the_file_of_an_offset)
{
    static const char text[] = MAP MAP_LIB "\n\t            5000\n\t            2205\n"
                                           "\t            2300\n\n";
    PC_BUFFER(listing);
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(source) struct profconv_source *source = NULL;
    struct profconv_trace_consumer consumer = listing_consumer(&listing);
    consumer.follows_call = app_has_one_call;
    assert_ok(profconv_source_open_memory(session, "in", text, strlen(text), &source));
    assert_ok(profconv_trace_read(session, source, NULL, &consumer));
    assert_string_equal(as_string(&listing), "/lib+5000 [/lib+5000 /app+2205 /lib+2300]\n");
}

static uint64_t random_address(uint64_t *seed)
{
    uint64_t bits = random_u64(seed);
    return bits >> random_below(seed, 64);
}

/* Appends a sample to the text, and the line that it should give to the listing. */
static void add_random_sample(uint64_t *seed, struct profconv_sink *text,
                              struct profconv_sink *listing)
{
    uint32_t weight = 1 + random_below(seed, 3);
    uint32_t depth = random_below(seed, 2) * random_below(seed, 20);
    uint64_t ip = random_address(seed);
    bool has_columns = random_below(seed, 4) == 0;
    pc_put_string(listing, has_columns ? "pid 3 " : "");
    if (weight != 1) {
        pc_printf(text, "%" PRIu32 "\n%s", weight, random_below(seed, 4) ? "" : "\n");
        pc_printf(listing, "x%" PRIu32 " ", weight);
    }
    pc_printf(listing, "%" PRIx64, ip);
    pc_put_string(text, has_columns ? "app 3/4 1.25: " : "");
    pc_printf(text, depth ? "\n\t%16" PRIx64 "\n" : " %16" PRIx64, ip);
    for (uint32_t i = 0; i < depth; i++) {
        uint64_t frame = i ? random_address(seed) : ip;
        if (i)
            pc_printf(text, "\t%16" PRIx64 "\n", frame);
        pc_printf(listing, "%s%" PRIx64 "%s", i ? " " : " [", frame, i + 1 < depth ? "" : "]");
    }
    for (uint32_t i = random_below(seed, 8) ? 4 : 130; i; i--) {
        uint64_t from = random_address(seed);
        uint64_t to = random_address(seed);
        pc_printf(text, " 0x%" PRIx64 "/0x%" PRIx64 "/P/-/-/%" PRIu32 " ", from, to, i);
        if (random_below(seed, 40) == 0)
            pc_put_string(text, " 0x1/0x2/P/-/-/0/COND/SPEC_WRONG_PATH ");
        pc_printf(listing, " %" PRIx64 ">%" PRIx64, from, to);
    }
    pc_put_char(text, '\n');
    pc_put_char(listing, '\n');
}

TEST(chunks_and_threads_divide_no_sample)
{
    PC_BUFFER(text);
    PC_BUFFER(expected);
    PC_BUFFER(listing);
    for (uint64_t seed = 1; text.used < 8 << 20;)
        add_random_sample(&seed, &text, &expected);
    for (uint32_t threads = 1; threads < 6; threads += 4) {
        PC_OWNED(session) struct profconv_session *session =
            test_session(&(struct profconv_session_options){.threads = threads}, NULL);
        assert_ok(list_trace(session, pc_buffer_text(&text), NULL, &listing));
        assert_true(pc_text_equal(pc_buffer_text(&listing), pc_buffer_text(&expected)));
    }
}

static void parse_and_dump(const struct pc_chunk *chunk, const struct pc_vector_parser *vector,
                           struct profconv_sink *dump)
{
    PC_CLEANUP(pc_parsed_chunk_deinit) struct pc_parsed_chunk parsed = {0};
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    assert_ok(pc_script_parse(chunk, vector, false, &parsed));
    pc_draft_link(session, &parsed.draft);
    struct profconv_trace_consumer consumer = listing_consumer(dump);
    struct profconv_batch batch = {.samples = parsed.draft.samples.items,
                                   .sample_count = parsed.draft.samples.count,
                                   .unreadable_samples = parsed.draft.unreadable_samples};
    assert_ok(consumer.consume_in_order(dump, 0, &batch));
    for (size_t i = 0; i < parsed.unreadable.count; i++)
        pc_printf(dump, "line %" PRIu64 "\n", parsed.unreadable.items[i].number);
    pc_printf(dump, "%d %" PRIu64, (int)parsed.ending, parsed.last_line);
}

TEST(the_vector_parser_agrees_with_the_portable_one)
{
    static const char noise[] = "0x/ \t\r\nNW9:@`afgAF(\x80\xb0\xe1";
    if (!pc_vector_parser())
        skip();
    uint64_t seed = 5;
    for (int round = 0; round < 3000; round++) {
        PC_BUFFER(text);
        PC_BUFFER(unused);
        PC_BUFFER(by_vector);
        PC_BUFFER(by_portable);
        for (int i = 0; i < 3; i++)
            add_random_sample(&seed, &text, &unused);
        for (int i = round % 8; i; i--)
            text.bytes[random_below(&seed, (uint32_t)text.used)] =
                noise[random_below(&seed, sizeof noise)];
        text.used -= round % 3 ? 0 : random_below(&seed, 200);
        pc_put_repeated(&text, '\0', PC_CHUNK_MARGIN);
        PC_FREED char *exact = NULL; /* so that a sanitizer sees a read past the margin */
        assert_ok(pc_new(&exact, text.used));
        memcpy(exact, text.bytes, text.used);
        struct pc_chunk chunk = {.text = {exact, text.used - PC_CHUNK_MARGIN}, .first_line = 1};
        parse_and_dump(&chunk, pc_vector_parser(), &by_vector);
        parse_and_dump(&chunk, NULL, &by_portable);
        assert_string_equal(as_string(&by_vector), as_string(&by_portable));
    }
}

TEST(the_vector_parser_takes_the_plain_shapes)
{
    static const char frames[2 * PC_CHUNK_MARGIN] = "\t          401024\n\tffffffff81000000\r\n";
    static const char line[3 * PC_CHUNK_MARGIN] = BRANCHES;
    if (!pc_vector_parser())
        skip();
    bool may_be_unusual = false;
    uint64_t stack[4];
    struct profconv_branch branches[4];
    struct pc_text text = pc_text_of(frames);
    assert_int_equal(pc_vector_parser()->take_frames(&text, stack, 4), 2);
    text = (struct pc_text){line, strlen(line) - 1};
    assert_int_equal(pc_vector_parser()->take_branches(&text, branches, &may_be_unusual), 2);
    assert_false(may_be_unusual);
    static const char sample[3 * PC_CHUNK_MARGIN] = "           401024 0x401000/0x401020/P/-/-/0/";
    assert_true(pc_vector_parser()->starts_plain_sample(pc_text_of(sample), stack));
    assert_int_equal(stack[0], 0x401024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_columns_may_surround_the_branches),
        cmocka_unit_test(branch_records_come_in_several_spellings),
        cmocka_unit_test(call_stacks_come_in_several_spellings),
        cmocka_unit_test(samples_need_no_branches),
        cmocka_unit_test(a_physical_address_is_no_frame),
        cmocka_unit_test(data_addresses_alone_set_samples_apart),
        cmocka_unit_test(a_command_may_begin_as_a_comment_does),
        cmocka_unit_test(a_sample_may_hold_nothing),
        cmocka_unit_test(a_count_weighs_the_next_sample),
        cmocka_unit_test(count_lines_tell_the_two_formats_apart),
        cmocka_unit_test(records_change_the_processes),
        cmocka_unit_test(one_event_is_chosen),
        cmocka_unit_test(unreadable_lines_are_summed_up),
        cmocka_unit_test(a_cut_trace_is_refused),
        cmocka_unit_test(branch_records_without_addresses_are_refused),
        cmocka_unit_test(stacks_of_file_offsets_are_rebased),
        cmocka_unit_test(the_consumer_settles_the_file_of_an_offset),
        cmocka_unit_test(chunks_and_threads_divide_no_sample),
        cmocka_unit_test(the_vector_parser_agrees_with_the_portable_one),
        cmocka_unit_test(the_vector_parser_takes_the_plain_shapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
