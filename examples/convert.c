/* Converts a file in one call: convert perf.data app.prof */
#include <profconv/profconv.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3) {
        (void)fputs("usage: convert IN OUT\n", stderr);
        return 2;
    }
    struct profconv_error *error = profconv_convert(NULL, argv[1], argv[2], NULL);
    if (!error)
        return 0;
    (void)fprintf(stderr, "%s\n", profconv_error_message(error));
    profconv_error_destroy(error);
    return 1;
}
