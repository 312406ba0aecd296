//! The deep check of host types, hand-written and generated.

use spirv_lens::error::{Detail, HostFault};
use spirv_lens::reflect::{HostShape, HostType, ScalarType};
use spirv_lens::spirv::StorageClass;
use spirv_lens::{Block, ErrorKind, Module, Specialization, host_type};

use crate::structs::{self, glsl, names, packed, slang};
use crate::support::assembler::Assembler;
use crate::support::{assert_error, fixture};

macro_rules! host {
    ($($name:ident { $($field:ident: $ty:ty $(= $shape:expr)?),* })+) => {$(
        #[repr(C)]
        struct $name { $($field: $ty),* }
        host_type!($name { $($field $(= $shape)?),* });
    )+};
}

host! { Light { position: [f32; 3], radius: f32, color: [f32; 3], intensity: f32 } }

fn block<'m>(module: &'m Module<'_>, name: &str) -> Block<'m> {
    module.binding(name).unwrap().block().unwrap()
}

#[track_caller]
fn refuses<T: HostType>(block: Block<'_>, parts: &[&str]) {
    assert_error(block.check_type::<T>(), ErrorKind::HostMismatch, parts);
}

#[test]
fn a_hand_written_struct_is_checked_at_every_depth() {
    host! {
        Lighting { ambient: [f32; 4], lights: [Light; 4] }
        Retyped { position: [f32; 3], radius: u32, color: [f32; 3], intensity: f32 }
        Swapped { position: [f32; 3], intensity: f32, color: [f32; 3], radius: f32 }
        WithRetyped { ambient: [f32; 4], lights: [Retyped; 4] }
        WithSwapped { ambient: [f32; 4], lights: [Swapped; 4] }
        Short { ambient: [f32; 3], _padding: f32, lights: [Light; 3] }
        Other { ambient: f32, _padding: [f32; 3], lamps: [Light; 4] }
    }
    let module = fixture("forward.frag");
    let lighting = block(&module, "lighting");
    lighting.check_type::<Lighting>().unwrap();
    let error = lighting.check_type::<WithRetyped>().unwrap_err();
    let [Detail::HostField { name, fault: HostFault::Scalar { host, shader, .. }, .. }] =
        error.details()
    else {
        panic!("{error}")
    };
    assert_eq!(
        (name.as_deref(), *host, *shader),
        (Some("lights.radius"), ScalarType::U32, ScalarType::F32)
    );
    refuses::<WithSwapped>(lighting, &["`lights.radius` is at offset 28 on the host and 12"]);
    refuses::<Short>(lighting, &["`ambient` has the length 3", "`lights` has the length 3"]);
    refuses::<Other>(
        lighting,
        &["`ambient` is a different kind", "`lights` is missing", "`lamps` is not in"],
    );
    refuses::<f32>(lighting, &["different kind"]);
}

#[test]
fn runtime_arrays_and_their_strides_are_checked() {
    host! {
        Particle { position: [f32; 3], mass: f32, velocity: [f32; 3], _padding: f32 }
        Unpadded { position: [f32; 3], mass: f32, velocity: [f32; 3] }
        Swarm { count: u32, _padding: [u32; 3], particles: [Particle; 0] }
        Head { count: u32 }
        Count { count: u32, _padding: [u32; 4] }
    }
    let module = fixture("particles.comp");
    let swarm = block(&module, "swarm");
    swarm.check_type::<Swarm>().unwrap();
    refuses::<Head>(swarm, &["`particles` is missing on the host"]);
    let field = |path| swarm.field(path).unwrap();
    field("particles").check_type::<[Particle; 100]>().unwrap();
    field("particles[2]").check_type::<Particle>().unwrap();
    let kind = ErrorKind::HostMismatch;
    assert_error(
        field("particles").check_type::<[Unpadded; 0]>(),
        kind,
        &["stride 28 on the host and 32"],
    );
    assert_error(
        field("particles[2]").check_type::<Unpadded>(),
        kind,
        &["28 bytes", "stride is 32"],
    );
    assert_error(field("count").check_type::<Count>(), kind, &["20 bytes on the host and 16"]);
}

#[test]
fn the_order_of_a_matrix_is_checked() {
    host! {
        Plain { world: [[f32; 4]; 4] }
        RowMajor { world: [f32; 16] = HostShape::of::<f32>().array(4, 16).array(4, 4) }
    }
    let module = fixture("compiler-habits/slang-matrix-behind-pointer.slang");
    let far = module.push_constants().next().unwrap().block().field("far").unwrap();
    for block in [block(&module, "near"), far.pointee().unwrap()] {
        block.check_type::<RowMajor>().unwrap();
        refuses::<Plain>(block, &["`world` has the stride 16 on the host and 4"]);
    }
}

#[test]
fn wrappers_are_seen_through_and_push_offsets_count() {
    host! {
        View { eye: [f32; 4], warp: [[f32; 2]; 3], zoom: f32 }
        FromZero { _start: [u8; 64], tint: [f32; 4], decal: u32 }
        FromRange { tint: [f32; 4], decal: u32 }
        FromBetween { _start: [u8; 16], tint: [f32; 4], decal: u32 }
    }
    let module = fixture("compiler-habits/naga-wrapped-globals.wgsl");
    block(&module, "view").check_type::<View>().unwrap();
    block(&module, "lens").check_type::<[[f32; 4]; 4]>().unwrap();
    let module = fixture("forward.frag");
    let material = module.push_constants().next().unwrap().block();
    material.check_type::<FromZero>().unwrap();
    material.check_type::<FromRange>().unwrap();
    refuses::<FromBetween>(material, &["`tint` is at offset 16 on the host and 64"]);
}

#[test]
fn without_names_fields_are_matched_by_offset() {
    host! {
        Right { count: u32, scale: f32 }
        Swapped { scale: f32, count: u32 }
        Padded { count: u32, _padding: f32 }
    }
    let mut it = Assembler::new();
    let ty = it.structure(&[(it.uint, 0), (it.float, 4)]);
    it.bound(StorageClass::StorageBuffer, ty, 0, 0);
    let module = Module::from_vec(it.compute(|_| ())).unwrap();
    let block = module.binding((0, 0)).unwrap().block().unwrap();
    block.check_type::<Right>().unwrap();
    refuses::<Swapped>(block, &["`scale` holds `f32` on the host and `u32`"]);
    refuses::<Padded>(block, &["is missing on the host"]);
}

#[test]
fn a_type_in_very_many_places_is_compared_once() {
    #[repr(C)]
    struct Two<T>(T, T);
    impl<T: HostType> HostType for Two<T> {
        fn shape() -> HostShape {
            let first = HostShape::structure().field("", 0, HostShape::of::<T>());
            first.field("", size_of::<T>(), HostShape::of::<T>())
        }
    }
    type Four<T> = Two<Two<Two<Two<T>>>>;
    type Sixteen<T> = Four<Four<Four<Four<T>>>>;
    let mut it = Assembler::new();
    let ty = (0..16).fold(it.uint, |ty, level| it.structure(&[(ty, 0), (ty, 4 << level)]));
    it.bound(StorageClass::StorageBuffer, ty, 0, 0);
    let module = Module::from_vec(it.compute(|_| ())).unwrap();
    let block = module.binding((0, 0)).unwrap().block().unwrap();
    block.check_type::<Sixteen<u32>>().unwrap();
    assert_eq!(block.check_type::<Sixteen<f32>>().unwrap_err().details().len(), 2);
}

#[test]
fn generated_structs_pass_their_own_blocks_and_no_others() {
    let plain = fixture("structs/layouts.comp");
    let module = plain.specialize(&Specialization::new().set("TERMS", 3u32)).unwrap();
    block(&module, "wide").check_type::<glsl::Wide>().unwrap();
    block(&module, "narrow").check_type::<glsl::Narrow>().unwrap();
    block(&module, "tight").check_type::<glsl::Tight>().unwrap();
    let push = module.push_constants().next().unwrap().block();
    push.check_type::<glsl::Push>().unwrap();
    push.field("first").unwrap().pointee().unwrap().check_type::<structs::Link>().unwrap();
    refuses::<glsl::Wide>(block(&plain, "wide"), &["`terms` has the length 3 on the host and 2"]);
    let item = block(&module, "wide").field("items[0]").unwrap();
    assert_error(
        item.check_type::<structs::ItemNarrow>(),
        ErrorKind::HostMismatch,
        &["`weights` has the stride 4"],
    );

    let module = fixture("structs/layouts.slang");
    block(&module, "rig").check_type::<slang::Rig>().unwrap();
    block(&module, "points").check_type::<slang::Points>().unwrap();
    refuses::<slang::Points>(block(&module, "sums"), &["stride 16 on the host and 4"]);
    block(&fixture("structs/packed.slang"), "Packed").check_type::<packed::Packed>().unwrap();
    block(&fixture("structs/names.spvasm"), "mod").check_type::<names::Mod>().unwrap();
}
