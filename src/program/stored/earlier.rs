//! Programs of the formats 1 and 2, which have declarations and no code.
//!
//! Types, names and offsets are stored as the SPIR-V declarations that gave them, and what code did as
//! plain facts. Format 2 is format 1 followed by [`Additions`]. Such a program keeps what it was loaded
//! from, and is stored as that again.

use std::ffi::CString;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::{Checksum, damaged, require, required, specialized, with_booleans};
use crate::binary::Id;
use crate::error::Result;
use crate::module::Module;
use crate::pipeline::{PipelineLayout, ShaderInput};
use crate::program::link::is_served;
use crate::program::roots::{Declaration, Uses};
use crate::program::{Heaps, Linked, LinkedStage, Program, ShaderOutput, Warning};
use crate::reflect::{Access, Site};
use crate::requirements::Requirements;
use crate::types::ScalarType;
use crate::vulkan::{Format, Stage, Stages};

#[derive(Clone, Hash, Serialize)]
#[serde(rename = "Stored")]
pub(in crate::program) struct Earlier {
    pub(super) format: u32,
    pub(super) layout: PipelineLayout,
    pub(super) requirements: Requirements,
    pub(super) modules: Vec<StoredModule>,
    pub(super) stages: Vec<StoredStage>,
    pub(super) variables: Vec<StoredVariable>,
    pub(super) checksum: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) additions: Option<Additions>,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredModule {
    declarations: Vec<u32>,
    /// Each given `SpecId`, with the bytes of its value; sorted.
    specialization: Vec<(u32, Vec<u8>)>,
    /// The type id and member index of each member that is a `bool` in the source.
    booleans: Vec<(u32, u32)>,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredStage {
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

#[derive(Clone, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredInput {
    /// One that continues the input before it has that one's name and semantic.
    continues: bool,
    name: Option<String>,
    semantic: Option<String>,
    location: u32,
    format: i32,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StoredVariable {
    module: u32,
    id: u32,
    /// Four `VkShaderStageFlags`.
    used: u32,
    read: u32,
    written: u32,
    atomic: u32,
    depth_compared: bool,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Additions {
    /// One for each stage.
    stages: Vec<StageAdditions>,
    /// One list for each module.
    alignments: Vec<Vec<Alignment>>,
    /// The sets and bindings where the stages may disagree; sorted.
    aliased: Vec<(u32, u32)>,
    warnings: Vec<StoredWarning>,
}

/// The kind says what the items of the lists are.
#[derive(Clone, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredWarning {
    kind: u32,
    stages: Vec<u32>,
    numbers: Vec<u64>,
    texts: Vec<String>,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StageAdditions {
    color_outputs: Option<Vec<StoredOutput>>,
    /// The bits of [`Heaps`].
    heaps: u32,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredOutput {
    name: Option<String>,
    location: u32,
    index: u32,
    /// As it prints, such as `f32`.
    scalar_type: String,
    components: u32,
}

/// What the addresses of one type must be a multiple of.
#[derive(Clone, Hash, Serialize, Deserialize, PartialEq, PartialOrd)]
#[serde(deny_unknown_fields)]
struct Alignment {
    pointee: String,
    bytes: u32,
}

impl Earlier {
    pub(super) fn load(self) -> Result<Program> {
        let fits_format = self.additions.is_some() == (self.format == 2);
        require(fits_format, "a program has `additions` in format 2, and only there")?;
        let mut linked = Linked {
            layout: Arc::new(self.layout.clone()),
            requirements: OnceLock::from(self.requirements.clone()),
            lacks_later_facts: self.additions.is_none(),
            ..Linked::default()
        };
        for module in &self.modules {
            let unspecialized = with_booleans(module.declarations.clone(), &module.booleans)?;
            linked.modules.push(specialized(&unspecialized, &module.specialization)?);
        }
        for stage in &self.stages {
            linked.stages.push(stage.clone().load(&linked.modules)?);
        }
        for variable in &self.variables {
            linked.declarations.push(variable.load(&linked.modules)?);
        }
        check_declarations(&linked)?;
        if let Some(additions) = self.additions.clone() {
            additions.add_to(&mut linked)?;
        }
        // This is reported last, since every other fault says more.
        self.checksum().require(self.checksum)?;
        Ok(Program::new(Linked { earlier: Some(self), ..linked }))
    }

    /// It leaves out the layout and the requirements.
    fn checksum(&self) -> Checksum {
        let mut sum = Checksum::default();
        self.modules.iter().for_each(|module| sum.module(module));
        self.stages.iter().for_each(|stage| sum.stage(stage));
        for it in &self.variables {
            sum.words([it.module, it.id, it.used, it.read, it.written, it.atomic]);
            sum.words([it.depth_compared.into()]);
        }
        if let Some(additions) = &self.additions {
            sum.additions(additions);
        }
        sum
    }
}

/// Each variable must have a place in the layout, which all stages that use it can reach.
fn check_declarations(linked: &Linked) -> Result<()> {
    let Linked { layout, modules, stages, declarations, .. } = linked;
    require(declarations.is_sorted_by(|a, b| a.key() < b.key()), "the variables are out of order")?;
    let all_stages: Stages = stages.iter().map(|it| it.stage.into()).collect();
    let pushed_to: Stages = layout.push_ranges().iter().map(|range| range.stages()).collect();
    for declaration in declarations {
        let variable = modules[declaration.module as usize].variable_at(declaration.variable);
        // A block without bytes needs no push range.
        let has_bytes = variable.ty().members().any(|member| member.size() != Some(0));
        let given_to = match declaration.site {
            Site::Binding(set, binding) => {
                let slot = layout.sets().get(set as usize).and_then(|set| set.binding(binding));
                slot.map_or(Stages::empty(), |slot| slot.stages())
            }
            Site::Push if has_bytes => pushed_to,
            Site::Push | Site::Record => all_stages,
        };
        let fits = is_served(declaration.site, variable, layout)
            && (given_to & all_stages).contains(declaration.uses.stages);
        require(fits, "a variable does not fit the layout or the stages")?;
    }
    Ok(())
}

impl StoredStage {
    fn load(self, modules: &[Module<'static>]) -> Result<LinkedStage> {
        let mut inputs = Vec::new();
        for input in self.inputs {
            inputs.push(input.load(inputs.last())?);
        }
        let access = Access::from_bits(self.device_address_access);
        Ok(LinkedStage {
            module: required(modules.get(self.module as usize), "a stage has no module")?.clone(),
            module_index: self.module,
            entry: None,
            stage: required(Stage::from_raw(self.stage), "a stage is unknown")?,
            name: CString::new(self.name).map_err(|_| damaged("a stage's name has a zero byte"))?,
            workgroup_size: self.workgroup_size,
            inputs,
            ray_payload_size: self.ray_payload_size,
            hit_attribute_size: self.hit_attribute_size,
            shader_record_size: self.shader_record_size,
            address_access: required(access, "an access is unknown")?.into(),
            color_outputs: OnceLock::new(),
            heaps: OnceLock::new(),
        })
    }
}

impl StoredInput {
    fn load(self, before: Option<&ShaderInput>) -> Result<ShaderInput> {
        let Self { continues, name, semantic, location, format } = self;
        let format = required(Format::from_raw(format), "a vertex input has an unknown format")?;
        let is_in_order = before.is_none_or(|before| before.location < location);
        require(is_in_order, "the vertex inputs are out of order")?;
        if continues {
            let before = required(before, "the first vertex input continues nothing")?;
            return Ok(ShaderInput { location, format, continues, ..before.clone() });
        }
        let name = name.map(Arc::from);
        Ok(ShaderInput { name, semantic: semantic.map(Arc::from), location, format, continues })
    }
}

impl StoredVariable {
    fn load(&self, modules: &[Module<'static>]) -> Result<Declaration> {
        let found = modules.get(self.module as usize).and_then(|module| {
            let row = module.declarations().index.variable_row(Id(self.id))?;
            Some((row, Site::of(module.variable_at(row))?))
        });
        let (variable, site) = required(found, "a variable is not declared")?;
        let uses = Uses {
            stages: Stages::from_bits_retain(self.used),
            reading: Stages::from_bits_retain(self.read),
            writing: Stages::from_bits_retain(self.written),
            atomic: Stages::from_bits_retain(self.atomic),
            is_depth_compared: self.depth_compared,
        };
        let is_used = uses.stages.contains(uses.reading | uses.writing | uses.atomic);
        require(is_used, "a stage accesses a variable that it does not use")?;
        Ok(Declaration { site, module: self.module, variable, uses })
    }
}

impl Additions {
    fn add_to(self, linked: &mut Linked) -> Result<()> {
        let is_complete = self.stages.len() == linked.stages.len()
            && self.alignments.len() == linked.modules.len();
        require(is_complete, "the additions do not fit the stages or the modules")?;
        let is_sorted = self.aliased.is_sorted() && self.alignments.iter().all(|it| it.is_sorted());
        require(is_sorted, "the additions are out of order")?;
        for (stage, added) in linked.stages.iter_mut().zip(self.stages) {
            let heaps = required(Heaps::from_bits(added.heaps), "a heap is unknown")?;
            stage.heaps = Some(heaps).into();
            if let Some(outputs) = added.color_outputs {
                let outputs = outputs.into_iter().map(StoredOutput::load).collect::<Result<_>>()?;
                stage.color_outputs = Some(outputs).into();
            }
        }
        let warnings: Option<Vec<_>> = self.warnings.into_iter().map(StoredWarning::load).collect();
        linked.warnings = required(warnings, "a warning is invalid")?.into();
        let pairs =
            |all: Vec<Alignment>| all.into_iter().map(|it| (it.pointee, it.bytes)).collect();
        linked.stored_alignments = self.alignments.into_iter().map(pairs).collect();
        let aliased = self.aliased.into_iter();
        linked.aliased = aliased.map(|(set, binding)| Site::Binding(set, binding)).collect();
        Ok(())
    }
}

impl StoredOutput {
    fn load(self) -> Result<ShaderOutput> {
        use ScalarType::*;
        let known =
            [F32, I32, U32, F16, I16, U16, F64, I64, U64, I8, U8, Bool, BF16, F8E4M3, F8E5M2];
        let scalar_type = known.into_iter().find(|ty| ty.to_string() == self.scalar_type);
        Ok(ShaderOutput {
            name: self.name.map(Arc::from),
            location: self.location,
            index: self.index,
            scalar_type: required(scalar_type, "a color output has an unknown type")?,
            components: self.components,
        })
    }
}

impl StoredWarning {
    /// `None` if its kind is unknown, or its parts are not those of its kind.
    fn load(self) -> Option<Warning> {
        const CROSSED_VARYING: u32 = 0;
        const VARYING_TYPE: u32 = 1;
        const SHARED_PUSH_BYTES: u32 = 2;
        const OVERRULED_SPACING: u32 = 3;
        let stages: Vec<Stage> =
            self.stages.into_iter().map(Stage::from_raw).collect::<Option<_>>()?;
        Some(match (self.kind, &stages[..], &self.numbers[..], &self.texts[..]) {
            (CROSSED_VARYING, &[writer, reader], &[written, read], [name, received]) => {
                Warning::CrossedVarying {
                    stages: [writer, reader],
                    name: name.clone(),
                    locations: [written.try_into().ok()?, read.try_into().ok()?],
                    received: received.clone(),
                }
            }
            (VARYING_TYPE, &[writer, reader], &[location], [name, output, input]) => {
                Warning::VaryingType {
                    stages: [writer, reader],
                    name: Some(name.clone()).filter(|it| !it.is_empty()),
                    location: location.try_into().ok()?,
                    types: [output.clone(), input.clone()],
                }
            }
            (SHARED_PUSH_BYTES, &[first, second], &[offset], [one, other]) => {
                let names = [one.clone(), other.clone()];
                Warning::SharedPushBytes { stages: [first, second], names, offset }
            }
            (OVERRULED_SPACING, [], &[mode], []) => Warning::OverruledSpacing {
                spacing: crate::grammar::Enumerant::from_raw(mode.try_into().ok()?),
            },
            _ => return None,
        })
    }
}

impl Checksum {
    fn text(&mut self, text: Option<&str>) {
        self.bytes(text.unwrap_or_default().as_bytes());
    }

    fn module(&mut self, module: &StoredModule) {
        self.words(module.declarations.iter().copied());
        for (spec_id, value) in &module.specialization {
            self.words([*spec_id]);
            self.bytes(value);
        }
        self.words(module.booleans.iter().flat_map(|&(ty, member)| [ty, member]));
    }

    fn stage(&mut self, stage: &StoredStage) {
        self.words([stage.module, stage.stage, stage.device_address_access]);
        self.bytes(&stage.name);
        self.words(stage.workgroup_size.into_iter().flatten());
        for input in &stage.inputs {
            self.words([input.continues.into(), input.location, input.format as u32]);
            self.text(input.name.as_deref());
            self.text(input.semantic.as_deref());
        }
        let sizes = [stage.ray_payload_size, stage.hit_attribute_size, stage.shader_record_size];
        for size in sizes.into_iter().flatten() {
            self.words([size as u32, (size >> 32) as u32]);
        }
    }

    fn additions(&mut self, additions: &Additions) {
        for stage in &additions.stages {
            self.words([stage.heaps, stage.color_outputs.is_some().into()]);
            for output in stage.color_outputs.iter().flatten() {
                self.words([output.location, output.index, output.components]);
                self.text(output.name.as_deref());
                self.text(Some(&output.scalar_type));
            }
        }
        for alignment in additions.alignments.iter().flatten() {
            self.text(Some(&alignment.pointee));
            self.words([alignment.bytes]);
        }
        self.words(additions.aliased.iter().flat_map(|&(set, binding)| [set, binding]));
        for warning in &additions.warnings {
            self.words([warning.kind]);
            self.words(warning.stages.iter().copied());
            self.words(warning.numbers.iter().flat_map(|&it| [it as u32, (it >> 32) as u32]));
            warning.texts.iter().for_each(|text| self.bytes(text.as_bytes()));
        }
    }
}
