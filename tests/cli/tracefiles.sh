# lcov's tracefiles as inputs, Cobertura, and what narrows coverage: markers and diffs.

gate() {
    cp "$FIXTURES"/coverage/gate* .
}

cover() {
    profconv coverage gate.profraw --binary=gate "$@"
}

# section PATH RECORD...
section() {
    printf '%s\n' "SF:$1" "${@:2}" end_of_record
}

# records FILE PATH TAGS: those of one source file, on one line.
records() {
    sed -n "\|^SF:$2\$|,/^end_of_record/p" "$1" | grep -E "^($3):" | paste -sd ' '
}

is() {
    [ "$1" = "$2" ] || fail "got:    $1"$'\n'"wanted: $2"
}

# mark LINE MARKER, in gate.cpp.
mark() {
    sed -i "$1s|\$| // LCOV_EXCL_$2|" gate.cpp
}

# change LINE...: change.diff adds these lines of gate.cpp.
change() {
    mkdir -p a b
    cp gate.cpp b
    sed "$(printf '%ss/^/old/;' "$@")" gate.cpp >a/gate.cpp
    diff -u a/gate.cpp b/gate.cpp >change.diff || true
}

test_a_tracefile_keeps_its_counts() {
    gate
    profconv coverage gate.lcov -o again.info
    diff <(grep -E '^(SF|FN|FNDA|DA|BRDA):' gate.lcov | sort) <(grep -E '^(SF|FN|FNDA|DA|BRDA):' again.info | sort)
    is "$(records again.info gate.h 'FNF|FNH|LF|LH|BRF|BRH')" 'FNF:2 FNH:1 BRF:6 BRH:6 LF:10 LH:7'
    profconv show gate.lcov >table
    has table '^TOTAL +5 +2 +60.00% +27 +8 +70.37% +24 +6 +75.00%$'
    profconv coverage gate.lcov -o page.html
    has page.html never_called
    refuses 'needs regions' profconv coverage gate.lcov --format=json -o out
}

test_shards_of_lcov_1_and_2_add_up() {
    { echo TN:one && section ./a.c FN:1,f FN:7,g FNDA:2,f FNDA:0,g DA:1,2,x DA:7,0 BRDA:1,0,0,2 BRDA:1,0,1,0 BRDA:1,0,2,- LF:2; } >a.info
    { echo '#comment' && section a.c VER:1 FNL:0,1,5 FNA:0,3,f 'FN:7,9,h(int, int)' 'FNDA:1,h(int, int)' DA:7,1 DA:1,3,x DA:3,0 \
        BRDA:1,e0,1,4 'BRDA:3,U0,p(a, b),-' 'MCDC:1,2,t,1,0,p(a, b)' && section b.c DA:1,1; } | sed 's/$/\r/' | gzip >b.info.gz
    profconv coverage a.info b.info.gz -o sum.info
    is "$(records sum.info a.c 'FN|FNDA|FNF|FNH')" 'FN:1,f FN:7,g FN:7,h(int, int) FNDA:5,f FNDA:0,g FNDA:1,h(int, int) FNF:2 FNH:2'
    is "$(records sum.info a.c 'DA|LF|LH')" 'DA:1,5 DA:3,0 DA:7,1 LF:3 LH:2'
    is "$(records sum.info a.c 'BR..?|MC..?')" 'BRDA:1,0,0,2 BRDA:1,e0,1,4 BRDA:1,0,2,- BRDA:3,U0,p(a, b),- MCDC:1,2,t,1,0,p(a, b) MCF:1 MCH:1 BRF:3 BRH:2'
    { cat a.info && gzip -dc b.info.gz; } | profconv coverage - --format=lcov | cmp - sum.info
    profconv merge --weighted-input=3,a.info -o thrice.info
    is "$(records thrice.info a.c DA)" 'DA:1,6 DA:7,0'
    profconv coverage a.info b.info.gz --ignore-filename-regex='^a' -o b.info
    is "$(grep SF: b.info)" SF:b.c
    profconv coverage sum.info --sources=b.c --format=lcov | cmp - b.info
    exits 3 '3 of 4 lines' profconv coverage a.info b.info.gz --fail-under=76
}

test_the_sum_is_lcovs() {
    needs lcov genhtml
    gate
    sed -E "s|^SF:|SF:$PWD/|" gate.lcov >a.info
    sed -E 's/^(DA:[0-9]+),0$/\1,7/' a.info >b.info
    profconv coverage a.info b.info -o ours.info
    lcov -q -a a.info -a b.info -o theirs.info
    diff <(grep -E '^(DA|FNDA|LF|LH):' ours.info | sort) <(grep -E '^(DA|FNDA|LF|LH):' theirs.info | sort)
    genhtml -q ours.info -o html
}

test_bad_tracefiles_are_refused() {
    bad() {
        refuses "$1" profconv coverage "${@:2}" --format=lcov -o out
    }
    section a.c DA:1,1,x >good
    head -n 2 good >in && bad 'in:2.*cut short' in
    cat good >>in && bad 'in:3.*cut short' in
    section a.c DA:1,1.5 >in && bad "in:2.*expected a count, not '1.5'" in
    section a.c DA:16777217,1 >in && bad 'at most 16777216' in
    section a.c FNA:0,1,f >in && bad 'no FNL' in
    section a.c XY:1 >in && bad 'no record' in
    section a.c LF:4 LH:2 >in && bad 'only totals' in
    section a.c DA:1,1,y >in && bad 'two versions of a.c' good in
    gate
    bad 'not mixed|no effect on tracefiles' good gate.profraw --binary=gate
    exits 2 'binary.* no effect on tracefiles' profconv coverage good --binary=gate
    exits 2 'no effect on tracefiles' profconv coverage good --union-instantiations
    section a.c DA:1,-2 DA:2,18446744073709551613 >in
    exits 0 '2 negative counts' profconv coverage in -o out.info
    is "$(records out.info a.c DA)" 'DA:1,0 DA:2,0'
}

test_overlap_tells_what_each_run_alone_covers() {
    section a.c FN:1,f FNDA:1,f DA:1,1 DA:2,1 DA:3,1 DA:5,9 DA:8,0 BRDA:5,0,0,1 BRDA:5,0,1,0 >a.info
    { section a.c FN:1,f FNDA:0,f DA:1,0 DA:5,1 DA:8,1 BRDA:5,0,0,1 BRDA:5,0,1,1 && section b.c DA:4,0; } >b.info
    profconv overlap a.info b.info >report
    has report 'similarity: 20.000%'
    has report '^Lines +1 +3 +1$'
    has report 'Lines only in base +1-3$'
    has report 'Functions only in base +f$'
    has report 'Branches only in test +5$'
    lacks report b.c
    profconv overlap a.info b.info --json | tr -d ' \n' >json
    has json '"only_test":\{"lines":\[8\],"branches":\[5\]'
    exits 3 below profconv overlap a.info b.info --min-similarity=50
    profconv overlap a.info a.info >report
    has report 'Both cover the same'
}

test_cobertura() {
    needs xmllint
    gate
    at() {
        xmllint --xpath "string($1)" out.xml
    }
    cover -o out.xml
    is "$(at /coverage/@lines-covered)/$(at /coverage/@lines-valid) $(at /coverage/@line-rate)" '19/27 0.7037'
    is "$(at '//class[@filename="gate.cpp"]/lines/line[@number=6]/@condition-coverage')" '83% (5/6)'
    is "$(at '//method[@name="_ZL5opensbbb"]//@hits')" 1200

    name='operator""<a>&'\'
    { section /s/a/b.c "FN:1,$name" FN:2,$'\1\377' DA:1,1 BRDA:1,0,0,1 BRDA:1,0,1,0 BRDA:1,0,2,0 &&
        section '/s/a/b/"&.c' DA:1,0 && section /s/a/c.c DA:1,0; } >in.info
    profconv coverage in.info -o out.xml
    is "$(at //method/@name)" "$name"
    is "$(at //source) $(at 'count(//package)') $(at '//package[1]/@line-rate') $(at '//package[2]//@filename')" '/s/a 2 0.5000 b/"&.c'
    is "$(at //@condition-coverage)" '33% (1/3)'
}

test_markers_exclude_lines_and_branches() {
    gate
    mark 9 START && mark 13 STOP && mark 21 LINE && mark 19 BR_LINE && mark 20 BR_START && mark 27 BR_STOP && mark 28 LINES
    cover -o out.info
    is "$(records out.info gate.cpp DA)" "$(records gate.lcov gate.cpp DA | sed -E 's/DA:(10|11|12|21),0 //g')"
    is "$(records out.info gate.cpp BRDA)" "$(records gate.lcov gate.cpp 'BRDA' | sed -E 's/ BRDA:(11|19|2.),[^ ]*//g')"
    is "$(records out.info gate.cpp 'FN|FNF|LF|LH|BRF|BRH')" 'FN:15,main FN:5,_ZL5opensbbb FNF:2 BRF:8 BRH:7 LF:13 LH:12'
    profconv coverage gate.lcov -o read.info
    is "$(records read.info gate.cpp 'DA|BRDA|FNF|LF')" "$(records out.info gate.cpp 'DA|BRDA|FNF|LF')"
    cover --exclusion-markers=false --format=lcov | cmp - gate.lcov
    cover --match-llvm --format=lcov | cmp - gate.lcov
    profconv cov export gate -instr-profile=gate.profraw -format=lcov | cmp - gate.lcov

    gate
    mark 9 START
    exits 0 'gate.cpp:9: .*no STOP' cover -o out.info
    cmp out.info gate.lcov
    rm gate.h
    exits 0 'cannot look for markers in 1 source file' cover --exclusion-markers
}

test_excluding_any_one_line_changes_no_other() {
    for line in {4..29}; do
        gate
        mark "$line" LINE
        cover -o out.info
        is "$(records out.info gate.cpp DA)" "$(records <(grep -v "^DA:$line," gate.lcov) gate.cpp DA)"
        is "$(records out.info gate.cpp LF)" "LF:$(records out.info gate.cpp DA | wc -w)"
    done
}

test_the_union_of_instantiations() {
    gate
    cover --union-instantiations -o out.info
    is "$(records out.info gate.h 'BRF|BRH|LF|LH')" 'BRF:2 BRH:2 LF:8 LH:5'
    is "$(cover --union-instantiations --sources=gate.cpp)" "$(cover --sources=gate.cpp)"
}

test_a_diff_chooses_the_lines() {
    gate
    change 1 18 19 21 27
    cover --diff=change.diff -o out.info
    is "$(grep -E '^(SF|FN|DA|LF|LH):' out.info | paste -sd ' ')" 'SF:gate.cpp FN:15,main DA:19,1200 DA:21,0 DA:27,0 LF:3 LH:1'
    sed 's/$/\r/' change.diff | profconv coverage gate.lcov --diff=- -o read.info
    is "$(records read.info gate.cpp 'FN|DA|BRDA')" "$(records out.info gate.cpp 'FN|DA|BRDA')"
    cover --diff=change.diff --fail-under=33 >table
    exits 3 '1 of 3 lines' cover --diff=change.diff --fail-under=34

    change 1
    cover --diff=change.diff --fail-under=100 >table
    : >empty.diff
    for output in out.{txt,info,xml,json,html}; do
        exits 0 'adds no line' cover --diff=empty.diff --fail-under=100 -o "$output"
    done
}

test_a_diff_finds_its_files() {
    { section /p/ä.c DA:1,1 && section /p/lib/ä.c DA:1,0 && section /p/xä.c DA:1,0; } >in.info
    printf '%s\n' 'A message.' '--- /dev/null' '+++ "b/\303\244.c"' '@@ -0,0 +1 @@' '+++ x' '\ No newline' >in.diff
    profconv coverage in.info --diff=in.diff -o out.info
    is "$(grep SF: out.info)" SF:/p/ä.c
    section /q/ä.c DA:1,1 >>in.info
    exits 1 'several source files' profconv coverage in.info --diff=in.diff
}

test_bad_diffs_are_refused() {
    gate
    change 19
    bad() {
        refuses "$1" cover --diff=in --format=lcov -o out
    }
    head -n -1 change.diff >in && bad 'cut short'
    cat change.diff change.diff >in && bad 'second time'
    sed 's/^@@/@@@/' change.diff >in && bad 'in:3.*combined'
    sed 's/^/\x1b[1m/' change.diff >in && bad 'no unified diff'
    cp change.diff in && sed -i 1d gate.cpp && bad 'does not have the lines'
}
