//! What has changed at the two ends of a graphics pipeline.

use std::collections::BTreeMap;

use super::report::Report;
use super::{ChangeKind, Invalidated};
use crate::error::quoted;
use crate::pipeline::ShaderInput;
use crate::program::{Program, ShaderOutput};

pub(super) fn compare(old: &Program, new: &Program, report: &mut Report) {
    if old.vertex_inputs() != new.vertex_inputs() {
        let [before, after] = [old, new].map(|it| it.vertex_inputs().iter().map(input).collect());
        let text =
            format!("the vertex stage has other inputs{}", first_difference(&before, &after));
        report.general(ChangeKind::VertexInputs, Invalidated::VERTEX_INPUT, text);
    }
    let Some((before, after)) = old.color_outputs().zip(new.color_outputs()) else {
        let text = "the color outputs of one program are unknown".to_owned();
        return report.general(ChangeKind::Unknown, Invalidated::ATTACHMENTS, text);
    };
    if before != after {
        let [before, after] = [before, after].map(|all| all.iter().map(output).collect());
        let text =
            format!("the fragment stage has other outputs{}", first_difference(&before, &after));
        report.general(ChangeKind::ColorOutputs, Invalidated::ATTACHMENTS, text);
    }
}

/// What is at each location and index, in words.
type Locations = BTreeMap<(u32, u32), String>;

fn input(input: &ShaderInput) -> ((u32, u32), String) {
    let mut text = format!("{} of {}", name_in_words(input.name()), input.format());
    if let Some(semantic) = input.semantic() {
        text += &format!(" with the semantic {}", quoted(semantic));
    }
    if input.continues {
        text += ", continued";
    }
    ((input.location(), 0), text)
}

fn output(output: &ShaderOutput) -> ((u32, u32), String) {
    let name = name_in_words(output.name());
    let text = format!("{name} of {} x `{}`", output.components(), output.scalar_type());
    ((output.location(), output.index()), text)
}

fn name_in_words(name: Option<&str>) -> String {
    name.map_or("a value".to_owned(), quoted)
}

/// The end of a sentence. It is empty only if two very long names differ beyond what is shown of them.
fn first_difference(old: &Locations, new: &Locations) -> String {
    let differing = old.keys().chain(new.keys()).filter(|at| old.get(at) != new.get(at));
    let Some(at @ &(location, index)) = differing.min() else { return String::new() };
    let [from, to] = [old, new].map(|all| all.get(at).map_or("nothing", String::as_str));
    let index = if index == 0 { String::new() } else { format!(", index {index}") };
    format!(": location {location}{index} had {from} and has {to}")
}
