# show and overlap on sample and instrumentation profiles.

write_samples() {
    cat >base.txt <<'END'
main:1000:1
 1: 100 _ZN2ns4workEi:40
 2: _ZN2ns4workEi:900
  1: 300
  2.1: leaf:600
   1: 600
_ZN2ns4workEi:50:40
 1: 40 leaf:7
 3: 10
cold:1:1
 1: 1
END
    printf '%s\n' 'main:100:1' ' 1: 100' 'fresh:300:1' ' 1: 300' >test.txt
}

write_counters() {
    printf '%s\n' :ir main 1 2 1 900 1 0 1 1 _Z4workv:80 _Z4workv 2 1 80 unused 3 1 0 >base.proftext
    printf '%s\n' :ir main 1 2 1 900 fresh 4 1 500 >test.proftext
}

# random_profile SEED [contexts|probes]: nested functions over a few names, with ties.
random_profile() {
    awk -v seed="$1" -v form="${2:-}" '
        function below(n) { return int(rand() * n) }
        function body(indent,    line, i) {
            for (line = 1; line <= 5; line++)
                if (below(3))
                    print indent line (below(4) ? "" : ".2") ": " below(10) ^ below(5) \
                        (below(4) ? "" : " f" below(3) ":" below(3) " g:1")
            for (i = form == "contexts" || length(indent) > 3 ? 0 : below(3); i; i--) {
                print indent 1 + below(2) ": in" i below(2) ":" below(900)
                body(indent " ")
            }
            if (form == "probes") print indent "!CFGChecksum: " length(indent)
        }
        BEGIN {
            srand(seed)
            for (f = 0; f < 40; f++) {
                if (!below(5)) continue
                name = form == "contexts" ? "[main:" f % 8 " @ f" int(f / 8) "]" : "f" f
                print name ":" below(30) * 100 ":" below(3)
                body(" ")
            }
        }'
}

# on_terminal COLUMNS COMMAND
on_terminal() {
    script -qec "stty cols $1; $2" /dev/null | tr -d '\r'
}

test_overview() {
    write_samples
    profconv show base.txt >out
    diff - out <<'END'
File     base.txt (text, 150 B)
Kind     sample profile: source lines
Samples  1,051 in 3 functions
Lines    6, whose counts add up to 1,051
Hot      2 functions with a count of 40 or more: 99.9% of all samples
Density  25.0
Compile  clang -fprofile-sample-use=base.txt -gline-tables-only -fdebug-info-for-profiling

Hottest functions
Share  Samples  Function
95.1%    1,000  main
 4.8%       50  ns::work(int)
 0.1%        1  cold
END
    profconv show base.txt --no-demangle --topn=2 >out
    has out ' _ZN2ns4workEi$'
    lacks out cold
}

test_overview_gives_the_flags_that_the_profile_needs() {
    printf '%s\n' '[f.__uniq.1]:9:1' ' 1: 9' ' !CFGChecksum: 5' >probes.txt
    profconv show probes.txt >out
    has out 'pseudo probes, calling contexts'
    has out 'use=probes.txt -fpseudo-probe-for-profiling -funique-internal-linkage-names$'
    write_samples
    profconv merge base.txt --profile-isfs --use-md5 -o fs.prof
    profconv show fs.prof >out
    has out 'flow-sensitive discriminators, MD5 names'
    has out ' -mllvm -enable-fs-discriminator'
    profconv base.txt old.prof --format=compbinary
    profconv show old.prof >out
    has out '^Convert +profconv old.prof OUT$'
    has out 'use=OUT '
    gzip -k base.txt
    profconv show base.txt.gz >out
    has out '^Convert '
    profconv fs.prof md5.txt
    profconv show md5.txt >out
    has out '^Convert +profconv md5.txt OUT$'
    printf '%s\n' 'f:9:1' ' 1: g:9' '  1.16384: 9' >fs.txt
    profconv show fs.txt >out
    has out ' -mllvm -enable-fs-discriminator .* -mllvm -profile-isfs$'
}

test_clang_takes_the_flags() {
    needs clang-22 jq
    write_samples
    random_profile 1 probes >probes.txt
    profconv merge base.txt --profile-isfs -o fs.prof
    write_counters
    profconv base.proftext counters.profdata
    echo 'int unprofiled(void) { return 0; }' >a.c
    for profile in base.txt probes.txt fs.prof counters.profdata; do
        mapfile -t flags < <(profconv show --json $profile | jq -r '.compiler_flags[]')
        clang-22 -O2 -Werror -c a.c "${flags[@]}"
    done
}

test_hot_list_stands_alone() {
    write_samples
    profconv show --hot-func-list base.txt >out
    diff - out <<'END'
 Total sample (%)       Max sample        Entry sample    Function name
 1000 (95.15%)          600               100             main
 50 (4.76%)             40                40              ns::work(int)
END
    printf '%s\n' '[main:3.1 @ _Z4workv]:9:1' ' 1: 9' >contexts.txt
    profconv show --hot-func-list contexts.txt >out
    has out ' main:3.1 @ work\(\)$'
}

test_nothing_is_hot_at_a_cutoff_of_zero_or_without_samples() {
    write_samples
    exits 0 'nothing in base.txt is hot' \
        profconv show --hot-func-list base.txt --profile-summary-cutoff-hot=0 >out
    lacks out main
    echo 'idle:0:0' >idle.txt
    exits 0 'nothing in idle.txt is hot' profconv show --hot-func-list idle.txt >out
    exits 0 'idle.txt has no samples' profconv show idle.txt >out
}

test_function_is_explained() {
    write_samples
    profconv show base.txt --function=ns::work >out
    diff - out <<'END'
ns::work(int)
  Samples  50, 4.8% of the profile
  Copies   900 more, inlined into callers: 90.4% of the profile with those
  Own      350 (36.8%) in its own lines
  Inlined  600 (63.2%) in callees inlined into it
  Entries  about 340
  Hot      yes: its largest single count is 600, and hot begins at 40

Hottest locations
Share  Count  Line
97.1%    340  1
 2.9%     10  3

Inlined callees
 Share  Samples  Line  Callee
100.0%      600  2.1   leaf

Callers
Share  Calls  Line  Caller
88.2%    300  2     main    inlined
11.8%     40  1     main

Call targets
 Share  Calls  Line  Target
100.0%      7  1     leaf
END
    profconv show base.txt --function=. >out
    has out '^1 more function matches; narrow'
    exits 1 "base.txt: no function matches 'absent'" profconv show base.txt --function=absent
    exits 2 'not a regular expression' profconv show base.txt --function='['
}

test_a_whole_name_is_explained_alone() {
    printf '%s\n' 'domain:90:1' ' 1: 90' 'main:9:1' ' 65534.1: 9' >in.txt
    profconv show in.txt --function=main >out
    has out '^100.0% +9  -2.1$'
    has out '^90.9% +90 +90  domain$'
    lacks out '^domain|Inlined'
}

test_function_of_an_md5_profile() {
    write_samples
    profconv base.txt md5.prof --use-md5
    for pattern in main 15822663052811949562 0xdb956436e78dd5fa; do
        profconv show md5.prof --function=$pattern >out
        has out '^15822663052811949562$'
    done
    profconv show base.txt --function=15822663052811949562 >out
    has out '^main$'
    exits 1 'stored as MD5.*--binary' profconv show md5.prof --function='ma.*'
    profconv overlap md5.prof base.txt --min-similarity=100 --function=main >out
    has out '100.0%  main$'
}

test_overlap_names_what_moved() {
    write_samples
    profconv overlap base.txt test.txt >out
    diff - out <<'END'
Base  base.txt: 1,051 counts, 90.5% of them in code that the other lacks
Test  test.txt: 400 counts, 75.0% of them in code that the other lacks

Profile similarity: 1.793%
               Overlap  In both  Base only  Test only
Counts          7.402%      100        951        300
Functions      25.000%        1          2          1
Hot functions  33.333%        1          1          1
Hot blocks     20.000%        1          3          1

Functions whose share moved most (4 of 4)
  Base    Test  Change   Similar  Function
     -  75.00%  +75.00  appeared  fresh
95.15%  25.00%  -70.15      3.0%  main
 4.76%       -   -4.76  vanished  ns::work(int)
 0.10%       -   -0.10  vanished  cold
END
    profconv overlap base.txt base.txt >out
    has out '^No function moved'
    exits 3 'below --min-similarity' profconv overlap base.txt test.txt --min-similarity=2 >out
    has out appeared
}

test_overlap_refuses_what_cannot_be_compared() {
    write_samples
    write_counters
    echo 'idle:0:0' >idle.txt
    random_profile 1 contexts >contexts.txt
    random_profile 1 probes >probes.txt
    printf '%s\n' main 1 1 5 >front.proftext
    exits 1 'idle.txt: has no samples' profconv overlap base.txt idle.txt
    exits 1 'contexts.txt, which has calling contexts, with base.txt' profconv overlap base.txt contexts.txt
    exits 1 'probes.txt, which has pseudo probes, with base.txt' profconv overlap probes.txt base.txt
    exits 1 'base.proftext, which has IR-level' profconv overlap front.proftext base.proftext
    exits 1 'base.txt .sample profile. cannot be compared' profconv overlap base.txt base.proftext
    exits 1 'base.txt: holds no instrumentation profile' profconv show --instr base.txt
    exits 1 "no function matches 'absent'" profconv overlap base.txt test.txt --function=absent
}

test_counters_get_the_same_reports() {
    write_counters
    profconv show base.proftext >out
    has out '^Kind +instrumentation profile: IR level$'
    has out '^Counts +981 in 3 functions$'
    has out '^Compile +clang -fprofile-use=OUT$'
    profconv show base.proftext --hot-func-list >out
    has out '^ 80 \(8.15%\) +80 +80 +work\(\)$'
    lacks out unused
    profconv show base.proftext --function=work >out
    has out '^100.0% +80  0 +main$'
    exits 3 below profconv overlap base.proftext test.proftext --min-similarity=90 >out
    has out 'appeared  fresh$'
    has out 'vanished  work\(\)$'
}

test_counters_have_one_similarity() {
    printf '%s\n' :ir same 1 2 10 30 reshaped 2 1 20 rehashed 3 1 20 idle 4 1 20 >a.proftext
    printf '%s\n' :ir same 1 2 50 10 reshaped 2 2 20 0 rehashed 5 1 20 idle 4 1 0 >b.proftext
    profconv overlap a.proftext b.proftext --min-similarity=20 >out
    has out '^Profile similarity: 20.000%'
    has out ' 41.7%  same$'
    profconv overlap --instr a.proftext b.proftext --min-similarity=20 --function=same >out
    has out 'Edge profile overlap: 20.000%'
    has out 'Edge profile overlap: 41.667%'
}

test_counters_of_builds_at_two_paths() {
    printf '%s\n' :ir '/a/f.c;f' 1 1 5 g.__uniq.1 2 1 7 >a.proftext
    printf '%s\n' :ir '/b/f.c;f' 1 1 5 g.__uniq.2 2 1 7 >b.proftext
    profconv a.proftext a.profdata
    exits 3 'similarity, 0.000%' profconv overlap a.profdata b.proftext --min-similarity=100
    profconv overlap a.profdata b.proftext --min-similarity=100 --ignore-unique-suffix
    profconv overlap a.profdata b.proftext --min-similarity=100 --ignore-unique-suffix --instr
}

test_context_sensitive_counters_are_found_unasked() {
    printf '%s\n' :csir main $((1 << 60)) 1 70 >second.proftext
    printf '%s\n' :csir main $((1 << 60)) 1 70 main 1 1 5 >both.proftext
    profconv show second.proftext >out
    has out '^Counts +70 '
    profconv show both.proftext >out
    has out '^Counts +5 '
    profconv show both.proftext --showcs >out
    has out '^Counts +70 '
    profconv overlap both.proftext second.proftext --min-similarity=100
}

test_binary_gives_names_back() {
    unpack recordings/line recordings/line.data
    profconv line.data md5.prof --binary=line --use-md5
    profconv show md5.prof --topn=0 >out
    lacks out ' main$'
    profconv show md5.prof --topn=0 --binary=line >out
    has out ' main$'
}

test_json() {
    needs jq
    write_samples
    write_counters
    profconv show --json base.txt |
        jq -e '.total == 1051 and .density == 25 and .hottest[1].demangled == "ns::work(int)"'
    profconv show --json base.txt --hot-func-list |
        jq -e '[.hot[].guid][0] == "15822663052811949562" and (.hot | length) == 2'
    profconv show --json base.txt --function=work |
        jq -e '.functions[0] | .own == 350 and .callers[0].inlined and .lines[0].count == 340'
    profconv overlap --json base.txt test.txt |
        jq -e '[.changes[].status] == ["appeared", "both", "vanished", "vanished"]'
    profconv overlap --json --instr base.proftext test.proftext | jq -e '.kind == "counters"'
}

test_odd_names_stay_text() {
    needs jq
    printf 'a"\\\033[2J\377:9:1\n 1: 9\n' >odd.txt
    for report in 'show' 'show --hot-func-list' 'show --function=a' 'overlap --function=a odd.txt'; do
        profconv $report odd.txt >out
        has out 'a"\\\\x1b\[2J\\xff$'
        profconv $report odd.txt --json | jq -e '[.. | .name? | strings] == ["a\"\\\u001b[2J\ufffd"]'
    done
}

test_reports_fit_a_terminal() {
    needs script
    name=_ZNSt6vectorISt4pairINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEiESaIS7_EE5clearEv
    printf '%s\n' "$name:900:1" " 1: 900 $name:5" >long.txt
    for report in 'show' 'show --hot-func-list' 'show --function=clear' 'overlap --function=clear long.txt'; do
        on_terminal 72 "NO_COLOR=1 profconv $report long.txt" >out
        has out 'std::vector<.*….*>::clear\(\)'
        sed 's/…/./g' out >plain
        lacks plain '^.{73}'
    done
}

test_the_deepest_nesting_is_reported() {
    awk 'BEGIN { print "f:1:1"; for (i = 1; i < 4095; i++) { s = s " "; print s "1: 1\n" s "2: f:1" } }' >deep.txt
    profconv show --sample deep.txt -j 2 | grep -c 'inlined callee' >out
    has out '^4094$'
    profconv show deep.txt --function=f >out
    has out '^100.0% +4,094  1$'
    profconv overlap deep.txt deep.txt --ignore-unique-suffix --min-similarity=100
}

test_counters_and_heap_in_one_file() {
    needs jq
    write_counters
    cat >heap.yaml <<'END'
---
HeapProfileRecords:
  - GUID: main
    AllocSites:
      - Callstack:
          - { Function: main, LineOffset: 1, Column: 2, IsInlineFrame: false }
        MemInfoBlock: { AllocCount: 1, TotalSize: 64, TotalLifetime: 9, TotalLifetimeAccessDensity: 1 }
    CallSites: []
END
    profconv merge base.proftext heap.yaml -o both.profdata
    profconv show both.profdata >out
    has out 'instrumentation profile'
    has out 'heap profile'
    profconv show both.profdata --json | jq -e 'keys == ["counters", "heap"] and .counters.total == 981'
    profconv overlap both.profdata both.profdata --json | jq -e '.counters.similarity == 1'
    exits 0 'heap profile of both.profdata is not compared' profconv overlap base.proftext both.profdata
}

test_unsymbolized_summary() {
    printf '%s\n' 2 10-20:5 30-40:6 1 '20->30:4' >in.unsym
    profconv show in.unsym >out
    has out '^Ranges +2, run 11 times$'
    has out '^Branches +1, taken 4 times$'
}

test_llvm_listing() {
    write_samples
    profconv show --sample base.txt --function=_ZN2ns4workEi --topn=1 >out
    diff - out <<'END'
Function: _ZN2ns4workEi: 50, 40, 2 sampled lines
Samples collected in the function's body {
  1: 40, calls: leaf:7
  3: 10
}
No inlined callsites in this function
2 out of 3 functions with profile (66.67%) are considered hot functions (max sample >= 40).
1050 out of 1051 profile counts (99.90%) are from hot functions.
 Total sample (%)       Max sample        Entry sample    Function name
 1000 (95.15%)          600               100             main
END
    exits 0 "no top-level function is named 'leaf'" profconv show --sample base.txt --function=leaf >out
    has out '^Function: : 0, 0, 0 sampled lines$'
}

# LLVM prints tied rows in the order of a hash table, so tables are compared as sets of lines.
test_listings_equal_llvm() {
    needs llvm-profdata-22
    for form in lines contexts probes; do
        for seed in 1 2 3; do
            random_profile $seed $form >a.txt
            random_profile 1$seed $form >b.txt
            for options in --detailed-summary --json; do
                diff <(llvm-profdata-22 show --sample $options a.txt) <(profconv show --sample $options a.txt)
            done
            for command in 'show --hot-func-list a.txt' 'overlap --value-cutoff=100 a.txt b.txt' \
                'overlap --similarity-cutoff=200000 --function=f1 a.txt b.txt'; do
                llvm-profdata-22 $command --sample | sort >expected
                profconv $command --sample | sort | diff expected -
            done
        done
    done
}

test_a_kind_without_a_hot_list_says_so() {
    for file in memprof/parts.yaml contextual/server.yaml bolt/line.fdata; do
        exits 0 'hot-func-list has no effect' profconv show "$FIXTURES/$file" --hot-func-list
    done
}
