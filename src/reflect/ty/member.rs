//! The members of struct types.

use super::Type;
use crate::reflect::decoration::Decorations;
use crate::reflect::{Decoration, Qualifiers, view_traits};
use crate::types::{MemberRow, Shape};

/// A member as its struct type declares it. For its place in a block, see [`Field`](crate::Field).
#[derive(Clone, Copy)]
pub struct Member<'m> {
    pub(crate) parent: Type<'m>,
    pub(super) index: u32,
    pub(super) row: &'m MemberRow,
}

view_traits!(Member, identity: |member| (member.parent, member.index), debug: name ty offset size);

impl<'m> Member<'m> {
    pub(crate) fn row(self) -> &'m MemberRow {
        self.row
    }

    pub(crate) fn decorated(self) -> Decorations<'m> {
        Decorations::new(self.parent.module, self.row().annotations)
    }

    /// The member's position among the struct's members.
    pub fn index(self) -> u32 {
        self.index
    }

    /// The member's debug name.
    pub fn name(self) -> Option<&'m str> {
        let Shape::Struct(rows) = self.parent.row().shape else { return None };
        self.parent.module.member_name((rows.start + self.index) as usize)
    }

    /// The member's type.
    pub fn ty(self) -> Type<'m> {
        self.parent.module.type_at(self.row().ty)
    }

    /// Bytes from the start of its struct; `None` outside blocks, or if the device decides.
    pub fn offset(self) -> Option<u64> {
        self.row().offset.map(u64::from)
    }

    /// The member's declared size in bytes, as [`Type::size`] but for matrices too.
    pub fn size(self) -> Option<u64> {
        self.parent.table().member_size(self.row())
    }

    /// For a matrix or an array of them, the bytes from one column (or row) to the next.
    pub fn matrix_stride(self) -> Option<u32> {
        self.row().matrix_stride
    }

    /// Whether its matrices are stored row by row, in SPIR-V's terms.
    pub fn is_row_major(self) -> bool {
        self.row().row_major
    }

    /// Whether debug information says that the member is a `bool`, or a vector or array of them.
    ///
    /// Compilers store a `bool` in a block as a 32-bit integer, so without that information this is false.
    pub fn is_bool(self) -> bool {
        let booleans = self.parent.module.boolean_members();
        booleans.binary_search(&(self.parent.index.0, self.index)).is_ok()
    }

    /// The qualifiers that it declares.
    pub fn qualifiers(self) -> Qualifiers {
        self.decorated().qualifiers()
    }

    /// The member's decorations, in the module's order.
    pub fn decorations(self) -> impl Iterator<Item = Decoration<'m>> + Clone + use<'m> {
        self.decorated().iter()
    }
}
