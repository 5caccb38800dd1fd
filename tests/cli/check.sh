# profconv check, and its verdicts beside what clang makes of the same profile.

R=$FIXTURES/recordings
LINES=(-O2 -g -fdebug-info-for-profiling)
PROBES=(-O2 -g -fpseudo-probe-for-profiling)

# edited SED_SCRIPT FLAGS...: builds the recorded program, changed, as `new`.
edited() {
    needs clang-22
    sed -e "$1" "$R/shapes.c" >shapes.c
    clang-22 "${@:2}" shapes.c -o new
}

ADD_TO_ONE_ROUND='s/^    unsigned values\[COUNT\];/&\n    if (never == 7)\n        puts("seven");\n    if (never == 9)\n        abort();/'

# member FILE NAME: a number of the outermost JSON object.
member() {
    sed -n "s/^  \"$2\": \([0-9]*\).*/\1/p" "$1"
}

test_a_profile_fits_its_own_binary() {
    for name in line probe fs gcc-line; do
        for profile in "$name".{txt,cs.txt,contexts.txt}; do
            profconv merge "$R/$profile" --use-md5 -o md5
            for file in "$R/$profile" md5; do
                profconv check "$file" --binary="$R/$name" --max-stale=0 >report
                has report '^Stale +0.000%: 0 of [1-9]'
            done
        done
    done
}

test_code_that_moved_as_a_whole_fits() {
    edited '1i /* two lines */\n' "${LINES[@]}"
    profconv check "$R/line.txt" --binary=new --max-stale=0
    edited '1i /* two lines */\n' "${PROBES[@]}"
    profconv check "$R/probe.txt" --binary=new --max-stale=0
}

test_a_build_that_used_the_profile_fits() {
    edited '' "${LINES[@]}" -fprofile-sample-use="$R/line.txt"
    profconv check "$R/line.txt" --binary=new --max-stale=1
    edited '' "${PROBES[@]}" -fprofile-sample-use="$R/probe.cs.txt"
    profconv check "$R/probe.cs.txt" --binary=new --max-stale=0
}

test_lines_that_the_optimizer_dropped_are_no_edit() {
    # Half of the counts lie where this build has no code, and as in a context no cold line is listed.
    awk '/^triangle/ { print; getline; print; print " 90:", $2; exit }' "$R/line.txt" >sparse.txt
    profconv check sparse.txt --binary="$R/line" --max-stale=0
}

test_a_recording_with_stacks_can_be_checked() {
    profconv check "$R/line.data.zst" --binary="$R/line" --max-stale=0
}

test_renamed_and_gone() {
    local edit='s/tree_size/leaf_count/g; s/count_even(next_random(state) % 9)/next_random(state)/; /^.. Mutual/,/^.. A loop/d'
    edited "$edit" "${LINES[@]}"
    for profile in line.txt line.contexts.txt; do
        exits 3 'above --max-stale=1$' profconv check "$R/$profile" --binary=new --max-stale=1 >report
        has report ' renamed +tree_size +leaf_count$'
        has report ' gone +count_odd$'
        lacks report 'square|checksum_some'
    done
    profconv merge "$R/line.txt" --use-md5 -o md5
    profconv check md5 --binary=new >report
    has report ' renamed +[0-9]+ +leaf_count$'

    edited "$edit" "${PROBES[@]}"
    profconv check "$R/probe.txt" --binary=new --json >report
    has report '"new_name": "leaf_count"'
    has report '"reason": "gone"'
}

test_another_path_renames_local_functions() {
    needs clang-22
    cp "$R/shapes.c" other.c
    clang-22 "${PROBES[@]}" other.c -o new
    profconv check "$R/probe.txt" --binary=new >report
    has report ' renamed +triangle.*__uniq.* triangle.*__uniq'
}

# applied PROFILE: the lines of shapes.c that clang gives samples, with their text and count.
applied() {
    clang-22 "${LINES[@]}" -fprofile-sample-use="$1" -Rpass-analysis=sample-profile \
        -fno-caret-diagnostics -c shapes.c 2>&1 |
        sed -n 's/^shapes.c:\([0-9]*\):.* Applied \([1-9][0-9]*\) samples.*/\1 \2/p' |
        while read -r line count; do echo "$(sed -n "${line}p" shapes.c) $count"; done | sort -u
}

test_lines_are_stale_where_clang_misplaces_them() {
    edited '' "${LINES[@]}"
    applied "$R/line.txt" >before
    has before 'values\[i\] = areas'
    edited '1i /* two lines */\n' "${LINES[@]}"
    applied "$R/line.txt" | cmp - before

    edited "$ADD_TO_ONE_ROUND" "${LINES[@]}"
    applied "$R/line.txt" | comm -13 - before >lost
    has lost 'values\[i\] = areas'
    lacks lost 'area \+= row|side \* side'
    profconv check "$R/line.txt" --binary=new >report
    has report '^5[0-8]\..% .* calls moved +one_round$'
    has report 'in 1 of'

    edited 's/^    unsigned area = 0;/&\n\n\n\n\n\n/' "${LINES[@]}"
    applied "$R/line.txt" | comm -13 - before >lost
    has lost 'area \+= row'
    lacks lost 'values\[i\] = areas'
    profconv check "$R/line.txt" --binary=new >report
    has report ' lines moved +triangle$'
    has report 'in 1 of'
}

test_probes_lose_the_samples_that_clang_discards() {
    for edit in "$ADD_TO_ONE_ROUND" 's/^    if (value & 4)/    if (value == 9)\n        abort();\n&/'; do
        edited "$edit" "${PROBES[@]}"
        clang-22 "${PROBES[@]}" -fprofile-sample-use="$R/probe.txt" -c shapes.c \
            -mllvm -report-profile-staleness -mllvm -salvage-stale-profile=0 \
            -mllvm -salvage-unused-profile=0 2>statistics
        profconv check "$R/probe.txt" --binary=new --json >report
        has report '"reason": "checksum_changed"'
        has statistics "\($(member report stale)/$(member report total)\) of samples are discarded due to function hash"
    done
}

test_counters_are_stale_where_clang_ignores_them() {
    for kind in profile profile-instr; do
        edited '' -O1 "-f$kind-generate"
        LLVM_PROFILE_FILE=run.profraw ./new >/dev/null
        profconv run.profraw run.profdata
        edited '1i /* two lines */\n' -O1 "-f$kind-generate" -s
        profconv check run.profraw --binary=new --max-stale=0

        edited "$ADD_TO_ONE_ROUND; s/tree_size/leaf_count/g" -O1 "-f$kind-generate"
        clang-22 -O1 -fprofile-instr-use=run.profdata -c shapes.c 2>warnings
        has warnings 'hash mismatch\) one_round|1 has mismatched data'
        profconv check run.profdata --binary=new >report
        has report ' checksum changed +one_round$'
        has report ' renamed +tree_size +leaf_count$'
        has report 'in 2 of'
        rm run.profraw
    done
}

test_counters_of_another_instrumentation_are_refused() {
    for kind in profile profile-instr; do
        edited '' -O1 "-f$kind-generate"
        LLVM_PROFILE_FILE=$kind.profraw ./new >/dev/null
        mv new $kind
    done
    exits 1 'is instrumented in the IR.*-fprofile-instr-generate' \
        profconv check profile-instr.profraw --binary=profile
    exits 1 'is instrumented by the front end.*-fprofile-generate' \
        profconv check profile.profraw --binary=profile-instr
    edited '' -O1 -fprofile-generate -s
    exits 1 'as if it were instrumented in the IR' profconv check profile-instr.profraw --binary=new
}

test_each_set_of_counters_has_its_binary() {
    edited '' -O2 -fprofile-generate
    mv new plain
    LLVM_PROFILE_FILE=plain.profraw ./plain >/dev/null
    profconv plain.profraw plain.profdata
    edited '' -O2 -fprofile-use=plain.profdata -fcs-profile-generate
    LLVM_PROFILE_FILE=cs.profraw ./new >/dev/null
    profconv merge plain.profraw cs.profraw -o both
    profconv check both --binary=plain --max-stale=0
    profconv check both --binary=new --max-stale=0
    exits 1 'only context-sensitive' profconv check cs.profraw --binary=plain
}

test_pairs_that_cannot_be_checked_are_refused() {
    exits 1 'has no pseudo probes' profconv check "$R/probe.txt" --binary="$R/line"
    exits 1 'has pseudo probes.*--use-dwarf-correlation' profconv check "$R/line.txt" --binary="$R/probe"
    exits 1 'no instrumented function' profconv check "$FIXTURES/instr/ir-22.profdata" --binary="$R/line"
    exits 1 'contextual' profconv check "$FIXTURES/contextual/server.yaml" --binary="$R/line"
    printf 'main:0:0\n 1: 0\n' >empty
    exits 1 'nothing to check' profconv check empty --binary="$R/line"
    exits 2 'binary=FILE' profconv check "$R/line.txt"
    exits 2 'at most 100' profconv check "$R/line.txt" --binary="$R/line" --max-stale=101
    edited '' -O2
    exits 1 'no debug information' profconv check "$R/line.txt" --binary=new
}
