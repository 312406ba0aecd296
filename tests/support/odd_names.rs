//! Programs whose names clash in every way that a path can, and what must hold of their lists.

use std::collections::BTreeSet;

use spirv_lens::program::Place;
use spirv_lens::spirv::{ExecutionModel, Op, StorageClass};
use spirv_lens::{Module, Program};

use super::assembler::Assembler;

/// Gives a number below the one that it is given.
pub type Choose<'c> = &'c mut dyn FnMut(usize) -> usize;

const VARIABLES: [&str; 14] = [
    "",
    "",
    "a",
    "a",
    "b",
    "A",
    "a.b",
    "a[0]",
    "a[1].b",
    "a.base.b",
    "0",
    "@0",
    "globalParams",
    "globalParams.a",
];
const TYPES: [&str; 7] =
    ["", "A", "a", "type.a", "GlobalParams", "SLANG_ParameterGroup_a", "EntryPointParams"];
const MEMBERS: [&str; 13] =
    ["", "a", "a", "b", "b", "base", "0", "1", "01", "a.b", "@1", "data", "__member0"];

/// The memory, as its set's binding and element or as a word, and the offset of a value in it.
type Spot = (String, u64);

fn pick(choose: Choose<'_>, names: &[&'static str]) -> &'static str {
    names[choose(names.len())]
}

/// A type, its size, and the offsets of the values that are listed in it.
struct Shape {
    id: u32,
    size: u32,
    values: Vec<u32>,
}

fn structure(code: &mut Assembler, choose: Choose<'_>, depth: usize) -> Shape {
    let (mut members, mut values, mut size) = (Vec::new(), Vec::new(), 0);
    for _ in 0..=choose(3) {
        let member = member(code, choose, depth);
        members.push((member.id, size));
        values.extend(member.values.iter().map(|offset| size + offset));
        size += member.size;
    }
    let id = code.structure(&members);
    code.name(id, pick(choose, &TYPES).as_bytes());
    for index in 0..members.len() as u32 {
        code.name_member(id, index, pick(choose, &MEMBERS));
    }
    Shape { id, size, values }
}

fn member(code: &mut Assembler, choose: Choose<'_>, depth: usize) -> Shape {
    match choose(if depth == 0 { 3 } else { 6 }) {
        0 => Shape { id: code.float, size: 4, values: vec![0] },
        1 => Shape { id: code.uint, size: 4, values: vec![0] },
        2 => Shape { id: code.array(code.float, 2, Some(4)), size: 8, values: vec![0] },
        3 | 4 => structure(code, choose, depth - 1),
        _ => {
            let Shape { id, size, values } = structure(code, choose, depth - 1);
            let values = [0, size].into_iter().flat_map(|at| values.iter().map(move |it| at + it));
            Shape { id: code.array(id, 2, Some(size)), size: 2 * size, values: values.collect() }
        }
    }
}

/// A hit shader. It adds its values to `spots`, and its bindings to `bindings`.
fn stage(choose: Choose<'_>, spots: &mut BTreeSet<Spot>, bindings: &mut BTreeSet<u32>) -> Vec<u32> {
    let mut code = Assembler::new();
    let mut variables = Vec::new();
    for _ in 0..=choose(4) {
        let kind = choose(7) as u32;
        let block = structure(&mut code, choose, 2);
        let mut ty = if kind == 4 { code.ty(Op::TypeSampler, &[]) } else { block.id };
        let dimensions = if kind < 5 { choose(4).saturating_sub(1) as u32 } else { 0 };
        for _ in 0..dimensions {
            ty = code.array(ty, 2, None);
        }
        let (variable, memories) = match kind {
            4 => (code.bound(StorageClass::UniformConstant, ty, 0, kind), Vec::new()),
            5 => (code.variable(StorageClass::PushConstant, ty), vec!["push".to_owned()]),
            6 => {
                (code.variable(StorageClass::ShaderRecordBufferKHR, ty), vec!["record".to_owned()])
            }
            _ => {
                let elements =
                    (0..1 << dimensions).map(move |element| format!("{kind}[{element}]"));
                (code.bound(StorageClass::StorageBuffer, ty, 0, kind), elements.collect())
            }
        };
        bindings.extend((kind < 5).then_some(kind));
        for memory in memories {
            spots.extend(block.values.iter().map(|&offset| (memory.clone(), offset.into())));
        }
        code.name(variable, pick(choose, &VARIABLES).as_bytes());
        variables.push(variable);
    }
    let main = code.function(|code| variables.iter().for_each(|&it| code.mention(it)));
    code.entry(ExecutionModel::ClosestHitKHR, "main", main, &variables);
    code.words()
}

/// Makes a program. Every value and binding in it must be listed, under a path that leads back to it.
pub fn assert_listed_rightly(choose: Choose<'_>) -> Program {
    let (mut spots, mut bindings) = (BTreeSet::new(), BTreeSet::new());
    let mut modules = Vec::new();
    for _ in 0..=choose(3) {
        modules.push(Module::from_vec(stage(choose, &mut spots, &mut bindings)).unwrap());
    }
    // Stages often declare the same things.
    if choose(3) == 0 {
        modules.push(Module::from_vec(modules[0].words().to_vec()).unwrap());
    }
    let builder = Program::builder(modules.iter().flat_map(Module::entry_points));
    let builder = bindings.iter().fold(builder, |builder, &at| builder.allow_aliasing((0, at)));
    let program = builder.allow_push_aliasing().link().unwrap();

    let mut listed_spots = BTreeSet::new();
    for listed in program.parameters().unwrap() {
        let found = program.parameter(listed.path()).unwrap();
        assert_eq!(format!("{found:?}"), format!("{listed:?}"));
        let memory = match listed.place() {
            Place::Buffer { binding, element, .. } => format!("{binding}[{element}]"),
            Place::PushConstants => "push".to_owned(),
            _ => "record".to_owned(),
        };
        listed_spots.insert((memory, listed.as_field().offset().unwrap()));
        if let Some(buffer) = listed.resource() {
            assert_eq!(
                format!("{:?}", program.resource(buffer.path()).unwrap()),
                format!("{buffer:?}")
            );
        }
    }
    assert_eq!(listed_spots, spots);

    let mut listed_bindings = BTreeSet::new();
    for listed in program.resources() {
        let found = program.resource(listed.path()).unwrap();
        assert_eq!((format!("{found:?}"), found.count()), (format!("{listed:?}"), listed.count()));
        listed_bindings.insert(listed.binding());
    }
    assert_eq!(listed_bindings, bindings);
    program
}
