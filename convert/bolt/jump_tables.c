#include "bolt/jump_tables.h"

#include "binary/code_walk.h"

/* Data that may be a table. Only its entries tell whether it is one, and where it ends. */
struct table {
    uint64_t address;
    bool is_relative; /* 32-bit distances from the table; otherwise 64-bit addresses */
};

struct search {
    const struct pc_bolt_functions *functions;
    const struct pc_bolt_function *function;
    void (*visit)(void *data, uint64_t address);
    void *data;
};

/* `lea table(%rip), %reg`, or any instruction that ends in the operand `table(,%reg,8)`. */
static bool refers_to_table(const struct pc_instruction *instruction, const uint8_t *bytes,
                            struct table *ret)
{
    enum { SHORTEST = 7, REX_W = 0x48, LEA = 0x8d, ANY_REGISTER = 0xc7 };
    enum { FROM_RIP = 0x05, WITH_INDEX = 0x04, TIMES_8_WITHOUT_BASE = 0xc5 };
    if (instruction->size < SHORTEST)
        return false;
    const uint8_t *field = bytes + instruction->size - sizeof(int32_t);
    ret->address = (uint64_t)(int64_t)(int32_t)pc_load_u32(field);
    ret->is_relative = instruction->size == SHORTEST && (bytes[0] & 0xf8) == REX_W &&
                       bytes[1] == LEA && (bytes[2] & ANY_REGISTER) == FROM_RIP;
    if (ret->is_relative)
        ret->address += instruction->address + instruction->size;
    return ret->is_relative || ((field[-2] & ANY_REGISTER) == WITH_INDEX &&
                                (field[-1] & ANY_REGISTER) == TIMES_8_WITHOUT_BASE);
}

/* A case that cannot be reached may point just past the function. */
static struct profconv_error *take_entry(const struct search *self, uint64_t target, bool *ret)
{
    const struct pc_bolt_function *function = self->function;
    const struct pc_bolt_function *holder = pc_bolt_function_at(self->functions, target);
    const struct pc_instruction *instruction = NULL;
    if (holder == function || holder == &self->functions->list.items[function->next_part])
        PC_TRY(pc_binary_instruction_at(self->functions->binary, target, &instruction));
    if (instruction)
        self->visit(self->data, target);
    *ret = instruction || target == function->start + function->size;
    return NULL;
}

static struct profconv_error *read_table(const struct search *self, struct table table,
                                         uint64_t end)
{
    const struct pc_object *file = pc_binary_object(self->functions->binary);
    const struct pc_section *section = pc_section_around(file, table.address);
    if (!section)
        return NULL;
    PC_TRY(pc_section_check(file, section));
    end = pc_min(end, section->address + section->size);
    size_t width = table.is_relative ? sizeof(int32_t) : sizeof(uint64_t);
    bool goes_on = true;
    for (uint64_t at = table.address; goes_on && at < end;) {
        char entries[256];
        size_t size = pc_min(sizeof entries, end - at);
        PC_TRY(pc_section_read(file, section, at - section->address, entries, size));
        for (size_t i = 0; goes_on && i + width <= size; i += width)
            PC_TRY(take_entry(self,
                              table.is_relative
                                  ? table.address + (uint64_t)(int32_t)pc_load_u32(entries + i)
                                  : pc_load_u64(entries + i),
                              &goes_on));
        at += size;
    }
    return NULL;
}

static int compare_tables(const void *left, const void *right, void *data)
{
    (void)data;
    const struct table *a = left;
    const struct table *b = right;
    return a->address != b->address ? PC_COMPARE(a->address, b->address)
                                    : PC_COMPARE(a->is_relative, b->is_relative);
}

struct profconv_error *pc_jump_tables_visit(const struct pc_bolt_functions *functions,
                                            const struct pc_bolt_function *function,
                                            void (*visit)(void *data, uint64_t address), void *data)
{
    const struct pc_object *file = pc_binary_object(functions->binary);
    const struct pc_section *section = pc_section_around(file, function->start);
    if (file->processor != PC_X86_64 || !section)
        return NULL;
    size_t size = pc_min(function->end, section->address + section->size) - function->start;
    PC_FREED uint8_t *code = NULL;
    PC_TRY(pc_section_check(file, section));
    PC_TRY(pc_new(&code, size));
    PC_TRY(pc_section_read(file, section, function->start - section->address, code, size));

    PC_FREED PC_VECTOR(struct table) tables = {0};
    struct pc_code_walk walk;
    PC_TRY(pc_code_walk_start(&walk, functions->binary, function->start));
    while (walk.at && walk.at->address + walk.at->size <= function->start + size) {
        struct table table;
        if (refers_to_table(walk.at, code + (walk.at->address - function->start), &table))
            PC_TRY(pc_vector_push(&tables, table));
        PC_TRY(pc_code_walk_next(&walk));
    }

    struct search search = {functions, function, visit, data};
    pc_sort(tables.items, tables.count, sizeof *tables.items, compare_tables, NULL);
    for (size_t i = 0; i < tables.count; i++)
        PC_TRY(read_table(&search, tables.items[i],
                          i + 1 < tables.count ? tables.items[i + 1].address : UINT64_MAX));
    return NULL;
}
