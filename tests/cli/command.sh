# The command line: its forms, its help, and its answers to mistakes.

# One a line, and an empty line for the plain conversion.
all_commands() {
    echo
    profconv --help | sed -nE '/^Other commands/,/^$/s/^  (\w+( \w+)?)  .*/\1/p'
}

test_help_begins_with_examples_and_fits_two_screens() {
    all_commands | while read -r command; do
        profconv $command --help >usual
        head -n 4 usual >top
        has top '^Examples:'
        [ "$(wc -l <usual)" -le 60 ] || fail "the help of '$command' is too long"
        profconv help $command | cmp - usual
        profconv $command --help-hidden >all
        lacks all '^.{81}'
        has all '^The exit status '
    done
    profconv help >help
    lacks help csspgo-preinliner
    profconv --help-hidden >help
    has help csspgo-preinliner
}

# Their files are missing here, so each example gets as far as opening one.
test_the_examples_of_the_help_are_good_command_lines() {
    all_commands | while read -r command; do profconv $command --help; done |
        sed -nE '/ -p [0-9]/d; s/^  (profconv [^#]*).*/\1/p' >examples
    has examples '^profconv cov show '
    while read -r example; do
        local status=0
        $example >/dev/null 2>stderr || status=$?
        [[ $status = [01] || $status = 127 ]] || fail "$example: $(cat stderr)"
    done <examples
}

test_merge_says_that_it_ignores_the_extension() {
    unpack recordings/line.txt
    exits 0 'note: merge ignores the extension of out.txt' profconv merge line.txt -o out.txt
    profconv merge line.txt --text -o out.txt 2>stderr
    lacks stderr .
}

test_version_and_formats() {
    profconv --version >version
    has version '^profconv [0-9]+\.[0-9]+\.[0-9]+$'
    profconv formats >formats
    has formats '^extbinary +yes +yes'
    has formats '^profraw +yes +- '
}

test_mistakes_exit_2_and_say_what_was_meant() {
    unpack recordings/line.txt
    exits 2 'give a file to read' profconv
    exits 2 'did you mean --format\?' profconv line.txt out --fromat=text
    exits 2 'unknown option --use-md' profconv line.txt out --use-md
    exits 2 'did you mean merge\?' profconv marge line.txt -o out
    exits 2 'cov takes a second word' profconv cov --help
    exits 2 'did you mean extbinary\?' profconv line.txt out --format=extbinray
    exits 2 'option of `profconv show`' profconv line.txt out --hot-func-list
    exits 2 'needs a value' profconv line.txt out --format
    exits 2 "whole number below 2\^32, not 'many'" profconv line.txt out -j many
    exits 2 'takes any\|all\|warn' profconv merge line.txt -o out --failure-mode=some
    exits 2 'not a regular expression' profconv merge line.txt -o out '--function=('
    exits 2 'one input and one output' profconv line.txt line.txt out
    exits 2 'name the output file' profconv merge line.txt
    exits 2 'only read' profconv line.txt out --format=profraw
    exits 2 'apply only when a recording' profconv line.txt out --min-density=5
    exits 2 'debuginfod is not supported' profconv merge line.txt -o out --debuginfod=1
    exits 2 'only a heap profile' profconv line.txt out --topn=3
    exits 2 'copied as it is' profconv "$FIXTURES/recordings/line.data.zst" out --format=perfscript --pid=1
    [ ! -e out ]
}

test_options_are_spelled_as_llvm_spells_them() {
    unpack recordings/line.txt
    profconv merge --use-md5 line.txt --output=expected
    for spelling in '-use-md5 -o out' '--use-md5=true -o=out -j1' '-use-md5=1 -output out -j=3'; do
        profconv merge line.txt $spelling
        cmp out expected
    done
    cp line.txt ./-odd
    profconv merge --use-md5=0 --text -- -odd | cmp - line.txt
    rm out
    refuses 'nowhere/: there is no such folder' profconv line.txt nowhere/
}

test_every_option_of_llvm_works_or_is_refused_by_name() {
    needs llvm-profgen-22 llvm-profdata-22
    local count=0
    for command in "" merge show overlap; do
        if [ "$command" ]; then llvm-profdata-22 $command --help-hidden; else llvm-profgen-22 --help-hidden; fi >help
        for option in $(grep -oE '^ +--?[a-z][a-z0-9-]*' help); do
            profconv $command "$option" >/dev/null 2>stderr || true
            lacks stderr 'unknown option|not of this command'
            count=$((count + 1))
        done
    done
    [ $count -gt 100 ]
}

test_links_stand_in_for_llvms_tools() {
    unpack recordings/{line,line.perfscript,line.txt}
    ln -s "$PROFCONV" llvm-profgen
    ln -s "$PROFCONV" llvm-profdata
    ./llvm-profgen -binary line -ps line.perfscript -o named.txt
    profconv show named.txt >report
    has report extbinary
    ./llvm-profdata merge -sample -text named.txt | cmp - line.txt
    ./llvm-profdata show named.txt >listing
    has listing '^Function: one_round'
}

test_the_extension_chooses_only_in_the_two_argument_form() {
    unpack recordings/{line,line.perfscript,line.txt,line.unsym}
    profconv line.perfscript out.txt
    cmp out.txt line.txt
    profconv line.perfscript - | cmp - line.txt
    profconv line.perfscript out.unsym
    cmp out.unsym line.unsym
    profconv line.txt out.prof
    profconv merge line.txt -o merged.txt
    cmp out.prof merged.txt
}

test_a_missing_route_lists_the_formats_in_reach() {
    unpack recordings/{line.txt,line.unsym}
    refuses 'line.txt: this sample profile cannot become proftext.*text, binary' \
        profconv line.txt out --format=proftext
    refuses 'cannot become perfscript' profconv line.txt out --format=perfscript
    refuses 'needs its binary' profconv line.unsym out
    refuses 'sample profile is of another kind' profconv merge --instr line.txt -o out
}

test_unreadable_input_is_named() {
    refuses 'absent: cannot open: No such file' profconv absent out
    : >empty
    refuses 'empty: the file is empty' profconv empty out
    refuses 'line: a program.*--binary=FILE' profconv merge --binary "$FIXTURES/recordings/line" -o out
    echo 'Dear reader' >letter
    refuses 'letter: not a profile' profconv letter out
}

three_functions() {
    printf 'scan:30:1\n 1: 30\nsend:20:1\n 1: 20\nmain:10:1\n 1: 10\n' >in
}

test_a_repeated_option_adds_up_or_is_refused() {
    three_functions
    profconv in - --function=scan --function=send | cmp - <(head -n 4 in)
    profconv in - --no-function=scan --no-function=send | cmp - <(tail -n 2 in)
    profconv in - -j2 -j 2 --text --text=true | cmp - in
    exits 2 'error: --format is repeated' profconv in out --format=text --format=binary
    exits 2 'error: --output is repeated' profconv merge in -o out -o other
    exits 2 'error: --use-md5 is repeated' profconv in out --use-md5 --use-md5=0
    exits 2 'error: --function is repeated' profconv show in --function=scan --function=send
    exits 2 'error: --instr replaces --sample' profconv merge --sample --instr in -o out
    exits 2 'error: --write-prev-version replaces --indexed-version' \
        profconv merge in -o out --indexed-version=12 --write-prev-version
    exits 2 "takes one process ID, not '1,2'" profconv in out --pid=1,2
    exits 2 "takes one process ID" profconv in out --pid=4294967297
    [ ! -e out ]
}

test_under_llvms_name_the_last_value_holds() {
    three_functions
    ln -s "$PROFCONV" llvm-profdata-22
    exits 0 'warning: --function is repeated' \
        ./llvm-profdata-22 merge --sample --text in --function=scan --function=main -o first -o out
    tail -n 2 in | cmp - out
    [ ! -e first ]
}

test_an_option_without_effect_is_refused() {
    three_functions
    unpack recordings/line
    profconv in binary.prof
    exits 2 'show-pseudo-probe has no effect without --show-disassembly-only' \
        profconv in out --show-pseudo-probe
    exits 2 'text has no effect with --show-disassembly-only' \
        profconv --binary line --show-disassembly-only --text
    exits 2 'json has no effect with --show-sec-info-only' \
        profconv show binary.prof --show-sec-info-only --json
    exits 2 'counts has no effect here' profconv show "$FIXTURES/contextual/server.yaml" --counts
    exits 2 'names no functions' profconv show "$FIXTURES/recordings/line.unsym" --topn=2
    exits 2 'show-density applies only' profconv in out --show-density
    exits 2 'replaces --format' profconv in out --skip-symbolization --format=text
    exits 2 '--use-md5' profconv in out.txt --use-md5
    [ ! -e out ]
}

test_no_listing_or_report_replaces_what_it_must_not() {
    unpack recordings/{line,line.data,line.txt}
    cksum line line.data line.txt >before
    for file in line line.data line.txt; do
        refuses "$file" profconv show line.txt -o $file
        refuses "$file" profconv overlap line.txt line.txt -o $file
    done
    refuses line.data profconv formats -o line.data
    refuses line.data profconv line.data out --binary line --report line.data
    exits 2 'both go to line.txt' profconv line.data line.txt --binary line --report ./line.txt
    exits 2 'both go to -' profconv line.data - --binary line --report -
    exits 2 'both go to new' profconv line.data new --binary line --report ./new
    cksum line line.data line.txt | cmp - before
}

test_a_closed_stream_is_never_a_file() {
    unpack recordings/{line,line.perfscript,line.txt}
    profconv line.perfscript closed.txt --binary line 2>&-
    cmp closed.txt line.txt
    profconv line.perfscript all.txt --binary line --report report <&- >&- 2>&-
    cmp all.txt line.txt
    without_input() { "$@" <&-; }
    without_output() { "$@" >&-; }
    refuses 'standard input' without_input profconv - out
    refuses 'cannot write' without_output profconv line.txt -
    refuses '/dev/stdout' without_output profconv line.txt /dev/stdout
    refuses 'cannot write' without_output profconv line.perfscript other --binary line --show-density
}

test_names_cannot_steer_a_terminal() {
    needs script
    local long
    long=$(printf '\303\251%.0s' {1..300})
    printf 'evil\033[2J\302\233%s:100:1\n 1: 100\n' "$long" >in
    cp in $'evil\033[2J.txt'
    for line in 'show in' 'show --sample in' 'in -' 'in /dev/tty' 'merge --text in' \
        'show --sample in -o /dev/tty' 'overlap --sample --function=evil in in' \
        'merge --dump-input-file-list evil*'; do
        script -qec "profconv $line --color=0" /dev/null >screen </dev/null
        has screen 'evil\\x1b'
        lacks screen $'\033|\302\233'
    done
    script -qec 'profconv in -' /dev/null >screen </dev/null
    has screen "$long:100:1"
    profconv in - | cmp - in
    profconv show --sample in >listing
    has listing $'evil\033'
}

test_response_files_stand_for_their_words() {
    three_functions
    mv in 'one run'
    printf '\357\273\277merge\r\n--text\t"one "ru\\n\r\n\r\n@inner' >outer
    echo "-o 'the out'" >inner
    profconv @outer
    cmp 'the out' 'one run'
    cp 'one run' @plain
    : >empty
    profconv @plain @empty - | cmp - @plain
    cp @plain @inner
    profconv merge --text -- @inner | cmp - @plain
    echo @loop >loop
    exits 2 'loop: this response file includes itself' profconv @loop
    echo "it's" >quoted
    exits 2 'quoted: a quote is not closed' profconv @quoted out
    printf '\377\376i\0n\0' >wide
    exits 2 'save it as UTF-8' profconv @wide out
    exits 1 'cannot read this response file' profconv @. out
    for i in {1..30}; do echo "@level$((i + 1)) @level$((i + 1))" >level$i; done
    exits 2 'more than 1000 response files' profconv @level1
}

test_a_link_gives_llvms_version() {
    ln -s "$PROFCONV" llvm-profdata
    ln -s "$PROFCONV" llvm-profgen
    for line in llvm-profgen llvm-profdata 'llvm-profdata show'; do
        ./$line --version >version
        has version '^profconv .* LLVM version 22\.[0-9]+\.[0-9]+$'
    done
}

test_create_llvm_profs_command_line_works() {
    unpack recordings/{line,line.data}
    profconv line.data expected --binary line
    profconv --binary=line --profile=line.data --format=extbinary --out=out
    cmp out expected
    ln -s "$PROFCONV" create_llvm_prof
    mv line.data perf.data
    ./create_llvm_prof --binary line --profiler perf --out text
    profconv expected - | cmp - text
    exits 2 'name the output file with --out' ./create_llvm_prof --binary line
}

test_a_pass_keeps_its_bits_of_each_discriminator() {
    printf '%s\n' f:60:1 ' 1.1: 10 g:1' ' 1.257: 20 g:2' ' 1.16641: 30' ' 2.256: h:4' '  1.512: 4' \
        ' 2.512: h:5' '  1.256: 5' >in
    profconv in base.txt --profile-isfs --fs-discriminator-pass=Base
    printf '%s\n' f:60:1 ' 1.1: 60 g:3' ' 2: h:9' '  1: 9' | diff - base.txt
    profconv show --sample --profile-isfs --fs-discriminator-pass=Pass1 in >listing
    has listing '^  1.257: 50, calls: g:2'
    profconv in - --profile-isfs --fs-discriminator-pass=PassLast | diff - in
    three_functions
    exits 2 'fs-discriminator-pass has no effect' profconv in out --fs-discriminator-pass=Base
}

test_random_hotness_follows_its_seed() {
    echo 'HeapProfileRecords:' >in
    for i in {1..200}; do
        echo "  - { GUID: f$i, AllocSites: [{ MemInfoBlock: { AllocCount: 1, TotalSize: 8 }," \
            "Callstack: [{ Function: f$i, LineOffset: 1, Column: 1, IsInlineFrame: false }] }] }"
    done >>in
    exits 0 'seed=[0-9]+ repeats' profconv merge in --text --memprof-random-hotness -o first
    profconv merge in --text --memprof-random-hotness "$(grep -oE -e '--[a-z-]+=[0-9]+' stderr)" |
        cmp - first
    profconv merge in --text --memprof-random-hotness --memprof-random-hotness-seed=7 -o seventh
    if cmp -s first seventh; then fail "the seed changes nothing"; fi
    local cold
    cold=$(grep -cE 'TotalLifetime: +18446744073709551615' seventh)
    [ "$cold" -gt 70 ] && [ "$cold" -lt 130 ] || fail "$cold of 200 are cold"
    [ "$(grep -cE 'TotalLifetimeAccessDensity: +0$' seventh)" = "$cold" ]
    exits 2 'no effect without' profconv merge in -o out --memprof-random-hotness-seed=7
}

test_a_trace_that_is_cut_to_nothing_is_dropped() {
    printf '%s\n' :ir :temporal_prof_traces 1 1 1 f, f 1 1 5 >in
    profconv show --temporal-profile-traces in >listing
    has listing 'samples=1 seen=1'
    profconv merge in --temporal-profile-max-trace-length=0 -o cut
    profconv show --temporal-profile-traces cut >listing
    has listing 'samples=0 seen=0'
}

test_each_command_lists_only_its_own_options() {
    profconv show --help-hidden >help
    lacks help 'use-md5|similarity-cutoff|preinliner'
    profconv merge --help >help
    has help '^  --use-md5 +extbinary: '
    profconv formats --help-hidden >help
    lacks help 'binary|threads'
    profconv record --help-hidden >help
    has help use-md5
    lacks help 'memprof|lcov'
    profconv cov export --help-hidden >help
    has help summary-only
    lacks help '--name-regex|show-region-summary'
    for command in "" merge show overlap formats; do
        profconv $command --help-hidden | grep -oE '^  (-., )?--[a-z0-9_-]+' | sed 's,.* ,,' |
            sort | uniq -d >repeated
        lacks repeated .
    done
}

# The string literals of the library, one a line, with those that continue each other joined.
library_strings() {
    find "$ROOT"/{formats,convert} -name '*.[ch]' ! -path '*/convert/cli/*' "$@" -exec perl -0777 -ne '
        my $literal = qr/"(?:\\.|[^"\\\n])*"/;
        while (m{/\*.*?\*/|\x27(?:\\.|[^\x27\\])\x27|($literal(?:\s*$literal)*)}gs) {
            print "$ARGV: ", $1 =~ s/"\s+"//gr, "\n" if defined $1 }' {} +
}

test_every_field_that_the_library_names_has_a_flag() {
    needs perl
    library_strings | grep -oE '`[a-z]+\.[a-z0-9_-]+`' | grep -vE '^`perf\.' | sort -u >fields
    has fields session.force
    # The message for an unknown format repeats its name, and goes the way of all messages.
    exits 2 'no format is named' profconv "$FIXTURES/recordings/line.txt" out --format="$(xargs <fields)"
    has stderr ' --force'
    lacks stderr '`[a-z]+\.[a-z0-9_-]+`'
}

test_no_message_of_the_library_names_a_flag() {
    needs perl
    grep -oE -e '--[a-z0-9-]+' "$(dirname "$PROFCONV")/profconv.bash" | sort -u >flags
    has flags '^--force$'
    # A readable report suggests whole command lines. What is in backticks is another program's.
    library_strings ! -path '*/report/readable/*' | sed -E 's/`[^`]*`//g' >strings
    has strings 'out of memory'
    grep -E -e "($(paste -sd '|' flags))([^a-z0-9-]|$)" strings >named || true
    lacks named .
}

test_color_follows_the_terminal_and_no_color() {
    needs script
    exits 1 error profconv absent out
    lacks stderr $'\033'
    script -qc 'profconv absent out' /dev/null >terminal </dev/null || true
    has terminal $'\033\\[1;31merror'
    NO_COLOR=1 script -qc 'profconv absent out' /dev/null >terminal </dev/null || true
    has terminal 'profconv: error'
}

test_completion_offers_commands_options_and_values() {
    source "$(dirname "$PROFCONV")/profconv.bash"
    offers() {
        COMP_WORDS=(profconv "${@:2}") COMP_CWORD=$(($# - 1))
        _profconv profconv "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        [ "${COMPREPLY[*]}" = "$1" ] || fail "for '${*:2}': ${COMPREPLY[*]}"
    }
    offers merge me
    offers --hot-func-list show --hot
    offers extbinary in out --format = ext
    offers "any all" merge --failure-mode a
}

test_the_differences_page_lists_every_use_of_match_llvm() {
    find "$ROOT"/{formats,convert} -name '*.[ch]' -exec awk '
        /^[a-z].*\(/ { name = $0; sub(/\(.*/, "", name); sub(/.*[ *]/, "", name) }
        /options\.match_llvm/ { print name }' {} + | sort -u >in_code
    sed -n '/^## Corrections/,/^## Messages/s/.*| `\([a-z_0-9]*\)` |$/\1/p' "$ROOT/docs/differences.md" | sort -u >listed
    has listed pc_promote
    diff in_code listed
}

test_slips_in_values_and_names_are_refused() {
    three_functions
    exits 2 "scale takes a number of 0 or more, not '50%'" profconv in out --scale=50%
    profconv overlap in in --min-similarity=50% >/dev/null
    exits 2 'output needs a value, OUT, before the next option' profconv merge in -o --text
    exits 2 'out.json would hold text; give --json' profconv show in -o out.json
    exits 2 'show writes no page; `profconv IN out.html` does' profconv show in -o out.html
    exits 2 'show draws no picture' profconv show in -o out.svg
    [ "$(echo *)" = 'in stderr' ]
    profconv merge in --output=--text
    [ -s ./--text ]
    profconv show in --json -o out.json
    has out.json '"kind"'
}

test_a_pipe_is_compared_with_stacks() {
    three_functions
    profconv in in.folded
    profconv overlap - in.folded --min-similarity=100 <in >/dev/null
    profconv overlap <(cat in) in.folded --min-similarity=100 >/dev/null
    profconv overlap <(cat in.folded) in --min-similarity=100 >/dev/null
}
