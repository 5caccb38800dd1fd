# Flame graphs and pages. What a page does when it is used is tested in tests/browser.

RECORDINGS=$FIXTURES/recordings
GATE=("$FIXTURES/pages/gate.profraw" --binary="$FIXTURES/pages/gate.o")
HOTTEST_LINE='values\[i\] = areas\[side % 4\]'

# in_browser NAME: runs tests/browser/NAME.test.js on the pages in this folder.
in_browser() {
    needs node "${CHROMIUM:-chromium}"
    [ -d "$ROOT/tests/browser/node_modules" ] || skip "run .ci/scripts, which installs Playwright"
    node "$ROOT/tests/browser/$1.test.js"
}

write_odd_names() {
    printf '%s\n' 'main;work;a<b>&"c"</script><script>alert(1)</script><!-- 300' 'main;work;leaf 1000' \
        'main;rest;leaf 200' 'main;rest;rest;rest 499' 'main;rest;needle 1' >"$1"
}

test_a_flame_graph_is_xml_and_names_stay_text() {
    needs python3
    write_odd_names in
    printf 'main;bad\377\001\357\277\277 50\nmain;_ZN1a1bEv.__uniq.123 50\n' >>in
    profconv in out.svg --title='<&>'
    python3 -c 'import sys, xml.etree.ElementTree as t
sys.stdout.write("".join(t.parse("out.svg").getroot().itertext()).encode("ascii", "replace").decode())' >text
    has text '^<&>$'
    has text '^a<b>&"c"</script><script>alert\(1\)</script><!-- \(300 samples, 14.3%\)'
    has text '^bad\\xff\\x01\\xef\\xbf\\xbf \('
    has text '^a::b\(\) \(50 '
    lacks out.svg '<script'
}

test_stacks_without_weight_are_refused() {
    printf 'main:0:0\n 1: 0\n' >in
    refuses 'no function' profconv in out --format=svg
    refuses 'no function' profconv in out --format=html
}

test_a_page_holds_only_the_source_around_samples() {
    profconv "$RECORDINGS/line.data.zst" found.html --binary="$RECORDINGS/line" --source-folder="$RECORDINGS" -q
    has found.html "$HOTTEST_LINE"
    lacks found.html 'A small program'

    exits 0 'no source text.*--source-folder' profconv "$RECORDINGS/line.data.zst" lost.html --binary="$RECORDINGS/line"
    lacks lost.html "$HOTTEST_LINE"

    unpack recordings/shapes.c
    profconv "$RECORDINGS/line.data.zst" here.html --binary="$RECORDINGS/line" -q
    has here.html "$HOTTEST_LINE"
    profconv "$RECORDINGS/line.data.zst" none.html --binary="$RECORDINGS/line" --no-source -q
    lacks none.html "$HOTTEST_LINE"

    sed -i '101,$d' shapes.c
    profconv "$RECORDINGS/line.data.zst" cut.html --binary="$RECORDINGS/line" -q
    lacks cut.html "$HOTTEST_LINE"
}

test_a_path_in_a_profile_alone_puts_no_file_into_a_page() {
    unpack recordings/shapes.c
    profconv "$RECORDINGS/line.data.zst" in.pb.gz --binary="$RECORDINGS/line" -q
    profconv in.pb.gz unasked.html -q
    has unasked.html shapes.c
    lacks unasked.html "$HOTTEST_LINE"
    profconv in.pb.gz asked.html --source-folder=.
    has asked.html "$HOTTEST_LINE"
}

test_a_sample_profile_takes_lines_from_its_binary_and_keeps_its_weights() {
    unpack recordings/shapes.c
    for profile in line.txt line.contexts.txt probe.txt probe.contexts.txt fs.txt gcc-line.txt; do
        binary=$RECORDINGS/${profile%%.*}
        profconv "$RECORDINGS/$profile" with.html --binary="$binary"
        has with.html "$HOTTEST_LINE"
        has with.html '\[[0-9]+,[0-9]+,95,90,[1-9]'
        has with.html '\[[0-9]+,[0-9]+,94,90,[0-9]+,[1-9]' # where next_random is inlined
        profconv "$RECORDINGS/$profile" with.svg --binary="$binary"
        profconv "$RECORDINGS/$profile" without.svg
        cmp with.svg without.svg
    done
    printf 'other:5:0\n 1: 5\n' >other.txt
    exits 0 "none of the profile's lines" profconv other.txt other.html --binary="$RECORDINGS/line"
}

test_options_of_a_page_are_applied_or_refused() {
    write_odd_names in
    exits 2 'source-folder has no effect' profconv in out.html --source-folder=.
    exits 1 'missing: cannot open' profconv in out.html --source-folder=missing
    exits 2 'no effect with --no-source' profconv in out.html --source-folder=. --no-source
    exits 2 'no effect on call stacks' profconv in out.html --coverage-watermark=80,50
    exits 2 'does not apply' profconv in out.svg --no-source
    exits 2 'no effect on a page' profconv overlap in in -o out.html --json
    exits 2 'only on a page' profconv overlap in in --title=x
    exits 2 'draws no picture' profconv overlap in in -o out.svg
    exits 2 'only on a page' profconv coverage "${GATE[@]}" --title=x
    exits 2 'higher first' profconv cov show "$FIXTURES/pages/gate.o" -empty-profile -format=html -coverage-watermark=50,80
    [ -z "$(find . -name "out*")" ]
    echo 'main;other 1' >other
    exits 3 'similarity, 0.000%' profconv overlap in other -o out.html --min-similarity=1
    has out.html '"similarity":0,'
}

test_coverage_pages_are_the_same_at_any_thread_count() {
    for threads in 1 4; do
        profconv coverage "${GATE[@]}" -o $threads.html --source-folder="$FIXTURES/pages" -j $threads
    done
    cmp 1.html 4.html
    lacks 1.html '<script>alert'
    profconv cov show "$FIXTURES/pages/gate.o" -instr-profile="${GATE[0]}" -format=html \
        -path-equivalence=/project,"$FIXTURES/pages" | cmp - 1.html
}

test_a_name_that_ends_in_a_slash_gets_a_folder_of_pages() {
    exits 3 'below --fail-under' profconv coverage "${GATE[@]}" -o report/ --no-source --fail-under=76
    has report/index.html '"page":"coverage/project/rules/spare%231.h.html"'
    has 'report/coverage/project/rules/spare#1.h.html' 'src="../../../script.js"'
    exits 2 'stands for the format html' profconv coverage "${GATE[@]}" -o other/ --format=lcov
    touch file
    exits 1 'file/' profconv coverage "${GATE[@]}" -o file/ --no-source
}

test_the_profile_page_works_in_a_browser() {
    write_odd_names odd
    profconv odd odd.html
    profconv odd odd.svg
    sed -e 's/work;leaf 1000/work;leaf 500/' -e '$a main;fresh 500' odd >later
    profconv overlap odd later -o difference.html
    profconv "$RECORDINGS/line.data.zst" line.html --binary="$RECORDINGS/line" --source-folder="$RECORDINGS" -q
    profconv "$FIXTURES/memprof/parts.v4.profdata" heap.html -q
    { echo 'instruction pointers' && cat "$RECORDINGS/line.unsym"; } | awk '
        NR == 1 { print; next } NR == 2 { count = $1; print; next }
        NR <= count + 2 { sub(/-[0-9a-f]*/, "-" substr($1, 1, index($1, "-") - 1)); print }
        END { print 0 }' >pointers
    profconv pointers estimate.html --binary="$RECORDINGS/line" -q
    profconv pointers estimate.svg --binary="$RECORDINGS/line" -q
    has estimate.svg '<title>one_round \(≈'
    awk 'BEGIN { for (i = 0; i < 60000; i++) printf "main;a%d;b%d;c%d;d%d 1\n", i % 7, i % 101, i % 4999, i
                 for (i = 0; i < 900; i++) printf "deep;"; print "bottom 9000" }' >large
    profconv large large.html
    in_browser profile
}

test_macros_and_instantiations_can_be_shown_apart() {
    local shapes=("$FIXTURES/pages/shapes.profraw" --binary="$FIXTURES/pages/shapes.o" --source-folder="$FIXTURES/pages")
    profconv coverage "${shapes[@]}" -o usual.html
    has usual.html '\(long\)",1,\[\[6,1\],\[7,1.*\[8,0\],\[9,1\]'
    has usual.html '"expansions":\[\]'
    profconv coverage "${shapes[@]}" -o other.html --expand-macros --no-instantiations
    has other.html '\(long\)",1\]'
    has other.html '"expansions":\[\[14,"MAGNITUDE",\[\[3,1,.*\[3,"NEGATIVE",\[\[2,1,'
    profconv coverage "${shapes[@]:0:2}" -o shapes.lcov
    exits 1 'needs regions' profconv coverage shapes.lcov -o traced.html --expand-macros
}

test_a_page_keeps_names_that_a_tracefile_has_demangled() {
    printf '%s\n' SF:a.c 'FN:1,ns::f(std::string)' 'FN:2,g[abi:cxx11]' FN:3,geo::area FN:4,a.c:own DA:1,1 end_of_record >in.info
    profconv coverage in.info -o out.html --no-source
    has out.html '"ns::f\(std::string\)",0\],\[2,"g\[abi:cxx11\]",0\],\[3,"geo::area",0\],\[4,"own"'
}

test_a_folder_of_pages_follows_deep_macros_on_a_small_stack() {
    needs clang-22
    {
        echo '#define M0 1'
        for i in $(seq 1500); do echo "#define M$i M$((i - 1))"; done
        echo 'int main(void) { return !M1500; }'
    } >deep.c
    clang-22 -fprofile-instr-generate -fcoverage-mapping deep.c -o deep
    LLVM_PROFILE_FILE=deep.profraw ./deep
    (ulimit -s 256 && profconv cov show deep -instr-profile=deep.profraw -format=html -show-expansions -output-dir=out)
    has "$(find out -name deep.c.html)" '"M0"'
}

test_the_coverage_pages_work_in_a_browser() {
    profconv coverage "${GATE[@]}" -o one.html --source-folder="$FIXTURES/pages"
    exits 0 'no text of 3 source files' profconv coverage "${GATE[@]}" -o bare.html
    profconv cov show "$FIXTURES/pages/gate.o" -instr-profile="${GATE[0]}" -format=html -output-dir=folder \
        -path-equivalence=/project,"$FIXTURES/pages" -project-title='<Gate>' -tab-size=2 -coverage-watermark=60,10
    profconv cov show "$FIXTURES/pages/shapes.o" -instr-profile="$FIXTURES/pages/shapes.profraw" -format=html \
        -show-expansions -source-folder="$FIXTURES/pages" >shapes.html
    profconv coverage "${GATE[@]}" -o gate.lcov
    profconv coverage gate.lcov -o traced.html --source-folder="$FIXTURES/pages"
    in_browser coverage
}
