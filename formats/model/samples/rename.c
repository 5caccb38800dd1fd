/* Changing the names throughout a sample profile. */
#include "model/samples/filler.h"
#include "support/base/workers.h"

struct renaming {
    struct pc_samples_filler *filler;
    const pc_name *name_ids;
};

static struct profconv_error *rename_functions(void *data, unsigned worker, size_t first,
                                               size_t end)
{
    const struct renaming *renaming = data;
    struct pc_top_level *entries = renaming->filler->samples->functions.items;
    for (size_t i = first; i < end; i++)
        PC_TRY(pc_adder_rename(&renaming->filler->workers[worker].adder, renaming->name_ids,
                               &entries[i].function));
    return NULL;
}

static struct profconv_error *rekey_functions(struct pc_samples_filler *filler,
                                              const pc_name *name_ids)
{
    struct pc_samples *samples = filler->samples;
    PC_CLEANUP(pc_contexts_deinit) struct pc_contexts contexts = samples->contexts;
    PC_CLEANUP(pc_top_levels_deinit) struct pc_top_levels functions = samples->functions;
    samples->contexts = (struct pc_contexts){0};
    samples->functions = (struct pc_top_levels){0};
    PC_FREED pc_context *keys = NULL;
    PC_TRY(pc_contexts_import_all(&samples->contexts, &contexts, name_ids, &keys));
    for (size_t i = 0; i < functions.count; i++)
        PC_TRY(pc_samples_filler_put(filler, 0, keys[functions.items[i].key],
                                     &functions.items[i].function));
    return NULL;
}

struct profconv_error *pc_samples_rename(const struct profconv_session *session,
                                         struct pc_samples *samples, pc_rename_fn *rename,
                                         void *data)
{
    free(pc_take(&samples->stored_summary));
    PC_CLEANUP(pc_names_deinit) struct pc_names old = samples->names;
    samples->names = (struct pc_names){0};
    PC_FREED pc_name *name_ids = NULL;
    PC_TRY(pc_new(&name_ids, pc_names_count(&old)));
    for (pc_name name = 0; name < pc_names_count(&old); name++) {
        struct pc_text text = pc_name_text(&old, name);
        PC_TRY(text.bytes ? pc_names_intern(&samples->names, rename(data, text), &name_ids[name])
                          : pc_names_import(&samples->names, &old, name, &name_ids[name]));
    }

    PC_SAMPLES_FILLER(filler);
    PC_TRY(pc_samples_filler_init(&filler, session, samples));
    struct renaming renaming = {&filler, name_ids};
    PC_TRY(pc_for_each_batch(session, samples->functions.count, rename_functions, &renaming));
    PC_TRY(rekey_functions(&filler, name_ids));
    return pc_samples_filler_finish(&filler, NULL);
}
