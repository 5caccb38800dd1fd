#include "model/shorten.h"
#include "report/print/text_table.h"
#include "support/text/demangle.h"
#include "support/text/json.h"
#include "support/text/quantities.h"
#include "testing.h"

#include <profconv/samples.h>

#include <math.h>

#define assert_demangles(name, expected)                                                           \
    do {                                                                                           \
        PC_BUFFER(buffer);                                                                         \
        pc_put_demangled(&buffer, pc_text_of(name));                                               \
        assert_string_equal(as_string(&buffer), expected);                                         \
    } while (0)

#define assert_shortens(name, width, expected)                                                     \
    do {                                                                                           \
        PC_BUFFER(buffer);                                                                         \
        pc_put_shortened(&buffer, pc_text_of(name), width);                                        \
        assert_string_equal(as_string(&buffer), expected);                                         \
    } while (0)

TEST(json_holds_any_bytes_and_numbers)
{
    PC_BUFFER(out);
    struct pc_json json = {.sink = &out};
    pc_json_open_object(&json, NULL);
    pc_json_text(&json, "name", (struct pc_text){"a\"\\\n\0\33é\xff\xc3", 10});
    pc_json_open_array(&json, "empty");
    pc_json_close_array(&json);
    pc_json_open_array(&json, "items");
    pc_json_real(&json, NULL, NAN);
    pc_json_real(&json, NULL, 0.25);
    pc_json_id(&json, NULL, UINT64_MAX);
    pc_json_close_array(&json);
    pc_json_close_object(&json);
    assert_string_equal(as_string(&out),
                        "{\n"
                        "  \"name\": \"a\\\"\\\\\\n\\u0000\\u001bé\ufffd\ufffd\",\n"
                        "  \"empty\": [],\n"
                        "  \"items\": [\n    null,\n    0.25,\n    \"18446744073709551615\"\n  ]\n"
                        "}\n");
}

TEST(quantities_read_well)
{
    assert_string_equal(pc_grouped(999).text, "999");
    assert_string_equal(pc_grouped(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(pc_byte_size(1023).text, "1023 B");
    assert_string_equal(pc_byte_size(1536).text, "1.5 KiB");
    assert_string_equal(pc_byte_size((1 << 20) - 1).text, "1.0 MiB");
    assert_string_equal(pc_byte_size(UINT64_MAX).text, "16.0 EiB");
    assert_string_equal(pc_percent(0).text, "0.0%");
    assert_string_equal(pc_percent(0.0001).text, "<0.1%");
    assert_string_equal(pc_percent(0.12345).text, "12.3%");
}

TEST(names_are_demangled_around_their_file_and_suffix)
{
    assert_demangles("_ZN2ns4workEi", "ns::work(int)");
    assert_demangles("_Z3maxIiET_S0_S0_", "max<int>(int, int)");
    assert_demangles("_ZL4workv.__uniq.12.llvm.34", "work() [.__uniq.12.llvm.34]");
    assert_demangles("src/a.cpp;_ZL4workv", "src/a.cpp;work()");
    assert_demangles("a.cpp:_ZL4workv", "a.cpp:work()");
    assert_demangles("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_demangles("_ZN26_$LT$a..B$u20$as$u20$C$GT$3run17h0123456789abcdefE.llvm.7",
                     "<a::B as C>::run [.llvm.7]");
    assert_demangles("_RNvNtCs1234_5crate6module3run.llvm.7", "crate::module::run [.llvm.7]");
}

TEST(other_names_stay_as_they_are)
{
    static const char *const names[] = {"", "main", "f.cold", "_Z", "_ZN3cut", "_Run", "-[A b:]"};
    for (size_t i = 0; i < PC_COUNT_OF(names); i++)
        assert_demangles(names[i], names[i]);
}

static void assert_stays_mangled(const char *start, const char *repeated, size_t times,
                                 const char *end)
{
    PC_BUFFER(name);
    pc_put_string(&name, start);
    for (size_t i = 0; i < times; i++)
        pc_put_string(&name, repeated);
    pc_put_string(&name, end);
    assert_demangles(as_string(&name), name.bytes);
}

TEST(very_deep_names_stay_mangled)
{
    assert_stays_mangled("_Z1f", "P", 15000, "i");
    assert_stays_mangled("_Z1f", "P", 1 << 20, "i");
    assert_stays_mangled("_RINvC1a1f", "R", 15000, "hE");
}

/* Each type is a pair of the one before, so 34 of them would print for hours. */
TEST(a_name_that_doubles_at_each_step_stays_mangled)
{
    PC_BUFFER(name);
    pc_put_string(&name, "_Z1f1PIiiE");
    for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWX"; *id; id++)
        pc_printf(&name, "S_IS%c_S%c_E", *id, *id);
    assert_demangles(as_string(&name), name.bytes);
}

TEST(shortening_gives_up_the_least_telling_parts_first)
{
    const char *name = "outer::inner::box<pair<int, long>, 3>::open(key) [.__uniq.123456789]";
    assert_shortens(name, 68, name);
    assert_shortens(name, 67, "outer::inner::box<pair<int, long>, 3>::open(key) [.__uniq.1234…]");
    assert_shortens(name, 60, "outer::inner::box<pair<…>, 3>::open(key) [.__uniq.1234…]");
    assert_shortens(name, 47, "outer::inner::box<…>::open(key) [.__uniq.1234…]");
    assert_shortens(name, 40, "outer::inner::box<…>::open(…)");
    assert_shortens(name, 26, "outer::inner::box<…>::open");
    assert_shortens(name, 20, "…::box<…>::open");
    assert_shortens("a_long_name_in_plain_c", 16, "a_long_n…plain_c");
    assert_shortens("some/long/directory/a.c;work", 16, "a.c;work");
    assert_shortens("main:1 @ first:2 @ second:3 @ leaf", 20, "… @ second:3 @ leaf");
    assert_shortens("main(int):1 @ long_caller(int):3 @ leaf(int)", 16, "…caller:3 @ leaf");
    assert_shortens("main:1 @ a_long_name_in_plain_c", 16, "a_long_n…plain_c");
}

TEST(shortening_knows_operators_and_rust_impls)
{
    assert_shortens("box<some_type>::operator<<(some_type)", 24, "box<…>::operator<<(…)");
    assert_shortens("box<some_type>::operator->() const", 28, "box<…>::operator->() const");
    assert_shortens("(anonymous namespace)::f(some_type)", 28, "(anonymous namespace)::f(…)");
    assert_shortens("<Vec<some::Type> as Drop>::drop", 24, "<Vec<…> as Drop>::drop");
}

TEST(any_shortened_name_fits_and_stays_utf8)
{
    static const char *const pieces[] = {"<",  ">",   "(", ")", "::",       " @ ", "é",
                                         "ab", " [.", "]", "1", ".__uniq.", ";",   "operator"};
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        PC_BUFFER(name);
        PC_BUFFER(shortened);
        for (uint32_t i = random_below(&seed, 60); i; i--)
            pc_put_string(&name, pieces[random_below(&seed, PC_COUNT_OF(pieces))]);
        size_t width = 1 + random_below(&seed, 40);
        pc_put_shortened(&shortened, pc_buffer_text(&name), width);
        struct pc_text rest = pc_buffer_text(&shortened);
        assert_in_range(pc_text_columns(rest), 0, width);
        for (; rest.length; rest = pc_text_from(rest, pc_utf8_length(rest)))
            assert_int_not_equal(pc_utf8_length(rest), 0);
    }
}

static const char *print_table(const struct profconv_print_options *print,
                               struct profconv_sink *out)
{
    static const struct pc_column columns[] = {{"N", PC_NUMBERS}, {"Name", PC_NAMES}};
    PC_TEXT_TABLE(table, print, columns);
    pc_cell_count(&table, 1234);
    pc_cell_style(&table, PC_RED);
    pc_cell_name(&table, profconv_name_of_text("_ZN2ns4workEPKcS1_"));
    pc_cell_count(&table, 5);
    pc_cell_name(&table, profconv_name_of_text("a\33[2J"));
    pc_cell_count(&table, 6);
    pc_cell_name(&table, profconv_name_of_guid(77));
    out->used = 0;
    pc_text_table_print(&table, out);
    return as_string(out);
}

TEST(tables_align_escape_fit_and_colour)
{
    PC_BUFFER(out);
    assert_string_equal(print_table(&(struct profconv_print_options){0}, &out),
                        "    N  Name\n"
                        "1,234  ns::work(char const*, char const*)\n"
                        "    5  a\\x1b[2J\n"
                        "    6  77\n");
    struct profconv_print_options terminal = {.width = 30, .color = true};
    assert_non_null(strstr(print_table(&terminal, &out), "\33[31m1,234\33[0m  ns::work(…)\n"));
    struct profconv_print_options mangled = {.mangled_names = true};
    assert_non_null(strstr(print_table(&mangled, &out), "  _ZN2ns4workEPKcS1_\n"));
}

TEST(facts_wrap_between_words)
{
    PC_BUFFER(out);
    struct profconv_print_options print = {.width = 24};
    PC_TEXT_TABLE(facts, &print, pc_fact_columns);
    pc_add_fact(&facts, "Label", "one two three four %s end", "a-word-wider-than-the-column");
    pc_text_table_print(&facts, &out);
    assert_string_equal(as_string(&out), "Label  one two three\n"
                                         "       four\n"
                                         "       a-word-wider-than-the-column\n"
                                         "       end\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_holds_any_bytes_and_numbers),
        cmocka_unit_test(quantities_read_well),
        cmocka_unit_test(names_are_demangled_around_their_file_and_suffix),
        cmocka_unit_test(other_names_stay_as_they_are),
        cmocka_unit_test(very_deep_names_stay_mangled),
        cmocka_unit_test(a_name_that_doubles_at_each_step_stays_mangled),
        cmocka_unit_test(shortening_gives_up_the_least_telling_parts_first),
        cmocka_unit_test(shortening_knows_operators_and_rust_impls),
        cmocka_unit_test(any_shortened_name_fits_and_stays_utf8),
        cmocka_unit_test(tables_align_escape_fit_and_colour),
        cmocka_unit_test(facts_wrap_between_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
