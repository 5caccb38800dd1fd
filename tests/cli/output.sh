# OUT appears whole or not at all.

only_these_exist() {
    [ "$(ls -A | xargs)" = "$*" ] || fail "the folder holds: $(ls -A | xargs)"
}

test_a_failed_run_leaves_the_older_output() {
    printf 'main:1:1\n 1: x\n 2\n' >bad
    echo older >kept
    exits 1 'bad:' profconv bad kept
    has kept '^older$'
    only_these_exist bad kept stderr
}

test_a_program_is_not_overwritten() {
    unpack recordings/{line,line.data}
    exits 1 'line: a program, which no output may replace' profconv line.data line
    cmp line "$FIXTURES/recordings/line"
}

test_the_output_may_be_an_input() {
    printf 'main:1:1\n 1: 1\n' >profile
    profconv merge --text profile profile -o profile
    has profile '^main:2:2$'
}

test_links_and_modes_survive_replacement() {
    unpack recordings/line.txt
    mkdir folder
    echo older >folder/target
    chmod 640 folder/target
    ln -s folder/target link
    ln -s new folder/dangling
    profconv line.txt link --text
    profconv line.txt folder/dangling --text
    [ -L link ]
    [ "$(stat -c %a folder/target)" = 640 ]
    cmp folder/target line.txt
    cmp folder/new line.txt
}

test_a_pipe_is_written_in_place() {
    unpack recordings/line.txt
    mkfifo pipe
    cat pipe >copy &
    profconv line.txt pipe --text
    wait $!
    [ -p pipe ]
    cmp copy line.txt
}

test_a_folder_that_is_missing_is_told_at_once() {
    exits 1 'nowhere/out: cannot create a file in its folder' profconv - nowhere/out </dev/zero
}

test_a_full_disk_is_an_error() {
    unpack recordings/line.txt
    exits 1 'No space left' profconv line.txt - >/dev/full
    exits 1 'No space left' profconv show line.txt >/dev/full
    refuses 'File too large' bash -c 'ulimit -f 1; exec profconv line.txt out --text'
    only_these_exist line.txt stderr
}

test_a_closed_pipe_is_an_error_and_not_a_signal() {
    seq 100000 | sed 's/.*/f&:1:1\n 1: 1/' >large
    exits 1 'Broken pipe' bash -o pipefail -c 'profconv large - | true'
    local status=0
    bash -o pipefail -c 'profconv show --sample large | true' 2>stderr || status=$?
    [ $status = 1 ]
    lacks stderr .
}

test_being_killed_leaves_nothing() {
    mkfifo input
    profconv input out &
    # Opening the pipe waits for profconv, which by then has opened its output.
    exec 3>input
    kill -KILL $!
    wait $! || true
    only_these_exist input
}
