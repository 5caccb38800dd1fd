/* The paths that each translation unit refers to. */
#ifndef PC_COVER_FILE_TABLES_H
#define PC_COVER_FILE_TABLES_H

#include "cover/covering.h"

struct profconv_error *pc_read_file_tables(struct pc_covering *covering);

#endif
