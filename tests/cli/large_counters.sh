# Large indexed profiles of counters are streamed. That must give what loading them whole gives.

# make_large NAME SEED [HASH_BASE]: about 5 MB, with namesakes, value sites, ties and pseudo records.
make_large() {
    awk -v seed="$2" -v base="${3:-}" 'BEGIN {
        print base ? ":csir" : ":ir"
        for (f = seed; f < 20000 + seed; f++) {
            for (copy = 0; copy <= (f % 50 == 0); copy++) {
                count = f % 3000 ? 20 : 20 + seed
                printf "f%d%s\n%s%d\n%d\n", f, f == 777 ? ".__uniq.1" : "", base, 100000 + f + copy, count
                for (i = 0; i < count; i++)
                    print (f % 997 == 0 && i == 0 ? "18446744073709551615" : f % 3 ? 0 : f % 600 * (i + 1))
                if (f % 7 == 0)
                    printf "1\n1\n1\n3\n8:%d\n%d:5\n4:5\n", f, 16 + seed
                print ""
            }
        }
    }' > "$1.proftext"
    profconv "$1.proftext" "$1"
    test "$(wc -c < "$1")" -gt $((4 << 20))
}

# shows_alike FILE OPTION...: --from makes show load the whole profile.
shows_alike() {
    profconv show "$@" > streamed
    profconv show "$@" --from=profdata > loaded
    test -s streamed
    cmp streamed loaded
}

test_streamed_reports_equal_loaded_ones() {
    make_large large 1
    shows_alike large
    has streamed '19,980 functions'
    has streamed 'funique-internal-linkage-names'
    shows_alike large --json --topn=300
    shows_alike large --json --topn=0
    shows_alike large --instr --all-functions --counts --memop-sizes --detailed-summary
    test "$(grep -c '^Counters:$' streamed)" = 1
    has streamed '^Functions shown: 20400$'
    shows_alike large --instr --function=f1999 --num-threads=3
    shows_alike large --instr --all-functions --value-cutoff=900 --list-below-cutoff
    shows_alike large --instr --covered
    shows_alike large --instr --topn=5
}

test_streamed_reports_hide_a_suffix_unless_names_collide() {
    make_large large 1
    printf '%s\n' :ir alone.__uniq.1 1 1 90000000 twin.__uniq.1 1 1 80000000 twin.__uniq.2 1 1 1 > hot.proftext
    profconv merge large hot.proftext -o with_hot
    shows_alike with_hot
    profconv overlap large with_hot > compared
    for report in streamed compared; do
        has $report ' alone( |$)'
        has $report ' twin.__uniq.1( |$)'
    done
}

test_overview_of_context_sensitive_counters_alone() {
    make_large large 1 1152921504607
    shows_alike large --json
    has streamed '"functions": ?19980'
}

test_streamed_merge_equals_a_loaded_one() {
    make_large first 1
    make_large second 40
    profconv merge first --weighted-input=3,second -o streamed 2> streamed.log
    profconv merge first --weighted-input=3,second -o loaded --failure-mode=all 2> loaded.log
    cmp streamed loaded
    cmp streamed.log loaded.log
    has streamed.log 'second: in 12 of 20400 functions, first in f[0-9]+000, counters or sites do not match'
}

test_damage_in_a_streamed_table_is_an_error() {
    make_large large 1
    cp large damaged
    head -c 2000 /dev/zero | tr '\0' '\377' | dd of=damaged bs=1000 seek=3000 conv=notrunc 2> /dev/null
    for command in 'show' 'show --instr --all-functions' 'merge large' 'overlap large'; do
        refuses 'damaged.*: (damaged|truncated)' profconv $command damaged -o out
    done
    profconv merge large damaged -o skipped --failure-mode=all
    profconv merge large -o alone
    cmp skipped alone
}

# make_sized NAME FIRST COUNT: front-end counters, half of whose hashes LLVM's summary leaves out.
make_sized() {
    awk -v first="$2" -v count="$3" 'BEGIN {
        for (f = first; f < first + count; f++) {
            printf "g%d\n%s%d\n30\n", f, f % 2 ? "1152921504607" : "", 100000 + f
            for (i = 0; i < 30; i++)
                print f % 4 == 0 ? 0 : (f * (i + first)) % 300007
            print (f % 11 ? "" : "$1\n0x" 1 + first % 9 "\n")
        }
    }' > "$1.proftext"
    profconv "$1.proftext" "$1"
    test "$(wc -c < "$1")" -gt $((4 << 20))
}

merges_alike() {
    profconv merge "$@" -o loaded --failure-mode=all 2> loaded.log
    for threads in 1 3; do
        profconv merge "$@" -o streamed --num-threads=$threads 2> streamed.log
        cmp streamed loaded
        cmp streamed.log loaded.log
    done
}

overlaps_alike() {
    profconv overlap "$@" --from=profdata > loaded
    for threads in 1 3; do
        profconv overlap "$@" --num-threads=$threads > streamed
        cmp streamed loaded
    done
}

test_sums_of_tables_of_different_sizes() {
    make_sized small 1 15000
    make_sized other 14001 15000
    make_sized big 7003 40000
    merges_alike small
    merges_alike small other
    merges_alike --weighted-input=2,big small other --indexed-version=14
    merges_alike small big --indexed-version=7
    merges_alike small big --match-llvm
    profconv show streamed --instr > listing
    has listing '^Total functions: 47002$'
}

test_streamed_overlap_equals_a_loaded_one() {
    make_large first 1
    make_large second 40
    overlaps_alike first second
    has streamed 'Functions whose share moved most \(10 of '
    overlaps_alike second first --topn=500
    overlaps_alike first second --value-cutoff=11000
    overlaps_alike first second --instr --function=f1999
    has streamed 'MemOP profile overlap'
}

test_overlap_does_not_trust_a_stated_summary() {
    make_sized small 1 15000
    make_sized big 7003 40000
    profconv merge big -o partly_summed --match-llvm
    overlaps_alike small partly_summed
    overlaps_alike partly_summed small --instr --value-cutoff=300000
    overlaps_alike small partly_summed --instr --value-cutoff=300000
}

test_large_text_output_and_filters_still_see_all_records() {
    make_large large 1
    profconv merge large large --sparse -o sparse
    test "$(wc -c < sparse)" -lt $((3 << 20))
    profconv merge large large --text -o text
    test "$(grep -c '^# Func Hash' text)" = 20400
}

# Zeros may follow a raw profile. A large one takes the names that the sum knows, and decodes its own
# for the others.
test_large_raw_profiles_merge_as_small_ones_do() {
    for name in gate shapes; do
        cp "$FIXTURES/pages/$name.profraw" "$name"
        { cat "$name" && head -c $((4 << 20)) /dev/zero; } > "large_$name"
    done
    cat gate large_shapes > large_both
    profconv merge gate gate shapes gate shapes --text -o small
    profconv merge large_gate large_both large_gate large_shapes --text -o large
    cmp small large
    has large '^_Z7size_ofIlEiT_$'
}

test_a_streamed_report_ignores_no_option() {
    make_large large 1
    exits 2 'only a heap profile' profconv overlap large large --cold-only
    exits 2 'use-offset=0 has no effect' profconv show large --use-offset=0
}
