#!/usr/bin/env python3
"""Writes src/grammar/generated.rs from Khronos's SPIR-V grammar.

usage: generate_grammar.py PATH/TO/spirv.core.grammar.json [--check]

With --check nothing is written, and the exit code tells whether the file is up to date.
"""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

Row = dict[str, Any]
QUANTIFIERS = {"": "one", "?": "optional", "*": "any"}


def class_name(tag: str) -> str:
    if tag == "@exclude":
        return "Unlisted"
    return "".join(part.capitalize() for part in tag.replace("_", "-").split("-"))


class Pool:
    """A flat table that rows point into with a start and a length. Equal runs are kept once."""

    def __init__(self) -> None:
        self.runs: dict[Sequence[str], int] = {}
        self.length: int = 0

    def span(self, run: Sequence[str]) -> str:
        """The run is a name, or a tuple of items."""
        if run not in self.runs:
            self.runs[run] = self.length
            self.length += len(run)
        return f"Span({self.runs[run]}, {len(run)})"

    def as_text(self, name: str) -> Iterator[str]:
        yield f'pub(super) static {name}: &str = "\\'
        yield from (f"    {run}\\" for run in self.runs)
        yield '";\n'

    def as_array(self, name: str, item: str) -> Iterator[str]:
        yield f"pub(super) static {name}: [{item}; {self.length}] = ["
        yield from (f"    {', '.join(run)}," for run in self.runs if run)
        yield "];\n"


def specs(operands: list[Row]) -> tuple[str, ...]:
    return tuple(f"{QUANTIFIERS[o.get('quantifier', '')]}(K::{o['kind']})" for o in operands)


def number(value: int | str) -> int:
    return int(value, 0) if isinstance(value, str) else value


def public_enum(name: str, doc: str, variants: list[tuple[str, str]]) -> Iterator[str]:
    yield f"/// {doc}"
    yield "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]"
    yield "#[non_exhaustive]"
    yield f"pub enum {name} {{"
    for variant, text in variants:
        yield f"    /// {text}"
        yield f"    {variant},"
    yield "}\n"


def in_released_order(rows: list[Row], names: list[str], enum: str, present: str) -> list[Row]:
    """A public enum's variants keep their numbers, so new ones go last, and none may go."""
    body = present.split(f"pub enum {enum} {{")[1].split("}")[0]
    old = re.findall(r"^    (\w+),$", body, re.M)
    if gone := set(old) - set(names):
        sys.exit(f"the grammar has lost {sorted(gone)}, which are public variants of {enum}")
    by_name = dict(zip(names, rows))
    return [by_name[name] for name in dict.fromkeys(old + names)]


def opcodes(instructions: list[Row], capabilities: dict[str, int], operands: Pool) -> Iterator[str]:
    yield "#[allow(dead_code, non_upper_case_globals)]"
    yield "impl Opcode {"
    for row in instructions:
        yield f"    pub(crate) const {row['opname'][2:]}: Self = Self({row['opcode']});"
    yield "}\n"
    names, enablers = Pool(), Pool()
    yield "/// Sorted by number."
    yield f"pub(super) static OPCODES: [OpcodeRow; {len(instructions)}] = ["
    for row in instructions:
        enabling = sorted({capabilities[name] for name in row.get("capabilities", [])})
        spans = [names.span(row["opname"]), operands.span(specs(row.get("operands", []))), enablers.span(tuple(map(str, enabling)))]
        yield f"    opcode({row['opcode']}, C::{class_name(row['class'])}, {', '.join(spans)}), // {row['opname']}"
    yield "];\n"
    aliases = sorted((name, row["opcode"]) for row in instructions for name in row.get("aliases", []))
    yield f"pub(super) static OPCODE_ALIASES: [(Span, u16); {len(aliases)}] = ["
    yield from (f"    ({names.span(name)}, {code}), // {name}" for name, code in aliases)
    yield "];\n"
    yield from names.as_text("OPCODE_NAMES")
    yield from enablers.as_array("CAPABILITIES", "u16")


def operand_kinds(kinds: list[Row], operands: Pool) -> Iterator[str]:
    names = Pool()
    ranges: list[str] = []
    start = 0
    yield "/// By kind, and then by value."
    yield f"pub(super) static ENUMERANTS: [EnumerantRow; {sum(len(kind.get('enumerants', [])) for kind in kinds)}] = ["
    for kind in kinds:
        rows = sorted(kind.get("enumerants", []), key=lambda row: number(row["value"]))
        for row in rows:
            spans = [names.span(row["enumerant"]), operands.span(specs(row.get("parameters", [])))]
            yield f"    enumerant({number(row['value'])}, {', '.join(spans)}), // {row['enumerant']}"
        ranges.append(f"    (Category::{kind['category']}, Span({start}, {len(rows)})), // {kind['kind']}")
        start += len(rows)
    yield "];\n"
    yield "/// In the order of `OperandKind`, each with its enumerants."
    yield f"pub(super) static KINDS: [(Category, Span); {len(kinds)}] = ["
    yield from ranges
    yield "];\n"
    yield from names.as_text("ENUMERANT_NAMES")


def source(grammar: Row, present: str) -> Iterator[str]:
    kinds, sections = grammar["operand_kinds"], grammar["instruction_printing_class"]
    kinds = in_released_order(kinds, [kind["kind"] for kind in kinds], "OperandKind", present)
    sections = in_released_order(sections, [class_name(row["tag"]) for row in sections], "OpcodeClass", present)
    capabilities = {
        name: row["value"]
        for kind in kinds
        if kind["kind"] == "Capability"
        for row in kind["enumerants"]
        for name in [row["enumerant"], *row.get("aliases", [])]
    }
    version = "{major_version}.{minor_version} revision {revision}".format(**grammar)
    yield f"// Generated by tools/generate_grammar.py from the grammar of SPIR-V {version}. Do not edit."
    yield "// The grammar is copyright The Khronos Group Inc., under the MIT licence.\n"
    yield "use super::opcode::Opcode;"
    yield "use super::{Category, EnumerantRow, OpcodeRow, OperandSpec, Span, any, enumerant, one, opcode, optional};"
    yield "use {OpcodeClass as C, OperandKind as K};\n"
    classes = [
        (class_name(row["tag"]), row.get("heading", "Vendor instructions that the specification does not list") + ".")
        for row in sections
    ]
    yield from public_enum("OpcodeClass", "The section of the specification that holds an opcode.", classes)
    variants = [(kind["kind"], f"The grammar's `{kind['kind']}`.") for kind in kinds]
    yield from public_enum("OperandKind", "What the grammar says that an operand is.", variants)
    operands = Pool()
    yield from opcodes(sorted(grammar["instructions"], key=lambda row: row["opcode"]), capabilities, operands)
    yield from operand_kinds(kinds, operands)
    yield from operands.as_array("OPERANDS", "OperandSpec")


def main(args: list[str]) -> int:
    if not args or args[1:] not in ([], ["--check"]):
        sys.exit(__doc__)
    target = Path(__file__).resolve().parent.parent / "src/grammar/generated.rs"
    text = "\n".join(source(json.loads(Path(args[0]).read_text()), target.read_text()))
    if args[1:]:
        return 0 if target.read_text() == text else 1
    target.write_text(text)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
