//! Asks the validation layer about the stages that `check_feeds` and `link` are tested on.

use spirv_lens::{EntryPoint, Module, PipelineLayout};

use crate::gpu::Gpu;
use crate::support::fixture;
use crate::support::pipeline_cases::{Case, UNNUMBERED, broken_rule, cases};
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
    for modules in pairs.chain([vec![fixture("compiler-habits/slang-mesh-per-primitive.slang")]]) {
        let stages = Vec::from_iter(modules.iter().flat_map(Module::entry_points));
        let ours = mismatch(stages[0], stages[1]);
        assert_eq!(layer_finds_a_mismatch(&gpu, &stages), ours.is_some(), "{stages:?}: {ours:?}");
    }
}

/// The rules that the layer does not check. A pipeline that breaks one is not created, as it would
/// reach the driver.
const UNCHECKED: [u32; 4] = [UNNUMBERED, 713, 740, 6264];

/// The layer's check of 00739 also takes triangles with adjacency, which tessellation never emits.
fn is_checked(case: &Case) -> bool {
    let has_adjacency = case.stages.iter().any(|stage| stage.ends_with(":takes_adjacency"));
    !has_adjacency && case.rule.is_none_or(|rule| !UNCHECKED.contains(&rule))
}

/// The layer still reports this withdrawn rule, for a payload that is only declared too. 12380 has
/// taken its place.
const WITHDRAWN: u32 = 10883;

#[test]
#[ignore = "needs a Vulkan driver and the validation layer: run .ci/vulkan"]
fn the_layer_agrees_on_whole_pipelines() {
    let gpu = Gpu::new();
    let mut disagreements = 0;
    for case in cases().iter().filter(|case| is_checked(case)) {
        let modules = case.modules();
        let stages = case.entry_points(&modules);
        let layout = PipelineLayout::builder(stages.iter().copied()).build().unwrap();
        _ = gpu.pipeline(&stages, &layout);
        let messages = gpu.take_messages();
        let numbers = messages.iter().filter(|it| it.id.starts_with("VUID"));
        let mut rules =
            Vec::from_iter(numbers.map(|it| it.id[it.id.len() - 5..].parse().unwrap_or(u32::MAX)));
        rules.dedup();
        let ours = broken_rule(&stages);
        if rules == [WITHDRAWN] {
            let is_excused = case.stages.iter().any(|it| it == "rules/payload-never-read.mesh");
            rules = if is_excused { vec![] } else { vec![12380] };
        }
        if rules != ours.as_slice() {
            println!("{:?}: {ours:?}, but {messages:?}", case.stages);
            disagreements += 1;
        }
    }
    assert_eq!(disagreements, 0);
}
