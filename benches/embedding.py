#!/usr/bin/env python3
"""Measures what the crate without its default features costs a program, beside spirq.

usage: embedding.py [ROUNDS]

It writes three programs outside the checkout. One builds the layout of `fixtures/forward.*`, one
lists the same files' bindings with spirq, and one only reads the files. It fails if a ratio is above
its limit.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT: Path = Path(__file__).resolve().parent.parent
LIMITS: dict[str, float] = {"debug": 1.1, "release": 1.4, "bytes": 1.3}

MAIN: str = """fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut files = Vec::new();
    for path in std::env::args().skip(1) {
        files.push(std::fs::read(path)?);
    }
    %s
    Ok(())
}
"""

# For each program: its dependency, and what it does with the files.
PROGRAMS: dict[str, tuple[str, str]] = {
    "bare": ("", 'println!("{}", files.len());'),
    "lens": (
        f'spirv-lens = {{ path = "{ROOT.as_posix()}", default-features = false }}',
        """let mut modules = Vec::new();
    for file in &files {
        modules.push(spirv_lens::Module::from_bytes(file)?);
    }
    let stages = modules.iter().flat_map(|module| module.entry_points());
    let layout = spirv_lens::PipelineLayout::builder(stages).runtime_array_count(1024).build()?;
    for (set, layout) in layout.sets().iter().enumerate() {
        for slot in layout.bindings() {
            println!("{set}.{} {:?}", slot.binding(), slot.descriptor_type());
        }
    }""",
    ),
    "spirq": (
        'spirq = "1.3"',
        """for file in &files {
        for entry in spirq::ReflectConfig::new().spv(file.as_slice()).reflect()? {
            for variable in entry.vars {
                if let spirq::var::Variable::Descriptor { desc_bind, desc_ty, .. } = variable {
                    println!("{}.{} {desc_ty:?}", desc_bind.set(), desc_bind.bind());
                }
            }
        }
    }""",
    ),
}


def write_package(folder: Path, name: str) -> None:
    dependency, body = PROGRAMS[name]
    (folder / "src").mkdir(parents=True)
    (folder / "src/main.rs").write_text(MAIN % body)
    package = f'[package]\nname = "{name}"\nedition = "2024"\n'
    (folder / "Cargo.toml").write_text(f"{package}[dependencies]\n{dependency}\n[profile.release]\nstrip = true\n")
    subprocess.run(["cargo", "fetch", "--quiet"], cwd=folder, check=True)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def clean_build_seconds(folder: Path, profile: str) -> float:
    """The processor time of a clean build with dependencies."""
    target = folder / "target"
    shutil.rmtree(target / profile, ignore_errors=True)
    flags = ["--release"] if profile == "release" else []
    environment = os.environ | {"CARGO_TARGET_DIR": str(target)}
    before = children_seconds()
    subprocess.run(["cargo", "build", "--quiet", "--offline", *flags], cwd=folder, env=environment, check=True)
    return children_seconds() - before


def released_bytes(folder: Path) -> int:
    """The size of the release program, which must have done its job."""
    program = folder / "target/release" / folder.name
    shaders = [ROOT / f"fixtures/forward.{stage}.spv" for stage in ("vert", "frag")]
    said = subprocess.run([program, *shaders], check=True, capture_output=True, text=True).stdout
    if folder.name != "bare" and "0.1 UniformBuffer" not in said and "0.1 UNIFORM_BUFFER" not in said:
        sys.exit(f"{folder.name} did not find the buffer at 0.1:\n{said}")
    return program.stat().st_size


def measure(work: Path, rounds: int) -> dict[str, tuple[float, float]]:
    """Each figure for spirv-lens and for spirq."""
    for name in PROGRAMS:
        write_package(work / name, name)
    figures: dict[str, tuple[float, float]] = {}
    for profile in ("debug", "release"):
        # The two take turns, so that a busy host slows both alike.
        pairs = [[clean_build_seconds(work / name, profile) for name in ("lens", "spirq")] for _ in range(rounds)]
        lens, spirq = (statistics.median(seconds) for seconds in zip(*pairs))
        figures[profile] = (lens, spirq)
    clean_build_seconds(work / "bare", "release")
    bare = released_bytes(work / "bare")
    figures["bytes"] = (released_bytes(work / "lens") - bare, released_bytes(work / "spirq") - bare)
    return figures


def main(args: list[str]) -> int:
    if len(args) > 1 or not all(arg.isdigit() and int(arg) > 0 for arg in args):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as work:
        figures = measure(Path(work), int(args[0]) if args else 3)
    print(f"{'':8} {'spirv-lens':>10} {'spirq':>10} {'ratio':>6} {'limit':>6}")
    for name, (lens, spirq) in figures.items():
        print(f"{name:8} {lens:10.1f} {spirq:10.1f} {lens / spirq:6.2f} {LIMITS[name]:6.1f}")
    return int(any(lens / spirq > LIMITS[name] for name, (lens, spirq) in figures.items()))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
