//! Both sides of each limit, and shapes that punish recursion or repeated work.

use spirv_lens::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use spirv_lens::{Access, ErrorKind, Module, PipelineLayout};

use crate::support::assembler::{Assembler, instruction};
use crate::support::assert_error;

const KIND: ErrorKind = ErrorKind::LimitExceeded;

#[test]
fn module_size() {
    let mut words = vec![0; (64 << 20) + 1];
    words[0] = 0x0723_0203;
    assert_error(Module::from_words(&words), KIND, &["256 MiB"]);
}

#[test]
fn nesting() {
    let nested = |depth, op: Op| {
        let mut it = Assembler::new();
        (0..depth).fold(it.uint, |inner, _| it.ty(op, &[inner]));
        Module::from_vec(it.compute(|_| {}))
    };
    assert!(nested(255, Op::TypeStruct).is_ok() && nested(1024, Op::TypeRuntimeArray).is_ok());
    assert_error(nested(256, Op::TypeStruct), KIND, &["structs", "255"]);
    assert_error(nested(1025, Op::TypeRuntimeArray), KIND, &["1024"]);
}

#[test]
fn decorations_and_groups() {
    let mut it = Assembler::new();
    (0..1025).for_each(|_| it.decorate(it.uint, Decoration::Flat, &[]));
    assert_error(Module::from_vec(it.compute(|_| {})), KIND, &["decorations on one target"]);

    let mut it = Assembler::new();
    let group = it.id();
    (0..1000).for_each(|_| it.decorate(group, Decoration::Flat, &[]));
    it.annotations.extend(instruction(Op::DecorationGroup as u32, &[group]));
    it.annotations.extend(instruction(
        Op::GroupDecorate as u32,
        &Vec::from_iter([group].into_iter().chain(100..60_000)),
    ));
    assert_error(Module::from_vec(it.compute(|_| {})), KIND, &["decoration groups"]);
}

#[test]
fn set_numbers_and_locations() {
    let mut it = Assembler::new();
    let (sampler, huge) = (it.ty(Op::TypeSampler, &[]), it.array(it.float, 1 << 30, None));
    let (bound, input) = (
        it.bound(StorageClass::UniformConstant, sampler, u32::MAX, 0),
        it.variable(StorageClass::Input, huge),
    );
    it.decorate(input, Decoration::Location, &[0]);
    let main = it.function(|_| {});
    it.entry(ExecutionModel::Vertex, "main", main, &[bound, input]);
    let module = Module::from_vec(it.words()).unwrap();
    assert_error(
        PipelineLayout::builder(module.entry_points()).build(),
        KIND,
        &["set 4294967295", "4096 sets"],
    );
    assert_error(module.entry_point("main").unwrap().vertex_input(), KIND, &["locations"]);
}

#[test]
fn a_deep_chain_under_many_entry_points_stays_exact() {
    let mut it = Assembler::new();
    let (buffer, idle) = (it.buffer(0), it.buffer(1));
    let last = it.function(|it| it.statement(Op::Store, &[buffer, it.uint]));
    let first = (0..50_000)
        .fold(last, |callee, _| it.function(|it| (0..2).for_each(|_| it.call(callee, &[]))));
    for index in 0..5000 {
        let main = it.function(|it| it.call(first, &[]));
        it.entry(ExecutionModel::GLCompute, &format!("main{index}"), main, &[]);
    }
    let module = Module::from_vec(it.words()).unwrap();
    for entry in module.entry_points() {
        let uses = Vec::from_iter(
            entry
                .bindings()
                .map(|it| (it.id().as_raw(), entry.access(it), entry.usage(it).is_exact())),
        );
        assert_eq!(uses, [(buffer, Access::WRITE, true)], "and not {idle}");
    }
}

#[test]
fn past_the_work_budget_usage_is_conservative_and_says_so() {
    let mut it = Assembler::new();
    let buffers = Vec::from_iter((0..4000).map(|binding| it.buffer(binding)));
    let shared = it.function(|it| buffers[1..].iter().for_each(|&buffer| it.mention(buffer)));
    for index in 0..4000 {
        let main = it.function(|it| it.call(shared, &[]));
        it.entry(ExecutionModel::GLCompute, &format!("main{index}"), main, &[]);
    }
    let module = Module::from_vec(it.words()).unwrap();
    let entry = module.entry_point("main7").unwrap();
    let usage = entry.usage(module.binding((0, 0)).unwrap());
    assert_eq!((entry.bindings().count(), usage.access()), (4000, Access::READ | Access::WRITE));
    assert_eq!(
        PipelineLayout::builder(module.entry_points()).all_declared().build().unwrap().sets()[0]
            .bindings()
            .len(),
        4000
    );
    assert!(!usage.is_exact() && !usage.is_listed() && !entry.is_usage_exact());
}

#[test]
fn many_variables_of_one_wide_struct() {
    let outputs = |count| {
        let mut it = Assembler::new();
        let wide = it.structure(&vec![(it.float, 0); 3000]);
        let outputs = Vec::from_iter((0..count).map(|_| it.variable(StorageClass::Output, wide)));
        outputs.iter().for_each(|&output| it.decorate(output, Decoration::XfbBuffer, &[0]));
        let main = it.function(|_| {});
        it.entry(ExecutionModel::Vertex, "main", main, &outputs);
        Module::from_vec(it.words())
    };
    assert_error(
        outputs(2).unwrap().entry_point("main").unwrap().feedback_buffers(),
        KIND,
        &["captured outputs"],
    );
    assert_error(outputs(3000), KIND, &["members in all variables"]);
}

#[test]
fn tracing_that_never_settles_ends_conservatively() {
    let mut it = Assembler::new();
    let [first, second] = [0, 1].map(|binding| it.buffer(binding));
    let pointer = it.pointer(StorageClass::Private, it.uint);
    let [one, other] =
        [(); 2].map(|()| it.global(Op::Variable, pointer, &[StorageClass::Private as u32]));
    // The copy takes the phi's id, and so undoes in every round what the phi has gathered.
    let words = it.compute(|it| {
        let phi = it.value(Op::Phi, pointer, &[one, 1, other, 1]);
        it.statement(Op::CopyObject, &[pointer, phi, one]);
        [first, second].iter().for_each(|&buffer| it.mention(buffer));
    });
    let module = Module::from_vec(words).unwrap();
    let main = module.entry_point("main").unwrap();
    assert_eq!((main.bindings().count(), main.is_usage_exact()), (2, false));
}
