//! The stored form of a [`Program`]. It is kept apart from the types in memory, so that those can
//! change while stored programs keep opening. It also defines when two programs are equal.
//!
//! Types, names and offsets are stored as the SPIR-V declarations that gave them. So they stay a
//! graph, and loading checks them as it checks any module. What code did is stored as plain facts.

mod checksum;
#[cfg(feature = "serde")]
mod load;
mod reduce;

use super::declaration::Declaration;
use super::{LinkedStage, Program};
use crate::binary::Id;
use crate::hash::FastMap;
use crate::module::Module;
use crate::pipeline::{PipelineLayout, ShaderInput};
use crate::requirements::Requirements;
use crate::types::Scalar;

const FORMAT: u32 = 1;

/// Declares structs that serde reads and writes, if it is there.
macro_rules! stored {
    ($($item:item)+) => {$(
        #[derive(PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
        $item
    )+};
}

stored! {
    pub(super) struct Stored {
        /// First, so that a newer format is refused before its contents are read.
        #[cfg_attr(feature = "serde", serde(deserialize_with = "load::known_format"))]
        format: u32,
        layout: PipelineLayout,
        requirements: Requirements,
        modules: Vec<StoredModule>,
        stages: Vec<StoredStage>,
        variables: Vec<StoredVariable>,
        checksum: u32,
    }

    struct StoredModule {
        declarations: Vec<u32>,
        /// Each given `SpecId`, with the bytes of its value; sorted.
        specialization: Vec<(u32, Vec<u8>)>,
        /// The type id and member index of each member that is a `bool` in the source.
        booleans: Vec<(u32, u32)>,
    }

    struct StoredStage {
        module: u32,
        stage: u32,
        name: Vec<u8>,
        workgroup_size: Option<[u32; 3]>,
        inputs: Vec<StoredInput>,
        ray_payload_size: Option<u64>,
        hit_attribute_size: Option<u64>,
        shader_record_size: Option<u64>,
        device_address_access: u32,
    }

    struct StoredInput {
        /// One that continues the input before it has that one's name and semantic.
        continues: bool,
        name: Option<String>,
        semantic: Option<String>,
        location: u32,
        format: i32,
    }

    struct StoredVariable {
        module: u32,
        id: u32,
        /// Four `VkShaderStageFlags`.
        used: u32,
        read: u32,
        written: u32,
        atomic: u32,
        depth_compared: bool,
    }
}

impl Stored {
    pub(super) fn of(program: &Program) -> Self {
        let Program(linked) = program;
        let mut kept = vec![Vec::new(); linked.modules.len()];
        let variable = |(index, it): (usize, &Declaration)| {
            let id = program.variable(index).id();
            kept[it.module as usize].push(id.into());
            let [used, read, written, atomic] =
                [it.uses.stages, it.uses.reading, it.uses.writing, it.uses.atomic]
                    .map(|stages| stages.as_raw());
            StoredVariable {
                module: it.module,
                id: id.as_raw(),
                used,
                read,
                written,
                atomic,
                depth_compared: it.uses.is_depth_compared,
            }
        };
        let variables = linked.declarations.iter().enumerate().map(variable).collect();
        let positions: FastMap<usize, u32> =
            linked.modules.iter().map(|module| module.address()).zip(0..).collect();
        let stage = |it: &LinkedStage| StoredStage {
            module: positions.get(&it.module.address()).copied().unwrap_or(0),
            stage: it.stage.as_raw(),
            name: it.name.as_bytes().to_vec(),
            workgroup_size: it.workgroup_size,
            inputs: it.inputs.iter().map(StoredInput::of).collect(),
            ray_payload_size: it.ray_payload_size,
            hit_attribute_size: it.hit_attribute_size,
            shader_record_size: it.shader_record_size,
            device_address_access: it.device_address_access().bits(),
        };
        let stored = Self {
            format: FORMAT,
            layout: linked.layout.clone(),
            requirements: program.requirements().clone(),
            modules: linked
                .modules
                .iter()
                .zip(kept)
                .map(|(module, kept)| StoredModule::of(module, kept))
                .collect(),
            stages: linked.stages.iter().map(stage).collect(),
            variables,
            checksum: 0,
        };
        Self { checksum: checksum::of(&stored), ..stored }
    }
}

impl StoredModule {
    fn of(module: &Module<'_>, variables: Vec<Id>) -> Self {
        let kept = reduce::reachable(module, variables);
        let value = |&(id, value): &(u32, Scalar)| {
            (id, value.to_bits().to_le_bytes()[..value.ty().bits() as usize / 8].to_vec())
        };
        let booleans = module
            .boolean_members()
            .iter()
            .map(|&(ty, member)| (module.type_table().rows[ty as usize].id.0, member));
        Self {
            declarations: reduce::reduce(module, &kept),
            specialization: module.constants().overrides.iter().map(value).collect(),
            booleans: booleans.filter(|&(ty, _)| kept.contains(&Id(ty))).collect(),
        }
    }
}

impl StoredInput {
    fn of(input: &ShaderInput) -> Self {
        let own = |text: Option<&str>| text.filter(|_| !input.continues).map(str::to_owned);
        Self {
            continues: input.continues,
            name: own(input.name()),
            semantic: own(input.semantic()),
            location: input.location,
            format: input.format.as_raw(),
        }
    }
}
