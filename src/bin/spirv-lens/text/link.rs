//! The report of linking.

use std::io::{Result, Write};

use spirv_lens::error::Detail;
use spirv_lens::program::{Parameter, Pointer, Resource};

use super::maybe;
use crate::link::{Report, place_name, type_name};
use crate::table::section;

pub fn link(out: &mut dyn Write, report: &Report) -> Result<()> {
    let warnings = report.program.warnings();
    writeln!(
        out,
        "{}, {}",
        counted(report.findings.len(), "finding"),
        counted(warnings.len(), "warning")
    )?;
    for finding in &report.findings {
        writeln!(
            out,
            "error: {finding}{}",
            maybe(" (to let it pass: ", flag_that_allows(finding), ")")
        )?;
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
