/* The one list of commands. X(NAME) stands for the descriptor NAME_command in commands/NAME.c. */
#ifndef CLI_COMMAND_LIST_H
#define CLI_COMMAND_LIST_H

#define EACH_COMMAND(X)                                                                            \
    X(convert)                                                                                     \
    X(merge)                                                                                       \
    X(show)                                                                                        \
    X(order)                                                                                       \
    X(overlap)                                                                                     \
    X(check)                                                                                       \
    X(perf2bolt)                                                                                   \
    X(coverage)                                                                                    \
    X(cov_export)                                                                                  \
    X(cov_report)                                                                                  \
    X(cov_show)                                                                                    \
    X(record)                                                                                      \
    X(formats)

#endif
