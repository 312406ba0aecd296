//! Random blocks and random edits of them, against a naive model that lists every byte.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use spirv_lens::program::{Invalidated, SharedSet};
use spirv_lens::spirv::{ExecutionModel, Op, StorageClass};
use spirv_lens::{Module, Program};

use crate::support::assembler::Assembler;
use crate::support::pick;
use crate::support::program::link;

#[derive(Clone, PartialEq, Debug)]
enum Type {
    Float,
    Uint,
    Pair,
    /// The element, the length, and the bytes between elements.
    Array(Box<Type>, u32, u32),
    Struct(Vec<Member>),
}

#[derive(Clone, PartialEq, Debug)]
struct Member {
    name: String,
    /// The bytes before it.
    gap: u32,
    ty: Type,
}

fn random_name(random: &mut Rng) -> String {
    format!("m{}", random.u64(..))
}

fn random_type(random: &mut Rng, depth: u32) -> Type {
    match random.u32(..if depth == 0 { 3 } else { 6 }) {
        0 => Type::Float,
        1 => Type::Uint,
        2 => Type::Pair,
        3 | 4 => Type::Array(
            Box::new(random_type(random, depth - 1)),
            random.u32(2..5),
            pick(random, &[0, 0, 8]),
        ),
        _ => random_struct(random, depth - 1),
    }
}

fn random_struct(random: &mut Rng, depth: u32) -> Type {
    let count = random.u32(2..5);
    Type::Struct(Vec::from_iter((0..count).map(|_| Member {
        name: random_name(random),
        gap: pick(random, &[0, 0, 8]),
        ty: random_type(random, depth),
    })))
}

impl Type {
    /// Everything is a multiple of 8 bytes, so a pair is never split.
    fn size(&self) -> u32 {
        match self {
            Self::Array(element, length, gap) => (element.size() + gap) * length,
            Self::Struct(members) => members.iter().map(|it| it.gap + it.ty.size()).sum(),
            _ => 8,
        }
    }

    /// Changes one thing at a random depth. Half of the edits keep what follows in its place.
    fn edit(&mut self, random: &mut Rng) {
        match self {
            Self::Float => *self = Self::Uint,
            Self::Uint | Self::Pair => {}
            Self::Array(element, ..) if random.bool() => element.edit(random),
            Self::Array(_, length, _) => *length = random.u32(2..6),
            Self::Struct(members) => {
                let at = random.usize(..members.len());
                let size = members[at].ty.size();
                match random.u32(..7) {
                    0 => members[at].name = random_name(random),
                    1 => members[at].gap ^= 8,
                    2 => members.swap(0, at),
                    3 if members.len() > 2 => {
                        let gone = members.remove(at);
                        if let Some(next) = members.get_mut(at) {
                            next.gap += gone.gap + size;
                        }
                    }
                    4 => {
                        members.truncate(at.max(2));
                        members.push(Member {
                            name: random_name(random),
                            gap: 0,
                            ty: random_type(random, 2),
                        });
                    }
                    _ => members[at].ty.edit(random),
                }
            }
        }
    }

    fn declare(&self, it: &mut Assembler) -> u32 {
        match self {
            Self::Float => it.float,
            Self::Uint => it.uint,
            Self::Pair => it.ty(Op::TypeVector, &[it.float, 2]),
            Self::Array(element, length, gap) => {
                let id = element.declare(it);
                it.array(id, *length, Some(element.size() + gap))
            }
            Self::Struct(members) => {
                let (mut placed, mut end) = (Vec::new(), 0);
                for member in members {
                    placed.push((member.ty.declare(it), end + member.gap));
                    end += member.gap + member.ty.size();
                }
                let id = it.structure(&placed);
                (0..)
                    .zip(members)
                    .for_each(|(index, member)| it.name_member(id, index, &member.name));
                id
            }
        }
    }

    /// Lists this value and every part of it, each element on its own.
    fn list(&self, path: String, offset: u32, model: &mut Model) {
        let kind = match self {
            Self::Float => "float",
            Self::Uint => "uint",
            Self::Pair => "pair",
            Self::Array(element, length, gap) => {
                for index in 0..*length {
                    element.list(
                        format!("{path}[{index}]"),
                        offset + index * (element.size() + gap),
                        model,
                    );
                }
                "array"
            }
            Self::Struct(members) => {
                let mut end = offset;
                for member in members {
                    member.ty.list(format!("{path}.{}", member.name), end + member.gap, model);
                    end += member.gap + member.ty.size();
                }
                "struct"
            }
        };
        let size = match kind {
            "float" | "uint" => 4,
            "pair" => 8,
            _ => 0,
        };
        model.bytes.extend((offset..offset + size).map(|byte| (byte, path.clone())));
        model.paths.insert(path, (offset, kind));
    }

    /// A stage that loads the whole block.
    fn stage(&self, model: ExecutionModel) -> Module<'static> {
        let mut it = Assembler::new();
        let block = self.declare(&mut it);
        let variable = it.bound(StorageClass::StorageBuffer, block, 0, 0);
        it.name(variable, b"block");
        let main = it.function(|it| _ = it.value(Op::Load, block, &[variable]));
        it.entry(model, "main", main, &[]);
        Module::from_vec(it.words()).unwrap()
    }
}

#[derive(Default, PartialEq)]
struct Model {
    /// The offset and the kind of everything that has a path.
    paths: BTreeMap<String, (u32, &'static str)>,
    /// The path of the value that has each byte.
    bytes: BTreeMap<u32, String>,
}

impl Model {
    fn of(block: &Type) -> Self {
        let mut model = Self::default();
        block.list("block".to_owned(), 0, &mut model);
        model
    }
}

fn without_indices(path: &str) -> String {
    path.split(['[', ']']).step_by(2).collect()
}

fn is_within(path: &str, whole: &str) -> bool {
    path.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Returns whether they link, and whether with a warning.
fn check_linking_and_sharing(blocks: &[Type; 2], [one, other]: &[Model; 2]) -> (bool, bool) {
    let has_moved =
        one.paths.iter().any(|(path, own)| other.paths.get(path).is_some_and(|it| it != own));
    let shared_bytes =
        one.bytes.iter().filter_map(|(byte, path)| Some((path, other.bytes.get(byte)?)));
    let clashes = Vec::from_iter(shared_bytes.filter(|(own, others)| own != others));
    let has_two_types = clashes.iter().any(|&(own, others)| one.paths[own] != other.paths[others]);

    let stages =
        [blocks[0].stage(ExecutionModel::Vertex), blocks[1].stage(ExecutionModel::Fragment)];
    let linked = link(&stages);
    assert_eq!(linked.is_err(), has_moved || has_two_types, "{linked:?}");
    if let Ok(program) = &linked {
        assert_eq!(program.warnings().len() > 0, !clashes.is_empty());
        for (path, &(offset, _)) in one.paths.iter().chain(&other.paths) {
            assert_eq!(program.parameter(path).unwrap().as_field().offset(), Some(offset.into()));
        }
    }
    let programs = stages.map(|stage| link(&[stage]).unwrap());
    let shared = SharedSet::new(0, &programs);
    assert_eq!(shared.is_err(), has_moved || !clashes.is_empty(), "{shared:?}");
    (linked.is_ok(), linked.is_ok() && !clashes.is_empty())
}

fn check_changes([old, new]: &[Program; 2], [before, after]: &[Model; 2]) {
    let changes = Vec::from_iter(old.changes(new));
    assert!(changes.iter().all(|it| it.invalidates().contains(Invalidated::CONTENTS)));
    let members = changes.iter().filter_map(|it| it.path()).filter(|&path| path != "block");
    let reported = BTreeSet::from_iter(members.map(without_indices));
    let all = before.paths.keys().chain(after.paths.keys());
    let differing = all.filter(|&path| before.paths.get(path) != after.paths.get(path));
    let differing = BTreeSet::from_iter(differing.map(|path| without_indices(path)));
    for path in &differing {
        assert!(reported.iter().any(|whole| is_within(path, whole)), "{path}: {changes:?}");
    }
    assert!(reported.is_subset(&differing), "{changes:?}");
}

fn check_carrying(
    programs: &[Program; 2],
    blocks: &[Type; 2],
    [before, after]: &[Model; 2],
    random: &mut Rng,
) {
    let old_bytes = Vec::from_iter((0..blocks[0].size()).map(|_| random.u8(1..)));
    let mut expected = vec![0; blocks[1].size() as usize];
    let mut bytes = expected.clone();
    let [old, new] = programs.each_ref().map(|it| it.parameter("block").unwrap());
    let unset = new.carry_over(&mut bytes, &old, &old_bytes).unwrap();
    for (&byte, path) in &after.bytes {
        let (offset, kind) = after.paths[path];
        let earlier = before.paths.get(path).filter(|it| it.1 == kind);
        if let Some((old_offset, _)) = earlier {
            expected[byte as usize] = old_bytes[(old_offset + byte - offset) as usize];
        }
        let listed = unset.iter().filter(|whole| is_within(path, whole)).count();
        assert_eq!(listed, usize::from(earlier.is_none()), "{path}: {unset:?}");
    }
    assert_eq!(bytes, expected);
}

#[test]
fn linking_sharing_and_reloading_agree_with_the_model() {
    let mut outcomes = BTreeMap::<_, u32>::new();
    for seed in 0..1500 {
        println!("seed {seed}");
        let mut random = Rng::with_seed(seed);
        let first = random_struct(&mut random, 3);
        let mut blocks = [first.clone(), first];
        for _ in 0..random.u32(1..4) {
            blocks[random.usize(..2)].edit(&mut random);
        }
        let models = blocks.each_ref().map(Model::of);
        *outcomes.entry(check_linking_and_sharing(&blocks, &models)).or_default() += 1;
        let programs =
            blocks.each_ref().map(|it| link(&[it.stage(ExecutionModel::Vertex)]).unwrap());
        check_changes(&programs, &models);
        check_carrying(&programs, &blocks, &models, &mut random);
    }
    assert!(outcomes.len() == 3 && outcomes.values().all(|&count| count > 100), "{outcomes:?}");
}
