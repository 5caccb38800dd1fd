/* profconv-manual FILE writes the page of that name: a man page, or profconv.bash. */
#include "pages.h"

#include <stdio.h>

static struct profconv_error *write_page(const char *name, struct profconv_sink *sink)
{
    const char *extension = strchrnul(name, '.');
    size_t length = (size_t)(extension - name);
    if (strcmp(extension, ".bash") == 0)
        return write_completion(sink);
    for (const struct command *const *command = commands; *command; command++) {
        struct phrase page = page_name_of(*command);
        if (strlen(page.text) == length && strncmp(page.text, name, length) == 0)
            return write_man_page(sink, *command);
    }
    return usage_error("there is no page %s", name);
}

int main(int argc, char **argv)
{
    struct profconv_sink *sink = NULL;
    struct profconv_error *error = argc == 2 ? profconv_sink_open_file(argv[1], &sink)
                                             : usage_error("usage: profconv-manual FILE");
    if (!error)
        error = write_page(basename(argv[1]), sink); // NOLINT(concurrency-mt-unsafe): GNU's is safe
    if (!error)
        error = profconv_sink_commit(sink);
    profconv_sink_close(sink);
    if (!error)
        return 0;
    (void)fprintf(stderr, "profconv-manual: %s\n", profconv_error_message(error));
    profconv_error_destroy(error);
    return 1;
}
