# Cluster files and symbol orders, with the compilers and linkers that read them.
source "$ROOT/tests/support/layouts.sh"

MAP=-fbasic-block-address-map

# build COMPILER FLAG...: tolls, for which the linker has no complaint.
build() {
    needs "$1" ld.lld-22
    [ -e tolls.c ] || unpack layout/tolls.c layout/fees.c
    "$1" -O2 -ffunction-sections -fuse-ld=lld "--ld-path=$(command -v ld.lld-22)" -Wl,--fatal-warnings \
        ./tolls.c fees.c -o tolls "${@:2}"
}

# lay_out INPUT OPTION...: writes `clusters` and `order` for tolls.
lay_out() {
    profconv "$@" clusters --binary=tolls --format=propeller --propeller_symorder=order 2>messages ||
        fail "$(cat messages)"
}

# rebuild COMPILER FLAG...: with the layout. The program must still be right.
rebuild() {
    build "$@" -fbasic-block-sections=list=clusters -Wl,--symbol-ordering-file=order
    [ "$(${EMULATOR:-} ./tolls 100)" = 3850 ]
    is_linked_in_order tolls order
}

# The call that the source wrongly says is likely has left the hot code.
appeal_is_cold() {
    llvm-objdump-22 -d --disassemble-symbols=road_fee.cold tolls >cold
    has cold '(call|bl).*<appeal>'
    lacks order '^appeal'
}

test_files_of_the_fixture() {
    unpack layout/tolls layout/tolls.unsym
    profconv tolls.unsym clusters.txt --binary=tolls --format=propeller
    paste -sd'|' clusters.txt >line
    has line '^v1\|'
    has line '\|f road_fee bridge_fee\|c0 2 4 5 1(\||$)'
    has line '\|m tolls.c\|f rounded\|c0 2(\||$)'
    has line '\|m fees.c\|f rounded\|c0 3 '
    profconv tolls.unsym order.txt --binary=tolls --format=symbol-order
    [ "$(head -n 4 order.txt | sort | xargs)" = 'ferry_fee main road_fee rounded' ]
    [ "$(tail -n +5 order.txt | sort | xargs)" = 'main.cold road_fee.cold rounded.cold' ]
}

test_version_0_leaves_namesakes_whole_in_both_files() {
    unpack layout/tolls layout/tolls.unsym
    lay_out tolls.unsym --for-llvm=17
    has messages 'cannot name them alone: 2; build with -funique-internal-linkage-names'
    paste -sd'|' clusters >line
    has line '!road_fee/bridge_fee\|!!0 2 4 5 1(\||$)'
    lacks clusters 'rounded|^v1'
    has order '^rounded$'
    lacks order rounded.cold
}

test_clang_22_and_19_take_the_layout() {
    needs llvm-readobj-22 llvm-objdump-22
    for clang in clang-22 clang-19; do
        build $clang -g $MAP
        record_branches perf.data ./tolls
        lay_out perf.data
        lacks messages warning
        rebuild $clang -g $MAP
        has_clusters tolls clusters
        appeal_is_cold
    done
}

test_clang_16_and_14_get_the_version_that_they_read() {
    needs llvm-objdump-22
    for clang in clang-16 clang-14; do
        build $clang -funique-internal-linkage-names -fbasic-block-sections=labels
        record_branches perf.data ./tolls
        lay_out perf.data
        has clusters '^!!0'
        # Without debug information, nothing tells road_fee from its alias.
        lacks order '(road|bridge)_fee.cold'
        rebuild $clang -funique-internal-linkage-names
        appeal_is_cold
    done
}

test_a_program_that_was_laid_out_before_gets_the_same_clusters() {
    build clang-22 -g $MAP
    record_branches perf.data ./tolls
    lay_out perf.data
    grep -A1 '^f road_fee' clusters >before
    printf '%s\n' v1 'f road_fee' 'c0 3' 'c5 1' >split
    build clang-22 -g $MAP -fbasic-block-sections=list=split
    symbols_of tolls >symbols
    has symbols '^road_fee.__part.1$'
    record_branches perf.data ./tolls
    lay_out perf.data
    grep -A1 '^f road_fee' clusters | diff before -
    lacks order __part
}

test_link_time_optimization_takes_the_layout() {
    needs llvm-readobj-22
    local flags=(-g -flto=thin -funique-internal-linkage-names -Wl,--lto-basic-block-address-map)
    build clang-22 "${flags[@]}"
    record_branches perf.data ./tolls
    lay_out perf.data
    build clang-22 "${flags[@]}" -Wl,--lto-basic-block-sections=clusters \
        -Wl,--symbol-ordering-file=order,--no-warn-symbol-ordering
    has_clusters tolls clusters
    is_linked_in_order tolls order
}

test_timer_samples_give_a_layout() {
    needs perf llvm-readobj-22
    build clang-22 -g $MAP
    perf record -q -N -e cpu-clock:u -F 5000 -o perf.data ./tolls 30000000 >/dev/null || skip "perf may not record here"
    lay_out perf.data
    has messages estimates
    rebuild clang-22 -g $MAP
    has_clusters tolls clusters
    grep -A1 '^f road_fee' clusters >road
    has road '^c0 .*2 4 5'
}

test_aarch64_with_branches_and_with_timer_samples() {
    needs qemu-aarch64 aarch64-linux-gnu-gcc python3 llvm-readobj-22 llvm-objdump-22
    local EMULATOR=qemu-aarch64 flags=(--target=aarch64-linux-gnu -static -g -funique-internal-linkage-names "$MAP")
    build clang-22 "${flags[@]}"
    cp tolls recorded
    # The name of the variable depends on qemu's release.
    QEMU_SINGLESTEP=1 QEMU_ONE_INSN_PER_TB=1 qemu-aarch64 -d exec,nochain -D steps ./tolls 1000 >/dev/null
    python3 - "$(nm tolls | awk '$3 == "main" { print $1 }')" <<'END'
import re, sys
steps = [int(pc, 16) for pc in re.findall(r"\[\w+/(\w+)/", open("steps").read())]
steps = steps[steps.index(int(sys.argv[1], 16)) :][:30000]
jumps = [f"{a:#x}/{b:#x}/P/-/-/0" for a, b in zip(steps, steps[1:]) if b != a + 4]
windows = [jumps[i : i + 16][::-1] for i in range(0, len(jumps) - 16, 7)]
open("branches", "w").writelines(f" {w[0].split('/')[1][2:]} {' '.join(w)}\n" for w in windows)
open("timer", "w").writelines(f"{pc:18x}\n" for pc in steps[::7])
END
    for trace in branches timer; do
        cp recorded tolls
        lay_out $trace --from=perfscript
        rebuild clang-22 "${flags[@]}"
        has_clusters tolls clusters
        appeal_is_cold
    done
}

test_a_call_that_may_throw_keeps_its_fall_through() {
    needs clang++-22 ld.lld-22 llvm-readobj-22
    cat >tolls.cpp <<'END'
volatile int step;
[[gnu::noinline]] void work() { if (++step < 0) throw 1; }
extern "C" [[gnu::noinline]] int guarded() { try { work(); work(); while (++step % 8) {} } catch (int) { return 1; } return 0; }
int main(int argc, char **) { for (long i = argc > 1 ? 9 : 20000000; i; i--) if (guarded()) return 1; }
END
    local command=(clang++-22 -O2 -ffunction-sections "$MAP" -fuse-ld=lld "-Wl,--fatal-warnings" tolls.cpp -o tolls)
    "${command[@]}"
    record_branches perf.data ./tolls
    lay_out perf.data
    # Block 1 lies between the calls. Taken for a block without edges, it would follow the loop.
    grep -A1 '^f guarded' clusters >guarded
    has guarded '^c0 1 '
    "${command[@]}" -fbasic-block-sections=list=clusters -Wl,--symbol-ordering-file=order
    ./tolls briefly
    has_clusters tolls clusters
}

test_namesakes_need_debug_information_wherever_it_lies() {
    for flags in -g0 '-g -gsplit-dwarf'; do
        build clang-22 $flags $MAP
        record_branches perf.data ./tolls
        if [ "$flags" != -g0 ]; then
            lay_out perf.data
            has clusters '^m tolls.c$'
            rm ./*.dwo
        fi
        lay_out perf.data
        has messages 'cannot name them alone: 2'
        lacks clusters rounded
        has clusters road_fee
    done
}

test_a_stripped_binary_needs_its_debug_file() {
    unpack layout/tolls layout/tolls.unsym
    lay_out tolls.unsym
    mv clusters expected
    objcopy --only-keep-debug tolls symbols
    objcopy --strip-all -R .llvm_bb_addr_map tolls
    refuses 'has no symbols.*before .strip' profconv tolls.unsym out --binary=tolls --format=symbol-order
    lay_out tolls.unsym --debug-binary=symbols
    diff expected clusters
    objcopy --add-gnu-debuglink=symbols tolls
    lay_out tolls.unsym
    diff expected clusters
}

test_a_binary_without_a_map_gets_only_an_order() {
    unpack recordings/gcc-line recordings/gcc-line.data
    refuses "gcc-line: has no block address map; .*$MAP" \
        profconv gcc-line.data out --binary=gcc-line --format=propeller --propeller_symorder=order
    [ ! -e order ]
    objcopy --strip-debug gcc-line
    profconv gcc-line.data order --binary=gcc-line --format=symbol-order 2>messages
    lacks messages warning
    has order '^tree_size$'
    lacks order 'complain|qsort'
    grep -A1 -B1 -x count_even order >neighbours
    has neighbours count_odd
}

test_a_map_from_the_future_is_refused_only_for_clusters() {
    unpack layout/tolls layout/tolls.unsym
    offset=$(objdump -h tolls | awk '$2 == ".llvm_bb_addr_map" { print $6 }')
    printf '\011' | dd of=tolls bs=1 seek=$((16#$offset)) conv=notrunc status=none
    refuses 'tolls: offset .*block address map: its version is 9' profconv tolls.unsym out --binary=tolls --format=propeller
    profconv tolls.unsym order --binary=tolls --format=symbol-order 2>messages
    has messages 'only whole functions are ordered'
    has order '^road_fee$'
    lacks order cold
}

test_code_that_ran_must_have_the_map() {
    needs clang-22
    unpack layout/tolls.c layout/fees.c
    echo 'int unused(int x) { return x ? 7 : x + 1; }' >unused.c
    clang-22 -O2 -c $MAP unused.c
    build clang-22 unused.o
    record_branches perf.data ./tolls
    refuses "no code that ran has a block address map; .*$MAP" profconv perf.data out --format=propeller
}

test_counts_of_another_binary_are_refused() {
    unpack layout/tolls recordings/probe.unsym
    refuses 'do not match the instructions' profconv probe.unsym out --binary=tolls --format=symbol-order
}

test_the_order_is_the_same_at_any_thread_count_and_from_any_trace() {
    unpack recordings/probe recordings/probe.data recordings/probe.cs.perfscript
    profconv probe.data expected --binary=probe --format=symbol-order -j 1
    for input in probe.data probe.cs.perfscript; do
        profconv $input order --binary=probe --format=symbol-order -j 5
        diff expected order
    done
}

test_create_llvm_profs_propeller_command_line_works() {
    unpack layout/tolls layout/tolls.unsym
    ln -s "$PROFCONV" create_llvm_prof
    ./create_llvm_prof --binary=tolls --profile=tolls.unsym --format=propeller --propeller_output_module_name \
        --profiled_binary_name=tolls --out=cc_profile.txt --propeller_symorder=ld_profile.txt
    profconv tolls.unsym - --binary=tolls --format=propeller | diff cc_profile.txt -
    profconv tolls.unsym - --binary=tolls --format=symbol-order | diff ld_profile.txt -
    local command=(profconv tolls.unsym out --binary=tolls)
    exits 2 'needs --format=propeller' "${command[@]}" --propeller_symorder=order
    exits 2 'give each its own file' "${command[@]}" --format=propeller --propeller_symorder=out
    if "${command[@]}" --format=propeller --propeller_symorder=tolls; then fail "it replaced the binary"; fi
    cmp tolls "$FIXTURES/layout/tolls"
    [ ! -e out ]
}
