# profconv record. fixtures/record/subject.c fails if it notices the recorder.
#
# The default rate yields to the recorder's cost, so a test that needs samples names a rate.

build() {
    needs cc
    [ "$(uname -m)" = x86_64 ] || skip "branch records need x86-64"
    cc -O1 -g -fno-omit-frame-pointer -Wl,--build-id -pthread "$FIXTURES/record/subject.c" -o subject "$@"
}

# sampled RECORDING FUNCTION...: its profile has samples in each function.
sampled() {
    rm -f profile.txt
    profconv -q "$1" profile.txt --ignore-stack-samples --binary "${BINARY:-subject}"
    for name in "${@:2}"; do has profile.txt "^$name:[1-9]"; done
}

# Records a mode with and without perf events, at a rate that makes rare races frequent.
unnoticed() {
    for events in 1 0; do
        rm -f out.data
        profconv record -F 5000 --burst-length=64 --perf-events=$events -o out.data -- ./subject "$1"
    done
}

wait_for() {
    for _ in $(seq 600); do "$@" && return || sleep 0.05; done
    fail "never came true: $*"
}

test_threads_children_and_execs_are_recorded() {
    build
    for events in 1 0; do
        profconv record -F 500 --perf-events=$events -o $events.data -- ./subject family
        sampled $events.data in_main in_thread in_child after_exec
    done
    profconv 1.data 1.perfscript
    has 1.perfscript "<$(readelf -n subject | sed -n 's/.*Build ID: //p')>.*/subject$"
}

test_the_default_rate_reaches_every_thread() {
    build
    for events in 1 0; do
        for seconds in 0.2 1 4; do
            rm -f out.data
            profconv record --perf-events=$events -o out.data -- ./subject family $seconds
            if (sampled out.data in_main in_thread in_child); then continue 2; fi
        done
        fail "a thread was never sampled"
    done
}

test_runs_shorter_than_a_period_are_recorded() {
    build
    profconv record -F 100 -o out.data -- sh -c 'for i in $(seq 300); do ./subject 0.002; done'
    sampled out.data in_main
}

test_a_static_program_is_recorded() {
    build -static 2>/dev/null || skip "there is no static C library"
    profconv record -F 500 -o out.data -- ./subject family
    sampled out.data in_main in_child after_exec
}

test_a_library_that_replaces_another_gets_its_own_samples() {
    build -shared -fPIC -DLIBRARY=1 -o first.so
    build -shared -fPIC -DLIBRARY=2 -o second.so
    build -ldl
    profconv record -F 500 -o out.data -- ./subject libraries
    BINARY=first.so sampled out.data in_first
    lacks profile.txt in_second
    BINARY=second.so sampled out.data in_second
    lacks profile.txt in_first
}

test_generated_code_is_followed() {
    build
    unnoticed generated
    profconv out.data out.perfscript
    has out.perfscript '//anon$'
    has out.perfscript '0x[0-9a-f]+002/0x[0-9a-f]+000/'
}

test_call_stacks_give_contexts() {
    build
    profconv record -F 500 -g -o out.data -- ./subject family
    profconv -q out.data out.txt --csspgo-preinliner=0 --gen-cs-nested-profile=0
    has out.txt '^\[thread:[0-9.]+ @ in_thread\]:[1-9]'
    has out.txt '^\[main:.* @ in_child\]:[1-9]'
}

test_timer_samples_are_taken_with_and_without_perf_events() {
    build
    for events in 1 0; do
        profconv record --timer -F 1000 -g --perf-events=$events -o $events.data -- ./subject family
        sampled $events.data in_main in_thread in_child after_exec
        profconv $events.data $events.perfscript
        lacks $events.perfscript '0x[0-9a-f]+/0x'
    done
}

test_only_samples_that_measure_time_claim_to() {
    build
    profconv record -F 500 -g -o bursts.data -- ./subject 0.3
    profconv show bursts.data >shown
    lacks shown "cpu:"
    profconv record --timer -g --show-detailed-warning -o timer.data -- ./subject 0.3 2>stderr
    if grep -q 'perf events are refused' stderr; then skip "perf events are refused"; fi
    profconv show timer.data >shown
    has shown 'cpu: [1-9][0-9][0-9](\.[0-9]+)? ms'
}

test_waits_keep_their_results_and_timeouts() {
    build
    unnoticed waits
}

test_blocking_transfers_are_whole() {
    build
    unnoticed transfers
}

test_blocking_batches_of_messages_are_whole() {
    build
    unnoticed batches
}

test_signals_come_as_they_were_sent() {
    build
    unnoticed signals
}

test_job_control_works() {
    build
    unnoticed stops
}

test_streams_and_status_pass_through() {
    echo in | exits 7 '^err$' profconv record -F 1 --duration=0.001 -o 1.data -- sh -c 'cat; echo err >&2; exit 7' >out
    has out '^in$'
    has stderr 'warning: the recording holds no samples'
    exits 1 'no samples' profconv 1.data 1.prof
    exits 127 'missing: cannot execute' profconv record -o 2.data -- ./missing
    exits 126 'cannot execute' profconv record -o 2.data -- ./out
    [ ! -e 2.data ]
    needs python3
    python3 -c 'import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]) != -15)' \
        profconv record -o 3.data -- sh -c 'kill $$'
}

test_the_program_inherits_only_what_the_command_did() {
    local look=(sh -c 'grep -E "^Sig(Blk|Ign)" /proc/self/status; ls /proc/self/fd; ulimit -n; env | grep -v ^_=')
    for ignored in USR2 'PIPE CHLD INT'; do
        (trap '' $ignored && exec "${look[@]}") 5</dev/null <&- >plain
        (trap '' $ignored && exec profconv record -q -o out.data -- "${look[@]}") 5</dev/null <&- >recorded
        diff plain recorded
        rm out.data
    done
}

test_an_interrupt_comes_once_and_leaves_a_whole_recording() {
    build
    set -m
    for group in - ''; do
        rm -f out.data ready interrupted stop
        profconv record -F 500 -o out.data -- ./subject serve &
        wait_for test -e ready
        kill -INT -- $group$!
        wait_for test -e interrupted
        sleep 0.3 # for a second one, which must not come
        touch stop
        wait $!
        has done '^1$'
        sampled out.data in_main
    done
    profconv record -F 500 -o killed.data -- sh -c './subject 0.2; touch started; exec ./subject 60' &
    wait_for test -e started
    kill -INT -- -$!
    wait $! || [ $? = 130 ]
    sampled killed.data in_main
}

test_the_program_outlives_the_recorder() {
    build
    for victims in command tracer 'tracer command'; do
        rm -f ready stop done
        profconv record -F 5000 -o out.data -- ./subject serve 2>stderr &
        local command=$! tracer
        wait_for test -e ready
        tracer=$(cat /proc/$command/task/$command/children)
        for victim in $victims; do kill -KILL ${!victim} || true; done
        wait $command && fail "the recording did not fail"
        touch stop
        wait_for test -s done
        [ "$victims" != tracer ] || has stderr 'the program goes on'
    done
    [ ! -e out.data ]
}

# The tracer sleeps about twice for each tick.
is_recording() {
    local tracer
    read -r tracer _ <"/proc/$1/task/$1/children" || [ -n "$tracer" ] || return
    awk '/^voluntary_ctxt_switches/ { exit $2 < 200 }' "/proc/$tracer/status"
}

test_a_running_process_is_recorded_and_goes_on() {
    build
    ./subject serve &
    local server=$!
    wait_for test -e ready
    profconv record -p $server --duration=0.1 -o 0.data 2>stderr || {
        touch stop
        has stderr 'ptrace is refused'
        skip "only descendants may be traced here"
    }
    for events in 1 0; do
        profconv record -F 500 -p $server --duration=0.5 --perf-events=$events -o $events.txt
        has $events.txt '^in_main:[1-9]'
    done
    profconv record -F 500 -p $server -o interrupted.data &
    wait_for is_recording $!
    kill -INT $!
    wait $!
    sampled interrupted.data in_main
    profconv record -F 500 -p $server -o ended.data &
    wait_for is_recording $!
    touch stop
    wait $!
    wait $server
    sampled ended.data in_main
    exits 1 "there is no process $server" profconv record -p $server -o out
}

test_it_works_for_an_ordinary_user_where_perf_events_are_refused() {
    build
    cc "$FIXTURES/record/refusing.c" -o refusing
    local as_user=()
    if [ "$(id -u)" = 0 ]; then
        needs setpriv
        chmod 777 . ..
        as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    fi
    cp "$PROFCONV" profconv
    ./profconv --version
    "${as_user[@]}" ./profconv --version || skip "an ordinary user cannot read this build's libraries"
    "${as_user[@]}" ./profconv record -F 500 -o plain.data -- ./subject 0.2
    sampled plain.data in_main
    "${as_user[@]}" ./refusing perf ./profconv record -F 500 --show-detailed-warning -o refused.data -- ./subject family 2>stderr
    has stderr 'perf events are refused'
    sampled refused.data in_main in_thread in_child after_exec
}

test_refused_tracing_names_the_remedy_and_starts_nothing() {
    build
    cc "$FIXTURES/record/refusing.c" -o refusing
    export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 # LeakSanitizer needs ptrace too
    refuses 'ptrace is refused.*ptrace_scope.*SYS_PTRACE.*--timer' ./refusing ptrace profconv record -o out -- touch ran
    [ ! -e ran ]
}

test_a_profile_is_made_straight_away() {
    build
    profconv record -F 500 -o app.txt -- ./subject 0.2
    has app.txt '^in_main:[1-9]'
    [ -z "$(find . -name '*.data')" ]
    strip subject
    exits 1 'the recording is kept in app.prof.[0-9]+.data' profconv record -F 500 -o app.prof -- ./subject 0.2
    [ -s app.prof.*.data ]
}

test_slips_are_refused_before_the_program_starts() {
    exits 2 'put -- before the program' profconv record -o out touch ran
    exits 2 'either a program to start or --pid' profconv record -o out
    exits 2 'either a program' profconv record -o out -p $$ -- touch ran
    exits 2 '--frequency is at most' profconv record -F 10001 -- touch ran
    exits 2 '--burst-length has no effect' profconv record --timer --burst-length=9 -- touch ran
    exits 2 '--binary has no effect on a recording' profconv record --binary=x -- touch ran
    exits 2 "standard output is the program's" profconv record -o - -- touch ran
    exits 2 '\.pdf.*end the name in \.data' profconv record -o out.pdf -- touch ran
    exits 1 'cannot' profconv record -o missing/app.prof -- touch ran
    unpack perf_data/branches.data
    exits 1 'no output may replace' profconv record -o branches.data -- touch ran
    [ ! -e ran ]
}

test_other_tools_read_the_recording() {
    needs perf llvm-profgen-22
    build
    profconv record -F 500 -o out.data -- ./subject 0.3
    perf buildid-list -i out.data >ids
    has ids "^$(readelf -n subject | sed -n 's/.*Build ID: //p') .*/subject$"
    llvm-profgen-22 --binary subject --perfdata out.data --format=text -o theirs.txt
    profconv --match-llvm out.data ours.txt
    diff theirs.txt ours.txt
    needs perf2bolt-22
    perf2bolt-22 -p out.data -o out.fdata subject >log
    has log 'mismatching disassembled function contents: 0 '
    has out.fdata ' in_main '
}

test_any_trace_becomes_perf_data_with_the_same_counts() {
    unpack recordings/line recordings/line.data recordings/line.cs.perfscript perf_data/compressed.data
    profconv -q line.cs.perfscript weighted --format=aggperfscript
    for trace in line.data line.cs.perfscript weighted compressed.data; do
        profconv -q $trace copy.data
        profconv -q $trace before.txt --binary line
        profconv -q copy.data after.txt --binary line
        diff before.txt after.txt
        rm copy.data
    done
}

test_the_example_shows_a_speed_up() {
    build
    needs clang-22
    "$ROOT/examples/speed-up" profconv . 1000000 >log 2>&1
    has log '^With the profile it takes [0-9.]+ s instead of [0-9.]+ s'
    if cmp -s shapes shapes-optimized; then fail "the profile changed nothing"; fi
}
