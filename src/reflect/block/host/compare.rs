//! The deep check of a host type: names, offsets, scalar types, lengths and strides.

use std::any::TypeId;
use std::collections::{HashMap, HashSet};

use super::layout::{loosely, stride_around, verdict};
use super::shape::{Core, HostShape, Part};
use crate::error::{Detail, HostFault, Result};
use crate::limits::TYPE_DEPTH;
use crate::reflect::{Block, Field, FieldKind};
use crate::types::{Length, ScalarType, TypeIndex};

pub(crate) fn match_block(block: Block<'_>, host: HostShape, size: u64) -> Result<()> {
    let (level, faults) = best_level(block.root(), &host);
    // A pointer to a runtime array is not indexed, whatever stride it declares.
    let stride = if block.runtime_array().is_none() { block.stride() } else { None };
    verdict(level, size, stride.map(u64::from), faults)
}

/// The host may have or lack each struct that holds nothing but another struct. This gives the
/// first level that matches, or else the one that the host was most likely written for.
fn best_level<'m>(root: Field<'m>, host: &HostShape) -> (Field<'m>, Vec<Detail>) {
    let mut level = root;
    let mut likely = None;
    for inner in root.sole_structs().skip(1).take_while(|inner| inner.offset() == root.offset()) {
        if starts_with(host, inner) {
            let found = faults(level, host);
            if found.is_empty() {
                return (level, found);
            }
            likely = Some((level, found));
        }
        level = inner;
    }
    let found = faults(level, host);
    match likely {
        Some(likely) if !found.is_empty() => likely,
        _ => (level, found),
    }
}

pub(crate) fn match_field(field: Field<'_>, host: HostShape, size: u64) -> Result<()> {
    let mut faults = faults(field, &host);
    let stride = if field.is_struct() { stride_around(field) } else { None };
    let name = field.name().map(str::to_owned);
    match (field.offset(), field.at.barrier) {
        (None, _) => faults.push(Detail::HostField { name, fault: HostFault::Unplaced }),
        // Copying the host's value must not reach the next field. A stride is checked more strictly.
        (Some(own), Some(next)) if stride.is_none() && size > next.saturating_sub(own) => {
            let fault = HostFault::Size { host: size, shader: next.saturating_sub(own) };
            faults.push(Detail::HostField { name, fault });
        }
        _ => {}
    }
    verdict(field, size, stride, faults)
}

fn faults(shader: Field<'_>, host: &HostShape) -> Vec<Detail> {
    let mut comparison = Comparison::default();
    // The error's heading names a struct, so only another field's name starts the paths.
    if !shader.is_struct() {
        comparison.path.extend(shader.name());
    }
    comparison.value(shader, host.clone());
    comparison.faults
}

/// The only field of a host struct apart from padding, if it lies at the struct's start.
fn sole_part(parts: &[Part]) -> Option<&Part> {
    let mut parts = parts.iter().filter(|part| !part.is_padding());
    let only = parts.next()?;
    (parts.next().is_none() && only.offset == 0).then_some(only)
}

/// Whether the host may be a struct that has this field at its start.
fn starts_with(host: &HostShape, field: Field<'_>) -> bool {
    let Core::Type(_, describe) = host.core else { return false };
    let Core::Struct(parts) = describe().core else { return false };
    parts.iter().any(|part| part.offset == 0 && may_be(part, field.name()))
}

/// Whether the names leave it open that these are the same field.
fn may_be(part: &Part, name: Option<&str>) -> bool {
    match name {
        Some(name) => part.name.is_empty() || loosely(part.name) == loosely(name),
        None => !part.is_padding(),
    }
}

#[derive(Default)]
struct Comparison<'m> {
    /// The names from the block to the field at hand.
    path: Vec<&'m str>,
    /// Each pair of structs is compared once, however many paths lead to it.
    compared: HashSet<(TypeId, TypeIndex)>,
    faults: Vec<Detail>,
}

impl<'m> Comparison<'m> {
    fn report(&mut self, fault: HostFault) {
        let name = if self.path.is_empty() { None } else { Some(self.path.join(".")) };
        self.faults.push(Detail::HostField { name, fault });
    }

    fn value(&mut self, shader: Field<'m>, host: HostShape) {
        if let Err(fault) = self.descend(shader, host) {
            self.report(fault);
        }
    }

    /// Takes the indices of both sides in step, down to a scalar or a struct.
    fn descend(&mut self, mut shader: Field<'m>, mut host: HostShape) -> Result<(), HostFault> {
        // The Rust type that `host` describes as a whole, if it does.
        let mut rust_type = None;
        // Bounded, because a hand-written shape may name itself.
        for _ in 0..4 * TYPE_DEPTH {
            match (host.axes.last().copied(), &host.core) {
                (None, &Core::Type(id, describe)) => {
                    rust_type = Some(id);
                    host = describe();
                }
                (None, Core::Struct(parts)) if shader.is_struct() => {
                    if rust_type.is_none_or(|id| self.compared.insert((id, shader.ty().index))) {
                        self.fields(Field::of_type(shader.ty()), parts);
                    }
                    return Ok(());
                }
                // A struct that only pads a value stands for that value, on either side.
                (None, Core::Struct(parts)) => {
                    rust_type = None;
                    host = sole_part(parts).ok_or(HostFault::Kind)?.shape.clone();
                }
                _ if shader.is_struct() => {
                    let only = shader.only_field().filter(|only| only.offset() == shader.offset());
                    shader = only.ok_or(HostFault::Kind)?;
                }
                (Some(axis), _) => {
                    rust_type = None;
                    shader = element(shader, axis)?;
                    host.axes.pop();
                }
                (None, &Core::Scalar(host)) => return scalar(shader.kind(), host),
            }
        }
        Err(HostFault::Kind)
    }

    fn fields(&mut self, shader: Field<'m>, parts: &[Part]) {
        let mut partners = Partners::new(parts);
        for field in shader.source_fields() {
            let partner = partners.take(field);
            let own_name = partner.map(|part| part.name).filter(|name| !name.is_empty());
            self.path.push(field.name().or(own_name).unwrap_or("?"));
            match (partner, field.offset()) {
                (_, None) => self.report(HostFault::Unplaced),
                (None, _) => self.report(HostFault::MissingOnHost),
                (Some(part), Some(offset)) => {
                    if part.offset != offset {
                        self.report(HostFault::Offset { host: part.offset, shader: offset });
                    }
                    self.value(field, part.shape.clone());
                }
            }
            self.path.pop();
        }
        for (part, is_taken) in parts.iter().zip(partners.is_taken) {
            if !is_taken && !part.is_padding() {
                self.path.push(if part.name.is_empty() { "?" } else { part.name });
                self.report(HostFault::MissingInShader);
                self.path.pop();
            }
        }
    }
}

/// The first element, if the shader's index has the host's length and stride.
fn element(shader: Field<'_>, (length, stride): (u64, u64)) -> Result<Field<'_>, HostFault> {
    match shader.axis().ok_or(HostFault::Kind)? {
        (Length::Unknown, _) | (_, None) => Err(HostFault::Unplaced),
        (Length::Fixed(own), _) if own != length => {
            Err(HostFault::Length { host: length, shader: own })
        }
        (_, Some(own)) if u64::from(own) != stride => {
            Err(HostFault::Stride { host: stride, shader: own.into() })
        }
        _ => shader.element(0).ok_or(HostFault::Unplaced),
    }
}

fn scalar(kind: FieldKind, host: ScalarType) -> Result<(), HostFault> {
    let shader = match kind {
        FieldKind::Scalar(scalar) => scalar,
        FieldKind::Address => ScalarType::U64,
        _ => return Err(HostFault::Kind),
    };
    if host == shader { Ok(()) } else { Err(HostFault::Scalar { host, shader }) }
}

/// A host struct's fields, each of which can be the partner of one field of the shader.
struct Partners<'h> {
    parts: &'h [Part],
    is_taken: Vec<bool>,
    by_offset: HashMap<u64, usize>,
    by_name: HashMap<&'h str, usize>,
    by_loose_name: HashMap<String, usize>,
}

impl<'h> Partners<'h> {
    fn new(parts: &'h [Part]) -> Self {
        let numbered = parts.iter().zip(0..);
        // Where a field shares its offset with empty padding, the field comes last and stays.
        let (padding, fields): (Vec<_>, Vec<_>) = numbered.partition(|(part, _)| part.is_padding());
        let all = padding.iter().chain(&fields);
        Self {
            parts,
            is_taken: vec![false; parts.len()],
            by_offset: all.clone().map(|&(part, at)| (part.offset, at)).collect(),
            by_name: all.clone().map(|&(part, at)| (part.name, at)).collect(),
            by_loose_name: all.map(|&(part, at)| (loosely(part.name), at)).collect(),
        }
    }

    /// The best partner for a field that is still free.
    fn take(&mut self, field: Field<'_>) -> Option<&'h Part> {
        let parts = self.parts;
        let name = field.name();
        let in_place = field.offset().and_then(|offset| self.by_offset.get(&offset));
        // From the surest partner to the least sure: an exact name counts before a loose one.
        let candidates = [
            in_place.filter(|&&at| Some(parts[at].name) == name),
            name.and_then(|name| self.by_name.get(name)),
            in_place.filter(|&&at| may_be(&parts[at], name)),
            name.and_then(|name| self.by_loose_name.get(&loosely(name))),
        ];
        let at = *candidates.into_iter().flatten().find(|&&at| !self.is_taken[at])?;
        self.is_taken[at] = true;
        Some(&parts[at])
    }
}
