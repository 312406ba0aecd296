//! Which of an entry point's own variables a caller means with one from any module.

use spirv::{Decoration, StorageClass};

use crate::grammar::Enumerant;
use crate::reflect::{EntryPoint, Variable};
use crate::resource::Role;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Target<'m> {
    /// The row of a variable of the entry point's own module.
    Own(u32),
    /// The rows of all variables at one set and binding; perhaps none.
    Bindings(&'m [u32]),
    /// Memory that stages share without a number, such as push constants or a heap. It is known by
    /// its storage class, and a heap also by its `BuiltIn`.
    Shared(Enumerant<StorageClass>, Option<u32>),
}

impl<'m> Target<'m> {
    #[inline]
    pub(super) fn of(entry: EntryPoint<'m>, variable: Variable<'_>) -> Self {
        if entry.module.has_same_words(variable.module) {
            Self::Own(variable.index)
        } else {
            Self::counterpart(entry, variable)
        }
    }

    /// For a variable of another module.
    fn counterpart(entry: EntryPoint<'m>, variable: Variable<'_>) -> Self {
        use StorageClass::{
            HitAttributeKHR, PushConstant, ShaderRecordBufferKHR, TaskPayloadWorkgroupEXT,
        };
        let row = variable.row();
        if row.role == Role::Binding {
            let number = (row.set, row.binding);
            return Self::Bindings(
                entry.module.binding_rows(number, |it| (it.set(), it.binding())),
            );
        }
        let has_shared_class = matches!(
            row.class.known(),
            Some(PushConstant | ShaderRecordBufferKHR | TaskPayloadWorkgroupEXT | HitAttributeKHR)
        );
        if has_shared_class || row.role == Role::Heap {
            Self::shared(variable)
        } else {
            Self::Bindings(&[])
        }
    }

    fn shared(variable: Variable<'_>) -> Self {
        Self::Shared(variable.storage_class(), variable.decorated().value(Decoration::BuiltIn))
    }

    /// Shows each of the entry point's variables that is meant.
    #[inline]
    pub(super) fn for_each(self, entry: EntryPoint<'m>, mut each: impl FnMut(Variable<'m>)) {
        match self {
            Self::Own(row) => each(entry.module.variable_at(row)),
            Self::Bindings(rows) => {
                rows.iter().for_each(|&row| each(entry.module.variable_at(row)))
            }
            Self::Shared(..) => entry
                .resources()
                .map(|(own, _)| own)
                .filter(|&own| Self::shared(own) == self)
                .for_each(each),
        }
    }
}
