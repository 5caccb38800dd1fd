/* Walking a subprogram's tree of inlined calls. */
#ifndef PC_DWARF_SCOPES_H
#define PC_DWARF_SCOPES_H

#include "dwarf/units.h"

struct pc_scope_walk;

/* Gets the addresses of the subprogram, and then of each inlined call after those that hold it. */
typedef struct profconv_error *pc_scope_fn(void *data, struct pc_scope_walk *walk,
                                           const pc_intervals *ranges);

/* The unit is open. */
struct profconv_error *pc_visit_scopes(const struct pc_debug_info *info, const struct pc_unit *unit,
                                       uint64_t entry_offset, pc_scope_fn *visit, void *data);

/* The scope that is being visited. Its names are read only now, which is most of its cost. *ret is
 * NULL inside inlined code that has no name. */
struct profconv_error *pc_visited_scope(struct pc_scope_walk *walk, const struct pc_scope **ret);

/* The frames of a row in a scope. Inlined code without a name counts as its call. */
static inline struct pc_span pc_span_of_row(const struct pc_scope *scope, struct pc_line_row row)
{
    if (scope->name.length == 0)
        return (struct pc_span){row.start, row.end, scope->caller, scope->call_site};
    return (struct pc_span){
        row.start, row.end, scope, {row.line - scope->first_line, row.column, row.discriminator}};
}

#endif
