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

# keeps FILE REGEX COMMAND...: the command is refused, and the file is as it was.
keeps() {
    cp "$1" before
    exits 1 "$1: $2" "${@:3}"
    cmp "$1" before
}

test_what_cannot_be_made_again_is_never_replaced() {
    unpack recordings/{line,line.data,line.perfscript,line.txt}
    gzip -k line.data
    zstd -q line.perfscript
    head -c 2000 line.data.gz >cut.gz
    printf '\3757zXZ\0rest' >packed
    printf '!<arch>\nrest' >library
    printf '\x81rforpl\xff\x0a\0\0\0\0\0\0\0' >counters
    printf '\x81rforpm\xff\x05\0\0\0\0\0\0\0' >heap
    ln -s line.data link
    for file in line line.{data,data.gz,perfscript,perfscript.zst} packed library counters heap link; do
        keeps $file '.*which no output may replace' profconv line.txt $file --force
        keeps $file '.*which no output may replace' profconv merge line.txt -o $file
        keeps $file '.*which no output may replace' profconv show line.txt -o $file
    done
    keeps cut.gz 'the compressed data is truncated' profconv line.txt cut.gz
    keeps line.data 'a recording' profconv line.perfscript out --report=line.data
    keeps line.txt 'an input' profconv show line.txt -o line.txt
    mkdir folder
    cp line.data folder/line.prof
    keeps folder/line.prof 'a recording' profconv line.data folder
}

test_redirected_descriptors_are_written_where_they_stand() {
    printf 'f:1:1\n 1: 1\n' >profile
    ln -s /dev/stderr link
    for path in /dev/stdout /dev/stderr /dev/fd/2 /proc/self/fd/1 /dev/fd/7 link; do
        { echo earlier && profconv profile $path --text && echo later; } >log 2>&1 7>&1
        diff log <(echo earlier && cat profile && echo later)
    done
}

test_a_replaced_file_keeps_its_group_and_owner() {
    printf 'f:1:1\n 1: 1\n' >profile
    echo older >out
    chmod 640 out
    chown 4320:4321 out 2>/dev/null || skip 'only root can give a file away'
    profconv profile out
    [ "$(stat -c %u:%g:%a out)" = 4320:4321:640 ]
}

test_messages_stay_out_of_the_output_when_standard_streams_are_closed() {
    unpack recordings/{line,line.data}
    profconv line.data expected -q
    profconv line.data out 2>&-
    cmp out expected
    cat line.data | profconv - out --binary=line >&- 2>&-
    cmp out expected
    profconv line.data out <&- >&- 2>&-
    cmp out expected
}

test_gz_and_zst_compress() {
    seq 60000 | awk '{ printf "f%.0f:%d:0\n 1: %d\n", $1 * 2654435761 % 4294967296, $1, $1 }' >profile
    profconv profile plain.txt
    profconv profile plain.prof
    for name in txt prof; do
        profconv profile out.$name.gz
        profconv profile out.$name.zst
        gzip -dc out.$name.gz | cmp - plain.$name
        zstd -dc out.$name.zst | cmp - plain.$name
    done
    profconv out.prof.zst out.txt.gz
    profconv out.txt.gz - | cmp - plain.txt
    ln -s /dev/full full.gz
    exits 1 'No space left' profconv profile full.gz
}

test_an_extension_is_kept_or_refused() {
    printf 'f:1:1\n 1: 1\n' >profile
    for name in out.{png,XML,csv.gz,txt.xz,gz.gz,profraw}; do
        exits 2 "$name: no format that can be written" profconv profile $name
    done
    exits 2 'the format is text, which is not what .png stands for' profconv profile out.png --text
    exits 2 'the format is binary, which is not what .txt' profconv profile out.txt --format=binary
    only_these_exist profile stderr

    profconv profile expected --format=extbinary
    for name in out out.{prof,afdo,profdata,v2} .hidden; do
        profconv profile $name
        cmp $name expected
    done
    profconv profile out.txt --format=folded
    exits 0 'warning: out.gz: the format is extbinary' profconv merge profile -o out.gz
    cmp out.gz expected
}

test_a_page_of_coverage_takes_the_binaries_that_a_tracefile_takes() {
    cp "$FIXTURES"/coverage/gate* .
    profconv coverage gate.profraw --binary=gate -o expected.html
    profconv gate.profraw out.html --binary=gate
    has out.html 'gate\.cpp'
    cmp out.html expected.html
}
