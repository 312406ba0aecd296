//! The instruction layer. tests/corpus compares it with `spirv-dis` on whole modules.

use spirv_lens::Module;
use spirv_lens::instruction::{Id, Opcode, OpcodeClass, Operand, OperandKind, Quantifier, op};
use spirv_lens::reflect::Generator;
use spirv_lens::spirv::{Capability, Decoration, Op};

use crate::support::assembler::{Assembler, instruction, string};
use crate::support::{fixture, small_fixtures};

#[test]
fn the_grammar_explains_every_word_of_every_fixture() {
    for (name, words) in small_fixtures() {
        for found in Module::from_words(&words).unwrap().instructions() {
            assert!(
                !found.operands().any(|it| matches!(it, Operand::Unknown(_))),
                "{name}: {found}"
            );
            assert_eq!(
                found.operands().map(Operand::word_count).sum::<usize>() + 1,
                found.words().len()
            );
        }
    }
}

#[test]
fn instructions_print_and_decode() {
    let module = fixture("entry-points/hlsl-facts.spvasm");
    let switch = module.instructions().find(|it| it.opcode() == Op::Switch).unwrap();
    let [Operand::Id(selector), Operand::Id(end), Operand::Number(case), Operand::Id(target)] =
        Vec::from_iter(switch.operands())[..]
    else {
        panic!("{switch}")
    };
    assert_eq!(
        (switch.to_string(), case.len()),
        (format!("OpSwitch {selector} {end} -5000000000 {target}"), 2)
    );
    let constant = module.definition(selector).unwrap().decode::<op::Constant>().unwrap();
    assert_eq!((Id::from(constant.result), constant.value), (selector, case));
    assert_eq!(switch.decode::<op::Load>(), None);
    assert!(module.definition(end).unwrap().opcode() == Op::Label);

    let entry = module.instructions().find_map(|it| it.decode::<op::EntryPoint>()).unwrap();
    assert_eq!((entry.name, entry.interface.len()), (c"main", 1));
}

#[test]
fn masks_take_parameters_and_decorations_several_strings() {
    let mut it = Assembler::new();
    let semantics =
        [vec![it.uint, Decoration::UserSemantic as u32], string(b"ONE"), string(b"T\"WO\n")]
            .concat();
    it.annotations.extend(instruction(Op::DecorateString as u32, &semantics));
    let module =
        Module::from_vec(it.compute(|it| it.statement(Op::Store, &[8, 9, 0xa, 16, 7]))).unwrap();
    let line = |op| module.instructions().find(|it| it.opcode() == op).unwrap().to_string();
    assert_eq!(line(Op::Store), "OpStore %8 %9 Aligned|MakePointerAvailable 16 %7");
    assert_eq!(line(Op::DecorateString), r#"OpDecorateString %2 UserSemantic "ONE" "T\"WO\n""#);
    assert_eq!(
        Vec::from_iter(module.decorations(Id::from_raw(2)).flat_map(|it| it.strings())),
        ["ONE", "T\"WO\n"]
    );
}

#[test]
fn opcodes_have_their_grammar() {
    let load = Opcode::from_name("OpLoad").unwrap();
    assert_eq!(
        (load.as_raw(), load.class(), load.has_result(), load.has_result_type()),
        (61, Some(OpcodeClass::Memory), true, true)
    );
    let last = load.operands()[3];
    assert_eq!((last.kind(), last.quantifier()), (OperandKind::MemoryAccess, Quantifier::Optional));
    assert_eq!(
        Opcode::from_name("OpReportIntersectionNV").unwrap().name(),
        Some("OpReportIntersectionKHR")
    );
    assert_eq!(Vec::from_iter(Opcode::from(Op::EmitVertex).capabilities()), [Capability::Geometry]);
    assert_eq!(OperandKind::Dim.enumerant_name(1), Some("2D"));
    assert_eq!(Generator::from_raw(40 << 16).to_string(), "Khronos Slang Compiler; 0");
    let semantics = |op| Vec::from_iter(Opcode::from(op).memory_semantics_operands());
    assert_eq!(
        [Op::AtomicCompareExchange, Op::AtomicStore, Op::MemoryBarrier, Op::Load].map(semantics),
        [vec![4, 5], vec![2], vec![1], vec![]]
    );
    // The grammar may be newer than the `spirv` crate, never older.
    for raw in (0..=u16::MAX).filter(|&raw| Op::from_u32(raw.into()).is_some()) {
        assert!(Opcode::from_raw(raw).name().is_some(), "{raw}");
    }
    assert_eq!(Opcode::from_raw(4545).name(), Some("OpImageGatherQCOM"));
    assert_eq!(Opcode::from_name("OpCooperativeMatrixReduceNV"), Some(Opcode::from_raw(5366)));
    assert_eq!(Generator::from_raw(50 << 16).name(), Some("Isochron Pred"));
    assert_eq!(Generator::from_raw(51 << 16).name(), Some("apilatosba Apila Jai Compiler"));
}

#[test]
#[rustfmt::skip]
fn predicates_follow_the_specification() {
    use Op::*;
    type Row = (fn(Opcode) -> bool, &'static [Op], &'static [Op]);
    let table: [Row; 23] = [
        (Opcode::is_type, &[TypeVoid, TypeNodePayloadArrayAMDX, TypeAvcImePayloadINTEL], &[TypeForwardPointer, TypeStructContinuedINTEL]),
        (Opcode::is_scalar_type, &[TypeBool, TypeInt, TypeFloat], &[TypeVector, TypeVoid]),
        (Opcode::is_composite_type, &[TypeStruct, TypeRuntimeArray, TypeCooperativeMatrixKHR], &[TypePointer]),
        (Opcode::is_opaque_type, &[TypeImage, TypeRayQueryKHR, TypeEvent], &[TypeVoid, TypeStruct, TypePointer]),
        (Opcode::is_constant, &[ConstantNull, SpecConstantOp, ConstantSizeOfEXT], &[Undef, ConstantCompositeContinuedINTEL]),
        (Opcode::is_spec_constant, &[SpecConstantTrue, SpecConstantComposite], &[Constant]),
        (Opcode::is_decoration, &[DecorateId, GroupMemberDecorate], &[DecorationGroup, Name]),
        (Opcode::is_debug, &[Line, SourceContinued, ModuleProcessed], &[ExtInst]),
        (Opcode::is_load, &[Load, ImageFetch, ImageSparseSampleDrefExplicitLod], &[Store, AtomicLoad, ImageQuerySize]),
        (Opcode::is_atomic, &[AtomicStore, AtomicFAddEXT], &[MemoryBarrier]),
        (Opcode::is_access_chain, &[PtrAccessChain, UntypedAccessChainKHR, RawAccessChainNV], &[ArrayLength]),
        (Opcode::is_image_sample, &[ImageSampleProjImplicitLod, ImageSparseSampleExplicitLod], &[ImageGather, SampledImage]),
        (Opcode::is_branch, &[Branch, Switch], &[Return, LoopMerge]),
        (Opcode::is_return, &[Return, ReturnValue], &[Kill]),
        (Opcode::is_abort, &[Kill, Unreachable, TerminateRayKHR], &[Return, DemoteToHelperInvocation, TerminateRayNV]),
        (Opcode::is_block_terminator, &[BranchConditional, ReturnValue, EmitMeshTasksEXT], &[FunctionEnd, Label]),
        (Opcode::is_non_uniform_group_operation, &[GroupNonUniformElect, GroupNonUniformRotateKHR], &[GroupAll]),
        (Opcode::returns_pointer, &[Variable, ImageTexelPointer], &[Select, Load]),
        (Opcode::returns_variable_pointer, &[Variable, Select, Phi], &[IAdd]),
        (Opcode::is_commutative, &[IAdd, BitwiseXor, FOrdEqual], &[ISub, MatrixTimesMatrix]),
        (Opcode::is_linear_algebra, &[Dot, Transpose], &[FMul]),
        (Opcode::is_bit_operation, &[Not, BitCount], &[LogicalNot]),
        (Opcode::is_scalarizable, &[FAdd, Select, BitwiseXor, VectorTimesScalar], &[Dot, Any, Bitcast, VectorShuffle]),
    ];
    for (row, (predicate, members, others)) in table.iter().enumerate() {
        members.iter().for_each(|&op| assert!(predicate(op.into()), "{row}: {op:?}"));
        others.iter().for_each(|&op| assert!(!predicate(op.into()), "{row}: {op:?}"));
        assert!(!predicate(Opcode::from_raw(0xfff0)));
    }
}
