/* Carrying out the commands. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "console.h"

/* main frees whatever a command leaves here. */
struct run {
    struct settings settings;
    struct console console;
    struct profconv_session *session;
    struct profconv_inputs *inputs;
    struct profconv_sink *printed; /* what the command prints, which main commits */
    struct profconv_profile *profiles[2];
    struct profconv_trace_consumer mapping_printer;
    bool missed_gate; /* the command's error says only that */
};

struct profconv_error *run_convert(struct run *run);
struct profconv_error *run_merge(struct run *run);
struct profconv_error *run_show(struct run *run);
struct profconv_error *run_overlap(struct run *run);

#endif
