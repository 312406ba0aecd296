//! The stored form of a [`Warning`]. All kinds have one shape, so a new kind needs no new format.

use super::StoredWarning;
use crate::program::Warning;
use crate::vulkan::Stage;

const CROSSED_VARYING: u32 = 0;
const VARYING_TYPE: u32 = 1;
const SHARED_PUSH_BYTES: u32 = 2;
const OVERRULED_SPACING: u32 = 3;
const SHARED_BUFFER_BYTES: u32 = 4;
const UNWRITTEN_VARYING: u32 = 5;
const UNSENT_PAYLOAD: u32 = 6;
const MIXED_SAMPLER: u32 = 7;

impl StoredWarning {
    pub(super) fn of(warning: &Warning) -> Self {
        match warning {
            Warning::CrossedVarying { stages, name, locations, received } => {
                Self::new(CROSSED_VARYING, stages, &locations.map(u64::from), &[name, received])
            }
            Warning::VaryingType { stages, name, location, types: [output, input] } => Self::new(
                VARYING_TYPE,
                stages,
                &[u64::from(*location)],
                &[text(name), output, input],
            ),
            Warning::SharedPushBytes { stages, names: [one, other], offset } => {
                Self::new(SHARED_PUSH_BYTES, stages, &[*offset], &[one, other])
            }
            Warning::SharedBufferBytes { set, binding, stages, names: [one, other], offset } => {
                let numbers = [u64::from(*set), u64::from(*binding), *offset];
                Self::new(SHARED_BUFFER_BYTES, stages, &numbers, &[one, other])
            }
            Warning::UnwrittenVarying { stages, name, location } => {
                Self::new(UNWRITTEN_VARYING, stages, &[u64::from(*location)], &[text(name)])
            }
            Warning::UnsentPayload { stage, entry_point, name, ty } => {
                Self::new(UNSENT_PAYLOAD, &[*stage], &[], &[entry_point, text(name), ty])
            }
            Warning::MixedSampler { set, binding, element, stages } => {
                Self::new(MIXED_SAMPLER, stages, &[*set, *binding, *element].map(u64::from), &[])
            }
            Warning::OverruledSpacing { spacing } => {
                Self::new(OVERRULED_SPACING, &[], &[spacing.as_raw().into()], &[])
            }
        }
    }

    fn new(kind: u32, stages: &[Stage], numbers: &[u64], texts: &[&str]) -> Self {
        Self {
            kind,
            stages: stages.iter().map(|stage| stage.as_raw()).collect(),
            numbers: numbers.to_vec(),
            texts: texts.iter().map(|&text| text.to_owned()).collect(),
        }
    }

    /// `None` if its kind is unknown, or its parts are not those of its kind.
    #[cfg(feature = "serde")]
    pub(super) fn load(self) -> Option<Warning> {
        let stages: Vec<Stage> =
            self.stages.into_iter().map(Stage::from_raw).collect::<Option<_>>()?;
        let optional = |text: &String| Some(text.clone()).filter(|it| !it.is_empty());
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
                    name: optional(name),
                    location: location.try_into().ok()?,
                    types: [output.clone(), input.clone()],
                }
            }
            (SHARED_PUSH_BYTES, &[first, second], &[offset], [one, other]) => {
                Warning::SharedPushBytes {
                    stages: [first, second],
                    names: [one.clone(), other.clone()],
                    offset,
                }
            }
            (SHARED_BUFFER_BYTES, &[first, second], &[set, binding, offset], [one, other]) => {
                Warning::SharedBufferBytes {
                    set: set.try_into().ok()?,
                    binding: binding.try_into().ok()?,
                    stages: [first, second],
                    names: [one.clone(), other.clone()],
                    offset,
                }
            }
            (UNWRITTEN_VARYING, &[writer, reader], &[location], [name]) => {
                Warning::UnwrittenVarying {
                    stages: [writer, reader],
                    name: optional(name),
                    location: location.try_into().ok()?,
                }
            }
            (UNSENT_PAYLOAD, &[stage], [], [entry_point, name, ty]) => Warning::UnsentPayload {
                stage,
                entry_point: entry_point.clone(),
                name: optional(name),
                ty: ty.clone(),
            },
            (MIXED_SAMPLER, &[with, without], &[set, binding, element], []) => {
                Warning::MixedSampler {
                    set: set.try_into().ok()?,
                    binding: binding.try_into().ok()?,
                    element: element.try_into().ok()?,
                    stages: [with, without],
                }
            }
            (OVERRULED_SPACING, [], &[mode], []) => Warning::OverruledSpacing {
                spacing: crate::grammar::Enumerant::from_raw(mode.try_into().ok()?),
            },
            _ => return None,
        })
    }
}

/// No name is empty, so that can stand for none.
fn text(name: &Option<String>) -> &str {
    name.as_deref().unwrap_or_default()
}
