//! Decorations and execution modes, as one linked list for each target.

use std::ffi::CStr;

use spirv::Decoration;

use super::table::Index;
use crate::binary::{Id, Instruction, instruction_at, read_string};
use crate::error::{Error, ErrorKind, Result};
use crate::grammar::{Opcode, OperandKind, Quantifier};
use crate::limits::{self, ANNOTATIONS_PER_TARGET};
use crate::op;

/// The head of a list: a position in the table, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AnnotationList(u32);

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

#[derive(Clone, Copy, Debug)]
pub(crate) struct Annotation {
    pub(crate) key: Key,
    /// The first parameter, or 0.
    pub(crate) value: u32,
    /// The instruction, whose own target may be a decoration group.
    pub(crate) offset: u32,
    pub(crate) target: Id,
    member: u32,
    next: AnnotationList,
}

impl Annotation {
    #[inline]
    pub(crate) fn member(&self) -> Option<u32> {
        (self.member != NO_MEMBER).then_some(self.member)
    }

    /// The words after the decoration or mode.
    pub(crate) fn parameters<'w>(&self, words: &'w [u32]) -> &'w [u32] {
        instruction_at(words, self.offset).map_or(&[], |instruction| {
            let names_member = instruction.decode::<op::MemberDecorate<'_>>().is_some();
            instruction.words_from(3 + usize::from(names_member))
        })
    }

    pub(crate) fn string<'w>(&self, words: &'w [u32]) -> Option<&'w CStr> {
        Some(read_string(self.parameters(words))?.0)
    }
}

impl Index {
    /// Takes any `OpDecorate` form.
    #[inline(always)]
    pub(crate) fn decorate(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let op::Decorate { target, decoration, parameters } = instruction.require()?;
        let (key, value) = read_decoration(instruction, decoration.as_raw(), parameters)?;
        self.has_non_uniform |= key == Key::of(Decoration::NonUniform);
        self.annotate(instruction, target, NO_MEMBER, key, value, instruction.offset())
    }

    /// Takes any `OpMemberDecorate` form.
    #[inline(always)]
    pub(crate) fn decorate_member(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let op::MemberDecorate { target, member, decoration, parameters } =
            instruction.require()?;
        let (key, value) = read_decoration(instruction, decoration.as_raw(), parameters)?;
        self.annotate(
            instruction,
            target,
            member.min(NO_MEMBER - 1),
            key,
            value,
            instruction.offset(),
        )
    }

    pub(crate) fn add_execution_mode(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let op::ExecutionMode { function, mode, parameters } = instruction.require()?;
        let expected = OperandKind::ExecutionMode.enumerant_parameters(mode.as_raw());
        if parameters.len() < expected.map_or(0, <[_]>::len) {
            return Err(missing_parameter(instruction));
        }
        let (key, offset) = (Key::EXECUTION_MODE, instruction.offset());
        self.annotate(instruction, function, NO_MEMBER, key, mode.as_raw(), offset)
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
        let width = 1 + usize::from(instruction.opcode() == Opcode::GroupMemberDecorate);
        if instruction.words_from(2).len() % width != 0 {
            return Err(missing_parameter(instruction));
        }
        let list = self.annotations_of(group);
        self.check_length(list, instruction)?;
        let shared: Vec<Annotation> = self.walk(list).copied().collect();
        for target in instruction.words_from(2).chunks_exact(width) {
            self.group_budget.spend(shared.len()).map_err(|_| {
                limits::too_much_work("expanding the decoration groups").at(instruction.offset())
            })?;
            let member = target.get(1).map_or(NO_MEMBER, |&member| member.min(NO_MEMBER - 1));
            for &Annotation { key, value, offset, .. } in shared.iter().rev() {
                self.annotate(instruction, Id(target[0]), member, key, value, offset)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn annotate(
        &mut self,
        source: Instruction<'_>,
        target: Id,
        member: u32,
        key: Key,
        value: u32,
        offset: u32,
    ) -> Result<()> {
        let slot = self.slots.get_mut(target.0);
        let (next, is_late) = (slot.annotations, slot.definition != 0);
        self.annotations.push(Annotation { key, value, offset, target, member, next });
        slot.annotations = AnnotationList(self.annotations.len() as u32);
        if is_late { Err(comes_too_late(source, target)) } else { Ok(()) }
    }

    /// Moves each member annotation of a struct to the list that `take` returns for it, so that
    /// a wide struct is not searched for every member. Returns what stays with the struct.
    #[inline]
    pub(crate) fn split_by_member<M>(
        &mut self,
        id: Id,
        members: &mut [M],
        take: impl for<'m> Fn(&'m mut M, &Annotation) -> &'m mut AnnotationList,
    ) -> AnnotationList {
        let mut rest = self.annotations_of(id);
        let mut own = AnnotationList::default();
        while let Some(annotation) = self.annotations.get_mut((rest.0 as usize).wrapping_sub(1)) {
            let (this, next) = (rest, annotation.next);
            rest = next;
            let list = match annotation.member() {
                None => &mut own,
                Some(member) => match members.get_mut(member as usize) {
                    Some(member) => take(member, annotation),
                    None => continue,
                },
            };
            annotation.next = std::mem::replace(list, this);
        }
        self.slots.get_mut(id.0).annotations = own;
        own
    }

    #[inline]
    pub(crate) fn annotations_of(&self, id: impl Into<Id>) -> AnnotationList {
        self.slots.get(id.into().0).annotations
    }

    /// Every annotation in the module, with decoration groups applied.
    pub(crate) fn all_annotations(&self) -> &[Annotation] {
        &self.annotations
    }

    /// Lists that reflection depends on pass [`Self::check_length`]; others are cut at the limit.
    #[inline]
    pub(crate) fn walk(&self, list: AnnotationList) -> impl Iterator<Item = &Annotation> + Clone {
        let at = |list: AnnotationList| self.annotations.get((list.0 as usize).wrapping_sub(1));
        std::iter::successors(at(list), move |last| at(last.next)).take(ANNOTATIONS_PER_TARGET + 1)
    }

    #[inline]
    pub(crate) fn check_length(&self, list: AnnotationList, owner: Instruction<'_>) -> Result<()> {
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

#[inline(always)]
fn read_decoration(
    instruction: Instruction<'_>,
    number: u32,
    parameters: &[u32],
) -> Result<(Key, u32)> {
    const STRINGS: [Key; 2] =
        [Key::of(Decoration::UserSemantic), Key::of(Decoration::UserTypeGOOGLE)];
    let key = Key(number.min(Key::EXECUTION_MODE.0 - 1));
    match parameters.first() {
        None if takes_parameters(number) => Err(missing_parameter(instruction)),
        Some(_) if STRINGS.contains(&key) && read_string(parameters).is_none() => {
            Err(instruction.incomplete())
        }
        first => Ok((key, first.copied().unwrap_or(0))),
    }
}

#[inline]
fn takes_parameters(decoration: u32) -> bool {
    // Most decorations without parameters are these, so they skip the search.
    let is_in =
        |first: Decoration, last: Decoration| (first as u32..=last as u32).contains(&decoration);
    let is_common = is_in(Decoration::Block, Decoration::ColMajor)
        || is_in(Decoration::NoPerspective, Decoration::NonReadable);
    let parameters = || OperandKind::Decoration.enumerant_parameters(decoration);
    !is_common
        && parameters()
            .and_then(<[_]>::first)
            .is_some_and(|first| first.quantifier() == Quantifier::One)
}

#[cold]
fn missing_parameter(instruction: Instruction<'_>) -> Error {
    instruction.error(ErrorKind::Malformed, "the file is damaged: an operand is missing")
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
