# Binaries in the forms that compilers, linkers and packagers give them.

# build NAME COMPILER FLAG...
build() {
    needs "$2"
    "${@:2}" -O2 -g "$FIXTURES"/binary/{orders,stock}.cpp -o "$1"
}

# Each instruction's address and frames, from a listing of either tool.
frames_of() {
    sed -nE '/<unknown>/d; s/^ *([0-9a-f]+):\t.*  ([^ ]+:[0-9.]+( @ .*)?)$/\1 \2/p; t; s/^ *([0-9a-f]+):\t.*/\1/p'
}

# frames BINARY OPTION...
frames() {
    profconv --binary "$@" --show-disassembly-only --show-source-locations | frames_of
}

# The line offsets in orders.cpp of a call that is inlined twice over.
has_inlined_call() {
    has "$1" 'twice[^ ]*:2 @ [^ ]*tax[^ ]*:3 @ main:12'
}

# Counts that call every function once from main.
call_everything() {
    local main
    main=$(nm "$1" | awk '$3 == "main" { print $1 }')
    nm "$1" | awk -v main="$main" '$2 ~ /^[tTW]$/ && !seen[$1]++ { to[n++] = $1 }
        END { print n; for (i = 0; i < n; i++) print to[i] "-" to[i] ":1"
              print n; for (i = 0; i < n; i++) print main "->" to[i] ":1" }'
}

# profile TOOL BINARY OPTION...
profile() {
    call_everything "$2" >counts
    "$1" --binary "${@:2}" --unsymbolized-profile counts --use-offset=0 --format=text -o - 2>/dev/null
}

agrees_with_llvm() {
    frames "$1" >ours
    has_inlined_call ours
    needs llvm-profgen-22
    profile profconv "$1" --match-llvm --force >ours
    profile llvm-profgen-22 "$1" >theirs
    has ours '^main:'
    diff theirs ours
}

recorded() {
    unpack recordings/line recordings/line.data recordings/line.perfscript recordings/line.txt
}

# converts_as_recorded OPTION...
converts_as_recorded() {
    profconv line.data out --format=text --ignore-stack-samples "$@"
    cmp out line.txt
    rm out
}

strip_into() {
    needs objcopy
    objcopy --only-keep-debug line "$1"
    objcopy --strip-all "${@:2}" line
}

test_gcc_with_cold_parts_and_same_named_statics() {
    build program g++
    nm program >symbols
    has symbols 'main\.cold'
    agrees_with_llvm program
}

test_gcc_names_that_no_symbol_has_are_one_function() {
    needs g++
    for unit in first second; do
        cat >$unit.cpp <<END
extern "C" int puts(const char *);
namespace { struct Guard { __attribute__((noinline)) ~Guard() { puts("$unit"); } }; }
int $unit() { Guard guard; return []() __attribute__((noinline)) { return puts("in $unit") + 1; }(); }
END
    done
    echo 'int first(), second(); int main() { return first() + second(); }' >main.cpp
    g++ -O2 -g first.cpp second.cpp main.cpp -o program
    profile profconv program --match-llvm --force >ours
    has ours '^~Guard:[0-9]+:0$'
    needs llvm-profgen-22
    profile llvm-profgen-22 program | diff - ours
}

test_a_damaged_unit_matters_once_it_is_sampled() {
    needs objcopy
    build program g++
    frames program --disassemble-functions=main >expected
    objcopy --dump-section .debug_abbrev=abbreviations program
    truncate -s -40 abbreviations
    objcopy --update-section .debug_abbrev=abbreviations program
    frames program --disassemble-functions=main | cmp - expected
    exits 1 'program: damaged debug information' frames program
    frames program --force >ours
    has_inlined_call ours
}

test_debug_file_of_an_installed_library() {
    needs readelf ldd
    library=$(ldd "$(command -v ls)" | awk '$1 ~ /^libc\.so/ { print $3 }')
    id=$(readelf -n "$library" | awk '/Build ID/ { print $3 }')
    [ -e "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" ] || skip "libc6-dbg is not installed"
    frames "$library" --disassemble-functions=_int_malloc >ours
    has ours ' @ _int_malloc:[0-9]+'
}

test_gcc_with_lto() {
    build program g++ -flto
    agrees_with_llvm program
}

test_gcc_dwarf_3_in_a_shared_library() {
    build program g++ -gdwarf-3 -fPIC -shared
    agrees_with_llvm program
}

test_clang_with_64_bit_dwarf_and_block_sections() {
    needs ld.lld
    build program clang++-22 -gdwarf64 -fbasic-block-sections=all -fdebug-info-for-profiling -fuse-ld=lld
    agrees_with_llvm program
}

# The table of the units' addresses counts where it is whole, and the units' own ranges where not.
test_tables_of_addresses() {
    needs objcopy
    for width in -gdwarf32 -gdwarf64; do
        build program clang++-22 -gdwarf-aranges -ffunction-sections $width
        objcopy --dump-section .debug_aranges=whole --remove-section .debug_aranges program bare
        frames bare >expected
        has_inlined_call expected
        frames program | diff - expected

        head -c -24 whole >short
        objcopy --update-section .debug_aranges=short program cut
        frames cut | diff - expected

        # The first unit's second range, which follows that of its data, moved out of the code.
        cp whole moved
        printf '\xff' | dd of=moved bs=1 seek=$((${width#-gdwarf} / 2 + 20)) conv=notrunc status=none
        objcopy --update-section .debug_aranges=moved program misled
        frames misled >listed
        [ "$(grep -c : listed)" -lt "$(grep -c : expected)" ]
    done
}

test_rust() {
    needs rustc
    rustc -O -g "$FIXTURES/binary/tally.rs" -o program || skip "rustc has no toolchain"
    frames program >ours
    has ours 'weigh[^ ]*:1 @ [^ ]*total[^ ]*:3'
}

test_discarded_code_lends_no_lines() {
    build kept g++ -ffunction-sections
    build collected g++ -ffunction-sections -Wl,--gc-sections
    for binary in kept collected; do
        frames $binary --disassemble-functions=main,_Z7restocki | cut -d' ' -f2- >$binary.txt
    done
    has_inlined_call collected.txt
    cmp kept.txt collected.txt
}

test_a_call_from_another_file_has_no_caller() {
    build program clang++-22 -ffunction-sections -Wl,--gc-sections -no-pie
    main=$(nm program | awk '$3 == "main" { print $1 }')
    printf '1\n%s-%s:1\n1\n1->%s:5\n' "$main" "$main" "$main" >counts
    options=(--binary program --unsymbolized-profile counts --use-offset=0 --format=text)
    profconv "${options[@]}" -o ours
    has ours '^main:[0-9]+:5$'
    [ "$(grep -c '^[^ ]' ours)" = 1 ]
    profconv "${options[@]}" -o ours --match-llvm
    has ours ' main:5$'
    needs llvm-profgen-22
    llvm-profgen-22 "${options[@]}" -o theirs
    cmp ours theirs
}

test_symbols_in_debug_sections_shift_no_instruction() {
    needs objcopy
    unpack recordings/gcc-line
    frames gcc-line >expected
    inside=$((0x$(nm gcc-line | awk '$3 == "_init" { print $1 }') + 1))
    objcopy --add-symbol "unit=.debug_info:$inside" gcc-line
    frames gcc-line | cmp - expected
}

test_line_tables_alone_get_a_warning() {
    needs clang++-22
    clang++-22 -O2 -gline-tables-only "$FIXTURES"/binary/{orders,stock}.cpp -o bare
    frames bare 2>stderr >/dev/null
    has stderr 'build with -fdebug-info-for-profiling'
    clang++-22 -O2 -gline-tables-only -fdebug-info-for-profiling "$FIXTURES"/binary/{orders,stock}.cpp -o full
    frames full 2>stderr >ours
    lacks stderr .
    has_inlined_call ours
}

test_compressed_sections() {
    needs objcopy
    recorded
    for method in zlib zlib-gnu zstd; do
        objcopy --compress-debug-sections=$method line $method || skip "objcopy lacks $method"
        converts_as_recorded --binary $method
    done
}

test_many_strings_are_read_on_demand() {
    needs objcopy
    recorded
    objcopy --dump-section .debug_str=strings line
    head -c 2000000 /dev/zero >>strings
    objcopy --update-section .debug_str=strings line
    converts_as_recorded
}

test_many_strings_of_split_units_are_read_on_demand() {
    needs objcopy llvm-dwp-22
    build program clang++-22 -gsplit-dwarf
    frames program >expected
    has_inlined_call expected
    llvm-dwp-22 ./*.dwo -o package
    for file in ./*.dwo package; do
        objcopy --dump-section .debug_str.dwo=strings "$file" unused
        head -c 2000000 /dev/zero >>strings
        objcopy --update-section .debug_str.dwo=strings "$file"
    done
    frames program | cmp - expected
    rm ./*.dwo
    frames program --dwp package | cmp - expected
    objcopy --compress-debug-sections package
    frames program --dwp package | cmp - expected
}

test_debug_file_by_option() {
    recorded
    strip_into elsewhere.debug
    converts_as_recorded --debug-binary elsewhere.debug
    refuses 'holds no DWARF' profconv line.data out --debug-binary line
    exits 1 'a debug file, which holds no code' frames elsewhere.debug
}

test_debug_file_by_link() {
    recorded
    strip_into line.debug --add-gnu-debuglink=line.debug
    converts_as_recorded
    mkdir .debug links
    mv line.debug .debug
    ln -s ../line links/other
    converts_as_recorded --binary links/other
}

test_debug_link_without_build_id_is_checked_by_crc() {
    needs objcopy
    recorded
    objcopy -R .note.gnu.build-id line
    strip_into line.debug --add-gnu-debuglink=line.debug
    profconv line.perfscript - --binary line | cmp - line.txt
    echo changed >>line.debug
    refuses 'line.debug: its checksum' profconv line.perfscript out --binary line
}

test_debug_file_of_another_build() {
    recorded
    unpack recordings/fs
    strip_into line.debug --add-gnu-debuglink=line.debug
    refuses 'fs: its build ID is [0-9a-f]+, but .*line has' profconv line.data out --debug-binary fs
    cp fs line.debug
    refuses 'line.debug: its build ID' profconv line.data out
    objcopy -R .note.gnu.build-id fs
    refuses 'fs: it describes other code' profconv line.data out --debug-binary fs
}

test_files_by_build_id_in_the_cache_of_perf() {
    needs readelf
    recorded
    id=$(readelf -n line | awk '/Build ID/ { print $3 }')
    cached=.debug/.build-id/${id:0:2}/${id:2}
    mkdir -p "$cached"
    strip_into "$cached/debug"
    mv line "$cached/elf"
    converts_as_recorded
    cp "$FIXTURES/recordings/fs" line
    converts_as_recorded
    rm -r .debug
    refuses 'build ID' profconv line.data out
    rm line
    refuses '--binary' profconv line.data out
}

test_without_symbols() {
    needs objcopy
    recorded
    objcopy --strip-all --keep-section='.debug_*' line
    converts_as_recorded
}

test_dwz_supplements() {
    needs dwz
    build program g++
    frames program >expected
    for version in --no-import-optimize --dwarf-5; do
        cp program first
        cp program second
        dwz $version -m shared -M /nowhere/shared first second
        frames first | cmp - expected
        mv shared moved
        exits 1 'supplement /nowhere/shared, which is missing' frames first
        cp program shared
        exits 1 'supplement of the same build' frames first
        rm shared
    done
}

# split_agrees COMPILER PACKAGER FLAG...: .dwo files, and then a package, read as a whole build does.
split_agrees() {
    build whole "$1" "${@:3}"
    frames whole >expected
    has_inlined_call expected
    build program "$1" -gsplit-dwarf "${@:3}"
    frames program | cmp - expected
    needs "$2"
    "$2" ./*.dwo -o program.dwp
    rm ./*.dwo
    frames program | cmp - expected
    mv program.dwp package
    frames program --dwp package | cmp - expected
}

test_split_dwarf_4_from_gcc() {
    split_agrees g++ dwp -gdwarf-4
}

test_split_dwarf_5_from_gcc() {
    build whole g++
    build program g++ -gsplit-dwarf -fdebug-types-section
    frames program >ours
    has_inlined_call ours
    frames whole | cmp - ours
}

test_split_dwarf_4_from_clang() {
    split_agrees clang++-22 llvm-dwp-22 -gdwarf-4 -fsplit-dwarf-inlining -fdebug-types-section
}

test_split_dwarf_of_64_bits() {
    build whole clang++-22
    build program clang++-22 -gsplit-dwarf -gdwarf64
    frames program >ours
    has_inlined_call ours
    frames whole | cmp - ours
}

test_split_dwarf_5_from_clang() {
    split_agrees clang++-22 llvm-dwp-22 -fdebug-types-section
}

test_split_ranges_are_relative_to_a_unit_in_one_section() {
    needs clang-22
    for version in 4 5; do
        clang-22 -O2 -gdwarf-$version "$FIXTURES/recordings/shapes.c" -o whole
        clang-22 -O2 -gdwarf-$version -gsplit-dwarf "$FIXTURES/recordings/shapes.c" -o program
        frames whole >expected
        has expected ' @ '
        frames program | cmp - expected
    done
}

test_split_units_that_moved_or_are_missing_or_stale() {
    mkdir built moved
    (cd built && build program g++ -gsplit-dwarf)
    mv built/* moved
    frames moved/program >ours
    has_inlined_call ours
    cp moved/*stock.dwo moved/*orders.dwo
    exits 1 'orders.dwo is missing or from another build.*--dwp' frames moved/program
    rm moved/*orders.dwo
    exits 1 'orders.dwo is missing' frames moved/program
    has stderr 'not loaded for 1 modules'
    frames moved/program --force >ours
    has ours '_Z7restocki:2'
    exits 1 'not a DWARF package' frames moved/program --dwp moved/program
}

test_functions_come_from_symbols_where_probes_have_no_dwarf() {
    needs objcopy
    unpack recordings/probe recordings/probe.perfscript recordings/probe.txt
    objcopy --strip-debug probe
    profconv probe.perfscript - --binary probe 2>stderr | cmp - probe.txt
    has stderr 'recovered from symbol table'
}

test_folded_functions_with_probes() {
    needs clang-22 ld.lld llvm-profgen-22
    cat >twins.c <<'END'
int puts(const char *);
__attribute__((noinline)) int first(void) { return puts("twin") + 1; }
__attribute__((noinline)) int second(void) { return puts("twin") + 1; }
int main(void) { return first() + second(); }
END
    clang-22 -O2 -g -fpseudo-probe-for-profiling -ffunction-sections -fuse-ld=lld -Wl,--icf=all twins.c -o program
    profile profconv program --force >ours
    has ours '^(first|second):'
    profile llvm-profgen-22 program | diff - ours
}

# calls_from_main BINARY SYMBOL...: counts in which main's indirect call goes to each, 1, 2, ... times.
calls_from_main() {
    local call count=0 symbol
    call=$(profconv --binary "$1" --show-disassembly-only --disassemble-functions=main |
        awk '/call.*(%|\*)/ { sub(/:/, "", $1); print $1; exit }')
    printf '1\n%s-%s:1\n%d\n' "$call" "$call" $(($# - 1))
    for symbol in "${@:2}"; do
        echo "$call->$(nm "$1" | awk -v name="$symbol" '$3 ~ name { print $1 }'):$((++count))"
    done
}

test_functions_that_share_a_short_name_keep_their_own_calls() {
    needs clang++-22
    cat >steps.cpp <<'END'
volatile int sink;
static inline void add(int amount) { sink = sink + amount; }
template <int N> struct step { static void run() { add(N); } };
void (*volatile steps[])() = {step<1>::run, step<2>::run, step<3>::run};
int main(int count, char **) { steps[count](); return sink; }
END
    clang++-22 -O2 -gline-tables-only -fpseudo-probe-for-profiling steps.cpp -o program
    calls_from_main program stepILi2 stepILi3 >counts
    options=(--binary program --unsymbolized-profile counts --use-offset=0 --format=text)
    profconv "${options[@]}" -o ours
    has ours ' _ZN4stepILi3EE3runEv:2 _ZN4stepILi2EE3runEv:1$'
    profconv "${options[@]}" -o ours --match-llvm
    has ours ' _ZN4stepILi1EE3runEv:3$'
    needs llvm-profgen-22
    llvm-profgen-22 "${options[@]}" -o theirs
    cmp ours theirs
}

test_probes_of_outlined_code_count_for_its_origin() {
    needs clang-22
    cat >lookup.c <<'END'
volatile int sink;
__attribute__((noinline)) void record(int key) { sink = key; }
#define TEN(x) x x x x x x x x x x
int lookup(int key) {
    if (__builtin_expect(key > 0, 1))
        return key;
    for (int i = 0; i < sink; i++) { TEN(record(key + i);) }
    return 0;
}
int main(int count, char **words) { return lookup(count) + lookup(count - 1); }
END
    clang-22 -O2 -g -fpseudo-probe-for-profiling -mllvm -enable-partial-inlining \
        -mllvm -skip-partial-inlining-cost-analysis lookup.c -o program
    read -r start size < <(nm -S program | awk '$4 ~ /^lookup\./ { print $1, $2 }')
    printf '1\n%s-%x:7\n0\n' "$start" $((0x$start + 0x$size - 1)) >counts
    profconv --binary program --unsymbolized-profile counts --use-offset=0 --format=text -o ours --force
    has ours '^lookup:'
    [ "$(grep -c '^[^ ]' ours)" = 1 ]
    [ "$(grep -cE '^ [0-9]+: 7$' ours)" -gt 10 ] # the ten calls, and their blocks
    has ours 'CFGChecksum: [1-9]'
}

test_x86_boundaries_are_those_of_llvm() {
    needs clang-22 ld.lld llvm-profgen-22
    clang-22 --target=x86_64-linux-gnu -nostdlib -static -fuse-ld=lld "$FIXTURES/binary/x86_64.s" -o program
    frames program >ours 2>stderr
    has stderr 'Found 1 invalid instructions'
    llvm-profgen-22 --binary program --show-disassembly-only -o unused | frames_of | diff - ours
}

test_aarch64_listing() {
    needs clang-22 ld.lld
    clang-22 --target=aarch64-linux-gnu -nostdlib -static -fuse-ld=lld "$FIXTURES/binary/aarch64.s" -o program
    profconv --binary program --show-disassembly-only >listing
    has listing $'cbz\tx0'
    has listing '^<leaf>:$'
    has listing 'retaa|0xd65f0bff'
}

test_listing_of_chosen_functions() {
    unpack recordings/line
    profconv --binary line --show-disassembly-only --disassemble-functions=main,_start >listing
    grep '^<' listing | sort | paste -s >names
    has names $'^<_start>:\t<main>:$'
    has listing '^Disassembly of section \.text \[0x[0-9a-f]+, 0x[0-9a-f]+\]:$'
    has listing $'^ +[0-9a-f]+:\tret$'
    exits 1 'no code symbol is named mian' profconv --binary line --show-disassembly-only --disassemble-functions=mian
}

test_listing_with_probes_equals_that_of_llvm_but_for_the_assembly() {
    unpack recordings/probe
    options=(--binary probe --show-disassembly-only --show-source-locations --show-pseudo-probe)
    profconv "${options[@]}" >ours
    has ours $'^ \\[Probe\\]:\tFUNC: main Index: 1  Type: Block'
    needs llvm-profgen-22
    llvm-profgen-22 "${options[@]}" -o unused >theirs
    diff <(frames_of <theirs) <(frames_of <ours)
    diff <(grep -vE '^ *[0-9a-f]+:|^$' theirs) <(grep -vE '^ *[0-9a-f]+:|^$' ours)
}

# patched OFFSET BYTES: a copy of `line` named `other`.
patched() {
    cp line other
    printf "$2" | dd of=other bs=1 seek="$1" conv=notrunc status=none
}

test_files_that_cannot_serve() {
    recorded
    refuses 'line.txt: not an ELF file' profconv line.data out --binary line.txt
    mkfifo pipe
    refuses 'pipe: not a regular file' profconv line.data out --binary pipe
    refuses 'a 32-bit ELF file' profconv line.data out --binary "$FIXTURES/objects/i386.elf"
    refuses 'a big-endian ELF file' profconv line.data out --binary "$FIXTURES/objects/powerpc64.o"
    patched 18 '\363'
    refuses 'machine 243; only x86-64 and AArch64' profconv line.data out --binary other
    patched 16 '\1'
    refuses 'an object file' profconv line.data out --binary other
    head -c 9000 line >other
    refuses 'other: truncated' profconv line.data out --binary other
}
