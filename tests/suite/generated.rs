//! Generated modules reflect to what their generator intended.

use std::collections::BTreeSet;

use fastrand::Rng;
use spirv_lens::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use spirv_lens::{Access, Module};

use crate::support::assembler::{Assembler, instruction, string};
use crate::support::pick;

/// A type with its size, its matrix layout, and some paths into it with their offsets and sizes.
struct Laid {
    id: u32,
    size: u32,
    matrix: Option<(u32, bool)>,
    paths: Vec<(String, u32, u32)>,
}

impl Laid {
    fn paths_from(&self, prefix: &str, base: u32) -> Vec<(String, u32, u32)> {
        let inner = self
            .paths
            .iter()
            .map(|(path, offset, size)| (format!("{prefix}{path}"), base + offset, *size));
        inner.chain([(prefix.to_owned(), base, self.size)]).collect()
    }
}

fn random_type(it: &mut Assembler, random: &mut Rng, depth: u32) -> Laid {
    let bytes = pick(random, &[2, 4, 8]);
    let (scalar, rows, columns) =
        (it.ty(Op::TypeFloat, &[8 * bytes]), pick(random, &[2, 3, 4]), pick(random, &[2, 3, 4]));
    let vector = it.ty(Op::TypeVector, &[scalar, rows]);
    match random.usize(..if depth == 0 { 3 } else { 6 }) {
        0 => Laid { id: scalar, size: bytes, matrix: None, paths: vec![] },
        1 => Laid {
            id: vector,
            size: rows * bytes,
            matrix: None,
            paths: vec![("[1]".into(), bytes, bytes)],
        },
        2 => {
            let (stride, row_major) = (pick(random, &[32, 48]), pick(random, &[false, true]));
            let (vectors, offset) = if row_major { (rows, bytes) } else { (columns, stride) };
            let id = it.ty(Op::TypeMatrix, &[vector, columns]);
            Laid {
                id,
                size: vectors * stride,
                matrix: Some((stride, row_major)),
                paths: vec![("[1][0]".into(), offset, bytes)],
            }
        }
        3 => {
            let element = random_type(it, random, depth - 1);
            let (stride, index) =
                (element.size + pick(random, &[0, 8]), random.usize(..rows as usize) as u32);
            let paths = element.paths_from(&format!("[{index}]"), index * stride);
            Laid {
                id: it.array(element.id, rows, Some(stride)),
                size: rows * stride,
                matrix: element.matrix,
                paths,
            }
        }
        _ => random_struct(it, random, depth - 1),
    }
}

fn random_struct(it: &mut Assembler, random: &mut Rng, depth: u32) -> Laid {
    let (mut members, mut size) = (Vec::new(), 0);
    for _ in 0..=random.usize(..4) {
        let (member, offset) = (random_type(it, random, depth), size + pick(random, &[0, 4, 16]));
        size = offset + member.size;
        members.insert(random.usize(..members.len() + 1), (member, offset));
    }
    let id =
        it.structure(&Vec::from_iter(members.iter().map(|(member, offset)| (member.id, *offset))));
    let mut paths = Vec::new();
    for (index, (member, offset)) in (0..).zip(&members) {
        it.annotations.extend(instruction(
            Op::MemberName as u32,
            &[vec![id, index], string(format!("m{index}").as_bytes())].concat(),
        ));
        if let Some((stride, row_major)) = member.matrix {
            it.decorate_member(id, index, Decoration::MatrixStride, &[stride]);
            it.decorate_member(
                id,
                index,
                if row_major { Decoration::RowMajor } else { Decoration::ColMajor },
                &[],
            );
        }
        paths.extend(member.paths_from(&format!(".m{index}"), *offset));
    }
    Laid { id, size, matrix: None, paths }
}

#[test]
fn blocks_have_the_intended_layout() {
    for seed in 0..300 {
        let mut it = Assembler::new();
        let intended = random_struct(&mut it, &mut Rng::with_seed(seed), 3);
        it.bound(StorageClass::Uniform, intended.id, 0, 0);
        let module = Module::from_vec(it.compute(|_| {})).unwrap();
        let block = module.binding((0, 0)).unwrap().block().unwrap();
        assert_eq!(block.size(), Some(intended.size.into()), "seed {seed}");
        for (path, offset, size) in intended.paths {
            assert_eq!(
                block.field(&path[1..]).unwrap().bytes().unwrap(),
                offset as usize..(offset + size) as usize,
                "seed {seed}: {path}"
            );
        }
    }
}

const BUFFERS: usize = 6;

/// A buffer or, from `BUFFERS` on, one of two parameters; a member; and whether it is written.
type Touch = (usize, u32, bool);

#[test]
fn call_graphs_have_the_intended_accesses() {
    for seed in 0..300 {
        let (mut it, mut random) = (Assembler::new(), Rng::with_seed(seed));
        let block = it.structure(&[(it.uint, 0), (it.uint, 4), (it.uint, 8)]);
        let [to_block, to_uint] =
            [block, it.uint].map(|ty| it.pointer(StorageClass::StorageBuffer, ty));
        let buffers = Vec::from_iter(
            (0..BUFFERS as u32)
                .map(|binding| it.bound(StorageClass::StorageBuffer, block, 0, binding)),
        );
        let indices = [0, 1, 2].map(|value| it.constant(value));
        let (mut helpers, mut entries, mut bodies) =
            (Vec::<(u32, BTreeSet<Touch>)>::new(), Vec::new(), Vec::new());
        for index in 0..12 {
            let (id, mut touches) = (it.id(), BTreeSet::new());
            let is_entry = index >= 11 - seed % 4;
            it.define(id, &[to_block; 2][..if is_entry { 0 } else { 2 }], |it, parameters| {
                let pointers = [&buffers[..], parameters].concat();
                for _ in 0..random.usize(..4) {
                    let [first, second] = [(); 2].map(|()| random.usize(..pointers.len()));
                    if helpers.is_empty() || random.usize(..3) == 0 {
                        let (member, writes) =
                            (random.usize(..3), pick(&mut random, &[false, true]));
                        let pointer =
                            it.value(Op::AccessChain, to_uint, &[pointers[first], indices[member]]);
                        if writes {
                            it.statement(Op::Store, &[pointer, indices[0]])
                        } else {
                            _ = it.value(Op::Load, it.uint, &[pointer])
                        }
                        touches.insert((first, member as u32, writes));
                    } else {
                        let (callee, inner) = &helpers[random.usize(..helpers.len())];
                        it.call(*callee, &[pointers[first], pointers[second]]);
                        let actual = |target: usize| {
                            target.checked_sub(BUFFERS).map_or(target, |at| [first, second][at])
                        };
                        touches.extend(
                            inner
                                .iter()
                                .map(|&(target, member, writes)| (actual(target), member, writes)),
                        );
                    }
                }
            });
            bodies.insert(random.usize(..bodies.len() + 1), std::mem::take(&mut it.code));
            if is_entry {
                it.entry(ExecutionModel::GLCompute, &format!("main{index}"), id, &[]);
                entries.push(touches);
            } else {
                helpers.push((id, touches));
            }
        }
        it.code = bodies.concat();

        let module = Module::from_vec(it.words()).unwrap();
        for (entry, intended) in module.entry_points().zip(entries) {
            for (target, binding) in module.bindings().enumerate() {
                let of = |member| {
                    let kinds = [(false, Access::READ), (true, Access::WRITE)].into_iter();
                    Access::from_iter(
                        kinds
                            .filter(|&(writes, _)| intended.contains(&(target, member, writes)))
                            .map(|kind| kind.1),
                    )
                };
                let usage = entry.usage(binding);
                assert_eq!(
                    [0, 1, 2].map(|member| usage.access_at(&[member])),
                    [0, 1, 2].map(of),
                    "seed {seed}"
                );
                assert_eq!(
                    (usage.access(), usage.is_exact()),
                    (of(0) | of(1) | of(2), true),
                    "seed {seed}"
                );
            }
        }
    }
}
