/* Options as data. An option says how its value is spelled and where it goes, and options come in
 * groups, which commands name. A table joins the groups of one command with the options that the
 * formats declare. Nothing here knows of a command, so that a new one changes nothing here. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "settings.h"

/* Each says how the value is spelled, and the type of the member that it sets. */
enum option_type {
    FLAG,    /* [=BOOL]  bool */
    NO_FLAG, /* [=BOOL]  bool, set to the opposite */
    SWITCH,  /* [=BOOL]  enum profconv_switch */
    PRESET,  /* [=BOOL]  uint32_t, set to `preset` */
    FORMAT,  /*          the format of a sample profile, named as the option is */
    CHOICE,  /* =WORD    uint32_t, set to the word's index in `value` */
    U32,     /* =N       uint32_t */
    U64,     /* =N       uint64_t */
    NUMBER,  /* =N       struct profconv_number, which -1 unsets */
    REAL,    /* =X       double */
    STRING,  /* =TEXT    const char * */
    WORDS,   /* =TEXT    struct words, to which each use adds */
    REFUSED, /* LLVM has it and profconv does not; `help` says what to do */
};

struct cli_option {
    const char *name;
    const char *alias;
    enum option_type type;
    const char *value; /* its placeholder; for a choice, the words between bars */
    const char *help;

    /* The value goes to a member of struct settings or of the command's own struct, to one of
     * the options that formats declare, or to both. With neither, it is only checked. */
    const char *member;
    size_t offset;
    const char *setting;
    const char *setting_value; /* of a switch; NULL: true */
    uint32_t preset;

    const char *field;         /* what the library's messages call it, if not `member` */
    const char *needs;         /* the option without which it would do nothing */
    const char *with_value;    /* the option that it stands for when it has a value */
    bool takes_later_operands; /* of WORDS: each operand after a use of it is a further use */
    bool is_own;
    bool is_rare;         /* left out of --help, but not of --help-hidden */
    bool llvm_keeps_last; /* of WORDS: under the name of an LLVM tool, a use replaces the others */
};

struct option_group {
    const char *title;                /* groups in a row that share one are listed together */
    const struct cli_option *options; /* ends with a zeroed one; may be NULL */
    uint32_t declared_for_kinds;      /* it also has what the formats of these kinds declare */
    bool is_llvms;                    /* to use one is to give an LLVM tool's command line */
};

/* The name, type, member and placeholder, then the help and any other fields. */
#define OPTION_IN(owner, spelling, option_type, member_name, placeholder, ...)                     \
    {.name = (spelling),                                                                           \
     .type = (option_type),                                                                        \
     .member = #member_name,                                                                       \
     .offset = offsetof(owner, member_name),                                                       \
     .value = (placeholder),                                                                       \
     .help = __VA_ARGS__}
#define OPTION(...) OPTION_IN(struct settings, __VA_ARGS__)
#define OWN_OPTION(owner, ...) OPTION_IN(owner, __VA_ARGS__, .is_own = true)
/* One that a format declares under the same name. */
#define SETTING(spelling, option_type, placeholder, ...)                                           \
    {.name = (spelling),                                                                           \
     .type = (option_type),                                                                        \
     .setting = (spelling),                                                                        \
     .value = (placeholder),                                                                       \
     .help = __VA_ARGS__}
#define REFUSE(spelling, advice) {.name = (spelling), .type = REFUSED, .help = (advice)}
#define RARE .is_rare = true

#define OPTIONS(...) ((const struct cli_option[]){__VA_ARGS__, {0}})

static inline bool takes_value(const struct cli_option *option)
{
    return option->value != NULL;
}

#endif
