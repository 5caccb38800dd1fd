#include "report/print/text_table.h"

#include "model/shorten.h"
#include "support/base/names.h"
#include "support/text/demangle.h"
#include "support/text/quantities.h"

enum { GAP = 2, MIN_FLEXIBLE_WIDTH = 16 };

struct pc_cell {
    size_t start, length; /* in the table's text */
    enum pc_style style;
};

const struct pc_column pc_fact_columns[2] = {{NULL, PC_WORDS}, {NULL, PC_PROSE}};

void pc_text_table_deinit(struct pc_text_table *table)
{
    free(table->cells.items);
    pc_buffer_deinit(&table->text);
    pc_buffer_deinit(&table->scratch);
}

/* Makes a cell of the scratch buffer. */
static void end_cell(struct pc_text_table *table)
{
    struct pc_text raw = pc_buffer_text(&table->scratch);
    size_t start = table->text.used;
    pc_put_printable(&table->text, raw.bytes, raw.length);
    table->scratch.used = 0;
    PC_OWNED(error) struct profconv_error *error =
        pc_vector_push(&table->cells, {start, table->text.used - start, PC_PLAIN});
    table->text.failed |= error || table->scratch.failed;
}

void pc_cell_printf(struct pc_text_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pc_vprintf(&table->scratch, format, arguments);
    va_end(arguments);
    end_cell(table);
}

void pc_cell_text(struct pc_text_table *table, struct pc_text text)
{
    pc_put_text(&table->scratch, text);
    end_cell(table);
}

void pc_cell_string(struct pc_text_table *table, const char *string)
{
    pc_cell_text(table, pc_text_of(string));
}

void pc_cell_count(struct pc_text_table *table, uint64_t count)
{
    pc_cell_string(table, pc_grouped(count).text);
}

void pc_cell_share(struct pc_text_table *table, double share)
{
    pc_cell_string(table, pc_percent(share).text);
}

void pc_put_display_name(struct profconv_sink *buffer, const struct profconv_print_options *print,
                         struct profconv_name name)
{
    if (!name.text)
        pc_put_decimal(buffer, name.guid);
    else if (print->mangled_names)
        pc_put_text(buffer, pc_text_of_name(name));
    else
        pc_put_demangled(buffer, pc_text_of_name(name));
}

void pc_cell_name(struct pc_text_table *table, struct profconv_name name)
{
    pc_put_display_name(&table->scratch, table->print, name);
    end_cell(table);
}

void pc_cell_style(struct pc_text_table *table, enum pc_style style)
{
    if (table->cells.count)
        table->cells.items[table->cells.count - 1].style = style;
}

void pc_add_fact(struct pc_text_table *table, const char *label, const char *format, ...)
{
    pc_cell_string(table, label);
    pc_cell_style(table, PC_BOLD);
    va_list arguments;
    va_start(arguments, format);
    pc_vprintf(&table->scratch, format, arguments);
    va_end(arguments);
    end_cell(table);
}

static void put_styled(struct profconv_sink *sink, const struct profconv_print_options *print,
                       enum pc_style style, struct pc_text text)
{
    static const char *const escapes[] = {
        [PC_BOLD] = "\33[1m",   [PC_FAINT] = "\33[2m",   [PC_RED] = "\33[31m",
        [PC_GREEN] = "\33[32m", [PC_YELLOW] = "\33[33m",
    };
    bool is_styled = print->color && style != PC_PLAIN;
    if (is_styled)
        pc_put_string(sink, escapes[style]);
    pc_put_text(sink, text);
    if (is_styled)
        pc_put_string(sink, "\33[0m");
}

void pc_put_heading(struct profconv_sink *sink, const struct profconv_print_options *print,
                    const char *format, ...)
{
    static const struct pc_column line[] = {{NULL, PC_PROSE}};
    PC_TEXT_TABLE(table, print, line);
    va_list arguments;
    va_start(arguments, format);
    pc_vprintf(&table.scratch, format, arguments);
    va_end(arguments);
    end_cell(&table);
    pc_cell_style(&table, PC_BOLD);
    pc_put_char(sink, '\n');
    pc_text_table_print(&table, sink);
}

struct printer {
    const struct pc_text_table *table;
    struct profconv_sink *sink;
    size_t starts[PC_MAX_COLUMNS], widths[PC_MAX_COLUMNS];
    size_t position; /* the columns that the current line has so far */
};

static struct pc_text text_of_cell(const struct pc_text_table *table, size_t index)
{
    const struct pc_cell *cell = &table->cells.items[index];
    return (struct pc_text){pc_buffer_text(&table->text).bytes + cell->start, cell->length};
}

static bool is_flexible(const struct pc_column *column)
{
    return column->kind == PC_NAMES || column->kind == PC_PROSE;
}

/* Each column is as wide as its content, except that flexible ones share what the rest leave. */
static void lay_out(struct printer *printer)
{
    const struct pc_text_table *table = printer->table;
    size_t *widths = printer->widths;
    size_t fixed_width = table->indent + GAP * (table->column_count - 1);
    size_t flexible_count = 0;
    for (size_t c = 0; c < table->column_count; c++) {
        widths[c] = table->columns[c].title ? strlen(table->columns[c].title) : 0;
        for (size_t i = c; i < table->cells.count; i += table->column_count)
            widths[c] = pc_max(widths[c], pc_text_columns(text_of_cell(table, i)));
        if (is_flexible(&table->columns[c]))
            flexible_count++;
        else
            fixed_width += widths[c];
    }
    size_t room = pc_saturating_subtract(table->print->width, fixed_width);
    for (size_t c = 0; c < table->column_count; c++) {
        if (table->print->width && is_flexible(&table->columns[c])) {
            widths[c] = pc_min(widths[c], pc_max(room / flexible_count--, MIN_FLEXIBLE_WIDTH));
            room = pc_saturating_subtract(room, widths[c]);
        }
        printer->starts[c] = c ? printer->starts[c - 1] + widths[c - 1] + GAP : table->indent;
    }
}

static void end_line(struct printer *printer)
{
    pc_put_char(printer->sink, '\n');
    printer->position = 0;
}

/* Padding goes before text and never after it, so no line ends with spaces. */
static void put_aligned(struct printer *printer, size_t column, struct pc_text text,
                        enum pc_style style)
{
    size_t width = pc_text_columns(text);
    if (width == 0)
        return;
    size_t start = printer->starts[column];
    if (printer->table->columns[column].kind == PC_NUMBERS)
        start += printer->widths[column] - width;
    pc_put_repeated(printer->sink, ' ', pc_saturating_subtract(start, printer->position));
    put_styled(printer->sink, printer->table->print, style, text);
    printer->position = pc_max(start, printer->position) + width;
}

/* A word that is wider than the column stays whole, since it may be a path or a flag to copy. */
static void put_wrapped(struct printer *printer, size_t column, struct pc_text text,
                        enum pc_style style)
{
    size_t width = printer->widths[column];
    while (pc_text_columns(text) > width) {
        const char *space = memrchr(text.bytes, ' ', width + 1);
        if (!space)
            space = pc_text_find(text, " ");
        if (!space)
            break;
        put_aligned(printer, column, pc_text_between(text.bytes, space), style);
        end_line(printer);
        text = pc_text_between(space + 1, text.bytes + text.length);
    }
    put_aligned(printer, column, text, style);
}

static void put_cell(struct printer *printer, size_t column, struct pc_text text,
                     enum pc_style style)
{
    enum pc_column_kind kind = printer->table->columns[column].kind;
    if (kind == PC_PROSE) {
        put_wrapped(printer, column, text, style);
    } else if (kind == PC_NAMES && text.length > printer->widths[column]) {
        PC_BUFFER(name);
        pc_put_shortened(&name, text, printer->widths[column]);
        printer->sink->failed |= name.failed;
        put_aligned(printer, column, pc_buffer_text(&name), style);
    } else {
        put_aligned(printer, column, text, style);
    }
    if (column + 1 == printer->table->column_count)
        end_line(printer);
}

void pc_text_table_print(const struct pc_text_table *table, struct profconv_sink *sink)
{
    if (table->text.failed) {
        sink->failed = true;
        return;
    }
    struct printer printer = {.table = table, .sink = sink};
    lay_out(&printer);
    for (size_t c = 0; table->columns[0].title && c < table->column_count; c++)
        put_cell(&printer, c, pc_text_of(table->columns[c].title), PC_FAINT);
    for (size_t i = 0; i < table->cells.count; i++)
        put_cell(&printer, i % table->column_count, text_of_cell(table, i),
                 table->cells.items[i].style);
}
