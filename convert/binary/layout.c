#include "binary/layout.h"

enum { PAGE_SIZE = 4096 };

static struct profconv_error *check_is_program(const struct pc_object *file)
{
    static const char *const containers[] = {
        [PC_ELF] = "ELF", [PC_MACH_O] = "Mach-O", [PC_COFF] = "COFF", [PC_WASM] = "Wasm"};
    const char *container = containers[file->container];
    if (file->container != PC_ELF && file->container != PC_COFF)
        return pc_error(UNSUPPORTED, "a %s file; only ELF and PE binaries can be profiled",
                        container);
    if (file->address_size != 8 || file->is_big_endian)
        return pc_error(UNSUPPORTED, "a %s %s file; only x86-64 and AArch64 are supported",
                        file->address_size == 8 ? "big-endian" : "32-bit", container);
    if (file->processor == PC_OTHER_PROCESSOR)
        return pc_error(UNSUPPORTED,
                        "built for %s machine %u; only x86-64 and AArch64 are supported", container,
                        file->machine);
    if (file->type == PC_RELOCATABLE_OBJECT || file->type == PC_OTHER_OBJECT)
        return pc_error(UNSUPPORTED, "%s; name the linked executable or shared library that ran",
                        file->type == PC_RELOCATABLE_OBJECT ? "an object file" : "not a program");
    return NULL;
}

struct profconv_error *pc_describe_layout(const struct pc_object *file, struct pc_layout *layout)
{
    PC_TRY(check_is_program(file));
    layout->segments = file->segments;
    layout->segment_count = file->segment_count;
    layout->is_position_independent = file->type != PC_FIXED_PROGRAM;
    layout->is_kernel_module = file->type == PC_KERNEL_MODULE;
    layout->is_aarch64 = file->processor == PC_AARCH64;
    bool is_executable = false;
    for (size_t i = file->segment_count; i-- > 0;) {
        uint64_t page = file->segments[i].address & -(uint64_t)PAGE_SIZE;
        if (page)
            layout->loadable_base = page;
        if (file->segments[i].executable)
            layout->preferred_base = page;
        is_executable |= file->segments[i].executable;
    }
    return is_executable ? NULL : pc_error(UNSUPPORTED, "no executable segment found");
}
