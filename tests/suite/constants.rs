//! Specialization, and `OpSpecConstantOp` by the specification's definitions.

use spirv_lens::reflect::{DescriptorCount, Length, TypeKind};
use spirv_lens::spirv::{Op, StorageClass};
use spirv_lens::{ErrorKind, Module, PipelineLayout, Specialization};

use crate::support::assembler::Assembler;
use crate::support::{assert_error, fixture};

/// The value of the constant that `compute` returns, seen as the length of an array.
fn length(compute: impl FnOnce(&mut Assembler) -> u32) -> Length {
    let mut it = Assembler::new();
    let length = compute(&mut it);
    let array = it.ty(Op::TypeArray, &[it.float, length]);
    let module = Module::from_vec(it.compute(|_| {})).unwrap();
    match module.types().find(|ty| ty.id().as_raw() == array).unwrap().kind() {
        TypeKind::Array { length, .. } => length,
        other => panic!("{other:?}"),
    }
}

fn operate(it: &mut Assembler, ty: u32, op: Op, operands: &[u32]) -> u32 {
    it.global(Op::SpecConstantOp, ty, &[&[op as u32], operands].concat())
}

fn spec(it: &mut Assembler, value: i32) -> u32 {
    it.global(Op::SpecConstant, it.uint, &[value as u32])
}

#[test]
#[rustfmt::skip]
fn integer_operations() {
    use Op::*;
    let table: [(Op, &[i32], i32); 19] = [
        (SNegate, &[5], -5), (Not, &[5], -6), (IAdd, &[-1, 3], 2), (ISub, &[2, 5], -3), (IMul, &[-4, 3], -12),
        (UDiv, &[-2, 2], i32::MAX), (SDiv, &[-7, 2], -3), (UMod, &[-1, 10], 5), (SRem, &[-7, 3], -1), (SRem, &[7, -3], 1),
        (SMod, &[-7, 3], 2), (SMod, &[7, -3], -2), (ShiftLeftLogical, &[3, 31], i32::MIN), (ShiftRightLogical, &[-8, 28], 15),
        (ShiftRightArithmetic, &[-8, 1], -4), (BitwiseOr, &[6, 3], 7), (BitwiseXor, &[6, 3], 5), (BitwiseAnd, &[6, 3], 2), (Bitcast, &[9], 9),
    ];
    let result = |op, operands: &[i32]| length(|it| {
        let operands = Vec::from_iter(operands.iter().map(|&value| spec(it, value)));
        operate(it, it.uint, op, &operands)
    });
    for (op, operands, expected) in table {
        assert_eq!(result(op, operands), Length::Fixed((expected as u32).into()), "{op:?} {operands:?}");
    }
    for (op, operands) in [(UDiv, [1, 0]), (SMod, [1, 0]), (ShiftLeftLogical, [1, 32]), (ISub, [1, 1])] {
        assert_eq!(result(op, &operands), Length::Unknown, "{op:?}");
    }
}

#[test]
#[rustfmt::skip]
fn comparisons_and_logic() {
    use Op::*;
    // Each with the operands (-1, 1), (1, 1) and (1, -1); for logic, -1 stands for false.
    let table = [
        (IEqual, "010"), (INotEqual, "101"), (ULessThan, "001"), (SLessThan, "100"), (UGreaterThan, "100"), (SGreaterThan, "001"),
        (ULessThanEqual, "011"), (SLessThanEqual, "110"), (UGreaterThanEqual, "110"), (SGreaterThanEqual, "011"),
        (LogicalOr, "111"), (LogicalAnd, "010"), (LogicalEqual, "010"), (LogicalNotEqual, "101"), (LogicalNot, "100"),
    ];
    for (op, expected) in table {
        let found = [[-1, 1], [1, 1], [1, -1]].map(|operands| length(|it| {
            let boolean = it.ty(TypeBool, &[]);
            let operands = operands.map(|value| match (format!("{op:?}").starts_with("Logical"), value) {
                (false, _) => spec(it, value),
                (true, _) => it.global(if value == 1 { SpecConstantTrue } else { ConstantFalse }, boolean, &[]),
            });
            let truth = operate(it, boolean, op, &operands[..if op == LogicalNot { 1 } else { 2 }]);
            let (yes, no) = (it.constant(2), it.constant(1));
            operate(it, it.uint, Select, &[truth, yes, no])
        }));
        assert_eq!(found.map(|it| (it.fixed().unwrap() - 1).to_string()).concat(), expected, "{op:?}");
    }
}

#[test]
fn conversions() {
    for (op, expected) in [(Op::SConvert, 0xffff_fffd), (Op::UConvert, 0xfd)] {
        let widened = length(|it| {
            let byte = it.ty(Op::TypeInt, &[8, 1]);
            let narrow = it.global(Op::SpecConstant, byte, &[-3i32 as u32]);
            operate(it, it.uint, op, &[narrow])
        });
        assert_eq!(widened, Length::Fixed(expected));
    }
    // A half has 11 bits, so 2051 rounds to the even 2052.
    for through_half in [false, true] {
        let rounded = length(|it| {
            let (half, value) = (
                it.ty(Op::TypeFloat, &[16]),
                it.global(Op::SpecConstant, it.float, &[2051f32.to_bits()]),
            );
            let near = if through_half {
                operate(it, half, Op::FConvert, &[value])
            } else {
                operate(it, it.float, Op::QuantizeToF16, &[value])
            };
            operate(it, it.uint, Op::ConvertFToU, &[near])
        });
        assert_eq!(rounded, Length::Fixed(2052));
    }
}

#[test]
fn composites() {
    let extracted = |path: [u32; 2]| {
        length(|it| {
            let pair = it.ty(Op::TypeVector, &[it.uint, 2]);
            let both = it.ty(Op::TypeStruct, &[pair, pair]);
            let [three, five, seven] = [3, 5, 7].map(|value| spec(it, value));
            let listed = it.global(Op::SpecConstantComposite, pair, &[three, five]);
            let sevens = it.global(Op::SpecConstantCompositeReplicateEXT, pair, &[seven]);
            let shuffled = operate(it, pair, Op::VectorShuffle, &[listed, sevens, 2, 1]);
            let product = operate(it, pair, Op::IMul, &[shuffled, listed]);
            let zeros = it.global(Op::ConstantNull, both, &[]);
            let with_product = operate(it, both, Op::CompositeInsert, &[product, zeros, 0]);
            let whole = operate(it, both, Op::CompositeInsert, &[seven, with_product, 1, 1]);
            let part = operate(it, it.uint, Op::CompositeExtract, &[whole, path[0], path[1]]);
            operate(it, it.uint, Op::IAdd, &[part, three])
        })
    };
    assert_eq!([[0, 0], [0, 1], [1, 0], [1, 1]].map(extracted), [24, 28, 3, 10].map(Length::Fixed));
}

#[test]
fn a_length_that_needs_a_device_is_unknown_and_no_error() {
    let mut it = Assembler::new();
    let sampler = it.ty(Op::TypeSampler, &[]);
    let size = it.global(Op::ConstantSizeOfEXT, it.uint, &[sampler]);
    let array = it.ty(Op::TypeArray, &[sampler, size]);
    let variable = it.bound(StorageClass::UniformConstant, array, 0, 0);
    let module = Module::from_vec(it.compute(|it| it.mention(variable))).unwrap();
    assert_eq!(module.binding((0, 0)).unwrap().count(), DescriptorCount::Unknown);
    let layout = PipelineLayout::builder(module.entry_points()).runtime_array_count(8).build();
    assert_error(layout, ErrorKind::Indeterminate, &["cannot be evaluated"]);
}

#[test]
fn values_are_checked() {
    let module = fixture("forward.frag");
    let with = |values| module.specialize(&values);
    let empty = Specialization::new;
    assert_error(
        with(empty().set("LIGHT", 1u32)),
        ErrorKind::NotFound,
        &["`LIGHT`", "`LIGHTS`, `FOG`"],
    );
    assert_error(
        with(empty().set("LIGHTS", 1.0f32)),
        ErrorKind::InvalidArgument,
        &["`LIGHTS`", "u32", "1.0_f32"],
    );
    assert_error(with(empty().set("LIGHTS", 1u64)), ErrorKind::InvalidArgument, &["1_u64"]);
    assert_error(with(empty().set("LIGHTS", -1)), ErrorKind::InvalidArgument, &["-1_i32"]);
    assert_error(with(empty().set(2, 1u32)), ErrorKind::InvalidArgument, &["`FOG`", "bool"]);
    assert_error(
        with(empty().set("LIGHTS", 0)),
        ErrorKind::InvalidArgument,
        &["positive length", "`LIGHTS`", "= 0"],
    );
    assert_eq!(with(empty().set(99, 1.0f64)).unwrap().specialization_info().entries(), []);

    let twice = with(empty().set("FOG", true).set(0, 5).set("LIGHTS", 6))
        .unwrap()
        .specialize(&empty().set(0, 7))
        .unwrap();
    assert_eq!(twice.specialization_info().data(), [7, 0, 0, 0, 1, 0, 0, 0]);
    assert_eq!(twice.spec_constant(0).unwrap().default_value(), 4u32.into());
}

#[test]
fn a_constant_of_any_type_is_listed() {
    let facts = |module: &Module<'_>| {
        Vec::from_iter(module.spec_constants().map(|it| {
            (
                it.spec_id(),
                it.name().unwrap().to_owned(),
                it.scalar_type().is_some(),
                it.default_bits(),
            )
        }))
    };
    let module = fixture("compiler-habits/spec-constant-of-newer-float.spvasm");
    assert_eq!(
        facts(&module),
        [(0, "count".into(), true, Some(3)), (1, "scale".into(), false, Some(0x40))]
    );
    let set = |value: spirv_lens::reflect::Scalar| {
        module.specialize(&Specialization::new().set("scale", value))
    };
    assert_eq!(set(0x20_u8.into()).unwrap().specialization_info().data(), [0x20]);
    assert_error(set(0.5.into()), ErrorKind::InvalidArgument, &["only as the bits"]);

    let module = fixture("compiler-habits/spec-constant-data.spvasm");
    assert_eq!(facts(&module), [(7, "words".into(), false, None)]);
    assert_error(
        module.specialize(&Specialization::new().set(7, 1_u32)),
        ErrorKind::InvalidArgument,
        &["data"],
    );
}

#[test]
fn one_set_of_values_serves_a_whole_pipeline() {
    let stages = [fixture("forward.vert"), fixture("forward.frag")];
    let data = |values: Specialization| {
        values.apply(&stages).map(|all| {
            Vec::from_iter(all.iter().map(|it| it.specialization_info().data().to_vec()))
        })
    };
    assert_eq!(data(Specialization::new().set("LIGHTS", 8)).unwrap(), [vec![], vec![8, 0, 0, 0]]);
    assert_error(
        data(Specialization::new().set("LIGHT", 8)),
        ErrorKind::NotFound,
        &["`LIGHT`", "`LIGHTS`"],
    );

    let id = stages[1].spec_constant("LIGHTS").unwrap().spec_id();
    let raw = |offset, size| {
        Specialization::from_raw([(id, offset, size), (99, 0, 1)], &[7, 7, 5, 0, 0, 0])
    };
    assert_eq!(data(raw(2, 4).unwrap()).unwrap()[1], [5, 0, 0, 0]);
    assert_error(data(raw(2, 2).unwrap()), ErrorKind::InvalidArgument, &["`LIGHTS`", "2 bytes"]);
    assert_error(raw(3, 4), ErrorKind::InvalidArgument, &["outside"]);
}

#[test]
fn a_bare_float_literal_serves_an_f32() {
    let mut it = Assembler::new();
    let gain = it.global(Op::SpecConstant, it.float, &[0]);
    it.decorate(gain, spirv_lens::spirv::Decoration::SpecId, &[0]);
    let module = Module::from_vec(it.compute(|_| {})).unwrap();
    let set = |value: f64| module.specialize(&Specialization::new().set(0, value));
    assert_eq!(set(2.0).unwrap().specialization_info().data(), 2.0_f32.to_le_bytes());
    assert_error(set(1e300), ErrorKind::InvalidArgument, &["f32"]);
}
