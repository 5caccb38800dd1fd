#include "support/base/batches.h"

enum { FEWEST_ITEMS = 64, MOST_ITEMS = 1024, BATCHES_PER_WORKER = 32 };

struct batches {
    size_t count, size;
    pc_batch_fn *run;
    void *data;
};

static struct profconv_error *run_batch(void *data, unsigned worker, size_t batch)
{
    const struct batches *batches = data;
    size_t first = batch * batches->size;
    return batches->run(batches->data, worker, first,
                        pc_min(first + batches->size, batches->count));
}

struct profconv_error *pc_for_each_batch(const struct profconv_session *session, size_t count,
                                         pc_batch_fn *run, void *data)
{
    size_t size = count / BATCHES_PER_WORKER / pc_worker_count(session);
    size = pc_max(FEWEST_ITEMS, pc_min(size, MOST_ITEMS));
    return pc_for_each(session, (count + size - 1) / size, run_batch,
                       &(struct batches){count, size, run, data});
}
