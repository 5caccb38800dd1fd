#include "indexed/items.h"

#include "encoding/counter_parts.h"
#include "indexed/indexed.h"

void pc_indexed_items_deinit(struct pc_indexed_items *items)
{
    free(items->records);
    free(items->starts);
    free(items->guids);
    free(items->names);
}

struct profconv_error *pc_indexed_items_list(struct pc_indexed_items *items,
                                             const struct pc_counters *counters)
{
    uint32_t record_count = (uint32_t)counters->records.count;
    PC_TRY(pc_counters_grouped(counters, &items->records));
    PC_TRY(pc_new(&items->starts, record_count + 1));
    PC_TRY(pc_new(&items->guids, record_count));
    PC_TRY(pc_new(&items->names, record_count));
    for (uint32_t i = 0; i < record_count; i++) {
        const struct pc_counter_record *record = items->records[i];
        if (items->count && items->guids[items->count - 1] == record->key.guid)
            continue;
        items->starts[items->count] = i;
        items->guids[items->count] = record->key.guid;
        items->names[items->count++] = record->name;
    }
    items->starts[items->count] = record_count;
    return NULL;
}

/* survey.c measures what this writes. */
static void put_record(const struct pc_counter_record *record, uint32_t version,
                       struct profconv_sink *file)
{
    pc_put_u64(file, record->key.hash);
    pc_put_u64(file, record->count_count);
    pc_put(file, record->counts, record->count_count * sizeof *record->counts);
    if (version >= PC_INDEXED_UNIFORMITY) {
        pc_put_u64(file, record->bitmap_size);
        pc_put(file, record->bitmap, record->bitmap_size);
        pc_put_repeated(file, 0, pc_padding(record->bitmap_size, 8));
        pc_put_u64(file, 0); /* bytes of uniformity */
    } else if (version >= PC_INDEXED_BITMAPS) {
        pc_put_u64(file, record->bitmap_size);
        for (size_t i = 0; i < record->bitmap_size; i++)
            pc_put_u64(file, record->bitmap[i]);
    }
    unsigned kind_count = version >= PC_INDEXED_VTABLES ? PROFCONV_VALUE_KINDS : PROFCONV_VTABLES;
    if (record->sites)
        pc_value_data_write(record, kind_count, file);
    else
        pc_put_u64(file, PC_EMPTY_VALUE_DATA);
}

static void put_item(void *data, size_t item, struct profconv_sink *file)
{
    const struct pc_indexed_items *items = data;
    for (size_t i = items->starts[item]; i < items->starts[item + 1]; i++)
        put_record(items->records[i], items->version, file);
}

struct pc_disk_table pc_table_of_items(struct pc_indexed_items *items)
{
    return (struct pc_disk_table){.item_count = items->count,
                                  .hashes = items->guids,
                                  .keys = items->names,
                                  .put_data = put_item,
                                  .data = items};
}
