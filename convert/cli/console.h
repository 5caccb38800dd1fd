/* Messages and progress on standard error. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "options/table.h"

struct console {
    const struct table *options; /* whose flags its messages name */
    bool color;
    bool shows_progress; /* a progress line is on the screen */
    double next_progress;
};

/* Points the session's callbacks at the console, as far as the settings want them. */
void console_init(struct console *console, const struct table *options, struct settings *settings);

void console_print(struct console *console, const char *text);
void console_error(struct console *console, const char *text);

/* Takes the progress line off the screen. */
void console_clear(struct console *console);

bool uses_color(enum profconv_switch setting, bool is_terminal);

#endif
