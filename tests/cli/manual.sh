# The manual's links lead somewhere, and its guides work as they are printed.
source "$ROOT/tests/support/pages.sh"

# prose PAGE: its lines outside code blocks.
prose() {
    awk '/^```/ { fenced = !fenced; next } !fenced && !/^    /' "$1"
}

# anchors PAGE: those that GitHub gives its headings.
anchors() {
    prose "$1" | sed -nE 's/^#+ //p' | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

# links PAGE: the targets of its links and pictures, except those on the web.
links() {
    prose "$1" | awk '{
        gsub(/`[^`]*`/, "")
        for (; match($0, /\]\([^)]*\)/); $0 = substr($0, RSTART + RLENGTH))
            if (substr($0, RSTART) !~ /^\]\(https?:/) print substr($0, RSTART + 2, RLENGTH - 3)
    }'
}

# broken_links PAGE...
broken_links() {
    local page link file
    for page; do
        links "$page" | while read -r link; do
            file=$(dirname "$page")/${link%%#*}
            [[ $link != '#'* ]] || file=$page
            if [ ! -e "$file" ]; then
                echo "$page: no file for $link"
            elif [[ $link == *'#'* ]] && ! grep -qxFe "${link#*#}" <(anchors "$file"); then
                echo "$page: no heading for $link"
            fi
        done
    done
}

test_a_broken_link_is_found() {
    printf '%s\n' "## LLVM's \`--flag\`" '```sh' '# Comment' '```' >b.md
    echo '[a](b.md#llvms---flag) [b](b.md#comment) ![c](c.png) [d](#none) `[e](f)`' >a.md
    diff <(broken_links a.md) - <<'EOF'
a.md: no heading for b.md#comment
a.md: no file for c.png
a.md: no heading for #none
EOF
}

test_no_link_is_broken() {
    broken_links "$ROOT"/*.md "$ROOT"/docs/*.md "$ROOT"/docs/*/*.md >broken
    lacks broken .
}

test_every_page_is_listed() {
    { links "$ROOT/README.md" && links "$ROOT/docs/formats.md" | sed 's|^|docs/|'; } >listed
    for page in "$ROOT"/docs/*.md "$ROOT"/docs/formats/*.md; do
        has listed "^${page#"$ROOT"/}(#|$)"
    done
}

test_every_public_header_is_listed() {
    for header in "$ROOT"/{formats,convert}/include/profconv/*.h; do
        has "$ROOT/docs/embedding.md" "[\`/]$(basename "$header")"
    done
}

recordable_app() {
    [ "$(uname -m)" = x86_64 ] || skip "branch records need x86-64"
    known_as clang clang-22
    sed 's/: 1000;/: 2000000;/' "$FIXTURES/recordings/shapes.c" >app.c
}

test_the_readme() {
    recordable_app
    follow ../README.md profconv 2
    has profile.html one_round
    profconv app.prof app.txt
    has app.txt one_round
}

test_faster_programs() {
    recordable_app
    follow faster-programs.md 'The four steps'
    lacks log 'app.c.*warning'
    follow faster-programs.md 'When the source changes'
    has log '^Stale '

    mkdir recordings
    for host in a b; do profconv record -q -o "recordings/$host.data" -- ./app >/dev/null; done
    for way in 1 2; do
        rm app.prof
        follow faster-programs.md 'Many machines' "$way"
        profconv app.prof app.txt
        has app.txt one_round
    done

    follow faster-programs.md 'With counters in place of samples'
    lacks log warning
}

test_reading_a_profile() {
    recordable_app
    follow reading-a-profile.md 'Where the time goes'
    has log '^Callees'
    follow reading-a-profile.md 'As a picture'
    has flame.svg one_round
    follow reading-a-profile.md 'What the compiler will see'
    has log '^Compile '
    follow reading-a-profile.md 'What changed'
    has log '[Ss]imilarity'
    has change.html one_round
}

test_heap_profiles() {
    known_as clang++ clang++-22
    cp "$FIXTURES/recipes/cold_table.cpp" app.cpp
    follow heap-profiles.md 'Making one'
    follow heap-profiles.md 'Reading it'
    has log '^ *Verdict '
    has heap.svg main
    has heap.yaml 'Function: main'
}

test_code_coverage() {
    known_as clang clang-22
    echo 'int main(void) { return 0; }' >app.c
    follow coverage.md 'Making a report'
    has log '100\.00%'
    has app.lcov '^DA:1,1$'
}
