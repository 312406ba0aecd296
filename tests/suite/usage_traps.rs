//! Usage where a plausible answer is wrong. The first lines of each fixture give the right one.

use spirv_lens::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use spirv_lens::{Access, DescriptorType, EntryPoint, Module, PipelineLayout, Specialization};

use crate::support::assembler::{Assembler, instruction};
use crate::support::fixture;

const READ: Access = Access::READ;
const WRITE: Access = Access::WRITE;
const NONE: Access = Access::empty();

fn main<'m>(module: &'m Module<'_>) -> EntryPoint<'m> {
    module.entry_point("main").unwrap()
}

#[test]
fn a_field_of_another_stage_gets_this_stage_s_answer() {
    let [vert, frag] = ["vert", "frag"]
        .map(|stage| fixture(&format!("compiler-habits/field-of-other-stage.{stage}")));
    for owner in [&vert, &frag] {
        let binding = owner.binding("u").unwrap();
        let access = |module| {
            Vec::from_iter(
                binding
                    .block()
                    .unwrap()
                    .fields()
                    .map(|field| main(module).usage(binding).field_access(field)),
            )
        };
        assert_eq!((access(&vert), access(&frag)), (vec![READ, READ], vec![READ, NONE]));
    }
}

#[test]
fn a_field_of_a_block_that_is_declared_differently_stands_for_its_bytes() {
    // Writes word 1 of every 16-byte element through one alias, and reads word 0 through another.
    let mut it = Assembler::new();
    let element = it.structure(&[(it.uint, 0), (it.uint, 4)]);
    let array = it.array(element, 4, Some(16));
    let block = it.structure(&[(array, 0)]);
    let (alias, buffer) = (it.buffer(0), it.bound(StorageClass::StorageBuffer, block, 0, 0));
    let (zero, one, to_uint) =
        (it.constant(0), it.constant(1), it.pointer(StorageClass::StorageBuffer, it.uint));
    let writer = it.compute(|it| {
        let first = it.value(Op::AccessChain, to_uint, &[alias, zero]);
        let index = it.value(Op::Load, it.uint, &[first]);
        let word = it.value(Op::AccessChain, to_uint, &[buffer, zero, index, one]);
        it.statement(Op::Store, &[word, zero]);
    });
    let mut it = Assembler::new();
    let words = it.array(it.uint, 20, Some(4));
    let flat = it.structure(&[(words, 0)]);
    it.bound(StorageClass::StorageBuffer, flat, 0, 0);
    let (writer, other) =
        (Module::from_vec(writer).unwrap(), Module::from_vec(it.compute(|_| {})).unwrap());
    let binding = other.binding((0, 0)).unwrap();
    for word in 0..20 {
        let field = binding.block().unwrap().field(&format!("[{word}]")).unwrap();
        let expected = if word == 0 {
            READ
        } else if word % 4 == 1 && word < 16 {
            WRITE
        } else {
            NONE
        };
        assert_eq!(main(&writer).usage(binding).field_access(field), expected, "word {word}");
    }
    assert_eq!(main(&writer).usage(binding).access(), READ | WRITE);
}

#[test]
fn the_parts_of_split_and_transposed_matrices_have_their_own_access() {
    let module = fixture("compiler-habits/naga-wrapped-globals.wgsl");
    let view = module.binding("view").unwrap();
    let access =
        |path| main(&module).usage(view).field_access(view.block().unwrap().field(path).unwrap());
    assert_eq!(["eye", "warp", "warp[2]"].map(access), [NONE, READ, READ]);
    assert_eq!(
        ["motes", "tally"].map(|name| main(&module).access(module.binding(name).unwrap())),
        [WRITE, NONE]
    );

    let module = fixture("compiler-habits/slang-matrix-behind-pointer.slang");
    let near = module.binding("near").unwrap();
    let access =
        |path| main(&module).usage(near).field_access(near.block().unwrap().field(path).unwrap());
    assert_eq!(
        ["world[0][3]", "world[3][0]", "world[0]", "world[3]"].map(access),
        [READ, NONE, READ, NONE]
    );
}

#[test]
fn an_index_that_specialization_decides_follows_its_value() {
    let mut it = Assembler::new();
    let (pick, array) = (it.global(Op::SpecConstant, it.uint, &[1]), it.array(it.uint, 4, Some(4)));
    it.decorate(pick, Decoration::SpecId, &[0]);
    let block = it.structure(&[(array, 0)]);
    let (buffer, zero) = (it.bound(StorageClass::StorageBuffer, block, 0, 0), it.constant(0));
    let to_uint = it.pointer(StorageClass::StorageBuffer, it.uint);
    let words = it.compute(|it| {
        let word = it.value(Op::AccessChain, to_uint, &[buffer, zero, pick]);
        it.statement(Op::Store, &[word, zero]);
    });
    let module = Module::from_vec(words).unwrap();
    let written = |module: &Module<'_>| {
        main(module).usage(module.binding((0, 0)).unwrap()).byte_ranges(WRITE).pop()
    };
    assert_eq!(written(&module), Some(4..8));
    assert_eq!(
        written(&module.specialize(&Specialization::new().set(0, 3)).unwrap()),
        Some(12..16)
    );
}

#[test]
fn an_operand_of_a_non_semantic_instruction_is_in_the_layout() {
    let module = fixture("compiler-habits/non-semantic-operand.spvasm");
    let layout = PipelineLayout::builder([main(&module)]).build().unwrap();
    assert_eq!(
        layout.sets()[0].binding(0).unwrap().descriptor_type(),
        DescriptorType::StorageBuffer
    );
    let usage = main(&module).usage(module.binding("noted").unwrap());
    assert_eq!((usage.is_named(), usage.access()), (false, NONE));
}

#[test]
fn heaps_are_exact_and_list_all_that_is_taken() {
    use DescriptorType::*;
    let rows = |name| {
        let module = fixture(name);
        assert!(main(&module).is_usage_exact(), "{name}");
        let rows = main(&module).heap_accesses().into_iter();
        let mut rows = Vec::from_iter(rows.map(|it| {
            (it.descriptor_type(), it.access(), it.ty().name().unwrap_or("").to_owned())
        }));
        rows.sort_by_key(|row| row.0);
        rows
    };
    let row = |ty, access, name: &str| (Some(ty), access, name.to_owned());
    assert_eq!(
        rows("compiler-habits/heap-acceleration-structure.rgen"),
        [row(AccelerationStructure, READ, "")]
    );
    assert_eq!(rows("compiler-habits/heap-is-exact.comp"), [row(StorageImage, WRITE, "")]);
    assert_eq!(rows("compiler-habits/heap-plain-data.comp"), [(None, READ, "Ledger".to_owned())]);
    let taken = [
        row(Sampler, READ, ""),
        row(SampledImage, READ, ""),
        row(StorageImage, WRITE, ""),
        row(UniformBuffer, READ, "Knobs_std140"),
        row(StorageBuffer, READ, "StructuredBuffer"),
    ];
    assert_eq!(rows("compiler-habits/slang-descriptor-heap.slang"), taken);
    let module = fixture("compiler-habits/heap-acceleration-structure.rgen");
    assert_eq!(main(&module).access(main(&module).heap_accesses()[0].heap()), READ);
}

#[test]
fn a_read_only_descriptor_is_never_written() {
    let module = fixture("compiler-habits/newer-gather-opcode.frag");
    assert_eq!(main(&module).access(module.binding("photo").unwrap()), READ);

    let mut it = Assembler::new();
    let variables = [1, 2].map(|sampled| {
        let image = it.ty(Op::TypeImage, &[it.float, 1, 0, 0, 0, sampled, 0]);
        (image, it.bound(StorageClass::UniformConstant, image, 0, sampled))
    });
    let function = it.function(|it| {
        let handles = variables.map(|(image, variable)| it.value(Op::Load, image, &[variable]));
        it.code.extend(instruction(0xfff0, &handles));
    });
    it.entry(ExecutionModel::Fragment, "main", function, &[]);
    let module = Module::from_vec(it.words()).unwrap();
    let facts =
        module.bindings().map(|it| (main(&module).access(it), main(&module).usage(it).is_exact()));
    assert_eq!(Vec::from_iter(facts), [(READ, false), (Access::all(), false)]);
}

#[test]
fn an_atomic_through_a_lost_pointer_is_not_missed() {
    let module = fixture("compiler-habits/escaped-atomic.spvasm");
    let usage = main(&module).usage(module.binding("buf").unwrap());
    assert_eq!((usage.access(), usage.is_exact()), (Access::all(), false));
}

#[test]
fn a_cooperative_load_starts_where_its_pointer_does() {
    let module = fixture("compiler-habits/cooperative-matrix-start.comp");
    let cells = module.binding("cells").unwrap();
    let usage = main(&module).usage(cells);
    assert_eq!(
        (usage.byte_ranges(READ).first(), usage.is_exact()),
        (Some(&(2048..u64::MAX)), true)
    );
    let access = |path| usage.field_access(cells.block().unwrap().field(path).unwrap());
    assert_eq!(["cell[1023]", "cell[1024]", "cell[5000]"].map(access), [NONE, READ, READ]);
}

#[test]
fn an_nv_payload_is_found_by_its_location() {
    let module = fixture("compiler-habits/nv-payload-by-location.rgen");
    let payloads =
        main(&module).ray_payloads().map(|it| (it.name().unwrap(), main(&module).access(it)));
    assert_eq!(Vec::from_iter(payloads), [("color", READ | WRITE), ("shadow", READ | WRITE)]);
}

#[test]
fn a_byte_address_buffer_is_read_through_all_its_aliases() {
    let (module, other) = (
        fixture("compiler-habits/byte-address-struct-load.slang"),
        fixture("compiler-habits/heap-plain-data.comp"),
    );
    // Another module's binding at 0.0 stands for every variable there.
    let read = main(&module).usage(other.binding((0, 0)).unwrap()).byte_ranges(READ);
    assert_eq!(read, [8..12, 16..24, 32..48]);
}
