//! The sizes that Vulkan assumes for memory without an explicit layout. A boolean takes 32 bits.

use super::table::{Shape, TypeIndex, Types};

#[derive(Clone, Copy)]
pub(crate) enum Packing {
    /// For workgroup memory.
    Std430,
    /// For ray payloads and hit attributes: everything is aligned to its largest scalar.
    Scalar,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Footprint {
    pub(crate) size: u64,
    /// A power of two.
    alignment: u64,
}

impl Footprint {
    const EMPTY: Self = Self { size: 0, alignment: 1 };

    /// This, then `next` at its lowest valid offset.
    fn followed_by(self, next: Self) -> Option<Self> {
        let size = self.size.checked_next_multiple_of(next.alignment)?.checked_add(next.size)?;
        Some(Self { size, alignment: self.alignment.max(next.alignment) })
    }

    fn times(self, count: u64) -> Option<Self> {
        let size = self.size.checked_next_multiple_of(self.alignment)?.checked_mul(count)?;
        Some(Self { size, ..self })
    }
}

/// The footprint of every type, in one sweep.
pub(crate) fn footprints(types: &Types, packing: Packing) -> Vec<Option<Footprint>> {
    let mut known = Vec::with_capacity(types.rows.len());
    for row in &types.rows {
        known.push(footprint(types, row.shape, packing, &known));
    }
    known
}

fn footprint(
    types: &Types,
    shape: Shape,
    packing: Packing,
    known: &[Option<Footprint>],
) -> Option<Footprint> {
    let of = |ty: TypeIndex| *known.get(ty.0 as usize)?;
    let aligned_to_itself = |size| Some(Footprint { size, alignment: size });
    match shape {
        Shape::Scalar(scalar) => aligned_to_itself((scalar.bits() / 8).into()),
        Shape::Pointer { .. } => aligned_to_itself(8),
        Shape::Vector { element, length } => {
            let scalar = of(element)?;
            let alignment = scalar.alignment.checked_mul(match packing {
                Packing::Scalar => 1,
                Packing::Std430 if length > 2 => 4,
                Packing::Std430 => 2,
            })?;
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

/// The most bytes that these can take one after the other, in any order. It is exact for up to ten,
/// and an upper bound for more.
pub(crate) fn worst_order(parts: &[Footprint]) -> Option<u64> {
    const MOST_TRIED: usize = 10;
    let sum = |bytes: &dyn Fn(&Footprint) -> Option<u64>| {
        parts.iter().try_fold(0_u64, |sum, part| sum.checked_add(bytes(part)?))
    };
    // Every offset is a multiple of `grain`, and one that is a multiple of `widest` suits any part.
    let grain = 1_u64
        << parts
            .iter()
            .map(|part| (part.size | part.alignment).trailing_zeros())
            .min()
            .unwrap_or(0);
    let widest = parts.iter().map(|part| part.alignment).max().unwrap_or(1);
    let bound = sum(&|part| part.size.checked_add(part.alignment - grain))?
        .min(sum(&|part| part.size.checked_next_multiple_of(widest))?);
    if parts.len() > MOST_TRIED || Some(bound) == sum(&|part| Some(part.size)) {
        return Some(bound);
    }
    // By subset. A later start never makes an earlier end, so only the worst end of each matters.
    let mut ends = vec![Footprint::EMPTY; 1 << parts.len()];
    for subset in 1..ends.len() {
        for (last, &part) in parts.iter().enumerate().filter(|(last, _)| subset >> last & 1 == 1) {
            ends[subset].size =
                ends[subset].size.max(ends[subset ^ 1 << last].followed_by(part)?.size);
        }
    }
    Some(ends.last()?.size)
}
