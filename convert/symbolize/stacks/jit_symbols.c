#include "symbolize/stacks/jit_symbols.h"

#include "object/intervals.h"
#include "support/io/files.h"
#include "support/io/lines.h"

struct jit_site {
    uint64_t address;
    uint32_t pid, index;
    size_t next; /* a position up to which all sites from this one on have their names */
};

/* A line of a map that covers the sites from `first` up to `end`. */
struct jit_function {
    size_t first, end;
    struct pc_text name;
};

/* The sites of one process, by address. */
struct process {
    struct jit_site *sites;
    size_t count;
    PC_VECTOR(struct jit_function) functions;
    struct pc_jit_symbols *symbols;
};

static bool take_number(struct pc_text *line, uint64_t *ret)
{
    struct pc_text word;
    if (!pc_take_word(line, &word))
        return false;
    (void)pc_take_prefix(&word, "0x");
    return pc_take_hex(&word, ret) && word.length == 0;
}

/* "START SIZE NAME". A process that was killed may have left half a line. */
static struct profconv_error *take_function(void *data, struct pc_text line)
{
    struct process *self = data;
    uint64_t start = 0;
    uint64_t size = 0;
    if (!take_number(&line, &start) || !take_number(&line, &size))
        return NULL;
    uint64_t end = pc_saturating_add(start, size);
    struct jit_function function = {pc_count_below(self->sites, self->count, start),
                                    pc_count_below(self->sites, self->count, end),
                                    pc_text_trim(line)};
    if (function.first == function.end || function.name.length == 0)
        return NULL;
    PC_TRY(pc_arena_copy_text(&self->symbols->arena, function.name.bytes, function.name.length,
                              &function.name.bytes));
    return pc_vector_push(&self->functions, function);
}

static size_t next_unnamed(const struct process *self, size_t at)
{
    while (at < self->count && self->sites[at].next > at) {
        size_t next = self->sites[at].next;
        if (next < self->count)
            self->sites[at].next = pc_max(next, self->sites[next].next);
        at = next;
    }
    return at;
}

/* A runtime uses the memory of discarded code again. The map has no times, so the last line wins.
 */
static void name_sites(const struct process *self)
{
    for (size_t i = self->functions.count; i-- > 0;) {
        struct jit_function function = self->functions.items[i];
        for (size_t at = function.first; (at = next_unnamed(self, at)) < function.end;) {
            self->symbols->by_site[self->sites[at].index] = function.name;
            self->sites[at].next = at + 1;
        }
    }
}

/* Anyone can put a file into /tmp, under the number of a process that is yet to run. */
static struct profconv_error *read_map(const struct profconv_session *session, const char *path,
                                       const struct stat *status, struct process *self)
{
    if (status->st_uid && status->st_uid != geteuid() && !session->options.force)
        return pc_error(IO, "%s belongs to another user; give `session.force` to read it", path);
    struct profconv_session quiet = *session;
    quiet.options.on_progress = NULL;
    struct profconv_error *error = pc_read_list_file(&quiet, path, take_function, self);
    name_sites(self);
    pc_free_owned(&self->functions);
    return error;
}

static struct profconv_error *name_process(const struct pc_touched_files *files,
                                           struct process process)
{
    const struct profconv_session *session = files->targets->session;
    PC_FREED char *beside = NULL;
    if (files->trace_path)
        PC_TRY(pc_folder_of(files->trace_path, &beside));
    const char *folders[] = {beside, "/tmp"};
    for (size_t i = !beside; i < PC_COUNT_OF(folders); i++) {
        PC_FREED char *path = NULL;
        struct stat status;
        PC_TRY(pc_path(&path, "%s/perf-%" PRIu32 ".map", folders[i], process.sites->pid));
        if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        PC_OWNED(error) struct profconv_error *error = read_map(session, path, &status, &process);
        if (!error || pc_is_out_of_memory(error))
            return pc_take(&error);
        PC_TRY(pc_check_cancelled(session));
        pc_warn(session, "generated code lacks its names: %s", profconv_error_message(error));
        break;
    }
    return NULL;
}

static int by_process_and_address(const void *left, const void *right, void *data)
{
    (void)data;
    const struct jit_site *a = left;
    const struct jit_site *b = right;
    return a->pid != b->pid ? PC_COMPARE(a->pid, b->pid) : PC_COMPARE(a->address, b->address);
}

struct profconv_error *pc_jit_symbols_read(const struct pc_trace_counts *trace,
                                           struct pc_jit_symbols *symbols)
{
    const struct pc_code_sites *all = &trace->stacks.sites;
    PC_FREED PC_VECTOR(struct jit_site) sites = {0};
    for (uint32_t i = 0; i < all->count; i++) {
        struct pc_code_site site = all->items[i].key;
        if (site.pid)
            PC_TRY(pc_vector_push(&sites, {site.address, site.pid, .index = i}));
    }
    if (sites.count == 0)
        return NULL;
    PC_TRY(pc_new(&symbols->by_site, all->count));
    pc_sort(sites.items, sites.count, sizeof *sites.items, by_process_and_address, NULL);
    for (size_t first = 0, end = 0; first < sites.count; first = end) {
        while (end < sites.count && sites.items[end].pid == sites.items[first].pid)
            end++;
        PC_TRY(name_process(
            &trace->files, (struct process){sites.items + first, end - first, .symbols = symbols}));
    }
    return NULL;
}

void pc_jit_symbols_deinit(struct pc_jit_symbols *symbols)
{
    free(symbols->by_site);
    pc_arena_deinit(&symbols->arena);
}
