/* The name by which profiles know a function that the compiler has renamed. */
#ifndef PC_SUPPORT_TEXT_CANONICAL_NAME_H
#define PC_SUPPORT_TEXT_CANONICAL_NAME_H

#include "support/base/names.h"

/* Removes `marker`, such as ".part.", and all after it, unless that holds another dot. */
struct pc_text pc_without_numbered_suffix(struct pc_text name, const char *marker);

/* Without a final ".llvm.X" and then a final ".part.X". */
struct pc_text pc_canonical_name(struct pc_text name);

/* Without the suffixes of the clones and parts that GCC makes after it has applied a profile. */
struct pc_text pc_gcc_source_name(struct pc_text name);

/* -funique-internal-linkage-names adds this to a name, and a hash of the source's path. */
#define PC_UNIQUE_SUFFIX ".__uniq."

static inline bool pc_has_unique_suffix(struct pc_text name)
{
    /* Few names have a dot, and that is much quicker to look for. */
    return name.length && memchr(name.bytes, '.', name.length) &&
           pc_text_find(name, PC_UNIQUE_SUFFIX);
}

bool pc_has_unique_suffixes(const struct pc_names *names);

#endif
