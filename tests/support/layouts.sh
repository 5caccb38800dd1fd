# For tests that record a program, build it again with a layout, and look at the result.

needs_branch_records() {
    [ "$(uname -m)" = x86_64 ] || skip "branch records need x86-64"
}

# record_branches FILE PROGRAM...
record_branches() {
    needs_branch_records
    rm -f "$1"
    profconv record -q -F 2000 -o "$1" -- "${@:2}" >/dev/null
}

# symbols_of BINARY: its code symbols by address.
symbols_of() {
    nm -n "$1" | awk '$2 ~ /^[tTwW]$/ { print $3 }'
}

# is_linked_in_order BINARY ORDER: every listed symbol is there, each after those before it.
is_linked_in_order() {
    [ -s "$2" ] || fail "$2 is empty"
    # A sample may fall in the C runtime's start or end, whose functions the linker cannot part.
    grep -vxE '_start|_init|_fini|frame_dummy|(de)?register_tm_clones|__do_global_dtors_aux' "$2" >movable
    symbols_of "$1" | grep -xFf movable | uniq | diff movable -
}

# has_clusters BINARY CLUSTERS: by its own map, each function of a version 1 file begins with the
# listed blocks.
has_clusters() {
    llvm-readobj-22 --bb-addr-map "$1" |
        awk '$1 == "Name:" { printf "\n%s:", $2 } $1 == "ID:" { printf " %s", $2 } END { print "" }' >blocks
    has "$2" '^c'
    awk '/^f / { $1 = ""; names = substr($0, 2); gsub(/ /, "|", names) }
         /^c/ { print "^(" names "): " substr($0, 2) "( |$)" }' "$2" |
        while read -r pattern; do has blocks "$pattern"; done
}
