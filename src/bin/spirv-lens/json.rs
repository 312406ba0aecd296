//! The JSON reports, as docs/json.md describes them. Keys may be added, never changed.

use std::io::{Result, Write};

use serde_json::{Value, json};
use spirv_lens::pipeline::PushRange;
use spirv_lens::reflect::{
    DescriptorCount, Enumerant, Indexing, InterfaceMember, InterfaceVariable, Length, Member,
    Scalar, ScalarType, SpirvEnum, Type, TypeKind, Variable,
};
use spirv_lens::spirv::StorageClass;
use spirv_lens::{Access, Binding, DescriptorType, EntryPoint, Module, PipelineLayout, Stages};

use crate::json_writer::{Object, object};

const FORMAT: u32 = 1;

fn enumerant<T: SpirvEnum>(value: Enumerant<T>) -> Value {
    value.name().map_or(value.as_raw().into(), Value::from)
}

fn flag_names<F: bitflags::Flags>(flags: F) -> Value {
    flags.iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

/// The two kinds of acceleration structure have one name here; `descriptor_type_raw` tells them apart.
fn descriptor_name(descriptor_type: DescriptorType) -> &'static str {
    descriptor_type.name().trim_end_matches("_NV")
}

fn stage_names(stages: Stages) -> Value {
    stages.stages().map(|stage| stage.name()).collect()
}

fn runs<T: Into<u64> + Copy>(ranges: &[std::ops::Range<T>]) -> Value {
    let run = |start: u64, end: u64| json!([start, (end != u64::MAX).then(|| end - start)]);
    ranges.iter().map(|range| run(range.start.into(), range.end.into())).collect()
}

fn ids<'m>(variables: impl Iterator<Item = Variable<'m>>) -> Value {
    variables.map(|variable| variable.id().as_raw()).collect()
}

fn scalar(value: Scalar) -> Value {
    match (value.as_bool(), value.as_integer()) {
        (Some(truth), _) => truth.into(),
        (_, Some(negative @ ..0)) => (negative as i64).into(),
        (_, Some(_)) => value.to_bits().into(),
        _ => value.as_float().into(),
    }
}

pub fn module(out: &mut dyn Write, file: &str, module: &Module<'_>) -> Result<()> {
    object(out, |top| {
        top.put("format", FORMAT)?;
        top.put("file", file)?;
        top.put("version", module.version().to_string())?;
        top.nested("generator", Some(module.generator()), |row, generator| {
            row.put("tool", generator.tool())?;
            row.put("name", generator.name())?;
            row.put("version", generator.version())
        })?;
        top.put("capabilities", module.capabilities().map(enumerant).collect::<Value>())?;
        top.put("extensions", module.extensions().collect::<Value>())?;
        top.nested("source", module.sources().next(), |row, source| {
            row.put("language", enumerant(source.language()))?;
            row.put("version", source.version())?;
            row.put("file", source.file())
        })?;
        top.rows("entry_points", module.entry_points(), entry_point)?;
        top.rows("bindings", module.bindings(), binding)?;
        top.rows("push_constants", module.push_constants(), |row, block| {
            variable(row, block.into())?;
            row.put("offset", block.offset())?;
            row.put("size", block.size())
        })?;
        top.rows("spec_constants", module.spec_constants(), |row, constant| {
            row.put("spec_id", constant.spec_id())?;
            row.put("name", constant.name())?;
            row.put("type", constant.ty().id().as_raw())?;
            row.put("default_bits", constant.default_value().to_bits())?;
            row.put("value_bits", constant.value().to_bits())?;
            row.put("value", scalar(constant.value()))
        })?;
        top.rows("variables", module.variables(), |row, global| {
            variable(row, global)?;
            row.put("storage_class", enumerant(global.storage_class()))?;
            row.put("location", global.location())
        })?;
        top.rows("types", referenced_types(module), ty)
    })?;
    out.write_all(b"\n")
}

/// The types that other rows refer to, in the order of declaration.
fn referenced_types<'m>(module: &'m Module<'_>) -> impl Iterator<Item = Type<'m>> {
    let in_heaps =
        module.entry_points().flat_map(EntryPoint::heap_accesses).map(|access| access.ty());
    let roots = module
        .variables()
        .map(Variable::ty)
        .chain(module.spec_constants().map(|it| it.ty()))
        .chain(in_heaps);
    let mut reached: Vec<_> = crate::type_walk::reachable(roots).iter().map(|ty| ty.id()).collect();
    reached.sort_unstable();
    module.types().filter(move |ty| reached.binary_search(&ty.id()).is_ok())
}

fn variable(row: &mut Object<'_>, variable: Variable<'_>) -> Result<()> {
    row.put("id", variable.id().as_raw())?;
    row.put("name", variable.name())?;
    row.put("type", variable.ty().id().as_raw())
}

fn binding(row: &mut Object<'_>, binding: Binding<'_>) -> Result<()> {
    variable(row, binding.into())?;
    row.put("set", binding.set())?;
    row.put("binding", binding.binding())?;
    row.put("descriptor_type", binding.descriptor_type().map(descriptor_name))?;
    row.put("descriptor_type_raw", binding.descriptor_type().map(|it| it.as_raw()))?;
    row.put("count", binding.count().fixed())?;
    row.put("runtime_array", binding.count() == DescriptorCount::Runtime)?;
    row.put("input_attachment_index", binding.input_attachment_index())?;
    row.put("qualifiers", flag_names(binding.qualifiers()))?;
    row.put("counter", binding.counter().map(|counter| counter.id().as_raw()))?;
    row.put("user_type", binding.user_type())?;
    row.put("register_class", binding.register_class().map(|class| class.to_string()))
}

fn entry_point(row: &mut Object<'_>, entry: EntryPoint<'_>) -> Result<()> {
    row.put("name", Some(entry.name()).filter(|name| !name.is_empty()))?;
    row.put("stage", entry.stage().map(|stage| stage.name()))?;
    row.put("execution_model", enumerant(entry.execution_model()))?;
    row.rows("execution_modes", entry.execution_modes(), |row, mode| {
        row.put("mode", enumerant(mode.kind()))?;
        row.put("values", (0..mode.parameters().len()).map(|at| mode.value(at)).collect::<Value>())
    })?;
    row.put("workgroup_size", entry.workgroup_size().map(Vec::from))?;
    row.put("workgroup_memory_size", entry.workgroup_memory_size())?;
    row.rows("inputs", entry.inputs(), interface_variable)?;
    row.rows("outputs", entry.outputs(), interface_variable)?;
    row.put("bindings", ids(entry.bindings().map(Variable::from)))?;
    let push_constants =
        entry.variables().filter(|it| it.storage_class() == StorageClass::PushConstant);
    let resources = entry.bindings().map(Variable::from).chain(push_constants);
    row.rows("uses", resources.filter(|&it| entry.usage(it).is_named()), |row, it| {
        usage(row, entry, it)
    })?;
    row.put("exact", entry.is_usage_exact())?;
    let pairs = entry
        .sampler_pairs()
        .into_iter()
        .map(|pair| [pair.image(), pair.sampler()].map(|it| it.id().as_raw()));
    row.put("sampler_pairs", pairs.map(Vec::from).collect::<Value>())?;
    row.rows("heap_accesses", entry.heap_accesses(), |row, access| {
        row.put("heap", access.heap().id().as_raw())?;
        row.put("type", access.ty().id().as_raw())?;
        row.put("descriptor_type", access.descriptor_type().map(descriptor_name))?;
        row.put("access", flag_names(access.access()))
    })?;
    row.put("device_address_access", flag_names(entry.device_address_access()))?;
    row.put(
        "used_built_ins",
        entry.used_built_ins().into_iter().map(|(it, _)| enumerant(it)).collect::<Value>(),
    )?;
    row.put(
        "used_spec_constants",
        entry.used_spec_constants().iter().map(|it| it.spec_id()).collect::<Value>(),
    )?;
    row.put("ray_payloads", ids(entry.ray_payloads()))?;
    row.put("callable_data", ids(entry.callable_data()))?;
    row.put("hit_attributes", ids(entry.hit_attributes()))?;
    row.put("shader_record", entry.shader_record().map(|it| it.id().as_raw()))?;
    row.put("task_payload", entry.task_payload().map(|it| it.id().as_raw()))?;
    let Ok(buffers) = entry.feedback_buffers() else {
        return row.put("feedback_buffers", Value::Null);
    };
    row.rows("feedback_buffers", buffers, |row, buffer| {
        row.put("buffer", buffer.buffer())?;
        row.put("stride", buffer.stride())?;
        row.put("stream", buffer.stream())?;
        row.rows("outputs", buffer.outputs(), |row, output| {
            row.put("id", output.variable().id().as_raw())?;
            row.put("member", output.member().map(|it| it.member().index()))?;
            row.put("offset", output.offset())
        })
    })
}

fn usage(row: &mut Object<'_>, entry: EntryPoint<'_>, variable: Variable<'_>) -> Result<()> {
    let usage = entry.usage(variable);
    row.put("id", variable.id().as_raw())?;
    row.put("access", flag_names(usage.access()))?;
    row.put("exact", usage.is_exact())?;
    if variable.block().is_some() {
        row.put("members", usage.members())?;
        row.put("bytes_read", runs(&usage.byte_ranges(Access::READ)))?;
        row.put("bytes_written", runs(&usage.byte_ranges(Access::WRITE)))?;
    } else {
        row.put("depth_compared", usage.is_depth_compared())?;
    }
    let indexing = usage.indexing().map(|indexing| match indexing {
        Indexing::Constant(elements) => elements.into(),
        Indexing::NonUniform => "non_uniform".into(),
        _ => Value::from("dynamic"),
    });
    row.put("indexing", indexing)
}

/// The keys that an input or output shares with a member of one.
macro_rules! put_placement {
    ($row:ident, $placed:ident) => {
        $row.put("location", $placed.location())?;
        $row.put("component", $placed.component())?;
        $row.put("built_in", $placed.built_in().map(enumerant))?;
        $row.put("semantic", $placed.semantic())?;
        $row.put("interpolation", flag_names($placed.interpolation()))?;
        $row.put("format", $placed.format().map(|format| format.name()))?;
    };
}

fn interface_variable(row: &mut Object<'_>, interface: InterfaceVariable<'_>) -> Result<()> {
    variable(row, interface.into())?;
    put_placement!(row, interface);
    row.put("index", interface.index())?;
    row.put("locations", runs(&interface.locations()))?;
    row.rows("members", interface.members(), |row, member: InterfaceMember<'_>| {
        put_placement!(row, member);
        row.put("name", member.name())
    })
}

fn ty(row: &mut Object<'_>, ty: Type<'_>) -> Result<()> {
    row.put("id", ty.id().as_raw())?;
    let mut composite = |kind: &str, element: Type<'_>, length: Option<u64>| {
        row.put("kind", kind)?;
        row.put("element", element.id().as_raw())?;
        row.put("length", length)
    };
    match ty.kind() {
        TypeKind::Vector { element, length, .. } => {
            composite("vector", element, Some(length.into()))
        }
        TypeKind::Matrix { column, columns, .. } => {
            composite("matrix", column, Some(columns.into()))
        }
        TypeKind::Array { element, length, stride, .. } => {
            composite("array", element, length.fixed())?;
            row.put("stride", stride)?;
            row.put("runtime_array", length == Length::Runtime)
        }
        TypeKind::Void => row.put("kind", "void"),
        TypeKind::Scalar(ScalarType::Bool) => row.put("kind", "bool"),
        TypeKind::Scalar(number) => {
            row.put("kind", if number.is_integer() { "int" } else { "float" })?;
            row.put("bits", number.bits())?;
            if number.is_integer() {
                row.put("signed", number.is_signed_integer())
            } else {
                row.put("encoding", number.to_string())
            }
        }
        TypeKind::Struct => {
            row.put("kind", "struct")?;
            row.put("name", ty.name())?;
            row.put("size", ty.size())?;
            row.rows("members", ty.members(), member)
        }
        TypeKind::Pointer { storage_class, pointee, .. } => {
            row.put("kind", "pointer")?;
            row.put("pointee", pointee.map(|pointee| pointee.id().as_raw()))?;
            row.put("storage_class", enumerant(storage_class))
        }
        TypeKind::Image(image) => {
            row.put("kind", "image")?;
            row.put("dim", enumerant(image.dim()))?;
            row.put("arrayed", image.is_arrayed())?;
            row.put("multisampled", image.is_multisampled())?;
            row.put("format", enumerant(image.image_format()))?;
            row.put("depth", image.is_depth())?;
            row.put("sampled_type", image.sampled_type().map(|scalar| scalar.to_string()))?;
            row.put("view_type", image.view_type().map(|view| view.name()))?;
            row.put("vulkan_format", image.format().map(|format| format.name()))
        }
        TypeKind::SampledImage(image) => {
            row.put("kind", "sampled_image")?;
            row.put("image", image.ty().id().as_raw())
        }
        TypeKind::Sampler => row.put("kind", "sampler"),
        TypeKind::AccelerationStructure => row.put("kind", "acceleration_structure"),
        TypeKind::Tensor { element, rank, .. } => {
            row.put("kind", "tensor")?;
            row.put("element", element.id().as_raw())?;
            row.put("rank", rank)
        }
        _ => row.put("kind", "opaque"),
    }
}

fn member(row: &mut Object<'_>, member: Member<'_>) -> Result<()> {
    row.put("name", member.name())?;
    row.put("type", member.ty().id().as_raw())?;
    row.put("offset", member.offset())?;
    row.put("size", member.size())?;
    row.put("matrix_stride", member.matrix_stride())?;
    row.put("row_major", member.is_row_major())?;
    row.put("qualifiers", flag_names(member.qualifiers()))
}

pub fn layout(out: &mut dyn Write, layout: &PipelineLayout) -> Result<()> {
    object(out, |top| {
        top.put("format", FORMAT)?;
        top.rows("sets", layout.sets().iter().enumerate(), |row, (number, set)| {
            row.put("set", number)?;
            row.rows("bindings", set.bindings(), |row, slot| {
                row.put("binding", slot.binding())?;
                row.put("descriptor_type", descriptor_name(slot.descriptor_type()))?;
                row.put("descriptor_type_raw", slot.descriptor_type().as_raw())?;
                row.put("count", slot.count())?;
                row.put("stages", stage_names(slot.stages()))
            })
        })?;
        top.rows("push_constant_ranges", layout.push_ranges(), |row, range: &PushRange| {
            row.put("stages", stage_names(range.stages()))?;
            row.put("offset", range.offset())?;
            row.put("size", range.size())
        })
    })?;
    out.write_all(b"\n")
}
