/* The name by which profiles know a function that the compiler has renamed. */
#ifndef PC_SUPPORT_CANONICAL_NAME_H
#define PC_SUPPORT_CANONICAL_NAME_H

#include "support/text.h"

/* Removes `marker`, such as ".part.", and all after it, unless that holds another dot. */
struct pc_text pc_without_numbered_suffix(struct pc_text name, const char *marker);

/* Without a final ".llvm.X" and then a final ".part.X". */
struct pc_text pc_canonical_name(struct pc_text name);

#endif
