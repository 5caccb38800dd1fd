/* Functions go to workers in batches, since most are too small to be worth handing out alone. */
#ifndef PC_REPORT_FIGURES_BATCHES_H
#define PC_REPORT_FIGURES_BATCHES_H

#include "support/numbers.h"
#include "support/workers.h"

#define PC_BATCH_SIZE 256

static inline size_t pc_batch_count(size_t count)
{
    return (count + PC_BATCH_SIZE - 1) / PC_BATCH_SIZE;
}

/* The batch begins at batch * PC_BATCH_SIZE. */
static inline size_t pc_batch_end(size_t batch, size_t count)
{
    return pc_min((batch + 1) * PC_BATCH_SIZE, count);
}

#endif
