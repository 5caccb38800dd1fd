/* A damaged binary, with the profiles of the sound one, or a damaged object of any format. */
#include "target.h"

#include "correlate/records.h"
#include "job/inputs.h"
#include "support/io/files.h"
#include "support/io/sink.h"
#include "support/io/source.h"

#include <elf.h>

/* A few samples reach the same code as all of them, many times faster. */
enum { RECORDING_BYTES = 12 << 10 };

/* Paths are below the fixtures' folder. */
struct fixture {
    const char *path;
    void (*use)(const struct profconv_session *session, const struct fixture *fixture,
                const char *damaged);
    const char *profiles[2];
};

static struct profconv_error *open_fixture(const struct profconv_session *session, const char *name,
                                           struct profconv_source **ret)
{
    PC_FREED char *path = NULL;
    PC_TRY(pc_path(&path, FIXTURES "/%s", name));
    return profconv_source_open_file(session, path, ret);
}

static struct profconv_error *append_fixture(const struct profconv_session *session,
                                             const char *name, struct profconv_sink *file)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    const void *bytes = NULL;
    size_t size = 0;
    PC_TRY(open_fixture(session, name, &source));
    PC_TRY(profconv_source_read_all(source, &bytes, &size));
    pc_put(file, bytes, size);
    return NULL;
}

/* Points the section's header at new content behind the end of the file. */
static bool replace_section(struct profconv_sink *file, struct pc_text section,
                            struct pc_text bytes)
{
    const Elf64_Ehdr *header = (const void *)file->bytes;
    Elf64_Shdr *sections = (void *)(file->bytes + header->e_shoff);
    const char *names = file->bytes + sections[header->e_shstrndx].sh_offset;
    for (size_t i = 0; i < header->e_shnum; i++) {
        if (pc_text_is(section, names + sections[i].sh_name)) {
            sections[i].sh_offset = file->used;
            sections[i].sh_size = bytes.length;
            pc_put_text(file, bytes);
            return true;
        }
    }
    return false;
}

static struct profconv_error *convert(const struct profconv_session *session, struct pc_text input,
                                      struct profconv_job_options options, const char *format)
{
    PC_OWNED(source) struct profconv_source *source = NULL;
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    PC_BUFFER(output);
    struct profconv_write_options write = {.size = sizeof write, .format = format};
    options.size = sizeof options;
    options.write = &write;
    PC_TRY(profconv_source_open_memory(session, "input", input.bytes, input.length, &source));
    PC_TRY(profconv_inputs_create(&inputs));
    PC_TRY(profconv_inputs_add_source(inputs, source, 1));
    return profconv_merge_to_sink(session, inputs, &output, &options);
}

static void convert_recordings(const struct profconv_session *session,
                               const struct fixture *fixture, const char *damaged)
{
    static const char *const formats[] = {NULL, "propeller", "bolt"};
    struct profconv_binary *binary = NULL;
    if (!succeeds(profconv_binary_open(session, damaged, NULL, &binary)))
        return;
    const struct profconv_binary *given = binary;
    for (size_t i = 0; i < PC_COUNT_OF(fixture->profiles) && fixture->profiles[i]; i++) {
        PC_BUFFER(recording);
        require(append_fixture(session, fixture->profiles[i], &recording));
        recording.used = pc_min(recording.used, RECORDING_BYTES);
        for (size_t j = 0; j < PC_COUNT_OF(formats); j++)
            (void)succeeds(convert(
                session, pc_buffer_text(&recording),
                (struct profconv_job_options){.binaries = &given, .binary_count = 1}, formats[j]));
    }
    PC_BUFFER(listing);
    struct profconv_disassembly_options options = {
        .size = sizeof options, .source_locations = true, .probes = true};
    (void)succeeds(profconv_binary_disassemble(session, binary, &options, &listing));
    profconv_binary_close(binary);
}

/* The branches run through the patched sites of tests/support/patched_kernel.s. */
static void convert_kernel_trace(const struct profconv_session *session,
                                 const struct fixture *fixture, const char *damaged)
{
    (void)fixture;
#define BRANCH(from, to) " 0xffffffff81000" #from "/0xffffffff81000" #to "/P/-/-/0 "
    const char *trace = "\tffffffff81000100\n" BRANCH(11d, 100) BRANCH(207, 11b) BRANCH(116, 200)
        BRANCH(310, 10d) BRANCH(207, 310) BRANCH(10a, 200) BRANCH(11d, 100) "\n";
    struct profconv_recording_options recording = {.size = sizeof recording, .kernel = true};
    struct profconv_job_options options = {
        .recording = &recording, .binary_paths = &damaged, .binary_path_count = 1};
    (void)succeeds(convert(session, pc_text_of(trace), options, NULL));
}

static void cover(const struct profconv_session *session, const struct fixture *fixture,
                  const char *damaged)
{
    (void)fixture;
    fuzz_coverage(session, damaged, NULL);
}

static void correlate(const struct profconv_session *session, const struct fixture *fixture,
                      const char *damaged)
{
    PC_BUFFER(counters);
    PC_OWNED(correlator) struct profconv_correlator *correlator = NULL;
    struct profconv_correlation_options options = {
        .size = sizeof options, .paths = &damaged, .path_count = 1};
    require(profconv_correlator_create(&options, &correlator));
    require(append_fixture(session, fixture->profiles[0], &counters));
    struct profconv_read_options read = {.size = sizeof read, .correlator = correlator};
    (void)succeeds(convert(session, pc_buffer_text(&counters),
                           (struct profconv_job_options){.read = &read}, NULL));
}

#define RECORDED(path) {path, convert_recordings, {path ".unsym", path ".cs.perfscript.zst"}}
static const struct fixture fixtures[] = {
    RECORDED("recordings/line"),
    RECORDED("recordings/probe"),
    RECORDED("recordings/fs"),
    RECORDED("recordings/gcc-line"),
    {"layout/tolls", convert_recordings, {"layout/tolls.unsym"}},
    {"bolt/rewritten", convert_recordings, {"bolt/rewritten.unsym"}},
    {"objects/driver.ko", convert_recordings, {"objects/driver.unsym"}},
    {"unwind/vmlinux", .use = convert_kernel_trace},
    {"coverage/gate", .use = cover},
    {"correlate/binary", correlate, {"correlate/binary.profraw"}},
    {"correlate/debug-info", correlate, {"correlate/debug-info.profraw"}},
};

void fuzz_binary(const struct profconv_session *session, struct pc_text name,
                 struct pc_text section, struct pc_text bytes)
{
    const struct fixture *fixture = fixtures;
    while (!pc_text_is(name, fixture->path)) {
        if (++fixture == fixtures + PC_COUNT_OF(fixtures))
            return;
    }
    PC_BUFFER(file);
    if (section.length) {
        require(append_fixture(session, fixture->path, &file));
        if (!replace_section(&file, section, bytes))
            return;
        bytes = pc_buffer_text(&file);
    }
    MEMORY_FILE(damaged, bytes);
    fixture->use(session, fixture, damaged.path);
}

static struct profconv_error *read_object(void *data, struct pc_object **object)
{
    (void)data;
    PC_FREED pc_symbols symbols = {0};
    for (size_t i = 0; i < (*object)->section_count; i++) {
        struct pc_text content = {0};
        (void)succeeds(pc_section_content(*object, &(*object)->sections[i], &content));
    }
    return pc_symbols_read(*object, &symbols);
}

/* A thin archive would name files outside the input. */
void fuzz_object(struct pc_text architecture, struct pc_text bytes)
{
    PC_FREED char *name = NULL;
    if (pc_text_find(bytes, "!<thin>"))
        return;
    MEMORY_FILE(file, bytes);
    require(pc_path(&name, "%.*s", PC_QUOTE(architecture)));
    (void)succeeds(pc_objects_visit(file.path, *name ? name : NULL, read_object, NULL));
}
