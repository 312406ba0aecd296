//! The habits of naga. In a uniform buffer, it splits a matrix with two rows into its columns.

use crate::reflect::{Member, Type};

fn wrote(ty: Type<'_>) -> bool {
    const TOOL: u16 = 28;
    // It writes its id where the version belongs.
    let generator = ty.module.generator();
    generator.tool() == TOOL || generator.as_raw() == u32::from(TOOL)
}

/// The name of the matrix whose first column has this name.
pub(crate) fn matrix_name(first_column: &str) -> Option<&str> {
    first_column.strip_suffix("_col0")
}

/// The member where the matrix `name` of a struct starts.
pub(crate) fn first_column<'m>(ty: Type<'m>, name: &str) -> Option<Member<'m>> {
    wrote(ty).then(|| ty.member_named(&format!("{name}_col0")))?
}

/// The number of columns, if a matrix starts at this member: `NAME_col0`, `NAME_col1`, ….
pub(crate) fn columns_from(first: Member<'_>) -> Option<u32> {
    let prefix = wrote(first.parent).then(|| first.name()?.strip_suffix('0'))??;
    prefix.ends_with("_col").then(|| count_columns(first, prefix))?
}

/// The number of columns, if a struct is one matrix, as in an array: `col0`, `col1`, ….
pub(crate) fn columns_of_struct(ty: Type<'_>) -> Option<u32> {
    let first = ty
        .member(0)
        .filter(|_| wrote(ty) && ty.name().is_some_and(|name| name.starts_with("std140_mat")))?;
    count_columns(first, "col").filter(|&count| count as usize == ty.members().len())
}

fn count_columns(first: Member<'_>, prefix: &str) -> Option<u32> {
    let is_column = |&(at, digit): &(u32, &str)| {
        let member = first.parent.member(first.index() + at).filter(|it| it.ty() == first.ty());
        member.and_then(|it| it.name()?.strip_prefix(prefix)) == Some(digit)
    };
    let count = (0..).zip(["0", "1", "2", "3"]).take_while(is_column).count() as u32;
    // The author's own structs keep their names; the ones that naga rewrites get this prefix.
    let is_rewritten = first.parent.name()?.starts_with("std140_");
    (is_rewritten && count >= 2 && first.ty().table().components(first.ty().index)?.1 == 2)
        .then_some(count)
}

/// The source's name for a struct that naga has rewritten for a uniform buffer.
#[cfg(feature = "codegen")]
pub(super) fn struct_name(ty: Type<'_>) -> Option<&str> {
    ty.name()?.strip_prefix("std140_").filter(|_| wrote(ty))
}
