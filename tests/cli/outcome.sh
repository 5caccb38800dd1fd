# The account of a run, its report and its gate.

test_the_account_goes_to_standard_error_unless_quiet() {
    unpack recordings/{line,line.perfscript}
    exits 0 '^ +800 samples read' profconv line.perfscript out
    has stderr 'used, in .*line$'
    has stderr 'density: enough'
    exits 0 'density: low; record [0-9.]+x more' profconv line.perfscript out --profile-density-threshold=1e6
    profconv line.perfscript out --quiet 2>stderr
    lacks stderr .
}

test_more_samples_are_advised_only_where_they_help() {
    unpack recordings/{line,line.perfscript}
    awk '/PERF_RECORD/ || ++samples <= 100' line.perfscript >few.perfscript
    exits 0 'density: low; record 4\.[0-9]x more' profconv few.perfscript out
    # Lines that never ran lower the density, and lines that were seen once hint at unseen ones.
    { echo 'main:900:0'; echo ' 1: 900'; seq -f ' %g: 0' 2 1000; } >cold.txt
    exits 0 ' 0.9 density: low, but enough; there is no need' profconv --llvm-sample-profile cold.txt --binary line -o out
    { echo 'main:1000:0'; echo ' 1: 900'; seq -f ' %g: 1' 2 101; } >thin.txt
    exits 0 ' 9.9 density: low; record 2.0x more' profconv --llvm-sample-profile thin.txt --binary line -o out
}

test_the_report_accounts_for_every_sample() {
    unpack recordings/{line,probe,line.data}
    profconv line.data out --report=report.json
    python3 - <<'END'
import json
report = json.load(open("report.json"))
samples = report["samples"]
assert samples["read"] == 800 == samples["used"] + samples["in_other_files"] + samples["dropped"]
assert samples["in_other_files"] == sum(file["samples"] for file in report["other_files"]) > 0
assert report["density"] > 0 and not report["counts_are_estimates"]
END
    rm out
    refuses . profconv line.data out --binary probe --report=report.json
    has report.json '"error": '
}

test_a_missed_density_gate_writes_no_profile() {
    unpack recordings/{line,line.perfscript}
    exits 3 'below --min-density' profconv line.perfscript out --min-density=1e6 --report=report.json
    [ ! -e out ]
    has report.json '"density": '
    profconv line.perfscript out --min-density=1
}

test_density_and_mappings_print_as_llvm_does() {
    needs llvm-profgen-22
    unpack recordings/{line,line.perfscript}
    local options=(--binary line --perfscript line.perfscript --show-density --show-mmap-events -o out)
    llvm-profgen-22 "${options[@]}" >theirs
    profconv "${options[@]}" | diff - theirs
}

test_a_binary_from_the_cache_keeps_its_recorded_name() {
    needs llvm-readelf-22
    unpack recordings/{line,line.data}
    local id
    id=$(llvm-readelf-22 -n line | sed -n 's/.*Build ID: //p')
    mkdir -p profiles ".debug/.build-id/${id:0:2}/${id:2}"
    mv line ".debug/.build-id/${id:0:2}/${id:2}/elf"
    HOME=$PWD exits 0 'used, in /.*/line$' profconv line.data profiles
    [ -s profiles/line.prof ]
}

test_a_folder_gets_one_profile_for_each_binary() {
    unpack recordings/{line,fs}{,.perfscript,.txt}
    # This machine's libraries are not those that were recorded.
    sed -i 's,/usr/lib/.*/,/gone/,' line.perfscript fs.perfscript
    mkdir profiles
    sed -i s,/usr/lib,/gone, ./*.perfscript
    profconv merge line.perfscript fs.perfscript --all-binaries --text -o profiles
    cmp profiles/line.txt line.txt
    cmp profiles/fs.txt fs.txt
    exits 1 'profiles: is a folder' profconv line.txt profiles
}
