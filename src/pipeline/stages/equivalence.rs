//! Whether types of two modules hold the same values in the same places, as payloads must.
//!
//! The two types are walked side by side. Types share their parts, so there may be far more paths
//! than types; each pair of types is therefore compared only once.

use super::locations::is_same_kind;
use crate::error::{Error, ErrorKind, Result};
use crate::hash::FastSet;
use crate::limits::{self, Budget};
use crate::reflect::{Member, Type, TypeKind};
use crate::types::Length;

/// Whether they are the same but for wrappers: structs of one member, in which compilers differ and
/// which change no byte. It fails if an array's length is unknown, or if it takes too much work.
pub(crate) fn is_equivalent<'m>(output: Type<'m>, input: Type<'m>) -> Result<bool> {
    compare(output, input, without_wrapper)
}

/// As [`is_equivalent`], but a wrapper is a difference too.
pub(crate) fn is_declared_alike<'m>(output: Type<'m>, input: Type<'m>) -> Result<bool> {
    compare(output, input, |ty| ty)
}

/// `simplify` gives the type that stands for another, or that same type.
fn compare<'m>(
    output: Type<'m>,
    input: Type<'m>,
    simplify: fn(Type<'m>) -> Type<'m>,
) -> Result<bool> {
    let module_words = output.module.words().len() + input.module.words().len();
    let mut budget = Budget::for_expansion(module_words);
    let mut spend =
        |steps| budget.spend(steps).map_err(|_| limits::too_much_work("comparing the payloads"));
    let mut pending = vec![(output, input)];
    let mut seen = FastSet::default();
    while let Some((output, input)) = pending.pop() {
        spend(1)?;
        if !seen.insert((output.index, input.index)) {
            continue;
        }
        let inner = (simplify(output), simplify(input));
        if inner != (output, input) {
            pending.push(inner);
            continue;
        }
        if !has_same_shape(output, input)? {
            return Ok(false);
        }
        spend(output.members().len())?;
        pending.extend(parts(output).zip(parts(input)));
    }
    Ok(true)
}

/// The type of a struct's only member; any other type as it is.
fn without_wrapper(ty: Type<'_>) -> Type<'_> {
    match ty.member(0) {
        Some(only) if ty.members().len() == 1 && only.offset().unwrap_or(0) == 0 => only.ty(),
        _ => ty,
    }
}

/// Compares two types, but not the types of their [`parts`].
fn has_same_shape(one: Type<'_>, other: Type<'_>) -> Result<bool> {
    use TypeKind::{Array, Matrix, Pointer, Scalar, Struct, Vector};
    Ok(match (one.kind(), other.kind()) {
        (Scalar(a), Scalar(b)) => is_same_kind(a, b),
        (Vector { length: a, .. }, Vector { length: b, .. })
        | (Matrix { columns: a, .. }, Matrix { columns: b, .. }) => a == b,
        (Array { length: Length::Unknown, .. }, _) | (_, Array { length: Length::Unknown, .. }) => {
            let message = "the length of an array in the payload cannot be evaluated";
            return Err(Error::new(ErrorKind::Indeterminate, message));
        }
        (Array { length: a, .. }, Array { length: b, .. }) => a == b,
        (Struct, Struct) => {
            one.members().len() == other.members().len()
                && one.members().zip(other.members()).all(|(a, b)| offsets_agree(a, b))
        }
        (Pointer { .. }, Pointer { .. }) => true,
        _ => false,
    })
}

/// A payload need not have offsets, so they count only where both sides have one.
fn offsets_agree(one: Member<'_>, other: Member<'_>) -> bool {
    match (one.offset(), other.offset()) {
        (Some(a), Some(b)) => a == b,
        _ => true,
    }
}

/// The types of a struct's members, or the one type of the elements of another composite.
fn parts(ty: Type<'_>) -> impl Iterator<Item = Type<'_>> {
    let element = match ty.kind() {
        TypeKind::Vector { element, .. }
        | TypeKind::Array { element, .. }
        | TypeKind::Matrix { column: element, .. } => Some(element),
        _ => None,
    };
    ty.members().map(|member| member.ty()).chain(element)
}
