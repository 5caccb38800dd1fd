/* The name by which profiles know a function that the compiler has renamed. */
#ifndef PC_SUPPORT_CANONICAL_NAME_H
#define PC_SUPPORT_CANONICAL_NAME_H

#include "support/text.h"

/* Without a final ".llvm.X" and then a final ".part.X". */
struct pc_text pc_canonical_name(struct pc_text name);

#endif
