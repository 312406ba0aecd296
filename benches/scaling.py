#!/usr/bin/env python3
"""Checks that ten times the size costs about ten times the time and memory, on every shape of scale.py.

usage: scaling.py [SHAPE...]

Each shape goes through the library and both forms of `spirv-lens reflect`, with the address space
capped at 512 MiB. The answers are checked against what scale.py says of the shape.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import scale

ROOT = Path(__file__).resolve().parent.parent
TOOL = ROOT / "target/release/spirv-lens"
LIBRARY = ROOT / "target/release/examples/summary"
MOST = 20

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
}
# For each entry point and each of its bindings: the access and the block's size.
Answer = list[tuple[str, int]]


def expected(shape: str, n: int) -> Answer:
    sizes = {"wide-struct": 4 * n, "shared-structs": 16, "spec-chain": 8 + 4 * n, "nested-structs": 4 + (4 << min(n, 24))}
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


FORMS: dict[str, tuple[list[str], Callable[[str], Answer]]] = {
    "library": ([str(LIBRARY)], from_library),
    "json": ([str(TOOL), "reflect", "--json"], from_json),
    "text": ([str(TOOL), "reflect"], from_text),
}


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


def check(shape: str, folder: Path) -> bool:
    for n in SIZES[shape]:
        (folder / f"{n}.spv").write_bytes(scale.SHAPES[shape][0](n).binary())
    cells, is_good = [], True
    for command, read in FORMS.values():
        costs = []
        for n in SIZES[shape]:
            costs.append(measure([*command, str(folder / f"{n}.spv")], folder / "output"))
            if read((folder / "output").read_text()) != expected(shape, n):
                sys.exit(f"{shape} {n}: wrong answer from {command}")
        slower, larger = (large / small for small, large in zip(*costs))
        cells.append(f"{slower:.1f} / {larger:.1f}")
        is_good &= max(slower, larger) <= MOST
    print(f"| {shape} | {SIZES[shape][1]:,} | {' | '.join(cells)} |", flush=True)
    return is_good


def main(shapes: list[str]) -> int:
    build = ["cargo", "build", "--quiet", "--release", "--features", "cli", "--bins", "--example", "summary"]
    subprocess.run(build, cwd=ROOT, check=True)
    print(f"| Shape | Larger N | {' | '.join(FORMS)} |")
    with tempfile.TemporaryDirectory() as folder:
        return 0 if all([check(shape, Path(folder)) for shape in shapes or SIZES]) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
