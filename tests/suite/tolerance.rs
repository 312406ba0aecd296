//! Input that looks different and means the same.

use fastrand::Rng;
use spirv_lens::Module;
use spirv_lens::instruction::{Opcode, Operand, TypeId};
use spirv_lens::reflect::{TypeKind, Version};
use spirv_lens::spirv::{Decoration, Op, StorageClass};

use crate::support::assembler::{Assembler, instruction, string};
use crate::support::facts::{ALL, Facts};
use crate::support::{bytes_of, fixture, small_fixtures};

fn assert_all_fixtures_survive(change: impl Fn(&Module<'_>) -> Module<'static>) {
    for (name, words) in small_fixtures() {
        let clean = Module::from_words(&words).unwrap();
        ALL.assert_same(&clean, &change(&clean), &name);
    }
}

#[test]
fn either_byte_order_at_any_alignment_with_any_padding() {
    for (shift, is_swapped, padding) in
        [(0, true, 0), (1, false, 0), (3, true, 8), (0, false, 4), (0, false, 4096)]
    {
        assert_all_fixtures_survive(|clean| {
            let words = Vec::from_iter(
                clean.words().iter().map(|word| if is_swapped { word.swap_bytes() } else { *word }),
            );
            let bytes = [vec![0; shift], bytes_of(&words), vec![0; padding]].concat();
            let module = Module::from_bytes(&bytes[shift..]).unwrap().into_owned();
            assert_eq!(module.words(), clean.words());
            module
        });
    }
}

#[test]
fn any_bound_and_any_version() {
    for bound in [0, 4_194_303, u32::MAX] {
        assert_all_fixtures_survive(|clean| {
            let module = Module::from_vec(
                [&[0x0723_0203, 0x0002_0900, u32::MAX, bound], &clean.words()[4..]].concat(),
            )
            .unwrap();
            assert_eq!((module.version(), module.generator().name()), (Version::new(2, 9), None));
            module
        });
    }
}

#[test]
fn unknown_opcodes_decorations_and_modes_anywhere() {
    assert_all_fixtures_survive(|clean| {
        let mut words = clean.words()[..5].to_vec();
        for found in clean.instructions() {
            words.extend(found.words());
            words.extend(instruction(0xfff0, &[0x00ff_0001, 0x00ff_0002]));
            if found.opcode() == Op::Decorate {
                words.extend(instruction(Op::Decorate as u32, &[found.words()[1], 99_999, 1, 2]));
            }
        }
        Module::from_vec(words).unwrap()
    });
}

#[test]
fn unknown_types_and_enumerants_keep_their_numbers() {
    let mut it = Assembler::new();
    let novel = it.id();
    it.globals.extend(instruction(0xfff0, &[novel, 3]));
    it.bound(StorageClass::UniformConstant, novel, 0, 0);
    let image = it.ty(Op::TypeImage, &[it.float, 77, 0, 0, 0, 2, 88]);
    it.bound(StorageClass::UniformConstant, image, 0, 1);
    let input = it.variable(StorageClass::Input, it.uint);
    it.decorate(input, Decoration::BuiltIn, &[66_666]);
    let main = it.function(|_| {});
    it.entries.extend(instruction(Op::EntryPoint as u32, &[55_555, main, 0, input]));
    it.entries.extend(instruction(Op::ExecutionMode as u32, &[main, 44_444, 1]));
    let module = Module::from_vec(it.words()).unwrap();

    let opaque = module.binding((0, 0)).unwrap();
    assert_eq!((opaque.ty().kind(), opaque.descriptor_type()), (TypeKind::Opaque, None));
    let image = module.binding((0, 1)).unwrap().image().unwrap();
    assert_eq!(
        format!("{} {} {:?}", image.dim(), image.image_format(), image.format()),
        "77 88 None"
    );
    let entry = module.entry_points().next().unwrap();
    assert_eq!(
        (entry.stage(), entry.execution_modes().next().unwrap().kind().as_raw()),
        (None, 44_444)
    );
    assert_eq!(entry.inputs().next().unwrap().built_in().unwrap().as_raw(), 66_666);
}

#[test]
fn a_name_that_is_not_utf8_is_the_only_loss() {
    let clean = fixture("forward.frag");
    let mut bytes = bytes_of(clean.words());
    let at = bytes.windows(6).position(|it| it == b"albedo").unwrap();
    bytes[at] = 0xff;
    let module = Module::from_bytes(&bytes).unwrap();
    assert_eq!(
        Vec::from_iter(module.bindings().map(|it| it.name())),
        [Some("camera"), Some("lighting"), None, Some("decals")]
    );
    Facts { names: false, ..ALL }.assert_same(&clean, &module, "names");
}

#[test]
fn names_may_be_scattered_and_may_name_nothing() {
    let mut it = Assembler::new();
    let before = it.structure(&[(it.uint, 0)]);
    let block = it.structure(&[(it.uint, 0), (it.float, 4)]);
    let after = it.structure(&[(it.float, 0)]);
    it.name_member(block, 1, "second");
    it.decorate(block, Decoration::Block, &[]);
    it.name_member(block, 2, "past the end");
    it.name_member(before, u32::MAX, "far past it");
    it.name_member(it.uint, 0, "of no struct");
    it.name(4_000_000, b"of no id");
    let variable = it.bound(StorageClass::Uniform, block, 0, 0);
    it.globals.extend(instruction(Op::Name as u32, &[vec![variable], string(b"late")].concat()));
    it.globals
        .extend(instruction(Op::MemberName as u32, &[vec![block, 0], string(b"first")].concat()));

    let module = Module::from_vec(it.compute(|_| {})).unwrap();
    let members =
        |id| Vec::from_iter(module.ty(TypeId::from_raw(id)).unwrap().members().map(|it| it.name()));
    assert_eq!(members(block), [Some("first"), Some("second")]);
    assert_eq!((members(before), members(after)), (vec![None], vec![None]));
    assert_eq!(module.bindings().next().unwrap().name(), Some("late"));
}

#[test]
fn renumbering_ids_changes_nothing_but_ids() {
    let mut random = Rng::with_seed(6);
    for (name, words) in small_fixtures() {
        let clean = Module::from_words(&words).unwrap();
        // Dense, sparse, and sparse with equal low bits.
        for spacing in [1, 1009, 1 << 16] {
            let mut order = Vec::from_iter(1..=words[3]);
            random.shuffle(&mut order);
            let id = |old: u32| order[old as usize] * spacing;
            let mut new = [&words[..3], &[(words[3] + 1) * spacing], &words[4..]].concat();
            for found in clean.instructions() {
                let mut at = found.word_offset() + 1;
                for operand in found.operands() {
                    if matches!(
                        operand,
                        Operand::Id(_) | Operand::Result(_) | Operand::ResultType(_)
                    ) {
                        new[at] = id(new[at]);
                    }
                    at += operand.word_count();
                }
            }
            Facts { id: &id, ..ALL }.assert_same(&clean, &Module::from_vec(new).unwrap(), &name);
        }
    }
}

#[test]
fn only_a_library_or_a_graph_may_lack_entry_points() {
    let with = |capability: u32, tail: &[Op]| {
        let mut it = Assembler::new();
        it.entries.extend(instruction(Op::Capability as u32, &[capability]));
        it.buffer(0);
        for &op in tail {
            if Opcode::from(op).has_result() {
                _ = it.value(op, it.uint, &[])
            } else {
                it.statement(op, &[])
            }
        }
        Module::from_vec(it.words()).map(|module| module.bindings().len()).ok()
    };
    let (linkage, graph) = (5, 4191);
    assert_eq!([with(linkage, &[]), with(graph, &[Op::GraphARM, Op::GraphEndARM])], [Some(1); 2]);
    assert_eq!([with(1, &[]), with(graph, &[Op::GraphARM]), with(graph, &[])], [None; 3]);
}
