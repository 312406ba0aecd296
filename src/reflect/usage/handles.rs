//! How code gets its handles: which images it samples with which samplers, and what it takes from heaps.

use spirv::StorageClass;

use super::coverage::{self, Computed};
use super::is_read_only;
use crate::index::AnnotationList;
use crate::module::Module;
use crate::reflect::{Access, Binding, EntryPoint, Type, TypeKind, Variable};
use crate::resource::Role;
use crate::sort::{Sort, merge_by_key};
use crate::types::Shape;
use crate::usage::{Flags, Step};
use crate::vulkan::DescriptorType;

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

/// # Where its handles come from
impl<'m> EntryPoint<'m> {
    /// Which images it samples with which samplers, sorted by their ids. A combined image sampler
    /// is not a pair.
    pub fn sampler_pairs(self) -> Vec<SamplerPair<'m>> {
        let findings = &self.module.parsed.resource_usage;
        let binding_of = |place| self.variable_of(&findings.places, place).and_then(Binding::of);
        let mut pairs = Vec::new();
        for effect in self.effects(findings).iter() {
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

    /// What it takes from the descriptor heaps: one item for each heap and type.
    pub fn heap_accesses(self) -> Vec<HeapAccess<'m>> {
        let mut found = Vec::new();
        let mut steps = Vec::new();
        for (heap, _) in self.resources().filter(|(variable, _)| variable.row().role == Role::Heap)
        {
            let findings = self.module.path_usage();
            for effect in self.effects(findings).of_rank(heap.row().rank) {
                if !effect.flags.intersects(Flags::REACHED) {
                    continue;
                }
                findings.places.path(effect.place, &mut steps);
                let (ty, descriptor_type) = taken(heap, &steps);
                let mut flags = effect.flags;
                if descriptor_type.is_some_and(is_read_only) {
                    flags -= Flags::WRITES;
                }
                found.push(HeapAccess { heap, ty, descriptor_type, access: Access::of(flags) });
            }
        }
        let key = |it: &HeapAccess<'_>| (it.heap.index, it.ty.index, it.descriptor_type);
        merge_by_key(&mut found, key, |kept, next| kept.access |= next.access);
        found
    }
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

/// The descriptors of one type, or the plain data, that an entry point takes from a descriptor heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HeapAccess<'m> {
    heap: Variable<'m>,
    ty: Type<'m>,
    descriptor_type: Option<DescriptorType>,
    access: Access,
}

impl<'m> HeapAccess<'m> {
    /// The variable that is the resource heap or the sampler heap.
    pub fn heap(self) -> Variable<'m> {
        self.heap
    }

    /// The image, sampler or block. For a buffer that no code takes as a block, its untyped pointer.
    pub fn ty(self) -> Type<'m> {
        self.ty
    }

    /// The type of the descriptors; `None` for data that is read straight from the heap.
    pub fn descriptor_type(self) -> Option<DescriptorType> {
        self.descriptor_type
    }

    /// What is done through them.
    pub fn access(self) -> Access {
        self.access
    }
}

/// What a path takes from a heap: a descriptor, or else plain data.
fn taken<'m>(heap: Variable<'m>, steps: &[Step]) -> (Type<'m>, Option<DescriptorType>) {
    let module = heap.module;
    let first_descriptor = steps.iter().enumerate().find_map(|(position, step)| match *step {
        Step::Descriptor(ty) => Some((position, module.ty(ty)?)),
        _ => None,
    });
    let Some((position, descriptor)) = first_descriptor else {
        let block = casts(module, steps).find(|ty| ty.is_struct());
        let data = block.or_else(|| casts(module, steps).last());
        return (data.unwrap_or(heap.ty()), None);
    };
    let (class, ty) = match descriptor.kind() {
        // A buffer. If its pointer is untyped, only a later cast says what the block is.
        TypeKind::Pointer { storage_class, pointee, .. } => {
            let block = casts(module, &steps[position..]).find(|ty| ty.is_struct());
            (storage_class, pointee.or(block).unwrap_or(descriptor))
        }
        _ => (StorageClass::UniformConstant.into(), descriptor.without_arrays()),
    };
    // There is no variable that could have decorations.
    let annotations = AnnotationList::default();
    (ty, module.declarations().descriptor_type(module.words(), class, Some(ty.index), annotations))
}

/// The types that a path takes memory as, in its order.
fn casts<'m>(module: &'m Module<'m>, steps: &[Step]) -> impl Iterator<Item = Type<'m>> {
    steps.iter().filter_map(|step| match *step {
        Step::Cast(ty) => module.ty(ty),
        _ => None,
    })
}
