//! The types of a mutable descriptor.

use std::fmt;

use super::DescriptorType;

/// A set of descriptor types that is `Copy`. Bit `n` stands for `DescriptorType::ALL[n]`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct TypeList(u32);

impl TypeList {
    pub(crate) const EMPTY: Self = Self(0);

    pub(crate) const fn of(mut types: &[DescriptorType]) -> Self {
        let mut bits = 0;
        while let [first, rest @ ..] = types {
            let mut position = 0;
            while DescriptorType::ALL[position].as_raw() != first.as_raw() {
                position += 1;
            }
            bits |= 1 << position;
            types = rest;
        }
        Self(bits)
    }

    pub(crate) const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = DescriptorType> + Clone {
        let positions = 0..u32::BITS - self.0.leading_zeros();
        positions.filter(move |at| self.0 >> at & 1 == 1).map(|at| DescriptorType::ALL[at as usize])
    }
}

impl FromIterator<DescriptorType> for TypeList {
    fn from_iter<I: IntoIterator<Item = DescriptorType>>(types: I) -> Self {
        types.into_iter().fold(Self::EMPTY, |list, ty| list.union(Self::of(&[ty])))
    }
}

impl fmt::Debug for TypeList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
