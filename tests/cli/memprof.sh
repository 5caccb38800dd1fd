# Heap profiles: the three formats, symbolizing, cutting, reports, and the page on fixtures.

MEMPROF=$FIXTURES/memprof
PARTS=$MEMPROF/parts.yaml

unpack_pie() {
    unpack memprof/pie.memprofraw memprof/pie.debug memprof/libpool.debug
}

memprof_version() {
    od -An -N8 -tu8 -j "$(od -An -j40 -N8 -tu8 "$1" | tr -d ' ')" "$1" | tr -d ' '
}

test_llvms_indexed_files_are_listed_as_llvm_does() {
    for version in 2 3 4; do
        profconv show --memory "$MEMPROF/parts.v$version.profdata" | cmp - "$MEMPROF/parts.v$version.listing"
        profconv "$PARTS" ours --match-llvm --memprof-version=$version
        profconv show --memory ours | cmp - "$MEMPROF/parts.v$version.listing"
        profconv "$MEMPROF/parts.v$version.listing" again
    done
}

test_llvm_reads_every_version_written() {
    needs llvm-profdata-22
    unpack_pie
    for version in 2 3 4; do
        for schema in --match-llvm --memprof-full-schema --memory; do
            profconv merge "$PARTS" pie.memprofraw --binary=pie.debug -o ours --memprof-version=$version $schema
            llvm-profdata-22 show --memory ours | cmp - <(profconv show --memory ours)
        done
    done
}

test_llvm_reads_the_yaml_written() {
    needs llvm-profdata-22
    profconv "$PARTS" plain.yaml
    llvm-profdata-22 merge plain.yaml --memprof-version=4 -o theirs
    profconv show --memory theirs | cmp - "$MEMPROF/parts.v4.listing"
}

test_yaml_keeps_names_and_indexed_loses_nothing_else() {
    profconv "$PARTS" - | cmp - "$PARTS"
    profconv "$PARTS" indexed 2>stderr
    [ ! -s stderr ]
    profconv show --memory indexed | sort | cmp - <(profconv show --memory "$PARTS" | sort)
}

test_the_default_version_is_the_lowest_that_holds_all() {
    profconv "$PARTS" out
    [ "$(memprof_version out)" = 4 ]
    profconv "$MEMPROF/parts.v2.profdata" out
    [ "$(memprof_version out)" = 3 ]
    exits 0 'cannot hold: callee GUIDs, data-access profiles' profconv "$PARTS" out --for-llvm=19
    [ "$(memprof_version out)" = 3 ]
    [ "$(grep -c warning stderr)" = 1 ]
    rm out
    refuses 'no heap profile is written for LLVM 15.* 16 on' profconv "$PARTS" out --for-llvm=15
    exits 2 'LLVM 20 does not read' profconv "$PARTS" out --for-llvm=20 --memprof-version=4
    exits 2 '2, 3 or 4' profconv "$PARTS" out --memprof-version=1
}

test_llvm_16_to_18_get_version_0_with_its_fixed_schema() {
    profconv "$PARTS" recent --for-llvm=19
    for release in 16 17 18; do
        profconv "$PARTS" old --for-llvm=$release
        # The section begins with an offset, not with a version.
        [ "$(memprof_version old)" -gt 24 ]
        profconv show --memory old >listing
        has listing MaxLifetimeAccessDensity
        lacks listing AccessHistogram
        profconv old again --memprof-full-schema
        profconv show --memory again | cmp - <(profconv recent - --format=memprof --memprof-full-schema | profconv show --memory -)
    done
}

test_a_raw_profile_may_be_piped_and_compressed() {
    unpack_pie
    profconv pie.memprofraw plain --binary pie.debug
    gzip <pie.memprofraw | profconv - piped --binary pie.debug
    cmp plain piped
}

test_the_runtimes_own_frames_are_dropped() {
    needs clang++-22
    cat >app.cpp <<'END'
char *volatile kept;
#line 1 "lib/memprof_new_delete.cpp"
__attribute__((noinline)) void in_runtime() { kept = new char[8]; }
#line 1 "lib/my_memprof_new_delete.cpp"
__attribute__((noinline)) void in_program() { kept = new char[8]; }
int main() { in_runtime(); in_program(); }
END
    clang++-22 -O1 -g -fno-omit-frame-pointer -fmemory-profile -Wl,--build-id app.cpp -o app ||
        skip "the MemProf runtime is not installed"
    MEMPROF_OPTIONS=log_path=run ./app
    profconv run.* named.yaml --binary app
    lacks named.yaml in_runtime
    has named.yaml in_program
    [ "$(grep -c Callstack named.yaml)" = 2 ]
}

test_a_mistake_at_the_start_of_a_file_is_pointed_at() {
    sed s/HeapProfileRecords/Records/ "$PARTS" >in
    refuses 'in:2:1: unknown key .Records.* HeapProfileRecords' profconv in out
    sed '/HeapProfileRecords/d; /DataAccess/,$d' "$PARTS" >in
    refuses 'in:2:3: .* a mapping such as .HeapProfileRecords:' profconv in out
    sed 's/Column: /Column:/' "$PARTS" >in
    refuses 'a blank must follow the colon' profconv in out
    echo HeapProfileRecords: >in
    exits 0 'warning: in: the heap profile has no records' profconv in out
}

test_a_raw_profile_is_listed_as_llvm_does() {
    unpack_pie
    unpack memprof/pie.listing
    profconv show --memory pie.memprofraw --binary pie.debug | cmp - pie.listing
    refuses 'listing of a raw heap profile' profconv pie.listing out
}

test_stacks_cross_shared_libraries() {
    unpack_pie
    exits 0 'lack the frames of libraries' profconv pie.memprofraw alone.yaml --binary pie.debug
    lacks alone.yaml pool_take
    profconv pie.memprofraw both.yaml --binary libpool.debug --binary pie.debug
    grep -B1 -A1 -m1 'Function: _Z9pool_take' both.yaml | grep -o 'Function: [^,]*' >names
    printf 'Function: %s\n' _Z4makei _Z9pool_takePFPciEi main | cmp - names
}

test_the_wrong_binary_or_none_is_refused() {
    unpack_pie
    unpack memprof/histogram.debug
    refuses 'histogram.debug has build ID [0-9a-f]{40}, but the profiled program has build ID [0-9a-f]{40}' \
        profconv pie.memprofraw out --binary histogram.debug
    unpack recordings/probe
    refuses 'probe has build ID' profconv pie.memprofraw out --binary probe
    refuses 'program in --binary.* build ID [0-9a-f]{40}' profconv pie.memprofraw out
}

test_a_library_of_another_build_is_refused() {
    needs gcc
    unpack_pie
    echo 'int f(void) { return 1; }' | gcc -g -shared -fPIC -Wl,--build-id -x c - -o stale.so
    refuses 'stale.so has build ID .* other libraries have build ID' \
        profconv pie.memprofraw out --binary pie.debug --binary stale.so
    exits 0 'warning.*stale.so' profconv pie.memprofraw out --binary pie.debug --binary stale.so --force
}

test_histograms_are_listed_and_their_loss_is_told() {
    unpack memprof/histogram.memprofraw memprof/histogram.debug
    cat histogram.memprofraw histogram.memprofraw >twice.memprofraw
    profconv show --memory twice.memprofraw --binary histogram.debug >listing
    has listing 'AccessHistogramValues: 0 2 0 2 0 2$'
    exits 0 'histograms were left out' profconv twice.memprofraw out --binary histogram.debug
}

test_fresh_runs_at_different_addresses_join() {
    needs clang++-22 llvm-profdata-22
    clang++-22 -O2 -g -fno-omit-frame-pointer -fmemory-profile -Wl,--build-id "$MEMPROF"/{app,pool}.cpp -o app ||
        skip "the MemProf runtime is not installed"
    for run in one two; do MEMPROF_OPTIONS=log_path=$run ./app; done
    llvm-profdata-22 show --memory one.* --profiled-binary app | cmp - <(profconv show --memory one.* --binary app)
    cat one.* two.* >joined
    profconv joined joined.yaml --binary app
    profconv merge one.* two.* --binary=app --format=memprof-yaml -o merged.yaml
    profconv overlap joined.yaml merged.yaml --min-similarity=100 >report
    lacks report '^Changed'
    [ "$(grep -c Frames joined.yaml)" = "$(grep -c Frames merged.yaml)" ]
}

test_a_binary_without_a_build_id_is_found_by_its_shape() {
    needs clang++-22
    for level in 1 0; do
        clang++-22 -O$level -g -fno-omit-frame-pointer -fmemory-profile -Wl,--build-id=none "$MEMPROF"/{app,pool}.cpp -o app$level ||
            skip "the MemProf runtime is not installed"
    done
    MEMPROF_OPTIONS=log_path=run ./app1
    profconv run.* named.yaml --binary app1
    has named.yaml 'Function: main, LineOffset: 8, Column: 29'
    refuses 'app0 has code of another size' profconv run.* out --binary app0
}

test_merge_keeps_every_input() {
    unpack_pie
    profconv merge "$MEMPROF/parts.v3.profdata" --weighted-input=3,"$PARTS" pie.memprofraw --binary=pie.debug \
        --format=memprof-yaml -o sum.yaml
    has sum.yaml 'TotalSize: +8192$'
    has sum.yaml 'TotalSize: +24576$'
    has sum.yaml 'AccessCount: +750$'
    has sum.yaml 'CalleeGuids: +\[ _Z5cachev \]'
    has sum.yaml 'GUID: +_Z7descendi'
    [ "$(grep -c 'Frames:' sum.yaml)" = 9 ]
}

test_cutting_keeps_the_callers_call_sites() {
    for option in --cold-only --function=start --no-function=0x1234abcd; do
        profconv "$PARTS" cut.yaml $option
        [ "$(grep -c Callstack cut.yaml)" = 1 ]
        has cut.yaml 'TotalSize: +8192'
        has cut.yaml 'GUID: +_Z5startv'
        has cut.yaml 'CalleeGuids: +\[ _Z5cachev \]'
        lacks cut.yaml 'Function: 0x1234abcd'
    done
    profconv "$MEMPROF/parts.v4.profdata" cut.yaml --topn=1
    has cut.yaml 'TotalSize: +20000'
    [ "$(grep -c -e Callstack -e Frames: cut.yaml)" = 3 ]
    refuses 'no cold allocation context' profconv cut.yaml out --cold-only
    refuses 'known by GUID' profconv "$MEMPROF/parts.v4.profdata" out --function=cache
}

test_a_binary_gives_names_back() {
    unpack_pie
    profconv pie.memprofraw indexed --binary pie.debug
    profconv show indexed >report
    has report '0xdb956436e78dd5fa$'
    profconv show indexed --binary pie.debug >report
    has report 'inlined +reserve\(int\)'
    profconv indexed named.yaml --binary pie.debug
    lacks named.yaml 0x
}

test_show_says_why() {
    profconv show "$PARTS" >report
    has report '^Allocated +27.5 KiB in 42 allocations, from 2 contexts'
    has report 'not cold: it lives 3 ms \(under 200 s\) and has 225 accesses'
    has report ' cold: it lives 350 s \(at least 200 s\) and has 0.01 accesses'
    profconv show "$PARTS" --function='start\(\)' >report
    has report '^Context 1 of 1: 8.0 KiB'
    refuses 'no function matches' profconv show "$PARTS" --function=nobody
}

test_overlap_lists_changed_verdicts() {
    sed 's/700000/7/; s/IsInlineFrame: true/IsInlineFrame: false/' "$PARTS" >test.yaml
    profconv overlap "$MEMPROF/parts.v4.profdata" test.yaml >report
    has report 'similarity: 100.000%'
    has report '0 turned cold, 1 no longer cold'
    has report '\+1:5 +start\(\)'
    lacks report 'Changed size'
    profconv "$PARTS" cold.yaml --cold-only
    exits 3 '29.058%' profconv overlap "$PARTS" cold.yaml --min-similarity=30
}

test_reports_as_json() {
    needs jq
    profconv show "$PARTS" --json >report
    jq -e '.kind == "heap" and .cold_bytes == 8192 and .largest[1].cold and .largest[1].stack[1].demangled == "start()"' report
    profconv "$PARTS" cold.yaml --cold-only
    profconv overlap "$PARTS" cold.yaml --json >report
    jq -e '.base_only_bytes == 20000 and .changed_verdicts == [] and .changed_sizes[0].test == null' report
}

# reads_its_own RELEASE INDEXED_VERSION USE_OPTION: by default, that clang uses what it profiled.
reads_its_own() {
    needs "clang++-$1"
    local flags=(-O1 -gmlt -fdebug-info-for-profiling -fno-omit-frame-pointer -fno-optimize-sibling-calls)
    echo 'char *volatile kept; int main() { kept = new char[10]; }' >app.cpp
    "clang++-$1" "${flags[@]}" -fmemory-profile -no-pie -Wl,--build-id,-z,noseparate-code app.cpp -o app
    ./app
    profconv memprof.profraw.* out --binary=app
    [ "$(od -An -j8 -N4 -tu4 out | tr -d ' ')" = "$2" ]
    "clang++-$1" "${flags[@]}" -Werror "$3=out" -S -emit-llvm app.cpp
    has app.ll '"memprof"="notcold"'
}

test_clang_16_uses_the_default_output_of_its_dumps() {
    reads_its_own 16 9 -fprofile-use
}

test_clang_19_uses_the_default_output_of_its_dumps() {
    reads_its_own 19 12 -fmemory-profile-use
}

test_two_records_of_one_function_are_damage() {
    {
        printf -- '---\nHeapProfileRecords:\n'
        for guid in 0x4141414141414141 0x4242424242424242; do
            echo "  - GUID: $guid"
            echo "    CallSites: [{Frames: [{Function: 1, LineOffset: 1, Column: 1, IsInlineFrame: false}]}]"
        done
    } >in.yaml
    profconv in.yaml two --format=memprof
    LC_ALL=C sed s/BBBBBBBB/AAAAAAAA/g two >twice
    refuses 'a function has two records' profconv twice out
}
