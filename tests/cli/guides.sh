# The commands of the manual, run as they are printed. installed.sh and optimizers.sh have more.
source "$ROOT/tests/support/pages.sh"

# profiles FUNCTION: app.prof has samples in it, inlined or not. It is then removed.
profiles() {
    profconv app.prof - >profile
    has profile "$1"
    rm app.prof
}

# A binary `app`, its recording `perf.data` and its profile `app.prof`, all from the fixtures.
recorded_app() {
    unpack recordings/{line,line.data,line.txt}
    cp line app
    mv line.data perf.data
    profconv line.txt app.prof
}

needs_timer() {
    needs perf
    perf record -e cpu-clock:u -o probe.data true >/dev/null 2>&1 || skip "perf may not record here"
}

test_the_readme() {
    known_as clang clang-22
    recordable_app
    follow ../README.md profconv 2
    has profile.html one_round
    profiles one_round
}

test_faster_programs() {
    known_as clang clang-22
    recordable_app
    follow faster-programs.md 'The four steps'
    lacks log 'app.c.*warning'
    follow faster-programs.md 'When the source changes'
    has log '^Stale '
    follow faster-programs.md 'With counters in place of samples'
    lacks log warning

    follow faster-programs.md 'Adding calling contexts'
    lacks log 'app.c.*warning'
    profiles CFGChecksum
}

test_many_machines() {
    recorded_app
    mkdir recordings
    for host in a b; do cp perf.data "recordings/$host.data"; done
    follow faster-programs.md 'Many machines' 1
    mv app.prof direct.prof
    follow faster-programs.md 'Many machines' 2
    cmp app.prof direct.prof
    profiles one_round
}

test_editing_counts() {
    printf 'batch:100:0\n 1: 100 debug_log:60 work:40\n' | tee old.prof >batch.prof
    printf 'serve:10:0\n 1: 10\n' >serving.prof
    follow faster-programs.md 'Editing counts'
    profconv aged.prof - >aged
    has aged '^batch:50:'
    profconv safe.prof - | diff - <(printf 'serve:300:0\n 1: 300\nbatch:100:0\n 1: 100 work:40\n')
}

rust_package() {
    needs cargo
    cargo --version >/dev/null 2>&1 || skip "cargo has no toolchain"
    cp -r "$FIXTURES"/recipes/rust/. .
    export RUSTC_WRAPPER=$PWD/keep-ir
}

test_rust_with_samples() {
    needs_timer
    rust_package
    follow faster-programs.md Rust 1
    # Only a function that was found in the profile has a count above zero.
    has app.ll '"function_entry_count", i64 [1-9]'
}

test_rust_with_counters() {
    rust_package
    follow faster-programs.md Rust 2
    lacks log warning
    has app.ll '"function_entry_count", i64 2000000}'
    profconv app.profdata counts.proftext
    lacks counts.proftext build_script
}

test_the_linux_kernel() {
    known_as clang clang-22
    known_as ld.lld ld.lld-22
    needs make x86_64-linux-gnu-objdump
    cp "$FIXTURES"/recipes/kernel/* .
    known_as perf "$PWD/simulated-perf"
    known_as create_llvm_prof profconv

    follow faster-programs.md 'The Linux kernel' 1
    lacks log 'warning: (kernel|.*discriminator)'
    readelf -SW kernel.o >sections
    has sections '\.text\.hot\.checksum'
    lacks sections '\.text\.hot\.start_kernel'
    # Only flow-sensitive discriminators go beyond eight bits.
    profconv kernel.afdo kernel.txt
    awk -F '[.:]' 'NF == 3 && $2 > 255 && $3 == 3100' kernel.txt >flow_sensitive
    has flow_sensitive .

    mv kernel.afdo first.afdo
    make LLVM=1 >/dev/null
    follow faster-programs.md 'The Linux kernel' 2
    cmp kernel.afdo first.afdo
}

test_reading_a_profile() {
    known_as clang clang-22
    recordable_app
    follow reading-a-profile.md 'Where the time goes'
    has log '^Callees'
    follow reading-a-profile.md 'As a picture'
    has flame.svg one_round
    has app.folded 'main;one_round'
    follow reading-a-profile.md 'What the compiler will see'
    has log '^Compile '
    follow reading-a-profile.md 'What changed'
    has log '[Ss]imilarity'
    has change.html one_round
}

test_a_report_in_a_script() {
    needs jq
    recorded_app
    follow reading-a-profile.md 'In a script'
    has log '^one_round$'
}

test_code_coverage() {
    known_as clang clang-22
    needs git
    commit() {
        git add app.c
        git -c user.name=test -c user.email=test@example.org commit -qm "$1"
    }
    git init -q
    printf 'int main(void)\n{\n}\n' >app.c
    commit first
    git update-ref refs/remotes/origin/main HEAD
    printf 'int main(void)\n{\n    return 0;\n}\n' >app.c
    commit second

    follow coverage.md 'Making a report'
    has log '100\.00%'
    has app.lcov '^DA:3,1$'
    follow coverage.md 'The lines of a change'
    has log '^TOTAL .* 1 +0 +100\.00%'
    cp app.lcov unit.info
    cp app.lcov system.info
    follow coverage.md 'Adding up and comparing tracefiles'
    has all.xml 'number="3" hits="2"'
    follow coverage.md 'In place of llvm-cov'
    has log '100\.00%'
    follow coverage.md 'Raw profiles that hold counters alone'
    profconv app.profdata - >counters
    has counters '^main$'
}

test_heap_profiles() {
    known_as clang++ clang++-22
    needs ld.lld-22
    cp "$FIXTURES/recipes/cold_table.cpp" app.cpp
    follow heap-profiles.md 'Making one'
    follow heap-profiles.md 'Reading it'
    has log '^ *Verdict '
    has heap.svg main
    has heap.yaml 'Function: main'
    follow heap-profiles.md 'Using it'
    lacks log warning
    diff <(./app) <(echo '1048576 bytes are cold')
}

test_heap_profiles_for_a_compiler_test() {
    known_as clang++ clang++-22
    follow heap-profiles.md 'Writing one for a compiler test'
    lacks log warning
    follow heap-profiles.md 'Cold for one caller only'
    lacks log warning
    clang++ -O2 -gmlt -fdebug-info-for-profiling -fmemory-profile-use=callers.profdata -S -emit-llvm callers.cpp
    for mark in '!callsite' '!"cold"' '!"notcold"'; do has callers.ll "$mark"; done
    follow heap-profiles.md 'Cutting one down'
    has log '^Base only +1 context with 90 B'
    lacks archive.yaml scratch
}

test_the_yaml_of_the_formats_page_is_read() {
    awk '/^```/ { is_yaml = $0 == "```yaml"; count += is_yaml; next } is_yaml { print >count ".yaml" }' \
        "$ROOT/docs/formats.md"
    profconv 1.yaml - >heap
    has heap help_text
    profconv show 2.yaml >report
    has report ' 45 .*parse'
}

test_inputs_and_outputs() {
    recorded_app
    follow commands.md 'Inputs and outputs'
    cmp app.txt line.txt
    profconv show raw.prof >report
    has report '\(binary,'
}

test_binaries() {
    needs objcopy
    [ "$(uname -m)" = x86_64 ] || skip "this objcopy is for another processor"
    recorded_app
    follow binaries.md 'Listing the code'
    has log '^<main>:'
    rm app.prof
    ln -sf app line
    follow binaries.md 'How files are found'
    profiles one_round
}

test_recording_with_profconv() {
    recordable_app
    cc -O1 -g app.c -o app
    ./app 4000000000 >/dev/null 2>&1 &
    echo $! >server.pid
    # The server has started once it is no longer a copy of this shell.
    until [ /proc/$!/exe -ef app ]; do sleep 0.01; done
    local status=0
    (follow recording.md 'With profconv record') 2>failure || status=$?
    kill $!
    if grep -q 'ptrace is refused' failure; then skip "only descendants may be traced here"; fi
    [ $status = 0 ] || fail "$(cat failure)"
    profconv -q app.data app.prof
    profiles one_round
    [ -s server.data ]
}

test_recording_with_a_timer() {
    needs_timer
    recordable_app
    cc -O1 -g app.c -o app
    follow recording.md 'Without branch records'
    has log estimate
    profiles one_round
}

# Few machines have these events, so a stand-in for perf hands over a recording that is at hand.
test_recording_with_hardware() {
    recorded_app
    mv perf.data recorded.data
    cat >"$folder/bin/perf" <<'END'
#!/bin/sh
if [ "$1" = record ]; then cp recorded.data perf.data; else profconv perf.data - --format=perfscript; fi
END
    chmod +x "$folder/bin/perf"
    rm app.prof
    follow recording.md 'With perf'
    profiles one_round
    follow recording.md 'With Arm SPE'
    profiles one_round
}
