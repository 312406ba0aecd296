//! Which of an entry point's own variables a caller means with one from any module.

use spirv::{Decoration, StorageClass};

use crate::grammar::Enumerant;
use crate::reflect::{EntryPoint, Variable};
use crate::resource::Role;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Target<'m> {
    Own(u32),
    /// The rows of all variables at one set and binding; perhaps none.
    Bindings(&'m [u32]),
    /// Memory that stages share without a number, such as push constants or a heap.
    Shared(Enumerant<StorageClass>, Option<u32>),
}

impl<'m> Target<'m> {
    #[inline]
    pub(super) fn of(entry: EntryPoint<'m>, variable: Variable<'_>) -> Self {
        if std::ptr::eq(entry.module, variable.module) {
            Self::Own(variable.index)
        } else {
            Self::of_other(entry, variable)
        }
    }

    #[inline(never)]
    fn of_other(entry: EntryPoint<'m>, variable: Variable<'_>) -> Self {
        use StorageClass::{
            HitAttributeKHR, PushConstant, ShaderRecordBufferKHR, TaskPayloadWorkgroupEXT,
        };
        if entry.module.has_same_words(variable.module) {
            return Self::Own(variable.index);
        }
        let row = variable.row();
        match (row.role, row.class.known()) {
            (Role::Binding, _) => Self::Bindings(
                entry.module.binding_rows((row.set, row.binding), |it| (it.set(), it.binding())),
            ),
            (Role::Heap, _)
            | (
                _,
                Some(
                    PushConstant
                    | ShaderRecordBufferKHR
                    | TaskPayloadWorkgroupEXT
                    | HitAttributeKHR,
                ),
            ) => Self::shared(variable),
            _ => Self::Bindings(&[]),
        }
    }

    fn shared(variable: Variable<'_>) -> Self {
        Self::Shared(variable.storage_class(), variable.decorated().value(Decoration::BuiltIn))
    }

    #[inline(never)]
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
