//! What is taken from descriptor heaps.

use spirv::StorageClass;

use super::access::is_read_only;
use crate::index::AnnotationList;
use crate::module::Module;
use crate::reflect::{Access, EntryPoint, Type, TypeKind, Variable};
use crate::resource::Role;
use crate::sort::merge_by_key;
use crate::usage::{Flags, Step};
use crate::vulkan::DescriptorType;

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

pub(crate) fn accesses(entry: EntryPoint<'_>) -> Vec<HeapAccess<'_>> {
    let mut found = Vec::new();
    let mut steps = Vec::new();
    for (heap, _) in entry.resources().filter(|(variable, _)| variable.row().role == Role::Heap) {
        let findings = entry.module.path_usage();
        for effect in entry.effects(findings).of_rank(heap.row().rank) {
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
