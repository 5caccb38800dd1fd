# From address counts to sample profiles, on the builds of fixtures/recordings/shapes.c.

EVERY_CONTEXT=(--csspgo-preinliner=0 --gen-cs-nested-profile=0 --csprof-merge-cold-context=0)

# at BINARY FUNCTION [MNEMONIC [N]]: the address of its first instruction, or of the Nth like that.
at() {
    profconv --binary "$1" --show-disassembly-only --disassemble-functions="$2" |
        awk -v mnemonic="^${3:-}" -v n="${4:-1}" \
            '$1 ~ /^[0-9a-f]+:$/ && $2 ~ mnemonic && ++seen == n { sub(":", "", $1); print $1 }'
}

# symbolized BINARY OPTION...: writes `got` from the link-time addresses in the file `in`.
symbolized() {
    profconv in got --binary "$1" --use-offset=0 --format=text "${@:2}" 2>stderr ||
        fail "$(cat stderr)"
}

# got_is LINE...
got_is() {
    printf '%s\n' "$@" | diff - got
}

test_flat_profiles_are_llvms() {
    for name in line fs probe; do
        unpack "recordings/$name" "recordings/$name.unsym"
        profconv "$name.unsym" got.txt --binary "$name"
        diff got.txt "$FIXTURES/recordings/$name.txt"
    done
}

test_context_profiles_are_llvms() {
    for name in line fs probe gcc-line; do
        unpack "recordings/$name" "recordings/$name.cs.perfscript"
        profconv "$name.cs.perfscript" got.txt --binary "$name" --match-llvm "${EVERY_CONTEXT[@]}"
        diff got.txt "$FIXTURES/recordings/$name.contexts.txt"
        profconv "$name.cs.perfscript" got.txt --binary "$name" --match-llvm
        diff got.txt "$FIXTURES/recordings/$name.cs.txt"
    done
}

# agrees_with_llvm BINARY TRACE OPTION...
agrees_with_llvm() {
    unpack "recordings/$1" "recordings/$1.$2"
    llvm-profgen-22 --binary "$1" --perfscript "$1.$2" -o expected "${@:3}" 2>/dev/null
    profconv --binary "$1" --perfscript "$1.$2" -o got --match-llvm "${@:3}" 2>/dev/null
    diff expected got
}

test_flat_options_agree_with_llvm() {
    needs llvm-profgen-22
    for name in line probe gcc-line; do
        agrees_with_llvm "$name" perfscript --format=text --fill-zero-for-all-funcs
        agrees_with_llvm "$name" perfscript --format=text --update-total-samples
    done
    agrees_with_llvm probe perfscript --format=text --use-dwarf-correlation
    agrees_with_llvm fs perfscript --populate-profile-symbol-list
}

test_context_options_agree_with_llvm() {
    needs llvm-profgen-22
    for name in line probe; do
        for option in --update-total-samples --compress-recursion=1 --csprof-max-context-depth=2 \
            --infer-missing-frames=0 --max-search-depth=0; do
            agrees_with_llvm "$name" cs.perfscript --format=text "${EVERY_CONTEXT[@]}" "$option"
        done
    done
}

# With every call cold, exactly the callees below a size are inlined.
test_byte_costs_agree_with_llvm() {
    needs llvm-profgen-22
    for name in line probe; do
        for size in 1 10 20 40 80 200; do
            agrees_with_llvm "$name" cs.perfscript --format=text --profile-summary-cold-count=99999 \
                --profile-summary-hot-count=99999 --sample-profile-cold-inline-threshold="$size"
        done
    done
}

test_going_through_the_file_changes_nothing() {
    for name in line probe; do
        for trace in perfscript cs.perfscript; do
            unpack "recordings/$name" "recordings/$name.$trace"
            profconv "$name.$trace" straight.txt --binary "$name" -j 1
            for base in --use-offset --use-offset=0 --use-first-loadable-segment-as-base; do
                profconv "$name.$trace" counts.unsym --binary "$name" "$base"
                profconv counts.unsym through.txt --binary "$name" "$base" -j 5
                diff straight.txt through.txt
            done
        done
    done
    has straight.txt 'Attributes: 3'
}

test_contexts_are_written_in_the_order_of_their_texts() {
    for texts in 'f|f2|f.a|fa|f:1 @ g|f:10 @ g|f:1.2 @ g|f:2 @ g|f:1 @ g1|f:1 @ g:3 @ h|f2:1 @ g|f::g' \
        '0x1|0x10|0x2|0x1 @ 0x10|0x1 @ 0x1 @ 0x3|0x10 @ 0x1|0x1 @ 0x1'; do
        tr '|' '\n' <<<"$texts" >texts
        sed 's/.*/[&]\n1\n10-20:1\n0/' texts >in
        profconv in out.unsym
        sed -n 's/^\[\(.*\)\]$/\1/p' out.unsym | diff - <(LC_ALL=C sort texts)
    done
}

test_functions_inlined_at_one_call_site_keep_their_own_counts() {
    [ "$(uname -m)" = x86_64 ] || skip "the program is to be x86-64"
    cat >pair.c <<'END'
volatile int v;
static inline __attribute__((always_inline)) void first(void) { v = 1; }
static inline __attribute__((always_inline)) void second(void) { v = 2; }
void _start(void) { for (;;) { first(); second(); } }
END
    cc -O1 -g -nostdlib -static pair.c -o pair
    local top jump
    top=$(at pair _start mov) jump=$(at pair _start jmp)
    printf '\t%s\n 0x%s/0x%s/P/-/-/0  0x%s/0x%s/P/-/-/0\n' "$top" "$jump" "$top" "$jump" "$top" >in
    profconv in got --binary pair --format=text "${EVERY_CONTEXT[@]}"
    has got '^\[_start:[0-9.]+ @ first\]:[1-9]'
    has got '^\[_start:[0-9.]+ @ second\]:[1-9]'
}

test_counts_with_contexts_give_a_flat_profile_on_request() {
    unpack recordings/line
    entry=$(at line square) return=$(at line square ret)
    printf '1\n%s-%s:5\n0\n' "$entry" "$return" >in
    symbolized line
    mv got flat
    printf '[%s]\n1\n%s-%s:%d\n0\n' 'main:4 @ square' "$entry" "$return" 2 square "$entry" "$return" 3 >in
    symbolized line --ignore-stack-samples
    diff flat got
}

test_a_flat_total_counts_bytes_and_a_line_its_hottest_instruction() {
    unpack recordings/line
    entry=$(at line square) return=$(at line square ret)
    bytes=$((0x$return + 1 - 0x$entry))
    printf '2\n%s-%s:5\n%s-%s:2\n1\n1->%s:4\n' "$entry" "$return" "$return" "$return" "$entry" >in
    symbolized line
    got_is "square:$((5 * bytes + 2)):4" ' 1: 5' ' 2: 7'
    symbolized line --update-total-samples
    got_is 'square:12:4' ' 1: 5' ' 2: 7'
}

test_code_that_did_not_run_gets_zeros() {
    unpack recordings/line
    return=$(at line square ret)
    printf '1\n%s-%s:3\n1\n1->%s:3\n' "$return" "$return" "$return" >in
    symbolized line
    got_is 'square:3:0' ' 1: 0' ' 2: 3'
    symbolized line --fill-zero-for-all-funcs
    has got '^complain:0:0$'
}

test_only_ranges_marked_as_pointers_become_estimates() {
    unpack recordings/line
    return=$(at line square ret)
    printf '1\n%s-%s:3\n0\n' "$return" "$return" >in
    symbolized line
    got_is 'square:3:0' ' 1: 0' ' 2: 3'
    sed -i '1i instruction pointers' in
    symbolized line
    has stderr 'counts are estimates'
    has got '^ 1: [1-9]'
}

test_merging_leaves_pointers_out_beside_branch_records() {
    printf '1\n10-20:3\n1\n20->10:2\n' >branches
    printf 'instruction pointers\n1\n14-14:9\n0\n' >pointers
    for inputs in 'branches pointers' 'pointers pointers branches'; do
        profconv merge $inputs -o sum.unsym 2>stderr
        diff branches sum.unsym
        has stderr 'without branch records are left out'
    done
}

# The second call in tree_size has the discriminator 2, which is the base 1. It is taken 7 times.
test_a_call_with_a_discriminator_is_counted_once() {
    unpack recordings/line
    entry=$(at line tree_size)
    printf '[tree_size]\n0\n1\n%s->%s:7\n' "$(at line tree_size call 2)" "$entry" >in
    printf '[tree_size:4.1 @ tree_size]\n1\n%s-%s:7\n0\n' "$entry" "$entry" >>in
    symbolized line "${EVERY_CONTEXT[@]}"
    got_is '[tree_size:4.1 @ tree_size]:7:7' ' 2: 7' '[tree_size]:0:0' ' 4.1: 7 tree_size:7'
    symbolized line "${EVERY_CONTEXT[@]}" --match-llvm
    got_is '[tree_size]:7:0' ' 4.1: 14 tree_size:14' '[tree_size:4.1 @ tree_size]:7:0' ' 2: 7' \
        '[tree_size:4.2 @ tree_size]:0:7'
}

# The jump that closes the loop of triangle has the discriminator 3, which LLVM unpacks to 0.
test_a_discriminator_of_gcc_keeps_its_count() {
    unpack recordings/gcc-line
    jump=$(at gcc-line triangle jn)
    printf '1\n%s-%s:7\n0\n' "$jump" "$jump" >in
    symbolized gcc-line
    has got '^ 3\.3: 7$'
    has got '^ 3: 0$'
    symbolized gcc-line --match-llvm
    has got '^ 3: 7$'
    lacks got '^ 3\.3:'
}

# checksum_some jumps to checksum 7 times, which then runs as if start had called it.
test_a_tail_call_is_counted_once() {
    unpack recordings/line
    entry=$(at line checksum)
    printf '[start:4 @ checksum_some]\n0\n1\n%s->%s:7\n' "$(at line checksum_some jmp)" "$entry" >in
    printf '[start:4 @ checksum]\n1\n%s-%s:7\n0\n' "$entry" "$entry" >>in
    symbolized line "${EVERY_CONTEXT[@]}"
    has got '^\[start:4 @ checksum\]:7:7$'
    [ "$(grep -c 'checksum:7' got)" = 1 ]
    symbolized line "${EVERY_CONTEXT[@]}" --match-llvm
    has got '^\[start:4 @ checksum\]:7:0$'
    has got '^\[start:4 @ checksum_some:2 @ checksum\]:0:7$'
    [ "$(grep -c 'checksum:7' got)" = 2 ]
}

# With one caller kept, the body of the callee lies under a context that has lost main.
test_a_call_at_the_depth_limit_is_counted_once() {
    unpack recordings/line
    entry=$(at line tree_size)
    printf '[main:4 @ tree_size]\n0\n1\n%s->%s:7\n' "$(at line tree_size call)" "$entry" >in
    printf '[tree_size:4 @ tree_size]\n1\n%s-%s:7\n0\n' "$entry" "$entry" >>in
    symbolized line "${EVERY_CONTEXT[@]}" --csprof-max-context-depth=1
    has got '^\[tree_size:4 @ tree_size\]:7:7$'
    [ "$(grep -c 'tree_size:7' got)" = 1 ]
    symbolized line "${EVERY_CONTEXT[@]}" --csprof-max-context-depth=1 --match-llvm
    [ "$(grep -c 'tree_size:7' got)" = 2 ]
}

test_the_frame_of_a_tail_call_is_restored_with_lines() {
    unpack recordings/line recordings/line.cs.perfscript
    profconv line.cs.perfscript got.txt --binary line "${EVERY_CONTEXT[@]}"
    has got.txt 'one_round:[0-9.]+ @ checksum_some:2 @ checksum\]'
    lacks got.txt 'one_round:[0-9.]+ @ checksum\]'
}

test_a_coroutine_is_counted_under_its_own_name() {
    needs clang++-22
    cat >count.cpp <<'END'
#include <coroutine>
struct task {
    struct promise_type {
        task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void unhandled_exception() {}
    };
    std::coroutine_handle<promise_type> handle;
};
volatile int steps;
task count() { for (;;) { steps = 1; co_await std::suspend_always{}; } }
int main() { count().handle.resume(); }
END
    clang++-22 -std=c++20 -O0 -g -fdebug-info-for-profiling count.cpp -o count
    entry=$(nm count | awk '$3 == "_Z5countv.resume" { print $1 }')
    printf '1\n%s-%s:7\n0\n' "$entry" "$entry" >in
    symbolized count
    has got '^_Z5countv:[1-9]'
    lacks got resume:
    symbolized count --match-llvm
    has got '^_Z5countv.resume:[1-9]'
    printf '[_Z5countv.resume]\n1\n%s-%s:7\n0\n' "$entry" "$entry" >in
    symbolized count "${EVERY_CONTEXT[@]}"
    has got '^\[_Z5countv\]:7:'
}

test_the_frame_of_a_tail_call_is_restored() {
    unpack recordings/probe recordings/probe.cs.perfscript
    profconv probe.cs.perfscript got.txt --binary probe "${EVERY_CONTEXT[@]}"
    has got.txt '@ checksum_some:[0-9]+ @ checksum\]'
    lacks got.txt 'one_round:[0-9]+ @ checksum\]'
    profconv probe.cs.perfscript got.txt --binary probe "${EVERY_CONTEXT[@]}" --infer-missing-frames=0
    has got.txt 'one_round:[0-9]+ @ checksum\]'
}

# u64 HEX: its bytes, the lowest first.
u64() {
    for byte in {0..7}; do printf "\\x$(printf %02x $((0x$1 >> 8 * byte & 255)))"; done
}

# probe_record FUNCTION INDEX:TYPE:ADDRESS...: without inlinees, and with absolute addresses.
probe_record() {
    printf "$(printf %s "$1" | md5sum | cut -c-16 | sed 's/../\\x&/g')\\x0$(($# - 1))\\x00"
    for probe in "${@:2}"; do
        IFS=: read -r index type address <<<"$probe"
        printf "\\x0$index\\x0$type"
        u64 "$address"
    done
}

# Probe 3 of checksum_some lies in checksum, as if it had been outlined and reached by a jump.
test_tail_call_frames_follow_the_function_that_a_probe_lies_in() {
    needs objcopy
    unpack recordings/probe
    call=$(at probe main call) entry=$(at probe checksum_some)
    jump=$(at probe checksum_some jmp) outlined=$(at probe checksum)
    {
        probe_record main "2:2:$call"
        probe_record checksum_some "1:0:$entry" "2:2:$jump" "3:0:$outlined"
    } >probes
    objcopy --update-section .pseudo_probe=probes probe
    printf '%s\n' '[]' 0 1 "$call->$entry:5" \
        "[0x$call]" 2 "$entry-$jump:5" "$outlined-$outlined:4" 1 "$jump->$outlined:4" >in
    symbolized probe "${EVERY_CONTEXT[@]}"
    has got '^\[main:2 @ checksum_some\]:9:5$'
    has got '^\[main:2 @ checksum_some:2 @ checksum_some\]:4:0$'
}

test_a_context_is_cut_at_a_call_without_a_probe() {
    unpack recordings/probe
    call=$(at probe tree_size call) no_probe=$(at probe main ret)
    body="1\n$(at probe checksum_some)-$(at probe checksum_some jmp):5\n0\n"
    printf "[0x%s @ 0x%s]\n$body" "$call" "$no_probe" "$no_probe" "$call" >in
    symbolized probe "${EVERY_CONTEXT[@]}" --show-detailed-warning
    has got '^\[checksum_some\]:5:5$'
    has got '^\[tree_size:[0-9]+ @ checksum_some\]:5:5$'
    has stderr "missing probe for call instruction at 0x$no_probe"
    has stderr '50.00%\(1/2\) of profiled contexts are truncated'
}

test_counts_of_another_binary_are_refused() {
    unpack recordings/line recordings/fs recordings/line.unsym
    refuses 'line.unsym: [0-9]+% of the ranges do not match the instructions of fs' \
        profconv line.unsym out --binary fs
    refuses 'do not match .* choose --use-offset' profconv line.unsym out --binary line --use-offset=0
    profconv line.unsym out --binary fs --force 2>stderr
    has stderr 'warning: .*do not match'
}

test_contexts_of_the_other_form_are_refused() {
    unpack recordings/probe recordings/probe.cs.perfscript
    profconv probe.cs.perfscript probes.unsym --binary probe
    profconv probe.cs.perfscript lines.unsym --binary probe --use-dwarf-correlation
    refuses 'are source lines.*add --use-dwarf-correlation' profconv lines.unsym out --binary probe
    refuses 'need pseudo probes' profconv probes.unsym out --binary probe --use-dwarf-correlation
    profconv lines.unsym forced.txt --binary probe --force
    profconv lines.unsym flat.txt --binary probe --ignore-stack-samples
    diff forced.txt flat.txt
}

test_an_empty_profile_is_refused() {
    unpack recordings/line recordings/line.unsym
    printf '0\n0\n' >in
    refuses 'would be empty' profconv in out --binary line --fill-zero-for-all-funcs
    printf '1\n%s-%s:9\n0\n' "$(at line _start)" "$(at line _start call)" >in
    refuses 'would be empty.*debug information' profconv in out --binary line --use-offset=0
    needs objcopy
    objcopy -g -R .note.gnu.build-id line
    refuses 'no debug information.*--debug-binary' profconv line.unsym out --binary line
}

test_damaged_probe_sections_are_refused() {
    needs objcopy
    unpack recordings/probe recordings/probe.unsym
    for section in .pseudo_probe .pseudo_probe_desc; do
        objcopy --dump-section "$section=whole" probe
        head -c -1 whole >cut
        objcopy --update-section "$section=cut" probe damaged
        refuses 'damaged: offset 0x.*truncated' profconv probe.unsym out --binary damaged
    done
    printf '12345678checksum\001f' >other
    objcopy --update-section .pseudo_probe_desc=other probe damaged
    refuses 'lacks the function with GUID' profconv probe.unsym out --binary damaged
    printf '12345678\000\001\001%.0s' $(seq 5000) >endless
    objcopy --update-section .pseudo_probe=endless probe damaged
    refuses 'deeper than 4096' profconv probe.unsym out --binary damaged
}

# Before release 16, a record began with an absolute address.
test_probes_of_an_old_compiler_agree_with_llvm() {
    needs clang-14 llvm-profgen-22
    clang-14 -O2 -g -no-pie -fpseudo-probe-for-profiling "$FIXTURES/recordings/shapes.c" -o old
    printf '1\n%s-%s:5\n0\n' "$(at old one_round)" "$(at old one_round call)" >in
    symbolized old --fill-zero-for-all-funcs
    has got '^one_round:[0-9]+:5$'
    llvm-profgen-22 --binary old --unsymbolized-profile in --use-offset=0 --format=text \
        --fill-zero-for-all-funcs -o expected
    diff expected got
}

test_names_are_recovered_from_the_binary() {
    for name in line probe; do
        unpack "recordings/$name" "recordings/$name.txt"
        profconv "$name.txt" md5.prof --use-md5
        profconv md5.prof named.txt --binary "$name"
        diff "$name.txt" named.txt
    done
}

test_names_are_recovered_in_contextual_profiles() {
    unpack recordings/line
    # The GUID of main.
    printf 'Contexts:\n  - Guid: 15822663052811949562\n    TotalRootEntryCount: 1\n    Counters: [1]\n' >in.yaml
    profconv show in.yaml >bare
    lacks bare main
    profconv show in.yaml --binary line >named
    has named main
}

test_names_are_recovered_in_heap_profiles() {
    unpack memprof/pie.{memprofraw,debug}
    profconv pie.memprofraw heap.profdata --binary pie.debug --force
    profconv show heap.profdata >bare
    lacks bare main
    profconv show heap.profdata --binary pie.debug >named
    has named main
}

# load PID INSTRUCTION DATA
load() {
    printf '1 0x1 [0x60]: PERF_RECORD_SAMPLE(IP, 0x4002): %d/%d: 0x%x period: 233 addr: 0x%x\n' "$1" "$@"
}

# A position-independent program with two vtables, and two processes that load from them.
make_vtable_loads() {
    needs g++ nm readelf
    cat >pets.cpp <<'END'
struct Pet { virtual int legs() { return 4; } };
struct Bird : Pet { int legs() override { return 2; } };
extern "C" int count(Pet *pet) {
    return pet->legs() + 1;
}
int main() { Pet dog; Bird hen; return count(&dog) + count(&hen); }
END
    g++ -O1 -fno-inline -g -fPIE -pie -Wl,--build-id pets.cpp -o pets
    local count=$((0x$(at pets count call))) pet bird offset address
    pet=$((0x$(nm pets | awk '/_ZTV3Pet/ { print $1 }')))
    bird=$((0x$(nm pets | awk '/_ZTV4Bird/ { print $1 }')))
    read -r offset address < <(readelf -lW pets | awk '/LOAD.* RW / { print $2, $3 }')
    printf '1\n%x-%x:9\n0\n' "$count" "$count" >in
    for pid in 7 8; do
        local base=$((pid << 32))
        printf '1 0x1 [0x60]: PERF_RECORD_MMAP2 %d/%d: [0x%x(0x1000) @ 0x%x 08:01 7 0]: %s /gone/pets\n' \
            $pid $pid $((base + (count & ~4095))) $((count & ~4095)) r-xp \
            $pid $pid $((base + (address & ~4095))) $((offset & ~4095)) r--p
    done >loads
    for pid in 7 7 8; do load $pid $(((pid << 32) + count)) $(((pid << 32) + bird + 16)); done >>loads
    load 7 $(((7 << 32) + count)) $(((7 << 32) + pet + 16)) >>loads
    load 7 $(((7 << 32) + count)) $((0x7ffc0000)) >>loads
}

test_vtable_loads_are_counted_at_their_line() {
    make_vtable_loads
    symbolized pets --data-access-perftrace loads
    has got '^ 1: vtables _ZTV3Pet:1 _ZTV4Bird:3 $'
    symbolized pets --data-access-perftrace loads --pid 8
    has got '^ 1: vtables _ZTV4Bird:1 $'
    mv pets renamed
    sed -i "s/08:01 7 0/<$(readelf -n renamed | awk '/Build ID/ { print $3 }')>/" loads
    symbolized renamed --data-access-perftrace loads
    has got '^ 1: vtables _ZTV3Pet:1 _ZTV4Bird:3 $'
    mv renamed pets
    symbolized pets --data-access-perftrace loads --pid 9
    has stderr 'no sample loads from a vtable'
    echo 'PERF_RECORD_SAMPLE(IP, 0x4002): 7/7: 0x1' >>loads
    refuses 'loads:10: expected a sample' \
        profconv in out --binary pets --use-offset=0 --data-access-perftrace loads
}

test_vtable_loads_need_a_flat_line_profile() {
    unpack recordings/probe recordings/probe.unsym
    touch loads
    exits 2 'flat line profiles only' \
        profconv probe.unsym out --binary probe --data-access-perftrace loads
}

# compile_with PROFILE FLAG...: writes shapes.ll.
compile_with() {
    cp "$FIXTURES/recordings/shapes.c" .
    clang-22 -O2 -g -S -emit-llvm -Werror -fprofile-sample-use="$1" "${@:2}" shapes.c
}

# entry_count FUNCTION_REGEX
entry_count() {
    local node
    node=$(sed -nE "s/^define .*@$1\(.* !prof (![0-9]+) .*/\1/p" shapes.ll)
    sed -nE "s/^$node = .*\"function_entry_count\", i64 (-?[0-9]+).*/\1/p" shapes.ll
}

test_clang_takes_a_line_profile() {
    needs clang-22
    unpack recordings/line recordings/line.unsym
    profconv line.unsym line.prof --binary line
    compile_with line.prof -fdebug-info-for-profiling
    first_line=$(awk '/^square:/ { getline; print $2 }' "$FIXTURES/recordings/line.txt")
    [ "$(entry_count square)" = "$first_line" ]
    has shapes.ll '"branch_weights", i32 [0-9]{3}'
}

test_clang_takes_a_pre_inlined_probe_profile() {
    needs clang-22
    unpack recordings/probe recordings/probe.cs.perfscript
    profconv probe.cs.perfscript probe.prof --binary probe
    profconv probe.prof probe.txt
    has probe.txt 'Attributes: 3'
    compile_with probe.prof -fpseudo-probe-for-profiling
    calls=$(awk -F: '/^_ZL7compare/ { print $3 }' probe.txt)
    [ "$calls" -gt 100 ]
    [ "$(entry_count '_ZL7compare[^(]*')" = "$calls" ]
    has shapes.ll '"branch_weights", i32 [0-9]{3}'
}
