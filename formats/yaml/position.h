/* Where in a YAML file something stands, and errors that say so. */
#ifndef PC_YAML_POSITION_H
#define PC_YAML_POSITION_H

#include "support/base/error.h"

struct pc_yaml;

/* Counts from 1. */
struct pc_yaml_position {
    uint32_t line, column;
};

/* pc_yaml_error(yaml, position, MALFORMED, "...") */
#define pc_yaml_error(yaml, position, code, ...)                                                   \
    pc_yaml_locate(yaml, position, pc_error(code, __VA_ARGS__))
__attribute__((returns_nonnull, cold)) struct profconv_error *
pc_yaml_error_at(const struct pc_yaml *yaml, struct pc_yaml_position position,
                 struct profconv_error *error);

/* Passes NULL through. */
static inline struct profconv_error *pc_yaml_locate(const struct pc_yaml *yaml,
                                                    struct pc_yaml_position position,
                                                    struct profconv_error *error)
{
    return error ? pc_yaml_error_at(yaml, position, error) : NULL;
}

#endif
