#include "support/text/demangle.h"

#include <libiberty/demangle.h>
#include <profconv/demangle.h>
#include <setjmp.h>

/* libiberty works on the stack, and declines a C++ name of more than 1,024 bytes for that reason.
 * Back references let a short name stand for gigabytes, so the result needs a limit too. */
enum { MAX_MANGLED_LENGTH = 16 << 10, MAX_DEMANGLED_LENGTH = 256 << 10 };

struct demangling {
    struct profconv_sink *buffer;
    size_t length;
    bool is_rust;
    jmp_buf too_long;
};

static void append_output(const char *bytes, size_t length, void *data)
{
    struct demangling *demangling = data;
    demangling->length += length;
    /* A callback has no other way to stop the demangler. Nothing is allocated meanwhile, except
     * while a Rust identifier in Unicode is passed, and that is longer than a byte. */
    if (demangling->length > MAX_DEMANGLED_LENGTH && (!demangling->is_rust || length == 1))
        longjmp(demangling->too_long, 1); // NOLINT(cert-err52-cpp)
    pc_put(demangling->buffer, bytes, length);
}

static bool demangle(struct profconv_sink *buffer, struct pc_text symbol, bool is_rust)
{
    if (symbol.length > MAX_MANGLED_LENGTH)
        return false;
    char string[MAX_MANGLED_LENGTH + 1];
    memcpy(string, symbol.bytes, symbol.length);
    string[symbol.length] = '\0';

    struct demangling demangling = {.buffer = buffer, .is_rust = is_rust};
    if (setjmp(demangling.too_long)) // NOLINT(cert-err52-cpp)
        return false;
    if (is_rust)
        return rust_demangle_callback(string, DMGL_NO_OPTS, append_output, &demangling);
    return cplus_demangle_v3_callback(string, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP,
                                      append_output, &demangling);
}

/* Rust's older mangling looks like C++, but may hold dots and ends with "17h", a hash of 16 digits
 * and "E". Returns its length, or 0 for any other symbol. */
static size_t legacy_rust_length(struct pc_text symbol)
{
    enum { ENDING_LENGTH = 20 };
    for (size_t end = ENDING_LENGTH; end <= symbol.length; end++) {
        if ((end == symbol.length || symbol.bytes[end] == '.') && symbol.bytes[end - 1] == 'E' &&
            pc_text_starts_with(pc_text_from(symbol, end - ENDING_LENGTH), "17h"))
            return end;
    }
    return 0;
}

static bool put_symbol(struct profconv_sink *buffer, struct pc_text symbol)
{
    bool is_rust = pc_text_starts_with(symbol, "_R");
    if ((!is_rust && !pc_text_starts_with(symbol, "_Z")) || memchr(symbol.bytes, 0, symbol.length))
        return false;
    size_t length = is_rust ? 0 : legacy_rust_length(symbol);
    if (length) {
        is_rust = true;
    } else {
        const char *dot = pc_text_find(symbol, ".");
        length = dot ? (size_t)(dot - symbol.bytes) : symbol.length;
    }
    if (!demangle(buffer, (struct pc_text){symbol.bytes, length}, is_rust))
        return false;
    if (length < symbol.length) {
        pc_put_string(buffer, " [");
        pc_put_text(buffer, pc_text_from(symbol, length));
        pc_put_char(buffer, ']');
    }
    return true;
}

static bool put_name(struct profconv_sink *buffer, struct pc_text name)
{
    /* LLVM 17 changed the separator after a local function's file from ':' to ';'. */
    size_t file_length = name.length;
    while (file_length && name.bytes[file_length - 1] != ';' && name.bytes[file_length - 1] != ':')
        file_length--;
    pc_put(buffer, name.bytes, file_length);
    /* BOLT puts the file and a number after it instead, each after a slash. */
    struct pc_text rest = pc_text_from(name, file_length);
    const char *slash = pc_text_find(rest, "/");
    struct pc_text symbol = slash ? pc_text_between(rest.bytes, slash) : rest;
    if (!put_symbol(buffer, symbol))
        return false;
    pc_put_text(buffer, pc_text_from(rest, symbol.length));
    return true;
}

void pc_put_demangled(struct profconv_sink *buffer, struct pc_text name)
{
    size_t start = buffer->used;
    if (!put_name(buffer, name)) {
        buffer->used = start;
        pc_put_text(buffer, name);
    }
}

struct pc_text pc_demangle_into(struct profconv_sink *buffer, struct pc_text name)
{
    buffer->used = 0;
    if (!put_name(buffer, name))
        return (struct pc_text){0};
    pc_put_char(buffer, '\0');
    return buffer->failed ? (struct pc_text){0} : (struct pc_text){buffer->bytes, buffer->used - 1};
}

struct profconv_error *profconv_demangle(const char *name, size_t length, char **ret)
{
    PC_BUFFER(buffer);
    pc_put_demangled(&buffer, (struct pc_text){name, length});
    pc_put_char(&buffer, '\0');
    PC_TRY(pc_sink_check(&buffer));
    return pc_copy_string(buffer.bytes, ret);
}
