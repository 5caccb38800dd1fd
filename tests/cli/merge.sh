# Lists of inputs, failure modes and the steps that follow merging.

one_function() {
    printf '%s:%s:0\n 1: %s\n' "$1" "$2" "$2"
}

test_weights_lists_and_folders() {
    mkdir -p folder/deeper
    one_function f 1 >folder/a
    one_function f 10 | gzip >folder/deeper/b
    one_function f 100 | zstd >'with, comma'
    printf '\xef\xbb\xbf# inputs\r\n\r\n 2 , with, comma \r\nfolder/a' >list
    profconv merge --text folder --weighted-input=1000,folder/a -f list >merged
    has merged '^f:1212:0$'
    profconv merge folder -f list --dump-input-file-list >inputs
    diff inputs - <<<$'1,folder/a\n1,folder/deeper/b\n2,with, comma\n1,folder/a'
    exits 2 'weight of folder/a must be 1 or more' profconv merge --weighted-input=0,folder/a -o out
    exits 2 'WEIGHT,FILE' profconv merge --weighted-input=folder/a -o out
    mkdir empty
    refuses 'holds no files' profconv merge empty -o out
}

test_a_damaged_input_fails_the_merge_unless_allowed() {
    one_function f 1 >good
    profconv good whole
    head -c 300 whole >cut
    : >empty
    refuses 'cut: .*truncated' profconv merge good cut -o out
    refuses 'empty: the file is empty' profconv merge good empty -o out
    for mode in all warn; do
        refuses 'every input was skipped' profconv merge cut absent -o out --failure-mode=$mode
        exits 0 'skipped cut' profconv merge cut good absent --text -o merged --failure-mode=$mode
        has stderr 'skipped absent'
        cmp merged good
    done
}

test_skipping_the_only_recording_leaves_the_profiles() {
    unpack recordings/{line,line.data,line.txt}
    head -c 200000 line.data >cut
    exits 0 'skipped cut' profconv merge cut line.txt --binary=line --failure-mode=all --text -o out
    cmp out line.txt
}

test_profiles_that_do_not_mix_are_both_named() {
    unpack recordings/{line.txt,probe.txt,line.contexts.txt}
    printf ':ir\nf\n1\n1\n1\n' >counters
    for other in probe.txt line.contexts.txt counters; do
        refuses "$other: cannot be merged with line.txt" profconv merge line.txt $other -o out
    done
}

test_recordings_mix_with_profiles() {
    unpack recordings/{line,line.perfscript,line.unsym,line.txt}
    profconv merge line.perfscript line.unsym line.txt --binary=line --text -o mixed
    profconv merge --weighted-input=3,line.txt --text | cmp - mixed
    profconv merge line.unsym line.unsym -o both.unsym
    profconv merge --weighted-input=2,line.perfscript --format=unsymbolized | cmp - both.unsym
}

test_a_debug_file_goes_to_the_binary_that_it_describes() {
    unpack recordings/{line,gcc-line}{,.perfscript} recordings/probe
    local inputs=(line.perfscript gcc-line.perfscript --binary=gcc-line --binary=line --text)
    profconv merge "${inputs[@]}" -o expected
    objcopy --only-keep-debug line line.debug
    objcopy --strip-all line
    profconv merge "${inputs[@]}" --debug-binary=line.debug | cmp - expected
    refuses 'probe: its build ID' profconv merge "${inputs[@]}" --debug-binary=probe -o out
}

test_remapping_renames_and_adds_up() {
    printf 'old:5:1\n 1: 5 old:2\nnew:1:1\n 1: 1 new:1\n' >profile
    printf '# renamed\r\nold \t new\r\n' >map
    profconv profile hashed --use-md5
    for input in profile hashed; do
        profconv merge --text $input -r map | diff - <(printf 'new:6:2\n 1: 6 new:3\n')
    done
    printf ':ir\nold\n1\n1\n5\n\nnew\n1\n1\n2\n' >counters
    profconv merge --text counters -r map >renamed
    has renamed '^7$'
    lacks renamed old
    echo 'one two three' >map
    refuses 'map:1: expected two names' profconv merge profile -r map -o out
}

test_the_size_limit_drops_the_coldest() {
    for count in $(seq 100 199); do one_function "f$count" "$count"; done >profile
    exits 0 'kept the hottest' profconv merge --text profile --output-size-limit=1000 -o out
    [ "$(stat -c %s out)" -le 1000 ]
    has out '^f199:'
    lacks out '^f100:'
    rm out
    refuses 'not one function fits' profconv merge profile --output-size-limit=10 -o out
}

test_a_filter_that_leaves_nothing_is_refused() {
    one_function f 1 >profile
    refuses 'would hold no function' profconv profile out --function=g
    refuses 'would hold no function' profconv merge profile profile -o out --no-function=f
    profconv profile out --function=g --force
}

test_symbol_lists_are_joined_or_dropped() {
    one_function f 1 >profile
    printf 'b\r\na\r\n' >symbols
    echo c >more
    profconv profile listed --prof-sym-list=symbols
    profconv listed out --prof-sym-list=more
    profconv show --show-prof-sym-list out | tail -n 3 | diff - <(printf 'a\nb\nc\n')
    printf '# names\ra\rb\r' >old_mac
    exits 1 'old_mac:1: lines end in CR alone' profconv profile listed --prof-sym-list=old_mac
    profconv listed out --drop-profile-symbol-list
    profconv profile - --format=extbinary | cmp - out
}

test_transforms_agree_with_llvm() {
    needs llvm-profgen-22 llvm-profdata-22
    unpack recordings/{line,probe}{,.txt,.contexts.txt}
    for name in line probe; do
        for options in --convert-sample-profile-layout={nest,flat} '--function=count --no-function=odd$' \
            '--sample-trim-cold-context --profile-summary-cutoff-cold=900000' \
            '--sample-merge-cold-context --sample-frame-depth-for-cold-context=2'; do
            for input in $name.txt $name.contexts.txt; do
                llvm-profdata-22 merge --sample --text $options $input -o theirs
                profconv merge --sample --text $options $input | diff - theirs
            done
        done
        for options in --gen-cs-nested-profile=0 --csspgo-replay-preinline --trim-cold-profile \
            --generate-merged-base-profiles --csspgo-preinliner=0 --sample-profile-inline-limit-min=1 \
            --use-context-cost-for-preinliner=0 --sort-profiled-scc-member=0; do
            options+=" --binary $name --llvm-sample-profile $name.contexts.txt --format=text"
            llvm-profgen-22 $options -o theirs
            profconv $options --match-llvm -o - | diff - theirs
        done
    done
}

# Past a few thousand lines, a sum that keeps gaining them goes on in parts.
test_sums_of_very_many_shards() {
    shards() {
        seq 30000 | awk -v head="$1" '{ printf head ":1:0\n %d: 1 g%d:1\n", $1, $1 * 7919 % 20011, $1 % 3 }'
    }
    shards 'f%.0s' >repeated.txt
    shards '[main:%d @ f]' >contexts.txt
    profconv repeated.txt sum.txt
    has sum.txt '^f:30000:0$'
    [ "$(awk '/^ / { sum += $2 } END { print NR, sum }' sum.txt)" = '20012 30000' ]
    profconv --llvm-sample-profile=contexts.txt --use-context-cost-for-preinliner=0 --text -o promoted.txt
    cmp sum.txt promoted.txt
}

test_cr_alone_is_named_in_every_text_format() {
    printf '1\r10-20:3\r0\r' >counts.unsym
    printf 'f:1:1\r 1: 1\r' >samples.txt
    printf ':ir\rf\r1\r1\r5\r' >counters.txt
    for file in counts.unsym samples.txt counters.txt; do
        refuses "$file.*lines end in CR alone" profconv "$file" out
    done
}

test_an_earlier_output_in_the_folder_is_not_added() {
    mkdir runs
    one_function f 1 >runs/a
    profconv merge runs --text -o runs/sum
    exits 0 'skipped runs/sum, which is the output' profconv merge runs --text -o ./runs/sum
    cmp runs/a runs/sum
    profconv merge runs/a runs/sum --text -o runs/sum
    has runs/sum '^f:2:0$'
    profconv merge runs --text -o runs/sum --match-llvm
    has runs/sum '^f:3:0$'
}

test_each_linked_folder_is_entered_once() {
    mkdir -p runs/monday elsewhere
    one_function f 1 >runs/monday/a
    one_function f 10 >elsewhere/b
    ln -s ../elsewhere runs/host
    ln -s monday runs/latest
    ln -s .. runs/monday/circle
    profconv merge runs --text | diff - <(one_function f 11)
}

test_no_input_is_skipped_for_want_of_descriptors() {
    for i in $(seq 60); do one_function f 1 >$i.in; done
    local merge='exec profconv merge *.in -j 32 --failure-mode=all --text -o out'
    bash -c "ulimit -n 16; $merge"
    has out '^f:60:0$'
    rm out
    # The three standard streams and the output leave none.
    refuses 'cannot open: .*; raise the limit' bash -c "for fd in {3..9}; do eval \"exec \$fd>&-\"; done; ulimit -n 4; $merge"
    lacks stderr skipped
}

test_an_option_that_cannot_apply_is_refused() {
    unpack recordings/{line,line.perfscript,line.unsym,line.txt}
    printf ':ir\nf\n1\n1\n1\n' >counters
    for option in --pid=1 --comm=x --event=cycles --trim-cold-profile --update-total-samples --sparse \
        --dwp=x --profile-summary-hot-count=1 --csspgo-preinliner=0; do
        exits 2 "${option%=*}.* has no effect here" profconv line.txt out $option
    done
    exits 2 'binary.* has no effect' profconv counters out --binary=line
    exits 2 'output-size-limit.* has no effect' profconv counters out --output-size-limit=9999
    exits 2 'trim-cold-profile has no effect' profconv line.perfscript out.unsym --trim-cold-profile
    exits 2 'all-binaries has no effect' profconv line.unsym out --binary=line --all-binaries
    exits 2 'function.* has no effect' profconv line.perfscript out.perfscript --function=main
    exits 2 'pid.* has no effect' profconv merge line.txt line.txt -o out --pid=1
    exits 2 'for-llvm has no effect' profconv line.txt out.svg --for-llvm=19
    exits 2 'text was asked for' profconv line.txt out --text --format=extbinary
    exits 2 'extbinary was asked for' profconv counters out --extbinary
    [ ! -e out ]

    # One input that uses it is enough, and llvm-profdata's own options only warn in a merge.
    profconv merge line.txt line.perfscript -o out --trim-cold-profile
    exits 0 'warning: --sparse has no effect' profconv merge line.txt --text -o out --sparse --use-md5
    has stderr 'warning: --use-md5 has no effect on the format text'
    cmp out line.txt
}

test_options_for_contexts_are_refused_where_there_are_none() {
    unpack recordings/{line,line.perfscript,line.cs.perfscript,line.txt,line.contexts.txt}
    for option in --csprof-max-{,unsymbolized-}context-depth=2 --sample-profile-hot-inline-threshold=9 \
        --csprof-merge-cold-context --generate-merged-base-profiles --profile-summary-hot-count=9; do
        exits 2 "${option%=*} has no effect" profconv line.perfscript out --binary=line $option
        exits 2 'has no effect' profconv line.cs.perfscript out --binary=line $option --ignore-stack-samples
        [ ! -e out ]
        exits 0 "warning: ${option%=*} has no effect" profconv --perfscript=line.perfscript -o kept --binary=line $option
        [ "$(grep -c 'no effect' stderr)" = 1 ]
        profconv line.cs.perfscript kept --binary=line $option 2>stderr
        lacks stderr 'no effect'
    done
    for output in out.unsym out.fdata; do
        exits 2 'compress-recursion has no effect' profconv line.perfscript $output --binary=line --compress-recursion=1
    done
    profconv line.cs.perfscript out.unsym --binary=line --compress-recursion=1
    profconv line.perfscript out --binary=line --csspgo-preinliner=0 --csprof-merge-cold-context=0
    exits 2 'merge-cold-context has no effect' profconv line.txt out --sample-merge-cold-context
    exits 0 'merge-cold-context has no effect' profconv merge line.txt -o out --sample-merge-cold-context
}

test_an_option_that_tunes_what_is_not_done_is_refused() {
    unpack recordings/{line,line.perfscript,line.cs.perfscript,line.unsym,line.txt,line.contexts.txt}
    unpack coverage/gate{,.profraw,.lcov}
    while read -r option others; do
        exits 2 "${option%=*}.* has no effect here" profconv $others $option
    done <<'END'
--sample-profile-inline-limit-max=9 line.cs.perfscript out --binary=line --csspgo-preinliner=0
--csprof-max-cold-context-depth=2 line.cs.perfscript out --binary=line
--generate-merged-base-profiles line.cs.perfscript out --binary=line --gen-cs-nested-profile=0
--generate-merged-base-profiles line.contexts.txt out
--sample-frame-depth-for-cold-context=2 line.contexts.txt out
--profile-summary-contextless=0 line.txt out
--pid=1 line.unsym out --binary=line
--kernel line.unsym out --binary=line
--show-mmap-events line.txt out
--keep-vtable-symbols=0 line.txt out.svg
--debug-binary=line gate.profraw out.lcov --binary=gate
--binary=gate gate.lcov out.xml
--showcs show line.txt
--cs overlap line.txt line.txt
END
    exits 2 'at most 1000000' profconv line.perfscript out --binary=line --profile-density-cutoff-hot=2000000
    exits 2 'would print into the profile' profconv line.perfscript - --show-density >printed
    exits 2 'normalizing' profconv merge line.perfscript line.perfscript --format=perfdata --normalize -o out
    [ -z "$(find . -name 'out*')" ]
    profconv line.perfscript copy.data --show-mmap-events >printed
    has printed '^Mmap: Binary .*line'
}
