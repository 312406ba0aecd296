//! The report of one module.

use std::io::{Result, Write};

use spirv_lens::error::escaped;
use spirv_lens::reflect::{Member, PushConstants, SpecConstant, Type, TypeKind, Variable};
use spirv_lens::spirv::StorageClass;
use spirv_lens::{Binding, EntryPoint, Module};

use super::entry_point::entry_point;
use super::{joined, maybe, member_name, name, or_blank};
use crate::table::{section, table};
use crate::type_walk::reachable;

pub fn module(out: &mut dyn Write, file: &str, module: &Module<'_>) -> Result<()> {
    heading(out, file, module)?;
    for entry in module.entry_points() {
        entry_point(out, entry)?;
    }
    section(out, "bindings", module.bindings().map(binding_row))?;
    section(out, "push constants", module.push_constants().map(push_constants_row))?;
    section(out, "specialization constants", module.spec_constants().map(constant_row))?;
    for ty in shown_structs(module) {
        let heading = format!("struct {ty}{}", maybe(": ", ty.size(), " bytes"));
        section(out, &heading, ty.members().map(member_row))?;
    }
    Ok(())
}

fn heading(out: &mut dyn Write, file: &str, module: &Module<'_>) -> Result<()> {
    let source = module.sources().next().map(|it| format!("{} {}", it.language(), it.version()));
    let source = maybe(", from ", source, "");
    let generator = module.generator().name().unwrap_or("an unknown generator");
    writeln!(out, "{}: SPIR-V {}{source}, by {generator}", escaped(file), module.version())?;
    let lists = [
        ["capabilities".to_owned(), joined(module.capabilities(), " ")],
        ["extensions".to_owned(), joined(module.extensions(), " ")],
    ];
    table(out, lists.into_iter().filter(|[_, list]| !list.is_empty()))
}

fn binding_row(binding: Binding<'_>) -> [String; 5] {
    let notes = [
        or_blank(binding.image().and_then(|image| image.format())),
        binding.qualifiers().to_string(),
        maybe("attachment ", binding.input_attachment_index(), ""),
        maybe("counter ", binding.counter().map(name), ""),
    ];
    [
        format!("{}.{}", binding.set(), binding.binding()),
        name(binding),
        binding.descriptor_type().map_or("?", |it| it.name()).to_owned(),
        binding.ty().to_string(),
        joined(notes, ", "),
    ]
}

fn push_constants_row(block: PushConstants<'_>) -> [String; 4] {
    [
        name(block),
        block.ty().to_string(),
        maybe("offset ", block.offset(), ""),
        maybe("", block.size(), " bytes"),
    ]
}

fn constant_row(constant: SpecConstant<'_>) -> [String; 4] {
    [
        constant.spec_id().to_string(),
        or_blank(constant.name()),
        constant.ty().to_string(),
        constant_value(constant),
    ]
}

fn constant_value(constant: SpecConstant<'_>) -> String {
    let value = constant.value();
    let default = constant.default_value();
    if constant.default_bits().is_none() {
        // An array of data has no value to show.
        String::new()
    } else if constant.scalar_type().is_none() {
        format!("= {:#x}", value.to_bits())
    } else if value == default {
        format!("= {value}")
    } else {
        format!("= {value} (default {default})")
    }
}

/// The structs that the host has to lay out or match.
fn shown_structs<'m>(module: &'m Module<'m>) -> impl Iterator<Item = Type<'m>> {
    // Inputs and outputs were listed member by member, and private data is nobody's interface.
    const HIDDEN: [StorageClass; 4] =
        [StorageClass::Input, StorageClass::Output, StorageClass::Private, StorageClass::Workgroup];
    let shown =
        module.variables().filter(|it| HIDDEN.iter().all(|&class| it.storage_class() != class));
    let in_heaps = module.entry_points().flat_map(EntryPoint::heap_accesses).map(|it| it.ty());
    let types = reachable(shown.map(Variable::ty).chain(in_heaps));
    types.into_iter().filter(|ty| ty.kind() == TypeKind::Struct)
}

fn member_row(member: Member<'_>) -> [String; 5] {
    let array_stride = match member.ty().kind() {
        TypeKind::Array { stride, .. } => stride,
        _ => None,
    };
    let order = if member.is_row_major() { "row stride " } else { "column stride " };
    let notes = [maybe("stride ", array_stride, ""), maybe(order, member.matrix_stride(), "")];
    // A size means something only in an explicit layout, and a runtime array has none of its own.
    let size = match (member.offset(), member.size()) {
        (Some(_), Some(size @ 1..)) => format!("{size} bytes"),
        _ => String::new(),
    };
    [
        or_blank(member.offset()),
        member_name(member),
        member.ty().to_string(),
        size,
        joined(notes, ", "),
    ]
}
