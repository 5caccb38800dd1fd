#!/usr/bin/env python3
"""Measures what `profconv record` costs in time and memory. Exits 1 if it misses a target.

A machine's speed wanders by more than the recorder costs. So the plain and the recorded runs are
under way together, and have one processor in turn, for a moment each. The cost is the further
processor time of the program and the recorder, none of which a second processor can hide.
"""
import argparse
import os
import re
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

OPTIONS = ["", "-g", "--perf-events=0"]
MOST_COST, MOST_GROWTH = 0.05, 1.1
ROUNDS = 10000  # of the workload: about three seconds
TURN_SECONDS = 0.02


def seconds_in_turns(commands: list[list[str]]) -> list[float]:
    """The processor time of each command and its descendants."""
    seconds = [0.0] * len(commands)
    children: dict[int, subprocess.Popen[bytes]] = {}
    unfinished = list(range(len(commands)))
    try:
        while unfinished:
            i = unfinished.pop(0)
            if i not in children:
                # Without random addresses, all runs have the same luck with the caches.
                command = ["taskset", "-c", str(max(os.sched_getaffinity(0))), "setarch", "-R", *commands[i]]
                children[i] = subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=os.setpgrp)
            os.killpg(children[i].pid, signal.SIGCONT)
            time.sleep(TURN_SECONDS)
            os.killpg(children[i].pid, signal.SIGSTOP)
            has_ended, status, usage = os.wait4(children[i].pid, os.WNOHANG)
            if not has_ended:
                unfinished.append(i)
                continue
            seconds[i] = usage.ru_utime + usage.ru_stime
            del children[i]
            if status:
                sys.exit(f"failed: {' '.join(commands[i])}")
    finally:
        for child in children.values():
            os.killpg(child.pid, signal.SIGKILL)
    return seconds


def recorded(profconv: str, options: str, program: list[str]) -> list[str]:
    output = Path(f"recorded{options}.data")
    output.unlink(missing_ok=True)
    return [profconv, "record", *options.split(), "-o", str(output), "--", *program]


def megabytes(profconv: str, options: str, program: list[str]) -> float:
    """The peaks of the recorder's two processes, which are the program's parent and its parent."""
    script = '"$@" >/dev/null; grep -h VmHWM /proc/$PPID/status /proc/$(cut -d" " -f4 /proc/$PPID/stat)/status'
    peaks = subprocess.check_output(recorded(profconv, options, ["sh", "-c", script, "sh", *program]), text=True)
    return sum(map(int, re.findall(r"\d+", peaks))) / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profconv")
    parser.add_argument("workload", help="built from workload.cpp")
    parser.add_argument("--runs", type=int, default=3, help="take the median of this many (default: 3)")
    arguments = parser.parse_args()
    profconv, program = arguments.profconv, [arguments.workload, str(ROUNDS)]
    runs = [seconds_in_turns([program, *(recorded(profconv, options, program) for options in OPTIONS)])
            for _ in range(arguments.runs)]
    plain = statistics.median(run[0] for run in runs)

    print("| Recorder | Plain seconds | Cost | MB | MB, three times as long | Target |")
    print("|---|--:|--:|--:|--:|--:|")
    missed = False
    for i, options in enumerate(OPTIONS, 1):
        cost = statistics.median(run[i] / run[0] - 1 for run in runs)
        short, long = (megabytes(profconv, options, [arguments.workload, str(n * ROUNDS)]) for n in (1, 3))
        is_met = cost <= MOST_COST and long <= short * MOST_GROWTH
        missed |= not is_met
        print(f"| `{f'record {options}'.strip()}` | {plain:.2f} | {cost:.1%} | {short:.0f} | "
              f"{long:.0f} | {MOST_COST:.0%}{'' if is_met else ', missed'} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
