/* Giving interned names their GUIDs in batches, before many are asked for one by one. */
#ifndef PC_ENCODING_NAME_GUIDS_H
#define PC_ENCODING_NAME_GUIDS_H

#include "support/base/names.h"

/* For `count` ids, or if `ids` is NULL for the first `count` names. Runs on any worker. */
void pc_hash_names(const struct pc_names *names, const pc_name *ids, size_t count);

#endif
