# merge --supplement-instr-with-sample, and the summaries that thresholds come from.

# record NAME COUNT...
record() {
    printf '%s\n' "$1" 1 $(($# - 1)) "${@:2}" ''
}

# counts NAME [OPTION...]: its counters, once `in` is supplemented with `samples`.
counts() {
    profconv merge -q in --supplement-instr-with-sample=samples --text "${@:2}" -o out
    sed -n "/^$1\$/,/^\$/p" out | grep -v '^#' | tail -n +4 | xargs
}

# The counters are hot from 100,000,000 and cold up to 1,000, and the samples from 900,000 and 50.
prepare() {
    local thin=(4 2 1 1 1 1 1 1 1 0)
    {
        echo :ir
        record busy 100000000 1000
        for name in hot warm unseen 'a.c;local' 'a.c;twice' 'b.c;twice' caller; do record "$name" "${thin[@]}"; done
        record idle 0 0 0 0 0 0 0 0 1 1
        record small 2 1
    } >in
    for name in hot local twice idle small; do printf '%s:900000:0\n 1: 900000\n' $name; done >samples
    printf '%s\n' warm:50:0 ' 1: 50' caller:900001:0 ' 1: 1' ' 2: unknown:900000' '  1: 900000' >>samples
}

RAISED='300000000 150000000 75000000 75000000 75000000 75000000 75000000 75000000 75000000 0'
UNCHANGED='4 2 1 1 1 1 1 1 1 0'

test_cold_functions_with_samples_are_raised() {
    prepare
    [ "$(counts hot)" = "$RAISED" ]
    [ "$(counts caller)" = "$RAISED" ]
    [ "$(counts 'a.c;local')" = "$RAISED" ]
    [ "$(counts warm)" = '3000 1500 750 750 750 750 750 750 750 0' ]
    [ "$(counts idle)" = '18446744073709551615 0 0 0 0 0 0 0 1 1' ]
    [ "$(counts unseen)" = "$UNCHANGED" ]
    [ "$(counts 'a.c;twice')" = "$UNCHANGED" ]
    [ "$(counts small)" = '2 1' ]
}

test_each_threshold_applies() {
    prepare
    [ "$(counts small --suppl-min-size-threshold=2)" = '300000000 150000000' ]
    [ "$(counts hot --instr-prof-cold-threshold=3)" = "$UNCHANGED" ]
    [ "$(counts warm --zero-counter-threshold=0)" = '18446744073709551614 2 1 1 1 1 1 1 1 0' ]
    [ "$(counts idle --zero-counter-threshold=0.8)" = '0 0 0 0 0 0 0 0 300000000 300000000' ]
}

test_local_names_match_with_unique_suffixes_and_hashes() {
    prepare
    # The MD5 of "a.c" in decimal.
    sed -i 's/^twice/&.__uniq.189702194130118823156495581805298510048/' samples
    [ "$(counts 'a.c;twice')" = "$RAISED" ]
    [ "$(counts 'b.c;twice')" = "$UNCHANGED" ]
    profconv merge samples --use-md5 -o samples
    [ "$(counts 'a.c;twice')" = "$RAISED" ]
}

test_slips_are_refused() {
    prepare
    refuses 'no sample profile' profconv merge in --supplement-instr-with-sample=in -o out
    refuses 'none of its functions is in in' \
        profconv merge in --supplement-instr-with-sample="$FIXTURES/samples/lines.txt" -o out
    exits 2 'no effect without' profconv merge in --zero-counter-threshold=0.5 -o out
    exits 2 'from 0 to 1' profconv merge in --supplement-instr-with-sample=samples --zero-counter-threshold=70 -o out
    exits 0 'supplement-instr-with-sample has no effect' profconv merge samples --supplement-instr-with-sample=samples -o out
}

test_a_summary_may_count_each_context() {
    printf '%s\n' '[a:1 @ f]:60:1' ' 1: 60' '[b:1 @ f]:40:1' ' 1: 40' >in
    profconv merge in -o sum --profile-summary-contextless
    profconv merge in -o apart --profile-summary-contextless=0
    profconv show --sample --detailed-summary sum >listing
    has listing '^Total number of blocks: 1$'
    profconv show --sample --detailed-summary apart >listing
    has listing '^Total number of blocks: 2$'
    if command -v llvm-profdata-22 >/dev/null; then
        llvm-profdata-22 merge --sample --extbinary in -o theirs --profile-summary-contextless=0
        llvm-profdata-22 show --sample --detailed-summary theirs | diff - listing
    fi
}
