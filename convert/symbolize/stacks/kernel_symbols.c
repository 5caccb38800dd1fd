#include "symbolize/stacks/kernel_symbols.h"

#include "model/trace/tasks.h"
#include "object/search.h"
#include "support/io/lines.h"

struct listing {
    const char *anchor;      /* the symbol whose address the recording has */
    uint64_t anchor_address; /* 0 for a user who may not see addresses */
    pc_symbols symbols;
    struct pc_arena *arena;
};

/* "ADDRESS TYPE NAME". A fourth word names a module, which may lie elsewhere after each start. */
static struct profconv_error *take_symbol(void *data, struct pc_text line)
{
    struct listing *listing = data;
    struct pc_symbol symbol = {.is_function = true};
    struct pc_text type;
    if (!pc_take_hex(&line, &symbol.address) || !pc_take_word(&line, &type) ||
        !pc_take_word(&line, &symbol.name) || line.length)
        return NULL;
    if (pc_text_is(symbol.name, listing->anchor))
        listing->anchor_address = symbol.address;
    if (!strchr("tTwW", type.bytes[0]))
        return NULL;
    symbol.is_local = type.bytes[0] == 't';
    symbol.index = (uint32_t)listing->symbols.count;
    PC_TRY(pc_arena_copy_text(listing->arena, symbol.name.bytes, symbol.name.length,
                              &symbol.name.bytes));
    return pc_vector_push(&listing->symbols, symbol);
}

static int compare_symbols(const void *left, const void *right, void *data)
{
    (void)data;
    const struct pc_symbol *a = left;
    const struct pc_symbol *b = right;
    return a->address != b->address ? PC_COMPARE(a->address, b->address)
                                    : PC_COMPARE(a->index, b->index);
}

static struct profconv_error *read_list(const struct profconv_session *session, const char *path,
                                        const struct pc_file *kernel, struct pc_symbol_names *names)
{
    struct listing listing = {pc_kernel_anchor(kernel->recorded.path), .arena = &names->arena};
    struct profconv_error *error = pc_read_list_file(session, path, take_symbol, &listing);
    PC_FREED struct pc_symbol *symbols = listing.symbols.items;
    if (error || !listing.anchor_address)
        return error;
    /* The whole kernel moves at each start. */
    for (size_t i = 0; i < listing.symbols.count; i++)
        symbols[i].address += kernel->offset - listing.anchor_address;
    pc_sort(symbols, listing.symbols.count, sizeof *symbols, compare_symbols, NULL);
    return pc_symbol_names_add(names, symbols, listing.symbols.count);
}

static struct profconv_error *add_running_kernel(const struct profconv_session *session,
                                                 struct pc_text id, pc_paths *paths)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    struct pc_cursor notes;
    PC_TRY(profconv_source_open_file(session, "/sys/kernel/notes", &source));
    PC_TRY(pc_source_cursor(source, &notes));
    bool is_running = memmem(notes.at, pc_cursor_left(&notes), id.bytes, id.length);
    return is_running ? pc_paths_add(paths, "/proc/kallsyms") : NULL;
}

struct profconv_error *pc_kernel_symbols_read(const struct profconv_session *session,
                                              const struct pc_file *kernel,
                                              struct pc_symbol_names *names)
{
    struct pc_text id = {(const char *)kernel->recorded.build_id, kernel->recorded.build_id_size};
    if (id.length == 0 || kernel->offset <= INT64_MAX)
        return NULL;
    struct profconv_session quiet = *session;
    quiet.options.on_progress = NULL;
    PC_CLEANUP(pc_paths_deinit) pc_paths paths = {0};
    PC_TRY(pc_paths_add_perf_cache(&paths, id, "/kallsyms"));
    PC_TRY(pc_unless_incidental(add_running_kernel(&quiet, id, &paths)));
    for (size_t i = 0; i < paths.count && names->functions.count == 0; i++)
        PC_TRY(pc_unless_incidental(read_list(&quiet, paths.items[i], kernel, names)));
    return NULL;
}
