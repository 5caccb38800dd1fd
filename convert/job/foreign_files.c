#include "job/foreign_files.h"

#include "support/base/memory.h"

#include <elf.h>

#define MAGIC(bytes) (bytes), sizeof(bytes) - 1

static const struct pc_foreign_file foreign_files[] = {
    {MAGIC(ELFMAG), "a program", true},
    {MAGIC("!<arch>\n"), "a static library", true},
    {MAGIC("!<thin>\n"), "a static library", true},
    {MAGIC("\xcf\xfa\xed\xfe"), "a Mach-O program", true},
    {MAGIC("\xce\xfa\xed\xfe"), "a Mach-O program", true},
    {MAGIC("\xca\xfe\xba\xbe"), "a Mach-O or Java program", true},
    {MAGIC("MZ\x90\0"), "a Windows program", true},
    {MAGIC("MZx\0"), "a Windows program", true},
    {MAGIC("\0asm"), "a WebAssembly program", true},
    {MAGIC("BC\xc0\xde"), "LLVM bitcode", true},
    {MAGIC("\3757zXZ\0"), "an xz file", false},
    {MAGIC("BZh91AY&SY"), "a bzip2 file", false},
    {MAGIC("\x04\x22\x4d\x18"), "an LZ4 file", false},
    {MAGIC("PK\3\4"), "a zip file", false},
};

struct profconv_error *pc_identify_foreign_file(struct profconv_source *source,
                                                const struct pc_foreign_file **ret)
{
    *ret = NULL;
    for (size_t i = 0; i < PC_COUNT_OF(foreign_files) && !*ret; i++) {
        const struct pc_foreign_file *file = &foreign_files[i];
        const void *start = NULL;
        size_t size = 0;
        PC_TRY(profconv_source_peek(source, file->magic_size, &start, &size));
        if (size == file->magic_size && memcmp(start, file->magic, size) == 0)
            *ret = file;
    }
    return NULL;
}
