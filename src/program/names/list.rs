//! The paths of all that a program has.

use std::collections::HashSet;

use super::find::{self, is_same_value, number, slot_of};
use super::spelling;
use crate::error::Result;
use crate::limits::{Budget, too_much_work};
use crate::program::compare::push_step;
use crate::program::{Parameter, Program, Resource};
use crate::reflect::block::path::Segment;
use crate::reflect::{Field, FieldKind, compilers};
use crate::types::Length;

/// The longest array that is listed element by element.
const EXPANDED: u64 = 64;

/// Not those that only repeat, unused, what another stage uses.
fn listed(program: &Program) -> impl Iterator<Item = usize> {
    let is_unused = |index| program.declaration(index).uses.stages.is_empty();
    (0..program.0.declarations.len()).filter(move |&index| {
        !is_unused(index) || is_unused(program.declared_at(program.declaration(index).site).start)
    })
}

/// The parts of a variable's source name, each with the number of indices that follow it before the next.
fn parts(program: &Program, declaration: usize) -> Option<Vec<(&str, usize)>> {
    let variable = program.variable(declaration);
    let mut parts: Vec<_> =
        compilers::source_name(variable)?.split('.').map(|name| (name, 0)).collect();
    let is_cbuffer = |name| {
        spelling::candidates(program, &[Segment::Name(name)])
            .into_iter()
            .map(|index| program.variable(index))
            .any(|it| it.name() == Some(name) && compilers::has_global_members(it))
    };
    if parts.len() > 1 && is_cbuffer(parts[0].0) {
        parts.remove(0);
    }
    // Only the plain data of the structs on the way shows which of them are arrays.
    let (mut left, mut path, last) =
        (variable.ty().dimensions().count(), String::new(), parts.len() - 1);
    for (name, indices) in parts[..last].iter_mut().take(16) {
        path = if path.is_empty() { (*name).to_owned() } else { format!("{path}.{name}") };
        let field =
            (left > 0).then(|| find::parameter(program, &path).ok()?.found.pop()?.field).flatten();
        let arrays = std::iter::successors(field, |field| field.element(0));
        *indices = arrays
            .take_while(|field| matches!(field.kind(), FieldKind::Array { .. }))
            .count()
            .min(left);
        (left, path) = (left - *indices, path + &"[0]".repeat(*indices));
    }
    Some(parts)
}

/// The indices that choose each of a variable's first `depth` dimensions, as far as they are listed.
fn choices(program: &Program, declaration: usize, depth: usize) -> Vec<Vec<u64>> {
    let lengths = program.variable(declaration).ty().dimensions().take(depth);
    lengths.fold(vec![Vec::new()], |outer, length| {
        let count = length
            .fixed()
            .filter(|&count| count.saturating_mul(outer.len() as u64) <= EXPANDED)
            .unwrap_or(1);
        outer
            .iter()
            .flat_map(|outer| (0..count).map(move |index| [&outer[..], &[index]].concat()))
            .collect()
    })
}

/// The ways to start a path to some descriptors, from the most natural to the one that always works.
fn heads(
    program: &Program,
    declaration: usize,
    parts: Option<&[(&str, usize)]>,
    indices: &[u64],
) -> Vec<String> {
    let brackets =
        |indices: &[u64]| indices.iter().map(|index| format!("[{index}]")).collect::<String>();
    let named = parts.map(|parts| {
        let mut left = indices;
        let mut part = |&(name, count): &(&str, usize)| {
            let own;
            (own, left) = left.split_at(count.min(left.len()));
            format!("{name}{}", brackets(own))
        };
        parts.iter().map(&mut part).collect::<Vec<_>>().join(".") + &brackets(left)
    });
    let by_type = compilers::glslang::block_name(program.variable(declaration))
        .filter(|_| parts.is_none())
        .map(str::to_owned);
    let others = [
        by_type,
        Some(program.declaration(declaration).site.to_string()),
        Some(number(program, declaration)),
    ];
    named
        .into_iter()
        .chain(others.into_iter().flatten().map(|head| head + &brackets(indices)))
        .collect()
}

fn resource_at(
    program: &Program,
    declaration: usize,
    parts: Option<&[(&str, usize)]>,
    indices: &[u64],
) -> Option<Resource> {
    let site = program.declaration(declaration).site;
    heads(program, declaration, parts, indices).into_iter().find_map(|path| {
        let [found] = &find::resource(program, &path).ok()?.found[..] else { return None };
        (program.declaration(found.declaration).site == site)
            .then(|| found.resource(program, &path))?
    })
}

pub(in crate::program) fn resources(program: &Program) -> Vec<Resource> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    for declaration in listed(program).filter(|&index| slot_of(program, index).is_some()) {
        let variable = program.variable(declaration);
        if seen.insert((program.declaration(declaration).site, variable.name())) {
            let parts = parts(program, declaration);
            let depth = parts.iter().flatten().map(|(_, indices)| indices).sum();
            all.extend(choices(program, declaration, depth).iter().filter_map(|indices| {
                resource_at(program, declaration, parts.as_deref(), indices)
            }));
        }
    }
    all
}

/// One element of a declaration's descriptors.
pub(in crate::program) fn descriptor(
    program: &Program,
    declaration: usize,
    element: u32,
) -> Option<Resource> {
    let lengths: Vec<Length> = program.variable(declaration).ty().dimensions().collect();
    let mut rest = u64::from(element);
    let mut index = |length: &Length| {
        let length = length.fixed().unwrap_or(u64::MAX);
        let own = rest % length;
        rest /= length;
        own
    };
    let mut indices: Vec<u64> = lengths.iter().rev().map(&mut index).collect();
    indices.reverse();
    resource_at(program, declaration, parts(program, declaration).as_deref(), &indices)
}

pub(in crate::program) fn parameters(program: &Program) -> Result<Vec<Parameter>> {
    let (mut all, mut seen, mut budget) =
        (Vec::new(), HashSet::new(), Budget::for_listing(program.weight()));
    let mut spend =
        |steps| budget.spend(steps).map_err(|_| too_much_work("listing the parameters"));
    for declaration in listed(program) {
        let (variable, site) =
            (program.variable(declaration), program.declaration(declaration).site);
        let Some(block) = variable.block() else { continue };
        let parts = parts(program, declaration);
        for indices in choices(program, declaration, usize::MAX) {
            let mut heads = heads(program, declaration, parts.as_deref(), &indices);
            if compilers::has_global_members(variable) {
                heads.insert(0, String::new());
            }
            let mut pending = vec![(block.contents(), String::new())];
            while let Some((field, tail)) = pending.pop() {
                let before = pending.len();
                match field.kind() {
                    FieldKind::Struct => pending.extend(
                        field
                            .source_fields()
                            .map(|part| (part, format!("{tail}.{}", push_step("", part)))),
                    ),
                    FieldKind::Array { length, .. } if holds_structs(field) => {
                        let elements =
                            0..length.fixed().filter(|&count| count <= EXPANDED).unwrap_or(1);
                        pending.extend(elements.filter_map(|index| {
                            Some((field.element(index)?, format!("{tail}[{index}]")))
                        }));
                    }
                    _ if seen.contains(&(site, field.offset(), format!("{}{tail}", heads[0]))) => {}
                    _ => {
                        seen.insert((site, field.offset(), format!("{}{tail}", heads[0])));
                        spend(program.declared_at(site).len() / 4)?;
                        all.extend(heads.iter().find_map(|head| {
                            parameter_at(program, declaration, field, head, &tail)
                        }));
                    }
                }
                pending[before..].reverse();
                spend(
                    pending[before..]
                        .iter()
                        .map(|(_, tail)| 1 + (heads[0].len() + tail.len()) / 64)
                        .sum(),
                )?;
            }
        }
    }
    Ok(all)
}

fn holds_structs(array: Field<'_>) -> bool {
    std::iter::successors(Some(array), |field| field.element(0))
        .any(|field| field.kind() == FieldKind::Struct)
}

/// The parameter at a path, if the path leads to that field and to nothing else.
fn parameter_at(
    program: &Program,
    declaration: usize,
    field: Field<'_>,
    head: &str,
    tail: &str,
) -> Option<Parameter> {
    let path =
        if head.is_empty() { tail.strip_prefix('.')?.to_owned() } else { format!("{head}{tail}") };
    let [found] = &find::parameter(program, &path).ok()?.found[..] else { return None };
    let is_same_site =
        program.declaration(found.declaration).site == program.declaration(declaration).site;
    let reached = found.field.filter(|&reached| is_same_site && is_same_value(reached, field))?;
    Some(Parameter::new(program, &path, found.declaration, found.element, reached))
}
