//! Vertex buffers of any arrangement.

use spirv_lens::error::Detail;
use spirv_lens::pipeline::{VertexElement, VertexLayout, VertexStream};
use spirv_lens::vulkan::Format::{self, *};
use spirv_lens::{ErrorKind, Result};

use crate::support::{assert_error, fixture};

fn layout(shader: &str, streams: &[VertexStream]) -> Result<VertexLayout> {
    let inputs = fixture(shader).entry_point("main").unwrap().shader_inputs().unwrap();
    VertexLayout::new(&inputs, streams)
}

fn stored(name: &str, format: Format) -> VertexElement {
    VertexElement::named(name).format(format)
}

fn at(location: u32) -> VertexElement {
    VertexElement::at_location(location)
}

fn attributes(layout: &VertexLayout) -> Vec<(u32, u32, Format, u32)> {
    let all = layout.attributes().iter();
    all.map(|it| (it.location(), it.binding(), it.format(), it.offset())).collect()
}

fn buffers(layout: &VertexLayout) -> Vec<(u32, bool)> {
    layout.buffers().iter().map(|it| (it.stride(), it.is_per_instance())).collect()
}

#[test]
fn streams_pack_their_elements_unless_told_otherwise() {
    let mesh = [
        stored("coords", R8G8Unorm),
        "position".into(),
        stored("tangent", R16G16B16A16Snorm).optional(),
    ];
    let normals =
        VertexStream::per_instance([stored("normal", R8G8B8A8Snorm).offset(8)]).stride(64);
    let layout = layout("forward.vert", &[VertexStream::per_vertex(mesh), normals]).unwrap();
    let expected = [(0, 0, R32G32B32Sfloat, 4), (1, 1, R8G8B8A8Snorm, 8), (2, 0, R8G8Unorm, 0)];
    assert_eq!(attributes(&layout), expected);
    assert_eq!(buffers(&layout), [(24, false), (64, true)]);
}

const WIDE: &str = "reflection/wide-and-narrow-vertex-inputs.vert";

#[test]
fn a_name_feeds_every_column_of_a_matrix() {
    let inputs = fixture(WIDE).entry_point("main").unwrap().shader_inputs().unwrap();
    let matrix = stored(inputs[3].name().unwrap(), R16G16B16A16Sfloat).offset(16);
    let optional = [VertexStream::per_instance([matrix.clone().optional()])];
    assert_error(layout(WIDE, &optional), ErrorKind::InvalidArgument, &["optional matrix"]);
    let streams =
        [VertexStream::per_vertex([0, 2, 3].map(at)), VertexStream::per_instance([matrix])];
    let layout = layout(WIDE, &streams).unwrap();
    let columns = [0, 1, 2, 3].map(|column| (4 + column, 1, R16G16B16A16Sfloat, 16 + 8 * column));
    assert_eq!(attributes(&layout)[3..], columns);
    assert_eq!(buffers(&layout), [(40, false), (48, true)]);
}

#[test]
fn a_semantic_names_an_input_too() {
    let module = fixture("reflection/hlsl-semantics.vert");
    let main = module.entry_point("main").unwrap();
    let semantics =
        main.inputs().filter(|it| it.built_in().is_none()).map(|it| it.semantic().unwrap());
    let stream =
        VertexStream::per_vertex(semantics.map(|it| VertexElement::named(it.to_lowercase())));
    let layout = VertexLayout::new(&main.shader_inputs().unwrap(), &[stream]).unwrap();
    assert_eq!(layout.buffers()[0].stride(), main.vertex_input().unwrap().stride());
}

#[test]
fn streams_that_vulkan_would_refuse_are_errors() {
    use ErrorKind::*;
    let with =
        |last: VertexElement| VertexStream::per_vertex(["position".into(), "normal".into(), last]);
    for (stream, kind, cause) in [
        (with(stored("coords", R16G16Uint)), InterfaceMismatch, "08733"),
        (with(stored("coords", R64G64Sfloat)), InterfaceMismatch, "08929"),
        (with(at(2).offset(26)), InvalidArgument, "multiple of 4"),
        (with(at(2).offset(u32::MAX - 3)), InvalidArgument, "4 GiB"),
        (with(at(2)).stride(34), InvalidArgument, "multiple of 4"),
        (with(at(1)), Conflict, "`normal` at location 1 is fed twice"),
        (with(at(3)), NotFound, "location 3"),
        (with("uv".into()), NotFound, "`coords`"),
        (with(at(3).optional()), InvalidArgument, "needs a format"),
    ] {
        assert_error(layout("forward.vert", &[stream]), kind, &[cause]);
    }
    let unfed = layout("forward.vert", &[VertexStream::per_vertex(["normal"])]);
    assert!(matches!(
        assert_error(unfed, InterfaceMismatch, &["`position`", "`coords`", "07904"]).details(),
        [
            Detail::InvalidAttribute { location: 0, .. },
            Detail::InvalidAttribute { location: 2, .. }
        ]
    ));
    let narrow = VertexStream::per_vertex([at(0).format(R64G64Sfloat)]);
    assert_error(layout(WIDE, &[narrow]), InterfaceMismatch, &["09198"]);
}

#[test]
fn a_format_is_as_large_as_its_name_says() {
    for format in (9..=123).map(|raw| Format::from_raw(raw).unwrap()) {
        let channels = format.name().split('_').next().unwrap();
        let bits = channels.split(char::is_alphabetic).filter_map(|bits| bits.parse::<u32>().ok());
        assert_eq!(8 * format.size(), bits.sum::<u32>(), "{format}");
    }
}
