#include "instr/raw_names.h"

#include "indexed/name_blob.h"

enum { ALWAYS_KEPT_SIZE = 8 << 20, KEPT_PER_FILE_BYTE = 8 };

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

struct decoding {
    struct pc_arena *arena;
    struct pc_counter_symbols symbols;
};

static void decoding_deinit(struct decoding *decoding)
{
    pc_counter_symbols_deinit(&decoding->symbols);
}

static struct profconv_error *add_name(void *data, struct pc_text name)
{
    struct decoding *decoding = data;
    struct pc_counter_symbol *symbol = NULL;
    if (name.length == 0)
        return NULL;
    PC_TRY(pc_counter_symbols_insert(&decoding->symbols, profconv_guid(name.bytes, name.length),
                                     &symbol));
    if (symbol->name.bytes)
        return NULL;
    symbol->name.length = name.length;
    return pc_arena_copy_text(decoding->arena, name.bytes, name.length, &symbol->name.bytes);
}

struct profconv_error *pc_raw_names_decode(struct pc_raw_names *names, struct pc_cursor blobs,
                                           const struct pc_counter_symbols **ret)
{
    struct pc_text stored = {(const char *)blobs.at, pc_cursor_left(&blobs)};
    struct pc_raw_name_list *list = pc_raw_name_lists_find(&names->lists, stored);
    if (!list) {
        PC_CLEANUP(decoding_deinit) struct decoding decoding = {.arena = &names->arena};
        PC_TRY(pc_name_blobs_read(blobs, add_name, &decoding));
        PC_TRY(pc_arena_copy_text(&names->arena, stored.bytes, stored.length, &stored.bytes));
        PC_TRY(pc_raw_name_lists_add(&names->lists, stored, &list));
        list->symbols = decoding.symbols;
        decoding.symbols = (struct pc_counter_symbols){0};
    }
    *ret = &list->symbols;
    return NULL;
}
