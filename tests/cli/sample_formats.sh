# The formats of sample profiles, against files that LLVM wrote and against its tools.
S=$FIXTURES/samples

# writes TEXT FILE OPTION...: the fixture FILE, byte for byte and through pipes.
writes() {
    cat "$S/$1" | profconv - - "${@:3}" | cmp - "$S/$2"
}

test_files_of_each_release_are_read() {
    for file in "$S"/*.{extbinary,binary,split,zlib}; do
        profconv "$file" - | cmp - "${file%.*.*}.txt"
        gzip -c "$file" | profconv - - | cmp - "${file%.*.*}.txt"
    done
}

test_files_are_written_as_llvm_writes_them() {
    writes lines.txt lines.22.extbinary --format=extbinary
    writes lines.txt lines.22.binary --format=binary
    writes lines.txt lines.16.compbinary --format=compbinary
    writes lines.txt lines.22.md5 --format=extbinary --use-md5 --match-llvm
    writes lines.txt lines.16.md5 --format=extbinary --use-md5 --for-llvm=16
    writes lines.txt lines.22.split --format=extbinary --split-layout
    writes vtables.txt vtables.22.extbinary --format=extbinary
}

test_sections_are_listed_as_llvm_lists_them() {
    profconv show --sample --show-sec-info-only "$S/contexts.22.zlib" | cmp - "$S/contexts.22.zlib.sections"
}

test_guids_stay_guids() {
    profconv "$S/lines.22.md5" guids.txt
    profconv "$S/lines.16.compbinary" - | cmp - guids.txt
    profconv guids.txt out
    profconv show --sample --show-sec-info-only out >sections
    has sections fixlenmd5
    profconv out - | cmp - guids.txt

    profconv guids.txt out --match-llvm
    profconv show --sample --show-sec-info-only out >sections
    lacks sections md5
    exits 0 'match with no function' profconv guids.txt out --format=binary
}

test_names_beside_guids_are_hashed_with_a_warning() {
    exits 0 '3 names were written as GUIDs' \
        profconv merge "$S/lines.22.md5" "$S/vtables.txt" --keep-vtable-symbols=0 -o out
}

# has_flag FILE WORD
has_flag() {
    profconv show --sample --show-sec-info-only "$1" >sections
    has sections "[{,]$2[,}]"
}

test_hashed_names_keep_the_mark_of_unique_suffixes() {
    printf '_ZL1fv.__uniq.123:9:1\n 1: 9\n' >in
    profconv in hashed --use-md5
    has_flag hashed uniq
    profconv merge hashed hashed -o again
    has_flag again uniq
    profconv in out --use-md5 --match-llvm
    profconv show --sample --show-sec-info-only out >sections
    lacks sections uniq
}

test_a_symbol_list_beside_hashed_names_gets_a_warning() {
    echo secret >symbols
    exits 0 'symbol list holds 1 plain names' profconv "$S/lines.txt" out --use-md5 --prof-sym-list=symbols
}

test_wide_discriminators_mark_a_profile_as_flow_sensitive() {
    printf 'f:100:1\n 2: g:50\n  1.67108864: 50\n' >in
    profconv in told --profile-isfs
    profconv in out
    cmp out told
    profconv in raw --format=binary
    profconv raw out
    cmp out told
    profconv in llvms --match-llvm
    printf 'f:100:1\n 1.4095: 50\n' | profconv - plain
    for file in llvms plain; do
        profconv show --sample --show-sec-info-only $file >sections
        lacks sections fs-discriminator
    done
}

test_extbinary_104_is_read_as_103() {
    local file=$S/lines.22.extbinary
    { head -c 9 "$file" && printf '\x68' && tail -c +11 "$file"; } | profconv - out
    cmp out "$file"
    rm out
    { head -c 9 "$file" && printf '\x69' && tail -c +11 "$file"; } | refuses 'version 105' profconv - out
}

test_one_warning_tells_what_was_left_out() {
    printf 'unsampled\n' >symbols
    profconv "$S/vtables.txt" full --prof-sym-list=symbols --gen-partial-profile --profile-isfs
    exits 0 'left out.*vtable counts, the symbol list, the flow-sensitive flag, the partial flag' \
        profconv full out --format=binary
    [ "$(wc -l <stderr)" = 1 ]
    profconv full again 2>stderr
    cmp full again
    [ ! -s stderr ]
}

test_an_older_release_gets_only_what_it_reads() {
    exits 0 'for LLVM 19 cannot hold: vtable counts' profconv "$S/vtables.txt" old.txt --for-llvm=19 --split-layout
    lacks old.txt 'vtables|!Flat'
    profconv "$S/vtables.txt" new.txt --split-layout
    has new.txt '^ !Flat$'
    profconv new.txt - | cmp - "$S/vtables.txt"
    refuses 'no longer reads' profconv "$S/lines.txt" out --format=compbinary --for-llvm=17
}

test_match_llvm_drops_what_llvm_drops() {
    { cat "$S/vtables.txt" && echo ' !Attributes: 1'; } >in.txt
    profconv in.txt kept --gen-partial-profile
    profconv kept - 2>/dev/null | cmp - in.txt
    exits 0 'vtable counts, inlining attributes' profconv kept dropped --match-llvm
    profconv dropped out.txt 2>stderr
    lacks out.txt 'vtables|Attributes'
    lacks stderr partial
}

test_a_format_refuses_what_it_cannot_hold() {
    refuses 'cannot hold calling contexts; write extbinary' profconv "$S/contexts.txt" out --format=binary
    refuses 'cannot hold a probe-based' profconv "$S/probes.txt" out --format=compbinary
    refuses 'leave out --split-layout' profconv "$S/contexts.txt" out --split-layout
    printf 'f:1:0\n 65536.1: 1\n' >far.txt
    refuses 'exceeds 65535' profconv far.txt out
}

test_folded_is_chosen_by_its_extension() {
    profconv "$S/contexts.txt" out.folded
    printf 'flush;hash 50\nserve;handle 420\nserve;handle;hash 8000\n' | cmp - out.folded
}

# llvm_reads RELEASE: it finds in our files what it finds in the text.
llvm_reads() {
    needs "llvm-profdata-$1"
    for name in lines probes contexts; do
        "llvm-profdata-$1" merge --sample --text "$S/$name.txt" -o expected
        for option in --format=extbinary --compress-all-sections --format=text; do
            profconv "$S/$name.txt" out $option --for-llvm="$1"
            "llvm-profdata-$1" merge --sample --text out -o - | cmp - expected
        done
    done
}

test_llvm_14_reads_what_is_written() {
    llvm_reads 14
}

test_llvm_22_reads_what_is_written() {
    llvm_reads 22
}

# A file stays packed for these reports, and a pipe does not.
test_packed_functions_are_listed_and_compared_as_others_are() {
    for file in "$S"/*.{extbinary,split,zlib,md5}; do
        for options in --hot-func-list "--topn=2 --function=main"; do
            profconv show --sample $options "$file" >packed
            cat "$file" | profconv show --sample $options - | cmp - packed
        done
        cat "$file" | profconv overlap --sample --similarity-cutoff=1000000 - "$file" | tail -n +2 >whole
        profconv overlap --sample --similarity-cutoff=1000000 "$file" "$file" | tail -n +2 | cmp - whole
    done
}

# large_text FIRST: over 4 MiB of names, one of them longer than what is loaded at a time.
large_text() {
    awk -v first="$1" 'BEGIN {
        for (long = "x"; length(long) < 300000;) long = long long
        for (i = first; i < first + 5000; i++) {
            name = substr(long, 1, i == 2000 ? 300000 : 900) i
            printf "%s:%d:1\n 1: %d g%d:2 h:1\n", name, i, first, i % 7
            printf " 2: g%d:4\n  %d: 4\n  !Attributes: 2\n 2: h:1\n  1: 1\n", (i + first) % 7, first
        }
    }'
}

test_large_files_are_added_while_packed() {
    large_text 1 >a.txt
    large_text 1000 >b.txt
    profconv merge --sample a.txt -o a.prof
    profconv merge --sample b.txt -o b.prof
    profconv merge --sample --text a.txt --weighted-input=3,b.txt a.txt -o expected
    for threads in 1 3; do
        profconv merge --sample --text a.prof --weighted-input=3,b.prof a.prof -j $threads -o - | cmp - expected
    done
}

# A large file stays packed on its way to a text file, unless an option changes it.
test_a_large_file_gives_the_text_that_a_pipe_gives() {
    large_text 1 | profconv merge --sample - -o large.prof
    for options in -j1 -j3 --function=x7 --scale=2 --convert-sample-profile-layout=flat --split-layout; do
        profconv merge --sample --text $options large.prof -o packed
        cat large.prof | profconv merge --sample --text $options - -o - | cmp - packed
    done
}

test_a_packed_file_is_refused_for_a_name_that_text_cannot_spell() {
    large_text 1 | profconv merge --sample - -o large.prof
    LC_ALL=C sed 's/\x00h\x00/\x00 \x00/' large.prof >blank.prof
    refuses "the name ' ' would not read back" profconv merge --sample --text blank.prof -o out
}

test_damage_in_a_packed_function_is_found_by_every_job() {
    { large_text 1 && printf 'last:1:1\n 1: 10965\n'; } | profconv merge --sample - -o large.prof
    # That line, the last of its function, claims 127 call targets.
    LC_ALL=C sed 's/\x01\x00\xd5\x55\x00/\x01\x00\xd5\x55\x7f/' large.prof >bad.prof
    refuses bad.prof profconv merge --sample --text bad.prof -o out
    refuses bad.prof profconv merge --sample --text bad.prof -o /dev/fd/3 3>begun
    [ ! -s begun ]
    refuses bad.prof profconv merge --sample large.prof bad.prof -o out
    refuses bad.prof profconv show --sample bad.prof -o out
    refuses bad.prof profconv show --sample --function=g1 bad.prof -o out
    refuses bad.prof profconv overlap --sample large.prof bad.prof -o out
}
