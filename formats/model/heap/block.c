#include "model/heap/block.h"

/* What becomes of a field when a later block is folded in. */
enum folding { SUM, LEAST, MOST, LATER, EARLIER };

const struct pc_heap_field pc_heap_fields[] = {
    [PROFCONV_HEAP_ALLOC_COUNT] = {0, 4, SUM},
    [PROFCONV_HEAP_TOTAL_ACCESS_COUNT] = {4, 8, SUM},
    [PROFCONV_HEAP_MIN_ACCESS_COUNT] = {12, 8, LEAST},
    [PROFCONV_HEAP_MAX_ACCESS_COUNT] = {20, 8, MOST},
    [PROFCONV_HEAP_TOTAL_SIZE] = {28, 8, SUM},
    [PROFCONV_HEAP_MIN_SIZE] = {36, 4, LEAST},
    [PROFCONV_HEAP_MAX_SIZE] = {40, 4, MOST},
    [PROFCONV_HEAP_ALLOC_TIMESTAMP] = {44, 4, LATER},
    [PROFCONV_HEAP_DEALLOC_TIMESTAMP] = {48, 4, LATER},
    [PROFCONV_HEAP_TOTAL_LIFETIME] = {52, 8, SUM},
    [PROFCONV_HEAP_MIN_LIFETIME] = {60, 4, LEAST},
    [PROFCONV_HEAP_MAX_LIFETIME] = {64, 4, MOST},
    [PROFCONV_HEAP_ALLOC_CPU_ID] = {68, 4, LATER},
    [PROFCONV_HEAP_DEALLOC_CPU_ID] = {72, 4, LATER},
    [PROFCONV_HEAP_NUM_MIGRATED_CPU] = {76, 4, EARLIER},
    [PROFCONV_HEAP_NUM_LIFETIME_OVERLAPS] = {80, 4, EARLIER},
    [PROFCONV_HEAP_NUM_SAME_ALLOC_CPU] = {84, 4, EARLIER},
    [PROFCONV_HEAP_NUM_SAME_DEALLOC_CPU] = {88, 4, EARLIER},
    [PROFCONV_HEAP_DATA_TYPE_ID] = {92, 8, EARLIER},
    [PROFCONV_HEAP_TOTAL_ACCESS_DENSITY] = {100, 8, SUM},
    [PROFCONV_HEAP_MIN_ACCESS_DENSITY] = {108, 4, LEAST},
    [PROFCONV_HEAP_MAX_ACCESS_DENSITY] = {112, 4, MOST},
    [PROFCONV_HEAP_TOTAL_LIFETIME_ACCESS_DENSITY] = {116, 8, SUM},
    [PROFCONV_HEAP_MIN_LIFETIME_ACCESS_DENSITY] = {124, 4, LEAST},
    [PROFCONV_HEAP_MAX_LIFETIME_ACCESS_DENSITY] = {128, 4, MOST},
    [PROFCONV_HEAP_ACCESS_HISTOGRAM_SIZE] = {132, 4, MOST},
    [PROFCONV_HEAP_ACCESS_HISTOGRAM] = {136, 8, EARLIER},
};

const char *const pc_heap_field_names[] = {
    "AllocCount",
    "TotalAccessCount",
    "MinAccessCount",
    "MaxAccessCount",
    "TotalSize",
    "MinSize",
    "MaxSize",
    "AllocTimestamp",
    "DeallocTimestamp",
    "TotalLifetime",
    "MinLifetime",
    "MaxLifetime",
    "AllocCpuId",
    "DeallocCpuId",
    "NumMigratedCpu",
    "NumLifetimeOverlaps",
    "NumSameAllocCpu",
    "NumSameDeallocCpu",
    "DataTypeId",
    "TotalAccessDensity",
    "MinAccessDensity",
    "MaxAccessDensity",
    "TotalLifetimeAccessDensity",
    "MinLifetimeAccessDensity",
    "MaxLifetimeAccessDensity",
    "AccessHistogramSize",
    "AccessHistogram",
};

static uint64_t folded(enum folding folding, uint64_t earlier, uint64_t later)
{
    switch (folding) {
    case SUM:
        return pc_saturating_add(earlier, later);
    case LEAST:
        return pc_min(earlier, later);
    case MOST:
        return pc_max(earlier, later);
    case LATER:
        return later;
    case EARLIER:
        break;
    }
    return earlier;
}

static void count_if(struct pc_heap_block *block, unsigned field, bool condition)
{
    pc_heap_set(block, field, pc_heap_get(block, field) + condition);
}

static bool agree_on(const struct pc_heap_block *a, const struct pc_heap_block *b, unsigned field)
{
    return pc_heap_get(a, field) == pc_heap_get(b, field);
}

static bool sums_fit(const struct pc_heap_block *a, const struct pc_heap_block *b)
{
    for (unsigned field = 1; field <= PC_HEAP_FIELD_COUNT; field++) {
        if (pc_heap_fields[field].folding == SUM &&
            pc_heap_get(a, field) > pc_heap_field_max(field) - pc_heap_get(b, field))
            return false;
    }
    return true;
}

bool pc_heap_block_fold(struct pc_heap_block *into, const struct pc_heap_block *later)
{
    bool fits = sums_fit(into, later);
    count_if(into, PROFCONV_HEAP_NUM_LIFETIME_OVERLAPS,
             pc_heap_get(later, PROFCONV_HEAP_ALLOC_TIMESTAMP) <
                 pc_heap_get(into, PROFCONV_HEAP_DEALLOC_TIMESTAMP));
    count_if(into, PROFCONV_HEAP_NUM_SAME_ALLOC_CPU,
             agree_on(into, later, PROFCONV_HEAP_ALLOC_CPU_ID));
    count_if(into, PROFCONV_HEAP_NUM_SAME_DEALLOC_CPU,
             agree_on(into, later, PROFCONV_HEAP_DEALLOC_CPU_ID));
    for (unsigned field = 1; field <= PC_HEAP_FIELD_COUNT; field++)
        pc_heap_set(into, field,
                    folded(pc_heap_fields[field].folding, pc_heap_get(into, field),
                           pc_heap_get(later, field)));
    return fits;
}

bool pc_heap_block_scale(struct pc_heap_block *block, uint64_t weight)
{
    /* The averages decide what is cold, so all sums take the same weight, the largest that fits. */
    uint64_t fitting = weight;
    for (unsigned field = 1; field <= PC_HEAP_FIELD_COUNT; field++) {
        if (pc_heap_fields[field].folding == SUM && pc_heap_get(block, field))
            fitting = pc_min(fitting, pc_heap_field_max(field) / pc_heap_get(block, field));
    }
    for (unsigned field = 1; field <= PC_HEAP_FIELD_COUNT; field++) {
        if (pc_heap_fields[field].folding == SUM)
            pc_heap_set(block, field, pc_heap_get(block, field) * fitting);
    }
    return fitting == weight;
}

static float average(const struct pc_heap_block *block, unsigned field)
{
    uint64_t count = pc_heap_get(block, PROFCONV_HEAP_ALLOC_COUNT);
    return count ? (float)pc_heap_get(block, field) / (float)count : 0;
}

float pc_heap_average_lifetime(const struct pc_heap_block *block)
{
    return average(block, PROFCONV_HEAP_TOTAL_LIFETIME);
}

float pc_heap_access_density(const struct pc_heap_block *block)
{
    return average(block, PROFCONV_HEAP_TOTAL_LIFETIME_ACCESS_DENSITY) / 100;
}

bool pc_heap_is_cold(const struct pc_heap_block *block)
{
    return pc_heap_access_density(block) < PC_COLD_ACCESS_DENSITY &&
           pc_heap_average_lifetime(block) >= PC_COLD_LIFETIME_MS;
}
