/* library_client OUT BINARY IN...: the command's job through the shared library, to time both.
 * An empty BINARY stands for none. */
#include <err.h>
#include <profconv/profconv.h>

static void check(const struct profconv_error *error)
{
    if (error)
        errx(1, "%s", profconv_error_message(error));
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "usage: library_client OUT BINARY IN...");
    struct profconv_session *session = NULL;
    struct profconv_inputs *inputs = NULL;
    const char *binary = argv[2];
    struct profconv_job_options options;
    PROFCONV_INIT(options);
    options.binary_paths = &binary;
    options.binary_path_count = *binary != '\0';

    check(profconv_session_create(NULL, &session));
    check(profconv_inputs_create(&inputs));
    for (int i = 3; i < argc; i++)
        check(profconv_inputs_add(inputs, argv[i], 1));
    check(profconv_merge(session, inputs, argv[1], &options));
    profconv_inputs_destroy(inputs);
    profconv_session_destroy(session);
    return 0;
}
