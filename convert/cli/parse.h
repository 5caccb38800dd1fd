/* From the words of a command line to the settings of a run. */
#ifndef CLI_PARSE_H
#define CLI_PARSE_H

#include "run.h"

/* As in main, argv[0] is no argument. The words must outlive the run. */
struct profconv_error *parse_options(struct run *run, int argc, char **argv);

/* Refuses options that contradict each other or lack another. Its warnings need the session. */
struct profconv_error *check_options(struct run *run);

/* Frees the lists that options have filled. */
void free_option_values(struct run *run);

#endif
