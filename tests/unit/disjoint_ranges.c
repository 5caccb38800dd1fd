#include "symbolize/disjoint_ranges.h"

#include "support/base/keyed.h"
#include "testing.h"

enum { ADDRESSES = 64 };

TEST(stretches_add_up_the_ranges_that_cover_them)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        PC_CLEANUP(pc_disjoint_ranges_deinit) struct pc_disjoint_ranges disjoint = {0};
        uint64_t base = random_u64(&seed) >> 1;
        uint64_t counts[ADDRESSES] = {0};
        uint64_t uncovered = UINT64_MAX;
        for (size_t i = random_below(&seed, 12); i > 0; i--) {
            uint32_t start = random_below(&seed, ADDRESSES);
            uint32_t end = start + 1 + random_below(&seed, ADDRESSES - start);
            uint64_t count = random_below(&seed, 3) ? random_below(&seed, 4) : random_u64(&seed);
            assert_ok(pc_vector_push(&disjoint.ranges, {base + start, base + end, count}));
            for (uint32_t at = start; at < end; at++) {
                pc_add_count(&counts[at], count);
                uncovered &= ~(UINT64_C(1) << at);
            }
        }
        assert_ok(pc_disjoint_ranges_cut(&disjoint));
        for (size_t i = 0; i < disjoint.parts.count; i++) {
            struct pc_counted_range part = disjoint.parts.items[i];
            for (uint64_t at = part.start - base; at < part.end - base; at++) {
                assert_int_equal(part.count, counts[at]);
                assert_false(uncovered >> at & 1);
                uncovered |= UINT64_C(1) << at;
            }
        }
        assert_int_equal(uncovered, UINT64_MAX);
    }
}

TEST(sorting_by_key_is_stable)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 200; round++) {
        struct pc_keyed items[300];
        size_t count = random_below(&seed, PC_COUNT_OF(items));
        uint64_t varying_bits = random_u64(&seed) >> random_below(&seed, 64)
                                                         << random_below(&seed, 64);
        for (size_t i = 0; i < count; i++)
            items[i] = (struct pc_keyed){random_u64(&seed) & varying_bits, i};
        assert_ok(pc_sort_keyed(items, count));
        for (size_t i = 1; i < count; i++) {
            bool is_tie = items[i - 1].key == items[i].key;
            assert_true(is_tie ? items[i - 1].value < items[i].value
                               : items[i - 1].key < items[i].key);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stretches_add_up_the_ranges_that_cover_them),
        cmocka_unit_test(sorting_by_key_is_stable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
