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
    for command in 'show' 'show --instr --all-functions' 'merge large'; do
        refuses 'damaged.*: (damaged|truncated)' profconv $command damaged -o out
    done
    profconv merge large damaged -o skipped --failure-mode=all
    profconv merge large -o alone
    cmp skipped alone
}
