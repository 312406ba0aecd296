#!/usr/bin/env python3
"""Writes the table in src/requirements and the structs in src/ash_0_38, from Khronos's vk.xml.

usage: generate_requirements.py PATH/TO/vk.xml [--check]

The SPIR-V grammar, which numbers the capabilities, is read from the same folder as vk.xml.
The table holds what vk.xml maps SPIR-V to, and every `named::NAME` in this crate's source. Where two
structs have a member of one name, NAME ends in the struct's vendor, as in `meshShader_EXT`.
With --check nothing is written, and the exit code tells whether the files are up to date.
"""

import json
import re
import subprocess
import sys
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "src"
PREFIX = "VkPhysicalDevice"
LIMIT_KINDS = {"max": "Max", "min": "Min"}
TYPE_KINDS = {
    "VkBool32": "Flag",
    "VkShaderStageFlags": "Stages",
    "VkSubgroupFeatureFlags": "Operations",
    "VkShaderFloatControlsIndependence": "Independence",
}
Term = frozenset[str]


@dataclass
class Structure:
    name: str
    is_features: bool
    members: dict[str, ET.Element]
    aliases: list[str] = field(default_factory=list)
    core: int | None = None
    extensions: list[str] = field(default_factory=list)


@dataclass(frozen=True, order=True)
class Member:
    """A feature or property, in the struct that first had it."""

    structure: str
    name: str


def is_vulkan(element: ET.Element, key: str = "api") -> bool:
    return "vulkan" in element.get(key, "vulkan").split(",")


def minor_of(name: str) -> int | None:
    found = re.fullmatch(r"VK_(?:\w+_)?VERSION_1_(\d)", name)
    return int(found[1]) if found else None


def version_of_summary(structure: str) -> int | None:
    found = re.fullmatch(PREFIX + r"Vulkan1(\d)(Features|Properties)", structure)
    return int(found[1]) if found else None


def terms(expression: str | None) -> list[Term]:
    """The ways to satisfy a `depends`, where `+` and `,` have equal precedence."""
    tokens = iter(re.findall(r"[\w:]+|[(),+]", expression or ""))

    def sequence() -> list[Term]:
        result, operator = [Term()], "+"
        for token in tokens:
            if token == ")":
                break
            if token in ",+":
                operator = token
                continue
            operand = sequence() if token == "(" else [Term([token])]
            result = result + operand if operator == "," else [a | b for a in result for b in operand]
        return result

    return sequence()


class Registry:
    def __init__(self, root: ET.Element) -> None:
        self.root = root
        self.versions = [row for row in root.findall("feature") if is_vulkan(row)]
        self.extensions = {
            row.attrib["name"]: row for row in root.findall("extensions/extension") if is_vulkan(row, "supported")
        }
        self.structures: dict[str, Structure] = {}
        declared = [row for row in root.findall("types/type") if row.get("category") == "struct"]
        for row in declared:
            name, extends = row.attrib["name"], row.get("structextends", "")
            is_features = PREFIX + "Features2" in extends or name == PREFIX + "Features"
            if is_features or PREFIX + "Properties2" in extends or name == PREFIX + "Limits":
                members = {it.findtext("name", ""): it for it in row.findall("member") if is_vulkan(it)}
                self.structures[name] = Structure(name, is_features, members)
        self.by_any_name = dict(self.structures)
        for row in declared:
            if target := self.by_any_name.get(row.get("alias", "")):
                target.aliases.append(row.attrib["name"])
                self.by_any_name[row.attrib["name"]] = target
        for provider in [*self.versions, *self.extensions.values()]:
            name = provider.attrib["name"]
            for block in filter(is_vulkan, provider.findall("require")):
                for structure in filter(None, (self.by_any_name.get(it.attrib["name"]) for it in block.findall("type"))):
                    if (minor := minor_of(name)) is not None:
                        structure.core = minor
                    elif name not in structure.extensions:
                        structure.extensions.append(name)

    def summary_of(self, member: Member) -> tuple[str, str] | None:
        """Where the `VkPhysicalDeviceVulkan1N…` struct of its version repeats a member."""
        own = self.structures[member.structure]
        summary = self.structures.get(f"{PREFIX}Vulkan1{own.core}{'Features' if own.is_features else 'Properties'}")
        if summary is None or version_of_summary(own.name):
            return None
        names = [member.name, "subgroup" + member.name[0].upper() + member.name[1:]]
        return next(((summary.name, name) for name in names if name in summary.members), None)

    def member(self, structure: str, name: str) -> Member:
        structure = self.by_any_name[structure].name
        if minor := version_of_summary(structure):
            promoted = (Member(it.name, own) for it in self.structures.values() if it.core == minor for own in it.members)
            return next((it for it in promoted if self.summary_of(it) == (structure, name)), Member(structure, name))
        return Member(structure, name)

    def named(self, mention: str) -> Member:
        name, _, vendor = mention.partition("_")
        having = (it.name for it in self.structures.values() if name in it.members and it.name.endswith(vendor))
        found = {self.member(structure, name) for structure in having}
        core = {it for it in found if self.structures[it.structure].core is not None}
        if len(core or found) != 1:
            sys.exit(f"named::{mention} stands for {sorted(found)}")
        return (core or found).pop()

    def dependencies(self, extension: str) -> list[tuple[int, list[str]]]:
        """Each way to enable it: a least version and other extensions. A version stands in for what it absorbed."""

        def or_promoted(found: re.Match[str]) -> str:
            promoted = self.extensions[found[0]].get("promotedto", "") if found[0] in self.extensions else ""
            return f"({found[0]},{promoted})" if minor_of(promoted) else found[0]

        ways = set()
        for term in terms(re.sub(r"\w+", or_promoted, self.extensions[extension].get("depends", ""))):
            others = frozenset(name for name in term if minor_of(name) is None)
            ways.add((max((minor_of(name) or 0 for name in term), default=0), others))
        least = [a for a in ways if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in ways)]
        rows = [(minor, sorted(others)) for minor, others in least]
        return sorted(rows, key=lambda row: (sum(map(self.number, row[1])), row))

    def number(self, extension: str) -> int:
        return int(self.extensions[extension].attrib["number"])

    def least_version(self, extension: str) -> int:
        return min(max([minor, *map(self.least_version, others)]) for minor, others in self.dependencies(extension))

    def enumerants(self, enum: str) -> dict[str, int]:
        """The names of an enum's values, or of a mask's single bits. Aliases come last."""
        rows = self.root.findall(f"enums[@name='{enum}']/enum")
        for provider in [*self.versions, *self.extensions.values()]:
            rows += provider.findall(f"require/enum[@extends='{enum}']")
        if enum.endswith("FlagBits"):
            values = {row.attrib["name"]: 1 << int(row.attrib["bitpos"]) for row in rows if "bitpos" in row.attrib}
        else:
            values = {row.attrib["name"]: int(row.attrib["value"]) for row in rows if "value" in row.attrib}
        return values | {row.attrib["name"]: values[row.attrib["alias"]] for row in rows if row.get("alias") in values}


# A version or an extension by name, or a member with the value that it must have.
Condition = str | tuple[Member, int]


class Table:
    def __init__(self, registry: Registry, mentions: list[str]) -> None:
        self.registry = registry
        self.operations = registry.enumerants("VkSubgroupFeatureFlagBits")
        self.capabilities = self.enables("spirvcapabilities")
        self.spirv_extensions = self.enables("spirvextensions")
        self.mentions = {it: it if it.startswith("VK_") else registry.named(it) for it in mentions}
        conditions = [it for rows in (self.capabilities, self.spirv_extensions) for row in rows.values() for it in row]
        wanted = [it if isinstance(it, str) else it[0] for it in conditions] + list(self.mentions.values())
        members = sorted({it for it in wanted if isinstance(it, Member)})
        self.members = [(member, element) for member in members for element in self.elements(member)]
        summaries = {summary[0] for summary in map(registry.summary_of, members) if summary}
        self.structures = sorted({member.structure for member in members} | summaries)
        pending = [it for it in wanted if isinstance(it, str) and minor_of(it) is None]
        pending += [it for name in self.structures for it in registry.structures[name].extensions]
        extensions = set()
        while pending:
            if (name := pending.pop()) not in extensions:
                extensions.add(name)
                pending += [it for _, others in registry.dependencies(name) for it in others]
        self.extensions = sorted(extensions)

    def enables(self, section: str) -> dict[str, list[Condition]]:
        rows = self.registry.root.findall(f"{section}/*")
        return {row.attrib["name"]: list(dict.fromkeys(self.condition(it.attrib) for it in row)) for row in rows}

    def condition(self, enable: dict[str, str]) -> Condition:
        if "struct" in enable:
            return self.registry.member(enable["struct"], enable["feature"]), 1
        if "property" not in enable:
            return enable.get("version") or enable["extension"]
        if "VK_VERSION" not in enable["requires"]:
            # The extension that adds the bit also demands it.
            return enable["requires"]
        return self.registry.member(enable["property"], enable["member"]), self.operations.get(enable["value"], 1)

    def declaration(self, member: Member) -> ET.Element:
        return self.registry.structures[member.structure].members[member.name]

    def elements(self, member: Member) -> list[int | None]:
        length = re.search(r"\[(\d)\]", self.declaration(member).findall("name")[0].tail or "")
        return list(range(int(length[1]))) if length else [None]

    def kind(self, member: Member) -> str:
        declared = self.declaration(member)
        if self.registry.structures[member.structure].is_features:
            return "Feature"
        # vk.xml marks it as a lower bound, but the specification makes it the most that may be pushed.
        if member.name == "maxPushDataSize":
            return "Max"
        return TYPE_KINDS.get(declared.findtext("type", "")) or LIMIT_KINDS[declared.attrib["limittype"].split(",")[0]]

    def row_of(self, member: Member) -> int:
        return self.members.index((member, self.elements(member)[0]))

    def code(self, condition: Condition) -> str:
        if not isinstance(condition, str):
            return f"m({self.row_of(condition[0])}, {condition[1]})"
        minor = minor_of(condition)
        return f"e({self.extensions.index(condition)})" if minor is None else f"v({minor})"

    def has(self, condition: Condition) -> bool:
        if isinstance(condition, str):
            return minor_of(condition) is not None or condition in self.extensions
        return (condition[0], None) in self.members

    def guarantees(self) -> Iterator[str]:
        """The features that a version, an extension or another feature makes mandatory."""
        registry = self.registry
        for provider in [*registry.versions, *(registry.extensions[name] for name in self.extensions)]:
            for block in filter(is_vulkan, provider.findall("require")):
                # A comma means that one of the features is mandatory, which promises none.
                rows = [row.attrib for row in block.findall("feature") if "," not in row.attrib["name"]]
                for member, term in ((registry.member(row["struct"], row["name"]), term) for row in rows for term in terms(block.get("depends"))):
                    when: list[Condition] = [provider.attrib["name"]]
                    when += [(registry.member(*it.split("::")), 1) if "::" in it else it for it in sorted(term)]
                    if all(map(self.has, [(member, 1), *when])):
                        yield f"(Member({self.row_of(member)}), {array(map(self.code, when))})"


def array(items: Iterable[str]) -> str:
    return "&[" + ", ".join(items) + "]"


def static(doc: str, name: str, ty: str, rows: Iterable[str], attribute: str = "") -> Iterator[str]:
    yield f"/// {doc}"
    yield f"{attribute}pub(super) static {name}: &[{ty}] = &["
    yield from (f"    {row}," for row in rows)
    yield "];\n"


def heading(root: ET.Element) -> Iterator[str]:
    defines = {row.findtext("name"): "".join(row.itertext()) for row in root.findall("types/type") if is_vulkan(row)}
    minor = re.findall(r"\(0, 1, (\d)", defines["VK_HEADER_VERSION_COMPLETE"])[0]
    yield f"// Generated by tools/generate_requirements.py from vk.xml 1.{minor}.{defines['VK_HEADER_VERSION'].split()[-1]}. Do not edit."
    yield "// vk.xml is copyright The Khronos Group Inc., under the Apache-2.0 or the MIT licence.\n"


def table_source(table: Table, capability_numbers: dict[str, int]) -> Iterator[str]:
    registry = table.registry

    def option(value: object) -> str:
        return "None" if value is None else f"Some({value})"

    def extension_list(names: list[str]) -> str:
        return array(f"Extension({table.extensions.index(name)})" for name in names)

    def extension(name: str) -> str:
        ways = array(f"way({minor}, {extension_list(others)})" for minor, others in registry.dependencies(name))
        is_instance = str(registry.extensions[name].get("type") == "instance").lower()
        return f'extension("{name}", {is_instance}, {registry.least_version(name)}, {ways})'

    def structure(name: str) -> str:
        row = registry.structures[name]
        newest_first = sorted(row.extensions, key=lambda it: (registry.extensions[it].get("promotedto") in row.extensions, it))
        names = array(f'"{it}"' for it in [name, *row.aliases])
        return f"structure({names}, {option(row.core)}, {extension_list(newest_first)})"

    def member(member: Member, element: int | None) -> str:
        summary = registry.summary_of(member)
        repeated = summary and f'summary({table.structures.index(summary[0])}, "{summary[1]}")'
        own = table.structures.index(member.structure)
        return f'member(K::{table.kind(member)}, {own}, "{member.name}", {option(element)}, {option(repeated)})'

    yield from heading(registry.root)
    yield "use super::condition::Condition;"
    yield "use super::shorthand::{e, extension, m, member, structure, summary, v, way};"
    yield "use super::table::{Extension, ExtensionRow, Kind as K, Member, MemberRow, StructureRow};\n"
    yield from static("Sorted by name.", "EXTENSIONS", "ExtensionRow", map(extension, table.extensions))
    yield from static("Sorted by name.", "STRUCTURES", "StructureRow", map(structure, table.structures))
    yield from static("Sorted by struct.", "MEMBERS", "MemberRow", (member(*row) for row in table.members))
    # A capability that the grammar lacks has no number to be found by, and so stays unknown.
    numbered = sorted((capability_numbers[name], name) for name in table.capabilities if name in capability_numbers)
    rows = (f"({number}, {array(map(table.code, table.capabilities[name]))})" for number, name in numbered)
    yield from static("What enables each capability, sorted.", "CAPABILITIES", "(u32, &[Condition])", rows)
    rows = (f'("{name}", {array(map(table.code, row))})' for name, row in sorted(table.spirv_extensions.items()))
    yield from static("What enables each SPIR-V extension, sorted.", "SPIRV_EXTENSIONS", "(&str, &[Condition])", rows)
    doc, only_for_profiles = "A feature is mandatory where all its conditions hold.", '#[cfg(feature = "profiles")]\n'
    yield from static(doc, "MANDATORY", "(Member, &[Condition])", dict.fromkeys(table.guarantees()), only_for_profiles)
    for name, closed in ("FEATURES_OF_1_0", PREFIX + "Features"), ("LIMITS_OF_1_0", PREFIX + "Limits"):
        rows = (f'"{it}"' for it in registry.structures[closed].members)
        yield from static(f"Every member of `{closed}`.", name, "&str", rows, only_for_profiles)
    enums = {"STAGE_BITS": "VkShaderStageFlagBits", "OPERATION_BITS": "VkSubgroupFeatureFlagBits", "INDEPENDENCE": "VkShaderFloatControlsIndependence"}
    for name, enum in enums.items():
        rows = (f'("{text}", {bit:#x})' for text, bit in registry.enumerants(enum).items())
        yield from static(f"`{enum}`, aliases last.", name, "(&str, i64)", rows)
    yield "/// The rows that the source names. An array is named by its first element."
    yield "#[allow(dead_code, non_upper_case_globals)]"
    yield "pub(crate) mod named {"
    yield "    use super::{Extension, Member};\n"
    for name, it in sorted(table.mentions.items()):
        ty, row = ("Extension", table.extensions.index(it)) if isinstance(it, str) else ("Member", table.row_of(it))
        yield f"    pub(crate) const {name}: {ty} = {ty}({row});"
    yield "}"


def ash_source(table: Table, definitions: str) -> Iterator[str]:
    """Only the structs and fields that this ash has, under the names that it has for them."""
    registry = table.registry
    bodies = dict(re.findall(r"^pub struct (PhysicalDevice\w+)(?:<'a>)? \{(.*?)^\}", definitions, re.M | re.S))

    def ash_name(structure: Structure) -> str | None:
        return next((name[2:] for name in [structure.name, *structure.aliases] if name[2:] in bodies), None)

    def rows(is_features: bool) -> Iterator[str]:
        for number, structure in enumerate(registry.structures[name] for name in table.structures):
            if structure.is_features != is_features or not (name := ash_name(structure)):
                continue
            fields = {it.replace("_", ""): it for it in re.findall(r"pub (\w+):", bodies[name])}
            found = []
            for row, (member, element) in enumerate(table.members):
                for home in filter(None, [(member.structure, member.name), registry.summary_of(member)]):
                    if home[0] == structure.name and home[1].lower() in fields:
                        found.append(f"{row} {fields[home[1].lower()]}" + ("" if element is None else f"[{element}]"))
            yield f"    {'root' if structure.core == 0 else number} {name} {{ {', '.join(found)} }}"

    yield from heading(registry.root)
    yield "use ash::vk;\n"
    yield "use super::{Features, Fields, Number, Properties, Switches, structures};"
    yield "use crate::requirements::table::{Member, Structure};\n"
    for function, trait, is_features in ("new_features", "Features", True), ("new_properties", "Properties", False):
        yield f"structures! {{ {function} -> {trait};"
        yield from sorted(rows(is_features), key=lambda row: "root" not in row)
        yield "}\n"
    promoted = []
    for structure in registry.structures.values():
        repeated = (registry.summary_of(Member(structure.name, it)) for it in structure.members if it not in ("sType", "pNext"))
        if structure.is_features and any(repeated) and (name := ash_name(structure)):
            promoted.append(f'(<vk::{name}<\'_> as vk::TaggedStructure>::STRUCTURE_TYPE, "{structure.name}", {structure.core})')
    doc = "The structs that `VkPhysicalDeviceVulkan1NFeatures` repeats, with that N."
    yield from static(doc, "PROMOTED", "(vk::StructureType, &str, u8)", promoted)


def ash_definitions() -> str:
    command = ["cargo", "metadata", "--format-version=1", "--all-features", "--locked"]
    packages = json.loads(subprocess.run(command, cwd=SOURCE, check=True, stdout=subprocess.PIPE).stdout)["packages"]
    manifest = next(it["manifest_path"] for it in packages if it["name"] == "ash" and it["version"].startswith("0.38."))
    return Path(manifest).with_name("src").joinpath("vk/definitions.rs").read_text()


def main(args: list[str]) -> int:
    if not args or args[1:] not in ([], ["--check"]):
        sys.exit(__doc__)
    grammar = json.loads(Path(args[0]).with_name("spirv.core.grammar.json").read_text())
    capabilities = next(kind["enumerants"] for kind in grammar["operand_kinds"] if kind["kind"] == "Capability")
    numbers = {name: row["value"] for row in capabilities for name in [row["enumerant"], *row.get("aliases", [])]}
    mentions = {it for path in SOURCE.rglob("*.rs") for it in re.findall(r"\bnamed::(\w+)", path.read_text())}
    table = Table(Registry(ET.parse(args[0]).getroot()), sorted(mentions))
    outputs = {
        SOURCE / "requirements/generated.rs": table_source(table, numbers),
        SOURCE / "ash_0_38/device/generated.rs": ash_source(table, ash_definitions()),
    }
    texts = {path: "\n".join(lines).rstrip() + "\n" for path, lines in outputs.items()}
    if args[1:]:
        return 0 if all(path.read_text() == text for path, text in texts.items()) else 1
    for path, text in texts.items():
        path.write_text(text)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
