/* Only integers are formatted here, so the program's locale plays no part. */
#include "support/text/quantities.h"

#include "support/base/memory.h"

#include <math.h>
#include <stdio.h>

struct pc_quantity pc_grouped(uint64_t count)
{
    char digits[21];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct pc_quantity quantity = {0};
    char *next = quantity.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return quantity;
}

static struct pc_quantity with_one_decimal(double value, const char *unit)
{
    struct pc_quantity quantity = {0};
    long long tenths = llround(value * 10);
    (void)snprintf(quantity.text, sizeof quantity.text, "%lld.%lld%s", tenths / 10, tenths % 10,
                   unit);
    return quantity;
}

struct pc_quantity pc_byte_size(uint64_t bytes)
{
    static const char *const units[] = {" KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    if (bytes < 1024) {
        struct pc_quantity quantity = {0};
        (void)snprintf(quantity.text, sizeof quantity.text, "%" PRIu64 " B", bytes);
        return quantity;
    }
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1023.95; unit++)
        value /= 1024;
    return with_one_decimal(value, units[unit]);
}

struct pc_quantity pc_percent(double share)
{
    if (share > 0 && share < 0.0005)
        return (struct pc_quantity){"<0.1%"};
    return with_one_decimal(share * 100, "%");
}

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
