//! Vulkan's rules for the stages of one pipeline, and how a finding is allowed.

use spirv_lens::error::{Detail, FindingKind};
use spirv_lens::spirv::{Dim, ExecutionModel, Op, StorageClass};
use spirv_lens::{ErrorKind, Module, PipelineLayout, Specialization};

use crate::support::assembler::Assembler;
use crate::support::pipeline_cases::{broken_rule, cases};
use crate::support::program::link;
use crate::support::{assert_error, fixture};

const MISMATCH: ErrorKind = ErrorKind::InterfaceMismatch;

#[test]
fn each_pipeline_breaks_the_rule_that_its_sources_name() {
    for case in cases() {
        let modules = case.modules();
        assert_eq!(broken_rule(&case.entry_points(&modules)), case.rule, "{:?}", case.stages);
    }
}

#[test]
fn a_finding_is_allowed_by_its_own_kind_and_by_no_other() {
    for case in cases().iter().filter(|case| case.rule.is_some()) {
        let modules = case.modules();
        let builder = PipelineLayout::builder(case.entry_points(&modules));
        let own = builder.link().unwrap_err().details()[0].finding_kind().unwrap();
        for &kind in FindingKind::ALL {
            assert_eq!(
                builder.clone().allow(kind).link().is_ok(),
                kind == own,
                "{:?}",
                case.stages
            );
        }
    }
}

#[test]
fn allowing_one_kind_leaves_the_other_findings() {
    let modules =
        ["vert", "frag"].map(|it| fixture(&format!("stage-pairs/unfed-input-for-ci.{it}")));
    let builder = PipelineLayout::builder(modules.iter().flat_map(Module::entry_points))
        .allow(FindingKind::Location);
    let error = assert_error(builder.link(), MISMATCH, &["`fade`"]);
    assert!(error.details().iter().all(|it| it.finding_kind() == Some(FindingKind::Contents)));
    builder.allow(FindingKind::Contents).link().unwrap();
}

#[test]
fn an_allowed_finding_hides_no_requirement() {
    // Location 0 of the fragment stage is narrower than its output, and location 1 has none.
    let modules = ["linking/wide-output.vert", "stage-pairs/unfed-input-for-ci.frag"].map(fixture);
    let builder = PipelineLayout::builder(modules.iter().flat_map(Module::entry_points));
    let program = builder.allow(FindingKind::Location).link().unwrap();
    assert!(program.requirements().needs().any(|it| it.to_string().contains("maintenance4")));
}

#[test]
fn a_payload_behind_a_switch_links_when_it_is_allowed() {
    let (mesh, fragment) =
        (fixture("rules/payload-behind-switch.mesh"), fixture("rules/link-bare.frag"));
    let with_task = mesh.specialize(&Specialization::new().set("hasTask", true)).unwrap();
    assert_error(link(&[with_task, fragment.clone()]), MISMATCH, &["`lift`", "missing"]);
    let builder = PipelineLayout::builder(mesh.entry_points().chain(fragment.entry_points()));
    builder.allow(FindingKind::Payload).link().unwrap();
}

#[test]
fn two_stages_alone_are_refused_only_for_what_no_third_can_mend() {
    let module = fixture("linking/execution-modes.spvasm");
    let feeds = |first, next| {
        module.entry_point(first).unwrap().check_feeds(module.entry_point(next).unwrap())
    };
    // The control stage may say `PointMode`, or name the domain.
    feeds("triangles", "takes_points").unwrap();
    feeds("no_domain", "takes_triangles").unwrap();
    assert_error(
        feeds("triangles", "takes_adjacency"),
        MISMATCH,
        &["emits triangles", "takes triangles with adjacency"],
    );
    let without_domain = ["control", "no_domain"].map(|name| module.entry_point(name).unwrap());
    assert_error(PipelineLayout::builder(without_domain).link(), MISMATCH, &["neither", "domain"]);
    assert_error(feeds("control", "other_order"), MISMATCH, &["VertexOrderCw", "VertexOrderCcw"]);
}

#[test]
fn one_descriptor_is_one_kind_of_image() {
    let pair = |name| {
        ["vert", "frag"].map(|it| fixture(&format!("stage-pairs/flat-and-cube-{name}.{it}")))
    };
    link(&pair("in-one-array")).unwrap();
    let modules = pair("at-one-binding");
    let error =
        assert_error(link(&modules), MISMATCH, &["`heights`", "sampler2D", "`sky`", "samplerCube"]);
    assert!(matches!(
        error.details(),
        [Detail::ImageMismatch { set: 0, binding: 1, element: 0, .. }]
    ));

    let builder = PipelineLayout::builder(modules.iter().flat_map(Module::entry_points));
    builder.clone().allow_aliasing("sky").link().unwrap();
    builder.clone().allow_aliasing((0, 1)).link().unwrap();
    builder.allow(FindingKind::Image).link().unwrap();
}

#[derive(Clone, Copy)]
struct Fetched {
    dim: Dim,
    is_arrayed: bool,
    is_multisampled: bool,
    is_integer: bool,
    index: Index,
}

#[derive(Clone, Copy)]
enum Index {
    NoArray,
    Constant(u32),
    Dynamic,
    /// The image is named, and nothing is read from it.
    Unread,
}

const FLAT: Fetched = Fetched {
    dim: Dim::Dim2D,
    is_arrayed: false,
    is_multisampled: false,
    is_integer: false,
    index: Index::NoArray,
};
const VOLUME: Fetched = Fetched { dim: Dim::Dim3D, ..FLAT };

/// A stage that fetches from some images, all at binding 0.
fn fetching(model: ExecutionModel, images: &[Fetched]) -> Module<'static> {
    const CLASS: StorageClass = StorageClass::UniformConstant;
    let mut it = Assembler::new();
    let main = it.function(|it| {
        for image in images {
            let texel = if image.is_integer { it.uint } else { it.float };
            let (layers, samples) = (image.is_arrayed.into(), image.is_multisampled.into());
            let ty = it.ty(Op::TypeImage, &[texel, image.dim as u32, 0, layers, samples, 1, 0]);
            let index = match image.index {
                Index::NoArray | Index::Unread => None,
                Index::Constant(index) => Some(it.constant(index)),
                Index::Dynamic => Some(it.value(Op::Undef, it.uint, &[])),
            };
            let declared = if index.is_some() { it.array(ty, 4, None) } else { ty };
            let mut pointer = it.bound(CLASS, declared, 0, 0);
            if let Some(index) = index {
                let element = it.pointer(CLASS, ty);
                pointer = it.value(Op::AccessChain, element, &[pointer, index]);
            }
            let handle = it.value(Op::Load, ty, &[pointer]);
            if !matches!(image.index, Index::Unread) {
                let at = it.constant(0);
                it.value(Op::ImageFetch, texel, &[handle, at]);
            }
        }
    });
    it.entry(model, "main", main, &[]);
    Module::from_vec(it.words()).unwrap()
}

#[test]
fn images_clash_only_where_both_stages_surely_read_one_descriptor() {
    use ExecutionModel::{ClosestHitKHR, Fragment, GLCompute, Vertex};
    let links = |vertex: &[_], fragment: &[_]| match link(&[
        fetching(Vertex, vertex),
        fetching(Fragment, fragment),
    ]) {
        Ok(_) => true,
        Err(error) if matches!(error.details(), [Detail::ImageMismatch { .. }]) => false,
        Err(error) => panic!("{error}"),
    };
    let at = |index, image| Fetched { index, ..image };
    assert!(links(&[FLAT], &[FLAT]));
    assert!(!links(&[FLAT], &[VOLUME]));
    assert!(!links(&[FLAT], &[Fetched { is_integer: true, ..FLAT }]));
    assert!(!links(&[FLAT], &[Fetched { is_arrayed: true, ..FLAT }]));
    assert!(!links(&[FLAT], &[Fetched { is_multisampled: true, ..FLAT }]));
    assert!(links(&[FLAT], &[at(Index::Unread, VOLUME)]));

    assert!(!links(&[at(Index::Constant(2), FLAT)], &[at(Index::Constant(2), VOLUME)]));
    assert!(!links(&[FLAT], &[at(Index::Constant(0), VOLUME)]));
    assert!(links(&[FLAT], &[at(Index::Constant(1), VOLUME)]));
    assert!(links(&[at(Index::Dynamic, FLAT)], &[at(Index::Dynamic, VOLUME)]));

    // One stage's aliases are deliberate, but one of them must suit the other stage.
    assert!(links(&[FLAT], &[VOLUME, FLAT]));
    assert!(!links(&[Fetched { is_integer: true, ..FLAT }], &[VOLUME, FLAT]));

    // Two kernels never run in one dispatch, and two hit stages do run in one trace.
    link(&[fetching(GLCompute, &[FLAT]), fetching(GLCompute, &[VOLUME])]).unwrap();
    assert_error(
        link(&[fetching(ClosestHitKHR, &[FLAT]), fetching(ClosestHitKHR, &[VOLUME])]),
        MISMATCH,
        &["image3D"],
    );
}

#[test]
fn mutable_descriptors_are_not_advised_for_one_descriptor_of_several_types() {
    let error = assert_error(
        link(&[fixture("linking/unshifted-registers.frag")]),
        ErrorKind::Conflict,
        &["different bindings", "shift"],
    );
    assert!(matches!(error.detail(), Some(Detail::TypeConflict { mutable_would_help: false, .. })));
    assert!(!error.to_string().contains("mutable"), "{error}");
}
