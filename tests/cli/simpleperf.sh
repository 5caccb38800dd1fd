# The text of `simpleperf inject`.

# inject BINARY [BUILD_ID]: what simpleperf would write for the counts in counts.unsym.
inject() {
    local base id line from to
    base=$(readelf -lW "$1" | awk '$1 == "LOAD" && !seen++ { print $3 }')
    id=${2-$(readelf -n "$1" | awk '/Build ID/ { print $3 }')}0000000000000000000000000000000000000000
    for joint in - '->'; do
        grep -E "^[0-9a-f]{2,}${joint}[0-9a-f]+:" counts.unsym | while read -r line; do
            from=0x${line%%-*} to=${line%:*}
            to=0x${to##*[->]}
            printf '%x%s%x:%s\n' $((from - base)) "$joint" $((to == 1 ? 0 : to - base)) "${line#*:}"
        done >list
        wc -l <list
        cat list
        if [ "$joint" = - ]; then echo 0; fi
    done
    printf '// build_id: 0x%s\n// /system/bin/%s\n\n' "${id:0:40}" "$1"
}

prepare() {
    needs readelf
    unpack recordings/line recordings/line.perfscript
    profconv line.perfscript counts.unsym --binary=line --use-offset=0 -q
    # It lists no branch that comes from outside the binary.
    sed -i -E 's/^(1->.*):.*/\1:0/' counts.unsym
    profconv counts.unsym expected.txt --binary=line --use-offset=0 -q
    inject line >one
}

OTHER=$'1\n10-20:3\n1\n10:1\n1\n20->0:3\n// build_id: 0x1234\n// /system/lib64/libother.so\n'

test_the_text_gives_the_profile_of_its_counts() {
    prepare
    profconv one out.txt --binary=line
    cmp out.txt expected.txt
    sed 's/$/\r/' one | profconv - out.txt --binary=line
    cmp out.txt expected.txt
}

test_a_first_list_may_be_longer_than_a_probe() {
    prepare
    { echo $(($(head -n 1 one) + 20000)); repeated=$(sed -n '2s/:.*/:0/p' one)
      for ((i = 0; i < 20000; i++)); do echo "$repeated"; done; tail -n +2 one; } >long
    profconv - out.txt --binary=line <long
    cmp out.txt expected.txt
}

test_the_binary_is_found_by_build_id_or_else_by_name() {
    prepare
    cp line renamed
    { echo '// two binaries'; echo "$OTHER"; cat one; } >two
    profconv two out.txt --binary=renamed
    cmp out.txt expected.txt
    grep -v build_id two >old
    profconv old out.txt --binary=line
    cmp out.txt expected.txt
    refuses 'no counts of renamed.*libother.so' profconv old out.txt --binary=renamed
    inject line 1234 >rebuilt
    refuses 'build ID' profconv rebuilt out.txt --binary=line
    profconv rebuilt out.txt --binary=line --force
    cmp out.txt expected.txt
}

test_several_texts_add_up() {
    prepare
    echo "$OTHER" >other
    profconv merge one other one --binary=line -o out.txt
    profconv merge counts.unsym counts.unsym --binary=line --use-offset=0 -o twice.txt
    cmp out.txt twice.txt
    profconv show other >shown
    has shown 'libother.so'
    refuses 'cannot join' profconv merge one counts.unsym --binary=line -o out.txt
    refuses 'sample profile' profconv one out.unsym
}

test_addresses_alone_are_instruction_pointers() {
    prepare
    sed -n "2,$(($(head -n 1 one) + 1))s/-[0-9a-f]*//p" one >addresses
    { echo 0; wc -l <addresses; cat addresses; echo 0; tail -n 3 one; } >pointers
    { echo 'instruction pointers'; wc -l <addresses
      sed -nE '/^[0-9a-f]{2,}-[0-9a-f]/s/^(.*)-.*:/\1-\1:/p' counts.unsym; echo 0; } >pointers.unsym
    profconv pointers out.txt --binary=line
    profconv pointers.unsym same.txt --binary=line --use-offset=0
    cmp out.txt same.txt
}

test_a_cut_text_is_refused() {
    prepare
    head -n -3 one >short
    refuses 'cut short' profconv short out.txt --binary=line
    head -c -3 one >short
    exits 0 'may be truncated' profconv short out.txt --binary=line
}
