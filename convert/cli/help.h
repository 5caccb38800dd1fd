/* What the program says about itself, in --help and in the man pages. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "command.h"

void print_help(struct profconv_sink *sink, const struct command *command,
                const struct table *options, bool includes_rare);

/* Walks the options that apply to a command. Set the first three members and zero the rest. */
struct listing {
    const struct command *command;
    const struct table *table;
    bool includes_rare;
    const struct row *row;
    bool has_new_title; /* `row` is the first under the title of its group */
};

bool next_listed(struct listing *listing);

extern const char exit_statuses[];
extern const char option_syntax[];

struct phrase {
    char text[256];
};

/* A sentence that names the tools for which it stands in, or an empty one. */
struct phrase links_of(const struct command *command);

/* "profconv merge IN... -o OUT" */
struct phrase usage_of(const struct command *command);

/* Its help, after the formats that it is for. */
struct phrase meaning_of(const struct row *row);

/* "-o, --output=OUT" */
struct phrase synopsis_of(const struct cli_option *option);

#endif
