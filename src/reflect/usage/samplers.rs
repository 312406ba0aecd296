//! Which images are sampled with which samplers.

use crate::reflect::{Binding, EntryPoint};
use crate::resource::Role;
use crate::sort::Sort;
use crate::types::Shape;
use crate::usage::{Effect, Flags, Step};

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
    let findings = &entry.module.parsed.resource_usage;
    let binding = |place| {
        let variable = entry
            .variable_of(&findings.places, place)
            .filter(|it| it.row().role == Role::Binding)?;
        Some(Binding { variable })
    };
    let is_image = |binding: Binding<'_>| {
        matches!(binding.ty().without_arrays().row().shape, Shape::Image | Shape::SampledImage(_))
    };
    let pair = |effect: &Effect| {
        let Step::SampledBy(sampler) = findings.places[effect.place].step else { return None };
        let is_depth_compared = effect.flags.contains(Flags::DEPTH_COMPARED);
        let pair = SamplerPair {
            image: binding(effect.place)?,
            sampler: binding(sampler)?,
            is_depth_compared,
        };
        // A struct of handles mixes its images and samplers.
        (is_image(pair.image) && !is_image(pair.sampler)).then_some(pair)
    };
    let effects = entry.effects(findings);
    let mut pairs: Vec<_> = effects
        .iter()
        .filter(|effect| effect.flags.intersects(Flags::SAMPLED | Flags::LOST))
        .filter_map(pair)
        .collect();
    pairs.order_by_key(|pair| (pair.image.id(), pair.sampler.id(), !pair.is_depth_compared));
    pairs.dedup_by_key(|pair| (pair.image, pair.sampler));
    pairs
}
