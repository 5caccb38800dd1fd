# profconv order.

# traced TRACE...: a profile with these traces, each a list such as "a,b,c".
traced() {
    printf '%s\n' :ir :temporal_prof_traces $# $#
    printf '1\n%s,\n' "$@"
    printf '%s\n' "$@" | tr , '\n' | sort -u | xargs -d '\n' printf '%s\n1\n1\n1\n\n'
}

test_functions_that_start_together_lie_together() {
    # By their earliest use alone, those of the four runs would alternate.
    local runs=()
    for run in a b c d; do runs+=("$(seq -s, -f "$run%g" 32)"); done
    traced "${runs[@]}" "${runs[0]}" >in
    profconv order in --num-test-traces=1 -o out
    has out '^# Ordered 128 functions$'
    # One page, at each of 32 functions.
    has out '^# Total area under the page fault curve: 3.200000e\+01$'
    [ "$(grep -v '^#' out | sort -u | wc -l)" = 128 ]
    [ "$(grep -v '^#' out | cut -c1 | uniq | wc -l)" = 4 ]
}

test_one_trace_keeps_its_order_and_its_length() {
    traced "$(seq -s, -f f%g 12000)" >in
    profconv order in | grep -v '^#' | diff - <(seq -f f%g 12000)
}

test_local_functions_repeats_and_test_traces() {
    traced 'main,src/a.c;step,main,last' main,only_tested >in
    ln -s "$PROFCONV" llvm-profdata
    ./llvm-profdata order --num-test-traces 1 <in | tail -n +4 >out
    printf '%s\n' main '# src/a.c' step last | diff - out
}

test_an_order_is_never_empty_in_silence() {
    refuses 'no temporal trace.*-ftemporal-profile' profconv order "$FIXTURES/instr/front-end-14.profraw" -o out
    refuses 'no instrumentation profile' profconv order "$FIXTURES/samples/lines.txt" -o out
    traced a,b b,a >in
    exits 2 'leaves none to order by; lower --num-test-traces' profconv order in --num-test-traces=2
    exits 2 'takes one file' profconv order in in
    exits 0 'warning.*no temporal trace' profconv order "$FIXTURES/instr/front-end-14.profraw" --force -o out
    has out '^# Ordered 0 functions'
}

test_the_linker_takes_the_order() {
    needs clang-22 ld.lld-22 nm
    cat >app.c <<'END'
#define STEP(name) __attribute__((noinline)) static void name(void) { __asm__ volatile("" ::"i"(__LINE__)); }
STEP(third)
STEP(second)
STEP(first)
int main(void) { first(); second(); third(); }
END
    clang-22 -O2 -fprofile-generate -mllvm -pgo-temporal-instrumentation app.c -o traced ||
        skip "clang has no profile runtime"
    LLVM_PROFILE_FILE=app.profraw ./traced
    profconv order app.profraw -o app.order
    clang-22 -O2 -ffunction-sections app.c --ld-path=ld.lld-22 \
        -Wl,--symbol-ordering-file=app.order,--fatal-warnings -o app
    ./app
    [ "$(nm -n app | grep -owE 'main|first|second|third' | xargs)" = 'main first second third' ]
}
