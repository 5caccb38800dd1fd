/* profconv-manual FILE writes the page of that name: a man page, profconv.bash or commands.md. */
#include "pages.h"

#include <stdio.h>

static struct profconv_error *write_page(const char *name, struct profconv_sink *sink)
{
    const struct command *command = commands;
    const char *extension = strchrnul(name, '.');
    if (strcmp(extension, ".md") == 0) {
        write_markdown(sink);
    } else if (strcmp(extension, ".bash") == 0) {
        write_completion(sink);
    } else {
        while (command->id &&
               strncmp(page_name_of(command).text, name, (size_t)(extension - name)) != 0)
            command++;
        if (!command->id)
            return usage_error("there is no page %s", name);
        write_man_page(sink, command);
    }
    return profconv_sink_commit(sink);
}

int main(int argc, char **argv)
{
    struct profconv_sink *sink = NULL;
    struct profconv_error *error = argc == 2 ? profconv_sink_open_file(argv[1], &sink)
                                             : usage_error("usage: profconv-manual FILE");
    if (!error)
        error = write_page(basename(argv[1]), sink); // NOLINT(concurrency-mt-unsafe): GNU's is safe
    profconv_sink_close(sink);
    if (!error)
        return 0;
    (void)fprintf(stderr, "profconv-manual: %s\n", profconv_error_message(error));
    profconv_error_destroy(error);
    return 1;
}
