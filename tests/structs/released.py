#!/usr/bin/env python3
"""Writes a Rust program that uses every name in a file that a release generated.

usage: released.py GENERATED.rs > released.rs

`.ci/structs --released` compiles the program against what is generated today.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PRELUDE = """// Written by released.py, from what release 0.2.0 generates for its fixtures. Names that have been
// corrected since are in comments, with the reason.
#![allow(deprecated)]
mod generated;
use generated as g;

macro_rules! has {
    ($ty:ty, $size:literal $(, $field:ident $offset:literal)*) => {
        const _: () = { assert!(size_of::<$ty>() == $size); $(assert!(std::mem::offset_of!($ty, $field) == $offset);)* };
    };
}

macro_rules! same {
    ($($one:ty = $other:ty),*) => { $(const _: fn($one) -> $other = |it| it;)* };
}
"""


def types(code: str) -> Iterator[str]:
    for name, size, rest in re.findall(r"type _Struct =\s+(\w+);\n.* == (\d+)\);\n((?:    assert.*\n)*)", code):
        fields = [f", {field} {offset}" for field, offset in re.findall(r"_Struct, (\w+)\) == (\d+)", rest) if field != "numbers"]
        yield f"has!(g::{name}, {size}{''.join(fields)});"
    for name, size in re.findall(r"type _Element = (\w+);\n.* == (\d+)\);", code):
        yield f"has!(g::{name}, {size});"


def modules(code: str) -> Iterator[str]:
    for module, body in re.findall(r"^pub mod (\w+) \{\n(.*?)^\}", code, re.S | re.M):
        aliases = [f"m::{alias} = g::{target}" for alias, target in re.findall(r"pub type (\w+) = super::(\w+);", body)]
        constants = re.findall(r"pub const (\w+): .* = (.*);", body)
        checks = "".join(f" assert!(matches!(m::{name}, {value}));" for name, value in constants)
        yield f"const _: () = {{ use g::{module} as m; same!({', '.join(aliases)});{checks} }};"


def main() -> None:
    code = Path(sys.argv[1]).read_text()
    print(PRELUDE, *types(code), *modules(code), "\nfn main() {}", sep="\n")


if __name__ == "__main__":
    main()
