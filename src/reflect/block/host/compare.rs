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
    // The host may have or lack each struct that holds nothing but another struct.
    let (mut level, mut closest) = (block.root(), None);
    let (level, faults) = loop {
        let inner = sole_field(level).filter(|only| only.kind() == FieldKind::Struct);
        let Some(inner) = inner else {
            let faults = faults(level, &host);
            break closest.filter(|_| !faults.is_empty()).unwrap_or((level, faults));
        };
        if starts_with(&host, inner) {
            match faults(level, &host) {
                faults if faults.is_empty() => break (level, faults),
                faults => closest = Some((level, faults)),
            }
        }
        level = inner;
    };
    let stride = block.stride().filter(|_| block.runtime_array().is_none());
    verdict(level, size, stride.map(u64::from), faults)
}

pub(crate) fn match_field(field: Field<'_>, host: HostShape, size: u64) -> Result<()> {
    let mut faults = faults(field, &host);
    let stride = stride_around(field).filter(|_| field.kind() == FieldKind::Struct);
    let room = field.at.barrier.zip(field.offset()).map(|(next, own)| next.saturating_sub(own));
    let fault = match room.filter(|&room| size > room && stride.is_none()) {
        _ if field.offset().is_none() => Some(HostFault::Unplaced),
        Some(room) => Some(HostFault::Size { host: size, shader: room }),
        None => None,
    };
    let name = field.name().map(str::to_owned);
    faults.extend(fault.map(|fault| Detail::HostField { name, fault }));
    verdict(field, size, stride, faults)
}

fn faults(shader: Field<'_>, host: &HostShape) -> Vec<Detail> {
    let mut comparison = Comparison::default();
    comparison.path.extend(shader.name().filter(|_| shader.kind() != FieldKind::Struct));
    comparison.value(shader, host.clone());
    comparison.faults
}

/// The only field of a struct, if it lies at the struct's start.
fn sole_field(shader: Field<'_>) -> Option<Field<'_>> {
    let mut fields = shader.source_fields();
    fields.next().filter(|only| fields.next().is_none() && only.offset() == shader.offset())
}

/// The only field of a host struct apart from padding, if it lies at the struct's start.
fn sole_part(parts: &[Part]) -> Option<&Part> {
    let mut parts = parts.iter().filter(|part| !part.is_padding());
    parts.next().filter(|only| parts.next().is_none() && only.offset == 0)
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
        let name = Some(self.path.join(".")).filter(|path| !path.is_empty());
        self.faults.push(Detail::HostField { name, fault });
    }

    fn value(&mut self, shader: Field<'m>, host: HostShape) {
        if let Err(fault) = self.descend(shader, host) {
            self.report(fault);
        }
    }

    /// Takes the indices of both sides in step, down to a scalar or a struct.
    fn descend(&mut self, mut shader: Field<'m>, mut host: HostShape) -> Result<(), HostFault> {
        let mut described = None;
        // Bounded, because a hand-written shape may name itself.
        for _ in 0..4 * TYPE_DEPTH {
            let kind = shader.kind();
            match (host.axes.last().copied(), &host.core) {
                (None, &Core::Type(id, describe)) => (described, host) = (Some(id), describe()),
                (None, Core::Struct(parts)) if kind == FieldKind::Struct => {
                    if described.is_none_or(|id| self.compared.insert((id, shader.ty().index))) {
                        self.fields(Field::of_type(shader.ty()), parts);
                    }
                    return Ok(());
                }
                // A struct that only pads a value stands for that value, on either side.
                (None, Core::Struct(parts)) => {
                    (described, host) =
                        (None, sole_part(parts).ok_or(HostFault::Kind)?.shape.clone());
                }
                _ if kind == FieldKind::Struct => {
                    shader = sole_field(shader).ok_or(HostFault::Kind)?
                }
                (Some(axis), _) => {
                    (described, shader) = (None, element(shader, axis)?);
                    host.axes.pop();
                }
                (None, &Core::Scalar(host)) => return scalar(kind, host),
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

    fn take(&mut self, field: Field<'_>) -> Option<&'h Part> {
        let (parts, name) = (self.parts, field.name());
        let in_place = field.offset().and_then(|offset| self.by_offset.get(&offset));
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
