//! The reports on entry points together: their layout, their program, their needs, and their SDL slots.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use spirv_lens::error::{Detail, FindingKind, StageVariable};
use spirv_lens::pipeline::Slot;
use spirv_lens::program::{Parameter, Resource, Warning};
use spirv_lens::requirements::{ConditionKind, Need, Requirements};
use spirv_lens::sdl::SdlShader;
use spirv_lens::{EntryPoint, PipelineLayout, Stage};

use super::{FORMAT, Json, descriptor_name, flag_names, or_null, rows, stage_names};
use crate::link::{self, place_name, type_name};
use crate::requires;
use crate::sdl::create_info;

pub fn layout(layout: &PipelineLayout) -> Json<'_> {
    object! {
        "format": FORMAT,
        "sets": rows(layout.sets().iter().enumerate().map(|(number, set)| object! {
            "set": number,
            "bindings": rows(set.bindings().iter().map(slot)),
        })),
        "push_constant_ranges": rows(layout.push_ranges().iter().map(|range| object! {
            "stages": stage_names(range.stages()),
            "offset": range.offset(),
            "size": range.size(),
        })),
    }
}

fn slot(slot: &Slot) -> Json<'_> {
    let row = object! {
        "binding": slot.binding(),
        "descriptor_type": descriptor_name(slot.descriptor_type()),
        "descriptor_type_raw": slot.descriptor_type().as_raw(),
        "count": slot.count(),
        "stages": stage_names(slot.stages()),
    };
    let types = Vec::from_iter(slot.mutable_types().map(descriptor_name));
    if types.is_empty() { row } else { row.and(object! { "mutable_types": types }) }
}

pub fn link(report: &link::Report) -> Json<'_> {
    let pointers = report.pointers.as_ref().map(|all| {
        rows(all.iter().map(|pointer| {
            object! {
                "path": pointer.path(),
                "stride": pointer.stride(),
                "alignment": pointer.alignment(),
                "stages": stage_names(pointer.stages()),
                "access": flag_names(pointer.access()),
            }
        }))
    });
    object! {
        "format": FORMAT,
        "findings": rows(report.findings.iter().map(finding)),
        "warnings": rows(report.program.warnings().map(warning)),
        "layout": layout(report.program.layout()),
        "resources": rows(report.resources.iter().map(|resource| object! {
            "path": resource.path(),
            "set": resource.set(),
            "binding": resource.binding(),
            "element": resource.element(),
            "count": resource.count(),
            "descriptor_type": descriptor_name(resource.descriptor_type()),
            "stages": stage_names(resource.stages()),
            "access": flag_names(resource.access()),
        })),
        "pointers": or_null(pointers),
        "parameters": or_null(report.program.parameters().ok().map(|all| rows(all.map(parameter)))),
    }
}

fn parameter<'r>(parameter: Parameter) -> Json<'r> {
    let field = parameter.as_field();
    let buffer = parameter.resource();
    object! {
        "path": parameter.path(),
        "place": place_name(&parameter),
        "set": buffer.as_ref().map(Resource::set),
        "binding": buffer.as_ref().map(Resource::binding),
        "element": buffer.as_ref().map(Resource::element),
        "offset": field.offset(),
        "size": field.size(),
        "type_name": type_name(field),
    }
}

/// What a finding or a warning is about. Each kind fills the parts that it has.
#[derive(Default)]
struct About<'r> {
    stages: Vec<Stage>,
    names: Vec<Option<&'r str>>,
    location: Option<u32>,
    binding: Option<(u32, u32)>,
    offset: Option<u64>,
}

impl<'r> About<'r> {
    fn of(variables: impl IntoIterator<Item = &'r StageVariable>) -> Self {
        let (stages, names) = variables.into_iter().map(|it| (it.stage(), it.name())).unzip();
        Self { stages, names, ..Self::default() }
    }

    fn between(stages: &[Stage], names: &[Option<&'r str>]) -> Self {
        Self { stages: stages.to_vec(), names: names.to_vec(), ..Self::default() }
    }

    fn varying(stages: &[Stage], names: [Option<&'r str>; 2], location: u32) -> Self {
        Self { location: Some(location), ..Self::between(stages, &names) }
    }

    fn row(self, kind: Option<&str>, text: String) -> Json<'r> {
        let (set, binding) = self.binding.unzip();
        object! {
            "kind": kind,
            "text": text,
            "stages": rows(self.stages.into_iter().map(Stage::name)),
            "names": self.names,
            "location": self.location,
            "set": set,
            "binding": binding,
            "offset": self.offset,
        }
    }
}

fn finding(finding: &Detail) -> Json<'_> {
    let subject = match finding {
        Detail::LocationMismatch { location, input, output, .. } => {
            About { location: Some(*location), ..About::of(output.iter().chain([input])) }
        }
        Detail::BuiltInMismatch { input, output, .. }
        | Detail::PayloadMismatch { input, output, .. } => About::of(output.iter().chain([input])),
        Detail::ModeMismatch { stages, .. } => About::between(stages, &[]),
        Detail::InvalidStage { stage, .. } => About::between(&[*stage], &[]),
        Detail::ImageMismatch { set, binding, variables, .. } => {
            About { binding: Some((*set, *binding)), ..About::of(variables) }
        }
        Detail::OffsetMismatch { binding, offsets: [offset, _], variables, .. }
        | Detail::BytesMismatch { binding, offset, variables, .. } => {
            About { binding: *binding, offset: Some(*offset), ..About::of(variables) }
        }
        Detail::Overrun { binding, offset, variable, .. } => {
            About { binding: *binding, offset: Some(*offset), ..About::of([variable]) }
        }
        _ => About::default(),
    };
    subject.row(finding.finding_kind().map(FindingKind::name), finding.to_string())
}

fn warning(warning: &Warning) -> Json<'_> {
    let (kind, subject) = match warning {
        Warning::CrossedVarying { stages, name, locations: [_, read], received, .. } => (
            "crossed-varying",
            About::varying(stages, [Some(received.as_str()), Some(name)], *read),
        ),
        Warning::VaryingType { stages, name, location, .. } => {
            ("varying-type", About::varying(stages, [None, name.as_deref()], *location))
        }
        Warning::UnwrittenVarying { stages, name, location, .. } => {
            ("unwritten-varying", About::varying(stages, [None, name.as_deref()], *location))
        }
        Warning::UnsentPayload { stage, name, .. } => {
            ("unsent-payload", About::between(&[*stage], &[name.as_deref()]))
        }
        Warning::MixedSampler { set, binding, stages, .. } => {
            let binding = Some((*set, *binding));
            ("mixed-sampler", About { binding, ..About::between(stages, &[]) })
        }
        Warning::OverruledSpacing { .. } => {
            let stages = [Stage::TessellationControl, Stage::TessellationEvaluation];
            ("overruled-spacing", About::between(&stages, &[]))
        }
        Warning::SharedBufferBytes {
            set, binding, stages, names: [one, other], offset, ..
        } => {
            let both = About::between(stages, &[Some(one), Some(other)]);
            let binding = Some((*set, *binding));
            ("shared-buffer-bytes", About { binding, offset: Some(*offset), ..both })
        }
        Warning::SharedPushBytes { stages, names: [one, other], offset, .. } => {
            let both = About::between(stages, &[Some(one), Some(other)]);
            ("shared-push-bytes", About { offset: Some(*offset), ..both })
        }
        _ => return About::default().row(None, warning.to_string()),
    };
    subject.row(Some(kind), warning.to_string())
}

pub fn requirements(report: &requires::Report) -> Json<'_> {
    let mut features = BTreeMap::<_, Vec<_>>::new();
    for (structure, name) in report.enabled.features() {
        features.entry(structure).or_default().push(name);
    }
    let unknown = report.needs.needs().filter(|need| need.alternatives().is_empty());
    object! {
        "format": FORMAT,
        "vulkan": report.enabled.version().to_string(),
        "enable": object! {
            "extensions": rows(report.enabled.extensions()),
            "features": json!(features),
            "instance_extensions": rows(report.enabled.instance_extensions()),
        },
        "limits": limits(&report.needs),
        "unknown": rows(unknown.map(Need::reason)),
        "layout_error": report.layout_error.as_deref(),
        "needs": rows(report.needs.needs().map(move |it| need(report, it))),
        "profiles": rows(report.verdicts.iter().map(move |verdict| object! {
            "name": verdict.profile.name(),
            "file": verdict.file.as_str(),
            "vulkan": verdict.profile.version().to_string(),
            "unmet": rows(verdict.unmet.iter().map(move |it| need(report, it.need()).and(object! {
                "device_values": it.device_values(),
                "text": it.to_string(),
            }))),
        })),
    }
}

/// Takes each need's first alternative, since a second limit would only do in place of the first.
/// An NV limit and its successor may share a name, and then the larger value stands for both.
fn limits(needs: &Requirements) -> Value {
    let mut limits = json!({});
    let firsts = needs.needs().filter_map(|need| need.alternatives().first());
    for limit in firsts.filter(|it| it.kind() == ConditionKind::Limit) {
        let mut value = &mut limits[limit.name()];
        if let Some(axis) = limit.element() {
            if value.is_null() {
                *value = json!([0, 0, 0]);
            }
            value = &mut value[axis];
        }
        *value = value.as_i64().max(Some(limit.value())).into();
    }
    limits
}

fn need<'r>(report: &'r requires::Report, need: &'r Need) -> Json<'r> {
    object! {
        "alternatives": rows(need.alternatives().iter().map(|condition| object! {
            "kind": format!("{:?}", condition.kind()).to_lowercase(),
            "name": condition.name(),
            "struct": condition.structure(),
            "element": condition.element(),
            "value": condition.value(),
            "text": condition.to_string(),
        })),
        "reason": need.reason(),
        "rule": need.rule().map(|rule| format!("{rule:05}")),
        "advice": need.advice(),
        "file": report.file_of(need),
    }
}

pub fn sdl<'r>(
    file: &str,
    entry: EntryPoint<'_>,
    result: &'r spirv_lens::Result<SdlShader<'_>>,
) -> Json<'r> {
    let shader = result.as_ref().ok();
    let slots = shader.map_or(&[][..], SdlShader::slots);
    let needs = shader.map(SdlShader::extra_requirements).unwrap_or_default();
    let details = result.as_ref().err().map_or(&[][..], |error| error.details());
    object! {
        "format": FORMAT,
        "file": file,
        "entry_point": entry.name(),
        "stage": entry.stage().map(Stage::name),
        "create_info": shader.map(|shader| Value::from_iter(create_info(shader))),
        "slots": rows(slots.iter().map(|slot| object! {
            "name": slot.binding().lookup_name(),
            "set": slot.binding().set(),
            "binding": slot.binding().binding(),
            "kind": format!("{:?}", slot.kind()),
            "slot": slot.index(),
        })),
        "extra_needs": Vec::from_iter(needs.needs().map(Need::to_string)),
        "breaches": rows(details.iter().filter_map(breach)),
    }
}

fn breach(detail: &Detail) -> Option<Json<'_>> {
    let Detail::SdlBreach { fault, binding, .. } = detail else { return None };
    let (set, binding) = binding.unzip();
    let fault = format!("{fault:?}");
    Some(object! { "fault": fault, "set": set, "binding": binding, "text": detail.to_string() })
}
