/* Messages and progress on standard error. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "options.h"

struct console {
    const struct command *command;
    bool color;
    bool shows_progress; /* a progress line is on the screen */
    double next_progress;
};

/* Points the session's callbacks at the console, as far as the settings want them. */
void console_init(struct console *console, const struct command *command,
                  struct settings *settings);

void console_error(struct console *console, const char *text);
/* The account of a job, for a person on standard error or as JSON in a file. */
struct profconv_error *console_outcome(struct console *console,
                                       const struct profconv_outcome *outcome,
                                       const char *json_path);

/* Takes the progress line off the screen. */
void console_clear(struct console *console);

bool uses_color(enum profconv_switch setting, bool is_terminal);

/* The columns of the terminal on standard output, or 0. */
uint32_t terminal_width(void);

#endif
