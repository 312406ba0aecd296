//! What an entry point does beyond single variables.

use std::collections::BTreeMap;

use spirv::{BuiltIn, StorageClass};

use super::binding::Binding;
use super::entry_point::EntryPoint;
use super::specialization::SpecConstant;
use super::ty::{Type, TypeKind};
use super::usage::Access;
use super::variable::Variable;
use crate::binary::Id;
use crate::grammar::Enumerant;
use crate::index::AnnotationList;
use crate::resource::Role;
use crate::usage::{Effect, Flags, PlaceIndex, Step};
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

impl<'m> EntryPoint<'m> {
    /// False if an answer about this entry point may include more than its code does. Lists that
    /// come from tracing, such as [`sampler_pairs`](Self::sampler_pairs), may then be incomplete.
    pub fn is_usage_exact(self) -> bool {
        let findings = self.module.path_usage();
        !findings.is_conservative
            && self.resources().all(|(variable, _)| {
                variable.row().role == Role::Other || self.usage(variable).is_exact()
            })
    }

    fn effects(self) -> impl Iterator<Item = (Step, &'m Effect)> + Clone {
        let findings = self.module.path_usage();
        findings
            .of_entry(self.index)
            .iter()
            .map(|effect| (findings.places[effect.place].step, effect))
    }

    fn variable_of(self, place: PlaceIndex) -> Option<Variable<'m>> {
        let root = self.module.path_usage().places[place].root.0;
        ((root as usize) < self.module.variables().len()).then(|| self.module.variable_at(root))
    }

    /// Which images it samples with which samplers, sorted by their ids. A combined image sampler
    /// is no pair.
    pub fn sampler_pairs(self) -> Vec<SamplerPair<'m>> {
        let binding = |place| {
            let variable =
                self.variable_of(place).filter(|variable| variable.row().role == Role::Binding)?;
            Some(Binding { variable })
        };
        let mut pairs = BTreeMap::new();
        for (step, effect) in self
            .effects()
            .filter(|(_, effect)| effect.flags.intersects(Flags::SAMPLED | Flags::LOST))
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

    /// What it takes from the descriptor heaps: one item for each heap and type.
    pub fn heap_accesses(self) -> Vec<HeapAccess<'m>> {
        let module = self.module;
        let mut found = BTreeMap::new();
        for (_, effect) in self.effects() {
            let Some(heap) =
                self.variable_of(effect.place).filter(|heap| heap.row().role == Role::Heap)
            else {
                continue;
            };
            let taken = module.path_usage().places.path(effect.place).into_iter().find_map(
                |step| match step {
                    Step::Descriptor(ty) => module.ty(ty),
                    _ => None,
                },
            );
            let Some(taken) = taken else { continue };
            let (class, ty) = match taken.kind() {
                TypeKind::Pointer { storage_class, pointee } => {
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

    /// What it does with memory behind device addresses.
    pub fn device_address_access(self) -> Access {
        if self.module.path_usage().is_conservative {
            return Access::READ | Access::WRITE;
        }
        let on_memory = self.effects().filter(|(step, _)| *step == Step::DeviceMemory);
        Access::of(on_memory.map(|(_, effect)| effect.flags).collect())
    }

    /// The built-in inputs and outputs that its code reads or writes, by number. A compiler
    /// declares all of `gl_PerVertex`; this has only the members that are touched.
    pub fn used_built_ins(self) -> Vec<(Enumerant<BuiltIn>, Access)> {
        let mut used = BTreeMap::<Enumerant<BuiltIn>, Access>::new();
        for variable in self.inputs().chain(self.outputs()) {
            let usage = self.usage(variable);
            let whole = variable.built_in().map(|built_in| (built_in, usage.access()));
            let members: Vec<_> = variable.members().map(|member| member.built_in()).collect();
            let mut of_all_members = Access::empty();
            let mut parts = Vec::new();
            for part in usage.coverage() {
                match part
                    .path
                    .first()
                    .copied()
                    .flatten()
                    .and_then(|member| members.get(member as usize))
                {
                    Some(built_in) => {
                        parts.extend(built_in.map(|built_in| (built_in, Access::of(part.flags))))
                    }
                    None => of_all_members |= Access::of(part.flags),
                }
            }
            parts.extend(members.iter().flatten().map(|&built_in| (built_in, of_all_members)));
            for (built_in, access) in
                whole.into_iter().chain(parts).filter(|(_, access)| !access.is_empty())
            {
                *used.entry(built_in).or_default() |= access;
            }
        }
        used.into_iter().collect()
    }

    /// The specialization constants that its code, its variables' types or its workgroup size
    /// depend on, by `SpecId`.
    pub fn used_spec_constants(self) -> Vec<SpecConstant<'m>> {
        let is_conservative = self.module.path_usage().is_conservative;
        let declared = self
            .effects()
            .filter_map(|(step, _)| if let Step::Declaration(id) = step { Some(id) } else { None });
        let mut used: Vec<Id> = declared.collect();
        used.sort_unstable();
        let is_used = |constant: &SpecConstant<'_>| {
            constant.rows.iter().any(|row| used.binary_search(&row.id.into()).is_ok())
        };
        self.module
            .spec_constants()
            .filter(|constant| is_conservative || is_used(constant))
            .collect()
    }
}
