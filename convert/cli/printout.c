#include "printout.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_terminal(const char *path)
{
    if (strcmp(path, "-") == 0)
        return isatty(STDOUT_FILENO);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISCHR(status.st_mode))
        return false;
    int device = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (device < 0)
        return false;
    bool is_tty = isatty(device);
    close(device);
    return is_tty;
}

static bool ends_with(const char *text, size_t length, const char *end)
{
    return length >= strlen(end) && memcmp(text + length - strlen(end), end, strlen(end)) == 0;
}

bool has_extension(const char *path, const char *const *extensions)
{
    if (!path)
        return false;
    size_t length = strlen(path);
    size_t plain = length;
    if (ends_with(path, length, ".gz") || ends_with(path, length, ".zst"))
        plain = (size_t)(strrchr(path, '.') - path);
    for (; extensions && *extensions; extensions++) {
        if (ends_with(path, length, *extensions) || ends_with(path, plain, *extensions))
            return true;
    }
    return false;
}

static void flush_pending(struct printout *printout)
{
    printout->pending[printout->pending_size] = '\0';
    profconv_sink_write_printable(printout->terminal, printout->pending);
    printout->pending_size = 0;
}

/* Line ends and tabs stay. Text is not cut inside a UTF-8 character, whose parts would be escaped.
 */
static struct profconv_error *write_escaped(void *data, const void *bytes, size_t size)
{
    enum { LONGEST_CHARACTER = 4 };
    struct printout *printout = data;
    for (const char *c = bytes; c < (const char *)bytes + size; c++) {
        bool is_apart = *c == '\n' || *c == '\t' || *c == '\0';
        bool continues_character = (*c & 0xc0) == 0x80;
        size_t room = sizeof printout->pending - 1 - printout->pending_size;
        if (is_apart || room < (continues_character ? 1 : LONGEST_CHARACTER))
            flush_pending(printout);
        if (!is_apart)
            printout->pending[printout->pending_size++] = *c;
        else if (*c)
            profconv_sink_write(printout->terminal, c, 1);
        else
            profconv_sink_printf(printout->terminal, "\\x00");
    }
    return NULL;
}

struct profconv_error *printout_open(struct printout *printout,
                                     const struct profconv_session *session, const char *path,
                                     const struct profconv_inputs *inputs)
{
    if (!is_terminal(path))
        return profconv_output_open(session, path, inputs, &printout->sink);
    TRY(profconv_sink_open_file(path, &printout->terminal));
    return profconv_sink_open_callback("the terminal", write_escaped, printout, &printout->sink);
}

struct profconv_error *printout_commit(struct printout *printout)
{
    TRY(profconv_sink_commit(printout->sink));
    if (!printout->terminal)
        return NULL;
    flush_pending(printout);
    return profconv_sink_commit(printout->terminal);
}

void printout_close(struct printout *printout)
{
    profconv_sink_close(printout->sink);
    profconv_sink_close(printout->terminal);
}
