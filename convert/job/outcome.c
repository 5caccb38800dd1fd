/* Printing what came of a job's recordings. */
#include "support/text/json.h"

#include <math.h>
#include <profconv/convert.h>
#include <profconv/report.h>

enum { NAMED_FILES = 3 };

static void put_share(struct profconv_sink *sink, uint64_t samples,
                      const struct profconv_account *account)
{
    pc_printf(sink, "%12" PRIu64 " %5.1f%%  ", samples,
              (double)samples * 100 / (double)pc_max(account->read, 1));
}

static void put_shares(struct profconv_sink *sink, const struct profconv_account *account,
                       const char *caption, const struct profconv_share *shares, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        put_share(sink, shares[i].samples, account);
        pc_put_string(sink, caption);
        pc_put_printable(sink, shares[i].name, strlen(shares[i].name));
        pc_put_char(sink, '\n');
    }
}

/* A sample can touch several binaries, so their shares may add up to more than was used. */
static void put_used(struct profconv_sink *sink, const struct profconv_account *account)
{
    const char *caption = "used, in ";
    if (account->binary_count > 1) {
        put_share(sink, account->used, account);
        pc_put_string(sink, "used, of which\n");
        caption = "  touch ";
    }
    put_shares(sink, account, caption, account->binaries, account->binary_count);
}

static void put_other_files(struct profconv_sink *sink, const struct profconv_account *account)
{
    size_t count = account->other_file_count;
    size_t named = count > NAMED_FILES + 1 ? NAMED_FILES : count;
    put_shares(sink, account, "in another file, ", account->other_files, named);
    if (named == count)
        return;
    uint64_t unnamed = 0;
    for (size_t i = named; i < count; i++)
        pc_add_count(&unnamed, account->other_files[i].samples);
    put_share(sink, unnamed, account);
    pc_printf(sink, "in %zu more files\n", count - named);
}

static void put_account(struct profconv_sink *sink, const struct profconv_account *account)
{
    pc_printf(sink, "%12" PRIu64 " samples read\n", account->read);
    put_used(sink, account);
    put_other_files(sink, account);
    put_shares(sink, account, "dropped: ", account->causes, account->cause_count);
    if (account->lost)
        pc_printf(sink,
                  "%12" PRIu64
                  " more were lost in recording; lower the rate, or give perf a larger -m\n",
                  account->lost);
}

static void put_density(struct profconv_sink *sink, const struct profconv_outcome *outcome)
{
    pc_printf(sink, "%12.1f density: ", outcome->density);
    if (outcome->density >= outcome->enough_density)
        pc_printf(sink, "%s; there is no need to record more\n",
                  outcome->density < PROFCONV_ENOUGH_DENSITY ? "low, but enough" : "enough");
    else if (outcome->density > 0)
        pc_printf(sink, "low; record %.1fx more samples, for longer or at a higher rate\n",
                  fmax(outcome->enough_density / outcome->density, 1.1));
    else
        pc_put_string(sink, "the profile has no counts; record more samples\n");
}

static void put_json_shares(struct pc_json *json, const char *key, const char *name_key,
                            const struct profconv_share *shares, size_t count)
{
    pc_json_open_array(json, key);
    for (size_t i = 0; i < count; i++) {
        pc_json_open_object(json, NULL);
        pc_json_string(json, name_key, shares[i].name);
        pc_json_count(json, "samples", shares[i].samples);
        pc_json_close_object(json);
    }
    pc_json_close_array(json);
}

static void put_json_account(struct pc_json *json, const struct profconv_account *account)
{
    pc_json_open_object(json, "samples");
    pc_json_count(json, "read", account->read);
    pc_json_count(json, "used", account->used);
    pc_json_count(json, "in_other_files", account->in_other_files);
    pc_json_count(json, "dropped", account->dropped);
    pc_json_count(json, "lost", account->lost);
    pc_json_close_object(json);
    put_json_shares(json, "binaries", "path", account->binaries, account->binary_count);
    put_json_shares(json, "other_files", "path", account->other_files, account->other_file_count);
    put_json_shares(json, "dropped", "cause", account->causes, account->cause_count);
}

static void put_json(struct profconv_sink *sink, const struct profconv_outcome *outcome)
{
    struct pc_json json = {.sink = sink};
    pc_json_open_object(&json, NULL);
    if (outcome->refusal)
        pc_json_string(&json, "error", outcome->refusal);
    if (outcome->account)
        put_json_account(&json, outcome->account);
    pc_json_bool(&json, "counts_are_estimates", outcome->is_estimate);
    if (outcome->density >= 0) {
        pc_json_real(&json, "density", outcome->density);
        pc_json_bool(&json, "density_is_enough", outcome->density >= outcome->enough_density);
    }
    pc_json_close_object(&json);
}

void profconv_outcome_print(const struct profconv_outcome *outcome, bool json,
                            struct profconv_sink *sink)
{
    if (json) {
        put_json(sink, outcome);
        return;
    }
    if (outcome->account)
        put_account(sink, outcome->account);
    if (outcome->density >= 0)
        put_density(sink, outcome);
}
