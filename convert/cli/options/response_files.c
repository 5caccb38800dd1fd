#include "response_files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A few files that name each other twice would otherwise fill the memory. */
enum { MAX_FILES_READ = 1000 };

struct expansion {
    struct arguments *arguments;
    size_t capacity;
    unsigned files_read;
    bool past_dashes;
    bool has_stopped;
};

/* A file that is being expanded, and the one that named it. */
struct open_file {
    const char *path;
    struct stat status;
    const struct open_file *outer;
};

static struct profconv_error *expand_word(struct expansion *expansion, const char *word,
                                          const struct open_file *outer);

static struct profconv_error *keep_word(struct expansion *expansion, const char *word)
{
    struct arguments *arguments = expansion->arguments;
    if (arguments->count + 2 > expansion->capacity) {
        size_t capacity = 2 * expansion->capacity + 16;
        char **words = reallocarray(arguments->words, capacity, sizeof *words);
        if (!words)
            return out_of_memory();
        arguments->words = words;
        expansion->capacity = capacity;
    }
    char *copy = strdup(word);
    if (!copy)
        return out_of_memory();
    arguments->words[arguments->count++] = copy;
    arguments->words[arguments->count] = NULL;
    return NULL;
}

static const char white_space[] = " \t\r\n";

/* Takes the quotes and backslashes out of the word at `*text`, in place, and moves past it. Returns
 * false if a quote is not closed. */
static bool cut_word(char **text)
{
    char *from = *text;
    char *to = from;
    char quote = '\0';
    for (; *from && (quote || !strchr(white_space, *from)); from++) {
        if (*from == '\\' && from[1])
            *to++ = *++from;
        else if (*from == quote)
            quote = '\0';
        else if (!quote && (*from == '"' || *from == '\''))
            quote = *from;
        else
            *to++ = *from;
    }
    *text = *from ? from + 1 : from;
    *to = '\0';
    return !quote;
}

static struct profconv_error *expand_text(struct expansion *expansion, char *text,
                                          const struct open_file *file)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    while (*text) {
        const char *word = text;
        if (!cut_word(&text))
            return usage_error("%s: a quote is not closed; write \\' or \\\" for one in a name",
                               file->path);
        if (*word) /* not between two blanks */
            TRY(expand_word(expansion, word, file));
    }
    return NULL;
}

static struct profconv_error *cannot_read(const char *path)
{
    return profconv_error_create(PROFCONV_ERROR_IO, "%s: cannot read this response file: %s", path,
                                 strerror(errno)); // NOLINT(concurrency-mt-unsafe): one thread yet
}

static struct profconv_error *expand_file(struct expansion *expansion, const struct open_file *file)
{
    FILE *stream = fopen(file->path, "re");
    if (!stream)
        return cannot_read(file->path);
    char *text = NULL;
    size_t capacity = 0;
    ssize_t size = getdelim(&text, &capacity, '\0', stream);
    struct profconv_error *error = NULL;
    if (ferror(stream) || (size < 0 && !feof(stream)))
        error = cannot_read(file->path);
    else if (size > 0 && text[size - 1] == '\0')
        error = usage_error("%s: this response file has a NUL byte; save it as UTF-8", file->path);
    (void)fclose(stream);
    if (!error && size > 0)
        error = expand_text(expansion, text, file);
    free(text);
    return error;
}

static struct profconv_error *expand_word(struct expansion *expansion, const char *word,
                                          const struct open_file *outer)
{
    expansion->has_stopped |= !expansion->past_dashes && strcmp(word, "--") == 0;
    struct open_file file = {.outer = outer};
    if (word[0] != '@' || expansion->has_stopped || stat(word + 1, &file.status) != 0)
        return keep_word(expansion, word);
    file.path = word + 1;
    for (; outer; outer = outer->outer) {
        if (outer->status.st_dev == file.status.st_dev &&
            outer->status.st_ino == file.status.st_ino)
            return usage_error("%s: this response file includes itself", file.path);
    }
    if (++expansion->files_read > MAX_FILES_READ)
        return usage_error("%s: more than %d response files are named; join them", file.path,
                           MAX_FILES_READ);
    return expand_file(expansion, &file);
}

struct profconv_error *expand_arguments(char *const *argv, bool past_dashes, struct arguments *ret)
{
    struct expansion expansion = {.arguments = ret, .past_dashes = past_dashes};
    TRY(keep_word(&expansion, *argv));
    while (*++argv)
        TRY(expand_word(&expansion, *argv, NULL));
    return NULL;
}

void arguments_deinit(struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->count; i++)
        free(arguments->words[i]);
    free(arguments->words);
}
