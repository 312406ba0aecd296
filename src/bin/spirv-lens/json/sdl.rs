//! The report of an entry point for SDL3 GPU.

use std::collections::BTreeMap;

use serde::Serialize;
use spirv_lens::error::{Detail, Error};
use spirv_lens::sdl::{SdlShader, SdlSlot};
use spirv_lens::{EntryPoint, Stage};

use super::FORMAT;
use crate::sdl::create_info;

#[derive(Serialize)]
pub struct SdlReport<'m> {
    format: u32,
    file: &'m str,
    entry_point: &'m str,
    stage: Option<&'static str>,
    /// `None` if there is a breach.
    create_info: Option<BTreeMap<&'static str, u32>>,
    slots: Vec<SlotRow<'m>>,
    extra_needs: Vec<String>,
    breaches: Vec<BreachRow>,
}

impl<'m> SdlReport<'m> {
    pub fn new(
        file: &'m str,
        entry: EntryPoint<'m>,
        result: &Result<SdlShader<'m>, Error>,
    ) -> Self {
        let mut report = Self {
            format: FORMAT,
            file,
            entry_point: entry.name(),
            stage: entry.stage().map(Stage::name),
            create_info: None,
            slots: Vec::new(),
            extra_needs: Vec::new(),
            breaches: Vec::new(),
        };
        match result {
            Ok(shader) => {
                report.create_info = Some(create_info(shader).into_iter().collect());
                report.slots = shader.slots().iter().map(SlotRow::new).collect();
                report.extra_needs =
                    shader.extra_requirements().needs().map(ToString::to_string).collect();
            }
            Err(error) => {
                report.breaches = error.details().iter().filter_map(BreachRow::new).collect()
            }
        }
        report
    }
}

#[derive(Serialize)]
struct SlotRow<'m> {
    name: Option<&'m str>,
    set: u32,
    binding: u32,
    kind: String,
    slot: u32,
}

impl<'m> SlotRow<'m> {
    fn new(slot: &SdlSlot<'m>) -> Self {
        let binding = slot.binding();
        Self {
            name: binding.lookup_name(),
            set: binding.set(),
            binding: binding.binding(),
            kind: format!("{:?}", slot.kind()),
            slot: slot.index(),
        }
    }
}

#[derive(Serialize)]
struct BreachRow {
    fault: String,
    set: Option<u32>,
    binding: Option<u32>,
    text: String,
}

impl BreachRow {
    fn new(detail: &Detail) -> Option<Self> {
        let Detail::SdlBreach { fault, binding, .. } = detail else { return None };
        let (set, binding) = binding.unzip();
        Some(Self { fault: format!("{fault:?}"), set, binding, text: detail.to_string() })
    }
}
