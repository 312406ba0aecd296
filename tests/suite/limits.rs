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

/// Entry point `i` names the uniform buffers 0 to `i`, and buffer `i` has `4 * i + 4` bytes.
#[cfg(feature = "requirements")]
fn entry_points_with_growing_buffers(model: ExecutionModel, count: u32) -> Module<'static> {
    let mut it = Assembler::new();
    let mut below = None;
    for index in 0..count {
        let block = it.structure(&[(it.float, 4 * index)]);
        let buffer = it.bound(StorageClass::Uniform, block, 0, index);
        let helper = it.function(|it| {
            it.mention(buffer);
            below.into_iter().for_each(|below| it.call(below, &[]));
        });
        let main = it.function(|it| it.call(helper, &[]));
        it.entry(model, &format!("main{index}"), main, &[]);
        below = Some(helper);
    }
    Module::from_vec(it.words()).unwrap()
}

#[test]
#[cfg(feature = "requirements")]
fn the_needs_of_entry_points_that_share_many_bindings_are_whole_or_say_that_they_are_not() {
    const GAVE_UP: &str = "share more than can be measured";
    let needs_of = |model| {
        let requirements = entry_points_with_growing_buffers(model, 6000).requirements();
        String::from_iter(requirements.needs().map(|need| format!("{need}\n")))
    };

    let compute = needs_of(ExecutionModel::GLCompute);
    assert!(compute.contains("maxUniformBufferRange") && compute.contains("24000"), "{compute}");
    assert!(!compute.contains(GAVE_UP), "{compute}");
    assert!(needs_of(ExecutionModel::Fragment).contains(GAVE_UP));
}

#[test]
fn static_use_is_exact_however_much_entry_points_share() {
    let mut it = Assembler::new();
    let (mut below, zero) = (None, it.constant(0));
    for index in 0..3000 {
        let buffer = it.buffer(index);
        let helper = it.function(|it| {
            it.statement(Op::Store, &[buffer, zero]);
            below.into_iter().for_each(|below| it.call(below, &[]));
        });
        let main = it.function(|it| it.call(helper, &[]));
        it.entry(ExecutionModel::GLCompute, &format!("main{index}"), main, &[]);
        below = Some(helper);
    }
    let module = Module::from_vec(it.words()).unwrap();
    let slots = |entries: &[spirv_lens::EntryPoint<'_>]| {
        PipelineLayout::builder(entries.iter().copied()).build().unwrap().sets()[0].bindings().len()
    };
    for index in [1, 2999, 1500] {
        let entry = module.entry_point(&format!("main{index}")).unwrap();
        assert_eq!((slots(&[entry]), entry.is_usage_exact()), (index + 1, true));
        assert!(entry.bindings().all(|it| entry.access(it) == Access::WRITE));
    }
    assert_eq!(slots(&Vec::from_iter(module.entry_points().take(2000))), 2000);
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
#[cfg(feature = "program")]
fn many_buffers_of_one_wide_struct() {
    let buffers = |count: u32| {
        let mut it = Assembler::new();
        let wide = it.structure(&Vec::from_iter((0..count).map(|at| (it.float, 4 * at))));
        (0..count).for_each(|at| it.name_member(wide, at, &format!("m{at}")));
        let mut all = Vec::new();
        for binding in 0..count {
            let buffer = it.bound(StorageClass::StorageBuffer, wide, 0, binding);
            it.name(buffer, format!("b{binding}").as_bytes());
            all.push(buffer);
        }
        Module::from_vec(it.compute(|it| all.iter().for_each(|&buffer| it.mention(buffer))))
    };
    let module = buffers(10_000).unwrap();
    let program = PipelineLayout::builder(module.entry_points()).link().unwrap();
    assert_eq!(program.parameter("b9999.m9998").unwrap().as_field().offset(), Some(4 * 9998));
    assert_error(program.parameter("typo"), ErrorKind::NotFound, &["`typo`"]);
    assert_error(program.parameters().map(drop), KIND, &["listing the parameters"]);
    assert_error(buffers(16_000), KIND, &["members in all variables"]);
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
    let private = module.variables().find(|it| it.id().as_raw() == one).unwrap();
    assert_eq!((main.bindings().count(), main.usage(private).is_exact()), (2, false));
}

#[test]
fn a_function_that_cannot_be_traced_harms_only_the_entry_points_that_reach_it() {
    let mut it = Assembler::new();
    let (buffers, zero) =
        (Vec::from_iter((0..3000).map(|binding| it.buffer(binding))), it.constant(0));
    let tile = it.array(it.uint, 8, None);
    let [own, foreign] = [it.uint, tile].map(|ty| it.variable(StorageClass::Workgroup, ty));
    let pointer = it.pointer(StorageClass::StorageBuffer, it.uint);
    // Each choice adds a buffer to the set that the pointer may be, which is quadratic.
    let costly = it.function(|it| {
        buffers[2..]
            .iter()
            .fold(buffers[1], |either, &next| it.value(Op::Select, pointer, &[zero, either, next]));
        it.statement(Op::Store, &[own, zero]);
    });
    let cheap = it.function(|it| {
        [buffers[0], foreign].iter().for_each(|&to| it.statement(Op::Store, &[to, zero]))
    });
    it.entry(ExecutionModel::GLCompute, "costly", costly, &[]);
    it.entry(ExecutionModel::GLCompute, "cheap", cheap, &[]);
    let module = Module::from_vec(it.words()).unwrap();
    let facts = module.entry_points().map(|entry| {
        let access = entry.access(entry.bindings().next().unwrap());
        assert_eq!(entry.device_address_access(), Access::empty());
        (entry.bindings().count(), access, entry.is_usage_exact(), entry.workgroup_memory_size())
    });
    assert_eq!(
        Vec::from_iter(facts),
        [(2999, Access::all(), false, Some(4)), (1, Access::WRITE, true, Some(32))]
    );
}

#[test]
#[cfg(feature = "edit")]
fn an_edit_and_an_override_for_each_of_many_bindings() {
    const COUNT: u32 = 40_000;
    let mut it = Assembler::new();
    let sampler = it.ty(Op::TypeSampler, &[]);
    let mut names = Vec::new();
    for number in 0..COUNT {
        let variable = it.bound(StorageClass::UniformConstant, sampler, 0, number);
        let constant = it.global(Op::SpecConstant, it.uint, &[0]);
        it.decorate(constant, Decoration::SpecId, &[number]);
        for id in [variable, constant] {
            let name = crate::support::assembler::string(format!("n{number}").as_bytes());
            names.extend(instruction(Op::Name as u32, &[vec![id], name].concat()));
        }
    }
    it.annotations.splice(0..0, names);
    let module = Module::from_vec(it.compute(|_| {})).unwrap();
    let mut builder = PipelineLayout::builder(module.entry_points()).all_declared();
    let mut editor = module.edit();
    for number in 0..COUNT {
        let name = format!("n{number}");
        builder = builder.binding(&*name, spirv_lens::pipeline::Override::new().count(number + 1));
        editor = editor.move_binding(&*name, 1, COUNT - number).set_default(&*name, number);
    }
    assert!(
        builder.build().unwrap().sets()[0]
            .bindings()
            .iter()
            .all(|it| it.count() == it.binding() + 1)
    );
    let edited = Module::from_vec(editor.apply().unwrap()).unwrap();
    assert_eq!(edited.binding("n7").unwrap().binding(), COUNT - 7);
    assert!(edited.spec_constants().all(|it| it.value() == it.spec_id().into()));
}
