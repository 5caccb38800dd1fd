#include "instr/raw_names.h"

#include "encoding/name_blob.h"
#include "support/base/workers.h"

enum { ALWAYS_KEPT_SIZE = 8 << 20, KEPT_PER_FILE_BYTE = 8 };

/* Each object file has a blob of its own, and a worker takes about this many bytes of them. */
enum { BYTES_AT_ONCE = 32 << 10 };

void pc_raw_names_deinit(struct pc_raw_names *names)
{
    for (size_t i = 0; i < names->lists.count; i++)
        pc_counter_symbols_deinit(&names->lists.items[i].symbols);
    pc_raw_name_lists_deinit(&names->lists);
    pc_arena_deinit(&names->arena);
}

void pc_raw_names_trim(struct pc_raw_names *names, size_t file_size)
{
    if (names->arena.reserved > ALWAYS_KEPT_SIZE + KEPT_PER_FILE_BYTE * file_size)
        pc_raw_names_deinit(names);
}

struct worker {
    struct pc_cursor blobs;
    PC_VECTOR(struct pc_counter_symbol) symbols; /* of those blobs */
    struct pc_arena arena;
    char apart[PC_CACHE_LINE];
};

struct decoding {
    struct pc_cursor blobs; /* that no worker has taken */
    PC_VECTOR(struct worker) workers;
    struct pc_counter_symbols symbols;
    struct pc_arena *arena;
};

static void decoding_deinit(struct decoding *decoding)
{
    for (size_t i = 0; i < decoding->workers.count; i++) {
        free(decoding->workers.items[i].symbols.items);
        pc_arena_adopt(decoding->arena, &decoding->workers.items[i].arena);
    }
    free(decoding->workers.items);
    pc_counter_symbols_deinit(&decoding->symbols);
}

static struct profconv_error *take_blobs(void *data, unsigned worker, bool *ret_taken)
{
    struct decoding *decoding = data;
    *ret_taken = pc_cursor_left(&decoding->blobs) > 0;
    return pc_name_blobs_take(&decoding->blobs, BYTES_AT_ONCE,
                              &decoding->workers.items[worker].blobs);
}

static struct profconv_error *hash_name(void *data, struct pc_text name)
{
    struct worker *worker = data;
    if (name.length == 0)
        return NULL;
    PC_TRY(pc_arena_copy_text(&worker->arena, name.bytes, name.length, &name.bytes));
    return pc_vector_push(&worker->symbols, {profconv_guid(name.bytes, name.length), name, false});
}

static struct profconv_error *hash_names(void *data, unsigned worker_index, size_t item)
{
    (void)item;
    struct worker *worker = &((struct decoding *)data)->workers.items[worker_index];
    worker->symbols.count = 0;
    return pc_name_blobs_read(worker->blobs, hash_name, worker);
}

static struct profconv_error *add_names(void *data, unsigned worker_index, size_t item)
{
    (void)item;
    struct decoding *decoding = data;
    const struct worker *worker = &decoding->workers.items[worker_index];
    for (size_t i = 0; i < worker->symbols.count; i++) {
        struct pc_counter_symbol *symbol = NULL;
        PC_TRY(
            pc_counter_symbols_insert(&decoding->symbols, worker->symbols.items[i].key, &symbol));
        symbol->name = worker->symbols.items[i].name;
    }
    return NULL;
}

struct profconv_error *pc_raw_names_decode(const struct profconv_session *session,
                                           struct pc_raw_names *names, struct pc_cursor blobs,
                                           const struct pc_counter_symbols **ret)
{
    struct pc_text stored = {(const char *)blobs.at, pc_cursor_left(&blobs)};
    struct pc_raw_name_list *list = pc_raw_name_lists_find(&names->lists, stored);
    if (!list) {
        PC_CLEANUP(decoding_deinit) struct decoding decoding = {.blobs = blobs,
                                                                .arena = &names->arena};
        struct pc_pipeline pipeline = {
            .data = &decoding,
            .take = take_blobs,
            .stages = {{.run = hash_names}, {.run = add_names, .in_order = true}},
        };
        struct profconv_session alone = pc_single_threaded(session);
        session = stored.length > BYTES_AT_ONCE ? session : &alone;
        PC_TRY(pc_vector_append(&decoding.workers, NULL, pc_worker_count(session)));
        PC_TRY(pc_pipeline_run(session, &pipeline));
        PC_TRY(pc_arena_copy_text(&names->arena, stored.bytes, stored.length, &stored.bytes));
        PC_TRY(pc_raw_name_lists_add(&names->lists, stored, &list));
        list->symbols = decoding.symbols;
        decoding.symbols = (struct pc_counter_symbols){0};
    }
    *ret = &list->symbols;
    return NULL;
}
