/* A damaged binary, with the recording of the sound one, or a damaged object of any format. */
#include "target.h"

#include "job/inputs.h"
#include "object/object.h"
#include "support/io/files.h"
#include "support/io/sink.h"
#include "support/io/source.h"

#include <elf.h>
#include <sys/mman.h>

/* A few samples reach the same code as all of them, many times faster. */
enum { RECORDING_BYTES = 12 << 10 };

/* Among the fixtures. NULL for a binary that is not one of them. */
static const char *folder_of(struct pc_text name)
{
    if (pc_text_is(name, "line") || pc_text_is(name, "probe") || pc_text_is(name, "fs") ||
        pc_text_is(name, "gcc-line"))
        return "recordings";
    if (pc_text_is(name, "gate"))
        return "coverage";
    return pc_text_is(name, "tolls") ? "layout" : NULL;
}

static struct profconv_error *read_fixture(const struct profconv_session *session,
                                           struct pc_text name, struct profconv_sink *file)
{
    PC_FREED char *path = NULL;
    PC_OWNED(source) struct profconv_source *source = NULL;
    const void *bytes = NULL;
    size_t size = 0;
    PC_TRY(pc_path(&path, FIXTURES "/%s/%.*s", folder_of(name), PC_QUOTE(name)));
    PC_TRY(profconv_source_open_file(session, path, &source));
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

static struct profconv_error *convert(const struct profconv_session *session, const char *recording,
                                      const struct profconv_binary *binary, const char *format)
{
    PC_OWNED(source) struct profconv_source *whole = NULL;
    PC_OWNED(source) struct profconv_source *part = NULL;
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    PC_BUFFER(output);
    struct profconv_write_options write = {.size = sizeof write, .format = format};
    struct profconv_job_options options = {
        .size = sizeof options, .write = &write, .binaries = &binary, .binary_count = 1};
    const void *start = NULL;
    size_t size = 0;
    PC_TRY(profconv_source_open_file(session, recording, &whole));
    PC_TRY(profconv_source_peek(whole, RECORDING_BYTES, &start, &size));
    PC_TRY(profconv_source_open_memory(session, recording, start, size, &part));
    PC_TRY(profconv_inputs_create(&inputs));
    PC_TRY(profconv_inputs_add_source(inputs, part, 1));
    return profconv_merge_to_sink(session, inputs, &output, &options);
}

static void use_binary(const struct profconv_session *session, struct pc_text name, int fd)
{
    static const char *const extensions[] = {"unsym", "cs.perfscript.zst"};
    PC_FREED char *path = NULL;
    struct profconv_binary *binary = NULL;
    require(pc_path(&path, "/proc/self/fd/%d", fd));
    if (pc_text_is(name, "gate")) {
        fuzz_mapping(session, path);
        return;
    }
    if (!succeeds(profconv_binary_open(session, path, NULL, &binary)))
        return;
    for (size_t i = 0; i < PC_COUNT_OF(extensions); i++) {
        PC_FREED char *recording = NULL;
        require(pc_path(&recording, FIXTURES "/%s/%.*s.%s", folder_of(name), PC_QUOTE(name),
                        extensions[i]));
        (void)succeeds(convert(session, recording, binary, NULL));
        (void)succeeds(convert(session, recording, binary, "propeller"));
        (void)succeeds(convert(session, recording, binary, "bolt"));
    }
    PC_BUFFER(listing);
    struct profconv_disassembly_options options = {
        .size = sizeof options, .source_locations = true, .probes = true};
    (void)succeeds(profconv_binary_disassemble(session, binary, &options, &listing));
    profconv_binary_close(binary);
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
static void fuzz_object(struct pc_text architecture, struct pc_text bytes)
{
    PC_FREED char *path = NULL;
    PC_FREED char *name = NULL;
    PC_CLOSED int fd = memfd_create("object", MFD_CLOEXEC);
    if (pc_text_find(bytes, "!<thin>"))
        return;
    require(pc_write_fully(fd, bytes.bytes, bytes.length));
    require(pc_path(&path, "/proc/self/fd/%d", fd));
    require(pc_path(&name, "%.*s", PC_QUOTE(architecture)));
    (void)succeeds(pc_objects_visit(path, *name ? name : NULL, read_object, NULL));
}

void fuzz_binary(const struct profconv_session *session, struct pc_text name,
                 struct pc_text section, struct pc_text bytes)
{
    if (pc_text_is(name, "object"))
        fuzz_object(section, bytes);
    if (!folder_of(name))
        return;
    PC_BUFFER(file);
    if (section.length) {
        require(read_fixture(session, name, &file));
        if (!replace_section(&file, section, bytes))
            return;
        bytes = pc_buffer_text(&file);
    }
    PC_CLOSED int fd = memfd_create("binary", MFD_CLOEXEC);
    require(pc_write_fully(fd, bytes.bytes, bytes.length));
    use_binary(session, name, fd);
}
