//! The report of linking.

use serde::Serialize;
use spirv_lens::Stage;
use spirv_lens::error::{Detail, FindingKind, StageVariable};
use spirv_lens::program::{Parameter, Pointer, Resource, Warning};

use super::FORMAT;
use super::layout::LayoutReport;
use super::values::{Rows, descriptor_name, flag_names, rows, stage_names};
use crate::link::{Report, place_name, type_name};

#[derive(Serialize)]
pub struct LinkReport<'r> {
    format: u32,
    findings: Rows<'r, Remark<'r>>,
    warnings: Rows<'r, Remark<'r>>,
    layout: LayoutReport,
    resources: Rows<'r, ResourceRow<'r>>,
    pointers: Option<Rows<'r, PointerRow<'r>>>,
    parameters: Option<Rows<'r, ParameterRow>>,
}

impl<'r> LinkReport<'r> {
    pub fn new(report: &'r Report) -> Self {
        Self {
            format: FORMAT,
            findings: rows(report.findings.iter().map(Remark::of_finding)),
            warnings: rows(report.program.warnings().map(Remark::of_warning)),
            layout: LayoutReport::new(report.program.layout()),
            resources: rows(report.resources.iter().map(ResourceRow::new)),
            pointers: report.pointers.as_ref().map(|all| rows(all.iter().map(PointerRow::new))),
            parameters: report
                .program
                .parameters()
                .ok()
                .map(|all| rows(all.map(ParameterRow::new))),
        }
    }
}

/// A finding or a warning. Each kind fills the keys that it has.
#[derive(Default, Serialize)]
struct Remark<'r> {
    kind: Option<&'static str>,
    text: String,
    stages: Vec<&'static str>,
    names: Vec<Option<&'r str>>,
    location: Option<u32>,
    set: Option<u32>,
    binding: Option<u32>,
    offset: Option<u64>,
}

impl<'r> Remark<'r> {
    fn of_finding(finding: &'r Detail) -> Self {
        let mut remark = match finding {
            Detail::LocationMismatch { location, input, output, .. } => {
                Self { location: Some(*location), ..Self::about(output.iter().chain([input])) }
            }
            Detail::BuiltInMismatch { input, output, .. }
            | Detail::PayloadMismatch { input, output, .. } => {
                Self::about(output.iter().chain([input]))
            }
            Detail::ModeMismatch { stages, .. } => Self::between(stages, &[]),
            Detail::InvalidStage { stage, .. } => Self::between(&[*stage], &[]),
            Detail::ImageMismatch { set, binding, variables, .. } => {
                Self::about(variables).at(Some((*set, *binding)))
            }
            Detail::OffsetMismatch { binding, offsets: [offset, _], variables, .. }
            | Detail::BytesMismatch { binding, offset, variables, .. } => {
                Self { offset: Some(*offset), ..Self::about(variables).at(*binding) }
            }
            Detail::Overrun { binding, offset, variable, .. } => {
                Self { offset: Some(*offset), ..Self::about([variable]).at(*binding) }
            }
            _ => Self::default(),
        };
        remark.kind = finding.finding_kind().map(FindingKind::name);
        remark.text = finding.to_string();
        remark
    }

    fn of_warning(warning: &'r Warning) -> Self {
        let remark = match warning {
            Warning::CrossedVarying { stages, name, locations: [_, read], received, .. } => Self {
                kind: Some("crossed-varying"),
                location: Some(*read),
                ..Self::between(stages, &[Some(received), Some(name)])
            },
            Warning::VaryingType { stages, name, location, .. } => Self {
                kind: Some("varying-type"),
                location: Some(*location),
                ..Self::between(stages, &[None, name.as_deref()])
            },
            Warning::UnwrittenVarying { stages, name, location, .. } => Self {
                kind: Some("unwritten-varying"),
                location: Some(*location),
                ..Self::between(stages, &[None, name.as_deref()])
            },
            Warning::UnsentPayload { stage, name, .. } => Self {
                kind: Some("unsent-payload"),
                ..Self::between(&[*stage], &[name.as_deref()])
            },
            Warning::MixedSampler { set, binding, stages, .. } => Self {
                kind: Some("mixed-sampler"),
                ..Self::between(stages, &[]).at(Some((*set, *binding)))
            },
            Warning::OverruledSpacing { .. } => Self {
                kind: Some("overruled-spacing"),
                ..Self::between(&[Stage::TessellationControl, Stage::TessellationEvaluation], &[])
            },
            Warning::SharedBufferBytes {
                set,
                binding,
                stages,
                names: [one, other],
                offset,
                ..
            } => Self {
                kind: Some("shared-buffer-bytes"),
                set: Some(*set),
                binding: Some(*binding),
                offset: Some(*offset),
                ..Self::between(stages, &[Some(one), Some(other)])
            },
            Warning::SharedPushBytes { stages, names: [one, other], offset, .. } => Self {
                kind: Some("shared-push-bytes"),
                offset: Some(*offset),
                ..Self::between(stages, &[Some(one), Some(other)])
            },
            _ => Self::default(),
        };
        Self { text: warning.to_string(), ..remark }
    }

    fn about(variables: impl IntoIterator<Item = &'r StageVariable>) -> Self {
        let (stages, names) =
            variables.into_iter().map(|it| (it.stage().name(), it.name())).unzip();
        Self { stages, names, ..Self::default() }
    }

    fn between(stages: &[Stage], names: &[Option<&'r str>]) -> Self {
        let stages = stages.iter().map(|stage| stage.name()).collect();
        Self { stages, names: names.to_vec(), ..Self::default() }
    }

    /// With a set and binding, which push constants lack.
    fn at(self, number: Option<(u32, u32)>) -> Self {
        let (set, binding) = number.unzip();
        Self { set, binding, ..self }
    }
}

#[derive(Serialize)]
struct ResourceRow<'r> {
    path: &'r str,
    set: u32,
    binding: u32,
    element: u32,
    count: u32,
    descriptor_type: &'static str,
    stages: Vec<&'static str>,
    access: Vec<String>,
}

impl<'r> ResourceRow<'r> {
    fn new(resource: &'r Resource) -> Self {
        Self {
            path: resource.path(),
            set: resource.set(),
            binding: resource.binding(),
            element: resource.element(),
            count: resource.count(),
            descriptor_type: descriptor_name(resource.descriptor_type()),
            stages: stage_names(resource.stages()),
            access: flag_names(resource.access()),
        }
    }
}

#[derive(Serialize)]
struct PointerRow<'r> {
    path: &'r str,
    stride: Option<u32>,
    alignment: u32,
    stages: Vec<&'static str>,
    access: Vec<String>,
}

impl<'r> PointerRow<'r> {
    fn new(pointer: &'r Pointer) -> Self {
        Self {
            path: pointer.path(),
            stride: pointer.stride(),
            alignment: pointer.alignment(),
            stages: stage_names(pointer.stages()),
            access: flag_names(pointer.access()),
        }
    }
}

#[derive(Serialize)]
struct ParameterRow {
    path: String,
    place: &'static str,
    set: Option<u32>,
    binding: Option<u32>,
    element: Option<u32>,
    offset: Option<u64>,
    size: Option<u64>,
    type_name: String,
}

impl ParameterRow {
    fn new(parameter: Parameter) -> Self {
        let field = parameter.as_field();
        let buffer = parameter.resource();
        Self {
            path: parameter.path().to_owned(),
            place: place_name(&parameter),
            set: buffer.as_ref().map(Resource::set),
            binding: buffer.as_ref().map(Resource::binding),
            element: buffer.as_ref().map(Resource::element),
            offset: field.offset(),
            size: field.size(),
            type_name: type_name(field),
        }
    }
}
