//! The sizes that Vulkan assumes for memory without an explicit layout. A boolean takes 32 bits.

use super::{Shape, TypeIndex, Types};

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

    /// An array of these: each is padded to its alignment.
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

/// `known` has the footprints of all earlier rows, and so of the type's parts.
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
        Shape::Struct(members) => {
            let mut so_far = Footprint::EMPTY;
            for member in members.of(&types.members) {
                so_far = so_far.followed_by(of(member.ty)?)?;
            }
            // A struct is padded at its end, as an array's element is.
            so_far.times(1)
        }
        _ => None,
    }
}

/// The most bytes that these can take one after the other, in any order. It is exact for up to ten,
/// and an upper bound for more.
pub(crate) fn max_size_in_any_order(parts: &[Footprint]) -> Option<u64> {
    const MOST_TRIED: usize = 10;
    let bound = bound_for_any_order(parts)?;
    let is_never_padded = Some(bound) == checked_sum(parts.iter().map(|part| Some(part.size)));
    if is_never_padded || parts.len() > MOST_TRIED {
        return Some(bound);
    }
    worst_of_all_orders(parts)
}

/// The lower of two bounds on the bytes that these take, whatever their order.
fn bound_for_any_order(parts: &[Footprint]) -> Option<u64> {
    // Every offset is a multiple of `grain`, so the padding before a part is at most its alignment
    // less one grain.
    let grain_bits = parts.iter().map(|part| (part.size | part.alignment).trailing_zeros()).min();
    let grain = 1_u64 << grain_bits.unwrap_or(0);
    let with_most_padding = parts.iter().map(|part| part.size.checked_add(part.alignment - grain));
    // An offset that is a multiple of the widest alignment suits any part.
    let widest = parts.iter().map(|part| part.alignment).max().unwrap_or(1);
    let rounded_up = parts.iter().map(|part| part.size.checked_next_multiple_of(widest));
    Some(checked_sum(with_most_padding)?.min(checked_sum(rounded_up)?))
}

/// A later start never makes an earlier end. So the worst order of a subset of the parts is the
/// worst order of all but one of them, followed by that one, and only each subset's worst end is kept.
fn worst_of_all_orders(parts: &[Footprint]) -> Option<u64> {
    // By subset, in which bit `n` stands for part `n`.
    let mut worst_ends = vec![0_u64; 1 << parts.len()];
    for subset in 1..worst_ends.len() {
        for (position, last) in parts.iter().enumerate() {
            let bit = 1 << position;
            if subset & bit != 0 {
                let start = worst_ends[subset - bit].checked_next_multiple_of(last.alignment)?;
                worst_ends[subset] = worst_ends[subset].max(start.checked_add(last.size)?);
            }
        }
    }
    worst_ends.last().copied()
}

fn checked_sum(mut terms: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    terms.try_fold(0_u64, |sum, term| sum.checked_add(term?))
}
