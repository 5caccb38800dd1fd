# What the reports do for a reader: source lines, short names, one share, and marked estimates.

R=$FIXTURES/recordings

test_lines_and_probes_get_their_file_line_and_text() {
    cp "$R/shapes.c" .
    for profile in line.txt line.contexts.txt fs.txt probe.txt; do
        profconv show "$R/$profile" --binary="$R/${profile%%.*}" --function=one_round >report
        has report ' shapes.c:95 +values\[i\] = areas\[side % 4\]\(side >> 2\);$'
        has report ' shapes.c:110 +main$'
    done
    profconv show "$R/line.txt" --binary="$R/line" --function=next_random --json >report
    grep -A2 '"file": "shapes.c"' report | grep -A1 '"source_line": 21,' >line
    has line '"text": "\*state = mix\(\*state\);"'
}

test_call_stacks_get_the_text_too() {
    unpack recordings/shapes.c
    profconv show "$R/line.data.zst" --binary="$R/line" --function=tree_size >report
    has report 'shapes.c:44 +if \(depth < 2\)$'
    # A path that only a profile vouches for is not followed.
    profconv "$R/line.data.zst" stacks.pb.gz --binary="$R/line"
    profconv show stacks.pb.gz --function=tree_size >report
    has report 'shapes.c:44$'
    profconv show stacks.pb.gz --function=tree_size --source-folder=. --json >report
    has report '"text": "if \(depth < 2\)"'
}

test_sources_that_have_moved() {
    profconv show "$R/line.txt" --binary="$R/line" --function=one_round >report
    has report ' shapes.c:95$'
    mkdir moved
    sed 's/$/\r/' "$R/shapes.c" >moved/shapes.c
    profconv show "$R/line.txt" --binary="$R/line" --function=one_round --source-folder=moved >report
    has report ' shapes.c:95 +values.*;$'
    exits 1 'nowhere' profconv show "$R/line.txt" --binary="$R/line" --function=main --source-folder=nowhere
    exits 2 'needs the binary' profconv show "$R/line.txt" --function=main --source-folder=moved
}

test_line_0_is_no_line() {
    # one_round begins in line 90.
    printf 'one_round:9:0\n %d: 9\n' $((65536 - 90)) >in
    profconv show in --binary="$R/line" --function=one_round >report
    has report ' 9 +no line$'
    profconv show in --function=one_round >report
    has report ' 9 +no line\?$'
}

test_unique_suffixes_show_only_where_names_collide() {
    printf '%s:9:0\n 1: 9\n' a.__uniq.1 b.__uniq.2 b.__uniq.3 c.__uniq.4 c >in
    for report in 'show in' 'show in --hot-func-list' 'show in --function=. --topn=0' \
        'overlap in in --function=.'; do
        # shellcheck disable=SC2086
        profconv $report >report
        has report '(^| )a$'
        has report 'b.__uniq.2$'
        has report 'c.__uniq.4$'
    done
    profconv show in --no-demangle >report
    has report 'a.__uniq.1$'
    profconv show in --json >report
    has report '"name": "a.__uniq.1"'
}

test_a_function_has_one_share() {
    printf 'f:750:0\n 1: 10\n 2: g:100\n  1: 10\ng:250:0\n 1: 80\n' >in
    for report in 'show in' 'show in --hot-func-list' 'overlap in in --function=g'; do
        # shellcheck disable=SC2086
        profconv $report >report
        has report '25\.00?%.* g$'
    done
    profconv show in --function=g >report
    has report 'Samples +250, 25.0% of the profile'
    has report 'Copies +100 more, inlined into callers: 35.0%'
}

test_estimates_are_marked() {
    needs zstd
    unpack recordings/line recordings/line.perfscript recordings/shapes.c
    awk '/PERF_RECORD/ { print; next } { print $1 }' line.perfscript >plain
    for report in 'show plain' 'show plain --hot-func-list' 'show plain --function=one_round' \
        'overlap plain plain'; do
        # shellcheck disable=SC2086
        profconv $report --binary=line >marked
        has marked estimated
        # shellcheck disable=SC2086
        profconv $report --binary=line --json >marked
        has marked '"estimated": true'
        # shellcheck disable=SC2086
        profconv ${report//plain/line.perfscript} --binary=line >exact
        lacks exact estimated
    done
}
