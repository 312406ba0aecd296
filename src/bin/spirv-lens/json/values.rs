//! The values that several kinds of row have.

use std::cell::RefCell;
use std::ops::Range;

use serde::{Serialize, Serializer};
use serde_json::Value;
use spirv_lens::reflect::{Enumerant, SpirvEnum, Variable};
use spirv_lens::{DescriptorType, Stages};

/// An array whose rows are made while it is written, so that a large report is never in memory.
pub struct Rows<'m, T>(RefCell<Box<dyn Iterator<Item = T> + 'm>>);

pub fn rows<'m, T>(rows: impl Iterator<Item = T> + 'm) -> Rows<'m, T> {
    Rows(RefCell::new(Box::new(rows)))
}

impl<T: Serialize> Serialize for Rows<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

/// The keys that the row of any variable starts with.
#[derive(Serialize)]
pub struct Identity<'m> {
    id: u32,
    name: Option<&'m str>,
    r#type: u32,
}

impl<'m> Identity<'m> {
    pub fn new(variable: impl Into<Variable<'m>>) -> Self {
        let variable = variable.into();
        Self { id: id(variable), name: variable.name(), r#type: variable.ty().id().as_raw() }
    }
}

pub fn id<'m>(variable: impl Into<Variable<'m>>) -> u32 {
    variable.into().id().as_raw()
}

/// The grammar's name, or else the number.
pub fn enumerant<T: SpirvEnum>(value: Enumerant<T>) -> Value {
    value.name().map_or(value.as_raw().into(), Value::from)
}

pub fn flag_names<F: bitflags::Flags>(flags: F) -> Vec<String> {
    flags.iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

/// The two kinds of acceleration structure have one name here; `descriptor_type_raw` tells them apart.
pub fn descriptor_name(descriptor_type: DescriptorType) -> &'static str {
    descriptor_type.name().trim_end_matches("_NV")
}

pub fn stage_names(stages: Stages) -> Vec<&'static str> {
    stages.each().map(|stage| stage.name()).collect()
}

/// A first and a count, which a run without an end lacks.
pub type Run = (u64, Option<u64>);

pub fn runs<T: Into<u64> + Copy>(ranges: &[Range<T>]) -> Vec<Run> {
    let run = |start: u64, end: u64| (start, (end != u64::MAX).then(|| end - start));
    ranges.iter().map(|range| run(range.start.into(), range.end.into())).collect()
}
