/* Finding the objects in a file that may be universal, an archive, or one within the other. */
#include "object/architecture.h"
#include "object/archive.h"
#include "object/open.h"

#define UNIVERSAL_32 "\xca\xfe\xba\xbe"
#define UNIVERSAL_64 "\xca\xfe\xba\xbf"

/* Java's class files have the same magic number, and then a version that is higher than this. */
enum { MAX_SLICES = 42 };

struct visitor {
    const char *architecture;
    pc_object_fn *visit;
    void *data;
    bool is_in_archive, is_in_slice;
};

struct slice {
    uint32_t machine;
    uint64_t offset, size;
    const char *name;
};

struct slices {
    struct slice items[MAX_SLICES];
    uint32_t count;
};

static struct profconv_error *read_slices(const struct pc_object *file, size_t word_size,
                                          struct slices *slices)
{
    enum { HEADER_SIZE = 8, MACHINE_SIZE = 8 };
    PC_CLEANUP(pc_arena_deinit) struct pc_arena scratch = {0};
    struct pc_cursor table;
    PC_TRY(pc_object_load(file, "the list of architectures", HEADER_SIZE,
                          slices->count * (MACHINE_SIZE + 3 * word_size), &scratch, &table));
    table.big_endian = true;
    for (struct slice *slice = slices->items; slice < slices->items + slices->count; slice++) {
        uint32_t subtype = 0;
        PC_TRY(pc_read_u32(&table, &slice->machine));
        PC_TRY(pc_read_u32(&table, &subtype));
        PC_TRY(pc_read_uint(&table, word_size, &slice->offset));
        PC_TRY(pc_read_uint(&table, word_size, &slice->size));
        PC_TRY(pc_cursor_skip(&table, word_size)); /* its alignment */
        slice->name = pc_slice_name(slice->machine, subtype);
    }
    return NULL;
}

/* By its own name, or else by any that only one slice answers to. NULL if there is no such slice.
 */
static const struct slice *choose_slice(const struct slices *slices, const char *architecture)
{
    const struct slice *chosen = NULL;
    size_t matches = 0;
    for (const struct slice *slice = slices->items; slice < slices->items + slices->count;
         slice++) {
        if (architecture && strcmp(architecture, slice->name) == 0)
            return slice;
        if (!architecture || pc_names_architecture(architecture, PC_MACH_O, slice->machine)) {
            chosen = slice;
            matches++;
        }
    }
    return matches == 1 ? chosen : NULL;
}

static struct profconv_error *open_slice(const struct pc_object *file, const struct slices *slices,
                                         const char *architecture, struct pc_object **ret)
{
    const struct slice *chosen = choose_slice(slices, architecture);
    if (chosen)
        return pc_object_open_part(file, chosen->name, chosen->offset, chosen->size, ret);
    PC_BUFFER(names);
    for (size_t i = 0; i < slices->count; i++) {
        pc_put_text(&names, pc_text_of(i ? ", " : ""));
        pc_put_text(&names, pc_text_of(slices->items[i].name));
    }
    PC_TRY(pc_sink_check(&names));
    return pc_error_in_file(pc_error(MISMATCH,
                                     "a universal file for %.*s%s%s; name one of its architectures",
                                     PC_QUOTE(pc_buffer_text(&names)), architecture ? ", not " : "",
                                     architecture ? architecture : ""),
                            file->path);
}

static struct profconv_error *visit_object(const struct visitor *visitor, struct pc_object **object)
{
    const struct pc_object *file = *object;
    PC_TRY(pc_object_read_headers(*object));
    if (!visitor->architecture ||
        pc_names_architecture(visitor->architecture, file->container, file->machine))
        return visitor->visit(visitor->data, object);
    const char *found = pc_architecture_name(file->container, file->machine);
    return pc_error_in_file(pc_error(MISMATCH,
                                     "built for %s, not %s; name its architecture, or none",
                                     found ? found : "another architecture", visitor->architecture),
                            file->path);
}

static struct profconv_error *visit_any(void *data, struct pc_object **object)
{
    struct visitor inner = *(const struct visitor *)data;
    const struct pc_object *file = *object;
    if (file->format)
        return visit_object(&inner, object);
    char bytes[8] = {0};
    struct pc_text start = {bytes, sizeof bytes};
    PC_TRY(pc_object_copy(file, "the header", 0, bytes, pc_min(sizeof bytes, file->size)));
    if (pc_is_archive(start)) {
        if (inner.is_in_archive)
            return pc_error_in_file(
                pc_error(UNSUPPORTED, "an archive within an archive; extract it, and name it too"),
                file->path);
        inner.is_in_archive = true;
        return pc_archive_visit(file, visit_any, &inner);
    }
    bool is_wide = pc_text_starts_with(start, UNIVERSAL_64);
    struct slices slices = {.count = __builtin_bswap32(pc_load_u32(bytes + 4))};
    if ((is_wide || pc_text_starts_with(start, UNIVERSAL_32)) && slices.count &&
        slices.count <= MAX_SLICES && !inner.is_in_slice) {
        PC_OWNED(object) struct pc_object *slice = NULL;
        PC_TRY(read_slices(file, is_wide ? 8 : 4, &slices));
        PC_TRY(open_slice(file, &slices, inner.architecture, &slice));
        inner.is_in_slice = true;
        return visit_any(&inner, &slice);
    }
    /* Archives also hold indexes, import descriptions, bitcode and compilers' own metadata. */
    if (inner.is_in_archive)
        return NULL;
    return pc_error_in_file(pc_error(UNSUPPORTED,
                                     "not an ELF, Mach-O, COFF or Wasm file, nor an archive; "
                                     "name an executable, a library or an object file"),
                            file->path);
}

struct profconv_error *pc_objects_visit(const char *path, const char *architecture,
                                        pc_object_fn *visit, void *data)
{
    struct visitor visitor = {architecture, visit, .data = data};
    PC_OWNED(object) struct pc_object *file = NULL;
    PC_TRY(pc_object_open_file(path, &file));
    return visit_any(&visitor, &file);
}
