//! The reports for people.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io::{Result, Write};

use spirv_lens::error::escaped;
use spirv_lens::pipeline::PushRange;
use spirv_lens::reflect::{InterfaceVariable, Member, Type, TypeKind, Variable};
use spirv_lens::spirv::StorageClass;
use spirv_lens::{Access, Binding, EntryPoint, Module, PipelineLayout};

use crate::table::{section, table};
use crate::type_walk::reachable;

/// The value between two texts; nothing without a value.
fn maybe(before: &str, value: Option<impl Display>, after: &str) -> String {
    value.map(|value| format!("{before}{value}{after}")).unwrap_or_default()
}

fn joined(parts: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let parts: Vec<String> =
        parts.into_iter().map(|part| part.to_string()).filter(|part| !part.is_empty()).collect();
    parts.join(separator)
}

fn name<'m>(variable: impl Into<Variable<'m>>) -> String {
    let variable = variable.into();
    let name = variable.name().or_else(|| variable.block()?.ty().name());
    name.map_or_else(|| variable.id().to_string(), str::to_owned)
}

fn access(access: Access) -> String {
    if access.is_empty() { "no access".to_owned() } else { access.to_string() }
}

pub fn module(out: &mut dyn Write, file: &str, module: &Module<'_>) -> Result<()> {
    let source = module.sources().next().map(|it| format!("{} {}", it.language(), it.version()));
    let generator = module.generator().name().unwrap_or("an unknown generator");
    writeln!(
        out,
        "{}: SPIR-V {}{}, by {generator}",
        escaped(file),
        module.version(),
        maybe(", from ", source, "")
    )?;
    let lists = [
        ("capabilities", joined(module.capabilities(), " ")),
        ("extensions", joined(module.extensions(), " ")),
    ];
    table(
        out,
        lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(label, list)| [label.to_owned(), list]),
    )?;

    module.entry_points().try_for_each(|entry| entry_point(out, entry))?;
    section(out, "bindings", module.bindings().map(binding))?;
    let push_constants = module.push_constants().map(|block| {
        [
            name(block),
            block.ty().to_string(),
            maybe("offset ", block.offset(), ""),
            maybe("", block.size(), " bytes"),
        ]
    });
    section(out, "push constants", push_constants)?;
    let constants = module.spec_constants().map(|it| {
        let default = Some(it.default_value()).filter(|&default| default != it.value());
        let value = match it.scalar_type() {
            Some(_) => format!("= {}{}", it.value(), maybe(" (default ", default, ")")),
            None => {
                maybe("= ", it.default_bits().map(|_| format!("{:#x}", it.value().to_bits())), "")
            }
        };
        [it.spec_id().to_string(), maybe("", it.name(), ""), it.ty().to_string(), value]
    });
    section(out, "specialization constants", constants)?;

    // Inputs and outputs were listed member by member, and private data is nobody's interface.
    let hidden =
        [StorageClass::Input, StorageClass::Output, StorageClass::Private, StorageClass::Workgroup];
    let shown =
        module.variables().filter(|it| hidden.iter().all(|&class| it.storage_class() != class));
    let in_heaps = module.entry_points().flat_map(EntryPoint::heap_accesses).map(|it| it.ty());
    let types = reachable(shown.map(Variable::ty).chain(in_heaps));
    types
        .into_iter()
        .filter(|ty| ty.kind() == TypeKind::Struct)
        .try_for_each(|ty| structure(out, ty))
}

fn entry_point(out: &mut dyn Write, entry: EntryPoint<'_>) -> Result<()> {
    let stage = entry
        .stage()
        .map_or_else(|| entry.execution_model().to_string(), |stage| stage.to_string());
    let size = maybe(", workgroup ", entry.workgroup_size().map(|size| joined(size, " x ")), "");
    let memory =
        maybe(", ", entry.workgroup_memory_size().filter(|&bytes| bytes > 0), " bytes shared");
    writeln!(out, "\nentry point {}: {stage}{size}{memory}", escaped(entry.name()))?;
    let modes = entry
        .execution_modes()
        .filter(|mode| !mode.kind().to_string().starts_with("LocalSize"))
        .map(|mode| {
            let values = (0..mode.parameters().len()).map(|at| maybe(" ", mode.value(at), ""));
            format!("{}{}", mode.kind(), joined(values, ""))
        });
    table(
        out,
        Some(["modes".to_owned(), joined(modes, ", ")])
            .into_iter()
            .filter(|[_, modes]| !modes.is_empty()),
    )?;

    let row = |role: &str, place: String, variable: Variable<'_>| {
        let usage = entry.usage(variable);
        let done = if usage.is_named() { access(usage.access()) } else { "only listed".to_owned() };
        let caveat = if usage.is_exact() { "" } else { " (not exact)" };
        [role.to_owned(), place, name(variable), variable.ty().to_string(), done + caveat]
    };
    let bindings =
        entry.bindings().map(|it| row("uses", format!("{}.{}", it.set(), it.binding()), it.into()));
    let others = (entry.push_constant_blocks().map(|it| ("push", it.into())))
        .chain(entry.ray_payloads().chain(entry.task_payload()).map(|it| ("payload", it)))
        .chain(entry.callable_data().map(|it| ("callable", it)))
        .chain(entry.hit_attributes().map(|it| ("hit", it)))
        .chain(entry.shader_record().map(|it| ("record", it)));
    let heaps = entry.heap_accesses().into_iter().map(|it| {
        [
            "uses".to_owned(),
            "heap".to_owned(),
            maybe("", it.descriptor_type(), ""),
            it.ty().to_string(),
            access(it.access()),
        ]
    });
    let inputs = entry.inputs().flat_map(|it| interface("in", it));
    let outputs = entry.outputs().flat_map(|it| interface("out", it));
    let others = others.map(|(place, it)| row("uses", place.to_owned(), it));
    table(out, inputs.chain(outputs).chain(bindings).chain(others).chain(heaps))
}

/// One row for a variable, or one for each member of a block.
fn interface(direction: &str, variable: InterfaceVariable<'_>) -> Vec<[String; 5]> {
    macro_rules! row {
        ($placed:expr, $name:expr, $extra:expr) => {{
            let component = Some($placed.component()).filter(|&component| component > 0);
            let place = maybe("", $placed.location(), "") + &maybe(".", component, "");
            let notes = [
                maybe("", $placed.built_in(), ""),
                $placed.interpolation().to_string(),
                maybe("", $placed.semantic(), ""),
                $extra,
            ];
            [direction.to_owned(), place, $name, $placed.ty().to_string(), joined(notes, " ")]
        }};
    }
    if variable.members().next().is_none() {
        return vec![row!(
            variable,
            name(variable),
            maybe("index ", Some(variable.index()).filter(|&it| it > 0), "")
        )];
    }
    let prefix = maybe("", variable.name(), ".");
    variable
        .members()
        .map(|member| row!(member, prefix.clone() + &member_name(member.member()), String::new()))
        .collect()
}

fn binding(binding: Binding<'_>) -> [String; 5] {
    let notes = [
        maybe("", binding.image().and_then(|image| image.format()), ""),
        binding.qualifiers().to_string(),
        maybe("attachment ", binding.input_attachment_index(), ""),
        maybe("counter ", binding.counter().map(name), ""),
    ];
    let descriptor_type = binding.descriptor_type().map_or("?", |it| it.name()).to_owned();
    [
        format!("{}.{}", binding.set(), binding.binding()),
        name(binding),
        descriptor_type,
        binding.ty().to_string(),
        joined(notes, ", "),
    ]
}

fn member_name(member: Member<'_>) -> String {
    member.name().map_or_else(|| format!("#{}", member.index()), str::to_owned)
}

fn structure(out: &mut dyn Write, ty: Type<'_>) -> Result<()> {
    let rows = ty.members().map(|member| {
        let stride = match member.ty().kind() {
            TypeKind::Array { stride, .. } => stride,
            _ => None,
        };
        let order = if member.is_row_major() { "row stride " } else { "column stride " };
        let notes = [maybe("stride ", stride, ""), maybe(order, member.matrix_stride(), "")];
        let size = member.size().filter(|&size| size > 0 && member.offset().is_some());
        [
            maybe("", member.offset(), ""),
            member_name(member),
            member.ty().to_string(),
            maybe("", size, " bytes"),
            joined(notes, ", "),
        ]
    });
    section(out, &format!("struct {ty}{}", maybe(": ", ty.size(), " bytes")), rows)
}

pub fn layout(
    out: &mut dyn Write,
    layout: &PipelineLayout,
    entry_points: &[EntryPoint<'_>],
) -> Result<()> {
    let mut names = BTreeMap::<(u32, u32), BTreeSet<String>>::new();
    for binding in entry_points.iter().flat_map(|entry| entry.bindings()) {
        names.entry((binding.set(), binding.binding())).or_default().insert(name(binding));
    }
    if *layout == PipelineLayout::default() {
        return writeln!(out, "no descriptor sets, no push constants");
    }
    for (number, set) in (0..).zip(layout.sets()) {
        writeln!(out, "set {number}{}", if set.bindings().is_empty() { " (empty)" } else { "" })?;
        let rows = set.bindings().iter().map(|slot| {
            let names = joined(names.get(&(number, slot.binding())).into_iter().flatten(), ", ");
            [
                slot.binding().to_string(),
                match joined(slot.mutable_types(), "|") {
                    types if types.is_empty() => slot.descriptor_type().to_string(),
                    types => format!("{}({types})", slot.descriptor_type()),
                },
                format!("x{}", slot.count()),
                slot.stages().to_string(),
                names,
            ]
        });
        table(out, rows)?;
    }
    if !layout.push_ranges().is_empty() {
        writeln!(out, "push constants")?;
    }
    let row = |range: &PushRange| {
        [
            format!("offset {}", range.offset()),
            format!("size {}", range.size()),
            range.stages().to_string(),
        ]
    };
    table(out, layout.push_ranges().iter().map(row))
}
