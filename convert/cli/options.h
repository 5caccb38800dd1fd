/* The one table of commands and options. Parsing, help, the manual and completion all read it. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "settings.h"

enum command_id {
    CONVERT = 1 << 0,
    MERGE = 1 << 1,
    SHOW = 1 << 2,
    OVERLAP = 1 << 3,
    FORMATS = 1 << 4,
};

struct example {
    const char *line, *meaning;
};

struct command {
    enum command_id id;
    const char *name; /* NULL for the plain conversion */
    const char *operands;
    const char *summary;
    const char *description;
    const struct example *examples; /* ends with a zeroed one */
};

/* Each says how the value is spelled, and the type of the member of struct settings that it sets.
 */
enum option_type {
    HEADING, /* no option: the title of those that follow */
    FLAG,    /* [=BOOL]  bool */
    NO_FLAG, /* [=BOOL]  bool, set to the opposite */
    SWITCH,  /* [=BOOL]  enum profconv_switch */
    PRESET,  /*          uint32_t, set to `preset` */
    FORMAT,  /*          the format of a sample profile, named as the option is */
    CHOICE,  /* =WORD    uint32_t, set to the word's place in `value` */
    U32,     /* =N       uint32_t */
    U64,     /* =N       uint64_t */
    NUMBER,  /* =N       struct profconv_number, which -1 unsets */
    REAL,    /* =X       double */
    STRING,  /* =TEXT    const char * */
    WORDS,   /* =TEXT    struct words */
    REFUSED, /* LLVM has it and profconv does not; `help` says what to do */
};

struct cli_option {
    const char *name;
    enum option_type type;
    unsigned commands; /* a mask of enum command_id */
    size_t offset;     /* in struct settings */
    const char *value; /* its placeholder; for a choice, the words between bars */
    const char *help;
    const char *alias;
    const char *member; /* its spelling */
    const char *field;  /* the library's name for it, if not `member` */
    uint32_t preset;
    bool is_rare;            /* left out of --help, but not of --help-hidden */
    bool picks_llvm_listing; /* it has no meaning in the readable reports */
};

/* Both end with a zeroed entry. */
extern const struct command commands[];
extern const struct cli_option options[];

static inline bool takes_value(const struct cli_option *option)
{
    return option->value != NULL;
}

/* Walks the options that some commands have. Set the first two members and zero the rest. */
struct listing {
    unsigned commands;
    bool includes_rare;
    const struct cli_option *option;
    const char *heading; /* NULL unless `option` is the first under it */
};

bool next_listed(struct listing *listing);

extern const char exit_statuses[];
extern const char option_syntax[];

struct phrase {
    char text[128];
};

/* "profconv merge IN... -o OUT" */
struct phrase usage_of(const struct command *command);

/* "-o, --output=OUT" */
struct phrase synopsis_of(const struct cli_option *option);

#endif
