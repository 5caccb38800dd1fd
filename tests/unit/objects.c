#include "object/object.h"
#include "support/io/files.h"
#include "testing.h"

#include <sys/mman.h>

#define OBJECT(name) FIXTURES "/objects/" name

/* Writes a line with the object's name, its traits, and the words that marked.c put in it. */
static struct profconv_error *describe(void *data, struct pc_object **object)
{
    static const char *const containers[] = {"ELF", "Mach-O", "COFF", "Wasm"};
    const struct pc_object *file = *object;
    struct profconv_sink *text = data;
    /* lld cuts the names of an image's loaded sections. */
    bool is_image = file->container == PC_COFF && file->type != PC_RELOCATABLE_OBJECT;
    const char *name = is_image ? "__marked" : "__marked_words";
    pc_printf(text, "%s %s %u%s", pc_base_name(file->path), containers[file->container],
              file->address_size, file->type == PC_RELOCATABLE_OBJECT ? " unlinked" : "");
    for (const struct pc_section *section = NULL;
         (section = pc_next_section(file, name, section));) {
        struct pc_cursor words;
        PC_TRY(pc_section_cursor(file, section, &words));
        for (uint32_t word = 0; pc_cursor_left(&words); pc_printf(text, " %x", word))
            PC_TRY(pc_read_u32(&words, &word));
    }
    pc_put_char(text, '\n');
    return NULL;
}

static void check_objects(const char *path, const char *architecture, const char *expected)
{
    PC_BUFFER(text);
    assert_ok(pc_objects_visit(path, architecture, describe, &text));
    assert_string_equal(as_string(&text), expected);
}

TEST(sections_of_each_format)
{
    check_objects(OBJECT("i386.elf"), "i686", "i386.elf ELF 4 1020304 1\n");
    check_objects(OBJECT("powerpc64.o"), NULL, "powerpc64.o ELF 8 unlinked 1020304 2\n");
    check_objects(OBJECT("arm64.macho.o"), "aarch64",
                  "arm64.macho.o Mach-O 8 unlinked 1020304 3\n");
    check_objects(OBJECT("x86_64.macho"), NULL, "x86_64.macho Mach-O 8 1020304 4\n");
    check_objects(OBJECT("armv7.macho.o"), "armv7", "armv7.macho.o Mach-O 4 unlinked 1020304 5\n");
    check_objects(OBJECT("x86_64.obj"), NULL, "x86_64.obj COFF 8 unlinked 1020304 6\n");
    check_objects(OBJECT("x86_64.exe"), "x86_64", "x86_64.exe COFF 8 1020304 6\n");
    check_objects(OBJECT("i386.exe"), NULL, "i386.exe COFF 4 1020304 7\n");
    check_objects(OBJECT("module.wasm"), "wasm32", "module.wasm Wasm 4 1020304 8\n");
    check_objects(OBJECT("twice.o"), NULL, "twice.o ELF 8 unlinked 9 a\n");
    check_objects(OBJECT("big.obj"), NULL, "big.obj COFF 8 unlinked b c\n");
}

TEST(members_of_each_kind_of_archive)
{
#define MEMBERS(archive)                                                                           \
    archive "(a_member_with_a_long_name.o) ELF 8 unlinked 1020304 2\n" archive                     \
            "(x86_64.obj) COFF 8 unlinked 1020304 6\n"
    check_objects(OBJECT("gnu.a"), NULL, MEMBERS("gnu.a"));
    check_objects(OBJECT("bsd.a"), NULL, MEMBERS("bsd.a"));
    check_objects(OBJECT("coff.a"), NULL, MEMBERS("coff.a"));
    check_objects(OBJECT("thin.a"), NULL,
                  "powerpc64.o ELF 8 unlinked 1020304 2\nx86_64.obj COFF 8 unlinked 1020304 6\n");
}

TEST(the_architecture_chooses_a_slice)
{
    check_objects(OBJECT("universal.o"), "arm64",
                  "universal.o(arm64) Mach-O 8 unlinked 1020304 3\n");
    check_objects(OBJECT("universal.o"), "amd64",
                  "universal.o(x86_64) Mach-O 8 unlinked 1020304 4\n");
    check_objects(OBJECT("universal.a"), "arm64",
                  "universal.a(arm64)(arm64.macho.o) Mach-O 8 unlinked 1020304 3\n");
    PC_BUFFER(text);
    assert_fails(MISMATCH, "for x86_64, arm64",
                 pc_objects_visit(OBJECT("universal.o"), NULL, describe, &text));
    assert_fails(MISMATCH, "not ppc",
                 pc_objects_visit(OBJECT("universal.o"), "ppc", describe, &text));
    assert_fails(MISMATCH, "built for i386, not arm64",
                 pc_objects_visit(OBJECT("i386.elf"), "arm64", describe, &text));
    assert_fails(UNSUPPORTED, "nor an archive",
                 pc_objects_visit(OBJECT("marked.c"), NULL, describe, &text));
}

static void check_build_id(const char *path, const char *expected)
{
    PC_OWNED(object) struct pc_object *file = NULL;
    PC_BUFFER(hex);
    assert_ok(pc_object_open(path, &file));
    pc_put_hex_bytes(&hex, file->build_id.bytes, file->build_id.length);
    assert_string_equal(as_string(&hex), expected);
}

TEST(build_ids)
{
    check_build_id(OBJECT("i386.elf"), "01020304");
    check_build_id(OBJECT("module.wasm"), "0a0b0c");
    check_build_id(OBJECT("x86_64.macho"), "4c4c446155553144a1d1aaee9b458182");
    check_build_id(OBJECT("x86_64.exe"), "2e610721599fd8024c4c44205044422e");
    check_build_id(OBJECT("i386.exe"), "");
}

static void check_words_symbol(const char *path, const char *section)
{
    PC_OWNED(object) struct pc_object *file = NULL;
    PC_FREED pc_symbols symbols = {0};
    assert_ok(pc_object_open(path, &file));
    assert_ok(pc_symbols_read(file, &symbols));
    uint64_t address = 0;
    for (size_t i = 0; i < symbols.count; i++) {
        assert_int_equal(symbols.items[i].is_function, pc_text_is(symbols.items[i].name, "start"));
        address = pc_text_is(symbols.items[i].name, "words") ? symbols.items[i].address : address;
    }
    assert_int_equal(address, pc_object_section(file, section)->address);
}

TEST(symbols_have_the_addresses_of_their_sections)
{
    check_words_symbol(OBJECT("i386.elf"), "__marked_words");
    check_words_symbol(OBJECT("x86_64.exe"), "__marked");
}

TEST(compressed_sections_of_other_classes)
{
    static const char *const paths[] = {OBJECT("i386.elf"), OBJECT("powerpc64.o")};
    for (size_t i = 0; i < PC_COUNT_OF(paths); i++) {
        PC_OWNED(object) struct pc_object *file = NULL;
        struct pc_text strings = {0};
        assert_ok(pc_object_open(paths[i], &file));
        const struct pc_section *section = pc_object_section(file, ".debug_str");
        assert_true(section->is_compressed);
        assert_ok(pc_section_content(file, section, &strings));
        assert_non_null(pc_text_find(strings, "unsigned int"));
    }
}

/* A file cut short must give an error, or else part of what the whole gives. */
static void check_truncations(const char *path, const char *architecture)
{
    PC_FREED char *copy_path = NULL;
    PC_CLOSED int copy = memfd_create("object", MFD_CLOEXEC);
    PC_CLOSED int original = pc_open(path, 0);
    static char bytes[32 << 10];
    size_t size = 0;
    assert_ok(pc_read_fully_at(original, 0, bytes, sizeof bytes, &size));
    assert_ok(pc_write_fully(copy, bytes, size));
    assert_ok(pc_path(&copy_path, "/proc/self/fd/%d", copy));
    PC_BUFFER(expected);
    assert_ok(pc_objects_visit(copy_path, architecture, describe, &expected));
    while (size--) {
        PC_BUFFER(text);
        assert_int_equal(ftruncate(copy, (off_t)size), 0);
        PC_OWNED(error) struct profconv_error *error =
            pc_objects_visit(copy_path, architecture, describe, &text);
        if (!error && !pc_text_starts_with(pc_buffer_text(&expected), as_string(&text)))
            fail_msg("%s, cut to %zu bytes: %s", path, size, as_string(&text));
    }
}

TEST(truncated_files_give_no_other_content)
{
    static const char *const paths[] = {OBJECT("i386.elf"),   OBJECT("arm64.macho.o"),
                                        OBJECT("x86_64.obj"), OBJECT("x86_64.exe"),
                                        OBJECT("gnu.a"),      OBJECT("bsd.a")};
    for (size_t i = 0; i < PC_COUNT_OF(paths); i++)
        check_truncations(paths[i], NULL);
    check_truncations(OBJECT("universal.a"), "arm64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sections_of_each_format),
        cmocka_unit_test(members_of_each_kind_of_archive),
        cmocka_unit_test(the_architecture_chooses_a_slice),
        cmocka_unit_test(build_ids),
        cmocka_unit_test(symbols_have_the_addresses_of_their_sections),
        cmocka_unit_test(compressed_sections_of_other_classes),
        cmocka_unit_test(truncated_files_give_no_other_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
