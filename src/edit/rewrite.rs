//! Writes a module again, with other decorations and constants.

use std::collections::BTreeMap;
use std::hash::Hash;

use spirv::Decoration;

use crate::binary::{HEADER_WORDS, Id, Instruction, ValueId, instruction_at};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Opcode, OpcodeClass};
use crate::hash::{FastMap, FastSet};
use crate::index::Annotation;
use crate::limits;
use crate::module::Module;
use crate::op;
use crate::types::Scalar;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Target {
    pub(super) id: Id,
    pub(super) member: Option<u32>,
}

pub(super) struct Rewrite<'m> {
    module: &'m Module<'m>,
    /// The new value of each decoration; `None` removes it.
    decorations: BTreeMap<(Target, u32), Option<u32>>,
    constants: FastMap<u32, Scalar>,
}

/// Records a wish, and refuses a second one that differs.
pub(super) fn agree<K: Eq + Hash, V: PartialEq>(
    wishes: &mut FastMap<K, V>,
    key: K,
    value: V,
    describe: impl Fn() -> String,
) -> Result<()> {
    if wishes.get(&key).is_some_and(|earlier| *earlier != value) {
        return Err(Error::new(
            ErrorKind::Conflict,
            format!("two edits move {} to different places", describe()),
        ));
    }
    wishes.insert(key, value);
    Ok(())
}

impl<'m> Rewrite<'m> {
    pub(super) fn new(module: &'m Module<'m>) -> Self {
        Self { module, decorations: BTreeMap::new(), constants: FastMap::default() }
    }

    pub(super) fn decorate(&mut self, target: Target, decoration: Decoration, value: Option<u32>) {
        self.decorations.insert((target, decoration as u32), value);
    }

    pub(super) fn set_constant(&mut self, id: ValueId, value: Scalar) {
        self.constants.insert(id.0, value);
    }

    pub(super) fn finish(self) -> Result<Vec<u32>> {
        let words = self.module.words();
        let (ungrouped, mut added) = self.ungroup()?;
        let mut present = FastSet::default();
        let mut output = Vec::with_capacity(words.len());
        output.extend(&words[..HEADER_WORDS]);
        // Every target of an edit has a decoration, so there is an annotation section to extend.
        let mut annotations_end = HEADER_WORDS;
        for instruction in self.module.instructions() {
            match (decorated_by(instruction), instruction.opcode()) {
                (Some(key), _) if self.decorations.contains_key(&key) => {
                    present.insert(key);
                    output.extend(
                        self.decorations[&key].iter().flat_map(|&value| encode_plain(key, value)),
                    );
                }
                (_, Opcode::GroupDecorate | Opcode::GroupMemberDecorate) => {
                    output.extend(without_targets(instruction, &ungrouped));
                }
                _ => output.extend(
                    self.with_new_value(instruction).as_deref().unwrap_or(instruction.words()),
                ),
            }
            if instruction.opcode().class() == Some(OpcodeClass::Annotation) {
                annotations_end = output.len();
            }
        }
        for (&key, value) in self.decorations.iter().filter(|(key, _)| !present.contains(key)) {
            added.extend(value.iter().flat_map(|&value| encode_plain(key, value)));
        }
        output.splice(annotations_end..annotations_end, added);
        Ok(output)
    }

    /// A group's decoration cannot change for one target. So such a target leaves its groups, and
    /// gets copies of their other decorations. Returns those targets, and the copies.
    fn ungroup(&self) -> Result<(FastSet<Target>, Vec<u32>)> {
        let words = self.module.words();
        let key_of = |annotation: &Annotation| {
            Some((
                Target { id: annotation.target, member: annotation.member() },
                annotation.key.decoration()?,
            ))
        };
        let from_groups =
            self.module.declarations().index.all_annotations().iter().filter_map(|annotation| {
                let source = instruction_at(words, annotation.offset)?;
                Some((key_of(annotation)?, source))
                    .filter(|_| source.word(1) != annotation.target.0)
            });
        let is_edited = |key| self.decorations.contains_key(&key);
        let targets: FastSet<Target> =
            from_groups.clone().filter(|&(key, _)| is_edited(key)).map(|(key, _)| key.0).collect();
        let mut copies = Vec::new();
        for ((target, _), source) in
            from_groups.filter(|&(key, _)| targets.contains(&key.0) && !is_edited(key))
        {
            let opcode = match (target.member, source.opcode()) {
                (None, opcode) => opcode,
                (Some(_), Opcode::DecorateString) => Opcode::MemberDecorateString,
                (Some(_), Opcode::DecorateId) => Opcode::MemberDecorateIdEXT,
                (Some(_), _) => Opcode::MemberDecorate,
            };
            if source.words().len() == usize::from(u16::MAX)
                || copies.len() > limits::UNGROUPED_GROWTH * words.len()
            {
                return Err(limits::too_much_work("expanding the decoration groups"));
            }
            copies.extend(encode(opcode, target, source.words_from(2)));
        }
        Ok((targets, copies))
    }

    fn with_new_value(&self, instruction: Instruction<'_>) -> Option<Vec<u32>> {
        let value = *self.constants.get(&instruction.result_id()?.0)?;
        // A narrow signed integer is sign-extended to its word.
        let bits =
            if value.ty().is_signed_integer() { value.signed() as u64 } else { value.to_bits() };
        let (opcode, literal_words) = match value.as_bool() {
            Some(true) => (Opcode::SpecConstantTrue, 0),
            Some(false) => (Opcode::SpecConstantFalse, 0),
            None => (Opcode::SpecConstant, value.ty().bits().div_ceil(32) as usize),
        };
        let operands = [instruction.word(1), instruction.word(2), bits as u32, (bits >> 32) as u32];
        Some(assemble(opcode, operands.into_iter().take(2 + literal_words)))
    }
}

fn decorated_by(instruction: Instruction<'_>) -> Option<(Target, u32)> {
    if let Some(op::Decorate { target, decoration, .. }) = instruction.decode() {
        return Some((Target { id: target, member: None }, decoration.as_raw()));
    }
    let op::MemberDecorate { target, member, decoration, .. } = instruction.decode()?;
    Some((Target { id: target, member: Some(member) }, decoration.as_raw()))
}

fn without_targets(group_use: Instruction<'_>, removed: &FastSet<Target>) -> Vec<u32> {
    let width = 1 + usize::from(group_use.opcode() == Opcode::GroupMemberDecorate);
    let targets = group_use.words_from(2).chunks_exact(width);
    let kept = targets.filter(|target| {
        !removed.contains(&Target { id: Id(target[0]), member: target.get(1).copied() })
    });
    assemble(group_use.opcode(), std::iter::once(group_use.word(1)).chain(kept.flatten().copied()))
}

fn encode_plain((target, decoration): (Target, u32), value: u32) -> Vec<u32> {
    let opcode = if target.member.is_some() { Opcode::MemberDecorate } else { Opcode::Decorate };
    encode(opcode, target, &[decoration, value])
}

fn encode(opcode: Opcode, target: Target, decoration: &[u32]) -> Vec<u32> {
    assemble(
        opcode,
        std::iter::once(target.id.0).chain(target.member).chain(decoration.iter().copied()),
    )
}

fn assemble(opcode: Opcode, operands: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut words: Vec<u32> = std::iter::once(0).chain(operands).collect();
    words[0] = (words.len() as u32) << 16 | u32::from(opcode.as_raw());
    words
}
