# The source keeps to the layout that docs/architecture.md describes.

# From the bottom up. A file includes from its own layer and those below it, and belongs to the
# longest of these that its path begins with.
LAYERS='
formats/support/base
formats/support/io
formats/support/text
formats/model
formats
convert/object
convert/code
convert/dwarf
convert/binary
convert
convert/unwind
convert/symbolize
convert/bolt
convert/layout
convert/correlate
convert/cover
convert/transform
convert/report
convert/record
convert/job
'

# Prints "FILE HEADER" for each include of a private header.
includes() {
    (cd "$ROOT" && grep -rHo --include='*.[ch]' '^#include "[^"]*' formats convert) | tr ':"' '  ' |
        while read -r file _ header; do
            for folder in "${file%/*}" convert/cli formats convert; do
                [ -e "$ROOT/$folder/$header" ] && break
            done
            echo "$file $folder/$header"
        done
}

against_the_layers() {
    awk -v layers="$LAYERS" '
        BEGIN { for (rank = split(layers, folders); rank; rank--) rank_of[folders[rank]] = rank }
        function layer(path) {
            while (!(path in rank_of)) sub("/[^/]*$", "", path)
            return path
        }
        $1 ~ "^convert/cli/" || $2 ~ "^convert/cli/" { if ($1 !~ "^convert/cli/" || $2 !~ "^convert/cli/") print; next }
        rank_of[layer($1)] < rank_of[layer($2)]'
}

test_includes_run_down_the_layers() {
    includes >edges
    has edges '^convert/cli/main.c convert/cli/'
    against_the_layers <edges >faults
    lacks faults .

    printf '%s\n' 'convert/unwind/a.c convert/report/print/b.h' 'convert/cli/a.c formats/model/b.h' \
        'formats/model/heap/a.c formats/yaml/b.h' 'convert/code/a.c convert/dwarf/b.h' >wrong
    against_the_layers <wrong | diff wrong -
}

test_no_files_include_each_other_in_a_cycle() {
    includes | sed -E 's/\.[ch]\b//g' | tsort >/dev/null
}

test_no_folders_include_each_other_in_a_cycle() {
    includes | sed -E 's,/[^/ ]*( |$),\1,g' | tsort >/dev/null
}

test_each_folder_can_be_taken_in_at_a_glance() {
    (cd "$ROOT" && find formats convert -type f -printf '%h\n') | sort | uniq -c | awk '$1 > 26' >crowded
    lacks crowded .
}

test_every_public_function_is_called_by_a_test_or_an_example() {
    cat "$ROOT"/{formats,convert}/include/profconv/*.h | grep -v '^#' | tr '\n' ' ' |
        grep -oE 'PROFCONV_API [^(;]*\(' | grep -oE 'profconv_\w+\($' | tr -d '(' | sort >declared
    # A guard calls the function that its PC_DEFINE_OWNER names.
    grep -rhoE 'profconv_\w+(\(|\);)' "$ROOT"/{tests,examples} \
        <(grep -rh -A1 PC_DEFINE_OWNER "$ROOT"/{formats,convert}) | tr -d '();' | sort -u >called
    has declared profconv_convert
    comm -23 declared called >uncalled
    lacks uncalled .
}
