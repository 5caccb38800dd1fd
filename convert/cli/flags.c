#include "flags.h"

/* The command's own option for the field, or else another command's. */
static const struct cli_option *option_for(const struct command *command, const char *field,
                                           size_t length)
{
    const struct cli_option *found = NULL;
    for (const struct cli_option *option = options; option->name; option++) {
        const char *own = option->field ? option->field : option->member;
        if (!own || !strchr(own, '.') || strlen(own) != length || strncmp(own, field, length) != 0)
            continue;
        if (option->commands & command->id)
            return option;
        found = found ? found : option;
    }
    return found;
}

void print_with_flags(FILE *stream, const struct command *command, const char *text)
{
    for (const char *quote = NULL; (quote = strchr(text, '`'));) {
        size_t length = strcspn(quote + 1, "`");
        const struct cli_option *option =
            quote[length + 1] ? option_for(command, quote + 1, length) : NULL;
        (void)fwrite(text, 1, (size_t)(quote - text) + !option, stream);
        if (option)
            (void)fprintf(stream, "--%s%s", option->name, option->type == NO_FLAG ? "=0" : "");
        text = option ? quote + length + 2 : quote + 1;
    }
    (void)fputs(text, stream);
}
