# Inputs of many chunks and batches give one result at any number of threads. Under ThreadSanitizer
# these are also what keeps several workers busy at once.

# alike ARGUMENTS...: leaves the result in `result`.
alike() {
    rm -f result
    profconv "$@" -q -j 1 -o result
    for threads in 2 7; do
        rm -f other
        profconv "$@" -q -j $threads -o other
        cmp result other
    done
}

test_sample_profiles() {
    awk 'BEGIN { for (i = 0; i < 30000; i++)
        printf "f%d:%d:1\n 1: %d g%d:1\n 2: h%d:1\n  1: 1\n", i % 29000, i, i % 97, i, i % 50 }' >lines
    awk 'BEGIN { for (i = 0; i < 30000; i++)
        printf "[f%d:%d @ g%d]:%d:1\n 1: %d\n !CFGChecksum: 7\n", i % 700, i % 11, i % 300, i, i % 97 }' >contexts
    for input in lines contexts; do
        alike merge $input --text
        alike merge $input --use-md5 --compress-all-sections
        alike merge $input
        mv result packed
        alike merge packed $input packed --text
        alike merge packed --convert-sample-profile-layout=flat --format=folded
        alike show packed --sample --hot-func-list
        alike show packed --function=g1
        alike overlap packed $input
    done
}

test_counter_profiles() {
    awk 'BEGIN { print ":ir"; for (i = 0; i < 30000; i++) printf "f%d\n%d\n2\n%d\n1\n\n", i, i, i % 97 }' >text
    alike merge text
    mv result indexed
    alike merge indexed text indexed --text
    alike show indexed --instr --all-functions --counts
    alike show indexed
    alike overlap indexed text --instr
    alike merge $(for i in $(seq 50); do echo "$FIXTURES/instr/ir-22.profraw"; done)
}

test_heap_profiles() {
    awk 'BEGIN { print "HeapProfileRecords:"; for (i = 0; i < 3000; i++)
        printf "- {GUID: f%d, AllocSites: [{MemInfoBlock: {AllocCount: 1, TotalSize: %d}, Callstack: " \
            "[{Function: f%d, LineOffset: 1, Column: 2, IsInlineFrame: false}]}]}\n", i, i, i }' >yaml
    alike merge yaml
    mv result indexed
    alike merge indexed yaml --text
    alike show indexed --memory
}

test_recordings() {
    for name in line probe; do
        unpack recordings/$name{,.cs.perfscript,.data}
        for i in $(seq 6); do cat $name.cs.perfscript; done >trace
        alike merge trace $name.data --binary=$name
        alike merge trace --ignore-stack-samples
        alike merge trace --format=aggperfscript
    done
}
