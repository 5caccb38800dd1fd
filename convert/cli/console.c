#include "console.h"

#include "flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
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

uint32_t terminal_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void console_clear(struct console *console)
{
    if (console->shows_progress)
        (void)fputs("\r\033[K", stderr);
    console->shows_progress = false;
}

static void print_message(struct console *console, const char *label, int color, const char *text)
{
    console_clear(console);
    if (console->color)
        (void)fprintf(stderr, "profconv: \033[1;%dm%s:\033[0m ", color, label);
    else
        (void)fprintf(stderr, "profconv: %s: ", label);
    print_with_flags(stderr, console->command, text);
    (void)fputc('\n', stderr);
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

void console_init(struct console *console, const struct command *command, struct settings *settings)
{
    bool is_terminal = isatty(STDERR_FILENO);
    *console = (struct console){
        .command = command,
        .color = uses_color(settings->color, is_terminal),
        .next_progress = seconds_now() + first_progress_delay,
    };
    settings->session.data = console;
    settings->session.on_message = settings->quiet ? NULL : on_message;
    settings->session.on_progress = settings->quiet || !is_terminal ? NULL : on_progress;
}

static struct profconv_error *write_file(const char *path, const char *text)
{
    struct profconv_sink *sink = NULL;
    TRY(profconv_sink_open_file(path, &sink));
    profconv_sink_write(sink, text, strlen(text));
    struct profconv_error *error = profconv_sink_commit(sink);
    profconv_sink_close(sink);
    return error;
}

static struct profconv_error *deliver(struct console *console, const char *text, const char *path)
{
    if (!path) {
        console_clear(console);
        print_with_flags(stderr, console->command, text);
        return NULL;
    }
    char *flagged = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&flagged, &size);
    if (stream)
        print_with_flags(stream, console->command, text);
    struct profconv_error *error =
        stream && fclose(stream) == 0
            ? write_file(path, flagged)
            : profconv_error_create(PROFCONV_ERROR_MEMORY, "out of memory");
    free(flagged);
    return error;
}

struct profconv_error *console_outcome(struct console *console,
                                       const struct profconv_outcome *outcome,
                                       const char *json_path)
{
    struct profconv_sink *sink = NULL;
    TRY(profconv_sink_open_memory(&sink));
    profconv_outcome_print(outcome, json_path != NULL, sink);
    profconv_sink_write(sink, "", 1);
    size_t size = 0;
    struct profconv_error *error = profconv_sink_commit(sink);
    if (!error)
        error = deliver(console, profconv_sink_bytes(sink, &size), json_path);
    profconv_sink_close(sink);
    return error;
}
