# The manual's links lead somewhere, and a test runs each command that it prints.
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
    broken_links "$ROOT"/*.md "$ROOT"/docs/*.md >broken
    lacks broken .
}

test_every_page_is_listed() {
    links "$ROOT/README.md" >listed
    for page in "$ROOT"/docs/*.md; do
        has listed "^${page#"$ROOT"/}(#|$)"
    done
}

test_every_public_header_is_listed() {
    for header in "$ROOT"/{formats,convert}/include/profconv/*.h; do
        has "$ROOT/docs/embedding.md" "[\`/]$(basename "$header")"
    done
}

test_every_page_that_the_source_names_exists() {
    grep -rhoIE '(^|[^s] |/)docs/[a-z/-]+\.md' "$ROOT"/{.ci,cmake,convert,examples,formats,run,tests/{bench,cli,unit}} |
        grep -oE 'docs/.*' | sort -u >named
    has named formats.md
    while read -r page; do [ -e "$ROOT/$page" ] || fail "there is no $page"; done <named
}

# never_run PAGE...: the blocks that no call in the file `calls` runs, and commands that hide in a fence.
never_run() {
    local page heading block call
    for page; do
        blocks "$page" | cut -f 1,2 | uniq | while IFS=$'\t' read -r heading block; do
            call="${page##*/} $heading"
            grep -qxFe "$call" -e "$call $block" calls || echo "$call $block"
        done
        awk '/^```/ && (fenced = !fenced) && !/^```(c|text|yaml)$/ || /^\$ / { print FILENAME ": " $0 }' "$page"
    done
}

test_a_command_that_is_never_run_is_found() {
    printf '%s\n' '# One' '    a' 'Or' '    b' '# Two' '    c' '```text' '    d' '$ e' '```' '```sh' '```' >p.md
    printf '%s\n' 'p.md One 1' 'p.md Two' >calls
    diff <(never_run p.md) <(printf '%s\n' 'p.md One 2' 'p.md: $ e' 'p.md: ```sh')
}

test_every_command_is_run() {
    grep -hoE "(follow|printed) \S+\.md ('[^']*'|\w+)( [0-9])?" "$ROOT"/{.ci/*,tests/cli/*} |
        sed -E "s,^\w+ (\.\./)?,,; s,',,g" >calls
    never_run "$ROOT"/*.md "$ROOT"/docs/*.md >missed
    lacks missed .
}
