#!/usr/bin/env python3
"""Writes a Rust program that compares generated structs with an expected.jsonl.

usage: compare.py GENERATED.rs EXPECTED.jsonl > main.rs

The numbers come from EXPECTED.jsonl alone; GENERATED.rs only tells what the fields are called. The
program takes the address of each scalar, at the first and last index of every array.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]

PRELUDE = """#![deny(warnings, missing_docs)]
#![forbid(unsafe_code)]
//! Written by compare.py.
mod generated;
use generated as g;

#[track_caller]
fn at<S, T>(whole: &S, part: *const T, offset: usize) {
    assert_eq!(part.addr() - std::ptr::from_ref(whole).addr(), offset);
}

#[track_caller]
fn sized<S: bytemuck::Pod + std::fmt::Debug + PartialEq + serde::Serialize + serde::de::DeserializeOwned>(least: usize, most: usize) -> Box<S> {
    assert!((least..=most).contains(&size_of::<S>()), "{}", size_of::<S>());
    Box::new(S::zeroed())
}

#[track_caller]
fn agrees<S: spirv_lens::reflect::HostType + Default>(file: &str, id: u32) {
    let bytes = std::fs::read(file).unwrap();
    let module = spirv_lens::Module::from_bytes(&bytes).unwrap();
    let variable = module.variables().find(|it| it.id().to_string() == format!("%{id}")).unwrap();
    variable.block().unwrap().check_type::<S>().unwrap();
}
"""


def plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def rounded(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


class Code:
    """The declarations in the generated file."""

    def __init__(self, text: str) -> None:
        self.fields = {
            name: re.findall(r"(?:    /// (.*)\n)?(?:    #.*\n)*    (?:pub )?([a-z]\w*): (.*),", body)
            for name, body in re.findall(r"^pub struct (\w+) \{(\}|.*?^\})", text, re.S | re.M)
        }
        aliases = re.findall(r"^/// (.*)\n(?:#.*\n)*pub type (\w+) = (.*);", text, re.M)
        self.aliases = {name: (doc, rust) for doc, name, rust in aliases}
        pattern = r"^/// The variables and constants of `(.*?)`\.\n.*?\npub mod (\w+) \{(\}|.*?^\})"
        self.modules = {name: (rust, body) for name, rust, body in re.findall(pattern, text, re.S | re.M)}

    def names(self, rust: str) -> list[str]:
        return [name for _, name, _ in self.fields.get(rust, [])]

    def module_of(self, file: str) -> tuple[str, str]:
        parts = file.removesuffix(".spv").split("/")
        endings = ("/".join(parts[at:]) for at in range(len(parts)))
        return self.modules[next(ending for ending in endings if ending in self.modules)]


class Shader:
    """Walks the expected types of one file beside the Rust types."""

    def __init__(self, code: Code, row: Row) -> None:
        self.code = code
        self.types = {ty["id"]: ty for ty in row["types"]}
        self.pointees: list[tuple[Row, str]] = []

    def scalar(self, ty: Row) -> str:
        if ty["kind"] == "pointer":
            return "u64"
        letter = "f" if ty["kind"] == "float" and ty["bits"] >= 32 else "i" if ty.get("signed") else "u"
        return f"{letter}{ty['bits']}"

    def element(self, path: str, rust: str, index: int, length: int) -> tuple[str, str]:
        if self.code.names(rust) == ["leading", "last"]:
            (_, _, leading), (_, _, last) = self.code.fields[rust]
            if index == length - 1:
                return f"{path}.last", last
            path, rust, length = f"{path}.leading", leading, length - 1
        inner, count = rust[1:-1].rsplit("; ", 1)
        assert int(count) == length, (path, rust, length)
        return self.unpadded(f"{path}[{index}]", inner)

    def unpadded(self, path: str, rust: str) -> tuple[str, str]:
        if re.search(r"Stride\d+$", rust) and self.code.names(rust) == ["value"]:
            return f"{path}.value", self.code.fields[rust][0][2]
        return path, rust

    def matrix(self, path: str, rust: str, offset: int, column: Row, columns: int, stride: int, across: bool) -> Iterator[str]:
        scalar = self.types[column["element"]]
        size = scalar["bits"] // 8
        for i, j in [(0, 0), (0, 1), (1, 0), (columns - 1, column["length"] - 1)]:
            place = offset + (j * stride + i * size if across else i * stride + j * size)
            index = f"[{i}][{j}]" if rust.startswith("[") else f"[({i}, {j})]"
            if rust.startswith("["):
                yield f"at::<_, {self.scalar(scalar)}>(&*v, &raw const {path}{index}, {place});"
            else:
                # A matrix in a packed struct cannot be borrowed, so a copy is indexed.
                yield f"at(&*v, &raw const {path}, {offset});"
                yield f"let m = {path}; at::<_, {self.scalar(scalar)}>(&m, &m{index}, {place - offset});"

    def value(self, path: str, rust: str, offset: int, ty: Row, member: Row, doc: str = "") -> Iterator[str]:
        kind, name = ty["kind"], ty.get("name") or ""
        if kind == "struct" and name.startswith(("_Array", "_MatrixStorage")):
            data = self.types[ty["members"][0]["type"]]
            if name.startswith("_Array") or data["kind"] == "matrix":
                yield from self.value(path, rust, offset, data, ty["members"][0], doc)
                return
            vector, across = self.types[data["element"]], "ColMajor" in name
            columns, length = (vector["length"], data["length"]) if across else (data["length"], vector["length"])
            yield from self.matrix(path, rust, offset, vector | {"length": length}, columns, data["stride"], across)
        elif kind == "struct":
            yield from self.structure(path, rust, offset, ty)
        elif kind == "matrix":
            column, stride = self.types[ty["element"]], member["matrix_stride"]
            yield from self.matrix(path, rust, offset, column, ty["length"], stride, member.get("row_major", False))
        elif kind in ("array", "vector"):
            inner = self.types[ty["element"]]
            stride = ty["stride"] if kind == "array" else inner["bits"] // 8
            for index in sorted({0, ty["length"] - 1}):
                part = self.element(path, rust, index, ty["length"])
                yield from self.value(*part, offset + index * stride, inner, member, doc)
        else:
            yield f"at::<_, {self.scalar(ty)}>(&*v, &raw const {path}, {offset});"
            if kind == "pointer" and ty["pointee"] is not None:
                self.pointees.append((self.types[ty["pointee"]], doc))

    def structure(self, path: str, rust: str, offset: int, ty: Row) -> Iterator[str]:
        members = sorted(ty["members"], key=lambda member: member["offset"])
        if members and self.types[members[-1]["type"]].get("length", 1) is None:
            yield from self.runtime_array(rust, members.pop())
        for member, (doc, field, inner) in zip(members, self.code.fields[rust], strict=True):
            name = member["name"] or ""
            assert not name.isidentifier() or not name.isascii() or plain(name) in plain(field) or name == "__member0", (name, field)
            if (array := self.types[member["type"]])["kind"] == "array":
                yield f"assert_eq!(g::{rust}::{field.rstrip('_').upper()}_LEN, {array['length']});"
            yield from self.value(f"{path}.{field}", inner, offset + member["offset"], self.types[member["type"]], member, doc)

    def runtime_array(self, head: str, member: Row) -> Iterator[str]:
        array = self.types[member["type"]]
        start, stride = member["offset"], array["stride"]
        yield f"assert_eq!((size_of::<g::{head}>(), g::{head}::size_with(7)), ({start}, {start + 7 * stride}));"
        yield f"{{ let v = sized::<[g::{head}Element; 1]>({stride}, {stride});"
        doc, rust = self.code.aliases[f"{head}Element"]
        yield from self.value(*self.unpadded("v[0]", rust), 0, self.types[array["element"]], member, doc)
        yield "}"

    def root(self, rust: str, ty: Row) -> list[str]:
        """A struct may have tail padding, up to the alignment of std140."""
        lines = [f"let v = sized::<g::{rust}>({ty['size']}, {rounded(ty['size'], 16)}); let _ = &v;"]
        return lines + list(self.structure("v", rust, 0, ty))

    def contents(self, ty: Row) -> Row:
        """A block without its arrays, and without a struct that a compiler put around another."""
        while ty["kind"] == "array":
            ty = self.types[ty["element"]]
        if ty["kind"] == "struct" and len(ty["members"]) == 1:
            only, name = ty["members"][0], ty["name"] or ""
            inner = self.types[only["type"]]
            is_cbuffer = re.fullmatch(r"type\.[^.$]*|SLANG_ParameterGroup_.*", name)
            is_wrapper = is_cbuffer or only["name"] == "__member0" or only["name"] is None and inner.get("name")
            if is_wrapper and inner["kind"] == "struct" and not (inner["name"] or "").startswith(("_Array", "_Matrix")):
                return self.contents(inner)
        return ty


def blocks(shader: Shader, row: Row, body: str) -> Iterator[tuple[Row, Row, str]]:
    """Each block variable with its type and its struct. The aliases are in the order of the variables."""
    aliases = re.findall(r"/// The block of `(.*)`\.\n\s+pub type \w+ =\s+super::(\w+);", body)
    by_name: dict[str, list[str]] = {}
    for name, rust in aliases:
        # Slang's blocks of parameters are named after their entry points.
        by_name.setdefault("entryPointParams" if name.endswith(" params") else name, []).append(rust)
    seen: dict[str, list[int]] = {}
    for variable in sorted(row["bindings"], key=lambda it: (it["set"], it["binding"])) + row["push_constants"]:
        outer = shader.types[variable["type"]]
        while outer["kind"] == "array":
            outer = shader.types[outer["element"]]
        if outer["kind"] == "struct":
            made_up = f"set{variable['set']} binding{variable['binding']}" if "set" in variable else "push constants"
            name = variable["name"] or re.sub(r"_std(140|430)$", "", outer["name"] or made_up)
            name = name[:64]
            ids = seen.setdefault(name, [])
            ids += [outer["id"]] * (outer["id"] not in ids)
            yield variable, shader.contents(outer), by_name[name][min(ids.index(outer["id"]), len(by_name[name]) - 1)]


def vertices(shader: Shader, row: Row, body: str) -> Iterator[list[str]]:
    """Inputs lie in order of location, each aligned to its scalar. Only plain ones are compared."""
    structs = iter(re.findall(r"/// The vertex of .*\n\s+pub type \w+ = super::(\w+);", body))
    for entry in row["entry_points"]:
        inputs = [it for it in entry["inputs"] if it["locations"] and entry["stage"] == "VERTEX"]
        rust = next(structs) if inputs else ""
        types = [shader.types[it["type"]] for it in sorted(inputs, key=lambda it: it["locations"])]
        if not inputs or any(it["component"] for it in inputs) or any(ty["kind"] in ("struct", "array", "matrix") for ty in types):
            continue
        lines, end, alignment = [], 0, 1
        for ty, (_, field, inner) in zip(types, shader.code.fields[rust], strict=True):
            size = shader.types[ty.get("element", ty["id"])]["bits"] // 8
            offset = rounded(end, size)
            lines += shader.value(f"v.{field}", inner, offset, ty, {})
            end, alignment = offset + size * ty.get("length", 1), max(alignment, size)
        yield [f"let v = sized::<g::{rust}>({rounded(end, alignment)}, {rounded(end, alignment)});", *lines]


def checks(code: Code, row: Row, folder: Path) -> Iterator[list[str]]:
    shader, (module, body) = Shader(code, row), code.module_of(row["file"])
    for variable, ty, rust in blocks(shader, row, body):
        yield shader.root(rust, ty)
        yield [f'agrees::<g::{rust}>("{folder / row["file"]}", {variable["id"]});']
        if "size" in variable:
            start, end = variable["offset"] // 4 * 4, rounded(variable["offset"] + variable["size"], 4)
            yield [f"assert_eq!((g::{rust}::PUSH_OFFSET, g::{rust}::default().push_bytes().len()), ({start}, {end - start}));"]
    yield from vertices(shader, row, body)
    done: set[int] = set()
    while shader.pointees:
        ty, doc = shader.pointees.pop()
        named = re.findall(r"`(\w+)`", doc.split("The device address of")[1])
        if ty["kind"] == "struct" and named and named[0] in code.fields and ty["id"] not in done and not (ty["name"] or "").startswith("_Matrix"):
            done.add(ty["id"])
            # Equal structs in several files may point to different ones.
            fitting = [it for it in named if len(named) == 1 or len(code.names(it)) == len(ty["members"])]
            yield shader.root(shader.unpadded("", fitting[0])[1], ty)
    pairs = {(int(a), int(b)) for a, b in re.findall(r"_SET: u32 = (\d+);\n.*\n.*_BINDING: u32 = (\d+);", body)}
    assert pairs == {(it["set"], it["binding"]) for it in row["bindings"]}, module
    assert re.findall(r"_ID: u32 = (\d+);", body) == [str(it["spec_id"]) for it in row["spec_constants"]], module
    stems = re.findall(r"pub const (\w+)_ID: u32", body)
    for stem, constant in zip(stems, row["spec_constants"]):
        is_float = shader.types[constant["type"]]["kind"] == "float" and shader.types[constant["type"]]["bits"] >= 32
        bits = f"g::{module}::{stem}_DEFAULT{'.to_bits()' if is_float else ''} as u{shader.types[constant['type']].get('bits') or 32}"
        yield [f"assert_eq!({bits}, {constant['default_bits']});"]
    sizes = {str(it["workgroup_size"]) for it in row["entry_points"] if it["workgroup_size"]}
    assert set(re.findall(r"_WORKGROUP_SIZE: \[u32; 3\] = (.*);", body)) == sizes, module


def main() -> None:
    code, expected = Code(Path(sys.argv[1]).read_text()), Path(sys.argv[2]).resolve()
    rows = [json.loads(line) for line in expected.read_text().splitlines()]
    bodies: dict[str, str] = {}
    for row in rows:
        try:
            for lines in checks(code, row, expected.parent):
                bodies.setdefault("\n    ".join(lines), row["file"])
        except Exception as error:
            error.add_note(f"in {row['file']}")
            raise
    print(PRELUDE)
    for number, (body, file) in enumerate(bodies.items()):
        print(f"// {file}\nfn check_{number}() {{\n    {body}\n}}")
    print("fn check_all() {", *(f"check_{number}();" for number in range(len(bodies))), "}")
    # Some blocks have megabytes.
    print("fn main() { std::thread::Builder::new().stack_size(256 << 20).spawn(check_all).unwrap().join().unwrap();")
    places = sum(body.count("at::<") for body in bodies)
    print(f'println!("{len(rows)} files, {len(code.fields)} structs, {places} offsets agree");\n}}')


if __name__ == "__main__":
    main()
