//! Which images are sampled with which samplers.

use super::coverage::{self, Computed};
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

/// The elements of a sampler, or of a combined one, that an entry point is known to sample with. Each
/// comes with whether that compares depths.
pub(crate) fn samplings(entry: EntryPoint<'_>, binding: Binding<'_>) -> Vec<(u32, bool)> {
    let mut all = Vec::new();
    if !matches!(binding.ty().without_arrays().row().shape, Shape::Sampler | Shape::SampledImage(_))
    {
        return all;
    }
    coverage::for_each(entry, binding.variable, Computed::Evaluate, |part| {
        let element = part.flat_descriptor().filter(|_| !part.flags.contains(Flags::INEXACT));
        for (flag, compares) in [(Flags::DEPTH_COMPARED, true), (Flags::PLAINLY_SAMPLED, false)] {
            all.extend(element.filter(|_| part.flags.contains(flag)).map(|it| (it, compares)));
        }
    });
    all
}
