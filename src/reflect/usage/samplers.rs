//! Which images are sampled with which samplers.

use crate::reflect::{Binding, EntryPoint};
use crate::sort::Sort;
use crate::types::Shape;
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

/// Sorted by the ids of the image and the sampler, each pair once.
pub(crate) fn pairs(entry: EntryPoint<'_>) -> Vec<SamplerPair<'_>> {
    let findings = &entry.module.parsed.resource_usage;
    let binding_of = |place| entry.variable_of(&findings.places, place).and_then(Binding::of);
    let mut pairs = Vec::new();
    for effect in entry.effects(findings).iter() {
        let Step::SampledBy(sampler) = findings.places[effect.place].step else { continue };
        // A pair that tracing lost may have been sampled with.
        if !effect.flags.intersects(Flags::SAMPLED | Flags::LOST) {
            continue;
        }
        let Some(image) = binding_of(effect.place) else { continue };
        let Some(sampler) = binding_of(sampler) else { continue };
        // Tracing mixes the handles in one struct, so it may have joined them the wrong way round.
        if is_image(image) && !is_image(sampler) {
            let is_depth_compared = effect.flags.contains(Flags::DEPTH_COMPARED);
            pairs.push(SamplerPair { image, sampler, is_depth_compared });
        }
    }
    // Of equal pairs, one that compares depths comes first, and is the one that stays.
    pairs.order_by_key(|pair| (pair.image.id(), pair.sampler.id(), !pair.is_depth_compared));
    pairs.dedup_by_key(|pair| (pair.image, pair.sampler));
    pairs
}

fn is_image(binding: Binding<'_>) -> bool {
    matches!(binding.ty().without_arrays().row().shape, Shape::Image | Shape::SampledImage(_))
}
