//! Asks the validation layer about the pairs of stages that `check_feeds` is tested on.

use spirv_lens::{EntryPoint, Module, PipelineLayout};

use crate::gpu::Gpu;
use crate::support::fixture;
use crate::support::stage_pairs::{PAIRS, mismatch};

fn layer_finds_a_mismatch(gpu: &Gpu, stages: &[EntryPoint<'_>]) -> bool {
    // A mesh stage with a payload needs a task stage, and a geometry stage a vertex stage.
    let helpers = ["stages/four-tints.task", "stages/whole-block.vert"].map(fixture);
    let mut before = helpers.iter().flat_map(Module::entry_points);
    let before = before.find(|helper| helper.check_feeds(stages[0]).is_ok());
    let stages = Vec::from_iter(before.into_iter().chain(stages.iter().copied()));
    let layout = PipelineLayout::builder(stages.iter().copied()).build().unwrap();
    let created = gpu.pipeline(&stages, &layout);
    let mut messages = gpu.take_messages();
    messages.retain(|message| message.id.starts_with("VUID"));
    let rules = ["07754", "08743", "08746", "10883"];
    assert!(
        messages.iter().all(|it| rules.iter().any(|rule| it.id.ends_with(rule))),
        "{messages:?}"
    );
    assert_eq!(created.is_ok(), messages.is_empty());
    !messages.is_empty()
}

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn the_layer_agrees_on_stage_pairs() {
    let gpu = Gpu::new();
    let pairs = PAIRS.iter().filter(|pair| pair.is_confirmable);
    let pairs = pairs.map(|pair| pair.stages.map(fixture).to_vec());
    for modules in pairs.chain([vec![fixture("faults/slang-mesh-per-primitive.slang")]]) {
        let stages = Vec::from_iter(modules.iter().flat_map(Module::entry_points));
        let ours = mismatch(stages[0], stages[1]);
        assert_eq!(layer_finds_a_mismatch(&gpu, &stages), ours.is_some(), "{stages:?}: {ours:?}");
    }
}
