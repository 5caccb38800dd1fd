# Profiles for BOLT. The first tests spell out traces of fixtures/bolt/*.s and work out every count.
# The last record fixtures/bolt/router.cpp, and ask perf2bolt and llvm-bolt.

TEXT=$((0x401000))

# address OFFSET: from $TEXT; x is somewhere in a library, and k in the kernel.
address() {
    case $1 in
    x) echo 7f0000001000 ;;
    k) echo ffffffff81000000 ;;
    *) printf %x $((TEXT + $1)) ;;
    esac
}

# branches FROM/TO[/M]..., oldest first
branches() {
    local line='' from to flag
    for branch; do
        IFS=/ read -r from to flag <<<"$branch"
        line=" 0x$(address "$from")/0x$(address "$to")/${flag:-P}/-/-/0 $line"
    done
    echo "$line"
}

build_x86() {
    needs x86_64-linux-gnu-as x86_64-linux-gnu-ld
    x86_64-linux-gnu-as "$FIXTURES/bolt/x86_64.s" -o app.o
    x86_64-linux-gnu-ld -Ttext="$(printf 0x%x $TEXT)" --entry=main app.o "$@" -o app
}

# gives LINE...: the profile of the trace `in`
gives() {
    profconv in out.fdata --binary=app 2>stderr || fail "$(cat stderr)"
    diff <(printf '%s\n' "$@" | sort) <(sort out.fdata)
}

test_branches_fall_throughs_and_mispredictions() {
    build_x86
    for flag in M P M; do branches "0x11/0x1/$flag" 0x1/0x100 0x100/0x107 0x111/0x6 0x9/0xb; done >in
    gives '1 main 11 1 main 1 2 3' '1 main 1 1 work/1 0 0 3' '1 work/1 0 1 work/1 7 0 3' \
        '1 work/1 7 1 work/1 8 0 3' '1 work/1 9 1 work/1 f 0 3' '1 work/1 f 1 work/1 10 0 3' \
        '1 main 1 1 main 6 0 3' '1 main 9 1 main b 0 3'
    lacks stderr "from ranges"
}

test_a_part_that_gcc_split_off_is_a_function() {
    build_x86
    branches 0x109/0x200 0x201/0x110 0x111/x >in
    gives '1 work/1 9 1 work.cold/1 0 0 1' '1 work.cold/1 1 1 work/1 10 0 1'
}

test_a_landing_pad_completes_a_call_only_after_a_return() {
    build_x86
    branches x/0x10 0x11/0x1 >in
    gives '0 [unknown] 0 1 main 10 0 1' '1 main 11 1 main 1 0 1'
    branches 0x111/0x10 0x11/0x1 >in
    gives '1 main b 1 main 10 0 1' '1 main 11 1 main 1 0 1'
    branches x/0x6 0x7/0x6 >in
    gives '0 [unknown] 0 1 main 6 0 1' '1 main 1 1 main 6 0 1' '1 main 7 1 main 6 0 1'
}

test_an_interrupt_cuts_no_range() {
    build_x86
    branches 0x100/0x107 0x108/k k/0x108/M 0x109/0x200 >in
    gives '1 work/1 0 1 work/1 7 0 1' '1 work/1 7 1 work/1 8 0 1' '1 work/1 9 1 work.cold/1 0 0 1'
}

test_an_impossible_range_crosses_nothing() {
    build_x86
    {
        branches 0x7/0x6 0x11/0x1
        branches 0x9/0xb 0x16/x
        for _ in {1..20}; do branches 0x11/0x1 0x1/0x100; done
    } >in
    gives '1 main 7 1 main 6 0 1' '1 main 9 1 main b 0 1' '1 main 11 1 main 1 0 21' '1 main 1 1 work/1 0 0 20'
}

test_samples_without_branches_and_the_names_of_functions() {
    build_x86
    printf '.file "other.c"\n.type work, @function\nwork: ret\n.size work, 1\n' | x86_64-linux-gnu-as -o other.o
    build_x86 other.o
    for at in 0x6 0x6 0x110 0x301 0x401 0x402 x; do printf ' %16s\n' "$(address $at)"; done >in
    gives no_lbr '1 main 6 2' '1 work/1 10 1' '1 work/2 0 1' '1 __BOLT_FDE_FUNCat401300 1 1' '1 in\ assembly 1 1'
}

build_aarch64() {
    needs aarch64-linux-gnu-as aarch64-linux-gnu-ld
    aarch64-linux-gnu-as "$FIXTURES/bolt/aarch64.s" -o app.o
    aarch64-linux-gnu-ld -shared -Ttext="$(printf 0x%x $TEXT)" --section-start=.plt="$(printf 0x%x $((TEXT + 0x100)))" app.o -o app
}

test_aarch64_and_its_plt() {
    build_aarch64
    branches x/0 0x4/0x120 0x12c/x x/0x8 0x8/0x8/M 0xc/x >in
    gives '0 [unknown] 0 1 run 0 0 1' '1 run 0 1 run 4 0 1' '1 run 4 1 puts@PLT 0 0 1' \
        '1 puts@PLT c 0 [unknown] 0 0 1' '0 [unknown] 0 1 run 8 0 1' '1 run 4 1 run 8 0 1' \
        '1 run 8 1 run 8 1 1' '1 run 8 1 run c 0 1'
    for at in 0x124 0x104 0x8; do printf ' %16s\n' "$(address $at)"; done >in
    gives no_lbr '1 puts@PLT 4 1' '1 __BOLT_PSEUDO_.plt 4 1' '1 run 8 1'
}

test_single_branches_of_spe_count_taken_or_not() {
    build_aarch64
    { branches 0/0x4/PN && branches 0/0x4/MN && branches 0/0x8; } >in
    gives '1 run 0 1 run 4 1 2' '1 run 0 1 run 8 0 1'
}

test_recordings_give_what_perf2bolt_gave() {
    for name in line gcc-line; do
        unpack recordings/$name recordings/$name.{data,cs.perfscript}
        for threads in 1 3; do
            profconv $name.data $threads.fdata --binary=$name -j$threads --quiet
        done
        cmp 1.fdata 3.fdata
        sort 1.fdata | diff - "$FIXTURES/bolt/$name.fdata"
        profconv $name.cs.perfscript - --format=bolt --binary=$name --quiet | cmp - 1.fdata
    done
}

test_address_counts_convert_too() {
    unpack recordings/line recordings/line.{data,unsym} recordings/gcc-line bolt/line.fdata
    profconv line.unsym counts.fdata --binary=line
    awk '$1 && $2 == $5' line.fdata >within
    has within .
    # Only the source of a range's branch tells that it completes a call.
    awk '$1 && $2 == $5' counts.fdata | sort | diff - <(grep -v '^1 one_round 89 1 one_round 8e ' within)

    profconv merge counts.fdata line.fdata -o expected
    profconv merge line.unsym line.data --binary=line -o both.fdata --quiet
    cmp expected both.fdata
    refuses 'do not match the instructions' profconv line.unsym out --format=bolt --binary=gcc-line

    unpack recordings/line.cs.perfscript
    profconv line.cs.perfscript contexts.unsym --binary=line --quiet
    refuses 'convert the recording itself' profconv contexts.unsym out --format=bolt --binary=line
}

test_no_debug_information_is_read() {
    needs objcopy
    unpack recordings/line recordings/line.data
    echo damaged >junk
    objcopy --update-section .debug_info=junk line
    profconv line.data out.fdata --binary=line 2>stderr
    lacks stderr warning
    sort out.fdata | diff - "$FIXTURES/bolt/line.fdata"
}

test_binaries_that_cannot_serve_are_refused() {
    needs objcopy
    unpack recordings/line recordings/line.data
    mkdir stripped rewritten
    objcopy --strip-all line stripped/line
    refuses 'no symbols.*without -s' profconv line.data out --format=bolt --binary=stripped/line

    echo 'not a table' >note
    objcopy --add-section .note.bolt_info=note line rewritten/line
    refuses 'by BOLT.*-enable-bat' profconv line.data out --format=bolt --binary=rewritten/line
    objcopy --add-section .note.bolt_bat=note rewritten/line
    refuses 'by BOLT.*damaged or of an older' profconv line.data out --format=bolt --binary=rewritten/line
}

test_two_binaries_need_a_folder() {
    unpack recordings/{line,gcc-line} recordings/{line,gcc-line}.data
    refuses 'two binaries.*folder' profconv merge ./*.data --binary=line --binary=gcc-line --format=bolt -o out
    mkdir each
    profconv merge ./*.data --binary=line --binary=gcc-line --format=bolt -o each/ --quiet
    sort each/line* | diff - "$FIXTURES/bolt/line.fdata"
}

test_merge_adds_both_counts_and_keeps_accesses_last() {
    printf '%s\n' '4 f 4 3 [unknown] 7f00 6' '1 a\ b\\/1 4 0 [unknown] 0 2 9' '1 f 14 1 f 39 7 10' >a
    printf '# a comment\r\n\r\n2  f\t14 1 f 39 1 5 # a remark\r\n' >b
    printf '%s\n' '1 a\ b\\/1 4 0 [unknown] 0 2 9' '1 f 14 1 f 39 10 25' '4 f 4 3 [unknown] 7f00 6' >expected
    profconv merge a --weighted-input=3,b -o sum
    diff expected sum
    ln -s "$PROFCONV" merge-fdata
    ./merge-fdata a b b b | diff expected -
    cat a b b b | profconv - - | diff expected -
}

test_unlike_profiles_and_bad_lines_are_refused() {
    echo '1 f 14 1 f 39 7 10' >branches
    printf '%s\n' 'no_lbr cpu-clock:u:' '1 f 14 3' >samples
    printf '%s\n' boltedcollection '1 f 14 1 f 39 7 10' >translated
    refuses 'samples: cannot be merged with branches: .*no_lbr' profconv merge branches samples -o out
    refuses 'cannot be merged .*boltedcollection' profconv merge branches translated -o out
    cat branches samples >in
    refuses 'in:2: two profiles were joined' profconv in out
    cat samples branches >in
    refuses 'in:3: expected a sample' profconv in out
    for line in '1 f 14 1 f 39 7' '1 f 14 1 f 39 7 many' '1 f 0x14 1 f 39 7 10' '1 f 14 4 f 39 7 10' \
        '6 f 14 6 f 39 7' '1 f 14 1 f 39 7 -1' '1 f 14 1 f 39 7 10 11'; do
        { cat branches && echo "$line"; } >in
        refuses 'in:2: expected a branch' profconv in out
    done
    profconv merge samples samples --text | diff - <(printf '%s\n' no_lbr '1 f 14 6')
}

two_functions() {
    printf '%s\n' '1 main 5 1 _Z4worki/1 0 1 10' '1 main 9 1 main 2 0 20' "1 _Z4worki/1 3 1 _Z4worki/1 7 4 $1"
}

test_a_filter_keeps_the_calls_of_what_stays() {
    two_functions 70 >in
    profconv in - --function='^work\(int\)$' |
        diff - <(printf '%s\n' '0 [unknown] 0 1 _Z4worki/1 0 1 10' '1 _Z4worki/1 3 1 _Z4worki/1 7 4 70')
    profconv in - --no-function=work | diff - <(printf '%s\n' '1 main 5 0 [unknown] 0 1 10' '1 main 9 1 main 2 0 20')
    refuses 'no function' profconv in out --function=absent
}

test_show_and_overlap() {
    two_functions 70 >base
    two_functions 10 >other
    profconv show base >shown
    has shown '^Branches +100 .* 5 mispredicted$'
    has shown '^ +70 +70.0% +10 +4  work\(int\)/1$'
    profconv show base --function='^work\(int\)$' >shown
    has shown '^ +70  work\(int\)/1\+0x3 +work\(int\)/1\+0x7 +4$'
    lacks shown main
    profconv show base --json --function=main | tr -d ' \n' >shown
    has shown '"name":"main","demangled":"main","guid":"[^"]*","total":30,"entry_count":0,"mispredicted":1'
    has shown '"function":"main","offset":5,"count":10,"target":"_Z4worki/1","target_offset":0'

    profconv overlap base base >compared
    has compared 'similarity: 100.000%'
    profconv overlap base other >compared
    has compared '^70.00% +25.00% +-45.00 .* work\(int\)/1$'
}

test_perf2bolts_command_line() {
    unpack recordings/line recordings/line.data
    ln -s "$PROFCONV" perf2bolt-22
    ./perf2bolt-22 -p line.data -o out.txt line
    sort out.txt | diff - "$FIXTURES/bolt/line.fdata"
    for basic in -ba -nl; do
        ./perf2bolt-22 line --perfdata=line.data "$basic" -o samples 2>stderr
        has samples '^no_lbr$'
        has stderr "^ +$(awk '{ sum += $4 } END { print sum }' samples) .* used"
    done
    exits 2 'give a binary, a recording and an output' ./perf2bolt-22 line -o out
    exits 2 'llvm-bolt -w' ./perf2bolt-22 line -p line.data -o out -w out.yaml
}

# record PROGRAM: to PROGRAM.data and PROGRAM.fdata
record() {
    [ "$(uname -m)" = x86_64 ] || skip "only x86-64 programs can be recorded"
    profconv record -q -F 2000 --burst-length=32 -o "$1.data" -- "./$1" 10000000 >/dev/null
    profconv "$1.data" "$1.fdata" --binary="$1" --quiet "${@:2}"
}

# same_as_perf2bolt PROGRAM [REGEX]: but for the lines that match
same_as_perf2bolt() {
    perf2bolt-22 "./$1" -p "$1.data" -o expected >log 2>&1 || fail "$(cat log)"
    has expected '^1 main[ /]'
    diff <(grep -vE "${2:-^$}" expected | sort) <(grep -vE "${2:-^$}" "$1.fdata" | sort)
}

# build_and_record COMPILER FLAG...
build_and_record() {
    needs "$1" perf2bolt-22 llvm-bolt-22 perf
    "$@" -O2 -Wl,--emit-relocs,-z,now "$FIXTURES/bolt/router.cpp" -o app
    record app
    same_as_perf2bolt app
}

# optimize PROFILE OUT: BOLT takes all of the profile, and the program still runs.
optimize() {
    llvm-bolt-22 app -data "$1" -o "$2" -reorder-blocks=ext-tsp -reorder-functions=cdsort \
        -split-functions -split-all-cold -split-eh -enable-bat >log 2>&1 || fail "$(cat log)"
    lacks log 'stale|invalid'
    [ "$("./$2" 20000)" = "$(./app 20000)" ]
    nm -n "$2" | sed -n '/__hot_start/,/__hot_end/p' >hot
    has hot ' _ZL5routejm$'
    has hot ' _ZL7deliverm$'
    lacks hot ' (_start|_ZL5routejm.cold.*)$'
    nm "$2" | has /dev/stdin ' _ZL5routejm.cold'
}

test_llvm_bolt_lays_out_the_program_and_again_from_its_own_output() {
    build_and_record g++
    optimize app.fdata once
    record once --match-llvm
    # perf2bolt loses the original code, with the PLT, if the new code's mapping is recorded first.
    same_as_perf2bolt once 'PLT|unknown'
    profconv once.data once.fdata --binary=once --quiet
    has once.fdata '^boltedcollection$'
    has once.fdata '^1 _ZL5routejm/router.cpp/1 '
    optimize once.fdata twice
}

test_same_as_perf2bolt_for_a_static_program() {
    build_and_record g++ -static -fno-pie
}

test_same_as_perf2bolt_for_clang_and_lld() {
    needs ld.lld-22
    build_and_record clang++-22 -fuse-ld=lld -fcf-protection
}

test_same_as_perf2bolt_for_mold() {
    needs mold
    build_and_record g++ -fuse-ld=mold
}

# Each block is a function with a table of landing pads, which runs on into those of the others.
test_a_program_with_a_section_for_each_block() {
    needs clang++-22
    clang++-22 -O2 -fbasic-block-sections=all "$FIXTURES/bolt/router.cpp" -o app
    record app
    has app.fdata '^1 main.__part.[0-9]+/1 '
}

test_all_binaries_takes_those_with_symbols() {
    needs g++
    g++ -O2 "$FIXTURES/bolt/router.cpp" -o app
    record app
    mkdir each
    profconv app.data each/ --format=bolt --all-binaries --quiet
    cmp app.fdata each/app*
    profconv app.data chosen.fdata 2>stderr
    lacks stderr 'such as'
}
