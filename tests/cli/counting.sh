# Counts against a truth that does not come from profconv: that of simulated programs, and of a
# kernel's run that is spelled out here.

# simulate MACHINE FAULT SEED...
simulate() {
    needs python3 "$1-linux-gnu-as" "$1-linux-gnu-ld"
    python3 "$ROOT/tests/support/true_counts.py" "$@"
}

test_stacks_that_lack_a_frame() {
    simulate x86_64 exact {1..6}
}

test_stacks_that_lack_a_frame_on_aarch64() {
    simulate aarch64 exact {7..12}
}

test_stacks_that_are_later_than_their_branches() {
    simulate x86_64 late {13..18}
}

test_repeated_newest_entry() {
    simulate x86_64 repeated {19..22}
}

test_samples_of_single_branches() {
    simulate aarch64 spe {23..28}
}

# build_kernel FEATURE_SIZE
build_kernel() {
    needs x86_64-linux-gnu-as x86_64-linux-gnu-ld
    x86_64-linux-gnu-as --gdwarf-5 --defsym "FEATURE=$1" "$ROOT/tests/support/patched_kernel.s" -o o
    x86_64-linux-gnu-ld -Ttext=0xffffffff81000000 --entry=_stext o -o vmlinux
}

# kernel_sample 'FRAME...' FROM/TO...: offsets from _stext, leaf and newest first
kernel_sample() {
    echo
    for frame in $1; do printf '\tffffffff81000%s\n' "$frame"; done
    for pair in "${@:2}"; do printf ' 0xffffffff81000%s/0xffffffff81000%s/P/-/-/0 ' "${pair%/*}" "${pair#*/}"; done
    echo
}

# kernel_gives EXPECTED OPTION...: the counts of the trace `in`, on one line
kernel_gives() {
    profconv in counts.unsym --kernel --binary vmlinux --use-offset=0 "${@:2}" 2>stderr || fail "$(cat stderr)"
    local got
    got=$(sed -E '/^ *[0-9]+$/d; s/^ *//; s/ffffffff81000//g' counts.unsym | paste -sd ' ')
    [ "$got" = "$1" ] || fail "expected $1"$'\n'"but got  $got"
}

test_patched_kernel_runs_past_calls_and_jumps() {
    build_kernel 2
    kernel_sample '' 11d/100 108/11c 11d/100 207/10d 10a/200 11d/100 >in
    kernel_gives '100-108:1 100-10a:1 110-11d:1 11c-11d:1 200-207:1 108->11c:1 10a->200:1 11d->100:3 207->110:1'
    lacks stderr 'from ranges'
    profconv in out.txt --kernel --binary vmlinux
    has out.txt '^ 21: 1 inner:1$'
    refuses 'match|fit' profconv in out --kernel --binary vmlinux --match-llvm
}

test_patched_kernel_calls_and_returns_within_sites() {
    for feature_size in 2 4; do
        build_kernel $feature_size
        # The nops have become a call, and the function returns once by itself and once by a thunk.
        {
            kernel_sample 100 11d/100 207/11b 116/200 11d/100
            kernel_sample '207 11b' 201/207 116/200 310/10d 207/310 10a/200
        } >in
        kernel_gives "[outer] 100-115:1 110-115:1 11c-11d:1 10a->200:1 115->200:2 11d->100:2 \
[outer:21 @ __x86_return_thunk] 310-310:1 310->110:1 [outer:21 @ inner] 200-207:1 207->310:1 \
[outer:25 @ inner] 200-201:1 200-207:1 201->207:1 207->11c:1"
    done
}

test_patched_kernel_is_still_told_from_another() {
    build_kernel 2
    kernel_sample '' 11d/100 105/200 11d/100 200/11c 11d/100 >in
    refuses 'match|fit' profconv in out --kernel --binary vmlinux
}

test_plain_sample_within_a_patch_site() {
    build_kernel 2
    echo ' ffffffff8100010d' >in
    kernel_gives 'instruction pointers 10a-10a:1'
}

test_calls_that_a_long_jump_left_are_no_callers() {
    build_kernel 2
    kernel_sample 100 11d/100 340/11c 10a/340 >in
    kernel_gives '[escape] 340-340:1 340->11c:1 [outer] 11c-11d:1 10a->340:1 11d->100:1'
}
