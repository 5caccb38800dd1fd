/* Items go to workers in batches, since most are too small to be worth handing out alone. */
#ifndef PC_SUPPORT_BASE_BATCHES_H
#define PC_SUPPORT_BASE_BATCHES_H

#include "support/base/numbers.h"
#include "support/base/workers.h"

/* Works on the items from `first` up to `end`. Where batches end depends on the number of workers.
 */
typedef struct profconv_error *pc_batch_fn(void *data, unsigned worker, size_t first, size_t end);

struct profconv_error *pc_for_each_batch(const struct profconv_session *session, size_t count,
                                         pc_batch_fn *run, void *data);

#endif
