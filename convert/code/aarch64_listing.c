/* Capstone is loaded here and not with the program: relocating its tables takes a millisecond and
 * over 3 MB, which is a fifth of a small job's memory, and nothing else uses it. */
#include "code/aarch64_listing.h"

#include "support/io/sink.h"

#include <capstone/capstone.h>
#include <dlfcn.h>

#if CS_API_MAJOR < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#endif

struct capstone {
    void *library;
    __typeof__(&cs_open) open;
    __typeof__(&cs_close) close;
    __typeof__(&cs_strerror) strerror;
    __typeof__(&cs_malloc) allocate;
    __typeof__(&cs_free) release;
    __typeof__(&cs_disasm_iter) decode;
    csh handle;
    cs_insn *decoded;
};

static void capstone_deinit(struct capstone *capstone)
{
    if (capstone->decoded)
        capstone->release(capstone->decoded, 1);
    if (capstone->handle)
        capstone->close(&capstone->handle);
    if (capstone->library)
        dlclose(capstone->library);
}

static bool find(const struct capstone *capstone, const char *name, void *ret)
{
    void *function = dlsym(capstone->library, name);
    memcpy(ret, &function, sizeof function);
    return function != NULL;
}

static struct profconv_error *capstone_init(struct capstone *capstone)
{
    /* A listing comes here once for each function. */
    capstone->library = dlopen(PC_CAPSTONE_FILE, RTLD_LAZY | RTLD_NODELETE);
    if (!capstone->library || !find(capstone, "cs_open", &capstone->open) ||
        !find(capstone, "cs_close", &capstone->close) ||
        !find(capstone, "cs_strerror", &capstone->strerror) ||
        !find(capstone, "cs_malloc", &capstone->allocate) ||
        !find(capstone, "cs_free", &capstone->release) ||
        !find(capstone, "cs_disasm_iter", &capstone->decode))
        // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc and musl keep the text for each thread
        return pc_error(UNSUPPORTED, "cannot list AArch64 code: %s; install Capstone %d", dlerror(),
                        CS_API_MAJOR);
    cs_err status = capstone->open(CS_ARCH_AARCH64, CS_MODE_LITTLE_ENDIAN, &capstone->handle);
    if (status == CS_ERR_MEM)
        return pc_out_of_memory();
    if (status != CS_ERR_OK)
        return pc_error(UNSUPPORTED, "Capstone cannot list AArch64 code: %s",
                        capstone->strerror(status));
    return pc_store_allocation(&capstone->decoded, capstone->allocate(capstone->handle));
}

struct profconv_error *pc_print_aarch64(struct pc_text code, uint64_t address,
                                        const struct pc_instruction *instructions, size_t count,
                                        struct profconv_sink *sink)
{
    PC_CLEANUP(capstone_deinit) struct capstone capstone = {0};
    PC_TRY(capstone_init(&capstone));
    cs_insn *decoded = capstone.decoded;
    for (size_t i = 0; i < count; i++) {
        uint64_t at = instructions[i].address;
        const uint8_t *bytes = (const uint8_t *)code.bytes + (at - address);
        size_t size = instructions[i].size;
        uint32_t word = pc_load_u32(bytes);
        if (capstone.decode(capstone.handle, &bytes, &size, &at, decoded))
            pc_printf(sink, "%s%s%s", decoded->mnemonic, *decoded->op_str ? "\t" : "",
                      decoded->op_str);
        else
            pc_printf(sink, ".inst\t0x%08" PRIx32, word);
        pc_put_char(sink, '\0');
    }
    return pc_sink_check(sink);
}
