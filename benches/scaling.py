#!/usr/bin/env python3
"""Checks that ten times the size costs about ten times the time and memory, on the shapes of scale.py
and scale_programs.py.

usage: scaling.py [SHAPE...]

Each shape goes through the library and both forms of `spirv-lens reflect`, and then through the calls
of calls.rs that suit it, with the address space capped at 512 MiB. The answers are checked against
what those scripts say of the shape. The shapes of programs go through the calls of program_calls.rs.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import scale
import scale_programs

ROOT = Path(__file__).resolve().parent.parent
TOOL = ROOT / "target/release/spirv-lens"
LIBRARY = ROOT / "target/release/examples/summary"
CALLER = ROOT / "target/release/examples/calls"
MOST = 15

# The smaller and the larger N. For nested-structs, 24 levels is the most that fits.
SIZES: dict[str, tuple[int, int]] = {
    "many-bindings": (6_500, 65_000),
    "long-body": (200_000, 2_000_000),
    "wide-struct": (1_600, 16_000),
    "call-chain": (20_000, 200_000),
    "call-diamond": (20_000, 200_000),
    "shared-structs": (20_000, 200_000),
    "nested-structs": (2, 24),
    "many-entry-points": (1_000, 10_000),
    "spec-chain": (100_000, 1_000_000),
    "sparse-ids": (419_430, 4_194_300),
    "growing-entries": (6_000, 60_000),
    "many-constants": (20_000, 200_000),
    "named-members": (1_600, 16_000),
}
# Its full report has N² / 2 rows, so only single entry points and the sum of all are asked about.
WITHOUT_REPORT = {"growing-entries"}

# The calls for each shape. Each prints N if its answers are right.
CALLS: dict[str, list[str]] = {
    "many-constants": ["constants/specialize", "constants/apply", "constants/set_default", "constants/used_spec_constants", "entries/entry_point"],
    "named-members": [f"members/{call}" for call in "field field_access foreign_field_access parameter parameters reload structs".split()],
    "many-bindings": [f"bindings/{call}" for call in "move_binding overrides foreign_access resources descriptor_writes changes requirements".split()],
    "growing-entries": [f"entries/{call}" for call in "layout_of_second layout_of_last link_all requirements".split()],
}
OTHER_ANSWERS: dict[str, int] = {"entries/layout_of_second": 2}


class ProgramCall(NamedTuple):
    shape: str
    call: str
    # The smaller N. The larger is ten times that.
    n: int
    answer: Callable[[int], int]


PROGRAM_CALLS: list[ProgramCall] = [
    ProgramCall("named-blocks", "typo", 1_000, lambda _: 1),
    ProgramCall("anonymous-blocks", "typo", 1_000, lambda _: 1),
    ProgramCall("anonymous-blocks", "parameters", 1_000, lambda n: 16 * n),
    ProgramCall("own-materials", "link", 200, lambda n: n),
    ProgramCall("shared-scene", "parameters", 250, lambda _: 385),
    ProgramCall("shared-wide-block", "parameters", 100, lambda _: 500),
    ProgramCall("shared-scene", "write", 400, lambda _: 1),
    ProgramCall("distinct-blocks", "write_foreign", 200, lambda _: 1),
    ProgramCall("particles", "carry_over", 200_000, lambda n: n),
    ProgramCall("struct-in-blocks", "changes", 1_000, lambda _: 0),
    ProgramCall("shared-struct", "changes", 1_000, lambda _: 2),
    ProgramCall("variants", "link_variants", 100, lambda n: n),
    ProgramCall("variants", "link_variants", 1_000, lambda n: n),
    ProgramCall("variants", "bundle", 200, lambda n: n),
    ProgramCall("passed-pointers", "pointer", 1_500, lambda _: 1),
    ProgramCall("textured-variants", "materials", 200, lambda n: n),
]
# A write's time must not grow. This leaves room for the caches.
MOST_FOR_A_WRITE = 2
# How many times as long as a plain copy `carry_over` may take, and its memory beside that of the two buffers.
MOST_COPIES = 50
MOST_BEYOND_BUFFERS = 1.1

# For each entry point and each of its bindings: the access and the block's size.
Answer = list[tuple[str, int]]


def expected(shape: str, n: int) -> Answer:
    if shape == "many-constants":
        return []
    sizes = {"wide-struct": 4 * n, "named-members": 4 * n, "shared-structs": 16, "spec-chain": 8 + 4 * n, "nested-structs": 4 + (4 << min(n, 24))}
    row = ("read" if shape == "long-body" else "write", sizes.get(shape, 4))
    return [row] * (n if shape in ("many-bindings", "many-entry-points") else 1)


def from_library(text: str) -> Answer:
    return [(access, int(size)) for access, size in re.findall(r"^  \S+ (\S+) (\d+) bytes", text, re.M)]


def from_json(text: str) -> Answer:
    report = json.loads(text)
    sizes = {row["id"]: row.get("size") for row in report["types"]}
    blocks = {row["id"]: sizes[row["type"]] for row in report["bindings"]}
    return [("+".join(use["access"]), blocks[use["id"]]) for entry in report["entry_points"] for use in entry["uses"] if use["exact"]]


def from_text(text: str) -> Answer:
    sizes = dict(re.findall(r"^struct (%\d+): (\d+) bytes", text, re.M))
    return [(access, int(sizes[block])) for block, access in re.findall(r"^  uses +\S+ +%\d+ +(%\d+) +(\S+)$", text, re.M)]


FORMS: list[tuple[list[str], Callable[[str], Answer]]] = [
    ([str(LIBRARY)], from_library),
    ([str(TOOL), "reflect", "--json"], from_json),
    ([str(TOOL), "reflect"], from_text),
]


def measure(command: list[str], output: Path) -> tuple[float, int]:
    """The least seconds of five runs, and the peak memory in KiB as GNU time reports it."""
    capped = ["sh", "-c", 'ulimit -v 524288 && exec /usr/bin/time -f %M "$@"', "sh", *command]
    runs = []
    for _ in range(5):
        with output.open("w") as file:
            start = time.perf_counter()
            done = subprocess.run(capped, stdout=file, stderr=subprocess.PIPE, text=True, check=True)
            runs.append((time.perf_counter() - start, int(done.stderr)))
    return min(runs)


def growth(shape: str, command: list[str], is_right: Callable[[str, int], bool], folder: Path) -> bool:
    """Prints how many times the time and the memory grow, and returns whether that is within bounds."""
    costs = []
    for n in SIZES[shape]:
        costs.append(measure([*command, str(folder / f"{n}.spv")], folder / "output"))
        if not is_right((folder / "output").read_text(), n):
            sys.exit(f"{shape} {n}: wrong answer from {command}")
    slower, larger = (large / small for small, large in zip(*costs))
    print(f"{shape:18} {SIZES[shape][1]:>10,}  {slower:5.1f} {larger:6.1f}  {Path(command[0]).name} {' '.join(command[1:])}", flush=True)
    return max(slower, larger) <= MOST


def check(shape: str, folder: Path) -> bool:
    for n in SIZES[shape]:
        (folder / f"{n}.spv").write_bytes(scale.SHAPES[shape][0](n).binary())
    verdicts = []
    for command, read in [] if shape in WITHOUT_REPORT else FORMS:
        verdicts.append(growth(shape, command, lambda text, n: read(text) == expected(shape, n), folder))
    for call in CALLS.get(shape, []):
        verdicts.append(growth(shape, [str(CALLER), call], lambda text, n: int(text) == OTHER_ANSWERS.get(call, n), folder))
    return all(verdicts)


def check_program(row: ProgramCall, folder: Path) -> bool:
    """As `growth`. A call may print a figure of its own after its answer, which has a bound too."""
    costs, figures = [], []
    for n in (row.n, 10 * row.n):
        modules = folder / f"{row.shape}-{n}"
        if not modules.exists():
            scale_programs.main([row.shape, str(n), str(modules)])
        costs.append(measure([str(CALLER), f"programs/{row.call}", str(modules)], folder / "output"))
        answer, *figure = (folder / "output").read_text().split()
        if int(answer) != row.answer(n):
            sys.exit(f"{row.shape} {n}: wrong answer from {row.call}")
        figures += map(float, figure)
    slower, larger = (large / small for small, large in zip(*costs))
    is_within, remark = max(slower, larger) <= MOST, ""
    if row.call.startswith("write"):
        is_within &= figures[1] / figures[0] <= MOST_FOR_A_WRITE
        remark = f", one write {figures[1] / figures[0]:.2f}"
    elif row.call == "carry_over":
        buffers_kib = 2 * 32 * 10 * row.n / 1024
        is_within &= figures[1] <= MOST_COPIES and costs[1][1] <= MOST_BEYOND_BUFFERS * buffers_kib
        remark = f", {figures[1]:.1f} plain copies, {costs[1][1] / buffers_kib:.2f} times the buffers"
    print(f"{row.shape:18} {10 * row.n:>10,}  {slower:5.1f} {larger:6.1f}  {row.call}{remark}", flush=True)
    return is_within


def main(shapes: list[str]) -> int:
    build = ["cargo", "build", "--quiet", "--release", "--features", "cli,serde", "--bins", "--example", "summary", "--example", "calls"]
    subprocess.run(build, cwd=ROOT, check=True)
    print(f"{'shape':18} {'larger N':>10}   time memory  command")
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [check(shape, Path(folder)) for shape in SIZES if not shapes or shape in shapes]
        verdicts += [check_program(row, Path(folder)) for row in PROGRAM_CALLS if not shapes or row.shape in shapes]
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
