//! The report of one module.

use std::io::{Result, Write};

use spirv_lens::error::escaped;
use spirv_lens::reflect::{
    ExecutionMode, HeapAccess, InterfaceVariable, Member, PushConstants, SpecConstant, Type,
    TypeKind, Variable,
};
use spirv_lens::spirv::StorageClass;
use spirv_lens::{Access, Binding, EntryPoint, Module};

use super::{joined, maybe, member_name, name, or_blank, section, table};
use crate::type_walk::reachable;

pub fn module(out: &mut dyn Write, file: &str, module: &Module<'_>) -> Result<()> {
    heading(out, file, module)?;
    for entry in module.entry_points() {
        entry_point(out, entry)?;
    }
    section(out, "bindings", module.bindings().map(binding_row))?;
    section(out, "push constants", module.push_constants().map(push_constants_row))?;
    section(out, "specialization constants", module.spec_constants().map(constant_row))?;
    for ty in shown_structs(module) {
        let heading = format!("struct {ty}{}", maybe(": ", ty.size(), " bytes"));
        section(out, &heading, ty.members().map(member_row))?;
    }
    Ok(())
}

fn heading(out: &mut dyn Write, file: &str, module: &Module<'_>) -> Result<()> {
    let source = module.sources().next().map(|it| format!("{} {}", it.language(), it.version()));
    let source = maybe(", from ", source, "");
    let generator = module.generator().name().unwrap_or("an unknown generator");
    writeln!(out, "{}: SPIR-V {}{source}, by {generator}", escaped(file), module.version())?;
    let lists = [
        ["capabilities".to_owned(), joined(module.capabilities(), " ")],
        ["extensions".to_owned(), joined(module.extensions(), " ")],
    ];
    table(out, lists.into_iter().filter(|[_, list]| !list.is_empty()))
}

fn binding_row(binding: Binding<'_>) -> [String; 5] {
    let notes = [
        or_blank(binding.image().and_then(|image| image.format())),
        binding.qualifiers().to_string(),
        maybe("attachment ", binding.input_attachment_index(), ""),
        maybe("counter ", binding.counter().map(name), ""),
    ];
    [
        format!("{}.{}", binding.set(), binding.binding()),
        name(binding),
        binding.descriptor_type().map_or("?", |it| it.name()).to_owned(),
        binding.ty().to_string(),
        joined(notes, ", "),
    ]
}

fn push_constants_row(block: PushConstants<'_>) -> [String; 4] {
    [
        name(block),
        block.ty().to_string(),
        maybe("offset ", block.offset(), ""),
        maybe("", block.size(), " bytes"),
    ]
}

fn constant_row(constant: SpecConstant<'_>) -> [String; 4] {
    [
        constant.spec_id().to_string(),
        or_blank(constant.name()),
        constant.ty().to_string(),
        constant_value(constant),
    ]
}

fn constant_value(constant: SpecConstant<'_>) -> String {
    let value = constant.value();
    let default = constant.default_value();
    if constant.default_bits().is_none() {
        // An array of data has no value to show.
        String::new()
    } else if constant.scalar_type().is_none() {
        format!("= {:#x}", value.to_bits())
    } else if value == default {
        format!("= {value}")
    } else {
        format!("= {value} (default {default})")
    }
}

/// The structs that the host has to lay out or match.
fn shown_structs<'m>(module: &'m Module<'m>) -> impl Iterator<Item = Type<'m>> {
    // Inputs and outputs were listed member by member, and private data is nobody's interface.
    const HIDDEN: [StorageClass; 4] =
        [StorageClass::Input, StorageClass::Output, StorageClass::Private, StorageClass::Workgroup];
    let shown =
        module.variables().filter(|it| HIDDEN.iter().all(|&class| it.storage_class() != class));
    let in_heaps = module.entry_points().flat_map(EntryPoint::heap_accesses).map(|it| it.ty());
    let types = reachable(shown.map(Variable::ty).chain(in_heaps));
    types.into_iter().filter(|ty| ty.kind() == TypeKind::Struct)
}

fn member_row(member: Member<'_>) -> [String; 5] {
    let array_stride = match member.ty().kind() {
        TypeKind::Array { stride, .. } => stride,
        _ => None,
    };
    let order = if member.is_row_major() { "row stride " } else { "column stride " };
    let notes = [maybe("stride ", array_stride, ""), maybe(order, member.matrix_stride(), "")];
    // A size means something only in an explicit layout, and a runtime array has none of its own.
    let size = match (member.offset(), member.size()) {
        (Some(_), Some(size @ 1..)) => format!("{size} bytes"),
        _ => String::new(),
    };
    [
        or_blank(member.offset()),
        member_name(member),
        member.ty().to_string(),
        size,
        joined(notes, ", "),
    ]
}

/// What it is, where it is, its name, its type, and notes.
type Row = [String; 5];

pub(super) fn entry_point(out: &mut dyn Write, entry: EntryPoint<'_>) -> Result<()> {
    let stage = match entry.stage() {
        Some(stage) => stage.to_string(),
        None => entry.execution_model().to_string(),
    };
    let size = maybe(", workgroup ", entry.workgroup_size().map(|size| joined(size, " x ")), "");
    let memory =
        maybe(", ", entry.workgroup_memory_size().filter(|&bytes| bytes > 0), " bytes shared");
    writeln!(out, "\nentry point {}: {stage}{size}{memory}", escaped(entry.name()))?;

    // The heading has the workgroup size already.
    let modes =
        entry.execution_modes().filter(|it| !it.kind().to_string().starts_with("LocalSize"));
    let modes = joined(modes.map(mode), ", ");
    if !modes.is_empty() {
        table(out, [["modes".to_owned(), modes]].into_iter())?;
    }

    let mut rows = Vec::new();
    rows.extend(entry.inputs().flat_map(|it| interface_rows("in", it)));
    rows.extend(entry.outputs().flat_map(|it| interface_rows("out", it)));
    for binding in entry.bindings() {
        let place = format!("{}.{}", binding.set(), binding.binding());
        rows.push(use_row(entry, &place, binding.into()));
    }
    rows.extend(entry.push_constant_blocks().map(|it| use_row(entry, "push", it.into())));
    let payloads = entry.ray_payloads().chain(entry.task_payload());
    rows.extend(payloads.map(|it| use_row(entry, "payload", it)));
    rows.extend(entry.callable_data().map(|it| use_row(entry, "callable", it)));
    rows.extend(entry.hit_attributes().map(|it| use_row(entry, "hit", it)));
    rows.extend(entry.shader_record().map(|it| use_row(entry, "record", it)));
    rows.extend(entry.heap_accesses().into_iter().map(heap_row));
    table(out, rows.into_iter())
}

fn mode(mode: ExecutionMode<'_>) -> String {
    let values = (0..mode.parameters().len()).map(|at| maybe(" ", mode.value(at), ""));
    format!("{}{}", mode.kind(), joined(values, ""))
}

fn access(access: Access) -> String {
    if access.is_empty() { "no access".to_owned() } else { access.to_string() }
}

fn use_row(entry: EntryPoint<'_>, place: &str, variable: Variable<'_>) -> Row {
    let usage = entry.usage(variable);
    let done = if usage.is_named() { access(usage.access()) } else { "only listed".to_owned() };
    let caveat = if usage.is_exact() { "" } else { " (not exact)" };
    ["uses".to_owned(), place.to_owned(), name(variable), variable.ty().to_string(), done + caveat]
}

fn heap_row(taken: HeapAccess<'_>) -> Row {
    [
        "uses".to_owned(),
        "heap".to_owned(),
        or_blank(taken.descriptor_type()),
        taken.ty().to_string(),
        access(taken.access()),
    ]
}

/// One row for a variable, or one for each member of a block.
fn interface_rows(direction: &str, variable: InterfaceVariable<'_>) -> Vec<Row> {
    // A variable and a member have the same accessors, but no trait in common.
    macro_rules! row {
        ($placed:expr, $name:expr, $last_note:expr) => {{
            let place = or_blank($placed.location()) + &unless_zero(".", $placed.component());
            let notes = [
                or_blank($placed.built_in()),
                $placed.interpolation().to_string(),
                or_blank($placed.semantic()),
                $last_note,
            ];
            [direction.to_owned(), place, $name, $placed.ty().to_string(), joined(notes, " ")]
        }};
    }
    if variable.members().next().is_none() {
        return vec![row!(variable, name(variable), unless_zero("index ", variable.index()))];
    }
    let prefix = maybe("", variable.name(), ".");
    variable
        .members()
        .map(|member| row!(member, prefix.clone() + &member_name(member.member()), String::new()))
        .collect()
}

fn unless_zero(before: &str, number: u32) -> String {
    if number == 0 { String::new() } else { format!("{before}{number}") }
}
