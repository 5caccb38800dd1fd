# Contextual profiles: YAML as people write it, the bitstream, merging, filters and show.

test_yaml_is_written_in_llvms_layout_with_names() {
    unpack contextual/server.yaml
    profconv server.yaml - | diff - <(
        cat <<'END'

Contexts:
  - Guid:            serve
    TotalRootEntryCount: 40
    Counters:        [ 4, 2 ]
    Unhandled:
      - Guid:            7
        Counters:        [ 3 ]
    Callsites:
      - [  ]
      - - Guid:            parse
          Counters:        [ 4, 1 ]
        - Guid:            log
          Counters:        [ 0, 0 ]
          Callsites:
            - - Guid:            16
                Counters:        [ 4, 1 ]
FlatProfiles:
  - Guid:            parse
    Counters:        [ 5, 5 ]
END
    )
}

test_contexts_that_never_ran_are_kept_unless_matching_llvm() {
    unpack contextual/server.yaml
    profconv server.yaml kept
    profconv server.yaml - --match-llvm | diff - <(profconv kept -)
    profconv server.yaml dropped --match-llvm
    profconv dropped out.yaml
    lacks out.yaml '\[ 0, 0 \]|Guid: +16$'
}

test_both_forms_agree_with_llvm() {
    needs llvm-ctxprof-util-22
    unpack contextual/server.yaml
    profconv server.yaml guids.yaml --match-llvm
    llvm-ctxprof-util-22 fromYAML --input=guids.yaml --output=theirs
    profconv guids.yaml ours --match-llvm
    cmp ours theirs
    profconv server.yaml ours
    llvm-ctxprof-util-22 toYAML --input=ours --output=- | diff - guids.yaml
}

test_mistakes_are_located() {
    unpack contextual/server.yaml
    sed s/TotalRootEntryCount/TotalRootEntriesCount/ server.yaml >in
    refuses 'in:10:5: .*TotalRootEntryCount' profconv in out
    sed /TotalRootEntryCount/d server.yaml >in
    refuses 'in:3:5: .*TotalRootEntryCount' profconv in out
    sed 's/\[3\]/[]/' server.yaml >in
    refuses 'in:12:17: .*no counters' profconv in out
    sed 's/\[3\]/[18446744073709551616]/' server.yaml >in
    refuses 'in:12:39: ' profconv in out
}

test_a_repeated_guid_is_added_up_with_a_warning() {
    unpack contextual/server.yaml
    echo '  - { Guid: parse, Counters: [1, 2] }' >>server.yaml
    exits 0 'server.yaml:15:5: .*repeats' profconv server.yaml out.yaml
    has out.yaml '\[ 6, 7 \]'
}

test_merge_adds_contexts_and_refuses_another_build() {
    unpack contextual/server.yaml
    profconv server.yaml binary
    profconv merge binary --weighted-input=2,server.yaml --text -o sum
    has sum 'Guid: +serve'
    has sum 'TotalRootEntryCount: 120'
    has sum '\[ 12, 6 \]'
    sed 's/\[5, 5\]/[5]/' server.yaml >other.yaml
    refuses 'other.yaml: cannot be merged with binary: .*one build' \
        profconv merge binary other.yaml -o out
}

test_filters_keep_the_path_from_the_root() {
    unpack contextual/server.yaml
    profconv server.yaml - --function=log | sed -n 's/.*Guid: *//p' | xargs | grep -x 'serve log 16'
    profconv server.yaml - --no-function=log | sed -n 's/.*Guid: *//p' | xargs |
        grep -x 'serve 7 parse parse'
}

test_show_scales_by_root_entries() {
    unpack contextual/server.yaml
    profconv show server.yaml >report
    has report '4 under 1 root'
    has report '^ *190 +95.0% +40 +4 +4 +3 +serve$'
    has report '^ *60 +30.0% +45 +1 +parse$'
    profconv show server.yaml --function=parse --json | tr -d ' \n' >json
    has json '"name":"parse".*"counters":\[45,15\]'
}

test_overlap_matches_counters_within_their_context() {
    profile() {
        echo "Contexts: [{Guid: main, TotalRootEntryCount: $1, Counters: [1], Callsites: [$2]}]"
    }
    local work='[{Guid: work, Counters: [1, 2]}]'
    profile 1 "$work" >base.yaml
    profile 10 "$work" >longer.yaml
    profile 1 "[], $work" >moved.yaml
    profconv longer.yaml longer.ctxprof
    profconv overlap base.yaml longer.ctxprof --min-similarity=100 >report
    has report '^Test .* 40 counts'
    exits 3 'similarity, 25.000%' profconv overlap base.yaml moved.yaml --min-similarity=26 >report
    has report '^Functions +100.000% +2 +0 +0$'
    has report '^75.00% +75.00% +0.00 +0.0% +work$'
    profconv overlap base.yaml moved.yaml --json >json
    has json '"kind": "contextual"'
}

# nested DEPTH
nested() {
    echo 'Contexts: [{TotalRootEntryCount: 1, Guid: 1, Counters: [1]'
    seq 2 "$1" | sed 's/.*/  , Callsites: [[{Guid: &, Counters: [1]/'
    seq 2 "$1" | sed 's/.*/  }]]/'
    echo '  }]'
}

test_yaml_nests_up_to_the_limit() {
    nested 2048 >in
    profconv show in >report
    has report '2,048 under 1 root'
    nested 2049 >in
    refuses 'in:2049:.*deeper than the limit of 2048' profconv in out
}

test_an_empty_profile_reads_back() {
    echo '{}' >in
    profconv in binary
    profconv binary - | diff - in
}
