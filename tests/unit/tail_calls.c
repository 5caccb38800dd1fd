#include "symbolize/contexts/tail_calls.h"

#include "testing.h"

enum { FUNCTIONS = 6, MOST_JUMPS = 9, CALL_ADDRESS = 1000 };

/* One call into function 0, and jumps whose address is their index. */
struct program {
    size_t jump_count;
    struct {
        uint32_t from, to;
    } jumps[MOST_JUMPS];
};

struct chains {
    size_t found;
    uint64_t last[FUNCTIONS];
    size_t last_length;
};

static void try_every_chain(const struct program *program, uint32_t at, uint32_t goal,
                            unsigned visited, uint64_t *chain, size_t length, size_t max_length,
                            struct chains *chains)
{
    if (at == goal) {
        chains->found++;
        chains->last_length = length;
        memcpy(chains->last, chain, length * sizeof *chain);
        return;
    }
    visited |= 1U << at;
    for (size_t i = 0; length < max_length && i < program->jump_count; i++) {
        if (program->jumps[i].from != at || (visited >> program->jumps[i].to & 1))
            continue;
        chain[length] = i;
        try_every_chain(program, program->jumps[i].to, goal, visited, chain, length + 1, max_length,
                        chains);
    }
}

/* Returns how many functions had frames restored. */
static size_t check_program(const struct program *program, size_t max_length)
{
    PC_OWNED(tail_calls) struct pc_tail_calls *graph = NULL;
    size_t restored = 0;
    assert_ok(pc_tail_calls_create(max_length, &graph));
    assert_ok(pc_tail_calls_add_call(graph, CALL_ADDRESS, 0));
    for (size_t i = 0; i < program->jump_count; i++)
        assert_ok(pc_tail_calls_add_jump(graph, i, program->jumps[i].from, program->jumps[i].to));
    for (uint32_t goal = 0; goal < FUNCTIONS; goal++) {
        struct chains chains = {0};
        struct pc_jumps jumps;
        uint64_t chain[FUNCTIONS];
        try_every_chain(program, 0, goal, 0, chain, 0, max_length, &chains);
        assert_ok(pc_tail_calls_find(graph, CALL_ADDRESS, goal, &jumps));
        assert_int_equal(jumps.count, chains.found == 1 ? chains.last_length : 0);
        for (size_t i = 0; i < jumps.count; i++)
            assert_int_equal(jumps.addresses[i], chains.last[i]);
        restored += jumps.count > 0;
    }
    return restored;
}

TEST(a_chain_is_found_exactly_where_it_is_the_only_one)
{
    uint64_t seed = 1;
    size_t restored = 0;
    for (size_t round = 0; round < 5000; round++) {
        struct program program = {.jump_count = random_below(&seed, MOST_JUMPS + 1)};
        for (size_t i = 0; i < program.jump_count; i++) {
            program.jumps[i].from = random_below(&seed, FUNCTIONS);
            program.jumps[i].to = random_below(&seed, FUNCTIONS);
        }
        restored += check_program(&program, random_below(&seed, FUNCTIONS));
    }
    assert_true(restored > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_is_found_exactly_where_it_is_the_only_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
