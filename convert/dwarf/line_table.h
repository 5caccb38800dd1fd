/* A unit's line table. It is run here and not by libdw, which sorts the rows of all sequences
 * together: rows of discarded code and of a sequence's last address then land in other functions.
 */
#ifndef PC_DWARF_LINE_TABLE_H
#define PC_DWARF_LINE_TABLE_H

#include "dwarf/debug_source.h"
#include "dwarf/source_path.h"
#include "model/address_counts/address_counts.h"

/* Discarded code usually lies at 0, and so may cover the address that stands for other files. */
static inline bool pc_covers_external_address(uint64_t start, uint64_t end)
{
    return start <= PC_EXTERNAL_ADDRESS && PC_EXTERNAL_ADDRESS < end;
}

/* Holds no rows, only the states from which stretches of them can be run again. */
struct pc_line_table;

/* Addresses with one source position. */
struct pc_line_row {
    uint64_t start, end;
    uint32_t line, column, discriminator, file;
};

typedef PC_VECTOR(struct pc_line_row) pc_line_rows;

struct profconv_error *pc_line_table_create(const struct pc_debug_source *source, uint64_t offset,
                                            const struct pc_object *code,
                                            struct pc_line_table **ret);
void pc_line_table_destroy(struct pc_line_table *table);

/* Appends the rows between two addresses, in order and cut to fit. */
struct profconv_error *pc_line_table_rows(const struct pc_line_table *table, uint64_t start,
                                          uint64_t end, pc_line_rows *rows);

/* "" where it is not known. */
const char *pc_line_table_file(const struct pc_line_table *table, uint32_t file);

/* The same with its folders. `compiled_in` is the unit's DW_AT_comp_dir. */
struct pc_source_path pc_line_table_path(const struct pc_line_table *table, uint32_t file,
                                         const char *compiled_in);

#endif
