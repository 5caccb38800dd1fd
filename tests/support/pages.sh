# Runs what a page of docs/ prints, so that the page cannot go out of date. Test scripts source it.

# blocks FILE: each line of its indented blocks, after its heading and the number of its block there.
# Tabs divide the three. What a page only shows, and nobody runs, is fenced instead.
blocks() {
    awk '
        /^```/ { fenced = !fenced }
        fenced || /^$/ { next }
        /^#+ / { heading = $0; sub(/^#+ /, "", heading); block = 0 }
        !/^    / { in_block = 0; next }
        !in_block { in_block = 1; block++ }
        { print heading "\t" block "\t" substr($0, 5) }
    ' "$1"
}

# printed PAGE HEADING [N]: the indented blocks from that heading to the next, or the Nth of them.
# Spell the arguments out, here and for `follow`, since a test looks for a call for each block.
printed() {
    blocks "$ROOT/docs/$1" | awk -F '\t' -v page="$1" -v heading="$2" -v wanted="${3:-0}" '
        $1 == heading && (!wanted || $2 == wanted) { print $3; found = 1 }
        END { if (!found) print page " has no such block under " heading >"/dev/stderr"; exit !found }'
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

# recordable_app: an app.c that runs for about half a second.
recordable_app() {
    [ "$(uname -m)" = x86_64 ] || skip "branch records need x86-64"
    sed 's/: 1000;/: 2000000;/' "$FIXTURES/recordings/shapes.c" >app.c
}
