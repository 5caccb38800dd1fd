# The fuzz target, without a fuzzer.

test_every_reader_has_seeds_and_survives_them() {
    "$ROOT/tests/fuzz/seeds" "$PROFCONV" corpus
    for format in $(profconv formats | awk '$2 == "yes" { print $1 }'); do [ -d "corpus/$format" ]; done
    "$(dirname "$PROFCONV")/tests/fuzz_replay" corpus/*/*
}
