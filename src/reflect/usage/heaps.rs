//! What is taken from descriptor heaps.

use std::collections::BTreeMap;

use spirv::StorageClass;

use super::access::is_read_only;
use crate::index::AnnotationList;
use crate::reflect::{Access, EntryPoint, Type, TypeKind, Variable};
use crate::resource::Role;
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
    let (module, mut found, mut steps) = (entry.module, BTreeMap::new(), Vec::new());
    for (heap, _) in entry.resources().filter(|(variable, _)| variable.row().role == Role::Heap) {
        let findings = module.path_usage();
        let effects = entry.effects(findings);
        for effect in
            effects.of_rank(heap.row().rank).iter().filter(|it| it.flags.intersects(Flags::REACHED))
        {
            findings.places.path(effect.place, &mut steps);
            let (ty, descriptor_type) = taken(heap, &steps);
            let ruled_out = if descriptor_type.is_some_and(is_read_only) {
                Flags::WRITES
            } else {
                Flags::empty()
            };
            let item = HeapAccess { heap, ty, descriptor_type, access: Access::empty() };
            found.entry((heap.index, ty.index, descriptor_type)).or_insert(item).access |=
                Access::of(effect.flags - ruled_out);
        }
    }
    found.into_values().collect()
}

/// What a path takes from a heap: a descriptor, or else plain data.
fn taken<'m>(heap: Variable<'m>, steps: &[Step]) -> (Type<'m>, Option<DescriptorType>) {
    let module = heap.module;
    let descriptor =
        |step: &Step| if let Step::Descriptor(ty) = *step { module.ty(ty) } else { None };
    let after = steps.iter().position(|step| descriptor(step).is_some()).unwrap_or(0);
    let casts = steps[after..]
        .iter()
        .filter_map(|step| if let Step::Cast(ty) = *step { module.ty(ty) } else { None });
    let block = casts.clone().find(|ty| ty.is_struct());
    let Some(taken) = steps.get(after).and_then(descriptor) else {
        return (block.or(casts.clone().next_back()).unwrap_or(heap.ty()), None);
    };
    let (class, ty) = match taken.kind() {
        TypeKind::Pointer { storage_class, pointee, .. } => {
            (storage_class, pointee.or(block).unwrap_or(taken))
        }
        _ => (StorageClass::UniformConstant.into(), taken.without_arrays()),
    };
    (
        ty,
        module.declarations().descriptor_type(
            module.words(),
            class,
            Some(ty.index),
            AnnotationList::default(),
        ),
    )
}
