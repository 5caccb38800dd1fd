# The command line: its forms, its help, and its answers to mistakes.

test_help_begins_with_examples_and_fits_80_columns() {
    for command in "" merge show overlap formats; do
        profconv $command --help >help
        head -n 4 help >top
        has top '^Examples:'
        profconv $command --help-hidden >all
        lacks all '^.{81}'
    done
    profconv help >help
    lacks help csspgo-preinliner
    profconv --help-hidden >help
    has help csspgo-preinliner
}

test_version_and_formats() {
    profconv --version >version
    has version '^profconv [0-9]+\.[0-9]+\.[0-9]+$'
    profconv formats >formats
    has formats '^extbinary +yes +yes'
    has formats '^perfdata +yes +- '
}

test_mistakes_exit_2_and_say_what_was_meant() {
    unpack recordings/line.txt
    exits 2 'give a file to read' profconv
    exits 2 'did you mean --format\?' profconv line.txt out --fromat=text
    exits 2 'unknown option --use-md' profconv line.txt out --use-md
    exits 2 'did you mean merge\?' profconv marge line.txt -o out
    exits 2 'did you mean extbinary\?' profconv line.txt out --format=extbinray
    exits 2 'option of `profconv show`' profconv line.txt out --hot-func-list
    exits 2 'needs a value' profconv line.txt out --format
    exits 2 "whole number below 2\^32, not 'many'" profconv line.txt out -j many
    exits 2 'takes any\|all\|warn' profconv merge line.txt -o out --failure-mode=some
    exits 2 'not a regular expression' profconv merge line.txt -o out '--function=('
    exits 2 'one input and one output' profconv line.txt line.txt out
    exits 2 'name the output file' profconv merge line.txt
    exits 2 'only read' profconv line.txt out --format=perfdata
    exits 2 'apply only when a recording' profconv line.txt out --min-density=5
    exits 2 'supplement-instr-with-sample is not supported' \
        profconv merge line.txt -o out --supplement-instr-with-sample=x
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
    profconv merge --use-md5 --use-md5=0 --text -- -odd | cmp - line.txt
    exits 0 'use-md5 is ignored' profconv line.txt out.txt --use-md5
    exits 0 'size-limit is ignored' profconv "$FIXTURES/instr/ir-22.profraw" all --output-size-limit=9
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
    exits 2 '`order` is not supported' ./llvm-profdata order named.txt
}

test_the_extension_chooses_only_in_the_two_argument_form() {
    unpack recordings/{line,line.perfscript,line.txt,line.unsym}
    profconv line.perfscript out.txt
    cmp out.txt line.txt
    profconv line.perfscript - | cmp - line.txt
    profconv line.perfscript out.unsym
    cmp out.unsym line.unsym
    profconv line.txt out.txt --format=extbinary
    profconv merge line.txt -o merged.txt
    cmp out.txt merged.txt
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

test_color_follows_the_terminal_and_no_color() {
    needs script
    exits 1 error profconv absent out
    lacks stderr $'\033'
    script -qc 'profconv absent out' /dev/null >terminal </dev/null || true
    has terminal $'\033\\[1;31merror'
    NO_COLOR=1 script -qc 'profconv absent out' /dev/null >terminal </dev/null || true
    has terminal 'profconv: error'
}

test_the_commands_page_is_current() {
    "$(dirname "$PROFCONV")/profconv-manual" commands.md
    diff commands.md "$ROOT/docs/commands.md"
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
