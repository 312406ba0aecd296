//! Fields by path, and host structs.

use spirv_lens::{ErrorKind, Module, host_type};

use crate::support::{assert_error, fixture};

fn block<'m>(module: &'m Module<'_>, name: &str) -> spirv_lens::Block<'m> {
    module.binding(name).unwrap().block().unwrap()
}

#[test]
fn one_path_serves_all_three_compilers() {
    let (glsl, others) = (fixture("forward.frag"), fixture("entry-points/hlsl-facts.spvasm"));
    let slang = fixture("entry-points/slang-scene.slang");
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
    let module = fixture("reflection/row-major-non-square-matrix.vert");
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
    let module = fixture("reflection/member-offsets-out-of-order.comp");
    assert_eq!(
        ["high", "low", "middle"].map(|path| padded(block(&module, "shuffled"), path)),
        [16, 16, 16]
    );
    let module = fixture("reflection/scalar-layout-small-types.comp");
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
    let module = fixture("reflection/storage-buffer-fixed-size.comp");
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
        fixture("reflection/aliased-bindings.frag").binding((0, 1)),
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
        velocity: [f32; 3],
        _padding: f32,
    }
    host_type!(Particle { position, mass, velocity, _padding });
    host_type!(Unpadded { position, mass, velocity });
    host_type!(Wrong { position, mass, speed });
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
    let particles = block(&module, "swarm").field("particles[0]").unwrap();
    particles.check_type::<Particle>().unwrap();
    let kind = ErrorKind::HostMismatch;
    assert_error(particles.check_type::<Unpadded>(), kind, &["28 bytes", "stride is 32"]);
    let faults = [
        "`position` has the length 4 on the host and 3",
        "`mass` is at offset 16 on the host and 12",
        "`mass` holds `f64`",
        "`velocity` is missing on the host",
        "`speed` is not in the shader",
    ];
    assert_error(particles.check_type::<Wrong>(), kind, &faults);
}

#[test]
fn a_host_struct_may_start_at_its_push_range() {
    #[repr(C)]
    struct Material {
        tint: [f32; 4],
        decal: u32,
        _padding: u32,
    }
    host_type!(Material { tint, decal, _padding });
    #[repr(C)]
    struct Swapped {
        decal: u32,
        tint: [f32; 4],
    }
    host_type!(Swapped { decal, tint });
    let module = fixture("forward.frag");
    module.push_constants().next().unwrap().block().check_type::<Material>().unwrap();
    let push = module.push_constants().next().unwrap().block();
    assert_error(push.check_type::<Swapped>(), ErrorKind::HostMismatch, &["`tint` is at offset 4"]);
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
