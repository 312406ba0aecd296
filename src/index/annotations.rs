//! Decorations and execution modes, together called *annotations*.
//!
//! All are in one table. Those of one target form a linked list in it, the latest first. A module
//! has its annotations before their targets, so a list is complete when its target is defined. The
//! list of a struct is then split, so that each member has its own.

use std::ffi::CStr;

use spirv::Decoration;

use super::Index;
use crate::binary::{Id, Instruction, instruction_at, read_string};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Opcode, OperandKind, Quantifier};
use crate::limits::{self, ANNOTATIONS_PER_TARGET};
use crate::op;

/// The head of a list: a position in the table, counted from 1. The default, 0, is the empty list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AnnotationList(u32);

impl AnnotationList {
    /// The row of the first annotation. For the empty list it is out of any table's range.
    #[inline]
    fn row(self) -> usize {
        (self.0 as usize).wrapping_sub(1)
    }
}

/// What an annotation says: a decoration's number, or [`Self::EXECUTION_MODE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key(u32);

impl Key {
    pub(crate) const EXECUTION_MODE: Self = Self(u32::MAX);

    pub(crate) const fn of(decoration: Decoration) -> Self {
        Self(decoration as u32)
    }

    /// The decoration's number, if it is one.
    pub(crate) fn decoration(self) -> Option<u32> {
        (self.0 < Self::EXECUTION_MODE.0).then_some(self.0)
    }
}

const NO_MEMBER: u32 = u32::MAX;

/// Keeps a member's number from being taken for [`NO_MEMBER`]. No struct has that many.
fn member_number(word: u32) -> u32 {
    word.min(NO_MEMBER - 1)
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Annotation {
    pub(crate) key: Key,
    /// A decoration's first parameter, or 0. For an execution mode, which mode it is.
    pub(crate) value: u32,
    /// The instruction, whose own target may be a decoration group.
    pub(crate) offset: u32,
    pub(crate) target: Id,
    member: u32,
    next: AnnotationList,
}

impl Annotation {
    /// An annotation of a whole id, which is in no list yet.
    #[inline]
    fn new(source: Instruction<'_>, target: Id, key: Key, value: u32) -> Self {
        let next = AnnotationList::default();
        Self { key, value, offset: source.offset(), target, member: NO_MEMBER, next }
    }

    #[inline]
    pub(crate) fn member(&self) -> Option<u32> {
        (self.member != NO_MEMBER).then_some(self.member)
    }

    /// The words after the decoration or mode.
    pub(crate) fn parameters<'w>(&self, words: &'w [u32]) -> &'w [u32] {
        let Some(instruction) = instruction_at(words, self.offset) else { return &[] };
        // They follow the opcode, the target, perhaps a member, and the decoration or mode.
        let names_member = instruction.decode::<op::MemberDecorate<'_>>().is_some();
        instruction.words_from(if names_member { 4 } else { 3 })
    }

    pub(crate) fn string<'w>(&self, words: &'w [u32]) -> Option<&'w CStr> {
        Some(read_string(self.parameters(words))?.0)
    }
}

impl Index {
    /// Takes any `OpDecorate` form.
    #[inline]
    pub(crate) fn decorate(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let op::Decorate { target, decoration, parameters } = instruction.require()?;
        let (key, value) = read_decoration(instruction, decoration.as_raw(), parameters)?;
        self.has_non_uniform |= key == Key::of(Decoration::NonUniform);
        self.annotate(instruction, Annotation::new(instruction, target, key, value))
    }

    /// Takes any `OpMemberDecorate` form.
    #[inline]
    pub(crate) fn decorate_member(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let op::MemberDecorate { target, member, decoration, parameters } =
            instruction.require()?;
        let (key, value) = read_decoration(instruction, decoration.as_raw(), parameters)?;
        let on_struct = Annotation::new(instruction, target, key, value);
        self.annotate(instruction, Annotation { member: member_number(member), ..on_struct })
    }

    pub(crate) fn add_execution_mode(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let op::ExecutionMode { function, mode, parameters } = instruction.require()?;
        let expected = OperandKind::ExecutionMode.enumerant_parameters(mode.as_raw());
        if parameters.len() < expected.map_or(0, <[_]>::len) {
            return Err(instruction.lacks_operand());
        }
        let annotation = Annotation::new(instruction, function, Key::EXECUTION_MODE, mode.as_raw());
        self.annotate(instruction, annotation)
    }

    /// Copies a group's decorations to the targets of `OpGroupDecorate` or its member form.
    #[cold]
    pub(crate) fn apply_group(
        &mut self,
        words: &[u32],
        instruction: Instruction<'_>,
    ) -> Result<()> {
        let group = Id(instruction.word(1));
        if self.definition(words, group).map(Instruction::opcode) != Some(Opcode::DecorationGroup) {
            return Err(self.not_a("a decoration group", group, instruction));
        }
        // Each target is an id, or an id and a member.
        let width = if instruction.opcode() == Opcode::GroupMemberDecorate { 2 } else { 1 };
        if instruction.words_from(2).len() % width != 0 {
            return Err(instruction.lacks_operand());
        }
        let list = self.annotations_of(group);
        self.check_length(list, instruction)?;
        let shared: Vec<Annotation> = self.walk(list).copied().collect();
        for target in instruction.words_from(2).chunks_exact(width) {
            self.group_budget.spend(shared.len()).map_err(|_| {
                limits::too_much_work("expanding the decoration groups").at(instruction.offset())
            })?;
            let member = target.get(1).map_or(NO_MEMBER, |&member| member_number(member));
            // In reverse, so that the copies have the order of the group's own list.
            for &original in shared.iter().rev() {
                let copy = Annotation { target: Id(target[0]), member, ..original };
                self.annotate(instruction, copy)?;
            }
        }
        Ok(())
    }

    /// Puts an annotation at the head of its target's list. An error blames `source`.
    #[inline]
    fn annotate(&mut self, source: Instruction<'_>, annotation: Annotation) -> Result<()> {
        let slot = self.slots.get_mut(annotation.target.0);
        if slot.definition != 0 {
            return Err(comes_too_late(source, annotation.target));
        }
        self.annotations.push(Annotation { next: slot.annotations, ..annotation });
        slot.annotations = AnnotationList(self.annotations.len() as u32);
        Ok(())
    }

    /// Moves each member annotation of the struct `id` to that member's list, so that a wide
    /// struct is not searched for every member. `list_of` is shown each such annotation with its
    /// member, and returns the member's list. One for a member that does not exist is dropped.
    #[inline]
    pub(crate) fn split_by_member<M>(
        &mut self,
        id: Id,
        members: &mut [M],
        list_of: impl for<'m> Fn(&'m mut M, &Annotation) -> &'m mut AnnotationList,
    ) {
        let mut of_struct = AnnotationList::default();
        let mut rest = self.annotations_of(id);
        while let Some(annotation) = self.annotations.get_mut(rest.row()) {
            let current = rest;
            rest = annotation.next;
            let list = match annotation.member() {
                None => &mut of_struct,
                Some(member) => match members.get_mut(member as usize) {
                    Some(member) => list_of(member, annotation),
                    None => continue,
                },
            };
            annotation.next = *list;
            *list = current;
        }
        self.slots.get_mut(id.0).annotations = of_struct;
    }

    #[inline]
    pub(crate) fn annotations_of(&self, id: impl Into<Id>) -> AnnotationList {
        self.slots.get(id.into().0).annotations
    }

    /// Every annotation in the module, with decoration groups applied.
    pub(crate) fn all_annotations(&self) -> &[Annotation] {
        &self.annotations
    }

    /// The annotations of a list. It stops just past the limit, so that a look-up takes bounded
    /// time. No list that reflection depends on is cut: those have passed [`Self::check_length`].
    #[inline]
    pub(crate) fn walk(&self, list: AnnotationList) -> impl Iterator<Item = &Annotation> + Clone {
        let at = |list: AnnotationList| self.annotations.get(list.row());
        std::iter::successors(at(list), move |last| at(last.next)).take(ANNOTATIONS_PER_TARGET + 1)
    }

    /// Refuses a list with more annotations than the limit. The error blames `owner`.
    #[inline]
    pub(crate) fn check_length(&self, list: AnnotationList, owner: Instruction<'_>) -> Result<()> {
        // A list leads from later rows to earlier ones, so it is no longer than its head's position.
        let may_be_long = list.0 as usize > ANNOTATIONS_PER_TARGET;
        if may_be_long && self.walk(list).count() > ANNOTATIONS_PER_TARGET {
            return Err(too_many_annotations(owner));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn find(&self, list: AnnotationList, key: Key) -> Option<&Annotation> {
        self.walk(list).find(|annotation| annotation.key == key)
    }

    /// The first parameter of a decoration, or 0 if it has none; `None` without the decoration.
    #[inline]
    pub(crate) fn value(&self, list: AnnotationList, decoration: Decoration) -> Option<u32> {
        self.find(list, Key::of(decoration)).map(|annotation| annotation.value)
    }

    #[inline]
    pub(crate) fn has(&self, list: AnnotationList, decoration: Decoration) -> bool {
        self.value(list, decoration).is_some()
    }
}

/// The key and value of a decoration, once it is checked that it has its first parameter.
#[inline]
fn read_decoration(
    instruction: Instruction<'_>,
    number: u32,
    parameters: &[u32],
) -> Result<(Key, u32)> {
    const STRINGS: [Key; 2] =
        [Key::of(Decoration::UserSemantic), Key::of(Decoration::UserTypeGOOGLE)];
    // No decoration's number may be taken for the key of execution modes.
    let key = Key(number.min(Key::EXECUTION_MODE.0 - 1));
    match parameters.first() {
        None if takes_parameters(number) => Err(instruction.lacks_operand()),
        Some(_) if STRINGS.contains(&key) && read_string(parameters).is_none() => {
            Err(instruction.incomplete())
        }
        first => Ok((key, first.copied().unwrap_or(0))),
    }
}

/// Whether the grammar demands a parameter for the decoration with this number.
fn takes_parameters(decoration: u32) -> bool {
    let parameters = OperandKind::Decoration.enumerant_parameters(decoration).unwrap_or_default();
    parameters.first().is_some_and(|first| first.quantifier() == Quantifier::One)
}

#[cold]
fn comes_too_late(annotation: Instruction<'_>, target: Id) -> Error {
    let cause = format!("this must come before the definition of {target}: check with `spirv-val`");
    annotation.error(ErrorKind::Malformed, cause)
}

#[cold]
fn too_many_annotations(owner: Instruction<'_>) -> Error {
    limits::exceeded("the number of decorations on one target", ANNOTATIONS_PER_TARGET)
        .at(owner.offset())
}
