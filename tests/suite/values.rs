//! Typed writing and reading.

use spirv_lens::error::Detail;
use spirv_lens::spirv::{Decoration, Op, StorageClass};
use spirv_lens::{ErrorKind, Field, Module};

use crate::support::assembler::Assembler;
use crate::support::{assert_error, fixture};

fn field<'m>(module: &'m Module<'_>, binding: &str, path: &str) -> Field<'m> {
    module.binding(binding).unwrap().block().unwrap().field(path).unwrap()
}

#[test]
fn a_refused_value_writes_nothing_and_says_what_fits() {
    let module = fixture("compiler-habits/slang-material.slang");
    let (field, mut buffer) = (|path| field(&module, "material", path), [7; 512]);
    let kind = ErrorKind::InvalidArgument;
    assert_error(
        field("mode").write(&mut buffer, 1_u32),
        kind,
        &["`mode`", "takes `i32`, not `u32`"],
    );
    assert_error(field("baseColor").write(&mut buffer, true), kind, &["`[f32; 4]`"]);
    assert_error(field("baseColor[0]").write(&mut buffer, true), kind, &["not `bool`"]);
    assert_error(
        field("weights").write(&mut buffer, &[0.0_f32; 2][..]),
        kind,
        &["`[f32; 3]`, not `[f32; 2]`"],
    );
    assert_error(
        field("boneByRows").write(&mut buffer, [[0.0_f32; 3]; 4]),
        kind,
        &["`[[f32; 4]; 3]`"],
    );
    assert_error(field("layers").write(&mut buffer, [0.0_f32; 2]), kind, &["one by one"]);
    let error = field("baseColor").write(&mut buffer[..15], [0.0_f32; 4]).unwrap_err();
    assert!(matches!(error.detail(), Some(Detail::ShortBuffer { needed: 16, given: 15, .. })));
    assert_error(field("weights").read::<Vec<f32>>(&buffer[..15]), kind, &["15 bytes"]);
    assert_eq!(buffer, [7; 512]);
}

#[test]
fn booleans_halves_and_addresses_are_stored_as_the_shader_reads_them() {
    let (module, mut buffer) = (fixture("compiler-habits/slang-material.slang"), [7; 512]);
    let two_sided = field(&module, "material", "twoSided");
    two_sided.write(&mut buffer, true).unwrap();
    assert_eq!((&buffer[16..20], two_sided.read(&buffer)), (&[1, 0, 0, 0][..], Ok(true)));

    let module = fixture("compiler-habits/cooperative-matrix-start.comp");
    let (cells, mut buffer) = (field(&module, "cells", "cell"), [7; 7]);
    cells.write(&mut buffer, [1.5_f32, -2.0, f32::INFINITY]).unwrap();
    // The largest half is 65504, and from 65520 on a number would round to infinity.
    let too_large = cells.write(&mut buffer, [0.0_f32, 0.0, 65520.0]);
    assert_error(too_large, ErrorKind::InvalidArgument, &["65520"]);
    assert_eq!(buffer, [0x00, 0x3e, 0x00, 0xc0, 0x00, 0x7c, 7]);
    assert_eq!(cells.read(&buffer), Ok(vec![1.5, -2.0, f32::INFINITY]));

    let (module, mut buffer) = (fixture("compiler-habits/slang-pointer-stride.slang"), [0; 16]);
    let tight = module.push_constants().next().unwrap().block().field("tight").unwrap();
    tight.write(&mut buffer, 0x1122_3344_5566_7788_u64).unwrap();
    assert_eq!(buffer[8..], 0x1122_3344_5566_7788_u64.to_le_bytes());
}

#[test]
fn a_runtime_array_takes_any_length_that_the_buffer_holds() {
    let module = fixture("compiler-habits/slang-matrix-storage.slang");
    let (poses, mut buffer) = (field(&module, "poses", "poses"), [0; 140]);
    let pose = |base: f32| [0, 1, 2, 3].map(|i| [0, 1, 2, 3].map(|j| base + (4 * i + j) as f32));
    poses.write(&mut buffer, [[[0.0_f32; 4]; 4]; 0]).unwrap();
    poses.write(&mut buffer, vec![pose(0.0), pose(100.0)]).unwrap();
    // Slang stores by columns, so poses[1][0][3] is the thirteenth float of the second matrix.
    assert_eq!(buffer[64 + 48..][..4], 103.0_f32.to_le_bytes());
    assert_eq!(poses.read(&buffer), Ok(vec![pose(0.0), pose(100.0)]));
    assert_eq!(poses.read::<Vec<[[f32; 4]; 4]>>(&buffer[..63]), Ok(vec![]));
    assert_error(poses.write(&mut buffer, [pose(0.0); 3]), ErrorKind::InvalidArgument, &["192"]);
}

/// A scalar, vector, matrix, or an array of scalars, with the offset that its decorations give each float.
struct Leaf {
    path: String,
    offsets: Vec<Vec<usize>>,
    rank: usize,
}

/// A type with random gaps and strides: its id, its size, its leaves, and its matrix layout.
type Generated = (u32, usize, Vec<Leaf>, Option<(u32, bool)>);

fn moved(leaves: &[Leaf], step: &str, by: usize) -> Vec<Leaf> {
    let row = |row: &Vec<usize>| row.iter().map(|at| at + by).collect();
    let moved = |leaf: &Leaf| Leaf {
        path: format!("{step}{}", leaf.path),
        offsets: leaf.offsets.iter().map(row).collect(),
        rank: leaf.rank,
    };
    leaves.iter().map(moved).collect()
}

fn generate(it: &mut Assembler, random: &mut fastrand::Rng, depth: u32) -> Generated {
    let leaf = |rank, offsets| vec![Leaf { path: String::new(), offsets, rank }];
    let (length, count) = (random.usize(2..=4), random.usize(2..=4));
    match random.u32(..if depth == 0 { 3 } else { 6 }) {
        0 => (it.float, 4, leaf(0, vec![vec![0]]), None),
        1 => {
            let offsets = vec![(0..length).map(|j| 4 * j).collect()];
            (it.ty(Op::TypeVector, &[it.float, length as u32]), 4 * length, leaf(1, offsets), None)
        }
        2 => {
            let (by_rows, vector) =
                (random.bool(), it.ty(Op::TypeVector, &[it.float, length as u32]));
            let (stored, each) = if by_rows { (length, count) } else { (count, length) };
            let stride = 4 * random.usize(each..=5);
            let at = |i, j| if by_rows { j * stride + 4 * i } else { i * stride + 4 * j };
            let mut leaves =
                leaf(2, (0..count).map(|i| (0..length).map(|j| at(i, j)).collect()).collect());
            let vectors = leaves[0].offsets.clone().into_iter().enumerate();
            leaves.extend(vectors.map(|(i, row)| Leaf {
                path: format!("[{i}]"),
                offsets: vec![row],
                rank: 1,
            }));
            (
                it.ty(Op::TypeMatrix, &[vector, count as u32]),
                stored * stride,
                leaves,
                Some((stride as u32, by_rows)),
            )
        }
        3 => {
            let (element, size, inner, matrix) = generate(it, random, depth - 1);
            let stride = size + 4 * random.usize(..4);
            let mut leaves = Vec::from_iter(
                (0..count).flat_map(|k| moved(&inner, &format!("[{k}]"), k * stride)),
            );
            if element == it.float {
                leaves.extend(leaf(1, vec![(0..count).map(|k| k * stride).collect()]));
            }
            (it.array(element, count as u32, Some(stride as u32)), count * stride, leaves, matrix)
        }
        _ => generate_struct(it, random, depth - 1),
    }
}

fn generate_struct(it: &mut Assembler, random: &mut fastrand::Rng, depth: u32) -> Generated {
    let (mut members, mut end) = (Vec::new(), 0);
    for _ in 0..random.usize(1..5) {
        let (member, offset) = (generate(it, random, depth), end + 4 * random.usize(..3));
        end = offset + member.1;
        members.push((member, offset));
    }
    random.shuffle(&mut members);
    let ty =
        it.structure(&Vec::from_iter(members.iter().map(|(member, at)| (member.0, *at as u32))));
    let mut leaves = Vec::new();
    for (index, ((_, _, inner, matrix), offset)) in (0..).zip(&members) {
        if let Some((stride, by_rows)) = *matrix {
            it.decorate_member(ty, index, Decoration::MatrixStride, &[stride]);
            it.decorate_member(
                ty,
                index,
                if by_rows { Decoration::RowMajor } else { Decoration::ColMajor },
                &[],
            );
        }
        leaves.extend(moved(inner, &format!(".{index}"), *offset));
    }
    (ty, end, leaves, None)
}

fn round_trip<const N: usize>(field: Field<'_>, buffer: &mut [u8], values: &[Vec<f32>]) {
    let value = Vec::from_iter(values.iter().map(|row| <[f32; N]>::try_from(&row[..]).unwrap()));
    field.write(buffer, &value).unwrap();
    assert_eq!(field.read(buffer), Ok(value));
}

#[test]
fn every_leaf_of_a_generated_block_lands_where_the_decorations_say() {
    let mut written = 0;
    for seed in 0..300 {
        let (mut it, mut random) = (Assembler::new(), fastrand::Rng::with_seed(seed));
        let (ty, size, leaves, _) = generate_struct(&mut it, &mut random, 3);
        it.bound(StorageClass::StorageBuffer, ty, 0, 0);
        let module = Module::from_vec(it.compute(|_| {})).unwrap();
        let block = module.binding((0, 0)).unwrap().block().unwrap();
        let mut buffer = Vec::from_iter((0..size).map(|_| random.u8(..)));
        for Leaf { path, offsets, rank } in leaves {
            let (field, mut expected) = (block.field(&path[1..]).unwrap(), buffer.clone());
            let mut place = |&at: &usize| {
                let value = random.f32();
                expected[at..at + 4].copy_from_slice(&value.to_le_bytes());
                value
            };
            let values = Vec::from_iter(
                offsets.iter().map(|row| Vec::from_iter(row.iter().map(&mut place))),
            );
            match (rank, values[0].len()) {
                (0, _) => field.write(&mut buffer, values[0][0]).unwrap(),
                (1, _) => field.write(&mut buffer, &values[0][..]).unwrap(),
                (_, 2) => round_trip::<2>(field, &mut buffer, &values),
                (_, 3) => round_trip::<3>(field, &mut buffer, &values),
                _ => round_trip::<4>(field, &mut buffer, &values),
            }
            assert!(buffer == expected, "seed {seed}, {path}");
            written += 1;
        }
    }
    assert!(written > 5000, "{written}");
}

#[test]
fn a_square_matrix_takes_a_flat_array_in_any_storage_order() {
    let flat: [f32; 16] = std::array::from_fn(|at| at as f32);
    let columns: [[f32; 4]; 4] = bytemuck::cast(flat);
    let rows: [[f32; 4]; 4] = std::array::from_fn(|row| columns.map(|column| column[row]));
    for (name, binding, path, nested) in [
        ("forward.vert", "camera", "view_projection", columns),
        ("entry-points/slang-scene.slang", "scene", "turn", rows),
    ] {
        let module = fixture(name);
        let matrix = module.binding(binding).unwrap().block().unwrap().field(path).unwrap();
        let (mut by_flat, mut by_nested) = ([0; 256], [0; 256]);
        matrix.write(&mut by_flat, flat).unwrap();
        matrix.write(&mut by_nested, nested).unwrap();
        assert_eq!(by_flat, by_nested);
        assert_eq!((matrix.read(&by_flat), matrix.read(&by_flat)), (Ok(flat), Ok(flat.to_vec())));
        assert_error(
            matrix.write(&mut [0; 8], flat),
            ErrorKind::InvalidArgument,
            &["only 8 bytes"],
        );
        let twelve = matrix.write(&mut by_flat, [0.0_f32; 12]);
        assert_error(twelve, ErrorKind::InvalidArgument, &["`[[f32; 4]; 4]`", "`[f32; 12]`"]);
    }
}
