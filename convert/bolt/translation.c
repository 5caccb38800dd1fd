#include "bolt/translation.h"

#include "support/io/cursor.h"

#include <elf.h>

enum { HASH_SIZE = 8 };

struct reader {
    struct pc_translation *translation;
    struct pc_cursor bytes;
    uint64_t address; /* the last one: each is a difference from the one before */
};

void pc_translation_deinit(struct pc_translation *translation)
{
    free(translation->parts.items);
    free(translation->entries.items);
}

static struct profconv_error *read_address(struct reader *self)
{
    uint64_t step = 0;
    PC_TRY(pc_read_uleb(&self->bytes, &step));
    self->address += step;
    return NULL;
}

/* A value is twice the original offset, plus 1 for a branch. The first entries, which have only
 * moved by `skew`, store just that bit. */
static struct profconv_error *read_entries(struct reader *self, struct pc_moved_part part,
                                           uint64_t skew)
{
    struct pc_translation *translation = self->translation;
    uint32_t count = 0;
    uint32_t unchanged = 0;
    const uint8_t *bits = NULL;
    PC_TRY(pc_read_uleb_count(&self->bytes, 1, &count));
    PC_TRY(pc_read_uleb32(&self->bytes, &unchanged));
    PC_TRY(pc_read_bytes(&self->bytes, (unchanged + UINT64_C(7)) / 8, &bits));
    part.first = translation->entries.count;
    part.count = count;
    uint64_t value = 0;
    for (uint32_t i = 0; i < count; i++) {
        int64_t step = 0;
        PC_TRY(read_address(self));
        if (i < unchanged)
            value = 2 * (self->address - part.start + skew) + (bits[i / 8] >> i % 8 & 1);
        else
            PC_TRY(pc_read_sleb(&self->bytes, &step));
        value += (uint64_t)step;
        if (value % 2 == 0) {
            PC_TRY(pc_cursor_skip(&self->bytes, HASH_SIZE));
            PC_TRY(pc_skip_ulebs(&self->bytes, 1)); /* the block's index */
        }
        PC_TRY(
            pc_vector_push(&translation->entries, {self->address, (uint32_t)value / 2, value % 2}));
    }
    return pc_vector_push(&translation->parts, part);
}

static struct profconv_error *read_hot_part(struct reader *self)
{
    uint64_t secondary_entries = 0;
    PC_TRY(read_address(self));
    PC_TRY(pc_cursor_skip(&self->bytes, HASH_SIZE));
    PC_TRY(pc_skip_ulebs(&self->bytes, 1)); /* how many blocks it had */
    PC_TRY(pc_read_uleb(&self->bytes, &secondary_entries));
    PC_TRY(read_entries(
        self, (struct pc_moved_part){.start = self->address, .hot_start = self->address}, 0));
    return pc_skip_ulebs(&self->bytes, secondary_entries);
}

static struct profconv_error *read_parts(struct reader *self)
{
    uint32_t hot_count = 0;
    uint32_t cold_count = 0;
    PC_TRY(pc_read_uleb32(&self->bytes, &hot_count));
    for (uint32_t i = 0; i < hot_count; i++)
        PC_TRY(read_hot_part(self));
    PC_TRY(pc_read_uleb32(&self->bytes, &cold_count));
    for (uint64_t hot = 0; cold_count; cold_count--) {
        uint64_t step = 0;
        uint64_t skew = 0;
        PC_TRY(read_address(self));
        PC_TRY(pc_read_uleb(&self->bytes, &step));
        PC_TRY(pc_read_uleb(&self->bytes, &skew));
        hot += step;
        if (hot >= hot_count)
            return pc_cursor_error(&self->bytes, MALFORMED, "a cold part is of no function");
        uint64_t hot_start = self->translation->parts.items[hot].start;
        PC_TRY(read_entries(
            self, (struct pc_moved_part){.start = self->address, .hot_start = hot_start}, skew));
    }
    return NULL;
}

/* The table has no version, so one of another layout shows only in not fitting the binary. */
static struct profconv_error *read_note(struct reader *self,
                                        const struct pc_bolt_functions *functions)
{
    Elf64_Nhdr header;
    const uint8_t *bytes = NULL;
    PC_TRY(pc_read_bytes(&self->bytes, sizeof header, &bytes));
    memcpy(&header, bytes, sizeof header);
    PC_TRY(pc_cursor_skip(&self->bytes, header.n_namesz + pc_padding(header.n_namesz, 4)));
    PC_TRY(pc_read_part(&self->bytes, header.n_descsz, &self->bytes));
    PC_TRY(read_parts(self));
    if (pc_cursor_left(&self->bytes))
        return pc_cursor_error(&self->bytes, MALFORMED, "more follows the last function");
    for (size_t i = 0; i < self->translation->parts.count; i++) {
        uint64_t start = self->translation->parts.items[i].start;
        const struct pc_bolt_function *function = pc_bolt_function_at(functions, start);
        if (!function || function->start != start)
            return pc_error(MALFORMED, "no function starts at 0x%" PRIx64, start);
    }
    return NULL;
}

static int compare_parts(const void *left, const void *right, void *data)
{
    (void)data;
    const struct pc_moved_part *a = left;
    const struct pc_moved_part *b = right;
    return a->start != b->start ? PC_COMPARE(a->start, b->start) : PC_COMPARE(a->first, b->first);
}

struct profconv_error *pc_translation_read(struct pc_translation *translation,
                                           const struct pc_bolt_functions *functions)
{
    const struct pc_object *file = pc_binary_object(functions->binary);
    const struct pc_section *note = pc_object_section(file, ".note.bolt_bat");
    if (!functions->is_rewritten)
        return NULL;
    if (!note)
        return pc_error(UNSUPPORTED,
                        "was rewritten by BOLT, and has no table that leads back to the original; "
                        "run llvm-bolt with -enable-bat, or record the original");
    struct reader reader = {.translation = translation};
    PC_TRY(pc_section_cursor(file, note, &reader.bytes));
    PC_OWNED(error) struct profconv_error *error = read_note(&reader, functions);
    if (error && profconv_error_code(error) == PROFCONV_ERROR_MALFORMED)
        return pc_error(UNSUPPORTED,
                        "was rewritten by BOLT, and its translation table is damaged or of an "
                        "older release; rewrite it with a newer llvm-bolt, or record the original");
    pc_sort(translation->parts.items, translation->parts.count, sizeof *translation->parts.items,
            compare_parts, NULL);
    return pc_take(&error);
}

const struct pc_moved_part *pc_moved_part_of(const struct pc_translation *translation,
                                             const struct pc_bolt_function *function)
{
    size_t count =
        pc_count_up_to(translation->parts.items, translation->parts.count, function->start);
    const struct pc_moved_part *part = count ? &translation->parts.items[count - 1] : NULL;
    return part && part->start == function->start ? part : NULL;
}

uint64_t pc_original_offset(const struct pc_translation *translation,
                            const struct pc_moved_part *part, uint64_t address, bool is_source)
{
    size_t count = pc_entries_up_to(translation, part, address);
    if (count == 0)
        return address - part->start;
    const struct pc_moved_code *entry = &translation->entries.items[part->first + count - 1];
    return entry->offset + (is_source ? 0 : address - entry->address);
}
