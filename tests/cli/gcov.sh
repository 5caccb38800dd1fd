# GCC's AutoFDO file: what is written for each release, what is read, and what GCC makes of it.

version_of() {
    [ "$(head -c4 "$1")" = adcg ] || fail "$1 is not in the format gcov"
    od -An -tx4 -j4 -N4 "$1" | xargs
}

is_extbinary() {
    profconv "$1" probed --from=extbinary
}

# becomes OPTION LINE...: `in`, written as gcov with that option and read back, has these lines.
becomes() {
    profconv in file --format=gcov "$1"
    profconv file - | diff <(printf '%s\n' "${@:2}") -
}

# ---- Dialects

test_each_release_gets_its_version() {
    local pair
    for pair in gcc=5:00000001 gcc=11:00000001 gcc=12:00000002 gcc=15:00000002 gcc=16:00000003 llvm=22:3430372a; do
        profconv "$FIXTURES/samples/lines.txt" out --format=gcov "--for-${pair%:*}"
        [ "$(version_of out)" = "${pair#*:}" ]
    done
    exits 0 'GCC 17 is not known' profconv "$FIXTURES/samples/lines.txt" out --for-gcc=17
    [ "$(version_of out)" = 00000003 ]
}

test_discriminators_are_those_that_the_release_asks_for() {
    printf '%s\n' f:1:7 ' 1: 50 g:5' ' 1.1: 900 g:6' ' 1.3: 7' ' 2.1: h:1' '  0: 10' ' 2.2: h:1' '  0: 20' >in
    local option
    for option in --for-gcc={11,12}; do
        becomes $option f:930:7 ' 1: 900 g:11' ' 2: h:30' '  0: 30'
    done
    for option in --for-gcc={13,16} --for-llvm=22; do
        becomes $option f:987:7 ' 1: 50 g:5' ' 1.1: 900 g:6' ' 1.3: 7' ' 2.1: h:10' '  0: 10' ' 2.2: h:20' '  0: 20'
    done
}

test_copies_of_code_add_up_for_gcc_16() {
    # Base 4: the original, its first copy, and a second that does four iterations at once.
    printf '%s\n' f:1:1 ' 1.4: 50' ' 1.5: 1' " 1.$((4 | 1 << 15)): 100 g:3" " 1.$((4 | 4 << 8 | 2 << 15)): 10 g:1" >in
    becomes --for-gcc=16 f:191:1 ' 1.4: 190 g:4' ' 1.5: 1'
    exits 0 'left out 2 of the lines and calls' profconv in file --for-gcc=15
}

test_clones_add_up_and_other_dots_stay() {
    printf '%s\n' f.isra.0:1:700 ' 1: 700 g.constprop.3:5 g.lto_priv.0:6' f.part.0.constprop.1:1:200 ' 1.1: 200' \
        f.cold:1:0 ' 2: 3' f._omp_fn.0:1:1 ' 1: 5' >in
    becomes --for-gcc=12 f:903:900 ' 1: 900 g:11' ' 2: 3' f._omp_fn.0:5:1 ' 1: 5'
    profconv in file --format=gcov --for-llvm=22
    profconv file out.txt
    has out.txt '^f.isra.0:700:700'
}

test_counts_stay_positive_for_gcc() {
    printf '%s\n' f:1:18446744073709551615 ' 1: 18446744073709551615' >in
    becomes --for-gcc=16 f:9223372036854775807:9223372036854775807 ' 1: 9223372036854775807'
}

test_the_file_is_the_same_at_any_thread_count_and_order() {
    for i in {1..3000}; do printf 'f%d:1:1\n 1: %d g%d:1 g%d:1\n' "$i" $((i % 7)) $((i % 5)) $((i % 9 + 5)) >"$i"; done
    cat {1..3000} >rising
    cat {3000..1} >falling
    profconv rising one --for-gcc=16 -j1
    profconv falling four --for-gcc=16 -j4
    cmp one four
}

test_what_it_cannot_hold_is_refused() {
    unpack samples/{probes.txt,contexts.txt,lines.22.md5,lines.txt,vtables.txt}
    exits 1 'probe-based.*--use-dwarf-correlation' profconv probes.txt out --for-gcc=15
    exits 1 'calling contexts.*--convert-sample-profile-layout=flat' profconv contexts.txt out --for-gcc=15
    exits 1 'MD5 names; give --binary' profconv lines.22.md5 out --for-gcc=15
    exits 1 'give the release with --for-gcc' profconv lines.txt out --format=gcov
    exits 2 'GCC 4 reads no sample profile' profconv lines.txt out --for-gcc=4
    exits 2 'no file suits both' profconv lines.txt out --for-gcc=15 --for-llvm=22
    exits 2 'is 1, 2, 3 or' profconv lines.txt out --gcov_version=4
    exits 2 'does not read this --gcov_version' profconv lines.txt out --gcov_version=1 --for-gcc=12
    exits 2 'for-gcc does not apply to the format extbinary' profconv lines.txt out --extbinary --for-gcc=12
    [ ! -e out ]
    exits 0 'vtable counts' profconv vtables.txt out --for-gcc=15
    profconv contexts.txt out --for-gcc=15 --convert-sample-profile-layout=flat
}

# ---- The choice of format

test_the_producer_decides_what_afdo_means() {
    unpack recordings/{gcc-line,gcc-line.data,line,line.data} gcov/tariff-16{,.unsym}
    exits 0 'the profile is for GCC' profconv gcc-line.data found.afdo
    [ "$(version_of found.afdo)" = 00000002 ]
    profconv gcc-line.data given.afdo --binary=gcc-line
    profconv gcc-line.data named --format=gcov
    profconv merge gcc-line.data -o merged.afdo
    profconv gcc-line.data packed.afdo.zst
    for file in given.afdo named merged.afdo; do cmp found.afdo $file; done
    zstd -dc packed.afdo.zst | cmp found.afdo -
    profconv tariff-16.unsym new.afdo --binary=tariff-16
    [ "$(version_of new.afdo)" = 00000003 ]
    profconv "$FIXTURES/recordings/gcc-line.txt" text.afdo --binary=gcc-line
    [ "$(version_of text.afdo)" = 00000002 ]

    profconv line.data clang.afdo 2>stderr
    lacks stderr GCC
    profconv line.data clang.prof
    cmp clang.afdo clang.prof
    exits 0 'GCC cannot read it; for GCC, give --for-gcc' profconv clang.prof unknown.afdo
    is_extbinary unknown.afdo
}

test_options_for_llvm_overrule_the_producer() {
    unpack recordings/{gcc-line,gcc-line.data,gcc-line.perfscript}
    profconv gcc-line.data out.prof
    is_extbinary out.prof
    for option in --for-llvm=22 --use-md5 --format=extbinary --extbinary; do
        profconv gcc-line.data out.afdo $option
        is_extbinary out.afdo
    done
    profconv --binary=gcc-line --perfscript=gcc-line.perfscript --output=out.afdo
    is_extbinary out.afdo
}

test_merged_files_stay_with_their_compiler() {
    printf '%s\n' f:5:1 ' 1: 5' >in
    for release in 11 12 16; do profconv in $release --for-gcc=$release; done
    printf '%s\n' f:5:1 ' 1.2: 5' | profconv - 15 --for-gcc=15
    profconv merge 16 16 -o sum
    [ "$(version_of sum)" = 00000003 ]
    profconv merge 12 15 -o sum
    profconv sum - | diff <(printf '%s\n' f:10:2 ' 1: 5' ' 1.2: 5') -
    refuses 'different versions.*--for-gcc' profconv merge 11 16 -o out
    profconv merge 11 16 in --gcc --for-gcc=11 -o sum
    [ "$(version_of sum)" = 00000001 ]
    ln -s "$PROFCONV" llvm-profdata
    ./llvm-profdata merge --sample --gcc 12 12 -o sum
    [ "$(version_of sum)" = 00000002 ]
    ./llvm-profdata merge --sample 12 -o sum
    is_extbinary sum
}

test_the_command_line_of_create_gcov() {
    unpack recordings/gcc-line{,.data}
    mv gcc-line.data perf.data
    ln -s "$PROFCONV" create_gcov
    ln -s "$PROFCONV" create_llvm_prof
    profconv perf.data expected --format=gcov
    ./create_gcov -binary gcc-line -gcov a -profile perf.data -gcov_version 2 -use_lbr=true
    ./create_gcov --binary=gcc-line
    profconv --binary=gcc-line --profile=perf.data --gcov=b
    for file in a fbdata.afdo b; do cmp expected $file; done
    exits 0 'reads version 2 alone' ./create_gcov --binary=gcc-line --gcov=old --gcov_version=1
    [ "$(version_of old)" = 00000001 ]
    ./create_llvm_prof --binary=gcc-line --gcov=text
    has text '^main:'
}

test_main_tells_the_producer_of_a_mixed_program() {
    needs gcc-12 clang-22 nm
    echo 'int work(int); int main(int argc, char **argv) { return work(argc); }' >main.c
    { echo 'volatile int v; int work(int x) {' && seq -f 'v += x * %g;' 200 && echo 'return v; }'; } >work.c
    convert() {
        local start
        start=$(nm "$1" | awk '$3 == "work" { sub(/^0*/, "", $1); print $1 }')
        printf '1\n%s-%s:100\n0\n' "$start" "$start" >counts
        profconv counts "$1.afdo" --binary="$1" --use-offset=0
    }
    gcc-12 -g -fPIC -c work.c -o gcc.o
    clang-22 -g -fPIC -c work.c -o clang.o
    gcc-12 -g main.c clang.o -o by-gcc
    clang-22 -g main.c gcc.o -o by-clang
    # Without main, most of the code does.
    echo 'int little(void) { return 1; }' >little.c
    clang-22 -g -fPIC -shared little.c gcc.o -o library
    for binary in by-gcc by-clang library; do convert $binary; done
    [ "$(version_of by-gcc.afdo)" = 00000002 ]
    [ "$(version_of library.afdo)" = 00000002 ]
    is_extbinary by-clang.afdo
}

# ---- Reading

# Version 3 as create_gcov writes it, with files and times. DEPTH nests f in itself.
spell_version_3() {
    needs perl
    perl -e 'sub text { pack "V Z*", 1 + length $_[0], $_[0] }
        my ($depth, $name) = @ARGV;
        print "adcg", pack("VV", 3, 0), pack("V Q<6 V Q<2", 0xa8000000, (9) x 5, 1, 990000, 9, 9),
            pack("VVV", 0xaa000000, 0, 1), text("a.c"), pack("V", 3), map({ text($_) . pack "V", 0 } "", "f", "g"),
            pack("VVV", 0xac000000, 0, 1), pack("Q<2", 4, 123456),
            pack("V4", 1, 0, 1, 2 << 16) x $depth,
            pack("V3 VVQ< VQ<Q<", 1, 1, 0, 3 << 16 | 1, 1, 9, 7, $name, 8), pack("V3", 0xae000000, 0, 0)' "$@"
}

test_files_of_other_writers_are_read() {
    spell_version_3 1 2 >in
    profconv in - | diff <(printf '%s\n' f:9:4 ' 2: f:9' '  3.1: 9 g:8') -
    gzip <in | profconv show - >shown
    has shown gcov
}

test_damaged_files_are_refused() {
    spell_version_3 1 3 >in
    refuses 'offset 0x[0-9a-f]+: name index 3 exceeds the table of 3' profconv in out
    spell_version_3 100000 2 >in
    refuses '4096' profconv in out
    spell_version_3 1 2 >whole
    cat whole whole >in
    refuses 'merge them instead' profconv in out
    # The last section may be missing, but no other cut leaves a profile.
    local size
    size=$(stat -c %s whole)
    for ((length = 4; length < size; length++)); do
        ((length != size - 12)) || continue
        head -c $length whole >in
        refuses 'trunc' profconv in out --from=gcov
    done
    printf 'adcg*22B\0\0\0\0' >in
    refuses 'gcda' profconv in out
    printf 'adcg\4\0\0\0\0\0\0\0' >in
    refuses 'version 4' profconv in out
    printf 'adcg:1:1\n 1: 1\n' | profconv - out
}

test_llvm_reads_its_version() {
    needs llvm-profdata-22
    profconv "$FIXTURES/recordings/line.txt" file --format=gcov --for-llvm=22
    llvm-profdata-22 merge --sample --text file | diff <(profconv file -) -
}

# ---- From a binary, and back into GCC

# figure FUNCTION KEY: in `profile.txt`, the head count for "head", or else the count of that line.
figure() {
    awk -F '[: ]+' -v name="$1" -v key="$2" '/^[^ ]/ { inside = $1 == name; if (inside && key == "head") print $3 }
        inside && /^ [^ ]/ && $2 == key { print $3 }' profile.txt
}

# within LOW HIGH A B: A is that many percent of B.
within() {
    (($4 > 0 && $3 * 100 >= $1 * $4 && $3 * 100 <= $2 * $4)) || fail "$3 is not $1% to $2% of $4"
}

test_functions_are_those_that_gcc_will_look_for() {
    unpack gcov/tariff-12{,.unsym}
    profconv tariff-12.unsym app.afdo --binary=tariff-12
    profconv app.afdo profile.txt
    local calls
    calls=$(figure _Z4billm head)
    # Two clones, under the linkage name that DWARF lacks.
    within 190 210 "$(figure _ZL6chargemi head)" "$calls"
    within 185 210 "$(figure _ZL6chargemi 2)" "$calls"
    has profile.txt '^ 7: [0-9]+ _ZL5usualm:[0-9]+ _ZL4rarem:'
    # The part that was split off and inlined again.
    within 45 55 "$(figure _Z5auditm 4)" "$calls"
    within 90 105 "$(figure _Z5auditm 2)" "$calls"
    lacks profile.txt '^ +[0-9]+: _Z5auditm:'
}

# block_count MARK: in GCC's `dump`, the largest count of a block that stores the mark.
block_count() {
    awk -v mark="sink ={v} $1;" '/<bb [0-9]+> \[/ { count = /\[count: / ? $4 + 0 : 0 }
        index($0, mark) && count > most { most = count } END { printf "%.0f\n", most }' dump
}

# applies RELEASE COMPILER...: the rebuilt program runs, and GCC has taken the profile's counts.
applies() {
    unpack "gcov/tariff-$1"{,.unsym} gcov/tariff.c
    profconv "tariff-$1.unsym" app.afdo --binary="tariff-$1"
    "${@:2}" -O3 -g tariff.c -o plain
    "${@:2}" -O3 -g tariff.c -o app -fauto-profile=app.afdo -fdump-ipa-afdo=dump
    [ "$(./app 1000)" = "$(./plain 1000)" ]
    # For each call of bill, they run 1/8, twice 1/4, and 1/2 times.
    within 20 32 "$(block_count 8008)" "$(block_count 4004)"
    within 85 115 "$(block_count 2002)" "$(block_count 4004)"
    # The usual target of an indirect call is now compared with.
    objdump -d plain >before
    objdump -d app >after
    lacks before 'lea .*usual'
    has after 'lea .*usual'
}

test_gcc_12_applies_the_profile() {
    needs gcc-12 g++-12 objdump
    applies 12 g++-12
    [ "$(block_count 1001)" = 0 ]
}

test_gcc_16_applies_the_profile() {
    # .ci/libraries installs it.
    local gcc=${GCC16:-${XDG_CACHE_HOME:-$(getent passwd "$UID" | cut -d: -f6)/.cache}/profconv-ci/gcc/bin/x86_64-conda-linux-gnu-gcc}
    needs "$gcc" objdump
    [[ $("$gcc" -dumpversion) == 16* ]] || skip "$gcc is not GCC 16"
    applies 16 "$gcc"
}

test_gcc_12_finds_the_hottest_of_names_that_it_confuses() {
    needs gcc-12
    printf 'void g(int);\nvoid f(int x) {\n  g(x);\n}\n' >f.c
    for order in cat tac; do
        printf '%s\n' 'f:1:1000| 1: 1000' 'f.resolver:1:1| 1: 1' | $order | tr '|' '\n' >in
        profconv in out --for-gcc=12
        gcc-12 -O2 -g -c f.c -fauto-profile=out -fdump-ipa-afdo=dump
        has dump 'bb 2> \[count: 1000\]'
    done
}

test_a_count_that_does_not_fit_gets_a_warning() {
    printf 'f:1:1\n 1: 1 g:9223372036854775808\n' >in
    exits 0 'cut to 2\^63-1' profconv in large --for-gcc=12

    # Three functions of one name, whose calls add up past 2^64.
    printf 'f%s:1:1\n 1: 1 g:9223372036854775807\n' 1 2 3 >in
    profconv in three --for-gcc=12
    LC_ALL=C sed 's/f[23]\x00/f1\x00/g' three >one
    exits 0 overflowed profconv one out.txt
}
