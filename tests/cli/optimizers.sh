# The recipes of docs/optimizers.md, run as they are printed.
source "$ROOT/tests/support/pages.sh"
source "$ROOT/tests/support/layouts.sh"

# follow_recipe HEADING PROGRAM: afterwards PROGRAM prints what a plain build does.
follow_recipe() {
    needs_branch_records
    sed 's/: 1000;/: 2000000;/' "$FIXTURES/recordings/shapes.c" >app.c
    cc app.c -o plain
    follow optimizers.md "$1"
    lacks log warning
    [ "$("./$2" 1000)" = "$(./plain 1000)" ]
}

test_propeller() {
    needs llvm-readobj-22 ld.lld-22
    known_as clang clang-22
    follow_recipe Propeller app
    has_clusters app clusters.txt
    is_linked_in_order app order.txt
    has order.txt '^one_round\.cold$'
}

test_the_linker() {
    needs ld.lld
    follow_recipe 'The linker' app
    is_linked_in_order app order.txt
    has order.txt '^one_round$'
    lacks order.txt complain
}

test_gcc() {
    needs gcc
    follow_recipe GCC app
    gcc -O2 -g -fauto-profile=app.afdo -fdump-ipa-afdo app.c -o app
    cat ./*.afdo | grep -aE '<bb [0-9]+> \[count: [1-9]' >counted
}

test_bolt() {
    known_as clang clang-22
    known_as llvm-bolt llvm-bolt-22
    follow_recipe BOLT app.bolt
    has log ' [1-9][0-9]* out of [0-9]+ functions .* have non-empty execution profile'
    lacks log stale
}
