/* Choosing functions by name: patterns to keep and to drop, tried on many names at once. */
#ifndef PC_SUPPORT_TEXT_NAME_FILTER_H
#define PC_SUPPORT_TEXT_NAME_FILTER_H

#include "support/base/names.h"
#include "support/io/sink.h"

enum pc_name_forms { PC_STORED_AND_DEMANGLED, PC_STORED_ONLY, PC_DEMANGLED_ONLY };

/* A name passes if any of `keep` matches or there is none, and none of `drop` does. */
struct pc_name_filter {
    PC_VECTOR(const char *) keep, drop;
    enum pc_name_forms forms;
};

void pc_name_filter_deinit(struct pc_name_filter *filter);

/* The bits of a verdict on one name. Several names are judged as one by the union of their bits. */
enum { PC_IS_WANTED = 1, PC_IS_DROPPED = 2 };

static inline bool pc_passes(uint8_t verdict)
{
    return verdict == PC_IS_WANTED;
}

/* Gives one of the names to be judged, on any worker. Its text may be put into `buffer`, which is
 * empty, and needs a NUL after it. Its GUID counts only where it has no text. */
typedef struct profconv_name pc_name_at_fn(const void *data, size_t index,
                                           struct profconv_sink *buffer);

/* *ret, to be freed, holds a verdict for each of `count` names. */
struct profconv_error *pc_filter_list(const struct profconv_session *session,
                                      const struct pc_name_filter *filter, size_t count,
                                      pc_name_at_fn *name_at, const void *data, uint8_t **ret);

/* The same for each name of a table. */
struct profconv_error *pc_filter_names(const struct profconv_session *session,
                                       const struct pc_name_filter *filter,
                                       const struct pc_names *names, uint8_t **ret);

/* For a pc_name_at_fn. It spares a name that has a text the work of its GUID. */
static inline struct profconv_name pc_name_to_filter(const struct pc_names *names, pc_name name)
{
    struct pc_text text = pc_name_text(names, name);
    return (struct profconv_name){text.bytes, text.length,
                                  text.bytes ? 0 : pc_name_guid(names, name)};
}

#endif
