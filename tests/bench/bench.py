#!/usr/bin/env python3
"""Times profconv, beside LLVM 22 where it is installed, and prints the table of docs/performance.md.

The inputs are made on first use, in build/bench/. Exits 1 if a job misses its target.
"""
import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple, Optional

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"
FOLDER = BUILD / "bench"
GEN, DATA = "llvm-profgen-22", "llvm-profdata-22"

COMPILE = f"clang++-22 -std=c++17 -O2 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -Wl,--build-id {HERE}/workload.cpp"
LINES = "-g -fdebug-info-for-profiling -funique-internal-linkage-names"
# About 3,000 bursts of 20 samples.
DENSELY, ROUNDS = "-F 1000 --burst-length=621", 10000

# The pattern of a file's name, and the command that makes it as `new`. @NAME is another such file.
RECIPES = {
    r"lines": f"{COMPILE} {LINES} -o new",
    r"probes": f"{COMPILE} -g -fpseudo-probe-for-profiling -funique-internal-linkage-names -o new",
    r"heap": f"{COMPILE} -gmlt -fdebug-info-for-profiling -fmemory-profile -no-pie -Wl,-z,noseparate-code -o new",
    r"covered": f"{HERE}/many-functions parts; clang++-22 -fprofile-instr-generate -fcoverage-mapping parts/main.cpp -o new",
    r"covered\.profraw": "LLVM_PROFILE_FILE=new ./@covered",
    r"covered\.proftext": "profconv merge --text @covered.profraw -o new",
    r"many(\d+)\.profdata": r"for i in $(seq \1 19); do sed s/^_Z/_Z$i/ @covered.proftext; done | profconv merge - -o new",
    r"counted": f"{COMPILE} -fprofile-generate -o new",
    r"(\w+)\.cs\.data": rf"profconv record {DENSELY} -g -o new -- ./@\1 {ROUNDS}",
    r"(\w+)\.data": rf"profconv record {DENSELY} -o new -- ./@\1 {ROUNDS}",
    r"long\.perfscript": "for i in $(seq 12); do cat @lines.perfscript; done > new",
    r"(.+)\.perfscript": r"profconv @\1.data new --format=perfscript",
    r"(.+)\.pb\.gz": r"profconv -q @\1.data new --format=pprof",
    r"big\.txt": "for i in $(seq 10 39); do sed s/_Z/_Z$i/g @lines.txt; done > new",
    r"other\.txt": "for i in $(seq 12 41); do sed s/_Z/_Z$i/g @lines.cs.txt; done > new",
    r"(lines.*)\.txt": r"profconv -q @\1.perfscript new --text",
    r"(.+)\.prof": r"profconv @\1.txt new",
    r"heap\.memprofraw": "MEMPROF_OPTIONS=log_path=dump ./@heap 6 16 && mv dump.* new",
    r"heap\.memprof": "profconv @heap.memprofraw new --binary @heap --memprof-version=4 --match-llvm",
    r"heap\.yaml": "profconv show --memory @heap.memprof -o new",
    r"raw": "mkdir new; for i in $(seq 1000); do LLVM_PROFILE_FILE=new/$i.profraw ./@counted $((i % 20 + 1)); done",
}


class Job(NamedTuple):
    name: str
    tool: str
    arguments: str  # the same for both programs
    target: float  # times as fast as LLVM
    client_arguments: Optional[str] = None
    rival: Optional[str] = None  # the command to compare with, where LLVM has none
    memory_share: float = 0.5  # the most, of the other's


def recording(name: str, binary: str, trace: str, target: float) -> Job:
    return Job(name, GEN, f"--binary @{binary} --perfscript @{trace}", target, f"@{binary} @{trace}")


JOBS = [
    recording("trace to lines", "lines", "lines.perfscript", 10),
    recording("long trace to lines", "lines", "long.perfscript", 12),
    recording("trace to probes", "probes", "probes.perfscript", 10),
    recording("trace to line contexts", "lines", "lines.cs.perfscript", 25),
    recording("trace to probe contexts", "probes", "probes.cs.perfscript", 15),
    Job("perf.data to lines", GEN, "--binary @lines --perfdata @lines.data", 10, "@lines @lines.data"),
    Job("perf.data to folded, beside perf script", "perf", "@lines.cs.data --format=folded", 20,
        rival=f"{HERE}/collapse @lines.cs.data out", memory_share=1),
    Job("pprof to pprof, beside Go's pprof", "go", "@lines.cs.pb.gz --format=pprof", 10, "'' @lines.cs.pb.gz",
        rival="go tool pprof -symbolize=none -proto -output=out @lines.cs.pb.gz"),
    Job("text to extbinary", DATA, "merge --sample @big.txt", 10, "'' @big.txt"),
    Job("extbinary to text", DATA, "merge --sample --text @big.prof", 8),
    Job("merge of 4 sample profiles", DATA, "merge --sample @big.prof @other.prof @big.prof @other.prof", 10,
        "'' @big.prof @other.prof @big.prof @other.prof"),
    Job("show with the hot list", DATA, "show --sample --hot-func-list @big.prof", 6),
    Job("overlap", DATA, "overlap --sample @big.prof @other.prof", 10),
    Job("raw heap to indexed", DATA, "merge @heap.memprofraw --profiled-binary @heap --memprof-version=4 --memprof-full-schema", 5),
    Job("heap YAML to indexed", DATA, "merge @heap.yaml --memprof-version=4", 3),
    Job("indexed heap to YAML", DATA, "show --memory @heap.memprof", 3),
    *(Job(f"raw counters to {name}", "llvm-cov-22", f"coverage @covered.profraw --binary=@covered --format={format}", target,
          rival=f"{HERE}/llvm-coverage @covered.profraw @covered export -format={theirs}")
      for name, format, theirs, target in (("lcov", "lcov", "lcov", 5), ("coverage JSON", "coverage-json", "text", 10))),
    Job("merge of 1,000 raw counter files", DATA, "merge @raw", 8, "'' @raw"),
    Job("merge of large counter files", DATA, "merge @many10.profdata @many11.profdata", 6),
    Job("overlap of large counter files", DATA, "overlap @many10.profdata @many11.profdata", 6),
]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def shell(command: str) -> None:
    environment = {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", command], cwd=FOLDER, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"failed: {command}\n{done.stderr}")


def make(name: str) -> str:
    if not (FOLDER / name).exists():
        match, recipe = next((m, r) for pattern, r in RECIPES.items() if (m := re.fullmatch(pattern, name)))
        command = with_files(match.expand(recipe))
        print(f"making {name}", file=sys.stderr)
        shell(f"rm -rf new; {command}; mv new {name}")
    return name


def with_files(command: str) -> str:
    return re.sub(r"@([\w.]+)", lambda match: make(match[1]), command)


def measure_once(command: str) -> Cost:
    """GNU time starts the command, so that Python's memory is not counted."""
    (FOLDER / "out").unlink(missing_ok=True)
    words = ["" if word == "''" else word for word in command.split()]
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f%M", "-o", "memory", *words], cwd=FOLDER, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"failed: {command}\n{done.stderr}")
    return Cost(seconds, int((FOLDER / "memory").read_text()) / 1024)


def measure(command: str, runs: int) -> Cost:
    costs = [measure_once(with_files(command)) for _ in range(runs)]
    return Cost(*map(statistics.median, zip(*costs)))


def run(job: Job, runs: int) -> bool:
    """Prints the job's row, and says whether it met its target."""
    ours = measure(f"{BUILD}/profconv {job.arguments} -o out", runs)
    alone = measure(f"{BUILD}/profconv {job.arguments} -o out -j 1", runs)
    library = job.client_arguments and measure(f"{BUILD}/tests/library_client out {job.client_arguments}", runs)
    cells = [job.name, f"{ours.seconds:.3f}", f"{alone.seconds:.3f}", f"{library.seconds:.3f}" if library else "",
             f"{ours.megabytes:.0f}"]
    is_met = True
    if shutil.which(job.tool) and ("--perfdata" not in job.arguments or shutil.which("perf")):
        theirs = measure(job.rival or f"{job.tool} {job.arguments} -o out", runs)
        is_met = theirs.seconds >= ours.seconds * job.target and ours.megabytes <= theirs.megabytes * job.memory_share
        cells += [f"{theirs.seconds:.2f}", f"{theirs.megabytes:.0f}", f"{theirs.seconds / ours.seconds:.1f}x",
                  f"{job.target:g}x{'' if is_met else ', missed'}"]
    print("|", " | ".join(cells), "|", flush=True)
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="time only the jobs whose name matches")
    parser.add_argument("--runs", type=int, default=3, help="take the median of this many (default: 3)")
    arguments = parser.parse_args()
    jobs = [job for job in JOBS if re.search(arguments.pattern, job.name)]
    FOLDER.mkdir(exist_ok=True)
    for job in jobs:
        with_files(job.arguments)
    if jobs:
        print("| Job | Seconds | With `-j 1` | Library | MB | LLVM seconds | LLVM MB | Faster | Target |")
        print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    results = [run(job, arguments.runs) for job in jobs]
    if re.search(arguments.pattern, "record"):
        print(flush=True)
        recorder = [str(HERE / "recorder.py"), str(BUILD / "profconv"), f"./{make('lines')}", f"--runs={arguments.runs}"]
        results.append(subprocess.call(recorder, cwd=FOLDER) == 0)
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
