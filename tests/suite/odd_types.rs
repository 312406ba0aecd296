//! Types that no valid module has, but that a module is not refused for.

use spirv_lens::Module;
use spirv_lens::spirv::{Decoration, Op, StorageClass};

use crate::support::assembler::Assembler;
use crate::support::{walk, walk_program};

/// What a matrix's columns are: a scalar, or a vector of this length.
const COLUMNS: [Option<u32>; 5] = [None, Some(0), Some(1), Some(2), Some(5)];

/// A buffer `b` whose member `m` is a matrix, or an array of two. With `wrapper` for a name, the
/// matrix is stored as Slang does it.
fn buffer_of_matrix(
    column: Option<u32>,
    columns: u32,
    order: Decoration,
    wrapper: Option<&str>,
    is_array: bool,
) -> Module<'static> {
    let mut it = Assembler::new();
    let column = column.map_or(it.float, |length| it.ty(Op::TypeVector, &[it.float, length]));
    let mut ty = it.ty(Op::TypeMatrix, &[column, columns]);
    if let Some(name) = wrapper {
        let vectors = it.array(column, columns, Some(32));
        ty = it.structure(&[(vectors, 0)]);
        it.name(ty, name.as_bytes());
        it.name_member(ty, 0, "data");
    }
    if is_array {
        ty = it.array(ty, 2, Some(256));
    }
    let block = it.structure(&[(ty, 0), (it.float, 512)]);
    it.name_member(block, 0, "m");
    it.name_member(block, 1, "last");
    it.decorate(block, Decoration::Block, &[]);
    it.decorate_member(block, 0, Decoration::MatrixStride, &[32]);
    it.decorate_member(block, 0, order, &[]);
    let buffer = it.bound(StorageClass::StorageBuffer, block, 0, 0);
    it.name(buffer, b"b");
    Module::from_vec(it.compute(|it| it.mention(buffer))).unwrap()
}

fn exercise(module: &Module<'_>) {
    walk::everything(module, &[]);
    let program = walk_program::link(&[module], &[]).unwrap();
    walk_program::program(&program);
    walk_program::reload(&program, &program);
    #[cfg(feature = "codegen")]
    walk::debug(spirv_lens::codegen::StructGenerator::new().module("odd", module).generate());

    #[cfg(feature = "serde")]
    for data in ["[]", "[1]", "[[1]]", "[1, 2, 3, 4]", "[[1, 2], [3, 4]]", "[[[1]]]"] {
        let matrix = program.parameter("b.m").unwrap();
        let data: serde_json::Value = serde_json::from_str(data).unwrap();
        let mut buffer = [0; 516];
        let written = matrix.write_serde(&mut buffer, &data);
        assert!(written.is_ok() || buffer == [0; 516], "a failed write changes nothing");
        assert_eq!(buffer[512..], [0; 4], "the next member keeps its bytes");
        walk::debug(matrix.read_serde::<serde_json::Value>(&buffer));
        walk::debug(matrix.read_serde::<[f32; 1]>(&buffer));
    }
}

#[test]
fn a_matrix_of_any_shape_is_safe_to_use() {
    let storages = [
        (Decoration::ColMajor, None),
        (Decoration::RowMajor, None),
        (Decoration::ColMajor, Some("_MatrixStorage_float")),
        (Decoration::ColMajor, Some("_MatrixStorage_float_ColMajor")),
    ];
    for column in COLUMNS {
        for columns in [0, 1, 2, 5] {
            for (order, wrapper) in storages {
                exercise(&buffer_of_matrix(column, columns, order, wrapper, false));
                exercise(&buffer_of_matrix(column, columns, order, wrapper, true));
            }
        }
    }
}

#[test]
fn a_matrix_of_scalars_is_written_at_its_stride() {
    let module = buffer_of_matrix(None, 2, Decoration::ColMajor, None, false);
    let matrix = module.binding("b").unwrap().block().unwrap().field("m").unwrap();
    let mut words = [0.0_f32; 9];
    matrix.write(bytemuck::cast_slice_mut(&mut words), [1.0_f32, 2.0]).unwrap();
    assert_eq!((words[0], words[8]), (1.0, 2.0));
}
