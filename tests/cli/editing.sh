# --scale, merge --normalize and --no-call-target.

test_scale_rounds_to_the_nearest_count_but_0() {
    printf 'f:300:5\n 1: 100 g:99\n 2: 1\n 3: 0\n 4: h:200\n  1: 200\n' >in
    profconv in out --text --scale=0.3
    printf 'f:90:2\n 1: 30 g:30\n 2: 1\n 3: 0\n 4: h:60\n  1: 60\n' | cmp - out
}

test_scale_agrees_with_a_weight_for_every_kind() {
    printf 'main;f 3\nmain 2\n' >stacks.folded
    printf '1 main 4 1 f 0 2 7\n' >branches.fdata
    for file in "$FIXTURES"/{recordings/probe.contexts.txt,samples/vtables.txt,instr/ir-22.profdata} \
        "$FIXTURES"/{contextual/server.yaml,recordings/line.unsym} stacks.folded branches.fdata; do
        profconv merge "$file" --scale=3 --text -o "scaled.${file##*.}"
        profconv merge --weighted-input="3,$file" --text -o "weighed.${file##*.}"
        cmp {scaled,weighed}."${file##*.}"
    done
}

test_scale_is_refused_where_it_means_nothing() {
    printf 'f:9000000000000000000:0\n 1: 5\n' >in
    exits 2 'heap profile cannot be scaled' profconv "$FIXTURES/memprof/parts.yaml" out --scale=2
    exits 2 'only whether code ran' profconv "$FIXTURES/instr/coverage-22.profraw" out --scale=2
    exits 2 'above 0' profconv in out --scale=0
    exits 2 '--scale must lie between' profconv in out --scale=1e30
    refuses 'exceed 64 bits' profconv in out --scale=3
}

test_normalize_gives_each_input_the_largest_total_before_its_weight() {
    printf 'f:900:0\n 1: 900\n' >a
    printf 'g:7:0\n 1: 5\n 2: 2\n' >b
    printf 'g:2700:0\n 1: 1929\n 2: 771\nf:900:0\n 1: 900\n' >expected
    profconv merge --weighted-input=1,a --weighted-input=3,b --normalize --text | cmp - expected
    profconv merge --weighted-input=3,b --weighted-input=1,a --normalize --text | cmp - expected

    printf ':ir\nf\n1\n2\n30\n10\n' >a
    printf ':ir\nf\n1\n2\n0\n4\n' >b
    profconv merge a b --normalize --text | grep -v '^#' | tr '\n' ' ' >out
    has out 'f 1 2 30 50 '
}

test_many_light_stacks_keep_their_share() {
    seq -f 'light;f%g 1' 100 >light.folded
    echo 'heavy 140' >heavy.folded
    profconv merge light.folded heavy.folded --normalize -o sum.folded
    [ "$(awk '/^light/ { sum += $2 } END { print sum }' sum.folded)" = 140 ]
    profconv sum.folded small.folded --scale=0.1
    has small.folded '^heavy 14$'
    [ "$(grep -c '^light.* 1$' small.folded)" = 14 ]
}

test_normalize_weighs_a_recording_like_a_profile() {
    needs zstd
    unpack recordings/line recordings/line.perfscript
    printf 'other:1:0\n 1: 1\n' >small
    profconv line.perfscript alone --binary=line --text
    profconv merge small line.perfscript --binary=line --normalize --text -o out
    has out "^other:$(awk -F: '/^[^ ]/ { sum += $2 } END { print sum }' alone):0"
    exits 2 'leave out --report' profconv merge line.perfscript --normalize --report=r -o out
}

test_normalize_and_bad_inputs() {
    printf 'f:9:0\n 1: 9\n' >a
    printf 'g:0:0\n 1: 0\n' >zero
    printf 'f:9:0\n nonsense\n' >bad
    refuses 'bad' profconv merge a bad --normalize -o out
    exits 0 'skipped bad' profconv merge bad a --normalize --failure-mode=all --text -o kept
    cmp a kept
    exits 0 'zero has a total of 0' profconv merge zero a --normalize -o kept
    exits 2 'heap profile cannot' profconv merge "$FIXTURES/memprof/parts.yaml" --normalize -o out
}

test_call_targets_are_dropped_and_their_lines_stay() {
    printf 'f:30:0\n 1: 10 _Z4slowi:6 fast:4\n 2: h:20\n  1: 20 _Z4slowi:20\n' >in
    profconv in out --text --no-call-target='^slow\('
    printf 'f:30:0\n 1: 10 fast:4\n 2: h:20\n  1: 20\n' | cmp - out
    profconv merge in --use-md5 -o md5
    profconv md5 out --text --no-call-target=fast --no-call-target=_Z4slowi
    has out '^ 1: 10$'
    exits 0 'no call target .* matches --no-call-target' profconv in out --no-call-target=other

    printf ':ir\nf\n1\n1\n9\n1\n0\n1\n2\nslow:6\nfast:3\n\nslow\n2\n1\n6\n\nfast\n3\n1\n3\n' >in
    profconv in out --text --no-call-target=slow
    has out '^fast:3$'
    has out '^slow$'
    lacks out 'slow:6'
    exits 2 'leave out --no-call-target' profconv "$FIXTURES/contextual/server.yaml" x --no-call-target=f
}
