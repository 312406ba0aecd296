//! Struct types: their members, and the size that those add up to.

use spirv::Decoration;

use super::table::{Holds, MemberRow, Shape, TypeRow, Types, too_large};
use crate::binary::{Id, Instruction, TypeId, instructions};
use crate::error::{Error, ErrorKind, Result};
use crate::hash::FastMap;
use crate::index::{Annotation, AnnotationList, Index, Key, Span};
use crate::op;
use crate::sort::Sort;

impl Types {
    /// Adds the rows of a struct's members.
    pub(super) fn add_members(
        &mut self,
        words: &[u32],
        index: &mut Index,
        instruction: Instruction<'_>,
    ) -> Result<Span> {
        let declared: op::TypeStruct<'_> = instruction.require()?;
        let start = self.members.len();
        if self.members.capacity() == 0 {
            self.members = Vec::with_capacity(declared.members.len().max(24));
        }
        for id in declared.members.iter() {
            let ty = self.resolve(words, index, id, instruction)?;
            self.members.push(MemberRow {
                ty,
                annotations: AnnotationList::default(),
                offset: None,
                next_offset: None,
                matrix_stride: None,
                row_major: false,
            });
        }
        let members = Span::new(start, self.members.len());
        index.split_by_member(
            declared.result.into(),
            &mut self.members[start..],
            |member, found| {
                member.note_layout(found);
                &mut member.annotations
            },
        );
        link_offsets(&mut self.members[start..]);

        for member in members.of(&self.members) {
            index.check_length(member.annotations, instruction)?;
        }
        Ok(members)
    }

    /// The row of the struct that has these members.
    #[inline(always)] // See `Declarations::declare_type`.
    pub(super) fn add_up(&self, members: Span, instruction: Instruction<'_>) -> Result<TypeRow> {
        let empty =
            TypeRow::leaf(TypeId(instruction.word(1)), Shape::Struct(members), Holds::empty());
        let mut row = TypeRow { size: Some(0), locations: 0, depth: 1, struct_depth: 1, ..empty };
        for member in members.of(&self.members) {
            row.size = match (row.size, member.offset, self.member_size(member)) {
                (Some(so_far), Some(offset), Some(size)) => {
                    let end =
                        size.checked_add(offset.into()).ok_or_else(|| too_large(instruction))?;
                    Some(so_far.max(end))
                }
                _ => None,
            };
            let part = &self[member.ty];
            // The unknown count is the largest number, so the sum is unknown if any part's is.
            row.locations = row.locations.saturating_add(part.locations);
            row.depth = row.depth.max(part.depth + 1);
            row.struct_depth = row.struct_depth.max(part.struct_depth + 1);
            row.holds |= part.holds;
            row.is_specialized |= part.is_specialized;
        }
        Ok(row)
    }
}

impl MemberRow {
    /// Keeps a decoration that says where the member's bytes are.
    #[inline]
    fn note_layout(&mut self, annotation: &Annotation) {
        if annotation.key == Key::of(Decoration::Offset) {
            self.offset = Some(annotation.value);
        } else if annotation.key == Key::of(Decoration::MatrixStride) {
            self.matrix_stride = Some(annotation.value);
        } else if annotation.key == Key::of(Decoration::RowMajor) {
            self.row_major = true;
        }
    }
}

/// Gives each member its [`next_offset`](MemberRow::next_offset).
fn link_offsets(members: &mut [MemberRow]) {
    // In nearly every struct the offsets rise, or there are none. Making no list for those saves
    // just under 3% of the instructions of reflecting typical shaders.
    let is_in_order = members
        .is_sorted_by(|a, b| a.offset < b.offset || (a.offset.is_none() && b.offset.is_none()));
    if is_in_order {
        for at in 1..members.len() {
            members[at - 1].next_offset = members[at].offset;
        }
        return;
    }
    let mut offsets: Vec<Option<u32>> = members.iter().map(|member| member.offset).collect();
    offsets.order();
    for member in members {
        let higher = offsets.partition_point(|&offset| offset <= member.offset);
        member.next_offset = offsets.get(higher).copied().flatten();
    }
}

/// `user` refers to the type `id` before that is defined. If `id` contains `user`'s own type by
/// value, this is the error that says so, which is more telling than "not defined".
pub(super) fn cycle_through(words: &[u32], id: TypeId, user: Instruction<'_>) -> Option<Error> {
    if !user.opcode().is_composite_type() {
        return None;
    }
    let own = user.result_id()?;
    // A search through the composites that follow. Each is taken out when it is visited.
    let mut unvisited: FastMap<u32, Instruction<'_>> = instructions(words, user.offset())
        .filter(|instruction| instruction.opcode().is_composite_type())
        .map(|ty| (ty.word(1), ty))
        .collect();
    let mut pending = vec![Id::from(id)];
    while let Some(next) = pending.pop() {
        if next == own {
            let cause = format!(
                "type {own} contains itself by value: only a device address may form a cycle"
            );
            return Some(user.error(ErrorKind::RecursiveType, cause));
        }
        if let Some(ty) = unvisited.remove(&next.0) {
            ty.for_each_input(|part| pending.push(part));
        }
    }
    None
}
