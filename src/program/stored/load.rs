//! Makes a [`Program`] of what was stored, and checks that its parts fit together.

use std::ffi::CString;
use std::sync::{Arc, OnceLock};

use super::{
    Additions, Contents, StoredInput, StoredModule, StoredOutput, StoredStage, StoredVariable,
    StoredWarning,
};
use crate::binary::{Id, TypeId};
use crate::error::{Error, ErrorKind, Result};
use crate::module::Module;
use crate::pipeline::ShaderInput;
use crate::program::link::is_served;
use crate::program::linked::Linked;
use crate::program::roots::{Declaration, Uses};
use crate::program::{Heaps, LinkedStage, Program, ShaderOutput};
use crate::reflect::Access;
use crate::reflect::names::Site;
use crate::sort::Sort;
use crate::types::{Scalar, ScalarType};
use crate::vulkan::{Format, Stage, Stages};

fn damaged(fault: &str) -> Error {
    Error::new(ErrorKind::Malformed, fault)
}

fn require(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(damaged(fault)) }
}

impl Contents {
    pub(super) fn load(self) -> Result<Program> {
        let mut linked = Linked {
            layout: Arc::new(self.layout),
            requirements: OnceLock::from(self.requirements),
            lacks_later_facts: self.additions.is_none(),
            ..Linked::default()
        };
        for module in self.modules {
            linked.modules.push(module.load()?);
        }
        for stage in self.stages {
            linked.stages.push(stage.load(&linked.modules)?);
        }
        for variable in &self.variables {
            linked.declarations.push(variable.load(&linked.modules)?);
        }
        check_declarations(&linked)?;
        if let Some(additions) = self.additions {
            additions.add_to(&mut linked)?;
        }
        Ok(Program::new(linked))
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

impl StoredModule {
    fn load(self) -> Result<Module<'static>> {
        let is_sorted = self.specialization.is_sorted_by(|a, b| a.0 < b.0);
        require(is_sorted, "the specialization is invalid")?;
        let mut values = Vec::new();
        for (spec_id, bytes) in &self.specialization {
            // Only the bits are stored. The constant's declaration gives them their type.
            let widths = [ScalarType::U8, ScalarType::U16, ScalarType::U32, ScalarType::U64];
            let ty = widths.into_iter().find(|ty| ty.bits() as usize / 8 == bytes.len());
            let ty = ty.ok_or_else(|| damaged("the specialization is invalid"))?;
            values.push((*spec_id, Scalar::from_le_bytes(ty, bytes)));
        }
        let module = Module::from_vec(self.declarations)?.with_values(values)?;

        let mut booleans = Vec::new();
        for &(id, index) in &self.booleans {
            let member = module.ty(TypeId(id)).and_then(|ty| ty.member(index));
            let member = member.ok_or_else(|| damaged("a boolean member does not exist"))?;
            booleans.push((member.parent.index.0, index));
        }
        booleans.order();
        module.parsed.on_request().boolean_members.get_or_init(|| booleans);
        Ok(module)
    }
}

impl StoredStage {
    fn load(self, modules: &[Module<'static>]) -> Result<LinkedStage> {
        let mut inputs = Vec::new();
        for input in self.inputs {
            inputs.push(input.load(inputs.last())?);
        }
        let module = modules.get(self.module as usize);
        let access = Access::from_bits(self.device_address_access);
        Ok(LinkedStage {
            module: module.ok_or_else(|| damaged("a stage has no module"))?.clone(),
            module_index: self.module,
            entry: None,
            stage: Stage::from_raw(self.stage).ok_or_else(|| damaged("a stage is unknown"))?,
            name: CString::new(self.name).map_err(|_| damaged("a stage's name has a zero byte"))?,
            workgroup_size: self.workgroup_size,
            inputs,
            ray_payload_size: self.ray_payload_size,
            hit_attribute_size: self.hit_attribute_size,
            shader_record_size: self.shader_record_size,
            address_access: access.ok_or_else(|| damaged("an access is unknown"))?.into(),
            color_outputs: OnceLock::new(),
            heaps: OnceLock::new(),
        })
    }
}

impl StoredInput {
    fn load(self, before: Option<&ShaderInput>) -> Result<ShaderInput> {
        let Self { continues, name, semantic, location, format } = self;
        let format = Format::from_raw(format);
        let format = format.ok_or_else(|| damaged("a vertex input has an unknown format"))?;
        let is_in_order = before.is_none_or(|before| before.location < location);
        require(is_in_order, "the vertex inputs are out of order")?;
        if continues {
            let before =
                before.ok_or_else(|| damaged("the first vertex input continues nothing"))?;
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
        let (variable, site) = found.ok_or_else(|| damaged("a variable is not declared"))?;
        let uses = Uses {
            stages: Stages::from_bits_retain(self.used),
            reading: Stages::from_bits_retain(self.read),
            writing: Stages::from_bits_retain(self.written),
            atomic: Stages::from_bits_retain(self.atomic),
            is_depth_compared: self.depth_compared,
        };
        let accessing = uses.reading | uses.writing | uses.atomic;
        require(
            uses.stages.contains(accessing),
            "a stage accesses a variable that it does not use",
        )?;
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
            let heaps =
                Heaps::from_bits(added.heaps).ok_or_else(|| damaged("a heap is unknown"))?;
            stage.heaps = Some(heaps).into();
            if let Some(outputs) = added.color_outputs {
                let outputs = outputs.into_iter().map(StoredOutput::load).collect::<Result<_>>()?;
                stage.color_outputs = Some(outputs).into();
            }
        }
        let warnings: Option<Vec<_>> = self.warnings.into_iter().map(StoredWarning::load).collect();
        linked.warnings = warnings.ok_or_else(|| damaged("a warning is invalid"))?.into();
        linked.alignments = self.alignments.into();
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
            scalar_type: scalar_type
                .ok_or_else(|| damaged("a color output has an unknown type"))?,
            components: self.components,
        })
    }
}
