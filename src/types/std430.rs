//! The sizes that Vulkan assumes for memory without an explicit layout: std430, with 32-bit booleans.

use super::table::{Shape, TypeIndex, Types};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    pub(crate) size: u64,
    alignment: u64,
}

impl Footprint {
    pub(crate) const EMPTY: Self = Self { size: 0, alignment: 1 };

    /// This, then `next` at its lowest valid offset.
    pub(crate) fn followed_by(self, next: Self) -> Option<Self> {
        let size = self.size.checked_next_multiple_of(next.alignment)?.checked_add(next.size)?;
        Some(Self { size, alignment: self.alignment.max(next.alignment) })
    }

    fn times(self, count: u64) -> Option<Self> {
        let size = self.size.checked_next_multiple_of(self.alignment)?.checked_mul(count)?;
        Some(Self { size, ..self })
    }
}

/// The footprint of every type, in one sweep.
pub(crate) fn std430_footprints(types: &Types) -> Vec<Option<Footprint>> {
    let mut known = Vec::with_capacity(types.rows.len());
    for row in &types.rows {
        known.push(footprint(types, row.shape, &known));
    }
    known
}

fn footprint(types: &Types, shape: Shape, known: &[Option<Footprint>]) -> Option<Footprint> {
    let of = |ty: TypeIndex| *known.get(ty.0 as usize)?;
    let aligned_to_itself = |size| Some(Footprint { size, alignment: size });
    match shape {
        Shape::Scalar(scalar) => aligned_to_itself((scalar.bits() / 8).into()),
        Shape::Pointer { .. } => aligned_to_itself(8),
        Shape::Vector { element, length } => {
            let scalar = of(element)?;
            let alignment = scalar.alignment.checked_mul(if length > 2 { 4 } else { 2 })?;
            Some(Footprint { alignment, ..scalar.times(length.into())? })
        }
        Shape::Matrix { column, columns } => of(column)?.times(columns.into()),
        Shape::Array { element, length, .. } => of(element)?.times(length.fixed()?),
        Shape::Struct(members) => (members.of(&types.members).iter())
            .try_fold(Footprint::EMPTY, |so_far, member| so_far.followed_by(of(member.ty)?))?
            .times(1),
        _ => None,
    }
}
