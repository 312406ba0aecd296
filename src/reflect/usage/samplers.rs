//! Which images are sampled with which samplers.

use std::collections::BTreeMap;

use crate::reflect::{Binding, EntryPoint};
use crate::resource::Role;
use crate::usage::{Flags, Step};

/// An image and a separate sampler that are used together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SamplerPair<'m> {
    image: Binding<'m>,
    sampler: Binding<'m>,
    is_depth_compared: bool,
}

impl<'m> SamplerPair<'m> {
    /// The image.
    pub fn image(self) -> Binding<'m> {
        self.image
    }

    /// The sampler.
    pub fn sampler(self) -> Binding<'m> {
        self.sampler
    }

    /// Whether any sampling with this pair compares depths.
    pub fn is_depth_compared(self) -> bool {
        self.is_depth_compared
    }
}

pub(crate) fn pairs(entry: EntryPoint<'_>) -> Vec<SamplerPair<'_>> {
    let binding = |place| {
        let variable =
            entry.variable_of(place).filter(|variable| variable.row().role == Role::Binding)?;
        Some(Binding { variable })
    };
    let mut pairs = BTreeMap::new();
    for (step, effect) in
        entry.effects().filter(|(_, effect)| effect.flags.intersects(Flags::SAMPLED | Flags::LOST))
    {
        let Step::SampledBy(sampler) = step else { continue };
        let (Some(image), Some(sampler)) = (binding(effect.place), binding(sampler)) else {
            continue;
        };
        // A struct of handles mixes its images and samplers.
        if image.image().is_some() && sampler.image().is_none() {
            let pair = SamplerPair { image, sampler, is_depth_compared: false };
            let pair = pairs.entry((image.id(), sampler.id())).or_insert(pair);
            pair.is_depth_compared |= effect.flags.contains(Flags::DEPTH_COMPARED);
        }
    }
    pairs.into_values().collect()
}
