#include "target.h"

#include "job/inputs.h"
#include "model/profile.h"
#include "support/io/files.h"

#include <stdio.h>
#include <sys/mman.h>

void require(struct profconv_error *error)
{
    if (!error)
        return;
    (void)fprintf(stderr, "%s\n", profconv_error_message(error));
    abort();
}

struct memory_file memory_file_of(struct pc_text bytes)
{
    struct memory_file file = {.fd = memfd_create("input", MFD_CLOEXEC)};
    require(pc_write_fully(file.fd, bytes.bytes, bytes.length));
    (void)snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

void memory_file_deinit(struct memory_file *file)
{
    close(file->fd);
}

static void fuzz_diff(const struct profconv_session *session, struct pc_text bytes)
{
    MEMORY_FILE(diff, bytes);
    fuzz_coverage(session, FIXTURES "/coverage/gate", diff.path);
}

/* A map is found by its name, beside the trace. */
static void fuzz_jit_map(const struct profconv_session *session, struct pc_text bytes)
{
    char folder[] = "/tmp/profconv-fuzz-XXXXXX";
    PC_FREED char *trace = NULL;
    PC_FREED char *map = NULL;
    PC_OWNED(inputs) struct profconv_inputs *inputs = NULL;
    PC_OWNED(profile) struct profconv_profile *profile = NULL;
    struct profconv_job_options options = {.size = sizeof options, .result_kinds = PROFCONV_STACKS};
    MEMORY_FILE(content, bytes);
    if (!mkdtemp(folder))
        abort();
    require(pc_path(&trace, "%s/trace", folder));
    require(pc_path(&map, "%s/perf-5000001.map", folder));
    if (symlink(FIXTURES "/jit/trace.perfscript", trace) != 0 || symlink(content.path, map) != 0)
        abort();
    require(profconv_inputs_create(&inputs));
    require(profconv_inputs_add(inputs, trace, 1));
    /* No map may cost the recording its stacks. */
    require(profconv_load(session, inputs, &options, &profile));
    unlink(map);
    unlink(trace);
    rmdir(folder);
}

static void ignore_message(void *data, enum profconv_severity severity, const char *text)
{
    (void)data;
    (void)severity;
    (void)text;
}

/* The first line stays, so that a run spends its time on the readers that its seeds name. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    (void)seed;
    const uint8_t *end = memchr(data, '\n', size);
    size_t kept = end ? (size_t)(end - data) + 1 : 0;
    if (kept >= max_size)
        return size;
    return kept + LLVMFuzzerMutate(data + kept, size - kept, max_size - kept);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pc_text bytes = {(const char *)data, size};
    struct pc_text line;
    struct pc_text name;
    if (!pc_take_line(&bytes, &line) || !pc_take_word(&line, &name))
        return -1;

    /* Forcing lets damaged input go as deep as it can. */
    struct profconv_session_options options = {.size = sizeof options,
                                               .on_message = ignore_message,
                                               .threads = 1,
                                               .force = true,
                                               .match_llvm = size % 2};
    PC_OWNED(session) struct profconv_session *session = NULL;
    require(profconv_session_create(&options, &session));
    const struct profconv_format *format = NULL;
    for (size_t i = 0; (format = profconv_format_at(session, i)); i++) {
        if (pc_text_is(name, format->name))
            break;
    }
    struct pc_text detail = pc_text_trim(line);
    if (format && pc_text_is(detail, "large"))
        fuzz_large(session, format, bytes);
    else if (format)
        fuzz_format(session, format, bytes);
    else if (pc_text_is(name, "object"))
        fuzz_object(detail, bytes);
    else if (pc_text_is(name, "diff"))
        fuzz_diff(session, bytes);
    else if (pc_text_is(name, "jit-map"))
        fuzz_jit_map(session, bytes);
    else
        fuzz_binary(session, name, detail, bytes);
    return 0;
}
