/* Messages and progress on standard error. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include "settings.h"

struct console {
    bool color;
    bool shows_progress; /* a progress line is on the screen */
    double next_progress;
};

/* Points the session's callbacks at the console, as far as the settings want them. */
void console_init(struct console *console, struct settings *settings);

void console_error(struct console *console, const char *text);
void console_outcome(struct console *console, const struct profconv_outcome *outcome);

/* Takes the progress line off the screen. */
void console_clear(struct console *console);

bool uses_color(enum profconv_switch setting, bool is_terminal);

/* The columns of the terminal on standard output, or 0. */
uint32_t terminal_width(void);

#endif
