# The recipes of docs/optimizers.md, run as they are printed.
source "$ROOT/tests/support/pages.sh"
source "$ROOT/tests/support/layouts.sh"

# still_works PROGRAM: the recipe gave no warning, and PROGRAM prints what a plain build does.
still_works() {
    lacks log warning
    cc app.c -o plain
    [ "$("./$1" 1000)" = "$(./plain 1000)" ]
}

test_propeller() {
    needs llvm-readobj-22 ld.lld-22
    known_as clang clang-22
    recordable_app
    follow optimizers.md Propeller
    still_works app
    has_clusters app clusters.txt
    is_linked_in_order app order.txt
    has order.txt '^one_round\.cold$'
}

test_the_linker() {
    needs ld.lld
    recordable_app
    follow optimizers.md 'The linker'
    still_works app
    is_linked_in_order app order.txt
    has order.txt '^one_round$'
    lacks order.txt complain
}

test_a_faster_start() {
    needs ld.lld-22
    known_as clang clang-22
    cp "$FIXTURES/recordings/shapes.c" app.c
    follow optimizers.md 'A faster start'
    has app.order '^main$'
    [ "$(./app 1000)" ]
}

test_gcc() {
    needs gcc
    recordable_app
    follow optimizers.md GCC
    still_works app
    gcc -O2 -g -fauto-profile=app.afdo -fdump-ipa-afdo app.c -o app
    cat ./*.afdo | grep -aE '<bb [0-9]+> \[count: [1-9]' >counted
}

test_bolt() {
    known_as clang clang-22
    known_as llvm-bolt llvm-bolt-22
    recordable_app
    follow optimizers.md BOLT
    still_works app.bolt
    has log ' [1-9][0-9]* out of [0-9]+ functions .* have non-empty execution profile'
    lacks log stale
}
