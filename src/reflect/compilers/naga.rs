//! The habits of naga. In a uniform buffer, it splits a matrix with two rows into its columns.

use crate::module::Module;
use crate::reflect::{Member, Type};

pub(crate) fn wrote(module: &Module<'_>) -> bool {
    const TOOL: u16 = 28;
    // It writes its id where the version belongs.
    let generator = module.generator();
    generator.tool() == TOOL || generator.as_raw() == u32::from(TOOL)
}

/// The name of the matrix whose first column has this name.
pub(crate) fn matrix_name(first_column: &str) -> Option<&str> {
    first_column.strip_suffix("_col0")
}

/// The member where the matrix `name` of a struct starts.
pub(crate) fn first_column<'m>(ty: Type<'m>, name: &str) -> Option<Member<'m>> {
    if !wrote(ty.module) {
        return None;
    }
    ty.members_named(&format!("{name}_col0")).next()
}

/// The number of columns, if a matrix starts at this member: `NAME_col0`, `NAME_col1`, ….
#[inline]
pub(crate) fn columns_from(first: Member<'_>) -> Option<u32> {
    if !wrote(first.parent.module) {
        return None;
    }
    let prefix = first.name()?.strip_suffix('0')?;
    if prefix.ends_with("_col") { count_columns(first, prefix) } else { None }
}

/// The number of columns, if a struct is one matrix, as in an array: `col0`, `col1`, ….
pub(crate) fn columns_of_struct(ty: Type<'_>) -> Option<u32> {
    if !ty.is_struct() || !wrote(ty.module) || !ty.name()?.starts_with("std140_mat") {
        return None;
    }
    let count = count_columns(ty.member(0)?, "col")?;
    (count as usize == ty.members().len()).then_some(count)
}

/// The members from `first` on that have its type, and are called `prefix` and their number.
fn count_columns(first: Member<'_>, prefix: &str) -> Option<u32> {
    // The author's own structs keep their names; the ones that naga rewrites get this prefix.
    let is_rewritten = first.parent.name()?.starts_with("std140_");
    let (_, rows) = first.ty().table().components(first.ty().index)?;
    if !is_rewritten || rows != 2 {
        return None;
    }
    let mut count = 0;
    for digit in ["0", "1", "2", "3"] {
        let Some(member) = first.parent.member(first.index() + count) else { break };
        let number = member.name().and_then(|name| name.strip_prefix(prefix));
        if member.ty() != first.ty() || number != Some(digit) {
            break;
        }
        count += 1;
    }
    (count >= 2).then_some(count)
}
