/* profconv order. */
#include "options/groups.h"
#include "report.h"

struct order_settings {
    struct profconv_order_options order;
};

// clang-format off
static const struct option_group order_options = {.title = "Report", .options = OPTIONS(
    OWN_OPTION(struct order_settings, "num-test-traces", U64, order.test_traces, "N",
               "keep the last N traces out of the ordering, and print how well it suits them"))};
// clang-format on

static struct profconv_error *run_order(struct run *run)
{
    struct order_settings *own = run->own;
    if (run->operands.count == 0 && run->tool)
        TRY(add_word(&run->operands, "-"));
    if (run->operands.count != 1)
        return usage_error("order takes one file; `profconv merge` makes one of several");
    /* Merging has cut the traces to the length that its user chose. */
    run->settings.transform.max_trace_length = (struct profconv_number){UINT64_MAX, true};
    run->settings.job.result_kinds = PROFCONV_COUNTERS;
    own->order.size = sizeof own->order;

    struct profconv_profile *profile = NULL;
    TRY(open_report(run));
    TRY(load_operand(run, 0, &profile));
    struct profconv_error *error =
        profconv_order(run->session, profile, &own->order, run->printed.sink);
    profconv_profile_destroy(profile);
    return error;
}

const struct command order_command = {
    .name = "order",
    .stands_in_for = TOOLS("llvm-profdata order"),
    .operands = "IN",
    .summary = "order functions for a fast start",
    .description = "IN is an instrumentation profile with temporal traces, which say in what order "
                   "each run first called its functions. The result is a file for the linker that "
                   "puts the functions which start together on few pages.",
    .examples =
        EXAMPLES({"profconv order app.profdata -o app.order", "for lld's --symbol-ordering-file"}),
    .groups = GROUPS(&order_options, &output_options, &session_options, &general_options),
    .own_size = sizeof(struct order_settings),
    .run = run_order,
};
