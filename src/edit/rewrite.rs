//! Writes a module again, with other decorations and constants.
//!
//! Each instruction is copied, changed or dropped in its place. A decoration that had no
//! instruction of its own is added at the end of the annotations.

use std::collections::BTreeMap;
use std::hash::Hash;

use spirv::Decoration;

use crate::binary::{HEADER_WORDS, Id, Instruction, ValueId, instruction_at};
use crate::error::{Result, bail};
use crate::grammar::{Opcode, OpcodeClass};
use crate::hash::{FastMap, FastSet};
use crate::module::Module;
use crate::types::Scalar;
use crate::{limits, op};

/// What a decoration is on: an id, or one member of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Target {
    pub(super) id: Id,
    pub(super) member: Option<u32>,
}

/// One decoration of one target, by the decoration's number.
type Key = (Target, u32);

pub(super) struct Rewrite<'m> {
    module: &'m Module<'m>,
    /// The new value of each decoration; `None` removes it.
    decorations: BTreeMap<Key, Option<u32>>,
    /// By id, the new defaults of specialization constants.
    constants: FastMap<u32, Scalar>,
}

/// Records where an edit moves `key`, and refuses a second edit that moves it elsewhere.
pub(super) fn agree<K: Eq + Hash, V: PartialEq>(
    wishes: &mut FastMap<K, V>,
    key: K,
    value: V,
    describe: impl Fn() -> String,
) -> Result<()> {
    if wishes.get(&key).is_some_and(|earlier| *earlier != value) {
        bail!(Conflict, "two edits move {} to different places", describe());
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

    /// The words of the module with all changes.
    pub(super) fn finish(self) -> Result<Vec<u32>> {
        let words = self.module.words();
        let ungrouped = self.targets_to_ungroup();
        let mut added = self.copies_from_groups(&ungrouped)?;
        let mut changed_in_place = FastSet::default();
        let mut output = Vec::with_capacity(words.len());
        output.extend(&words[..HEADER_WORDS]);
        // Every target of an edit has a decoration, so there is an annotation section to extend.
        let mut annotations_end = HEADER_WORDS;
        for instruction in self.module.instructions() {
            let opcode = instruction.opcode();
            let edited = decorated_by(instruction).filter(|key| self.decorations.contains_key(key));
            if let Some(key) = edited {
                changed_in_place.insert(key);
                output.extend(self.edited_decoration(key));
            } else if matches!(opcode, Opcode::GroupDecorate | Opcode::GroupMemberDecorate) {
                output.extend(without_targets(instruction, &ungrouped));
            } else if let Some(constant) = self.with_new_value(instruction) {
                output.extend(constant);
            } else {
                output.extend(instruction.words());
            }
            if opcode.class() == Some(OpcodeClass::Annotation) {
                annotations_end = output.len();
            }
        }
        for &key in self.decorations.keys().filter(|key| !changed_in_place.contains(key)) {
            added.extend(self.edited_decoration(key));
        }
        output.splice(annotations_end..annotations_end, added);
        Ok(output)
    }

    /// The instruction for a decoration's new value; no words if it is removed.
    fn edited_decoration(&self, key: Key) -> Vec<u32> {
        let Some(&Some(value)) = self.decorations.get(&key) else { return Vec::new() };
        let (target, decoration) = key;
        let opcode =
            if target.member.is_some() { Opcode::MemberDecorate } else { Opcode::Decorate };
        encode(opcode, target, &[decoration, value])
    }

    /// Every decoration that a target has from a group, with the group's own instruction for it.
    fn group_decorations(&self) -> impl Iterator<Item = (Key, Instruction<'m>)> + use<'m> {
        let words = self.module.words();
        self.module.declarations().index.all_annotations().iter().filter_map(|annotation| {
            let source = instruction_at(words, annotation.offset)?;
            let is_direct = source.word(1) == annotation.target.0;
            if is_direct {
                return None;
            }
            let target = Target { id: annotation.target, member: annotation.member() };
            Some(((target, annotation.key.decoration()?), source))
        })
    }

    /// A group's decoration cannot change for just one target, so such a target leaves its groups.
    fn targets_to_ungroup(&self) -> FastSet<Target> {
        let keys = self.group_decorations().map(|(key, _)| key);
        keys.filter(|key| self.decorations.contains_key(key)).map(|(target, _)| target).collect()
    }

    /// The instructions that give these targets the other decorations of the groups that they leave.
    fn copies_from_groups(&self, ungrouped: &FastSet<Target>) -> Result<Vec<u32>> {
        let most_words = limits::UNGROUPED_GROWTH.saturating_mul(self.module.words().len());
        let mut copies = Vec::new();
        for (key, source) in self.group_decorations() {
            let (target, _) = key;
            if !ungrouped.contains(&target) || self.decorations.contains_key(&key) {
                continue;
            }
            let opcode = match (target.member, source.opcode()) {
                (None, opcode) => opcode,
                (Some(_), Opcode::DecorateString) => Opcode::MemberDecorateString,
                (Some(_), Opcode::DecorateId) => Opcode::MemberDecorateIdEXT,
                (Some(_), _) => Opcode::MemberDecorate,
            };
            // The copy for a member has one word more, which the longest instruction has no room for.
            let is_longest = source.words().len() == usize::from(u16::MAX);
            if is_longest || copies.len() > most_words {
                return Err(limits::too_much_work("expanding the decoration groups"));
            }
            copies.extend(encode(opcode, target, source.words_from(2)));
        }
        Ok(copies)
    }

    /// The instruction with its new default, if it defines a constant that has one.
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

/// The decoration that an instruction applies directly, and not through a group.
fn decorated_by(instruction: Instruction<'_>) -> Option<Key> {
    if let Some(op::Decorate { target, decoration, .. }) = instruction.decode() {
        return Some((Target { id: target, member: None }, decoration.as_raw()));
    }
    let op::MemberDecorate { target, member, decoration, .. } = instruction.decode()?;
    Some((Target { id: target, member: Some(member) }, decoration.as_raw()))
}

/// An `OpGroupDecorate` or `OpGroupMemberDecorate` without some of its targets.
fn without_targets(group_use: Instruction<'_>, removed: &FastSet<Target>) -> Vec<u32> {
    // Each target is an id, or an id and a member.
    let width = if group_use.opcode() == Opcode::GroupMemberDecorate { 2 } else { 1 };
    let targets = group_use.words_from(2).chunks_exact(width);
    let kept = targets.filter(|target| {
        !removed.contains(&Target { id: Id(target[0]), member: target.get(1).copied() })
    });
    assemble(group_use.opcode(), std::iter::once(group_use.word(1)).chain(kept.flatten().copied()))
}

/// `decoration` is the decoration's number and its parameters.
fn encode(opcode: Opcode, target: Target, decoration: &[u32]) -> Vec<u32> {
    let target = std::iter::once(target.id.0).chain(target.member);
    assemble(opcode, target.chain(decoration.iter().copied()))
}

fn assemble(opcode: Opcode, operands: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut words: Vec<u32> = std::iter::once(0).chain(operands).collect();
    words[0] = (words.len() as u32) << 16 | u32::from(opcode.as_raw());
    words
}
