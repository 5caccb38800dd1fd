# Call stacks: from recordings and other profiles, in folded and pprof files, and in reports.

LINE=$FIXTURES/recordings/line
STACKS=$FIXTURES/stacks

sum_of() {
    awk '{ sum += $NF } END { print sum }' "$1"
}

# Whether the C library has names depends on the machine.
from_main() {
    grep -o '\bmain;.*' "$1" | grep -E '^[a-z_;]+ [0-9]+$' | grep -E '(round|mix|size|odd) ' | sort
}

# build NAME FLAGS...: a program in which outer calls inner, with mix inlined from a header.
build() {
    needs cc nm objdump
    mkdir -p include
    printf 'static inline int mix(volatile int *p)\n{\n    return *p * 77;\n}\n' >include/mix.h
    cat >app.c <<'END'
#include "mix.h"
int puts(const char *);
__attribute__((noinline)) int inner(volatile int *p)
{
    return mix(p);
}
__attribute__((noinline)) int outer(volatile int *p)
{
    return inner(p) + puts("");
}
int main(int n) { return outer(&n) + 1; }
END
    cc -O1 -w -no-pie -Iinclude app.c -o "$@"
}

address_of() {
    nm "$1" | awk -v name="$2" '$3 == name { print $1 }'
}

# The address that follows the call of FUNCTION in PROGRAM.
return_from() {
    objdump -d --no-show-raw-insn "$1" | grep -A1 -E "(call|bl).*<$2>" | awk -F: 'NR == 2 { print $1 }'
}

# sample HEADER ADDRESS...: as perf script prints one with a call stack.
sample() {
    echo "$1"
    printf '\t%16s\n' "${@:2}"
    echo
}

test_a_recording_keeps_every_sample() {
    for trace in data cs.perfscript; do
        profconv "$LINE.$trace.zst" $trace.folded 2>stderr
        has stderr '800 100.0%  used'
        [ "$(sum_of $trace.folded)" = 800 ]
        has $trace.folded ';main;one_round;next_random;mix 159$'
        has $trace.folded ';main;one_round;tree_size;tree_size;tree_size 31$'
    done
    profconv "$LINE.data.zst" flat.folded --ignore-stack-samples
    has flat.folded '^one_round;next_random;mix '
    [ "$(sum_of flat.folded)" = 800 ]
    profconv "$LINE.perfscript.zst" branches.folded 2>stderr
    has stderr 'no sample has the program.s callers'
    [ "$(sum_of branches.folded)" = 800 ]
}

test_frames_have_files_and_lines() {
    for version in 4 5; do
        build app -gdwarf-$version
        sample '' "$(address_of app inner)" "$(return_from app inner)" >trace
        profconv trace out.pb.gz --binary=app
        profconv trace - --format=folded --binary=app | diff - <(echo 'outer;inner;mix 1')
        for expected in mix:include/mix.h:3 inner:app.c:5 outer:app.c:9; do
            IFS=: read -r function file line <<<"$expected"
            profconv show out.pb.gz --function="$function" --json >json
            has json "\"file\": \"$(pwd -P)/$file\""
            has json "\"line\": $line,"
        done
    done
}

test_a_debug_file_that_is_given_leaves_other_files_their_own() {
    needs objcopy
    build app -g
    build other -g -Dinner=other_inner -Wl,-Ttext-segment=0x800000
    objcopy --only-keep-debug app app.debug
    objcopy --strip-debug app
    {
        echo "PERF_RECORD_MMAP2 1/1: [0x400000(0x100000) @ 0 00:00 0 0]: r-xp $PWD/app"
        echo "PERF_RECORD_MMAP2 1/1: [0x800000(0x100000) @ 0 00:00 0 0]: r-xp $PWD/other"
        sample '' "$(address_of app inner)"
        sample '' "$(address_of other other_inner)"
    } >trace
    profconv trace - --format=folded --binary=app --debug-binary=app.debug |
        diff - <(printf '%s\n' 'inner;mix 1' 'other_inner;mix 1')
}

test_symbols_stand_in_for_debug_information() {
    needs strip
    build app -rdynamic
    stub=$(objdump -d app | awk '/<puts@plt>:/ { print $1 }')
    {
        sample '' "$(address_of app inner)" "$(return_from app inner)"
        sample '' "$stub" "$(return_from app puts@plt)"
        sample '' 7f0000001000 "$(return_from app puts@plt)"
    } >trace
    printf '%s\n' 'outer;[unknown] 1' 'outer;inner 1' 'outer;puts@plt 1' >expected
    profconv trace - --format=folded --binary=app | diff - expected
    strip app
    profconv trace - --format=folded --binary=app | diff - expected
}

test_kernel_names_follow_the_kernel_as_it_moves() {
    needs nm
    id=00112233445566778899aabbccddeeff00112233
    {
        echo "PERF_RECORD_MMAP2 -1/0: [0xffffffff92000000(0x1000) @ 0xffffffff92000000 <$id>]: r-xp [kernel.kallsyms]_text"
        sample '' ffffffff92000210 ffffffff92000200 "$(address_of "$LINE" square)"
    } >trace
    profconv trace - --format=folded --binary="$LINE" >unnamed
    has unnamed '^square;\[kernel\];\[kernel\] 1$'
    mkdir -p ".debug/.build-id/00/${id:2}"
    printf 'ffffffff81000%s\n' '000 T _text' '100 t entry' '200 T __work' '200 T work' '300 T _etext' \
        >".debug/.build-id/00/${id:2}/kallsyms"
    profconv trace - --format=folded --binary="$LINE" | diff - <(echo 'square;entry;work 1')
}

test_generated_code_has_the_names_of_its_own_process() {
    # Above the kernel's highest process ID, so that /tmp has no such maps.
    for pid in 5000001 5000002 5000003; do
        echo "PERF_RECORD_MMAP2 $pid/$pid: [0x7f0000000000(0x1000) @ 0 00:00 0 0]: rwxp //anon"
        sample "vm $pid/$pid 5.000001: 1 cycles:u:" 7f0000000110 7f0000000020
        sample "vm $pid/$pid 5.000002: 1 cycles:u:" 7f0000000800
    done >trace
    printf '%s\n' '7f0000000108 10 discarded' '7f0000000000 20 JS:*run app.js:1' \
        '7f0000000100 40 newer' '7f0000000' >perf-5000001.map
    printf '%s\r\n' '0x00007f0000000000 0x0000000000000200 int App.work(long)' >perf-5000002.map
    profconv trace - --format=folded | diff - <(printf '%s\n' 'JS:*run app.js:1;newer 1' \
        '[anonymous] 3' '[anonymous];[anonymous] 1' 'int App.work(long);int App.work(long) 1')
    chown 1 perf-5000002.map 2>/dev/null || return 0
    profconv trace out.folded 2>stderr
    has stderr 'perf-5000002.map belongs to another user'
    lacks out.folded App
    profconv trace out.folded --force
    has out.folded App
}

test_periods_and_processes_count() {
    needs nm
    {
        sample 'web 1/1 5.000001: 100 cycles:u:' "$(address_of "$LINE" square)"
        sample 'web 1/1 5.000001: 100 cycles:u:' "$(address_of "$LINE" square)"
        sample 'db 2/2 5.000002: 900 cycles:u:' "$(address_of "$LINE" one_round)"
    } >trace
    fold() { profconv trace - --format=folded --binary="$LINE" "$@" | xargs; }
    [ "$(fold)" = 'one_round 900 square 200' ]
    [ "$(fold --unit=samples)" = 'one_round 1 square 2' ]
    [ "$(fold --comm=web)" = 'square 2' ]
    [ "$(fold --pid=2 2>stderr)" = 'one_round 1' ]
    has stderr '2 .* dropped: in other processes'
    refuses 'check --pid' profconv trace out --format=folded --binary="$LINE" --pid=3
    exits 2 'choose from: samples, cycles' profconv trace out.folded --binary="$LINE" --unit=time
    exits 2 'no effect' profconv trace out.folded --binary="$LINE" --trim-cold-profile
    exits 2 'no effect' profconv "$LINE.txt" out.prof --unit=samples
}

test_stacks_without_any_name_are_refused() {
    unpack recordings/line.data
    cp "$FIXTURES/recordings/fs" line
    refuses "build ID" profconv line.data out --format=folded --binary=line
    sample '' 7f0000001000 7f0000002000 >trace
    refuses 'no function can be named' profconv trace out --format=folded
}

test_the_output_is_the_same_at_any_thread_count() {
    unpack recordings/line.cs.perfscript
    for _ in $(seq 12); do cat line.cs.perfscript; done >long
    profconv long one.pb.gz --binary="$LINE" -j1
    profconv long many.pb.gz --binary="$LINE" -j5
    cmp one.pb.gz many.pb.gz
}

test_pprof_keeps_the_stacks() {
    profconv "$STACKS/line.pb.gz" - | diff - "$STACKS/line.folded"
    for name in out.pb.gz out.pb out.pprof; do
        profconv "$STACKS/line.pb.gz" $name
        gzip -dc <$name >plain
        profconv plain - | diff - "$STACKS/line.folded"
    done
    profconv merge out.pb out.pb.gz -o out.pb.gz 2>stderr
    lacks stderr .
    profconv merge out.pb.gz "$STACKS/line.folded" -o sum.folded
    [ "$(sum_of sum.folded)" = 2400 ]
    for size in 100 1000 $(($(wc -c <plain) - 1)); do
        head -c "$size" plain >short
        refuses truncated profconv short out --format=folded
    done
}

test_go_opens_what_is_written() {
    needs go
    profconv "$LINE.data.zst" out.pb.gz
    go tool pprof -symbolize=none -top -sample_index=samples -lines out.pb.gz >top
    has top '^File: line$'
    has top 'of 800 total'
    has top 'mix shapes.c:1[0-9] \(inline\)'
}

test_a_cpu_profile_is_a_recording() {
    unpack recordings/line.cs.perfscript
    awk '/^PERF_RECORD/ { print } /^\t/ && !in_stack { print " " $1 } { in_stack = /^\t/ }' \
        line.cs.perfscript >addresses
    profconv addresses expected.txt --binary="$LINE"
    for file in line.pb.gz line.gperftools; do
        profconv "$STACKS/$file" out.txt --binary="$LINE"
        diff out.txt expected.txt
        profconv "$STACKS/$file" out.folded --binary="$LINE"
        diff <(from_main out.folded) <(from_main "$STACKS/line.folded")
    done
    profconv "$LINE.txt" names.pb.gz
    refuses 'has no addresses' profconv names.pb.gz out
    head -c -9 "$STACKS/line.gperftools" >short
    refuses truncated profconv short out --binary="$LINE"
}

test_pprof_keeps_comments_and_the_mark_of_an_estimate() {
    unpack recordings/line.perfscript
    awk '/PERF_RECORD/ { print; next } { print $1 }' line.perfscript >addresses
    profconv addresses estimate.prof --binary="$LINE"
    for file in estimate.prof "$LINE.txt"; do profconv "$file" "$(basename "$file").pb.gz"; done
    profconv show estimate.prof.pb.gz >shown
    has shown estimated
    profconv show line.txt.pb.gz >shown
    lacks shown estimated

    # One more string after the empty one and the type's, as a comment.
    printf '\x32\0\x32\1f\x32\4note\x0a\2\x08\1\x12\2\x10\1\x68\2' >noted
    profconv merge noted noted -o sum.pb.gz
    needs go
    go tool pprof -symbolize=none -comments sum.pb.gz | diff - <(echo note)
}

test_a_heap_profile_has_three_units() {
    profconv show "$FIXTURES/memprof/parts.yaml" --json >heap
    for pair in alloc_objects:allocations alloc_space:bytes cold_space:cold_bytes; do
        profconv "$FIXTURES/memprof/parts.yaml" out.folded --unit="${pair%:*}"
        has heap "^  \"[a-z_]*${pair#*:}\": $(sum_of out.folded),"
    done
}

test_show_counts_a_recursion_once() {
    printf '%s\n' 'main;often;leaf 1' 'main;heavy;leaf 6' 'main;heavy;leaf;leaf;mix 3' >in
    profconv show in >shown
    has shown '^70.0% +7 +100.0% +10 +leaf$'
    profconv show in --function=leaf >shown
    sed -n '/^Callers/,/^$/p' shown | awk '/%/ { print $4, $5 }' | xargs >callers
    has callers '^9 heavy 3 leaf 1 often$'
    profconv show in --hot-func-list --profile-summary-cutoff-hot=700000 >shown
    has shown '1 of 5'
    profconv show in --function=. --json >json
    [ "$(grep -c '"callers"' json)" = 5 ]
    exits 1 'no function matches' profconv show in --function=absent
}

test_show_of_a_recording_goes_by_its_stacks() {
    profconv show "$LINE.data.zst" --function=mix >shown
    has shown '^Callers'
    has shown 'shapes.c:1[0-9]$'
    zstd -dc "$LINE.cs.perfscript.zst" | profconv show - --binary="$LINE" >shown
    has shown 'call stacks through'
    profconv show "$LINE.data.zst" --ignore-stack-samples >shown
    has shown 'sample profile'
    profconv show "$LINE.perfscript.zst" >shown
    has shown 'sample profile'
}

test_overlap_compares_stacks_and_functions() {
    printf '%s\n' 'main;a;leaf 3' 'main;b.__uniq.1;leaf 1' >base
    printf '%s\n' 'main;a;leaf 10' 'main;b.__uniq.2;leaf 30' >other
    profconv overlap base other >shown
    has shown 'similarity: 25.000%'
    has shown 'alone it is 100.000%'
    has shown '75.00% +-50.00 +a$'
    profconv overlap base other --ignore-unique-suffix --json >json
    has json '"similarity": 0.5'
    exits 3 'below' profconv overlap base other --min-similarity=30
    profconv overlap "$LINE.data.zst" "$STACKS/line.pb.gz" >shown
    has shown 'That is of whole stacks'
}
