//! Fields by path, and host structs.

use spirv_lens::{ErrorKind, Module, host_layout};

use crate::support::{assert_error, fixture};

fn block<'m>(module: &'m Module<'_>, name: &str) -> spirv_lens::Block<'m> {
    module.binding(name).unwrap().block().unwrap()
}

#[test]
fn one_path_serves_all_three_compilers() {
    let (glsl, others) = (fixture("forward.frag"), fixture("facts/hlsl-facts.spvasm"));
    let slang = fixture("facts/slang-scene.slang");
    for block in [block(&glsl, "lighting"), block(&others, "dxc"), block(&slang, "scene")] {
        assert_eq!(block.field("lights[2].color").unwrap().offset(), Some(96));
        assert_eq!(block.field("lights").unwrap().array_stride(), Some(32));
    }
    let turn = block(&slang, "scene").field("turn").unwrap();
    assert_eq!(
        (turn.bytes().unwrap(), turn.matrix_stride(), turn.name()),
        (112..176, Some(16), Some("turn"))
    );
    for path in ["[3].color", "list[3].color"] {
        assert_eq!(block(&others, "list").field(path).unwrap().offset(), Some(112));
    }
    assert_eq!(block(&others, "dxc").field("scene.ambient").unwrap().offset(), Some(0));
}

#[test]
fn matrices_are_indexed_by_column_in_either_order() {
    let module = fixture("cases/row-major-non-square-matrix.vert");
    let bytes = |path| block(&module, "frames").field(path).unwrap().bytes().unwrap();
    assert_eq!([bytes("by_column[3]"), bytes("by_column[3][1]")], [48..60, 52..56]);
    assert_eq!(bytes("by_row[3][1]"), 92..96);
    let scattered = block(&module, "frames").field("by_row[3]").unwrap();
    assert_error(scattered.bytes(), ErrorKind::InvalidArgument, &["scattered", "`write`"]);
}

#[test]
fn padding_runs_to_whatever_comes_next() {
    let padded =
        |block: spirv_lens::Block<'_>, path| block.field(path).unwrap().padded_size().unwrap();
    let module = fixture("cases/member-offsets-out-of-order.comp");
    assert_eq!(
        ["high", "low", "middle"].map(|path| padded(block(&module, "shuffled"), path)),
        [16, 16, 16]
    );
    let module = fixture("cases/scalar-layout-small-types.comp");
    let shelf = block(&module, "shelf");
    assert_eq!(
        ["tag", "items[1]", "items[1].tone", "items[1].kind"].map(|path| padded(shelf, path)),
        [8, 32, 6, 6]
    );
    let kind = shelf.field("items[1].kind").unwrap();
    assert_eq!(
        (kind.offset(), kind.member().unwrap().offset(), shelf.field("items[0]").unwrap().size()),
        (Some(66), Some(26), Some(27))
    );
}

#[test]
fn a_storage_buffer_is_sized_for_its_elements() {
    let module = fixture("cases/storage-buffer-fixed-size.comp");
    assert_eq!([0, 10].map(|count| block(&module, "cloud").size_with(count).unwrap()), [16, 176]);
    assert_error(block(&module, "cloud").size_with(u64::MAX), ErrorKind::Overflow, &["Cloud"]);
    assert_error(
        block(&module, "bounds").size_with(1),
        ErrorKind::InvalidArgument,
        &["no runtime array"],
    );
}

#[test]
fn a_wrong_path_or_name_says_what_exists() {
    let module = fixture("forward.frag");
    let lighting = block(&module, "Lighting");
    assert_error(
        lighting.field("lights[1].colour"),
        ErrorKind::NotFound,
        &["`colour`", "`Light`", "`color`, `intensity`"],
    );
    assert_error(
        lighting.field("lights.color"),
        ErrorKind::NotFound,
        &["`lights.color`", "needs an index"],
    );
    assert_error(lighting.field("lights[4]"), ErrorKind::NotFound, &["Light[4]", "no element 4"]);
    for path in ["", "lights[", "lights[-1]", "lights..color", "lights.[1]", "lights[1]x"] {
        assert_error(lighting.field(path), ErrorKind::InvalidArgument, &["is not a valid path"]);
    }
    assert_error(
        module.binding("albedo").unwrap().block(),
        ErrorKind::InvalidArgument,
        &["`albedo`", "not a block"],
    );
    assert_error(module.binding("light"), ErrorKind::NotFound, &["`lighting`"]);
    assert_error(module.entry_point("mian"), ErrorKind::NotFound, &["`main`"]);
    assert_error(
        fixture("cases/aliased-bindings.frag").binding((0, 1)),
        ErrorKind::Ambiguous,
        &["`narrow`", "`broad`"],
    );
}

#[test]
fn a_host_struct_is_checked_field_by_field() {
    #[repr(C)]
    struct Particle {
        position: [f32; 3],
        mass: f32,
        velocity: [f32; 4],
    }
    #[repr(C)]
    struct Unpadded {
        position: [f32; 3],
        mass: f32,
        velocity: [f32; 3],
    }
    #[repr(C)]
    struct Wrong {
        position: [f32; 4],
        mass: f64,
        speed: f32,
    }
    let module = fixture("particles.comp");
    let particles = block(&module, "swarm").field("particles").unwrap();
    particles.check_host(&host_layout!(Particle { position, mass, velocity })).unwrap();
    let kind = ErrorKind::HostMismatch;
    assert_error(
        particles.check_host(&host_layout!(Unpadded { position, mass, velocity })),
        kind,
        &["28 bytes", "stride is 32"],
    );
    let faults = [
        "`position` has 16 bytes on the host and 12",
        "`mass` is at offset 16 on the host and 12",
        "`mass` has 8 bytes",
        "`velocity` is missing on the host",
        "`speed` is not in the shader",
    ];
    assert_error(
        particles.check_host(&host_layout!(Wrong { position, mass, speed })),
        kind,
        &faults,
    );
}

#[test]
fn a_host_struct_sees_through_wrappers_and_push_offsets() {
    #[repr(C)]
    struct Scene {
        ambient: [f32; 4],
        lights: [[f32; 8]; 3],
    }
    #[repr(C)]
    struct Material {
        tint: [f32; 4],
        decal: u32,
        _padding: u32,
    }
    block(&fixture("facts/hlsl-facts.spvasm"), "dxc")
        .check_host(&host_layout!(Scene { ambient, lights }))
        .unwrap();
    let module = fixture("forward.frag");
    module
        .push_constants()
        .next()
        .unwrap()
        .block()
        .check_host(&host_layout!(Material { tint, decal, _padding }))
        .unwrap();
    assert_error(
        block(&module, "lighting").check_host(&host_layout!(Scene { ambient, lights })),
        ErrorKind::HostMismatch,
        &["96 bytes on the host and 128"],
    );
}

#[test]
fn an_element_that_specialization_pushed_onto_a_later_member_has_no_bytes() {
    use spirv_lens::spirv::{Decoration, Op, StorageClass};
    let mut it = crate::support::assembler::Assembler::new();
    let length = it.global(Op::SpecConstant, it.uint, &[2]);
    let array = it.ty(Op::TypeArray, &[it.float, length]);
    it.decorate(length, Decoration::SpecId, &[0]);
    it.decorate(array, Decoration::ArrayStride, &[4]);
    let crowded = it.structure(&[(array, 0), (it.float, 8)]);
    it.bound(StorageClass::StorageBuffer, crowded, 0, 0);
    let module = Module::from_vec(it.compute(|_| {}))
        .unwrap()
        .specialize(&spirv_lens::Specialization::new().set(0, 4))
        .unwrap();
    let array = module.binding((0, 0)).unwrap().block().unwrap().fields().next().unwrap();
    assert_eq!(array.element(1).unwrap().bytes().unwrap(), 4..8);
    assert_error(
        array.element(2).unwrap().bytes(),
        ErrorKind::Conflict,
        &["on top of a later member"],
    );
}
