//! The reports for people.

mod module;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io::{Result, Write};

use spirv_lens::error::{Detail, escaped};
use spirv_lens::pipeline::{PushRange, Slot};
use spirv_lens::program::{Parameter, Pointer, Resource};
use spirv_lens::reflect::{Member, Variable};
use spirv_lens::{EntryPoint, PipelineLayout};

pub use self::module::module;
use crate::link::{Report, place_name, type_name};

/// The value between two texts; nothing without a value.
fn maybe(before: &str, value: Option<impl Display>, after: &str) -> String {
    value.map(|value| format!("{before}{value}{after}")).unwrap_or_default()
}

/// The value as text; nothing without a value.
fn or_blank(value: Option<impl Display>) -> String {
    maybe("", value, "")
}

/// The parts that are not empty.
fn joined(parts: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let parts: Vec<String> =
        parts.into_iter().map(|part| part.to_string()).filter(|part| !part.is_empty()).collect();
    parts.join(separator)
}

/// A variable's own name, or its block's, or else its id.
fn name<'m>(variable: impl Into<Variable<'m>>) -> String {
    let variable = variable.into();
    let name = variable.name().or_else(|| variable.block()?.ty().name());
    name.map_or_else(|| variable.id().to_string(), str::to_owned)
}

fn member_name(member: Member<'_>) -> String {
    member.name().map_or_else(|| format!("#{}", member.index()), str::to_owned)
}

/// A layout has no names, so they are taken from the entry points that it was built from.
pub fn layout(
    out: &mut dyn Write,
    layout: &PipelineLayout,
    entry_points: &[EntryPoint<'_>],
) -> Result<()> {
    if *layout == PipelineLayout::default() {
        return writeln!(out, "no descriptor sets, no push constants");
    }
    let mut names = BTreeMap::<(u32, u32), BTreeSet<String>>::new();
    for binding in entry_points.iter().flat_map(|entry| entry.bindings()) {
        names.entry((binding.set(), binding.binding())).or_default().insert(name(binding));
    }
    for (number, set) in (0..).zip(layout.sets()) {
        writeln!(out, "set {number}{}", if set.bindings().is_empty() { " (empty)" } else { "" })?;
        let rows = set.bindings().iter().map(|slot| {
            let names = names.get(&(number, slot.binding())).into_iter().flatten();
            slot_row(slot, joined(names, ", "))
        });
        table(out, rows)?;
    }
    if !layout.push_ranges().is_empty() {
        writeln!(out, "push constants")?;
    }
    table(out, layout.push_ranges().iter().map(push_range_row))
}

fn slot_row(slot: &Slot, names: String) -> [String; 5] {
    let mut descriptor_type = slot.descriptor_type().to_string();
    let mutable_types = joined(slot.mutable_types(), "|");
    if !mutable_types.is_empty() {
        descriptor_type += &format!("({mutable_types})");
    }
    [
        slot.binding().to_string(),
        descriptor_type,
        format!("x{}", slot.count()),
        slot.stages().to_string(),
        names,
    ]
}

fn push_range_row(range: &PushRange) -> [String; 3] {
    let offset = format!("offset {}", range.offset());
    [offset, format!("size {}", range.size()), range.stages().to_string()]
}

pub fn link(out: &mut dyn Write, report: &Report) -> Result<()> {
    let warnings = report.program.warnings();
    let findings = counted(report.findings.len(), "finding");
    writeln!(out, "{findings}, {}", counted(warnings.len(), "warning"))?;
    for finding in &report.findings {
        let remedy = maybe(" (to let it pass: ", flag_that_allows(finding), ")");
        writeln!(out, "error: {finding}{remedy}")?;
    }
    for warning in warnings {
        writeln!(out, "warning: {warning}")?;
    }
    section(out, "resources", report.resources.iter().map(resource_row))?;
    match &report.pointers {
        Some(pointers) => section(out, "pointers", pointers.iter().map(pointer_row))?,
        None => writeln!(out, "\nthe pointers are too many to list")?,
    }
    match report.program.parameters() {
        Ok(parameters) => section(out, "parameters", parameters.map(parameter_row)),
        Err(error) => writeln!(out, "\nthe parameters are not listed: {error}"),
    }
}

fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

/// The narrowest flag that lets a finding pass.
fn flag_that_allows(finding: &Detail) -> Option<String> {
    let binding = match *finding {
        Detail::ImageMismatch { set, binding, .. } => Some((set, binding)),
        Detail::OffsetMismatch { binding, .. } | Detail::BytesMismatch { binding, .. } => binding,
        _ => return Some(format!("--allow {}", finding.finding_kind()?)),
    };
    Some(match binding {
        Some((set, binding)) => format!("--allow-aliasing {set}.{binding}"),
        None => "--allow-push-aliasing".to_owned(),
    })
}

/// The set and binding, and the element unless that is the first.
fn descriptor(resource: &Resource) -> String {
    let number = format!("{}.{}", resource.set(), resource.binding());
    if resource.element() == 0 { number } else { format!("{number}[{}]", resource.element()) }
}

fn resource_row(resource: &Resource) -> [String; 5] {
    [
        resource.path().to_owned(),
        descriptor(resource),
        resource.descriptor_type().to_string(),
        format!("x{}", resource.count()),
        resource.stages().to_string(),
    ]
}

fn pointer_row(pointer: &Pointer) -> [String; 5] {
    let stages = pointer.stages();
    let is_used = !stages.is_empty();
    [
        pointer.path().to_owned(),
        maybe("stride ", pointer.stride(), ""),
        format!("aligned to {}", pointer.alignment()),
        if is_used { pointer.access().to_string() } else { "unused".to_owned() },
        maybe("", Some(stages).filter(|_| is_used), ""),
    ]
}

fn parameter_row(parameter: Parameter) -> [String; 5] {
    let field = parameter.as_field();
    let memory = match parameter.resource() {
        Some(buffer) => descriptor(&buffer),
        None => place_name(&parameter).to_owned(),
    };
    [
        parameter.path().to_owned(),
        memory,
        maybe("offset ", field.offset(), ""),
        type_name(field),
        maybe("", field.size().filter(|&size| size > 0), " bytes"),
    ]
}

/// Writes indented rows.
pub fn table<const N: usize>(
    out: &mut dyn Write,
    rows: impl Iterator<Item = [String; N]>,
) -> Result<()> {
    /// A longer table is aligned a page at a time, so that it is never held whole.
    const PAGE: usize = 1 << 16;
    let mut rows = rows.map(|row| row.map(|cell| escaped(&cell).into_owned())).peekable();
    while rows.peek().is_some() {
        page(out, &Vec::from_iter(rows.by_ref().take(PAGE)))?;
    }
    Ok(())
}

/// Writes rows without the columns that are empty throughout.
fn page<const N: usize>(out: &mut dyn Write, rows: &[[String; N]]) -> Result<()> {
    /// One long name must not push every other row apart.
    const WIDEST: usize = 40;
    let widths: [usize; N] = std::array::from_fn(|at| {
        rows.iter().map(|row| row[at].chars().count().min(WIDEST)).max().unwrap_or(0)
    });
    for row in rows {
        let cells = row.iter().zip(widths).filter(|&(_, width)| width > 0);
        let line: String = cells.map(|(cell, width)| format!("  {cell:width$}")).collect();
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// A table under a heading; nothing if it has no rows.
pub fn section<const N: usize>(
    out: &mut dyn Write,
    heading: &str,
    rows: impl Iterator<Item = [String; N]>,
) -> Result<()> {
    let mut rows = rows.peekable();
    if rows.peek().is_some() {
        writeln!(out, "\n{}", escaped(heading))?;
    }
    table(out, rows)
}
