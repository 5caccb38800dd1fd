# Runs what a page of docs/ prints, so that the page cannot go out of date. Test scripts source it.

# printed PAGE HEADING [N]: the indented blocks from that heading to the next, or the Nth of them.
printed() {
    awk -v heading="$2" -v wanted="${3:-0}" '
        /^#+ / { sub(/^#+ /, ""); inside = $0 == heading }
        !inside || /^$/ { next }
        !/^    / { in_block = 0; next }
        !in_block { in_block = 1; block++ }
        !wanted || block == wanted { print substr($0, 5); found = 1 }
        END { if (!found) print FILENAME " has no such block under " heading >"/dev/stderr"; exit !found }
    ' "$ROOT/docs/$1"
}

# follow PAGE HEADING [N]: runs those blocks here in one shell, and leaves their output in `log`.
follow() {
    local commands
    commands=$(printed "$@")
    bash -euo pipefail -c "$commands" >log 2>&1 || fail "$1, $2:" $'\n'"$(tail -n 40 log)"
}

# known_as NAME PROGRAM: a page's NAME, such as clang, runs PROGRAM. Without it the test is skipped.
known_as() {
    needs "$2"
    ln -s "$(command -v "$2")" "$folder/bin/$1"
}
