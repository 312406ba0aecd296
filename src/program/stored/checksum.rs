//! The checksum of a stored program, where a wrong number may well be a valid offset or size.
//!
//! It leaves out the layout and the requirements, whose own formats may be migrated. Users' files
//! hold it, so neither the formula nor the order of the words may ever change.

use super::{Additions, Contents, StoredInput, StoredModule, StoredStage};

/// From 0, each word gives `h = (h.rotate_left(5) ^ word) * 0x2722_0a95`, wrapping. The factor is
/// odd, so any one changed word changes the result.
#[derive(Default)]
struct Checksum(u32);

pub(super) fn of(contents: &Contents) -> u32 {
    let mut sum = Checksum::default();
    contents.modules.iter().for_each(|module| sum.module(module));
    contents.stages.iter().for_each(|stage| sum.stage(stage));
    for it in &contents.variables {
        sum.words([it.module, it.id, it.used, it.read, it.written, it.atomic]);
        sum.words([it.depth_compared.into()]);
    }
    if let Some(additions) = &contents.additions {
        sum.additions(additions);
    }
    sum.0
}

impl Checksum {
    fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        for word in words {
            self.0 = (self.0.rotate_left(5) ^ word).wrapping_mul(0x2722_0a95);
        }
    }

    /// Each byte counts as a word.
    fn bytes(&mut self, bytes: &[u8]) {
        self.words(bytes.iter().map(|&byte| byte.into()));
    }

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
        stage.inputs.iter().for_each(|input| self.input(input));
        let sizes = [stage.ray_payload_size, stage.hit_attribute_size, stage.shader_record_size];
        for size in sizes.into_iter().flatten() {
            self.words([size as u32, (size >> 32) as u32]);
        }
    }

    fn input(&mut self, input: &StoredInput) {
        self.words([input.continues.into(), input.location, input.format as u32]);
        self.text(input.name.as_deref());
        self.text(input.semantic.as_deref());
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
