//! Writes a [`Program`] with serde, and checks one that is read.

use std::ffi::CString;
use std::sync::{Arc, OnceLock};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{FORMAT, Stored, StoredModule, StoredStage, StoredVariable, checksum};
use crate::binary::{Id, TypeId};
use crate::error::{Error, ErrorKind, Result};
use crate::module::Module;
use crate::pipeline::ShaderInput;
use crate::program::declaration::{Declaration, Site, Uses};
use crate::program::link::is_served;
use crate::program::linked::Linked;
use crate::program::{LinkedStage, Program};
use crate::reflect::Access;
use crate::types::{Scalar, ScalarType};
use crate::vulkan::{Format, Stage, Stages};

/// Writes a format version, the layout, the requirements, and the declarations without the code.
impl Serialize for Program {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::of(self).serialize(serializer)
    }
}

/// Checks the declarations as those of any module, and that they fit the layout and the stages.
impl<'de> Deserialize<'de> for Program {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let damaged =
            |error| D::Error::custom(format_args!("the stored program is damaged: {error}"));
        Stored::deserialize(deserializer)?.load().map_err(damaged)
    }
}

pub(super) fn known_format<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    match u32::deserialize(deserializer)? {
        FORMAT => Ok(FORMAT),
        other => Err(D::Error::custom(format_args!(
            "the program is in format {other}, and this spirv-lens reads format {FORMAT}: update it, or link the program again"
        ))),
    }
}

fn check<T>(value: Option<T>, fault: &str) -> Result<T> {
    value.ok_or_else(|| Error::new(ErrorKind::Malformed, fault))
}

impl Stored {
    fn load(self) -> Result<Program> {
        // A fuzzer cannot guess a checksum, though an attacker can compute one.
        let is_intact = self.checksum == checksum::of(&self) || cfg!(fuzzing);
        let modules: Vec<_> =
            self.modules.into_iter().map(StoredModule::load).collect::<Result<_>>()?;
        let stages: Vec<_> =
            self.stages.into_iter().map(|stage| stage.load(&modules)).collect::<Result<_>>()?;
        let all: Stages = stages.iter().map(|it| it.stage.into()).collect();
        let declarations: Vec<_> =
            self.variables.iter().map(|it| it.load(&modules)).collect::<Result<_>>()?;
        check(
            declarations.is_sorted_by(|a, b| a.key() < b.key()).then_some(()),
            "the variables are out of order",
        )?;
        let pushed: Stages = self.layout.push_ranges().iter().map(|range| range.stages()).collect();
        for it in &declarations {
            let variable = modules[it.module as usize].variable_at(it.variable);
            let slot = it
                .site
                .binding()
                .and_then(|(set, binding)| self.layout.sets().get(set as usize)?.binding(binding));
            let is_empty = variable.ty().members().all(|member| member.size() == Some(0));
            let given = slot
                .map_or(if it.site == Site::Push && !is_empty { pushed } else { all }, |slot| {
                    slot.stages()
                });
            let fits = is_served(it.site, variable, &self.layout)
                && (given & all).contains(it.uses.stages);
            check(fits.then_some(()), "a variable does not fit the layout or the stages")?;
        }
        // Last, since every other fault says more.
        check(is_intact.then_some(()), "the checksum does not match")?;
        let (layout, requirements) = (self.layout, OnceLock::from(self.requirements));
        Ok(Program(Arc::new(Linked {
            layout,
            modules,
            stages,
            declarations,
            requirements,
            names: Default::default(),
        })))
    }
}

impl StoredModule {
    fn load(self) -> Result<Module<'static>> {
        let value = |(spec_id, bytes): &(u32, Vec<u8>)| {
            let mut types =
                [ScalarType::U8, ScalarType::U16, ScalarType::U32, ScalarType::U64].into_iter();
            let ty = types.find(|ty| ty.bits() as usize == 8 * bytes.len())?;
            Some((*spec_id, Scalar::from_le_bytes(ty, bytes)))
        };
        let values: Option<Vec<_>> = self.specialization.iter().map(value).collect();
        let values = check(
            values.filter(|all| all.is_sorted_by(|a, b| a.0 < b.0)),
            "the specialization is invalid",
        )?;
        let module = Module::from_vec(self.declarations)?.with_values(values)?;
        let boolean = |&(ty, member): &(u32, u32)| {
            Some((module.ty(TypeId(ty))?.member(member)?.parent.index.0, member))
        };
        let booleans: Option<Vec<_>> = self.booleans.iter().map(boolean).collect();
        let mut booleans = check(booleans, "a boolean member does not exist")?;
        booleans.sort_unstable();
        module.parsed.on_request().boolean_members.get_or_init(|| booleans);
        Ok(module)
    }
}

impl StoredStage {
    fn load(self, modules: &[Module<'static>]) -> Result<LinkedStage> {
        let mut inputs = Vec::<ShaderInput>::new();
        for input in self.inputs {
            let format =
                check(Format::from_raw(input.format), "a vertex input has an unknown format")?;
            let (name, semantic) = match inputs.last() {
                Some(last) if last.location >= input.location => {
                    return check(None, "the vertex inputs are out of order");
                }
                Some(last) if input.continues => (last.name.clone(), last.semantic.clone()),
                None if input.continues => {
                    return check(None, "the first vertex input continues nothing");
                }
                _ => (input.name.map(Arc::from), input.semantic.map(Arc::from)),
            };
            inputs.push(ShaderInput {
                name,
                semantic,
                location: input.location,
                format,
                continues: input.continues,
            });
        }
        Ok(LinkedStage {
            module: check(modules.get(self.module as usize), "a stage has no module")?.clone(),
            entry: None,
            stage: check(Stage::from_raw(self.stage), "a stage is unknown")?,
            name: check(CString::new(self.name).ok(), "a stage's name has a zero byte")?,
            workgroup_size: self.workgroup_size,
            inputs,
            ray_payload_size: self.ray_payload_size,
            hit_attribute_size: self.hit_attribute_size,
            shader_record_size: self.shader_record_size,
            address_access: check(
                Access::from_bits(self.device_address_access),
                "an access is unknown",
            )?
            .into(),
        })
    }
}

impl StoredVariable {
    fn load(&self, modules: &[Module<'static>]) -> Result<Declaration> {
        let find = |module: &Module<'_>| {
            let row = module.declarations().index.variable_row(Id(self.id))?;
            Some((row, Site::of(module.variable_at(row))?))
        };
        let (variable, site) =
            check(modules.get(self.module as usize).and_then(find), "a variable is not declared")?;
        let [stages, reading, writing, atomic] =
            [self.used, self.read, self.written, self.atomic].map(Stages::from_bits_retain);
        check(
            stages.contains(reading | writing | atomic).then_some(()),
            "a stage accesses a variable that it does not use",
        )?;
        let uses =
            Uses { stages, reading, writing, atomic, is_depth_compared: self.depth_compared };
        Ok(Declaration { site, module: self.module, variable, uses })
    }
}
