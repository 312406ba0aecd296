//! What is taken from descriptor heaps.

use std::collections::BTreeMap;

use spirv::StorageClass;

use crate::index::AnnotationList;
use crate::reflect::{Access, EntryPoint, Type, TypeKind, Variable};
use crate::resource::Role;
use crate::usage::Step;
use crate::vulkan::DescriptorType;

/// The descriptors of one type that an entry point takes from a descriptor heap.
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

    /// The image, sampler or block. For a buffer behind an untyped pointer, that pointer.
    pub fn ty(self) -> Type<'m> {
        self.ty
    }

    /// The type of the descriptors.
    pub fn descriptor_type(self) -> Option<DescriptorType> {
        self.descriptor_type
    }

    /// What is done through them.
    pub fn access(self) -> Access {
        self.access
    }
}

pub(crate) fn accesses(entry: EntryPoint<'_>) -> Vec<HeapAccess<'_>> {
    let module = entry.module;
    let mut found = BTreeMap::new();
    for (_, effect) in entry.effects() {
        let Some(heap) =
            entry.variable_of(effect.place).filter(|heap| heap.row().role == Role::Heap)
        else {
            continue;
        };
        let taken =
            module.path_usage().places.path(effect.place).into_iter().find_map(|step| match step {
                Step::Descriptor(ty) => module.ty(ty),
                _ => None,
            });
        let Some(taken) = taken else { continue };
        let (class, ty) = match taken.kind() {
            TypeKind::Pointer { storage_class, pointee, .. } => {
                (storage_class, pointee.unwrap_or(taken))
            }
            _ => (StorageClass::UniformConstant.into(), taken.without_arrays()),
        };
        let descriptor_type = module.declarations().descriptor_type(
            module.words(),
            class,
            Some(ty.index),
            AnnotationList::default(),
        );
        let item = HeapAccess { heap, ty, descriptor_type, access: Access::empty() };
        found.entry((heap.index, ty.index, descriptor_type)).or_insert(item).access |=
            Access::of(effect.flags);
    }
    found.into_values().collect()
}
