//! The report of a pipeline layout.

use serde::Serialize;
use spirv_lens::PipelineLayout;
use spirv_lens::pipeline::{PushRange, Slot};

use super::FORMAT;
use super::values::{descriptor_name, stage_names};

#[derive(Serialize)]
pub struct LayoutReport {
    format: u32,
    sets: Vec<SetRow>,
    push_constant_ranges: Vec<PushRangeRow>,
}

impl LayoutReport {
    pub fn new(layout: &PipelineLayout) -> Self {
        let sets = (0..).zip(layout.sets()).map(|(set, layout)| SetRow {
            set,
            bindings: layout.bindings().iter().map(SlotRow::new).collect(),
        });
        Self {
            format: FORMAT,
            sets: sets.collect(),
            push_constant_ranges: layout.push_ranges().iter().map(PushRangeRow::new).collect(),
        }
    }
}

#[derive(Serialize)]
struct SetRow {
    set: u32,
    bindings: Vec<SlotRow>,
}

#[derive(Serialize)]
struct SlotRow {
    binding: u32,
    descriptor_type: &'static str,
    descriptor_type_raw: i32,
    count: u32,
    stages: Vec<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mutable_types: Vec<&'static str>,
}

impl SlotRow {
    fn new(slot: &Slot) -> Self {
        Self {
            binding: slot.binding(),
            descriptor_type: descriptor_name(slot.descriptor_type()),
            descriptor_type_raw: slot.descriptor_type().as_raw(),
            count: slot.count(),
            stages: stage_names(slot.stages()),
            mutable_types: slot.mutable_types().map(descriptor_name).collect(),
        }
    }
}

#[derive(Serialize)]
struct PushRangeRow {
    stages: Vec<&'static str>,
    offset: u32,
    size: u32,
}

impl PushRangeRow {
    fn new(range: &PushRange) -> Self {
        Self { stages: stage_names(range.stages()), offset: range.offset(), size: range.size() }
    }
}
