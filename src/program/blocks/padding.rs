//! Which members only fill a gap. Stages and programs need not agree on those.

use spirv::StorageClass;

use crate::binary::{Id, ValueId};
use crate::hash::{FastMap, FastSet};
use crate::module::Module;
use crate::op;
use crate::reflect::{Field, Member, Type, TypeKind};
use crate::types::TypeIndex;

/// A member is padding by its name, unless code loads it through an access chain of its own. Copying
/// its struct, or storing to it, does not count.
pub(super) fn is_padding(field: Field<'_>) -> bool {
    let Some(member) = field.member().filter(|&it| is_named_as_padding(it)) else { return false };
    let loaded = &field.module.parsed.on_request().loaded_padding;
    let loaded = loaded.get_or_init(|| loaded_members(field.module));
    !loaded.contains(&(member.parent.index, member.index()))
}

/// True of names such as `_pad`, `pad0` and `padding_1`, but not of `paddle`.
fn is_named_as_padding(member: Member<'_>) -> bool {
    let name = member.name().unwrap_or_default();
    match name.strip_prefix("pad") {
        Some(rest) => !rest.trim_start_matches("ding").contains(char::is_alphabetic),
        None => name.starts_with("_pad"),
    }
}

/// A pointer into a block.
#[derive(Clone, Copy)]
struct Pointer<'m> {
    pointee: Type<'m>,
    /// The first member on its way that is named as padding.
    padding: Option<Member<'m>>,
}

/// The members that are named as padding, and that code loads whole or in part.
fn loaded_members(module: &Module<'_>) -> FastSet<(TypeIndex, u32)> {
    let mut pointers = FastMap::<Id, Pointer<'_>>::default();
    let mut loaded = FastSet::default();
    for instruction in module.instructions() {
        if let Some(op::Load { pointer, .. }) = instruction.decode() {
            let padding = pointers.get(&pointer.into()).and_then(|it| it.padding);
            loaded.extend(padding.map(|member| (member.parent.index, member.index())));
        }
        let ty = instruction.result_type().and_then(|ty| module.ty(ty));
        let (Some(pointee), Some(result)) = (ty.and_then(block_pointee), instruction.result_id())
        else {
            continue;
        };
        let plain = instruction.decode().map(|it: op::AccessChain<'_>| (it.base, it.indexes));
        let offset = instruction.decode().map(|it: op::PtrAccessChain<'_>| (it.base, it.indexes));
        let padding = plain.or(offset).and_then(|(base, indices)| {
            let base = pointers.get(&base.into())?;
            base.padding.or_else(|| first_padding(base.pointee, indices))
        });
        pointers.insert(result, Pointer { pointee, padding });
    }
    loaded
}

/// What a pointer points to, unless that is a function's or a stage's own copy.
fn block_pointee(ty: Type<'_>) -> Option<Type<'_>> {
    let TypeKind::Pointer { storage_class, pointee, .. } = ty.kind() else { return None };
    let is_copy = storage_class == StorageClass::Function || storage_class == StorageClass::Private;
    pointee.filter(|_| !is_copy)
}

fn first_padding<'m>(mut ty: Type<'m>, indices: op::Ids<'_, ValueId>) -> Option<Member<'m>> {
    let module = ty.module;
    for index in indices.iter() {
        let position = module.constants().unsigned(module.scope(), index).unwrap_or(0);
        if let Some(member) = ty.member(position).filter(|&it| is_named_as_padding(it)) {
            return Some(member);
        }
        ty = module.type_at(module.type_table().part(ty.index, position)?);
    }
    None
}
