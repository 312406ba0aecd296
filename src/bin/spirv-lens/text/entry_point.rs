//! The part of a module's report that is about one entry point.

use std::io::{Result, Write};

use spirv_lens::error::escaped;
use spirv_lens::reflect::{ExecutionMode, HeapAccess, InterfaceVariable, Variable};
use spirv_lens::{Access, EntryPoint};

use super::{joined, maybe, member_name, name, or_blank};
use crate::table::table;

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
