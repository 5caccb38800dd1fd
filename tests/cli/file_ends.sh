# Files that were joined, cut short, or take long to show their format, in every format.

# Writes the text forms, and each other form as a file of its name.
make_every_form() {
    cp "$FIXTURES/samples/lines.txt" text
    cp "$FIXTURES/instr/front-end-14.proftext" proftext
    printf '1\n10-20:30\n1\n20->10:45\n' >unsymbolized
    printf -- '---\nFlatProfiles:\n  - Guid: 1\n    Counters:\n      - 25\n' >ctxprof-yaml
    printf '%s\n' --- HeapProfileRecords: '  - GUID: f' '    AllocSites:' '      - Callstack:' \
        '          - { Function: f, LineOffset: 1, Column: 1, IsInlineFrame: false }' \
        '        MemInfoBlock:' '          AllocCount: 12' >memprof-yaml
    for format in binary compbinary extbinary; do profconv text $format --format=$format; done
    profconv "$FIXTURES/instr/ir-22.profraw" profdata
    profconv proftext profdata-7 --for-llvm=14
    profconv ctxprof-yaml ctxprof
    for version in 2 3 4; do profconv memprof-yaml memprof-$version --memprof-version=$version; done
    profconv memprof-yaml memprof-0 --for-llvm=16
}

test_joined_files_are_their_merge_or_refused() {
    make_every_form
    for file in text proftext unsymbolized ctxprof-yaml memprof-yaml; do
        profconv merge $file $file --format=$file -o expected
        cat $file $file | profconv - - --format=$file | cmp - expected
    done
    for file in binary compbinary extbinary profdata profdata-7 ctxprof memprof-{0,2,3,4}; do
        cat $file $file >joined
        refuses "offset $(printf 0x%x "$(wc -c <$file)"): .*joined" profconv joined out
        cat $file text | refuses 'joined|damaged|truncated' profconv - out
    done
}

test_a_byte_order_mark_within_joined_text_is_no_part_of_a_name() {
    make_every_form
    for file in text proftext unsymbolized; do
        profconv merge $file $file --format=$file -o expected
        { printf '\xef\xbb\xbf' && cat $file; } >marked
        cat marked marked | profconv - - --format=$file | cmp - expected
    done
}

test_joined_text_of_profiles_that_do_not_merge_is_refused() {
    local samples=$FIXTURES/samples
    cat "$samples/lines.txt" "$samples/probes.txt" >in
    refuses 'pseudo probes, and that on line 1 has none' profconv in out
    printf '[f:1 @ g]:5:1\n 1: 5\nh:7:1\n 1: 7\n' >in
    refuses 'in:3: .*line 1 has a calling context' profconv in out
    exits 0 'warning: .*calling context' profconv in out --force
}

test_text_cut_within_its_last_number_gets_a_warning() {
    make_every_form
    printf 'f:100:1\n 1: 100\n' >text
    printf 'f\n1\n1\n25\n' >proftext
    for file in text proftext unsymbolized ctxprof-yaml memprof-yaml; do
        profconv $file out --format=$file 2>stderr
        [ ! -s stderr ]
        head -c -2 $file >cut
        exits 0 'cut: .*may be truncated' profconv cut out --format=$file
        [ "$(wc -l <stderr)" = 1 ]
    done
}

test_text_is_recognized_after_a_long_header() {
    make_every_form
    for file in text proftext unsymbolized ctxprof-yaml memprof-yaml; do
        profconv $file expected --format=$file
        { seq -f '# line %g of a long comment' 30000 && cat $file; } >in
        profconv in - --format=$file | cmp - expected
        gzip <in | profconv - - --format=$file | cmp - expected
    done
}

test_text_is_recognized_by_a_long_first_line() {
    printf 'f%0700000d:9:1\n 1: 9\n' 0 >in
    profconv in - | cmp - in
    printf '[f%070000d:1 @ g]:9:1\n 1: 9\n' 0 >in
    profconv in - | cmp - in
    printf '[f%070000d:1 @ g]\n  1\n  10-20:3\n  0\n' 0 >in
    profconv in - --format=unsymbolized | cmp - in
    printf 'f%070000d\n1\n1\n9\n' 0 | profconv - - >out
    has out '^9$'
}
