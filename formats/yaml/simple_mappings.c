#include "yaml/simple_mappings.h"

struct scanner {
    struct pc_text rest;
    const char *line_start;
    uint32_t line;
};

void pc_simple_mappings_deinit(struct pc_simple_mappings *self)
{
    pc_buffer_deinit(&self->rest);
    free(self->mappings.items);
    free(self->words.items);
}

static struct pc_yaml_position position_of(const struct scanner *scanner)
{
    return (struct pc_yaml_position){scanner->line,
                                     (uint32_t)(scanner->rest.bytes - scanner->line_start) + 1};
}

static void skip_spaces(struct scanner *scanner)
{
    while (pc_take_prefix(&scanner->rest, " "))
        continue;
}

static inline bool is_word_character(char c)
{
    return ((unsigned)((c | 0x20) - 'a') < 26) | pc_is_digit(c) | (c == '_') | (c == '.');
}

static inline bool take_word(struct scanner *scanner, struct pc_yaml_word *ret)
{
    size_t length = 0;
    while (length < scanner->rest.length && is_word_character(scanner->rest.bytes[length]))
        length++;
    *ret = (struct pc_yaml_word){{scanner->rest.bytes, length}, position_of(scanner)};
    scanner->rest = pc_text_from(scanner->rest, length);
    return length > 0;
}

/* LLVM goes on in the next line where one gets long. Unindented, a word could end the document. */
static bool take_separator(struct scanner *scanner)
{
    if (!pc_take_prefix(&scanner->rest, ", "))
        return false;
    if (pc_take_prefix(&scanner->rest, "\n ")) {
        scanner->line_start = scanner->rest.bytes - 1;
        scanner->line++;
        skip_spaces(scanner);
    }
    return true;
}

/* Starts at the brace. *ret_found stays false unless the mapping is simple and ends its line. */
static struct profconv_error *take_words(struct pc_simple_mappings *self, struct scanner *scanner,
                                         bool *ret_found)
{
    if (!pc_take_prefix(&scanner->rest, "{ "))
        return NULL;
    do {
        PC_TRY(pc_vector_reserve(&self->words, 2));
        struct pc_yaml_word *pair = &self->words.items[self->words.count];
        if (!take_word(scanner, &pair[0]) || !pc_take_prefix(&scanner->rest, ": ") ||
            !take_word(scanner, &pair[1]))
            return NULL;
        self->words.count += 2;
    } while (take_separator(scanner));
    *ret_found = pc_take_prefix(&scanner->rest, " }") && pc_text_starts_with(scanner->rest, "\n");
    return NULL;
}

struct profconv_error *pc_simple_mappings_find(struct pc_simple_mappings *self, struct pc_text text,
                                               uint32_t first_line)
{
    self->rest.used = self->mappings.count = self->words.count = 0;
    const char *copied = text.bytes;
    struct scanner scanner = {text, text.bytes, first_line};
    for (struct pc_text line; scanner.rest.length; scanner.line++) {
        scanner.line_start = scanner.rest.bytes;
        skip_spaces(&scanner);
        if (pc_take_prefix(&scanner.rest, "- ")) {
            struct pc_simple_mapping mapping = {position_of(&scanner), self->words.count, 0};
            struct scanner after = scanner;
            bool is_found = false;
            PC_TRY(take_words(self, &after, &is_found));
            mapping.end_word = self->words.count;
            if (is_found) {
                PC_TRY(pc_vector_push(&self->mappings, mapping));
                pc_put_text(&self->rest, pc_text_between(copied, scanner.rest.bytes));
                pc_put_string(&self->rest, "{}");
                pc_put_repeated(&self->rest, '\n', after.line - scanner.line);
                copied = after.rest.bytes;
                scanner = after;
            }
        }
        (void)pc_take_line(&scanner.rest, &line);
    }
    pc_put_text(&self->rest, pc_text_between(copied, scanner.rest.bytes));
    return pc_sink_check(&self->rest);
}
