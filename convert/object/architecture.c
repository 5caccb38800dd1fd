#include "object/architecture.h"

#include <elf.h>
#include <fnmatch.h>

enum { MACH_X86 = 7, MACH_ARM = 12, MACH_POWERPC = 18, MACH_64 = 1 << 24, MACH_64_32 = 2 << 24 };

struct architecture {
    const char *name;
    const char *patterns[3];        /* of all its names */
    uint32_t machines[PC_WASM + 1]; /* by container; 0 where it has none */
    enum pc_processor processor;
};

/* A name belongs to the first row that it matches. */
static const struct architecture architectures[] = {
    {"x86_64", {"x86[-_]64*", "amd64"}, {EM_X86_64, MACH_X86 | MACH_64, 0x8664}, PC_X86_64},
    {"i386", {"i[3-6]86", "x86"}, {EM_386, MACH_X86, 0x14c}, PC_OTHER_PROCESSOR},
    {"arm64_32", {"arm64_32"}, {0, MACH_ARM | MACH_64_32}, PC_OTHER_PROCESSOR},
    {"arm64ec", {"arm64ec"}, {0, 0, 0xa641}, PC_OTHER_PROCESSOR},
    {"arm64", {"arm64*", "aarch64*"}, {EM_AARCH64, MACH_ARM | MACH_64, 0xaa64}, PC_AARCH64},
    {"arm", {"arm*", "thumb*"}, {EM_ARM, MACH_ARM, 0x1c4}, PC_OTHER_PROCESSOR},
    {"ppc64", {"ppc64*", "powerpc64*"}, {EM_PPC64, MACH_POWERPC | MACH_64}, PC_OTHER_PROCESSOR},
    {"ppc", {"ppc*", "powerpc*"}, {EM_PPC, MACH_POWERPC}, PC_OTHER_PROCESSOR},
};

static const struct architecture *architecture_of(enum pc_container container, uint32_t machine)
{
    for (size_t i = 0; machine && i < PC_COUNT_OF(architectures); i++) {
        if (architectures[i].machines[container] == machine)
            return &architectures[i];
    }
    return NULL;
}

static const struct architecture *architecture_named(const char *name)
{
    for (size_t i = 0; i < PC_COUNT_OF(architectures); i++) {
        for (const char *const *pattern = architectures[i].patterns; *pattern; pattern++) {
            if (fnmatch(*pattern, name, 0) == 0)
                return &architectures[i];
        }
    }
    return NULL;
}

enum pc_processor pc_processor_of(enum pc_container container, uint32_t machine)
{
    const struct architecture *known = architecture_of(container, machine);
    return known ? known->processor : PC_OTHER_PROCESSOR;
}

const char *pc_architecture_name(enum pc_container container, uint32_t machine)
{
    const struct architecture *known = architecture_of(container, machine);
    return known ? known->name : NULL;
}

const char *pc_slice_name(uint32_t machine, uint32_t subtype)
{
    enum { CAPABILITY_BITS = 8 };
    static const struct {
        uint32_t machine, subtype;
        const char *name;
    } variants[] = {{MACH_X86 | MACH_64, 8, "x86_64h"},
                    {MACH_ARM | MACH_64, 2, "arm64e"},
                    {MACH_ARM, 6, "armv6"},
                    {MACH_ARM, 9, "armv7"},
                    {MACH_ARM, 11, "armv7s"},
                    {MACH_ARM, 12, "armv7k"}};
    for (size_t i = 0; i < PC_COUNT_OF(variants); i++) {
        if (variants[i].machine == machine &&
            variants[i].subtype == (subtype & UINT32_MAX >> CAPABILITY_BITS))
            return variants[i].name;
    }
    const char *name = pc_architecture_name(PC_MACH_O, machine);
    return name ? name : "unknown";
}

bool pc_names_architecture(const char *name, enum pc_container container, uint32_t machine)
{
    return architecture_named(name) == architecture_of(container, machine);
}
