# Code coverage: `coverage`, and llvm-cov's commands. fixtures/coverage holds what llvm-cov prints.

DETAILS=(-show-line-counts-or-regions -show-expansions -show-branches=count -show-mcdc)

gate() {
    cp "$FIXTURES"/coverage/gate* .
    profconv -q gate.profraw gate.proftext
}

cov() {
    profconv cov "$1" gate -instr-profile="${COUNTERS:-gate.profraw}" "${@:2}"
}

# set_counters FUNCTION COUNT...: edited.proftext has these as the function's counters.
set_counters() {
    awk -v name="$1" -v counts="${*:2}" '
        $0 ~ name "$" { mine = 1 }
        mine && /^# Num Counters/ { print; getline; print split(counts, all); getline; print
                                    for (i = 1; i in all; i++) print all[i]
                                    while ((getline) > 0 && /^[0-9]/); mine = 0 }
        { print }' gate.proftext >edited.proftext
}

# with_section NAME: `damaged` is gate with that section taken from standard input.
with_section() {
    cat >section
    objcopy --update-section "$1=section" gate damaged
}

test_outputs_are_llvm_covs() {
    gate
    cov export -format=lcov | cmp - gate.lcov
    cov export | cmp - gate.json
    cov report -show-instantiation-summary -show-mcdc-summary | cmp - gate.report
    cov show "${DETAILS[@]}" | cmp - gate.show
    ln -s "$PROFCONV" llvm-cov
    ./llvm-cov export -object gate --instr-profile gate.proftext --format lcov | cmp - gate.lcov
}

test_the_extension_chooses_the_format() {
    gate
    for name in out.lcov out.info; do
        profconv coverage gate.profraw --binary=gate -o $name
        cmp $name gate.lcov
    done
    profconv coverage gate.profraw --binary=gate -o out.json.gz
    gzip -dc out.json.gz | cmp - gate.json
    profconv gate.profraw plain.lcov --binary=gate
    cmp plain.lcov gate.lcov
    profconv coverage gate.profraw --binary=gate --show-instantiation-summary | cmp - gate.report
    exits 2 'no format of coverage has the extension' profconv coverage gate.profraw --binary=gate -o out
    exits 2 'stands for the format lcov' profconv coverage gate.profraw --binary=gate -o a.lcov --format=json
    exits 2 'no effect on the format' profconv coverage gate.profraw --binary=gate -o a.lcov --show-mcdc-summary
    exits 2 'give --binary' profconv coverage gate.profraw
    exits 1 'no output may replace' profconv coverage gate.profraw --binary=gate -o gate --format=lcov
    cmp gate "$FIXTURES/coverage/gate"
}

test_runs_add_up_and_a_repeated_binary_does_not() {
    gate
    mkdir runs
    cp gate.profraw runs/1 && cp gate.proftext runs/2
    profconv coverage runs --binary=gate --binary=gate -o out.lcov
    has out.lcov '^DA:17,2402$'
    has out.lcov '^FNF:3$'
    profconv cov export gate -empty-profile -format=lcov >out.lcov
    has out.lcov '^FNDA:0,main$'
    lacks out.lcov '^(FNDA:[1-9]|DA:[0-9]+,[1-9])'
}

test_fail_under_keeps_the_output() {
    gate
    profconv coverage gate.profraw --binary=gate --fail-under=64 >table
    exits 3 '16 of 25 lines' profconv coverage gate.profraw --binary=gate --fail-under=64.1 -o out.lcov
    cmp out.lcov gate.lcov
}

test_files_are_selected() {
    gate
    files() { profconv coverage gate.profraw --binary=gate --format=lcov "$@" | sed -n 's/^SF://p' | xargs; }
    [ "$(files --sources=gate.h --sources=./gate.cpp --sources=gate.h)" = 'gate.h gate.cpp' ]
    [ "$(files --ignore-filename-regex='\.\h$' --ignore-filename-regex=)" = gate.cpp ]
    [ "$(files --compilation-dir=/a/b/.. --sources=/a)" = '/a/gate.cpp /a/gate.h' ]
    exits 1 'no source file with coverage lies there' profconv coverage gate.profraw --binary=gate --sources=gat
    exits 1 'no source file is left' profconv coverage gate.profraw --binary=gate --ignore-filename-regex=.
    exits 2 'not a regular expression' cov report -ignore-filename-regex='('
    exits 0 'select no file' cov export -format=lcov absent >out
    cmp out gate.lcov
    profconv cov export -compilation-dir=/a -object gate -empty-profile -format=lcov -sources /a/gate.h /a/gate.cpp >out
    [ "$(sed -n 's/^SF://p' out | xargs)" = '/a/gate.h /a/gate.cpp' ]
}

test_sources_that_have_moved() {
    gate
    mkdir new && mv gate.cpp gate.h new
    exits 0 'gate.cpp: cannot open.*--path-equivalence' cov show -compilation-dir=/old >out
    lacks out .
    cov show -compilation-dir=/old -path-equivalence=/ol,wrong -path-equivalence=/old,new "${DETAILS[@]}" |
        sed 's,^/old/,,' | cmp - gate.show
    sed -i 's/$/\r/' new/*
    cov show -path-equivalence=.,new "${DETAILS[@]}" | cmp - gate.show
    exits 2 'takes FROM,TO' cov show -path-equivalence=new
}

test_functions_are_filtered_and_demangled() {
    gate
    shown() { cov show "$@" | sed -n 's/:$//p' | xargs; }
    [ "$(shown -name=opens -name-regex='^m')" = 'main _ZL5opensbbb' ]
    [ "$(shown -name=never -name=main -line-coverage-gt=0)" = main ]
    printf '# Templates\r\n\r\nallowlist_fun:*largerI[ic]*\r\n' >list
    [ "$(shown -name-allowlist=list -Xdemangler=cut -Xdemangler=-c4-11)" = 'largerIi largerIc' ]
    echo 'fun:main' >list
    exits 1 'list:1.*is not allowlist_fun' cov show -name-allowlist=list
    exits 1 'gave 1 names for 7' cov show -Xdemangler=head -Xdemangler=-1
    exits 1 'cannot run the demangler' cov show -Xdemangler=./absent
    cov report -show-functions -compilation-dir="$PWD" gate.cpp >out
    has out '^gate.cpp:_ZL12never_calledi +4 +4 +0.00% +3 +3 '
}

test_a_folder_of_annotated_files_holds_every_path() {
    gate
    cov show -o pages -compilation-dir=../../up -path-equivalence=../../up,. -show-directory-coverage
    has pages/coverage/__/__/up/gate.cpp.txt '^ +17\|  1.20k\|'
    has pages/index.txt '^gate.h +5 +2 '
    cmp pages/index.txt pages/coverage/__/__/up/index.txt
}

test_negative_and_large_counts() {
    gate
    set_counters largerIiET_S0_S0_ 1 3
    COUNTERS=edited.proftext cov export -format=lcov >out
    has out '^DA:8,1$'
    COUNTERS=edited.proftext cov export -format=lcov --match-llvm >out
    has out '^DA:8,18446744073709551615$'
    set_counters largerIiET_S0_S0_ 4294967296 4294967296
    COUNTERS=edited.proftext cov export -format=lcov >out
    has out '^BRDA:6,0,0,4294967296$'
    COUNTERS=edited.proftext cov export -format=lcov --match-llvm >out
    has out '^BRDA:6,0,0,0$'
}

test_functions_that_are_left_out_are_named() {
    gate
    set_counters largerIiET_S0_S0_ 1
    COUNTERS=edited.proftext exits 0 '1 function is left out.*too few.*largerIiE' cov export >out
    lacks out largerIiE
    sed '/^main$/{n;n;s/.*/77/}' gate.proftext >edited.proftext
    COUNTERS=edited.proftext exits 0 'another build: main$' cov export -format=lcov >out
    lacks out main
    lacks stderr never_used
}

test_a_profile_without_bitmaps_still_gives_lines() {
    gate
    sed '/Bitmap Byte/d; /^\$/d; /^0x/d' gate.proftext >edited.proftext
    COUNTERS=edited.proftext exits 0 'lacks the MC/DC bitmaps of main' cov export -format=lcov >out
    cmp out gate.lcov
    COUNTERS=edited.proftext cov show -show-mcdc >out 2>stderr
    has out 'None\.'
    lacks out 'Pair: covered'
}

test_counters_of_another_program_are_refused() {
    gate
    printf 'other\n1\n1\n5\n' >other.proftext
    exits 1 'fit no function' profconv coverage other.proftext --binary=gate -o out.lcov
    [ ! -e out.lcov ]
    COUNTERS=other.proftext exits 0 'fit no function' cov report >table
    exits 1 'no coverage data found' profconv cov report "$FIXTURES/recordings/line" -empty-profile
}

test_binaries_are_found_by_build_id() {
    gate
    exits 1 '9a7e0001 was not found' profconv coverage gate.profraw --debug-file-directory=ids --check-binary-ids
    install -D gate ids/.build-id/9a/7e0001.debug
    profconv coverage gate.profraw --debug-file-directory=ids --check-binary-ids --format=lcov | cmp - gate.lcov
}

test_damage_gives_an_error_and_no_output() {
    needs objcopy perl
    gate
    for name in covfun covmap prf_names; do objcopy --dump-section __llvm_$name=$name gate copy; done
    fails() {
        for command in export 'export -format=lcov' show; do
            exits 1 "damaged: .*$1" profconv cov $command damaged -instr-profile=gate.profraw >out
            lacks out .
        done
    }
    head -c -3 covfun | with_section __llvm_covfun && fails 'offset 0x'
    perl -0777 -pe 'substr($_, 12, 1) = "\11"' covmap | with_section __llvm_covmap && fails 'version 10 is not'
    sed s/gate.h/gate.x/ covmap | with_section __llvm_covmap && fails 'no table of files'
    sed s/never_used/never_xxxx/ prf_names | with_section __llvm_prf_names && fails 'lacks the name'
}

test_a_new_build_agrees_with_llvm_cov() {
    needs clang++-22 llvm-cov-22 llvm-profdata-22
    for flags in -fcoverage-mcdc '-mllvm -enable-single-byte-coverage=true'; do
        clang++-22 -w -fprofile-instr-generate -fcoverage-mapping $flags -mllvm -system-headers-coverage \
            -include map "$FIXTURES/coverage/gate.cpp" -o program
        LLVM_PROFILE_FILE=raw ./program
        llvm-profdata-22 merge raw -o indexed
        for command in export 'export -format=lcov' 'report -use-color' "show -use-color ${DETAILS[*]}"; do
            llvm-cov-22 $command program -instr-profile=indexed >expected
            for threads in 1 5; do profconv cov $command program -instr-profile=raw -j $threads | cmp - expected; done
        done
    done
}

test_the_binaries_correlate_raw_profiles() {
    needs clang++-22
    gate
    for mode in binary debug-info; do
        clang++-22 -w -g -fprofile-instr-generate -fcoverage-mapping -fcoverage-compilation-dir=. \
            -mllvm -profile-correlate=$mode gate.cpp -o program
        LLVM_PROFILE_FILE=raw ./program
        profconv coverage raw --binary=program -o out.lcov
        diff <(grep ^DA: out.lcov) <(grep ^DA: gate.lcov)
    done
}

test_genhtml_takes_the_tracefile() {
    needs genhtml
    gate
    profconv coverage gate.profraw --binary=gate --compilation-dir="$PWD" -o out.info
    genhtml --branch-coverage out.info -o pages >log
    has log 'lines.*\(19 of 27 lines\)'
}
