//! Struct types: their members, and the size that those add up to.

use spirv::Decoration;

use super::table::{Holds, MemberRow, Shape, TypeRow, Types, too_large};
use crate::binary::{Id, Instruction, TypeId, instructions};
use crate::error::{Error, ErrorKind, Result};
use crate::hash::FastMap;
use crate::index::{AnnotationList, Index, Key, Span};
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
                match found.key {
                    key if key == Key::of(Decoration::Offset) => member.offset = Some(found.value),
                    key if key == Key::of(Decoration::MatrixStride) => {
                        member.matrix_stride = Some(found.value)
                    }
                    key if key == Key::of(Decoration::RowMajor) => member.row_major = true,
                    _ => {}
                }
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
    #[inline(always)]
    pub(super) fn add_up(&self, members: Span, instruction: Instruction<'_>) -> Result<TypeRow> {
        let empty =
            TypeRow::leaf(TypeId(instruction.word(1)), Shape::Struct(members), Holds::empty());
        let mut row = TypeRow { size: Some(0), locations: 0, depth: 1, struct_depth: 1, ..empty };
        for member in members.of(&self.members) {
            row.size = match (row.size, member.offset, self.member_size(member)) {
                (Some(so_far), Some(offset), Some(size)) => Some(
                    size.checked_add(offset.into())
                        .ok_or_else(|| too_large(instruction))?
                        .max(so_far),
                ),
                _ => None,
            };
            let part = &self[member.ty];
            row.locations = row.locations.saturating_add(part.locations);
            row.depth = row.depth.max(part.depth + 1);
            row.struct_depth = row.struct_depth.max(part.struct_depth + 1);
            row.holds |= part.holds;
            row.is_specialized |= part.is_specialized;
        }
        Ok(row)
    }
}

fn link_offsets(members: &mut [MemberRow]) {
    if members.is_sorted_by(|a, b| a.offset < b.offset || a.offset.or(b.offset).is_none()) {
        let mut next = None;
        for member in members.iter_mut().rev() {
            member.next_offset = std::mem::replace(&mut next, member.offset);
        }
        return;
    }
    let mut offsets: Vec<Option<u32>> = members.iter().map(|member| member.offset).collect();
    offsets.order_by(Ord::cmp);
    for member in members {
        let higher = offsets.partition_point(|&offset| offset <= member.offset);
        member.next_offset = offsets.get(higher).copied().flatten();
    }
}

/// Explains a reference to the later type `id`, if that type contains `user`'s type by value.
pub(super) fn cycle_through(words: &[u32], id: TypeId, user: Instruction<'_>) -> Option<Error> {
    let is_composite = |instruction: &Instruction<'_>| instruction.opcode().is_composite_type();
    let own = Some(user).filter(is_composite)?.result_id()?;
    let mut later: FastMap<u32, Instruction<'_>> = instructions(words, user.offset())
        .filter(is_composite)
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
        if let Some(ty) = later.remove(&next.0) {
            ty.for_each_input(|part| pending.push(part));
        }
    }
    None
}
