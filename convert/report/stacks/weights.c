#include "report/stacks/weights.h"

#include <stdio.h>

struct pc_quantity pc_weight_in(struct profconv_unit unit, uint64_t weight)
{
    if (strcmp(unit.measure, "bytes") == 0)
        return pc_byte_size(weight);
    if (strcmp(unit.measure, "nanoseconds") != 0 || weight == 0)
        return pc_grouped(weight);
    static const char *const names[] = {"ns", "us", "ms", "s"};
    size_t scale = 0;
    uint64_t hundredths = 0;
    for (; weight >= 1000 && scale + 1 < PC_COUNT_OF(names); scale++) {
        hundredths = weight % 1000 / 10;
        weight /= 1000;
    }
    struct pc_quantity result;
    (void)snprintf(result.text, sizeof result.text, "%" PRIu64 ".%02" PRIu64 " %s", weight,
                   hundredths, names[scale]);
    return result;
}

void pc_json_unit(struct pc_json *json, struct profconv_unit unit)
{
    pc_json_string(json, "name", unit.name);
    pc_json_string(json, "measure", unit.measure);
}
