#include "console.h"

#include "flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* In seconds. A short run shows no progress at all. */
static const double first_progress_delay = 1.0;
static const double progress_interval = 0.1;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

bool uses_color(enum profconv_switch setting, bool is_terminal)
{
    if (setting != PROFCONV_DEFAULT)
        return setting == PROFCONV_ON;
    const char *no_color = secure_getenv("NO_COLOR");
    return is_terminal && !(no_color && *no_color);
}

void console_clear(struct console *console)
{
    if (console->shows_progress)
        (void)fputs("\r\033[K", stderr);
    console->shows_progress = false;
}

static struct profconv_error *write_to_stderr(void *unused, const void *bytes, size_t size)
{
    (void)unused;
    (void)fwrite(bytes, 1, size, stderr);
    return NULL;
}

/* In one write, so that the lines of jobs that share a log stay whole. */
static void print_between(struct console *console, const char *before, const char *text,
                          const char *after)
{
    console_clear(console);
    struct profconv_sink *sink = NULL;
    profconv_error_destroy(
        profconv_sink_open_callback("standard error", write_to_stderr, NULL, &sink));
    if (!sink) {
        (void)fprintf(stderr, "%s%s%s", before, text, after);
        return;
    }
    profconv_sink_printf(sink, "%s", before);
    put_with_flags(sink, console->options, text);
    profconv_sink_printf(sink, "%s", after);
    profconv_error_destroy(profconv_sink_commit(sink));
    profconv_sink_close(sink);
}

void console_print(struct console *console, const char *text)
{
    print_between(console, "", text, "");
}

static void print_message(struct console *console, const char *label, int color, const char *text)
{
    char start[64];
    if (console->color)
        (void)snprintf(start, sizeof start, "profconv: \033[1;%dm%s:\033[0m ", color, label);
    else
        (void)snprintf(start, sizeof start, "profconv: %s: ", label);
    print_between(console, start, text, "\n");
}

enum { RED = 31, MAGENTA = 35, CYAN = 36 };

void console_error(struct console *console, const char *text)
{
    print_message(console, "error", RED, text);
}

static void on_message(void *console, enum profconv_severity severity, const char *text)
{
    if (severity == PROFCONV_NOTE)
        print_message(console, "note", CYAN, text);
    else
        print_message(console, "warning", MAGENTA, text);
}

static void on_progress(void *data, const char *input, uint64_t done, uint64_t total)
{
    (void)input;
    struct console *console = data;
    double now = seconds_now();
    if (now < console->next_progress)
        return;
    console->next_progress = now + progress_interval;
    console->shows_progress = true;
    if (total)
        (void)fprintf(stderr, "\r\033[Kreading: %.0f of %.0f MB (%.0f%%)", (double)done / 1e6,
                      (double)total / 1e6, (double)done * 100 / (double)total);
    else
        (void)fprintf(stderr, "\r\033[Kreading: %.0f MB", (double)done / 1e6);
}

void console_init(struct console *console, const struct table *options, struct settings *settings)
{
    bool is_terminal = isatty(STDERR_FILENO);
    *console = (struct console){
        .options = options,
        .color = uses_color(settings->color, is_terminal),
        .next_progress = seconds_now() + first_progress_delay,
    };
    settings->session.data = console;
    settings->session.on_message = settings->quiet ? NULL : on_message;
    settings->session.on_progress = settings->quiet || !is_terminal ? NULL : on_progress;
}
