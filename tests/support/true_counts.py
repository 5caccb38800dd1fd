#!/usr/bin/env python3
"""Generates a program from a seed, simulates its run, records that as a processor would, and holds
profconv's counts against what the simulation knows to be true.

usage: true_counts.py x86_64|aarch64 exact|late|repeated|spe SEED...
"""

import random
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

FUNCTIONS, STEPS, WINDOW, DEEPEST = 12, 12000, 16, 12
BASE = 0x400000

# How each kind of instruction is written, and its size. "@" stands for its target.
SYNTAX: dict[str, dict[str, tuple[str, int]]] = {
    "x86_64": {
        "plain": ("nop", 1),
        "save": ("push %rbp", 1),
        "link": ("mov %rsp, %rbp", 3),
        "unlink": ("pop %rbp", 1),
        "return": ("ret", 1),
        "call": ("call @", 5),
        "indirect": ("call *%rax", 2),
        "jump": ("{disp32} jmp @", 5),
        "if": ("{disp32} je @", 6),
    },
    "aarch64": {
        "plain": ("nop", 4),
        "save": ("stp x29, x30, [sp, -16]!", 4),
        "link": ("mov x29, sp", 4),
        "unlink": ("ldp x29, x30, [sp], 16", 4),
        "return": ("ret", 4),
        "call": ("bl @", 4),
        "indirect": ("blr x0", 4),
        "jump": ("b @", 4),
        "if": ("b.eq @", 4),
    },
}


@dataclass
class Instruction:
    kind: str
    function: int
    target: int = 0  # an instruction for "if", and otherwise a function
    address: int = 0
    line: int = 0


@dataclass
class Branch:
    source: int
    target: int
    is_taken: bool
    callers: tuple[int, ...]  # after it, outermost first
    stack: tuple[int, ...]  # those of them that frame pointers lead to


@dataclass
class Program:
    code: list[Instruction] = field(default_factory=list)
    entries: list[int] = field(default_factory=list)

    def is_in_plt(self, instruction: int) -> bool:
        """After the functions comes a stub for each, which jumps to it."""
        return instruction >= self.entries[FUNCTIONS]

    def add(self, *kinds: str, target: int = 0) -> None:
        self.code += [Instruction(kind, len(self.entries) - 1, target) for kind in kinds]

    def add_statement(self, chance: random.Random, callees: range) -> None:
        start, form = len(self.code), chance.choice(["plain", "optional", "loop", "recursion"])
        if form in ("optional", "recursion"):
            self.add("if", target=start + 3)
        self.add("plain")
        if not callees:
            self.add("plain")
        elif form == "recursion":
            self.add("call", target=len(self.entries) - 1)
        else:
            callee = chance.choice(callees) + chance.choice([0, 0, FUNCTIONS])
            self.add(chance.choice(["call", "call", "indirect"]), target=callee)
        if form == "loop":
            self.add("if", target=start)

    def add_function(self, chance: random.Random) -> None:
        """A leaf may have no frame. Others may set theirs up late, and take it down early."""
        self.entries.append(len(self.code))
        callees = range(len(self.entries), FUNCTIONS)
        if not callees or (len(self.entries) > FUNCTIONS // 2 and chance.random() < 0.4):
            self.add_statement(chance, range(0))
            self.add("return")
            return
        early_exit = len(self.code) if chance.random() < 0.3 else None
        self.add(*["if"] * (early_exit is not None), *["plain"] * chance.randrange(2), "save", "link")
        for _ in range(chance.randint(1, 2)):
            self.add_statement(chance, callees)
        self.add("unlink", *["plain"] * chance.randrange(2))
        if early_exit is not None:
            self.code[early_exit].target = len(self.code)
        self.add("jump" if chance.random() < 0.2 else "return", target=chance.choice(callees))


def generate(chance: random.Random) -> Program:
    program = Program(entries=[0])
    program.add("save", "link", "plain")
    for callee in range(1, FUNCTIONS, 2):
        program.add("call", target=callee)
    program.add("if", target=2)  # which the simulation always takes
    while len(program.entries) < FUNCTIONS:
        program.add_function(chance)
    for callee in range(FUNCTIONS):
        program.entries.append(len(program.code))
        program.add("jump", target=callee)
    return program


def build(program: Program, machine: str) -> None:
    """Writes the file `program`, and gives each instruction its address and line."""
    lines, address = [".text"], BASE
    for index, instruction in enumerate(program.code):
        name = f"f{instruction.function}"
        if index == program.entries[FUNCTIONS]:
            lines.append('.section .plt_stubs, "ax"')
        if index in program.entries:
            lines += [f".type {name}, %function", f"{name}:"]
        text, size = SYNTAX[machine][instruction.kind]
        label = f"{'.L' if instruction.kind == 'if' else 'f'}{instruction.target}"
        lines.append(f".L{index}: {text.replace('@', label)}")
        instruction.address, instruction.line = address, len(lines)
        address += size
        if index + 1 in (*program.entries, len(program.code)):
            lines.append(f".size {name}, . - {name}")
    Path("program.s").write_text("\n".join(lines) + "\n")
    subprocess.run([f"{machine}-linux-gnu-as", "--gdwarf-5", "program.s", "-o", "o"], check=True)
    plt = program.code[program.entries[FUNCTIONS]].address
    where = [f"-Ttext={BASE:#x}", f"--entry={BASE:#x}", f"--section-start=.plt_stubs={plt:#x}"]
    subprocess.run([f"{machine}-linux-gnu-ld", *where, "o", "-o", "program"], check=True)


def simulate(program: Program, chance: random.Random) -> list[Branch]:
    """Every branch instruction that runs. A call is on the stack while its callee has a frame."""
    branches: list[Branch] = []
    calls: list[int] = []
    has_frame, here = False, 0
    for _ in range(STEPS):
        instruction, following = program.code[here], here + 1
        if instruction.kind in ("link", "unlink"):
            has_frame = instruction.kind == "link"
        elif instruction.kind == "if":
            must_skip = len(calls) >= DEEPEST and instruction.target > here
            if instruction.function == 0 or must_skip or chance.random() < 0.6:
                following = instruction.target
        elif instruction.kind == "return":
            following, has_frame = calls.pop() + 1, True
        elif instruction.kind in ("call", "indirect", "jump"):
            calls += [here] * (instruction.kind != "jump")
            following, has_frame = program.entries[instruction.target], False
        if instruction.kind not in ("plain", "save", "link", "unlink"):
            is_taken = following != here + 1 or instruction.kind != "if"
            stack = calls if has_frame else calls[:-1]
            branches.append(Branch(here, following, is_taken, tuple(calls), tuple(stack)))
        here = following
    return branches


def entries(program: Program, branches: list[Branch]) -> str:
    ends = ((program.code[b.source].address, program.code[b.target].address) for b in branches)
    return "".join(f" {source:#x}/{target:#x}/P/-/-/0 " for source, target in ends)


Counts = Counter[tuple[tuple[str, ...], int]]


def convert(program: Program, trace: list[str]) -> Counts:
    """How often profconv has each instruction run under each list of callers."""
    Path("trace").write_text("\n".join(trace) + "\n")
    options = ["--binary=program", "--use-offset=0", "--compress-recursion=0", "--quiet"]
    subprocess.run(["profconv", "trace", "counts.unsym", *options], check=True)
    index = {instruction.address: i for i, instruction in enumerate(program.code)}
    counts: Counts = Counter()
    callers: tuple[str, ...] = ()
    for line in Path("counts.unsym").read_text().splitlines():
        if line.startswith("["):
            callers = tuple(line[1:-1].split(" @ ")[:-1])
        elif found := re.fullmatch(r" *([0-9a-f]+)-([0-9a-f]+):(\d+)", line):
            for i in range(index[int(found[1], 16)], index[int(found[2], 16)] + 1):
                counts[callers, i] += int(found[3])
    return counts


def without_callers(counts: Counts) -> Counter[int]:
    flat: Counter[int] = Counter()
    for (_, instruction), count in counts.items():
        flat[instruction] += count
    return flat


def check_windows(program: Program, branches: list[Branch], fault: str, chance: random.Random) -> None:
    """Takes a sample after each taken branch. No count may be lost, and few callers."""
    taken = [branch for branch in branches if branch.is_taken]
    trace: list[str] = []
    runs: Counter[int] = Counter()
    for newest in range(WINDOW, len(taken) - 4):
        window = taken[newest : newest - WINDOW : -1]
        runs.update(range(newest - WINDOW + 1, newest))
        if fault == "repeated" and window[0].target > window[0].source:
            window.insert(0, window[0])
        moment = taken[newest + (chance.randrange(4) if fault == "late" else 0)]
        frames = [moment.target, *(call + 1 for call in reversed(moment.stack))]
        trace += ["", *(f"\t{program.code[i].address:16x}" for i in frames), entries(program, window)]

    truth: Counts = Counter()
    for run, count in runs.items():
        calls = (program.code[call] for call in taken[run].callers)
        callers = tuple(f"f{call.function}:{call.line}" for call in calls)
        for instruction in range(taken[run].target, taken[run + 1].source + 1):
            if not program.is_in_plt(instruction):
                truth[callers, instruction] += count

    counts = convert(program, trace)
    assert without_callers(counts) == without_callers(truth), "counts were lost or gained"
    possible = {(callers[i:], at) for callers, at in truth for i in range(len(callers) + 1)}
    made_up = sum(count for key, count in counts.items() if key not in possible) / truth.total()
    whole = (counts & truth).total() / truth.total()
    print(f"{whole:.2%} of the counts have all their callers, and {made_up:.2%} have wrong ones")
    assert whole >= (0.8 if fault == "late" else 0.9)
    assert made_up <= (0.01 if fault == "late" else 0.001)


def check_lone_branches(program: Program, branches: list[Branch], chance: random.Random) -> None:
    """Samples each branch instruction, with or without the previous target."""
    trace: list[str] = []
    truth: Counter[int] = Counter()
    previous = 0
    for branch, following in zip(branches, branches[1:]):
        older = f" 0x0/{program.code[previous].address:#x}/-/-/-/0//- " * chance.randrange(2)
        outcome = "/P/" if branch.is_taken else "/PN/"
        trace.append(entries(program, [branch]).replace("/P/", outcome) + older)
        if not program.is_in_plt(branch.target):
            truth.update(range(branch.target, following.source + 1))
        previous = branch.target if branch.is_taken else previous
    assert without_callers(convert(program, trace)) == truth, "counts were lost or gained"

    listed = re.findall(r"(\w+)->(\w+):(\d+)", Path("counts.unsym").read_text())
    address = ["1" if program.is_in_plt(i) else f"{x.address:x}" for i, x in enumerate(program.code)]
    taken = (b for b in branches[:-1] if b.is_taken and not program.is_in_plt(b.target))
    wanted = Counter((address[b.source], address[b.target]) for b in taken)
    assert {(source, target): int(count) for source, target, count in listed} == wanted


def main() -> None:
    machine, fault, *seeds = sys.argv[1:]
    for seed in seeds:
        print(f"seed {seed}", flush=True)
        chance = random.Random(int(seed))
        program = generate(chance)
        build(program, machine)
        branches = simulate(program, chance)
        if fault == "spe":
            check_lone_branches(program, branches, chance)
        else:
            check_windows(program, branches, fault, chance)


if __name__ == "__main__":
    main()
