# Instrumentation profiles: conversion, merging, LLVM's listings, and compilers that use the result.

INSTR=$FIXTURES/instr

indexed_version() {
    od -An -j8 -N4 -tu4 "$1" | tr -d ' '
}

# run_instrumented PROFILE COMPILER FLAG...
run_instrumented() {
    "${@:2}" "$INSTR/shapes.cpp" -o program
    LLVM_PROFILE_FILE=$1 ./program
}

# uses_profile COMPILER FLAG: classify gets its 100 calls, and nothing is out of date.
uses_profile() {
    "$@" -Werror -Wprofile-instr-out-of-date -Wprofile-instr-missing -S -emit-llvm \
        "$INSTR/shapes.cpp" -o used.ll
    has used.ll "^$(sed -n 's/^define.*@classify(.*!prof \(![0-9]*\).*/\1/p' used.ll) = .*count\", i64 100}"
}

test_raw_profiles_give_llvms_text() {
    for name in ir-13 ir-14 front-end-14 mcdc-18 ir-22 mcdc-22 coverage-22; do
        profconv "$INSTR/$name.profraw" out.proftext
        cmp out.proftext "$INSTR/$name.proftext"
        profconv out.proftext indexed
        profconv indexed - | cmp - out.proftext
    done
}

test_raw_version_11_and_32_bit_files_hold_the_same() {
    profconv "$INSTR/ir-23.profraw" - | cmp - "$INSTR/ir-22.proftext"
    profconv "$INSTR/mcdc-23.profraw" - | cmp - "$INSTR/mcdc-22.proftext"
    profconv "$INSTR/mcdc-22-i386.profraw" - | cmp - "$INSTR/mcdc-22.proftext"
}

test_indexed_profile_has_llvms_bytes() {
    profconv "$INSTR/ir-22.profraw" out --match-llvm
    cmp out "$INSTR/ir-22.profdata"
}

test_tables_of_any_size_have_llvms_bytes() {
    needs llvm-profdata-22
    for count in 1 2 3 11 23 24 47 48 49 95 96 97 383 384 1535 1536 7000; do
        seq $count | awk 'NR == 1 { print ":ir" } { print "f" $1 * 7919 % 10007 "\n1\n1\n" $1 }' >in
        profconv in ours
        llvm-profdata-22 merge in -o theirs
        cmp ours theirs
    done
}

test_vtable_names_are_kept_unless_matching_llvm() {
    profconv "$INSTR/ir-22.profraw" kept
    profconv kept out.txt
    has out.txt '^_ZTV6Square:75$'
    profconv kept out.txt --match-llvm
    lacks out.txt _ZTV
}

test_listings_are_llvms() {
    unpack instr/ir-22.profraw instr/ir-14.proftext
    profconv show --instr ir-22.profraw --all-functions --counts --ic-targets --memop-sizes \
        --show-vtables --topn=3 --detailed-summary --binary-ids --temporal-profile-traces |
        diff - "$INSTR/ir-22.show"
    profconv overlap --instr ir-14.proftext ir-22.profraw --function=classify |
        diff - "$INSTR/ir.overlap"
}

test_listing_options_agree_with_llvm() {
    needs llvm-profdata-22
    cat "$INSTR/mcdc-22.profraw" "$INSTR/mcdc-22.profraw" >twice.profraw
    for file in twice.profraw "$INSTR/ir-22.profdata" "$INSTR/ir-14.proftext"; do
        for options in --covered '--text --function=co' '--value-cutoff=50 --all-functions' \
            '--value-cutoff=50 --list-below-cutoff' '--profile-version --showcs' \
            '--detailed-summary --detailed-summary-cutoffs=990000,500000'; do
            diff <(profconv show --instr $options "$file") <(llvm-profdata-22 show $options "$file")
        done
    done
}

test_for_llvm_picks_the_version_and_warns_once() {
    for pair in 5:4 9:5 11:6 12:7 14:7 15:8 16:9 17:10 18:11 19:12 21:12 22:13 23:14; do
        profconv "$INSTR/ir-22.profraw" out --for-llvm="${pair%:*}" 2>"stderr-${pair%:*}"
        [ "$(indexed_version out)" = "${pair#*:}" ]
    done
    has stderr-14 'version 7 cannot hold: binary IDs, temporal traces, vtable profiles$'
    [ "$(wc -l <stderr-14)" = 1 ]
    [ ! -s stderr-19 ]
    exits 0 'cannot hold: MC/DC bitmaps' profconv "$INSTR/mcdc-22.profraw" out --for-llvm=17
    exits 2 'LLVM 5 and later' profconv "$INSTR/ir-22.profraw" out --for-llvm=4
    exits 2 'up to 9, not 12' profconv "$INSTR/ir-22.profraw" out --for-llvm=16 --indexed-version=12
}

# default_version VERSION INPUT...
default_version() {
    profconv merge "${@:2}" -o out
    [ "$(indexed_version out)" = "$1" ] || fail "version $(indexed_version out), not $1, of ${*:2}"
}

test_the_default_version_suits_the_compilers_of_the_inputs() {
    cp "$INSTR"/*.prof* .
    default_version 7 ir-13.profraw
    default_version 7 front-end-14.profraw front-end-14.profraw
    default_version 11 mcdc-18.profraw
    default_version 12 ir-22.profraw
    default_version 13 mcdc-22.profraw
    default_version 14 ir-23.profraw
    default_version 13 ir-14.proftext
    default_version 13 ir-22.profdata
    default_version 13 ir-14.profraw --match-llvm
    profconv ir-14.proftext newer
    default_version 7 newer ir-14.profraw
    default_version 12 ir-22.profraw ir-14.profraw # which has vtables and a trace
}

test_an_old_front_end_profile_keeps_its_version() {
    profconv "$INSTR/front-end-14.proftext" old --indexed-version=5
    default_version 5 old
    default_version 5 old --for-llvm=22
    exits 0 'other front-end hashes' profconv old out --indexed-version=7
    exits 0 'other front-end hashes' profconv merge old "$INSTR/front-end-14.profraw" -o out
}

test_a_version_that_would_be_misread_is_refused() {
    printf '%s\n' :ir :entry_first f 1 1 5 >in
    refuses 'write version 7 or later' profconv in out --for-llvm=11
}

test_llvm_reads_the_old_versions_as_written() {
    needs llvm-profdata-22
    for version in 4 5 6; do
        profconv "$INSTR/ir-14.proftext" old --indexed-version=$version
        llvm-profdata-22 merge --text old | cmp - "$INSTR/ir-14.proftext"
        profconv old - | cmp - "$INSTR/ir-14.proftext"
    done
}

test_objects_and_a_runtime_of_different_releases_are_named() {
    needs clang++-22 clang++-14
    clang++-22 -fprofile-instr-generate -c "$INSTR/shapes.cpp"
    clang++-14 -fprofile-instr-generate shapes.o -o program
    LLVM_PROFILE_FILE=mixed.profraw ./program
    refuses 'different LLVM releases; link' profconv mixed.profraw out
}

test_loop_entry_counters_are_not_written_for_a_release_that_misreads_them() {
    printf '%s\n' :ir :instrument_loop_entries f 1 1 5 >in
    refuses 'LLVM 19 would misread' profconv in out --for-llvm=19
    profconv in out --for-llvm=20
}

test_long_front_end_hashes_keep_version_12() {
    profconv "$INSTR/front-end-14.proftext" out
    [ "$(indexed_version out)" = 12 ]
    exits 0 'ignore 1 large function' profconv "$INSTR/front-end-14.profraw" out --match-llvm
    [ "$(indexed_version out)" = 13 ]
    exits 0 'need indexed version 13' profconv "$INSTR/mcdc-22.profraw" out --for-llvm=19
}

test_clang_22_uses_our_profiles() {
    needs clang++-22
    run_instrumented ir.profraw clang++-22 -O1 -fprofile-generate
    profconv ir.profraw ir.profdata
    uses_profile clang++-22 -O1 -fprofile-use=ir.profdata
    for name in mcdc-22 front-end-14; do
        profconv "$INSTR/$name.profraw" front-end.profdata
        uses_profile clang++-22 -fprofile-instr-use=front-end.profdata
    done
}

test_clang_14_uses_our_profiles() {
    needs clang++-14
    run_instrumented ir.profraw clang++-14 -O1 -fprofile-generate
    profconv ir.profraw ir.profdata
    uses_profile clang++-14 -O1 -fprofile-use=ir.profdata
    profconv "$INSTR/front-end-14.profraw" front-end.profdata
    uses_profile clang++-14 -fprofile-instr-use=front-end.profdata
}

test_context_sensitive_round_agrees_with_llvm() {
    needs clang++-22 llvm-profdata-22
    run_instrumented first.profraw clang++-22 -O2 -fprofile-generate
    profconv first.profraw first.profdata
    run_instrumented second.profraw clang++-22 -O2 -fprofile-use=first.profdata -fcs-profile-generate
    profconv merge first.profdata second.profraw -o ours --for-llvm=22
    llvm-profdata-22 merge first.profdata second.profraw -o theirs
    cmp -n 936 ours theirs # the header and both summaries
    diff <(llvm-profdata-22 merge --text ours) <(llvm-profdata-22 merge --text theirs)
    uses_profile clang++-22 -O2 -fprofile-use=ours
}

test_correlated_profiles_find_their_functions() {
    needs clang++-22
    run_instrumented usual.profraw clang++-22 -g -fprofile-generate -mllvm -disable-vp
    profconv merge -q usual.profraw usual.profraw --text -o expected
    for mode in debug-info binary; do
        run_instrumented $mode.profraw clang++-22 -g -fprofile-generate -mllvm -disable-vp \
            -mllvm -profile-correlate=$mode -Wl,--build-id
        mv program $mode
        refuses 'without their functions.*--binary-file' profconv $mode.profraw out
        profconv merge -q $mode.profraw $mode.profraw --binary-file=$mode --text | cmp - expected
    done
    refuses 'no ELF or dSYM file.* has the build ID' profconv merge binary.profraw --debug-info=debug-info -o out

    id=$(readelf -n binary | awk '/Build ID/ { print $3 }')
    install -D binary "ids/.build-id/${id:0:2}/${id:2}.debug"
    objcopy -R .note.gnu.build-id debug-info anonymous
    profconv merge -q binary.profraw debug-info.profraw --debug-info=anonymous --debug-file-directory=ids \
        --text | cmp - expected
    exits 0 'binary-file has no effect' profconv merge "$FIXTURES/samples/lines.txt" --binary-file=binary -o samples
}

# The counters lie alike in both programs, so a run of the one for Linux stands for the other's.
test_a_dsym_file_correlates() {
    needs clang-22 ld64.lld-22 dsymutil-22
    echo 'static int odd(int n) { return n & 1 ? 1 : 0; } int main(void) { return odd(2) + odd(4); }' > a.c
    local build=(clang-22 -fprofile-generate -mllvm -disable-vp -mllvm -profile-correlate=debug-info a.c)
    "${build[@]}" -g -Wl,--build-id=none -o linux
    LLVM_PROFILE_FILE=raw ./linux
    profconv merge raw --debug-info=linux --text -o expected
    has expected '^a.c;odd$'
    for version in 4 5; do
        "${build[@]}" -gdwarf-$version --target=arm64-apple-macos13 -c -o a.o
        ld64.lld-22 -arch arm64 -platform_version macos 13 13 -undefined dynamic_lookup a.o -o mac
        dsymutil-22 mac
        profconv merge raw --debug-info=mac.dSYM/Contents/Resources/DWARF/mac --text | cmp - expected
    done
}

test_continuous_mode_without_value_data_needs_force() {
    needs clang++-22
    run_instrumented %ccontinuous.profraw clang++-22 -O1 -fprofile-generate -fprofile-continuous
    refuses 'continuous mode' profconv continuous.profraw out
    profconv continuous.profraw out --force
    uses_profile clang++-22 -O1 -fprofile-use=out
}

test_a_large_indexed_profile_reads_alike_in_every_way() {
    seq 20000 | awk '{ print "function" $1 "\n" $1 "\n1\n" $1 % 7 }' >in
    profconv in indexed
    profconv in expected.txt
    profconv indexed - -j 1 | cmp - expected.txt
    profconv indexed - -j 5 | cmp - expected.txt
    gzip <indexed | profconv - - | cmp - expected.txt
    sed s/function19999/function1999x/ indexed >damaged
    refuses "'function1999x' does not match its hash" profconv damaged out
    profconv show --instr --function=1999x damaged >listing
    has listing '^  function1999x:$'
    profconv show --instr --all-functions --counts --topn=9 --detailed-summary indexed -j 1 >listing
    profconv show --instr --all-functions --counts --topn=9 --detailed-summary indexed -j 5 | cmp - listing
    has listing '^Total count: 59998$'
    profconv in -j 5 again
    cmp again indexed
}

test_sparse_keeps_all_records_of_a_name_that_ran() {
    printf '%s\n' :ir f 1 1 0 g 1 1 0 f 2 1 7 f 3 1 0 >in
    profconv merge --sparse --text in -o out
    [ "$(grep -c '^f$' out)" = 3 ]
    lacks out '^g$'
}

test_merge_mixes_releases_and_weights() {
    profconv merge "$INSTR/ir-14.profraw" --weighted-input=3,"$INSTR/ir-22.profraw" \
        "$INSTR/ir-22.profdata" "$INSTR/ir-14.proftext" -o out
    profconv show --instr --counts --function=Square7corners out >listing
    [ "$(sed -n 's/.*Block counts: \[\(.*\)\]/\1/p' listing | awk '{ s += $1 } END { print s }')" = 450 ]
}

test_merge_is_the_same_on_any_number_of_threads() {
    mkdir runs
    for i in $(seq 100 229); do
        cp "$INSTR/ir-22.profraw" "runs/$i-a.profraw"
        cp "$INSTR/ir-14.profraw" "runs/$i-b.profraw"
    done
    for threads in 1 2 7; do
        exits 0 'sample of 100 of the 130 temporal' profconv merge runs -j $threads -o $threads
    done
    cmp 1 2
    cmp 1 7
    for size in 5 120; do
        profconv merge runs -o out --temporal-profile-trace-reservoir-size=$size \
            --temporal-profile-max-trace-length=2
        profconv show --instr --temporal-profile-traces out >listing
        has listing "samples=$size seen=130"
        has listing 'weight=1 count=2'
    done
}

test_a_damaged_input_fails_the_merge_or_adds_nothing() {
    unpack instr/ir-22.profraw
    head -c -8 ir-22.profraw >cut.profraw
    refuses 'cut.profraw.*truncated' profconv merge ir-22.profraw cut.profraw -o out
    exits 0 'skipped cut.profraw' \
        profconv merge --failure-mode=all cut.profraw ir-22.profraw cut.profraw -j 1 -o out
    profconv ir-22.profraw alone
    cmp out alone
}

test_incompatible_kinds_name_both_files() {
    unpack instr/ir-22.profraw instr/mcdc-22.profraw instr/coverage-22.profraw
    refuses 'mcdc-22.profraw: .* ir-22.profraw: .*front-end.*IR-level' \
        profconv merge ir-22.profraw mcdc-22.profraw -o out
    refuses 'single-byte coverage' profconv merge ir-22.profraw coverage-22.profraw -o out
    cat ir-22.profraw mcdc-22.profraw >both.profraw
    refuses 'both.profraw: offset.*front-end' profconv both.profraw out
    profconv merge ir-22.profraw mcdc-22.profraw -o out --match-llvm
}

test_sparse_and_filters_drop_functions() {
    profconv merge --sparse --text "$INSTR/ir-22.profraw" -o out
    lacks out '^unused$'
    has out '^classify$'
    profconv merge --text --function='^c' --no-function=classify "$INSTR/ir-14.profraw" -o out
    [ "$(grep -c 'Func Hash' out)" = 1 ]
    has out '^_ZNK6Square7cornersEv:75$'
}

test_text_as_an_editor_saves_it() {
    printf '\xef\xbb\xbf# by hand\r\n\r\n:IR \r\n  f\r\n0x10 # hash\r\n2\r\n\t7\r\n\r\n8' >in
    profconv show --instr --counts --all-functions in >listing
    has listing 'Hash: 0x0+10$'
    has listing 'Block counts: \[7, 8\]'
}
