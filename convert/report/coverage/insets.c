#include "report/coverage/insets.h"

struct pc_text pc_short_count(uint64_t count, struct pc_digits *room)
{
    struct pc_text digits = pc_digits_of(count, room);
    if (digits.length <= 3)
        return digits;
    char text[5];
    size_t length = 0;
    size_t whole = (digits.length - 1) % 3 + 1;
    for (size_t i = 0; i < 3; i++) {
        if (i == whole)
            text[length++] = '.';
        text[length++] = digits.bytes[i];
    }
    text[length++] = "kMGTPE"[(digits.length - 4) / 3];
    memcpy(room->bytes, text, length);
    return (struct pc_text){room->bytes, length};
}

static void put_position(struct profconv_sink *out, pc_position position)
{
    pc_put_char(out, '(');
    pc_put_decimal(out, pc_line_of(position));
    pc_put_char(out, ':');
    pc_put_decimal(out, pc_column_of(position));
    pc_put_char(out, ')');
}

void pc_put_branch_row(struct pc_inset inset, const struct pc_branch *branch, bool as_percent,
                       uint64_t largest_count)
{
    struct profconv_sink *out = inset.out;
    pc_start_row(inset);
    pc_put_string(out, "  Branch ");
    put_position(out, branch->start);
    if (pc_branch_is_folded(branch)) {
        pc_put_string(out, ": [Folded - Ignored]\n");
        return;
    }
    double total = (double)branch->counts[PC_TRUE_SIDE] + (double)branch->counts[PC_FALSE_SIDE];
    for (size_t side = 0; side < 2; side++) {
        pc_put_string(out, side == PC_TRUE_SIDE ? ": [" : ", ");
        if (branch->is_folded[side]) {
            pc_put_string(out, "Folded");
            continue;
        }
        uint64_t count = branch->counts[side];
        pc_put_string(out, side == PC_TRUE_SIDE ? "True: " : "False: ");
        if (as_percent)
            pc_printf(out, "%.2f%%", count ? (double)count / total * 100 : 0);
        else
            pc_put_text(out,
                        pc_short_count(pc_min(count, largest_count), &(struct pc_digits){{0}}));
    }
    pc_put_string(out, "]\n");
}

static void put_row(struct pc_inset inset, const char *text)
{
    pc_start_row(inset);
    pc_put_string(inset.out, text);
}

static void put_label(struct pc_inset inset, const char *before, size_t index, const char *after)
{
    pc_put_string(inset.out, before);
    pc_put_decimal(inset.out, index + 1);
    pc_put_string(inset.out, after);
}

static void put_test_vectors(struct pc_inset inset, const struct pc_decision *decision)
{
    size_t count = decision->condition_count;
    put_row(inset, "     ");
    if (decision->vector_count == 0) {
        pc_put_string(inset.out, "None.\n");
        return;
    }
    for (size_t i = 0; i < count; i++)
        put_label(inset, "C", i, i + 1 < count ? ", " : "    Result\n");
    for (size_t vector = 0; vector < decision->vector_count; vector++) {
        pc_start_row(inset);
        put_label(inset, "  ", vector, " { ");
        for (size_t i = 0; i < count; i++) {
            bool is_constant = decision->conditions[i].is_constant;
            pc_put(inset.out,
                   is_constant ? "C" : &PC_CONDITION_LETTERS[pc_test_vector(decision, vector)[i]],
                   1);
            pc_put_string(inset.out, i + 1 < count ? ",  " : "  = ");
        }
        pc_put_string(inset.out,
                      vector < decision->false_vector_count ? "F      }\n" : "T      }\n");
    }
}

static void put_pairs(struct pc_inset inset, const struct pc_decision *decision)
{
    for (size_t i = 0; i < decision->condition_count; i++) {
        const struct pc_condition *condition = &decision->conditions[i];
        pc_start_row(inset);
        put_label(inset, "  C", i, "-Pair: ");
        if (condition->is_constant)
            pc_put_string(inset.out, "constant folded\n");
        else if (condition->true_vector)
            pc_printf(inset.out, "covered: (%u,%u)\n", condition->false_vector,
                      condition->true_vector);
        else
            pc_put_string(inset.out, "not covered\n");
    }
}

void pc_put_decision_rows(struct pc_inset inset, const struct pc_decision *decision)
{
    struct profconv_sink *out = inset.out;
    put_row(inset, "---> MC/DC Decision Region ");
    put_position(out, decision->start);
    pc_put_string(out, " to ");
    put_position(out, decision->end);
    pc_put_char(out, '\n');
    put_row(inset, "\n");
    put_row(inset, "  Number of Conditions: ");
    pc_put_decimal(out, decision->condition_count);
    pc_put_char(out, '\n');
    for (size_t i = 0; i < decision->condition_count; i++) {
        pc_start_row(inset);
        put_label(inset, "     Condition C", i, " --> ");
        put_position(out, decision->conditions[i].start);
        pc_put_char(out, '\n');
    }
    put_row(inset, "\n");
    put_row(inset, "  Executed MC/DC Test Vectors:\n");
    put_row(inset, "\n");
    put_test_vectors(inset, decision);
    put_row(inset, "\n");
    put_pairs(inset, decision);

    double percent = pc_percent_covered(pc_decision_covered(decision));
    enum pc_color color = percent < 100 ? PC_ON_RED : PC_NO_COLOR;
    put_row(inset, "  MC/DC Coverage for Decision: ");
    pc_start_color(inset.style, out, color);
    pc_printf(out, "%.2f%%", percent);
    pc_end_color(inset.style, out, color);
    pc_put_char(out, '\n');
    put_row(inset, "\n");
}
