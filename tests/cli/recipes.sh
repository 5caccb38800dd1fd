# The commands of docs/recipes.md, each followed until the profile shows in the second build.
source "$ROOT/tests/support/pages.sh"

rust_package() {
    needs cargo
    cargo --version >/dev/null 2>&1 || skip "cargo has no toolchain"
    cp -r "$FIXTURES"/recipes/rust/. .
    export RUSTC_WRAPPER=$PWD/keep-ir
}

test_rust_with_samples() {
    needs perf
    rust_package
    perf record -e cpu-clock:u -o probe.data true >/dev/null 2>&1 || skip "perf may not record here"
    follow recipes.md 'Rust with samples'
    # Only a function that was found in the profile has a count above zero.
    has app.ll '"function_entry_count", i64 [1-9]'
}

test_rust_with_counters() {
    rust_package
    follow recipes.md 'Rust with counters'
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
    printed recipes.md 'The Linux kernel' 2 >flags

    follow recipes.md 'The Linux kernel' 1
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
    follow recipes.md 'The Linux kernel' 3
    cmp kernel.afdo first.afdo
}

test_cold_allocations_with_memprof() {
    known_as clang++ clang++-22
    needs ld.lld-22
    cp "$FIXTURES/recipes/cold_table.cpp" app.cpp
    follow recipes.md 'Cold allocations with MemProf'
    lacks log 'warning|bytes are cold'
    ./app >hints
    diff hints <(echo '1048576 bytes are cold')
}
