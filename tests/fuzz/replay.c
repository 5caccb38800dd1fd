/* Runs the fuzz target once on each file named, without libFuzzer. */
#include "target.h"

#include "support/io/source.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    PC_OWNED(session) struct profconv_session *session = NULL;
    require(profconv_session_create(NULL, &session));
    for (int i = 1; i < argc; i++) {
        PC_OWNED(source) struct profconv_source *source = NULL;
        const void *bytes = NULL;
        size_t size = 0;
        (void)fprintf(stderr, "%s\n", argv[i]);
        require(profconv_source_open_file(session, argv[i], &source));
        require(profconv_source_read_all(source, &bytes, &size));
        LLVMFuzzerTestOneInput(bytes, size);
    }
    return argc < 2;
}
