/* Block address maps, the algorithms of layout, and their public calls. */
#include "testing.h"

#include "binary/binary.h"
#include "code/block_map.h"
#include "job/inputs.h"
#include "layout/chains.h"
#include "layout/ext_tsp.h"

#include <math.h>
#include <profconv/profconv.h>

/* Block address maps */

#define ADDRESS "\x00\x10\0\0\0\0\0\0"
#define BYTES(literal) ((struct pc_text){(literal), sizeof(literal) - 1})

static struct profconv_error *decode(struct pc_text bytes, bool has_version, pc_mapped_blocks *ret)
{
    struct pc_block_record record = {.bytes = pc_cursor_over("map", bytes.bytes, bytes.length),
                                     .has_version = has_version};
    ret->count = 0;
    return pc_block_record_decode(&record, ret);
}

/* Each holds a block of 5 bytes at 0x1000, and a landing pad of 7 at 0x1008. */
TEST(every_version_gives_the_same_blocks)
{
    const struct {
        struct pc_text bytes;
        bool has_version;
        uint32_t second_id;
    } records[] = {
        {BYTES(ADDRESS "\2"
                       "\0\5\x08"
                       "\x08\7\4"),
         false, 1},
        {BYTES("\1\0" ADDRESS "\2"
               "\0\5\x08"
               "\3\7\4"),
         true, 1},
        {BYTES("\2\0" ADDRESS "\2"
               "\0\0\5\x08"
               "\x09\3\7\4"),
         true, 9},
        {BYTES("\2\x08\2" ADDRESS "\1"
               "\0\0\5\x08" ADDRESS "\1"
               "\x09\x08\7\4"),
         true, 9},
        {BYTES("\3\x20" ADDRESS "\2"
               "\0\0\2\1\3\1\x08"
               "\x09\3\0\7\4"),
         true, 9},
        {BYTES("\4\x40" ADDRESS "\2"
               "\0\0\5\x08"
               "12345678"
               "\x09\3\7\4"
               "12345678"),
         true, 9},
        {BYTES("\5\x87\0" ADDRESS "\2"
               "\0\0\5\x08"
               "\x09\3\7\4"
               "\1"
               "\1\1\1\x09\1\1"
               "\1\1\0"),
         true, 9},
    };
    PC_FREED pc_mapped_blocks blocks = {0};
    for (size_t i = 0; i < PC_COUNT_OF(records); i++) {
        struct pc_text bytes = records[i].bytes;
        assert_ok(decode(bytes, records[i].has_version, &blocks));
        assert_int_equal(blocks.count, 2);
        assert_true(blocks.items[0].end == 0x1005 && blocks.items[0].size == 5);
        assert_true(blocks.items[0].can_fall_through && !blocks.items[0].is_landing_pad);
        assert_true(blocks.items[1].end == 0x100f && blocks.items[1].size == 7);
        assert_true(blocks.items[1].is_landing_pad && blocks.items[1].id == records[i].second_id);
        while (bytes.length--)
            assert_fails(MALFORMED, "map", decode(bytes, records[i].has_version, &blocks));
    }
}

TEST(maps_that_cannot_serve_are_refused)
{
    PC_FREED pc_mapped_blocks blocks = {0};
    assert_fails(UNSUPPORTED, "version is 6", decode(BYTES("\6\0\0"), true, &blocks));
    assert_fails(UNSUPPORTED, "features 0x100", decode(BYTES("\5\0\1"), true, &blocks));
    assert_fails(UNSUPPORTED, "blocks were left out", decode(BYTES("\2\x10"), true, &blocks));
    assert_fails(MALFORMED, "overlaps",
                 decode(BYTES(ADDRESS "\2"
                                      "\0\5\0"
                                      "\4\1\0"),
                        false, &blocks));
    assert_fails(LIMIT, "16777216 blocks",
                 decode(BYTES(ADDRESS "\x81\x80\x80\x08"), false, &blocks));
    assert_fails(LIMIT, "4 GiB",
                 decode(BYTES(ADDRESS "\1"
                                      "\1\xff\xff\xff\xff\x0f\0"),
                        false, &blocks));
}

/* Blocks */

static double score_of(const struct pc_block_graph *graph, const uint32_t *order)
{
    PC_FREED double *starts = NULL;
    assert_ok(pc_new(&starts, graph->block_count));
    double end = 0;
    double score = 0;
    for (size_t i = 0; i < graph->block_count; i++) {
        starts[order[i]] = end;
        end += graph->sizes[order[i]];
    }
    for (size_t i = 0; i < graph->edge_count; i++) {
        struct pc_block_edge edge = graph->edges[i];
        score += (double)edge.count *
                 pc_ext_tsp_score(starts[edge.to] - starts[edge.from] - graph->sizes[edge.from]);
    }
    return score;
}

static void assert_permutation(const uint32_t *order, size_t count)
{
    PC_FREED bool *is_seen = NULL;
    assert_ok(pc_new(&is_seen, count));
    for (size_t i = 0; i < count; i++) {
        assert_true(order[i] < count && !is_seen[order[i]]);
        is_seen[order[i]] = true;
    }
}

static double order_blocks(const struct pc_block_graph *graph, uint32_t *order)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    assert_ok(pc_order_blocks(session, graph, order));
    assert_int_equal(order[0], 0);
    assert_permutation(order, graph->block_count);
    return score_of(graph, order);
}

TEST(two_lighter_fall_throughs_beat_the_heaviest)
{
    const uint32_t sizes[] = {16, 16, 16};
    const struct pc_block_edge edges[] = {{0, 1, 100}, {0, 2, 80}, {2, 1, 80}};
    uint32_t order[3];
    (void)order_blocks(&(struct pc_block_graph){sizes, edges, 3, 3}, order);
    assert_memory_equal(order, ((uint32_t[]){0, 2, 1}), sizeof order);
}

/* Over all orders that begin with the first `fixed` blocks. */
static double best_score(const struct pc_block_graph *graph, uint32_t *order, size_t fixed)
{
    double best = fixed == graph->block_count ? score_of(graph, order) : 0;
    for (size_t i = fixed; i < graph->block_count; i++) {
        uint32_t block = order[fixed];
        order[fixed] = order[i];
        order[i] = block;
        best = fmax(best, best_score(graph, order, fixed + 1));
        order[i] = order[fixed];
        order[fixed] = block;
    }
    return best;
}

TEST(small_functions_come_near_the_best_order)
{
    enum { BLOCKS = 7 };
    double reached = 0;
    double possible = 0;
    for (uint64_t seed = 1; seed <= 300; seed++) {
        uint64_t random = seed;
        uint32_t sizes[BLOCKS];
        uint32_t order[BLOCKS];
        struct pc_block_edge edges[2 * BLOCKS];
        struct pc_block_graph graph = {sizes, edges, BLOCKS, 0};
        for (uint32_t i = 0; i < BLOCKS; i++) {
            uint32_t first = random_below(&random, BLOCKS);
            sizes[i] = 1 + random_below(&random, 200);
            edges[graph.edge_count++] =
                (struct pc_block_edge){i, first, 1 + random_below(&random, 1000)};
            uint32_t second = random_below(&random, BLOCKS);
            if (second != first)
                edges[graph.edge_count++] =
                    (struct pc_block_edge){i, second, 1 + random_below(&random, 1000)};
        }
        reached += order_blocks(&graph, order);
        possible += best_score(&graph, order, 1);
    }
    assert_true(reached >= 0.99 * possible);
}

/* An interpreter's loop: block 1 jumps to each case, whose two blocks lie far apart and lead back.
 */
TEST(a_function_of_100000_blocks_gets_every_fall_through)
{
    enum { CASES = 50000, BLOCKS = 2 + 2 * CASES };
    PC_FREED uint32_t *sizes = NULL;
    PC_FREED uint32_t *order = NULL;
    PC_FREED PC_VECTOR(struct pc_block_edge) edges = {0};
    assert_ok(pc_new(&sizes, BLOCKS));
    assert_ok(pc_new(&order, BLOCKS));
    for (uint32_t i = 0; i < BLOCKS; i++)
        sizes[i] = 4 + i % 9;
    assert_ok(pc_vector_push(&edges, {0, 1, 1}));
    for (uint32_t i = 2; i < 2 + CASES; i++) {
        struct pc_block_edge of_case[] = {{1, i, 10}, {i, i + CASES, 10}, {i + CASES, 1, 10}};
        assert_ok(pc_vector_append(&edges, of_case, PC_COUNT_OF(of_case)));
    }
    assert_true(order_blocks(&(struct pc_block_graph){sizes, edges.items, BLOCKS, edges.count},
                             order) > 10 * (double)CASES);
}

/* Functions */

static double nearness(double distance)
{
    return 1 / (1 + fabs(distance));
}

TEST(callers_join_their_callees_and_dense_chains_lead)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    const struct pc_chain_item items[] = {{1000, 10}, {100, 1}, {16, 900}, {100, 1}, {64, 0}};
    /* Item 0 calls 3 from its start and 1 from its end. */
    const struct pc_chain_edge calls[] = {{0, 3, 0, 0, 50}, {0, 1, 990, 0, 50}};
    uint32_t order[5];
    assert_ok(pc_order_in_chains(
        session, &(struct pc_chain_graph){items, calls, 5, 2, .score = nearness}, order));
    assert_memory_equal(order, ((uint32_t[]){2, 3, 0, 1, 4}), sizeof order);
}

/* The public calls */

TEST(a_layout_is_made_and_walked)
{
    PC_OWNED(session) struct profconv_session *session = test_session(NULL, NULL);
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    PC_OWNED(binary) struct profconv_binary *binary = NULL;
    PC_OWNED(profile) struct profconv_profile *counts = NULL;
    PC_OWNED(profile) struct profconv_profile *layout = NULL;
    PC_OWNED(profile) struct profconv_profile *sum = NULL;
    assert_ok(profconv_inputs_create(&inputs));
    assert_ok(profconv_inputs_add(inputs, FIXTURES "/layout/tolls.unsym", 1));
    assert_ok(profconv_load(session, inputs, NULL, &counts));
    assert_ok(profconv_binary_open(session, FIXTURES "/layout/tolls", NULL, &binary));
    assert_ok(profconv_lay_out(session, binary, counts, NULL, &layout));
    assert_fails(USAGE, "holds no", profconv_lay_out(session, binary, layout, NULL, &sum));
    profconv_binary_close(pc_take(&binary));

    size_t with_alias = 0;
    for (size_t i = 0; i < 5; i++) {
        const struct profconv_ordered_function *function = profconv_code_layout_function(layout, i);
        assert_int_equal(function->module != NULL, strcmp(function->names[0], "rounded") == 0);
        if (function->name_count == 1)
            continue;
        with_alias++;
        assert_string_equal(function->names[0], "road_fee");
        assert_true(function->has_cold_part && function->block_count == 5);
        assert_memory_equal(function->blocks, ((uint32_t[]){0, 2, 4, 5, 1}), 5 * sizeof(uint32_t));
    }
    assert_int_equal(with_alias, 1);
    assert_null(profconv_code_layout_function(layout, 5));
    assert_null(profconv_code_layout_function(counts, 0));
    assert_ok(profconv_profile_create("sum", &sum));
    assert_fails(MISMATCH, "cannot be added up", profconv_profile_merge(session, sum, layout, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_gives_the_same_blocks),
        cmocka_unit_test(maps_that_cannot_serve_are_refused),
        cmocka_unit_test(two_lighter_fall_throughs_beat_the_heaviest),
        cmocka_unit_test(small_functions_come_near_the_best_order),
        cmocka_unit_test(a_function_of_100000_blocks_gets_every_fall_through),
        cmocka_unit_test(callers_join_their_callees_and_dense_chains_lead),
        cmocka_unit_test(a_layout_is_made_and_walked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
