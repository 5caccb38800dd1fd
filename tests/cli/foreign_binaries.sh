# Binaries that are not linked ELF files: kernel modules, and programs for Windows.

MODULE=0xffffffffc0123000

# build_module COMPILER FLAG...
build_module() {
    needs "$1" ld.lld-22 llvm-objdump-22
    "$@" -O2 -g -c "$FIXTURES/binary/driver.c" -o driver.o
    ld.lld-22 -r ${LINK_FLAG:-} driver.o -o my-driver.ko
}

# instruction FILE FUNCTION REGEX: the address of the first match, or of the one after it with NEXT=1
instruction() {
    llvm-objdump-22 -d --no-show-raw-insn --disassemble-symbols="$2" "$1" | grep -E '^ *[0-9a-f]+:' |
        grep -m1 -A"${NEXT:-0}" -E "$3" | sed -nE '$s/^ *([0-9a-f]+):.*/0x\1/p'
}

# calls FILE OFTEN_BIAS RARE_BIAS CALLER: ten samples in which `often` is entered, calls `rare`,
# returns, and is entered again
calls() {
    local often call back rare return end
    often=$(($(instruction "$1" often .) + $2))
    call=$(($(instruction "$1" often 'call|\sbl\s') + $2))
    back=$(($(NEXT=1 instruction "$1" often 'call|\sbl\s') + $2))
    end=$(($(instruction "$1" often ret) + $2))
    rare=$(($(instruction "$1" rare .) + $3))
    return=$(($(instruction "$1" rare ret) + $3))
    for _ in {1..10}; do
        printf ' %x' $often
        printf ' %#x/%#x/P/-/-/0 ' $4 $often $end $4 $return $back $call $rare $4 $often
        echo
    done
}

# record_module PATH. `often` is shorter than the 64 bytes to which the next section is aligned.
record_module() {
    echo "PERF_RECORD_MMAP -1/0: [0xffffffff81000000(0x1000000) @ 0xffffffff81000000]: x [kernel.kallsyms]_text"
    echo "PERF_RECORD_MMAP -1/0: [$MODULE(0x4000) @ 0]: x $1"
    calls my-driver.ko $MODULE $((MODULE + 64)) 0xffffffff81000100
}

has_the_calls() {
    has "$1" '^often:[0-9]+:20$'
    has "$1" '^ 2: 10 rare:10$'
    has "$1" '^rare:[0-9]+:10$'
    has "$1" '^ 2: twice:[1-9]'
    lacks "$1" start
}

profile_module() {
    record_module /lib/modules/6.12.0/my-driver.ko >in
    profconv in out.txt --binary my-driver.ko
    has_the_calls out.txt
    profconv --binary my-driver.ko --show-disassembly-only --disassemble-functions=often >listing
    has listing '(call|bl).*100040'
}

test_kernel_modules() {
    for flags in --target={x86_64,aarch64}-linux{,\ -gdwarf-4}; do
        build_module clang-22 $flags
        profile_module
    done
    LINK_FLAG=--compress-debug-sections=zlib build_module x86_64-linux-gnu-gcc
    profile_module
}

test_kernel_module_by_its_other_names() {
    build_module clang-22 --target=x86_64-linux
    for name in '[my_driver]' /lib/modules/my-driver.ko.xz; do
        record_module "$name" >in
        profconv in out.txt --kernel --binary my-driver.ko
        has_the_calls out.txt
    done
    gzip -k my-driver.ko
    refuses 'a compressed kernel module; decompress it' profconv in out --binary my-driver.ko.gz
    record_module '[my_driver2]' >in
    refuses 'my-driver.ko' profconv in out --binary my-driver.ko
}

test_kernel_module_with_a_debug_file() {
    needs x86_64-linux-gnu-objcopy
    build_module clang-22 --target=x86_64-linux
    x86_64-linux-gnu-objcopy --only-keep-debug my-driver.ko driver.debug
    x86_64-linux-gnu-objcopy --strip-debug --add-gnu-debuglink=driver.debug my-driver.ko
    profile_module
}

test_kernel_module_with_probes() {
    build_module clang-22 --target=x86_64-linux -fpseudo-probe-for-profiling
    record_module "$PWD/my-driver.ko" >in
    profconv in out.txt
    has out.txt '^ 2: 10 rare:10$'
    has out.txt '^ 2: [^ ]*twice[^ ]*:10$'
    has out.txt 'CFGChecksum'
    # Unlike lld, GNU ld leaves each descriptor in a section group.
    needs x86_64-linux-gnu-ld
    x86_64-linux-gnu-ld -r driver.o -o my-driver.ko
    record_module "$PWD/my-driver.ko" >in
    profconv in again.txt
    cmp out.txt again.txt
}

test_kernel_module_whose_call_was_patched_away() {
    build_module x86_64-linux-gnu-gcc -pg -mfentry -mrecord-mcount -fno-pic
    local rare=$((MODULE + 64)) return
    return=$(($(instruction my-driver.ko rare ret) + rare))
    record_module my-driver.ko | sed -n 1,2p >in
    printf ' %x %#x/0x5000/P/-/-/0  0x5000/%#x/P/-/-/0\n' $return $return $rare >>in
    profconv in out.unsym --binary my-driver.ko
    has out.unsym "^ *40-$(printf %x $((return - MODULE))):1$"
}

test_kernel_module_whose_layout_only_the_kernel_knows() {
    build_module clang-22 --target=aarch64-linux
    echo 'SECTIONS { .plt 0 : { BYTE(0) } }' >script
    ld.lld-22 -r -T script driver.o -o my-driver.ko
    refuses 'only the kernel knows' profconv --binary my-driver.ko --show-disassembly-only
}

# record_program TARGET FLAG...
record_program() {
    needs clang-22 lld-link-22 llvm-objdump-22
    clang-22 --target="$1" "${@:2}" -O2 -gdwarf -c "$FIXTURES/binary/driver.c" -o driver.obj
    lld-link-22 -entry:start -subsystem:console -debug:dwarf driver.obj -out:driver.exe
    local base=0x7ff70a1b0000
    echo "PERF_RECORD_MMAP2 5752/0: [$base(0x9000) @ 0x1000 00:00 0 0]: r-xp c:\\Users\\me\\driver.exe" >in
    calls driver.exe $((base - 0x140000000)) $((base - 0x140000000)) 0x7ffe00001000 >>in
}

test_windows_programs() {
    for target in x86_64-windows-{msvc,gnu} aarch64-windows-msvc; do
        record_program $target
        profconv in out.txt --binary driver.exe
        has_the_calls out.txt
    done
    sed 's/driver.exe/DRIVER.EXE/; s/$/\r/' in >as-saved
    profconv as-saved same.txt --binary driver.exe
    cmp out.txt same.txt
    profconv in found.txt
    cmp out.txt found.txt
    refuses 'driver.obj: an object file' profconv in out --binary driver.obj
    refuses 'a 32-bit COFF file' profconv in out --binary "$FIXTURES/objects/i386.exe"
    refuses 'a Mach-O file' profconv in out --binary "$FIXTURES/objects/x86_64.macho"
}

test_windows_programs_agree_with_llvm() {
    needs llvm-profgen-22
    for flag in -fdebug-info-for-profiling -fpseudo-probe-for-profiling; do
        record_program x86_64-windows-msvc $flag
        for option in --format=text --skip-symbolization; do
            profconv --perfscript in --binary driver.exe $option -o ours
            llvm-profgen-22 --perfscript in --binary driver.exe $option -o theirs
            has ours ':10$'
            diff theirs ours
        done
    done
}
