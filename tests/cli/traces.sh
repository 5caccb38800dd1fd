# perf.data and perf script text, as perf writes them.

# same_profile TRACE: it gives the flat profile of the fixture `line`.
same_profile() {
    profconv "$1" out.txt --binary line --ignore-stack-samples --match-llvm "${@:2}" 2>stderr
    lacks stderr 'could not be read'
    cmp out.txt expected.txt
}

unpack_line() {
    unpack recordings/line recordings/line.{data,perfscript,cs.perfscript}
    profconv line.cs.perfscript expected.txt --binary line --ignore-stack-samples --match-llvm
}

# record FILE OPTION...: a shell that forks and executes, sampled by a timer.
record() {
    local loop='i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done'
    needs perf
    perf record -q -N -e cpu-clock:u -o "$@" -- sh -c "$loop; ($loop); exec sh -c '$loop'" ||
        skip "perf cannot record here with: ${*:2}"
}

# addresses_in FILE: where its samples were taken. The whole text is left in `ours`.
addresses_in() {
    profconv "$1" - --format=perfscript >ours
    sed -E 's/^[ 0-9]{9}[0-9] ($| [ 0-9a-f]{15}[0-9a-f]$)/\1/' ours | # without the column of periods
        awk '/^[ \t]/ && !deep { print $1 } { deep = /^\t/ }' | sort
}

# same_addresses FILE: profconv finds the samples that perf does.
same_addresses() {
    addresses_in "$1" >found
    perf script -f -G -F event,ip -i "$1" | awk '/cpu-clock/ { print $2 }' | sort >expected
    test -s expected
    cmp found expected
}

test_all_forms_of_a_recording_give_one_profile() {
    unpack_line
    same_profile line.data
    same_profile - <line.data
    same_profile <(zstd -c line.data)
    same_profile <(sed 's/$/\r/' line.cs.perfscript)
    for written in plain.perfscript counted.aggperfscript; do
        profconv line.data $written
        same_profile $written
    done
    test "$(wc -c <counted.aggperfscript)" -lt "$(wc -c <plain.perfscript)"
}

test_written_text_is_the_same_at_any_thread_count() {
    unpack recordings/line.data
    for format in perfscript aggperfscript; do
        profconv line.data one.$format -j 1
        profconv line.data five.$format -j 5
        cmp one.$format five.$format
    done
}

test_llvm_profgen_reads_the_written_text() {
    needs llvm-profgen-22
    unpack recordings/line recordings/line.{data,cs.txt}
    for written in plain.perfscript counted.aggperfscript; do
        profconv line.data $written
        llvm-profgen-22 --binary line --perfscript $written --format=text -o out.txt
        cmp out.txt line.cs.txt
    done
}

test_llvm_profgen_counts_both_runs_of_the_written_text() {
    needs llvm-profgen-22
    unpack recordings/fs recordings/fs.perfscript
    sed -E 's/\b(0x)?5([56][0-9a-f]{10})\b/\14\2/g; s,MMAP2 [0-9]+/[0-9]+,MMAP2 7/7,' fs.perfscript >moved
    has moved '\[0x4[56]'
    paste -d '\n' fs.perfscript moved >both
    cat fs.perfscript fs.perfscript >twice
    profconv both written.perfscript
    llvm-profgen-22 --binary fs --perfscript written.perfscript --format=text -o out.txt
    llvm-profgen-22 --binary fs --perfscript twice --format=text -o twice.txt
    cmp out.txt twice.txt
}

test_perf_script_may_print_any_columns() {
    needs perf
    unpack_line
    for columns in ip,brstack +brstack pid,ip,brstack comm,ip,brstack period,ip,dso,brstack \
        comm,pid,tid,time,event,ip,sym,brstack; do
        perf script -f --header --show-mmap-events --show-task-events -F $columns -i line.data >in
        same_profile in
    done
}

test_the_stacks_that_perf_script_prints_give_the_same_contexts() {
    needs perf
    unpack recordings/line recordings/line.data
    profconv line.data expected.txt --binary line
    for columns in ip,brstack ip,dso,brstack; do
        perf script -f --show-mmap-events -F $columns -i line.data >in
        profconv in out.txt --binary line
        cmp out.txt expected.txt
    done
}

test_a_cut_recording_is_refused_unless_forced() {
    unpack recordings/line recordings/line.{data,perfscript}
    head -c 300000 line.data >cut.data
    refuses 'cut.data.*truncated' profconv cut.data out --binary line
    exits 0 'warning.*truncated' profconv cut.data forced --binary line --force
    head -c -20 line.perfscript >cut.perfscript
    refuses 'cut.perfscript:[0-9]+.*cut short' profconv cut.perfscript out --binary line
    exits 0 'warning.*cut short' profconv cut.perfscript forced --binary line --force
}

test_perf_record_writes_a_file() {
    record perf.data
    same_addresses perf.data
    has ours '^PERF_RECORD_MMAP2 .*r-xp /.*libc'
}

test_perf_record_writes_to_a_pipe() {
    record perf.data
    record - >piped.data
    same_addresses piped.data
    zstd -c piped.data | TMPDIR=/nonexistent profconv - streamed --format=perfscript
    cmp streamed ours
}

test_perf_record_compresses() {
    record perf.data -z -g
    same_addresses perf.data
}

test_perf_record_adds_registers_and_the_user_stack() {
    record perf.data --call-graph dwarf,512 --intr-regs --data --weight --sample-cpu --buildid-mmap
    same_addresses perf.data
    has ours '<[0-9a-f]{32,40}>\]: r-xp /'
}

test_perf_record_takes_two_events() {
    record perf.data -e task-clock:u
    same_addresses perf.data
    exits 0 'task-clock.* left out' profconv perf.data first.perfscript
    profconv perf.data second.perfscript --event task-clock
    test "$(grep -c '^ ' second.perfscript)" = "$(perf script -f -F event -i perf.data | grep -c task-clock)"
    refuses 'choose from cpu-clock' profconv perf.data out --format=perfscript --event cycles
}

test_perf_record_writes_a_folder_with_threads() {
    record plain.data --threads
    same_addresses plain.data
    record packed.data --threads -z
    same_addresses packed.data
    refuses 'not beside' profconv - out --format=perfscript <plain.data/data
}

test_perf_script_prints_call_stacks_without_branches() {
    record perf.data -g
    perf script -f -i perf.data | profconv - text.perfscript 2>stderr
    lacks stderr .
    profconv perf.data direct.perfscript
    test "$(grep -c '^$' text.perfscript)" = "$(grep -c '^$' direct.perfscript)"
}

test_more_columns_do_not_change_a_call_stack() {
    record perf.data -g -d --phys-data
    for fields in ip,dso pid,time,ip,sym,dso; do
        perf script -f --show-mmap-events -F $fields | profconv - - --format=perfscript >without
        perf script -f --show-mmap-events -F $fields,addr,phys_addr | profconv - - --format=perfscript >with
        cmp with without
    done
}

test_joined_recordings_are_refused() {
    for name in branches compressed pipe; do
        cat "$FIXTURES/perf_data/$name.data"{,} >joined
        refuses 'second recording' profconv joined out.perfscript
        profconv joined - --format=perfscript --force >first
        profconv "$FIXTURES/perf_data/$name.data" - --format=perfscript | cmp - first
    done
}

test_stored_recordings_hold_the_samples_that_perf_found() {
    for name in branches compressed fields pipe; do
        addresses_in "$FIXTURES/perf_data/$name.data" >found
        cmp found "$FIXTURES/perf_data/$name.addresses"
    done
}
