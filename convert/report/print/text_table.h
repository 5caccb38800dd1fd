/* The table printer of the readable reports: alignment, colour, and names that fit the width.
 *
 *   static const struct pc_column columns[] = {{"Samples", PC_NUMBERS}, {"Function", PC_NAMES}};
 *   PC_TEXT_TABLE(table, options->print, columns);
 *   pc_cell_count(&table, 12);
 *   pc_cell_name(&table, name);
 *   pc_text_table_print(&table, sink);
 *
 * As with a sink, no call fails: printing passes a failure on to the sink. */
#ifndef PC_REPORT_PRINT_TEXT_TABLE_H
#define PC_REPORT_PRINT_TEXT_TABLE_H

#include "support/io/sink.h"

#include <profconv/report.h>

#define PC_MAX_COLUMNS 12

enum pc_column_kind {
    PC_NUMBERS, /* aligned to the right */
    PC_WORDS,   /* to the left */
    PC_NAMES,   /* to the left, and shortened to the room that the other columns leave */
    PC_PROSE,   /* the last column only: to the left, and wrapped at spaces */
};

struct pc_column {
    const char *title; /* NULL in the first column: the table has no row of titles */
    enum pc_column_kind kind;
};

enum pc_style { PC_PLAIN, PC_BOLD, PC_FAINT, PC_RED, PC_GREEN, PC_YELLOW };

struct pc_text_table {
    const struct profconv_print_options *print;
    const struct pc_column *columns;
    size_t column_count;
    size_t indent;

    PC_VECTOR(struct pc_cell) cells;
    struct profconv_sink text;    /* of all cells, printable */
    struct profconv_sink scratch; /* of the cell being made */
};

void pc_text_table_deinit(struct pc_text_table *table);

/* Declares a table that lasts as long as the scope. */
#define PC_TEXT_TABLE(name, print_options, column_array)                                           \
    PC_CLEANUP(pc_text_table_deinit) struct pc_text_table name = {.print = (print_options),        \
                                                                  .columns = (column_array),       \
                                                                  .column_count =                  \
                                                                      PC_COUNT_OF(column_array)}

/* Cells fill rows from left to right. Control characters are escaped in all of them. */

__attribute__((format(printf, 2, 3))) void pc_cell_printf(struct pc_text_table *table,
                                                          const char *format, ...);
void pc_cell_text(struct pc_text_table *table, struct pc_text text);
void pc_cell_string(struct pc_text_table *table, const char *string);
void pc_cell_count(struct pc_text_table *table, uint64_t count);
void pc_cell_share(struct pc_text_table *table, double share);

/* Demangled, unless the options say otherwise. The GUID stands in for a name without text. */
void pc_cell_name(struct pc_text_table *table, struct profconv_name name);

/* Styles the cell that was added last. */
void pc_cell_style(struct pc_text_table *table, enum pc_style style);

void pc_text_table_print(const struct pc_text_table *table, struct profconv_sink *sink);

/* A table of facts has a label and a sentence in each row. */
extern const struct pc_column pc_fact_columns[2];
__attribute__((format(printf, 3, 4))) void pc_add_fact(struct pc_text_table *table,
                                                       const char *label, const char *format, ...);

/* An empty line, and a line in bold. */
__attribute__((format(printf, 3, 4))) void
pc_put_heading(struct profconv_sink *sink, const struct profconv_print_options *print,
               const char *format, ...);

/* Appends to a buffer what pc_cell_name shows, before it is escaped and shortened. */
void pc_put_display_name(struct profconv_sink *buffer, const struct profconv_print_options *print,
                         struct profconv_name name);

#endif
