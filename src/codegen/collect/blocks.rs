//! The blocks of a module: buffers, push constants and shader records.

use spirv::{Decoration, StorageClass};

use super::pointees::address_types;
use super::{Collector, name_or};
use crate::codegen::model::RecordId;
use crate::codegen::model::shader::{Named, Site};
use crate::hash::FastSet;
use crate::reflect::compilers::{self, source_names};
use crate::reflect::{Block, Field, FieldKind, Type, Variable};
use crate::resource::Role;
use crate::types::TypeIndex;

impl<'m> Collector<'m, '_> {
    /// Adds the set and binding of each descriptor variable, and its block if it has one.
    pub(super) fn add_bindings(&mut self) {
        for binding in self.module.bindings() {
            let site = Site { set: binding.set(), binding: binding.binding() };
            let made_up = format!("set{} binding{}", site.set, site.binding);
            let name = name_or(name_of(binding.variable), &made_up);
            self.add_variable(binding.variable, &name);
            self.shader.resources.push(Named { name, value: site });
        }
    }

    /// Adds the blocks whose variables have no set and binding.
    pub(super) fn add_unbound_variables(&mut self) {
        for variable in self.module.variables() {
            if variable.row().role == Role::Binding {
                continue;
            }
            let made_up = match variable.storage_class().known() {
                Some(StorageClass::PushConstant) => "push constants",
                Some(StorageClass::ShaderRecordBufferKHR) => "shader record",
                Some(StorageClass::Uniform | StorageClass::StorageBuffer) => "buffer",
                _ => continue,
            };
            self.add_variable(variable, &name_or(name_of(variable), made_up));
        }
    }

    /// Adds the buffers that a shader takes from a descriptor heap. Such a buffer has a block type,
    /// but neither a variable nor a device address of that type.
    pub(super) fn add_heap_blocks(&mut self) {
        let mut reached_otherwise = FastSet::<TypeIndex>::default();
        for variable in self.module.variables() {
            reached_otherwise.insert(variable.ty().without_arrays().index);
        }
        for address in address_types(self.module) {
            reached_otherwise.insert(address.pointee.ty().index);
        }
        for ty in self.module.types() {
            if !is_buffer_block(ty) || reached_otherwise.contains(&ty.index) {
                continue;
            }
            if let Some(block) = ty.block() {
                let name = name_or(source_names::of_struct(ty), "buffer");
                self.add_block(block, &name, false);
            }
        }
    }

    fn add_variable(&mut self, variable: Variable<'m>, name: &str) {
        let Some(block) = variable.block() else { return };
        let is_push = variable.row().role == Role::PushConstants;
        let Some(id) = self.add_block(block, name, is_push) else { return };
        if is_push {
            let model = &mut *self.lowering.model;
            model.notes[id].push_range = model.records[id].push_range();
        }
    }

    /// `None` if the block is left out.
    fn add_block(&mut self, block: Block<'m>, name: &str, is_push: bool) -> Option<RecordId> {
        self.lowering.place = name.to_owned();
        let key = (block.ty().index, is_push);
        let root = *self.roots.entry(key).or_insert_with(|| authors_struct(block, is_push));
        let result = match bare_value(root) {
            Some(value) => self.lowering.record_around(value, &buffer_name(name)),
            None => self.lowering.record_of_struct(root.ty(), name),
        };
        let id = self.ok_or_omit(name, result)?;
        self.shader.blocks.push(Named { name: name.to_owned(), value: id });
        Some(id)
    }
}

/// The variable's name. An anonymous block goes by the name of its type.
fn name_of(variable: Variable<'_>) -> Option<&str> {
    variable.name().or_else(|| source_names::of_struct(variable.block()?.ty()))
}

/// The name of the struct for a variable whose block has no type in the source.
fn buffer_name(variable: &str) -> String {
    if variable.to_ascii_lowercase().ends_with("buffer") {
        variable.to_owned()
    } else {
        format!("{variable} buffer")
    }
}

/// Whether a type is a block with a layout. The blocks of inputs and outputs have none.
fn is_buffer_block(ty: Type<'_>) -> bool {
    if !ty.is_struct() || !ty.module.decorations_of(ty.id().into()).has(Decoration::Block) {
        return false;
    }
    ty.members()
        .any(|member| member.offset().is_some() || member.decorated().has(Decoration::OffsetIdEXT))
}

/// The struct that stands for a block: the outermost one that is more than a shell around another.
fn authors_struct(block: Block<'_>, is_push: bool) -> Field<'_> {
    let mut level = block.root();
    while let Some(inner) = struct_in_shell(level, is_push) {
        level = inner;
    }
    level
}

/// The struct that a compiler's wrapper or a `cbuffer` holds, if that is all it holds.
fn struct_in_shell(outer: Field<'_>, is_push: bool) -> Option<Field<'_>> {
    let inner = outer.only_field()?;
    if inner.kind() != FieldKind::Struct || inner.offset() != Some(0) {
        return None;
    }
    // A push range starts at the block's first member. That is `inner`, at 0, so `inner` can only
    // stand for the block if its own first member is at 0 too.
    if is_push && !inner.fields().any(|field| field.offset() == Some(0)) {
        return None;
    }
    let is_shell = compilers::is_wrapped(inner) || source_names::is_cbuffer(outer.ty());
    is_shell.then_some(inner)
}

/// The array, matrix or number that the source declares, if a compiler had to put this struct
/// around it. The struct's name is then the compiler's. Without names that makes no difference.
fn bare_value(root: Field<'_>) -> Option<Field<'_>> {
    let only = root.only_field()?;
    let is_wrapped = root.module.has_names() && compilers::is_wrapped(only);
    (is_wrapped && only.kind() != FieldKind::Struct).then_some(only)
}
