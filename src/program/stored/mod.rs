//! The stored form of a [`Program`]. It is kept apart from the types in memory, so that those can
//! change while stored programs keep opening. It also defines when two programs are equal.
//!
//! Types, names and offsets are stored as the SPIR-V declarations that gave them. So they stay a
//! graph, and loading checks them as it checks any module. What code did is stored as plain facts.
//!
//! Format 2 is format 1 followed by [`Additions`], and its declarations include the specialization
//! constants. A program that was loaded from format 1 lacks those, and is written in format 1 again.

#[cfg(feature = "serde")]
mod checksum;
#[cfg(feature = "serde")]
mod format;
mod kept;
#[cfg(feature = "serde")]
mod load;
mod reduce;
mod warning;

use super::alignments::Alignment;
use super::roots::Declaration;
use super::{LinkedStage, Program, ShaderOutput};
use crate::binary::Id;
use crate::module::Module;
use crate::pipeline::{PipelineLayout, ShaderInput};
use crate::requirements::Requirements;

/// Declares structs that serde reads and writes, if it is there.
macro_rules! stored {
    ($($item:item)+) => {$(
        #[derive(Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
        $item
    )+};
}

/// All that is stored of a program, but for the format's number and the checksum.
#[derive(Hash)]
pub(super) struct Contents {
    layout: PipelineLayout,
    requirements: Requirements,
    modules: Vec<StoredModule>,
    stages: Vec<StoredStage>,
    variables: Vec<StoredVariable>,
    /// `None` in format 1.
    additions: Option<Additions>,
}

stored! {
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

    struct Additions {
        /// One for each stage.
        stages: Vec<StageAdditions>,
        /// One list for each module.
        alignments: Vec<Vec<Alignment>>,
        /// The sets and bindings where the stages may disagree; sorted.
        aliased: Vec<(u32, u32)>,
        warnings: Vec<StoredWarning>,
    }

    /// The kind says what the items of the lists are.
    struct StoredWarning {
        kind: u32,
        stages: Vec<u32>,
        numbers: Vec<u64>,
        texts: Vec<String>,
    }

    struct StageAdditions {
        color_outputs: Option<Vec<StoredOutput>>,
        /// The bits of [`Heaps`](super::Heaps).
        heaps: u32,
    }

    struct StoredOutput {
        name: Option<String>,
        location: u32,
        index: u32,
        /// As it prints, such as `f32`.
        scalar_type: String,
        components: u32,
    }
}

impl Contents {
    pub(super) fn of(program: &Program) -> Self {
        let Program(linked) = program;
        let modules = linked.modules.iter().zip(kept::ids(program));
        let declarations = linked.declarations.iter().enumerate();
        Self {
            layout: program.layout().clone(),
            requirements: program.requirements().clone(),
            modules: modules.map(|(module, kept)| StoredModule::of(module, kept)).collect(),
            stages: linked.stages.iter().map(StoredStage::of).collect(),
            variables: declarations.map(|(at, it)| StoredVariable::of(program, at, it)).collect(),
            additions: if linked.lacks_later_facts { None } else { Some(Additions::of(program)) },
        }
    }
}

impl StoredModule {
    fn of(module: &Module<'_>, wanted: Vec<Id>) -> Self {
        let kept = reduce::reachable(module, wanted);
        let mut specialization = Vec::new();
        for &(spec_id, value) in module.constants().overrides.iter() {
            let size = value.ty().bits() as usize / 8;
            specialization.push((spec_id, value.to_bits().to_le_bytes()[..size].to_vec()));
        }
        let mut booleans = Vec::new();
        for &(row, member) in module.boolean_members() {
            let id = module.type_table().rows[row as usize].id.0;
            if kept.contains(&Id(id)) {
                booleans.push((id, member));
            }
        }
        Self { declarations: reduce::reduce(module, &kept), specialization, booleans }
    }
}

impl StoredStage {
    fn of(stage: &LinkedStage) -> Self {
        Self {
            module: stage.module_index,
            stage: stage.stage.as_raw(),
            name: stage.name.as_bytes().to_vec(),
            workgroup_size: stage.workgroup_size,
            inputs: stage.inputs.iter().map(StoredInput::of).collect(),
            ray_payload_size: stage.ray_payload_size,
            hit_attribute_size: stage.hit_attribute_size,
            shader_record_size: stage.shader_record_size,
            device_address_access: stage.device_address_access().bits(),
        }
    }
}

impl StoredInput {
    fn of(input: &ShaderInput) -> Self {
        let mut stored = Self {
            continues: input.continues,
            name: None,
            semantic: None,
            location: input.location,
            format: input.format.as_raw(),
        };
        if !input.continues {
            stored.name = input.name().map(str::to_owned);
            stored.semantic = input.semantic().map(str::to_owned);
        }
        stored
    }
}

impl StoredVariable {
    fn of(program: &Program, index: usize, declaration: &Declaration) -> Self {
        let uses = declaration.uses;
        Self {
            module: declaration.module,
            id: program.variable(index).id().as_raw(),
            used: uses.stages.as_raw(),
            read: uses.reading.as_raw(),
            written: uses.writing.as_raw(),
            atomic: uses.atomic.as_raw(),
            depth_compared: uses.is_depth_compared,
        }
    }
}

impl Additions {
    fn of(program: &Program) -> Self {
        let modules = 0..program.0.modules.len();
        Self {
            stages: program.stages().iter().map(StageAdditions::of).collect(),
            alignments: modules.map(|module| program.alignments(module).to_vec()).collect(),
            aliased: program.0.aliased.iter().filter_map(|site| site.binding()).collect(),
            warnings: program.warnings().map(StoredWarning::of).collect(),
        }
    }
}

impl StageAdditions {
    fn of(stage: &LinkedStage) -> Self {
        let outputs = stage.color_outputs();
        Self {
            color_outputs: outputs.map(|all| all.iter().map(StoredOutput::of).collect()),
            heaps: stage.indexed_heaps().unwrap_or_default().bits(),
        }
    }
}

impl StoredOutput {
    fn of(output: &ShaderOutput) -> Self {
        Self {
            name: output.name().map(str::to_owned),
            location: output.location,
            index: output.index,
            scalar_type: output.scalar_type.to_string(),
            components: output.components,
        }
    }
}
