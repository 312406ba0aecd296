//! Walks the type graph, which may have cycles and far more paths than types.

use std::collections::HashSet;

use spirv_lens::reflect::{Type, TypeKind};

/// The roots and all that they refer to, each once, depth first.
pub fn reachable<'m>(roots: impl Iterator<Item = Type<'m>>) -> Vec<Type<'m>> {
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    let mut pending = Vec::new();
    for root in roots {
        pending.push(root);
        while let Some(ty) = pending.pop() {
            if !seen.insert(ty.id()) {
                continue;
            }
            found.push(ty);
            let first_part = pending.len();
            pending.extend(ty.members().map(|member| member.ty()));
            pending.extend(inner_type(ty));
            // The stack is taken from its end, and the first part should come first.
            pending[first_part..].reverse();
        }
    }
    found
}

/// The one type that anything but a struct refers to.
fn inner_type(ty: Type<'_>) -> Option<Type<'_>> {
    match ty.kind() {
        TypeKind::Vector { element, .. }
        | TypeKind::Array { element, .. }
        | TypeKind::Tensor { element, .. }
        | TypeKind::Matrix { column: element, .. } => Some(element),
        TypeKind::Pointer { pointee, .. } => pointee,
        TypeKind::SampledImage(image) => Some(image.ty()),
        _ => None,
    }
}
