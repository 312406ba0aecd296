#!/usr/bin/env python3
"""Write the valid SPIR-V modules of a program of a given shape and size.

usage: scale_programs.py SHAPE N FOLDER
       scale_programs.py --list

The modules are FOLDER/0.spv, FOLDER/1.spv and so on. Each is SPIR-V 1.4, valid for Vulkan 1.2, and
has one entry point, "main". All buffers are storage buffers in set 0, and each is read.
"""

import struct
import sys
from collections.abc import Callable, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple


class Op(IntEnum):
    Undef = 1
    Source = 3
    Name = 5
    MemberName = 6
    Extension = 10
    MemoryModel = 14
    EntryPoint = 15
    ExecutionMode = 16
    Capability = 17
    TypeVoid = 19
    TypeBool = 20
    TypeInt = 21
    TypeFloat = 22
    TypeSampler = 26
    TypeArray = 28
    TypeStruct = 30
    TypePointer = 32
    TypeFunction = 33
    Constant = 43
    Function = 54
    FunctionEnd = 56
    Variable = 59
    Load = 61
    Store = 62
    AccessChain = 65
    Decorate = 71
    MemberDecorate = 72
    Select = 169
    Label = 248
    Return = 253


MAGIC, VERSION = 0x07230203, 0x00010400
SHADER, RAY_TRACING = 1, 4479  # capabilities
COMPUTE, RAYGEN, CLOSEST_HIT = 5, 5313, 5316  # execution models
BLOCK, ARRAY_STRIDE, BINDING, DESCRIPTOR_SET, OFFSET = 2, 6, 33, 34, 35  # decorations
LOGICAL, GLSL450, GLSL, LOCAL_SIZE, STORAGE_BUFFER = 0, 1, 2, 17, 12


def emit(section: list[int], op: Op, *operands: int) -> None:
    section += [(len(operands) + 1) << 16 | op, *operands]


def string(text: str) -> tuple[int, ...]:
    size = len(text) // 4 + 1
    return struct.unpack(f"<{size}I", text.encode().ljust(4 * size, b"\0"))


class Type(NamedTuple):
    id: int
    size: int
    depth: int  # the indices that lead from it to its first float


Members = Sequence[tuple[str, Type]]


PHYSICAL, PHYSICAL_ADDRESSES, PHYSICAL_MODEL, ALIGNED = 5349, 5347, 5348, 2


class Module:
    """A module under construction: one list of words for each section."""

    def __init__(self, model: int = COMPUTE) -> None:
        self.model = model
        self.has_addresses = False
        self.last_id = 0
        self.interface: list[int] = []
        self.names: list[int] = []
        self.decorations: list[int] = []
        self.globals: list[int] = []
        self.code: list[int] = []
        self.void = self.type(Op.TypeVoid)
        self.signature = self.type(Op.TypeFunction, self.void)
        self.uint = self.type(Op.TypeInt, 32, 0)
        self.float = Type(self.type(Op.TypeFloat, 32), 4, 0)
        self.float_pointer = self.type(Op.TypePointer, STORAGE_BUFFER, self.float.id)
        self.zero = self.value(self.globals, Op.Constant, self.uint, 0)

    def id(self) -> int:
        self.last_id += 1
        return self.last_id

    def type(self, op: Op, *operands: int) -> int:
        emit(self.globals, op, result := self.id(), *operands)
        return result

    def value(self, section: list[int], op: Op, result_type: int, *operands: int) -> int:
        emit(section, op, result_type, result := self.id(), *operands)
        return result

    def floats(self, count: int, prefix: str = "m") -> list[tuple[str, Type]]:
        return [(f"{prefix}{i}", self.float) for i in range(count)]

    def struct(self, name: str, members: Members) -> Type:
        """Declare a struct whose members follow each other without gaps."""
        result, offset = self.type(Op.TypeStruct, *(it.id for _, it in members)), 0
        emit(self.names, Op.Name, result, *string(name))
        for i, (member, it) in enumerate(members):
            emit(self.names, Op.MemberName, result, i, *string(member))
            emit(self.decorations, Op.MemberDecorate, result, i, OFFSET, offset)
            offset += it.size
        return Type(result, offset, members[0][1].depth + 1)

    def block(self, name: str, members: Members) -> Type:
        result = self.struct(name, members)
        emit(self.decorations, Op.Decorate, result.id, BLOCK)
        return result

    def array(self, element: Type, length: int, of_buffers: bool = False) -> Type:
        constant = self.value(self.globals, Op.Constant, self.uint, length)
        result = self.type(Op.TypeArray, element.id, constant)
        if not of_buffers:
            emit(self.decorations, Op.Decorate, result, ARRAY_STRIDE, element.size)
        return Type(result, element.size * length, element.depth + 1)

    def buffer(self, name: str, block: Type, binding: int = 0) -> "Module":
        """Declare a buffer, anonymous if the name is empty, and read its first float."""
        pointer = self.type(Op.TypePointer, STORAGE_BUFFER, block.id)
        variable = self.value(self.globals, Op.Variable, pointer, STORAGE_BUFFER)
        emit(self.names, Op.Name, variable, *string(name))
        emit(self.decorations, Op.Decorate, variable, DESCRIPTOR_SET, 0)
        emit(self.decorations, Op.Decorate, variable, BINDING, binding)
        self.interface.append(variable)
        indices = [self.zero] * block.depth
        first = self.value(self.code, Op.AccessChain, self.float_pointer, variable, *indices)
        self.value(self.code, Op.Load, self.float.id, first)
        return self

    def sampler(self, name: str, binding: int) -> "Module":
        """Declare a sampler, and load it."""
        sampler = self.type(Op.TypeSampler)
        variable = self.value(self.globals, Op.Variable, self.type(Op.TypePointer, 0, sampler), 0)
        emit(self.names, Op.Name, variable, *string(name))
        emit(self.decorations, Op.Decorate, variable, DESCRIPTOR_SET, 0)
        emit(self.decorations, Op.Decorate, variable, BINDING, binding)
        self.interface.append(variable)
        self.value(self.code, Op.Load, sampler, variable)
        return self

    def binary(self) -> bytes:
        function, label = self.last_id + 1, self.last_id + 2
        words = [MAGIC, VERSION, 0, label + 1, 0]
        emit(words, Op.Capability, SHADER if self.model == COMPUTE else RAY_TRACING)
        if self.model != COMPUTE:
            emit(words, Op.Extension, *string("SPV_KHR_ray_tracing"))
        if self.has_addresses:
            emit(words, Op.Capability, PHYSICAL_ADDRESSES)
            emit(words, Op.Extension, *string("SPV_KHR_physical_storage_buffer"))
        emit(words, Op.MemoryModel, PHYSICAL_MODEL if self.has_addresses else LOGICAL, GLSL450)
        emit(words, Op.EntryPoint, self.model, function, *string("main"), *self.interface)
        if self.model == COMPUTE:
            emit(words, Op.ExecutionMode, function, LOCAL_SIZE, 1, 1, 1)
        emit(words, Op.Source, GLSL, 460)
        emit(words, Op.Name, function, *string("main"))
        words += self.names + self.decorations + self.globals
        emit(words, Op.Function, self.void, function, 0, self.signature)
        emit(words, Op.Label, label)
        words += self.code
        emit(words, Op.Return)
        emit(words, Op.FunctionEnd)
        return struct.pack(f"<{len(words)}I", *words)


def ray_pipeline(n: int, hit: Callable[[Module, int], Module]) -> list[Module]:
    return [Module(RAYGEN), *(hit(Module(CLOSEST_HIT), i) for i in range(n))]


def distinct_blocks(n: int) -> list[Module]:
    """N buffers b<i> at binding i, each with a block type of its own, of 8 floats."""
    m = Module()
    for i in range(n):
        m.buffer(f"b{i}", m.block(f"B{i}", m.floats(8)), i)
    return [m]


def anonymous_blocks(n: int) -> list[Module]:
    """N hit shaders; shader i has an anonymous block at binding i, of the floats m0 to m15."""
    return ray_pipeline(n, lambda m, i: m.buffer("", m.block("Material", m.floats(16)), i))


def named_blocks(n: int) -> list[Module]:
    """N buffers b<i> at binding i, all of one block type, of the floats m0 to m<N-1>."""
    m = Module()
    block = m.block("Wide", m.floats(n))
    for i in range(n):
        m.buffer(f"b{i}", block, i)
    return [m]


def shared_wide_block(n: int) -> list[Module]:
    """N hit shaders that share one anonymous block at binding 0, of the floats m0 to m499."""
    return ray_pipeline(n, lambda m, _: m.buffer("", m.block("Scene", m.floats(500))))


def shared_scene(n: int) -> list[Module]:
    """N hit shaders that share `scene` at binding 0: a float and 64 lights of 6 floats, 385 parameters."""

    def hit(m: Module, _: int) -> Module:
        lights = m.array(m.struct("Light", m.floats(6)), 64)
        return m.buffer("scene", m.block("Scene", [("time", m.float), ("lights", lights)]))

    return ray_pipeline(n, hit)


def own_materials(n: int) -> list[Module]:
    """N hit shaders and an array of N buffers at binding 0; shader i takes them as its own block of 4 floats."""

    def hit(m: Module, i: int) -> Module:
        block = m.block(f"Material{i}", m.floats(4, f"of{i}_"))
        return m.buffer(f"materials{i}", m.array(block, n, of_buffers=True))

    return ray_pipeline(n, hit)


def particles(n: int) -> list[Module]:
    """Two versions of `swarm`, N particles of the floats m0 to m7; the second has them in reverse order."""

    def version(step: int) -> Module:
        m = Module()
        particle = m.struct("Particle", m.floats(8)[::step])
        return m.buffer("swarm", m.block("Swarm", [("particles", m.array(particle, n))]))

    return [version(1), version(-1)]


def shared_struct(n: int) -> list[Module]:
    """Two versions of `all`: N members of one struct of N floats, then a float that the second renames."""

    def version(last: str) -> Module:
        m = Module()
        part = m.struct("Part", m.floats(n))
        members = [*((f"p{i}", part) for i in range(n)), (last, m.float)]
        return m.buffer("all", m.block("All", members))

    return [version("before"), version("after")]


def struct_in_blocks(n: int) -> list[Module]:
    """Two equal versions of N buffers b<i> at binding i, each holding the same struct of N floats."""
    m = Module()
    part = m.struct("Part", m.floats(n))
    for i in range(n):
        m.buffer(f"b{i}", m.block(f"B{i}", [("gain", m.float), ("part", part)]), i)
    return [m, m]


def variants(n: int) -> list[Module]:
    """N variants; each has `material` at binding 0, with the floats m0 to m15 and, after padding, one of its own."""

    def variant(i: int) -> Module:
        m = Module()
        padding = m.array(m.float, i + 1)
        members = [*m.floats(16), ("pad", padding), (f"own{i}", m.float)]
        return m.buffer("material", m.block("Material", members))

    return [variant(i) for i in range(n)]


def textured_variants(n: int) -> list[Module]:
    """The variants, each with the sampler `albedo` at binding 1 too."""
    return [module.sampler("albedo", 1) for module in variants(n)]


def passed_pointers(n: int) -> list[Module]:
    """A buffer of N pointers to floats. A chain of selects passes each to one store."""
    m = Module()
    address = m.type(Op.TypePointer, PHYSICAL, m.float.id)
    block = m.block("Table", [("head", m.float), ("pad", m.float), *((f"p{i}", Type(address, 8, 0)) for i in range(n))])
    m.buffer("table", block).has_addresses = True
    holder = m.type(Op.TypePointer, STORAGE_BUFFER, address)
    condition = m.value(m.globals, Op.Undef, m.type(Op.TypeBool))
    chosen = m.value(m.globals, Op.Undef, address)
    for i in range(n):
        member = m.value(m.code, Op.AccessChain, holder, m.interface[0], m.value(m.globals, Op.Constant, m.uint, i + 2))
        chosen = m.value(m.code, Op.Select, address, condition, chosen, m.value(m.code, Op.Load, address, member))
    emit(m.code, Op.Store, chosen, m.value(m.globals, Op.Undef, m.float.id), ALIGNED, 4)
    return [m]


# Each shape with its largest N, which stays within SPIR-V's universal limits.
SHAPES: dict[str, tuple[Callable[[int], list[Module]], int]] = {
    "distinct-blocks": (distinct_blocks, 65_000),
    "anonymous-blocks": (anonymous_blocks, 65_000),
    "named-blocks": (named_blocks, 16_383),
    "shared-wide-block": (shared_wide_block, 65_000),
    "shared-scene": (shared_scene, 65_000),
    "own-materials": (own_materials, 65_000),
    "textured-variants": (textured_variants, 65_000),
    "passed-pointers": (passed_pointers, 16_381),
    "particles": (particles, 100_000_000),
    "shared-struct": (shared_struct, 16_382),
    "struct-in-blocks": (struct_in_blocks, 16_383),
    "variants": (variants, 65_000),
}


def main(args: list[str]) -> None:
    if args == ["--list"]:
        for name, (shape, high) in SHAPES.items():
            print(f"{name}\t1..{high}\t{shape.__doc__}")
        return
    if len(args) != 3 or args[0] not in SHAPES or not args[1].isdecimal():
        sys.exit(__doc__)
    shape, high = SHAPES[args[0]]
    if not 1 <= int(args[1]) <= high:
        sys.exit(f"{args[0]}: N must be between 1 and {high}")
    folder = Path(args[2])
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        sys.exit(f"{folder} is not empty")
    for i, module in enumerate(shape(int(args[1]))):
        (folder / f"{i}.spv").write_bytes(module.binary())


if __name__ == "__main__":
    main(sys.argv[1:])
