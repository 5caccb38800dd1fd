# From traces to address counts. Traces of fixtures/unwind/maze.s are spelled out here, and
# every expected count is worked out from them.

LIBC=$((0x7f0000001000))
base=$((0x401000))

# mapping PID START LENGTH OFFSET PATH
mapping() {
    printf 'PERF_RECORD_MMAP2 %d/%d: [0x%x(0x%x) @ 0x%x 08:01 7 0]: r-xp %s\n' "$1" "$@"
}

map_maze() {
    mapping 7 "$base" 0x1000 0x1000 /gone/maze
    mapping 7 "$LIBC" 0x1000 0x1000 /gone/libc.so
}

# address OFFSET: from $base; x is somewhere in the C library.
address() {
    if [ "$1" = x ]; then printf %x "$LIBC"; else printf %x $((base + 0x$1)); fi
}

# branches FROM/TO..., newest first
branches() {
    for pair; do printf ' 0x%s/0x%s/P/-/-/0 ' "$(address "${pair%/*}")" "$(address "${pair#*/}")"; done
    echo
}

# stack FRAME..., leaf first
stack() {
    echo
    for frame; do printf '\t%16s\n' "$(address "$frame")"; done
}

# pointers COUNT OFFSET: samples without branch records
pointers() {
    for _ in $(seq "$1"); do printf ' %16s\n' "$(address "$2")"; done
}

# A call of work from main's loop.
one_call() {
    branches 211/108 203/20a 103/200 10c/102
}
ONE_CALL='102-103:1 200-203:1 20a-211:1 103->200:1 10c->102:1 203->20a:1 211->108:1'
TWO_CALLS=${ONE_CALL//:1/:2}

# gives EXPECTED OPTION...: the counts of the trace `in`, on one line and with x for an external address.
gives() {
    profconv in counts.unsym "${@:2}" 2>stderr || fail "$(cat stderr)"
    local got
    got=$(sed -E '/^ *[0-9]+$|^instruction/d; s/^ *//; s/^ffffffffffbff001/x/' counts.unsym | paste -sd ' ')
    [ "$got" = "$1" ] || fail "expected $1"$'\n'"but got  $got"
}

contexts_are() {
    profconv in counts.unsym "${@:2}" 2>stderr || fail "$(cat stderr)"
    local got
    got=$(grep '^\[' counts.unsym | paste -sd ' ')
    [ "$got" = "$1" ] || fail "expected $1"$'\n'"but got  $got"
}

# Counting without stacks

test_ranges_lie_between_branches() {
    unpack unwind/maze
    { map_maze; one_call; } >in
    gives "$ONE_CALL" --binary maze
    { map_maze; echo 2; one_call; } >in
    gives "$TWO_CALLS" --binary maze
    { map_maze; echo 0; one_call; one_call | cut -d' ' -f1-3; } >in
    gives '102-103:0 200-203:0 20a-211:0 103->200:0 10c->102:0 203->20a:0 211->108:1' --binary maze
}

test_branches_outside_the_code_vanish() {
    unpack unwind/maze
    # 20c and 20d are in the middle of an instruction.
    { map_maze; branches 10c/102 x/10b x/x 109/x x/x 20c/20d 211/108; } >in
    gives '108-109:1 10b-10c:1 x->10b:1 10c->102:1 211->108:1' --binary maze --force
}

test_bad_ranges_are_summed_up() {
    unpack unwind/maze
    {
        map_maze
        echo 30
        one_call
        branches 103/200 211/108 # backwards
        branches 109/200 10c/102 # past a call
        branches 20a/x 203/20a   # ends where nothing branches, and still counts
        branches 002/100 x/0     # in no function
    } >in
    profconv in out --binary maze --show-detailed-warning 2>stderr
    has stderr '1.06%\(1/94\) of samples are from ranges that are not on instruction boundary'
    has stderr '1.06%\(1/94\) of samples are from ranges that do not belong to any functions'
    has stderr '2.13%\(2/94\) of samples are from ranges that have range start after'
    has stderr '\[  401108,  401103\]: Range start is after or too far from range end'
    profconv in out.unsym --binary maze 2>stderr
    lacks stderr 401108
    has out.unsym '^20a-20a:1'
    lacks out.unsym '^108-103|^102-109'
}

test_recordings_give_what_llvm_gave() {
    for name in line probe fs gcc-line; do
        unpack recordings/$name{,.data,.perfscript,.cs.perfscript}
        for trace in $name.{data,perfscript,cs.perfscript}; do
            profconv "$trace" out.unsym --binary $name --ignore-stack-samples
            cmp out.unsym "$FIXTURES/recordings/$name.unsym"
        done
    done
}

# Addresses

test_no_mapping_means_link_addresses() {
    unpack unwind/maze unwind/libmaze.so
    one_call >in
    gives "$ONE_CALL" --binary maze
    has stderr 'No relevant mmap event is matched for maze, will use preferred address \(0x401000\)'
    base=$((0x11000)) one_call >in
    gives "$ONE_CALL" --binary libmaze.so
    { map_maze; one_call; } >in
    gives "$ONE_CALL" --binary maze
    lacks stderr 'No relevant mmap'
}

test_every_page_size_and_segment() {
    unpack unwind/libmaze.so
    local load=$((0x550000000000))
    base=$((load + 0x11000))
    for page in 0x1000 0x4000 0x10000; do
        {
            mapping 7 $((base & -page)) $page $((0x1000 & -page)) /gone/libmaze.so
            mapping 7 $((load + 0x22000 & -page)) $page $((0x2000 & -page)) /gone/libmaze.so
            branches 11003/10b 109/11000 211/108
        } >in
        gives '108-109:1 11000-11003:1 109->11000:1 211->108:1 11003->10b:1' --binary libmaze.so
    done
}

two_processes() {
    mapping 7 0x550000011000 0x1000 0x1000 /gone/libmaze.so
    mapping 8 0x560000011000 0x1000 0x1000 /gone/libmaze.so
    printf '%s' "${1:+ 7 550000011108}"
    base=$((0x550000011000)) one_call
    printf '%s' "${1:+ 8 560000011108}"
    base=$((0x560000011000)) one_call
}

test_each_process_has_its_base() {
    unpack unwind/libmaze.so
    two_processes >in
    gives "$TWO_CALLS" --binary libmaze.so
    gives "$ONE_CALL" --binary libmaze.so --pid 8
    has stderr 'samples name no process'
    two_processes with-pids >in
    gives "$ONE_CALL" --binary libmaze.so --pid 8
    has stderr ' 1 .*dropped: in other processes'
    refuses '2 in other processes.*check --pid' profconv in out --binary libmaze.so --pid 9
}

# task COMMAND PID COUNT: that many calls, as `perf script -F comm,pid,ip,brstack` prints them.
task() {
    for _ in $(seq "$3"); do printf '%16s %5d %16s' "$1" "$2" "$(address 108)" && one_call; done
}

# forks COMMAND PARENT CHILD
forks() {
    printf '%16s %5d PERF_RECORD_FORK(%d:%d):(%d:%d)\n' "$1" "$2" "$3" "$3" "$2" "$2"
}

test_processes_are_chosen_by_id_name_and_descent() {
    unpack unwind/maze
    {
        map_maze
        forks server 7 8
        forks server 8 9
        forks init 1 10
        task server 7 1
        task worker 8 2
        task a-very-long-nam 9 4
        task other 10 8
    } >in
    gives "${ONE_CALL//:1/:9}" --binary maze --pid 7 --pid 10
    gives "${ONE_CALL//:1/:7}" --binary maze --pid 7 --with-children
    gives "${ONE_CALL//:1/:6}" --binary maze --pid 8 --with-children
    gives "${ONE_CALL//:1/:10}" --binary maze --comm worker --comm other
    gives "${ONE_CALL//:1/:5}" --binary maze --comm a-very-long-name-indeed --pid 7
    refuses '15 in other processes.*check --comm' profconv in out --binary maze --comm work
    exits 2 'with-children adds to a choice' profconv in out --binary maze --with-children
    sed -i /FORK/d in
    sed -Ei 's,^( *[a-z-]+ +)([0-9]+) ,\1\2/\2 ,' in
    exits 0 'show-task-events' profconv in out --binary maze --pid 7 --with-children
    unpack unwind/libmaze.so
    (base=$((0x550000011000)) && mapping 7 $base 0x1000 0x1000 /gone/libmaze.so && task a 8 2 && task b 9 4) >in
    gives "$TWO_CALLS" --binary libmaze.so --pid 8
    { map_maze; one_call; } >in
    rm out
    refuses 'add comm to the fields' profconv in out --binary maze --comm server
}

# Periods

# sampled COUNT PERIOD BRANCH...: as `perf script -F pid,period,event,ip,brstack` prints them.
sampled() {
    awk -v n="$1" '{ while (n--) print }' \
        <(printf '%5d %10d %s: %16s' 7 "$2" "${event:-cycles}" "$(address 108)" && branches "${@:3}")
}

test_samples_weigh_as_their_periods() {
    unpack unwind/maze
    { map_maze; sampled 3 100003 10c/102; sampled 5 100003 211/108; } >in
    gives '10c->102:3 211->108:5' --binary maze
    # 20,000 samples in all, of which Kish's formula makes 16,000.
    { map_maze; sampled 10000 1000 10c/102; sampled 10000 3000 211/108; } >in
    for threads in 1 5; do
        gives '10c->102:4000 211->108:12000' --binary maze -j $threads
        has stderr ' 20000 .*used, in maze'
    done
    profconv - piped.unsym --binary maze < <(cat in)
    cmp piped.unsym counts.unsym
    gives '10c->102:10000 211->108:10000' --binary maze --match-llvm
}

test_one_heavy_sample_does_not_count_as_many() {
    unpack unwind/maze
    { map_maze; sampled 1000 1 10c/102; sampled 1 1000000000 211/108; } >in
    gives '10c->102:1 211->108:1' --binary maze
}

# merge_gives EXPECTED INPUT...
merge_gives() {
    profconv merge "${@:2}" --binary=maze --format=unsymbolized -o in
    gives "$1" --binary maze
}

test_periods_of_one_event_compare_across_recordings() {
    unpack unwind/maze
    { map_maze; sampled 100 1000 10c/102; } >often
    { map_maze; sampled 100 3000 211/108; } >seldom
    { map_maze; event=branches sampled 100 3000 211/108; } >other-event
    { map_maze; echo 100; branches 211/108; } >no-periods
    merge_gives '10c->102:40 211->108:120' often seldom
    merge_gives '10c->102:80 211->108:120' seldom --weighted-input=2,often
    merge_gives '10c->102:100 211->108:100' often other-event
    merge_gives '10c->102:100 211->108:100' often no-periods
    merge_gives '10c->102:100000000000000000' --weighted-input=1000000000000000,often
}

test_relocated_kernel() {
    unpack unwind/vmlinux
    base=$((0xffffffff9c000000))
    for anchor in :0 _text:0 _stext:100; do
        local start
        start=$(address "${anchor#*:}")
        {
            echo "PERF_RECORD_MMAP -1/0: [0x$start(0x1000000) @ 0x$start]: x [kernel.kallsyms]${anchor%:*}"
            one_call
        } >in
        gives "$ONE_CALL" --binary vmlinux --kernel
    done
    gives "$ONE_CALL" --binary vmlinux
    refuses 'in no mapped file.*kptr_restrict' profconv - out --binary vmlinux < <(one_call)
    unpack unwind/maze
    refuses 'kernel.kallsyms.*give its vmlinux as --binary' profconv in out --binary maze
    mkdir both
    profconv in both --binary maze --binary vmlinux --format=unsymbolized
    has both/vmlinux* '^102-103:1'
    (base=$((0x401000)) && map_maze && echo 5 && one_call) >>in
    gives "$ONE_CALL" --kernel
    has stderr 'profiling vmlinux'
}

# Which binary

test_link_and_renamed_copy() {
    unpack unwind/maze recordings/line recordings/line.data
    { map_maze; one_call; } >in
    ln -s maze link
    gives "$ONE_CALL" --binary link
    gives "$ONE_CALL" --binary link --binary maze
    lacks stderr warning
    mv maze renamed
    gives "$ONE_CALL" --binary renamed
    has stderr 'taking renamed for the recorded /gone/maze'
    gzip -c in >in.gz
    mv in.gz in
    gives "$ONE_CALL" --binary renamed
    { map_maze; pointers 3 202; } >in
    refuses 'no sample lies in renamed' profconv in out --binary renamed
    mv line other
    profconv line.data out.unsym --binary other --ignore-stack-samples
    cmp out.unsym "$FIXTURES/recordings/line.unsym"
}

test_renamed_copy_is_known_by_many_pointers() {
    unpack recordings/line recordings/line.perfscript
    awk '/MMAP/; !/MMAP/ { print $1 }' line.perfscript >in
    profconv in named.unsym --binary line
    mv line other
    profconv in renamed.unsym --binary other
    cmp named.unsym renamed.unsym
}

test_lookalike_with_other_code_stays_another_file() {
    unpack unwind/maze unwind/libmaze.so
    {
        map_maze
        mapping 7 0x550000011000 0x1000 0x1000 /gone/libother.so
        one_call
        base=$((0x550000011000)) branches 103/200 211/108
    } >in
    mkdir out
    exits 0 'no sample lies in libmaze.so' profconv in out --binary maze --binary libmaze.so
    has stderr ' 1 .*another file, /gone/libother.so'
    lacks stderr taking
}

# two_files CALLS_IN_MAZE CALLS_IN_LIBRARY, in that order
two_files() {
    map_maze
    mapping 7 0x550000011000 0x1000 0x1000 /gone/libmaze.so
    awk -v n="$1" '{ while (n--) print }' <(one_call)
    awk -v n="$2" '{ while (n--) print }' <(base=$((0x550000011000)) one_call)
}

test_the_program_is_chosen_before_a_more_sampled_c_library() {
    unpack unwind/maze unwind/libmaze.so
    for library in /usr/lib/x86_64-linux-gnu/{libc.so.6,libstdc++.so.6.0.30} /lib64/libm-2.28.so; do
        two_files 2 9 | sed "s,/gone/libmaze.so,$library," >in
        gives "$TWO_CALLS"
        has stderr 'profiling maze'
    done
    for library in /usr/lib/libcurl.so.4 /build/libc-2.28.so; do
        cp libmaze.so "${library##*/}"
        two_files 2 9 | sed "s,/gone/libmaze.so,$library," >in
        gives "${ONE_CALL//:1/:9}"
    done
}

test_most_sampled_file_is_chosen() {
    unpack unwind/maze unwind/libmaze.so
    two_files 2 1 >in
    gives "$TWO_CALLS"
    has stderr 'profiling maze, the most sampled file'
    # The start of this one suggests the wrong file.
    two_files 30000 30001 >in
    gives "${ONE_CALL//:1/:30001}"
    has stderr 'profiling libmaze.so'
    has stderr '30,?000 .*another file, /gone/maze'
    rm maze
    gives "${ONE_CALL//:1/:30001}"
    sed "s,/gone,$PWD," in | profconv - piped.unsym
    cmp piped.unsym counts.unsym
    zstd -q in
    TMPDIR=/nowhere profconv in.zst compressed.unsym
    cmp compressed.unsym counts.unsym
    rm libmaze.so
    refuses 'libmaze.so.*--binary' profconv in out
}

test_damaged_debug_information_matters_only_in_the_chosen_file() {
    unpack unwind/maze unwind/libmaze.so
    head -c 64 /dev/zero | tr '\0' '\177' >junk
    objcopy --update-section .debug_info=junk maze
    two_files 30000 30001 >in
    gives "${ONE_CALL//:1/:30001}"
    two_files 30001 30000 >in
    refuses 'maze.*debug' profconv in out
}

test_several_binaries_in_one_pass() {
    unpack unwind/maze unwind/libmaze.so
    { two_files 2 1; branches x/x; } >in
    mkdir given all
    profconv - given --binary maze --binary libmaze.so --format=unsymbolized <in
    profconv in all --all-binaries --format=unsymbolized 2>stderr
    has stderr ' 3 .*used, of which'
    has stderr ' 2 .*touch maze'
    has stderr ' 1 .*another file, /gone/libc.so'
    has stderr 'warning: not counted: /gone/libc.so: .*--binary'
    diff -r given all
    has all/maze* '^102-103:2'
    has all/libmaze* '^102-103:1'
    two_files 1 0 >in
    profconv in out --binary maze --binary libmaze.so 2>stderr
    has stderr 'no sample lies in libmaze.so'
}

test_warnings_name_one_of_several_binaries() {
    unpack unwind/maze unwind/libmaze.so
    { two_files 9 9; branches 103/200 211/108; } >in
    exits 0 'range start after.* \(maze\)$' profconv in out --all-binaries
}

test_file_without_debug_information_is_named() {
    needs llvm-objcopy-22
    unpack unwind/maze unwind/libmaze.so
    llvm-objcopy-22 --strip-debug libmaze.so
    two_files 1 2 >in
    exits 0 'not counted: /gone/libmaze.so has no debug information' profconv in out --all-binaries
    exits 1 'chooses another, such as /gone/maze' profconv in out
}

test_changed_file_is_left_out_of_all_binaries() {
    unpack unwind/maze unwind/libmaze.so
    { two_files 3 1; base=$((0x550000011000)) branches 103/200 211/108; } >in
    gives "${ONE_CALL//:1/:3}" --all-binaries
    has stderr 'not counted: 25.0% of the sampled ranges do not match the instructions of libmaze.so'
    has stderr ' 3 .*used, in maze'
    has stderr ' 2 .*another file, /gone/libmaze.so'
    { two_files 1 1; base=$((0x550000011000)) branches 103/200 211/108; } >in
    refuses 'do not match the instructions of libmaze.so' profconv in out --all-binaries

    unpack recordings/line.data recordings/gcc-line
    mv gcc-line line
    HOME=$PWD refuses 'build ID' profconv line.data out --all-binaries
}

# two_builds OLD_SAMPLES: process 8 runs another file from the same path.
two_builds() {
    map_maze
    mapping 8 "$base" 0x1000 0x1000 '/gone/maze (deleted)' | sed 's/08:01 7/08:01 6/'
    for _ in 1 2; do printf ' 7 %s' "$(address 108)" && one_call; done
    for _ in $(seq "$1"); do printf ' 8 %s' "$(address 108)" && branches 103/200 211/108; done
}

test_two_builds_at_one_path_are_judged_apart() {
    unpack unwind/maze
    for old in 1 50; do
        two_builds $old >in
        for choice in --binary=maze --all-binaries -j1; do
            gives "$TWO_CALLS" $choice
            has stderr "warning: not counted: another build at /gone/maze: 100.0% of the sampled ranges"
            has stderr " $old .*another file, /gone/maze"
            has stderr ' 2 .*used, in maze'
        done
        profconv - piped.unsym --binary maze < <(cat in)
        cmp piped.unsym counts.unsym
    done
    sed -i '/^ 7/d' in
    refuses '100.0% of the sampled ranges do not match' profconv in out --binary maze
}

test_a_build_that_nearly_fits_is_named() {
    unpack unwind/maze
    { two_builds 1 && for _ in 1 2 3 4 5; do printf ' 8 %s' "$(address 108)" && one_call; done; } >in
    exits 0 'may be another build at /gone/maze: .*% of its ranges' profconv in out --binary maze
    profconv in out --binary maze --pid=7 2>stderr
    lacks stderr warning
}

test_copies_of_one_build_add_up() {
    unpack unwind/maze
    {
        map_maze
        mapping 8 "$base" 0x1000 0x1000 /gone/maze | sed 's/08:01 7/00:2a 7/'
        mapping 9 "$base" 0x1000 0x1000 /gone/maze | sed 's/08:01 7/08:01 9/'
        for pid in 9 8 7; do task maze $pid 1; done
    } >in
    gives "${ONE_CALL//:1/:3}" --all-binaries
    has stderr ' 3 .*used, in maze'
    lacks stderr warning
}

test_binary_without_build_id_must_be_older_than_the_recording() {
    needs llvm-objcopy-22
    unpack unwind/maze
    { mapping 7 "$base" 0x1000 0x1000 "$PWD/maze"; one_call; } >in
    touch -d '1 hour ago' in
    refuses 'maze has changed since the recording.*--build-id' profconv in out
    refuses 'maze has changed since the recording' profconv in out --binary maze
    gives "$ONE_CALL" --force
    mkdir copy
    llvm-objcopy-22 --remove-section=.note.gnu.build-id maze copy/maze
    gives "$ONE_CALL" --binary copy/maze
    has stderr 'warning: copy/maze is newer than in'
    touch -d '2 hours ago' maze
    gives "$ONE_CALL"
    lacks stderr warning
}

test_recording_of_another_program_is_named() {
    unpack unwind/maze
    { map_maze; one_call; } >good
    { map_maze; branches x/x; } >idle
    exits 0 'no sample of idle lies in maze' profconv merge good idle -o out
    exits 0 'no sample of idle and 1 more lies in maze' profconv merge idle good idle --binary=maze -o out
}

test_shards_add_up_to_one_run() {
    unpack recordings/{line,probe}{,.cs.perfscript}
    for name in line probe; do
        for shard in 0 1 2; do
            awk -v shard=$shard '/MMAP/ || n % 3 == shard; /^ 0x/ { n++ }' $name.cs.perfscript >$shard.in
            profconv $shard.in $shard.unsym --binary $name
        done
        profconv $name.cs.perfscript whole.txt --binary $name
        profconv merge {0,1,2}.unsym --binary=$name --text -o parts.txt
        cmp whole.txt parts.txt
        profconv merge 0.unsym 1.in 2.in --binary=$name --text -o parts.txt
        cmp whole.txt parts.txt
    done
}

test_fleet_with_gnu_parallel() {
    needs parallel
    unpack recordings/line recordings/line.data
    mkdir recordings
    for host in a b c; do cp line.data recordings/$host.data; done
    parallel --halt soon,fail=1 profconv {} {.}.unsym --binary line -j 1 -q ::: recordings/*.data
    profconv merge recordings/*.unsym --binary=line -o parts.prof
    profconv merge recordings/*.data --binary=line -o whole.prof
    cmp parts.prof whole.prof
}

test_refused_trace_adds_nothing() {
    unpack unwind/maze
    { map_maze; one_call; } >good
    { map_maze; one_call; branches 103/200 211/108 211/108 211/108; } >bad
    profconv merge bad good --binary=maze --failure-mode=all --format=unsymbolized -o merged
    profconv good alone.unsym --binary maze
    cmp merged alone.unsym
}

# Stacks

test_returns_and_calls_are_undone() {
    unpack unwind/maze
    { map_maze; stack 108; one_call; } >in
    gives '[main] 102-103:1 103->200:1 10c->102:1 [main:11 @ work] 200-203:1 20a-211:1 203->20a:1 211->108:1' \
        --binary maze
}

test_frame_without_debug_information_ends_the_context() {
    unpack unwind/maze
    { map_maze; stack 108 007; one_call; } >in
    gives '[main] 102-103:1 103->200:1 10c->102:1 [main:11 @ work] 200-203:1 20a-211:1 203->20a:1 211->108:1' \
        --binary maze
    gives "[] $ONE_CALL" --binary maze --match-llvm
}

test_prolog_counts_when_stacks_are_ignored() {
    unpack unwind/maze
    for leaf in 200 201 210 211; do
        { map_maze; stack 108; one_call; stack $leaf; one_call; } >in
        gives "$TWO_CALLS" --binary maze --ignore-stack-samples
        gives "$ONE_CALL" --binary maze --ignore-stack-samples --match-llvm
        profconv in out --binary maze --match-llvm 2>stderr
        has stderr ' 1 .*dropped: in a prolog or epilog'
    done
}

test_tail_call_is_counted_once() {
    unpack unwind/maze
    { map_maze; stack 10b; branches 211/10b 203/20a 303/200 109/300 211/108; } >in
    local options=(--binary maze --csspgo-preinliner=0 --gen-cs-nested-profile=0 --csprof-merge-cold-context=0)
    profconv in out.txt "${options[@]}"
    has out.txt '^ 36: 1 work:1$'
    has out.txt '^ 13: 1 hop:1$'
    profconv in out.txt "${options[@]}" --match-llvm
    has out.txt '^ 36: 1 work:1$'
    has out.txt '^ 13: 2 hop:1 work:1$'
}

# line_contexts_are EXPECTED OPTION...: those of the profile that the trace `in` gives.
line_contexts_are() {
    profconv in out.txt --binary maze --csspgo-preinliner=0 --gen-cs-nested-profile=0 \
        --csprof-merge-cold-context=0 "${@:2}" 2>stderr || fail "$(cat stderr)"
    local got
    got=$(grep -o '^\[.*\]' out.txt | LC_ALL=C sort | paste -sd ' ')
    [ "$got" = "$1" ] || fail "expected $1"$'\n'"but got  $got"
}

test_target_of_a_tail_call_lies_under_the_function_that_jumped() {
    unpack unwind/maze
    { map_maze; stack 20a 20a 10b; branches 203/20a 205/200 303/200 109/300 211/108; } >in
    line_contexts_are '[main:11 @ work] [main:13 @ hop:36 @ work:24 @ work] [main:13 @ hop:36 @ work] [main:13 @ hop] [main]'
    has out.txt '^\[main:13 @ hop:36 @ work\]:5:1$'
    line_contexts_are '[main:11 @ work] [main:13 @ hop] [main:13 @ work:24 @ work] [main:13 @ work] [main]' \
        --infer-missing-frames=0
}

# The call at 103 goes to work, so only jumps that were not sampled can have led on to hop.
test_context_starts_anew_after_an_unknown_tail_call() {
    unpack unwind/maze
    { map_maze; stack 302 108; branches 303/302 303/302; } >in
    line_contexts_are '[hop]'
    line_contexts_are '[main:11 @ hop] [main]' --match-llvm
    # An indirect call can go anywhere.
    { map_maze; stack 302 10b; branches 303/302 303/302; } >in
    line_contexts_are '[main:13 @ hop] [main]'
}

test_callback_from_external_code_has_no_callers() {
    unpack unwind/maze
    { map_maze; stack 10b; branches x/10b 211/x 203/20a x/200 109/x 211/108; } >in
    gives '[] x->10b:1 x->200:1 [main] 108-109:1 [main:11 @ work] 211->108:1 [work] 200-203:1 20a-211:1 203->20a:1' \
        --binary maze
    has stderr '66.67%\(4/6\) of branches containing paired external address'
}

test_interrupt_loses_the_callers_of_older_branches() {
    unpack unwind/maze
    { map_maze; stack 20a 108; branches 203/20a x/202 103/200 10c/102; } >in
    gives '[] x->202:1 [main] 102-103:1 103->200:1 10c->102:1 [main:11 @ work] 202-203:1 203->20a:1' \
        --binary maze
    has stderr "25.00%\(1/4\) of branches containing external address but doesn't have another"
}

test_stack_is_cut_at_a_bad_return_address() {
    unpack unwind/maze
    { map_maze; stack 202 20a 102 108; branches 205/200; } >in
    gives '[work] 205->200:1' --binary maze --show-detailed-warning
    has stderr '100.00%\(1/1\) of truncated stack samples due to invalid return address'
    has stderr 'invalid return address at 0x401102'
}

test_recursion_and_depth() {
    unpack unwind/maze
    { map_maze; stack 20a 20a 20a 20a 108; branches 203/20a; } >in
    contexts_are '[main:11 @ work:24 @ work]' --binary maze
    contexts_are '[main:11 @ work:24 @ work:24 @ work:24 @ work]' --binary maze --compress-recursion=0
    contexts_are '[work:24 @ work]' --binary maze --csprof-max-context-depth=1
    contexts_are '[work]' --binary maze --csprof-max-context-depth=0
}

test_endless_stack_keeps_its_innermost_frames() {
    unpack unwind/maze
    { map_maze; stack 20a | awk '{ print } END { for (i = 0; i < 20000; i++) print }'; branches 203/20a; } >in
    contexts_are '[work:24 @ work]' --binary maze
    profconv in out.txt --binary maze --compress-recursion=0
}

test_samples_with_and_without_stacks() {
    unpack unwind/maze
    { map_maze; stack 20a 108; branches 203/20a; echo; branches 203/20a; } >in
    gives '[main:11 @ work] 203->20a:1 [work] 203->20a:1' --binary maze
    { map_maze; one_call; } >flat
    refuses 'with and without call stacks.*--ignore-stack-samples' profconv merge in flat --binary=maze -o out
}

# random_trace SEED SAMPLES WITH_STACKS: mostly paths that the maze could take, with slips.
random_trace() {
    map_maze
    awk -v seed="$1" -v samples="$2" -v stacks="$3" '
    function pick(list,    n, words) { n = split(list, words, " "); return words[int(rand() * n) + 1] }
    function at(offset) { return offset == "x" ? "7f0000001000" : "401" offset }
    BEGIN {
        srand(seed)
        before["103"] = "10c/102"; before["109"] = "211/108 x/108"; before["10c"] = "211/10b x/10b"
        before["203"] = before["205"] = "103/200 205/200 205/200 303/200 x/200"
        before["211"] = "203/20a 211/20a"; before["303"] = "109/300"; before["x"] = "109/x 211/x"
        before["002"] = "x/000"
        any = "10c/102 211/108 211/10b 103/200 205/200 303/200 203/20a 109/x x/200 x/x 002/100 20c/x"
        while (samples--) {
            print ""
            if (stacks) {
                printf "\t%16s\n", at(pick("102 108 202 20a 20a 20b 200 211 x"))
                for (n = int(rand() * 12); n; n--)
                    printf "\t%16s\n", at(rand() < 0.05 ? pick("x 007 102") : pick("108 10b 20a 20a"))
            }
            split(pick(any), ends, "/")
            for (n = 2 + int(rand() * 14); n; n--) {
                printf " 0x%s/0x%s/P/-/-/0 ", at(ends[1]), at(ends[2])
                # The older branch must lead to where this one started.
                split(pick(rand() < 0.03 || !(ends[1] in before) ? any : before[ends[1]]), ends, "/")
            }
            print ""
        }
    }'
}

test_random_traces_agree_with_llvm() {
    needs llvm-profgen-22
    unpack unwind/maze
    for options in '' --compress-recursion={0,1,2} --csprof-max-context-depth=2 --ignore-stack-samples; do
        random_trace ${#options} 2000 1 >in
        llvm-profgen-22 --binary maze --perfscript in --skip-symbolization $options -o theirs 2>their-warnings
        profconv --binary maze --perfscript in --skip-symbolization $options -o ours --match-llvm 2>our-warnings
        cmp theirs ours
        diff <(grep -o '[0-9.]*%(.*from ranges.*' their-warnings) <(grep -o '[0-9.]*%(.*from ranges.*' our-warnings)
    done
}

test_threads_change_nothing() {
    unpack unwind/maze
    random_trace 1 30000 1 >in
    for threads in 1 5; do
        profconv in $threads.unsym --binary maze -j $threads --show-detailed-warning 2>$threads.stderr
    done
    cmp 1.unsym 5.unsym
    cmp 1.stderr 5.stderr
}

# No branch records

test_pointers_are_spread_along_the_control_flow() {
    unpack unwind/maze
    # work's first and last blocks have four instructions each, and run equally often.
    { map_maze; pointers 10 202; pointers 70 20b; } >in
    gives '202-202:10 20b-20b:70' --binary maze
    profconv in out.txt --binary maze 2>stderr
    has stderr 'counts are estimates'
    # 80 samples on 8 instructions are 10 on each, scaled by 256.
    for line in 20 23 25 28; do has out.txt "^ $line: 2[3-8][0-9]{2}$"; done
}

test_direct_calls_get_the_count_of_their_block() {
    unpack unwind/maze
    { map_maze; pointers 8 301; } >in
    profconv in out.txt --binary maze
    has out.txt '^ 36: 51[23] work:51[23]$'
}

test_few_pointers_are_not_dense() {
    unpack unwind/maze
    { map_maze; pointers 20 202; } >in
    exits 3 ' 0.2 density: low; record 250.0x more' profconv in out --binary maze --min-density=50
    profconv in in.unsym --binary maze
    exits 0 ' 0.2 density: low; record' profconv in.unsym out --binary maze --report=report.json
    has report.json '"counts_are_estimates": true'
    exits 0 'density: enough' profconv merge --weighted-input=250,in --binary=maze -o out
}

test_shards_of_pointers_add_up_to_one_run() {
    unpack unwind/maze
    { map_maze; pointers 3 202; pointers 5 108; } >a
    { map_maze; pointers 1 205; pointers 9 20b; } >b
    profconv a a.unsym --binary maze
    profconv merge a.unsym b --binary=maze --text -o parts.txt
    cat a b | profconv - whole.txt --binary maze
    cmp parts.txt whole.txt
}

test_branch_records_outrank_pointers() {
    unpack unwind/maze
    { map_maze; one_call; pointers 3 202; } >in
    gives "$ONE_CALL" --binary maze
    has stderr 'samples without branch records are left out'
    has stderr ' 3 .*dropped: without branch records'
    unpack unwind/libmaze.so
    { two_files 0 1; pointers 3 202; } >in
    gives "$ONE_CALL" --all-binaries
    has stderr ' 3 .*dropped: without branch records'
}

test_from_perf_record_to_the_compiler() {
    needs perf clang-22
    cp "$FIXTURES/recordings/shapes.c" .
    for flag in -fdebug-info-for-profiling -fpseudo-probe-for-profiling; do
        clang-22 -O2 -g $flag shapes.c -o shapes
        perf record -e cpu-clock:u -F 5000 -o perf.data -- timeout 0.5 ./shapes 100000000 >/dev/null || true
        [ -s perf.data ] || skip "perf record is not permitted"
        profconv perf.data shapes.prof 2>stderr
        has stderr 'profiling .*shapes, the most sampled file'
        has stderr 'counts are estimates'
        clang-22 -O2 -g $flag -fprofile-sample-use=shapes.prof -S -emit-llvm shapes.c -o shapes.ll
        has shapes.ll '"function_entry_count", i64 [1-9][0-9]'
        has shapes.ll '"branch_weights", i32 [1-9][0-9]'
    done
}

# Refusals and the account

test_another_build_is_refused() {
    unpack recordings/line.data recordings/gcc-line
    mv gcc-line line
    refuses 'line was recorded with build ID [0-9a-f]{40}, but line has [0-9a-f]{40}; give' \
        profconv line.data out --binary line
    profconv line.data out --binary line --force 2>stderr
    has stderr 'warning: .*was recorded with build ID'
    export HOME=$PWD
    exits 1 'build ID' profconv line.data out
    exits 0 'warning: .*was recorded with build ID' profconv line.data out --force
}

test_more_than_a_fifth_of_foreign_ranges_is_refused() {
    unpack unwind/maze
    { map_maze; one_call; branches 211/108 203/20a; branches 103/200 211/108; } >in
    profconv in fifth --binary maze
    branches 103/200 211/108 >>in
    refuses '33.3% of the sampled ranges do not match the instructions of maze; give' \
        profconv in out --binary maze
    profconv in out --binary maze --force
}

test_branches_between_instructions_are_refused() {
    unpack unwind/maze
    { map_maze; one_call; branches 20c/20d; } >in
    refuses '25.0% of the sampled ranges do not match' profconv in out --binary maze
    { map_maze; stack 108; one_call; stack 108; branches 20c/20d; } >in
    refuses '25.0% of the sampled ranges do not match' profconv in out --binary maze
}

test_misplaced_binary_asks_for_mappings() {
    unpack unwind/libmaze.so
    base=$((0x11000)) branches 103/200 211/108 >in
    refuses 'do not match.*--show-mmap-events' profconv in out --binary libmaze.so
}

test_system_calls_are_not_foreign() {
    unpack unwind/maze
    { map_maze; branches 211/108 x/20a 103/200; } >in
    gives '20a-211:1 x->20a:1 103->200:1 211->108:1' --binary maze
}

test_pointers_between_instructions_are_refused() {
    unpack unwind/maze
    { map_maze; pointers 3 202; pointers 1 20c; } >in
    refuses '25.0% of the sampled addresses do not match' profconv in out --binary maze
    pointers 6 202 >>in
    exits 0 '10.00%\(1/10\) of samples lie in the middle of an instruction' profconv in out --binary maze
}

test_no_debug_information_is_refused() {
    needs llvm-objcopy-22
    unpack unwind/maze
    { map_maze; stack 108; one_call; } >in
    llvm-objcopy-22 --strip-debug maze
    refuses 'no debug information.*-g' profconv in out --binary maze --format=unsymbolized
    refuses 'no debug information.*-g' profconv in out --binary maze --ignore-stack-samples
    gives "$ONE_CALL" --binary maze --ignore-stack-samples
    llvm-objcopy-22 --strip-all maze
    refuses 'no debug information.*-g' profconv in out --binary maze --ignore-stack-samples
}

test_debug_file_is_no_binary() {
    needs llvm-objcopy-22
    unpack unwind/maze
    { map_maze; one_call; } >in
    llvm-objcopy-22 --only-keep-debug maze maze.debug
    refuses 'maze.debug.*--debug-binary' profconv in out --binary maze.debug
}

test_no_sample_in_the_binary_is_refused() {
    unpack unwind/libmaze.so
    { mapping 7 "$base" 0x2000 0x1000 /gone/other; echo 1200; one_call; } >in
    refuses 'no sample lies in libmaze.so \(1,200 in /gone/other\); give --binary' \
        profconv in out --binary libmaze.so
    profconv in out --binary libmaze.so --force
    rm out
    one_call >in
    refuses '1 in no mapped file.*--show-mmap-events' profconv in out
    unpack unwind/maze
    { map_maze; stack 200; one_call; } >in
    refuses '1 in a prolog.*--ignore-stack-samples' profconv in out --binary maze --match-llvm
}

test_every_sample_is_accounted_for() {
    unpack unwind/maze
    {
        map_maze
        echo 10
        one_call
        echo 4
        branches x/x
        echo 3
        branches 20c/20d
        echo 2
        branches 5000/5000
    } >in
    profconv in out --binary maze 2>stderr
    has stderr ' 19 samples read'
    has stderr ' 10 .*used, in maze'
    has stderr ' 4 .*in another file, /gone/libc.so'
    has stderr ' 3 .*dropped: at no known instruction'
    has stderr ' 2 .*dropped: in no mapped file'
}
