//! The report of one module, with its entry points and its type graph.

use std::ops::Range;

use serde_json::{Value, json};
use spirv_lens::reflect::{
    DescriptorCount, Enumerant, FeedbackBuffer, Indexing, InterfaceVariable, Length, Member,
    Scalar, ScalarType, SpecConstant, SpirvEnum, Type, TypeKind, Variable,
};
use spirv_lens::spirv::StorageClass;
use spirv_lens::{Access, Binding, EntryPoint, Module};

use super::{FORMAT, Json, descriptor_name, flag_names, or_null, rows};
use crate::type_walk::reachable;

pub fn module<'m>(file: &str, module: &'m Module<'m>) -> Json<'m> {
    let generator = module.generator();
    let source = module.sources().next().map(|source| {
        object! {
            "language": enumerant(source.language()),
            "version": source.version(),
            "file": source.file(),
        }
    });
    object! {
        "format": FORMAT,
        "file": file,
        "version": module.version().to_string(),
        "generator": object! {
            "tool": generator.tool(),
            "name": generator.name(),
            "version": generator.version(),
        },
        "capabilities": rows(module.capabilities().map(enumerant)),
        "extensions": rows(module.extensions()),
        "source": or_null(source),
        "entry_points": rows(module.entry_points().map(entry_point)),
        "bindings": rows(module.bindings().map(binding)),
        "push_constants": rows(module.push_constants().map(|block| identity(block).and(object! {
            "offset": block.offset(),
            "size": block.size(),
        }))),
        "spec_constants": rows(module.spec_constants().map(spec_constant)),
        "variables": rows(module.variables().map(|variable| identity(variable).and(object! {
            "storage_class": enumerant(variable.storage_class()),
            "location": variable.location(),
        }))),
        "types": rows(referenced_types(module).map(|ty| object! { "id": type_id(ty) }.and(kind(ty)))),
    }
}

/// The keys that the row of any variable starts with.
fn identity<'m>(variable: impl Into<Variable<'m>>) -> Json<'m> {
    let variable = variable.into();
    object! { "id": id(variable), "name": variable.name(), "type": type_id(variable.ty()) }
}

fn id<'m>(variable: impl Into<Variable<'m>>) -> u32 {
    variable.into().id().as_raw()
}

fn type_id(ty: Type<'_>) -> u32 {
    ty.id().as_raw()
}

/// The grammar's name, or else the number.
fn enumerant<T: SpirvEnum>(value: Enumerant<T>) -> Value {
    value.name().map_or(value.as_raw().into(), Value::from)
}

/// Each range as its first and its count, which one without an end lacks.
fn runs<T: Into<u64> + Copy>(ranges: &[Range<T>]) -> Value {
    let run = |start: u64, end: u64| json!([start, (end != u64::MAX).then(|| end - start)]);
    ranges.iter().map(|range| run(range.start.into(), range.end.into())).collect()
}

fn binding(binding: Binding<'_>) -> Json<'_> {
    identity(binding).and(object! {
        "set": binding.set(),
        "binding": binding.binding(),
        "descriptor_type": binding.descriptor_type().map(descriptor_name),
        "descriptor_type_raw": binding.descriptor_type().map(|it| it.as_raw()),
        "count": binding.count().fixed(),
        "runtime_array": binding.count() == DescriptorCount::Runtime,
        "input_attachment_index": binding.input_attachment_index(),
        "qualifiers": flag_names(binding.qualifiers()),
        "counter": binding.counter().map(id),
        "user_type": binding.user_type(),
        "register_class": binding.register_class().map(|class| class.to_string()),
    })
}

fn spec_constant(constant: SpecConstant<'_>) -> Json<'_> {
    object! {
        "spec_id": constant.spec_id(),
        "name": constant.name(),
        "type": type_id(constant.ty()),
        "default_bits": constant.default_bits(),
        "value_bits": constant.default_bits().map(|_| constant.value().to_bits()),
        "value": constant.scalar_type().map(|_| scalar(constant.value())),
    }
}

fn scalar(value: Scalar) -> Value {
    match (value.as_bool(), value.as_integer()) {
        (Some(truth), _) => truth.into(),
        (_, Some(negative @ ..0)) => (negative as i64).into(),
        (_, Some(_)) => value.to_bits().into(),
        _ => value.as_float().into(),
    }
}

fn entry_point(entry: EntryPoint<'_>) -> Json<'_> {
    let pushed = entry.variables().filter(|it| it.storage_class() == StorageClass::PushConstant);
    let resources = entry.bindings().map(Variable::from).chain(pushed);
    let named = resources.filter(move |&it| entry.usage(it).is_named());
    let pairs = entry.sampler_pairs().into_iter();
    let built_ins = entry.used_built_ins().into_iter();
    let feedback_buffers = entry.feedback_buffers().ok();
    object! {
        "name": Some(entry.name()).filter(|name| !name.is_empty()),
        "stage": entry.stage().map(|stage| stage.name()),
        "execution_model": enumerant(entry.execution_model()),
        "execution_modes": rows(entry.execution_modes().map(|mode| object! {
            "mode": enumerant(mode.kind()),
            "values": Vec::from_iter((0..mode.parameters().len()).map(|at| mode.value(at))),
        })),
        "workgroup_size": entry.workgroup_size().map(Vec::from),
        "workgroup_memory_size": entry.workgroup_memory_size(),
        "inputs": rows(entry.inputs().map(interface_variable)),
        "outputs": rows(entry.outputs().map(interface_variable)),
        "bindings": rows(entry.bindings().map(id)),
        "uses": rows(named.map(move |variable| usage(entry, variable))),
        "exact": entry.is_usage_exact(),
        "sampler_pairs": rows(pairs.map(|pair| vec![id(pair.image()), id(pair.sampler())])),
        "heap_accesses": rows(entry.heap_accesses().into_iter().map(|access| object! {
            "heap": id(access.heap()),
            "type": type_id(access.ty()),
            "descriptor_type": access.descriptor_type().map(descriptor_name),
            "access": flag_names(access.access()),
        })),
        "device_address_access": flag_names(entry.device_address_access()),
        "used_built_ins": rows(built_ins.map(|(built_in, _)| enumerant(built_in))),
        "used_spec_constants": rows(entry.used_spec_constants().into_iter().map(|it| it.spec_id())),
        "ray_payloads": rows(entry.ray_payloads().map(id)),
        "callable_data": rows(entry.callable_data().map(id)),
        "hit_attributes": rows(entry.hit_attributes().map(id)),
        "ray_payload_size": entry.ray_payload_size(),
        "hit_attribute_size": entry.hit_attribute_size(),
        "shader_record": entry.shader_record().map(id),
        "task_payload": entry.task_payload().map(id),
        "feedback_buffers": or_null(feedback_buffers.map(|all| rows(all.into_iter().map(feedback)))),
    }
}

fn usage<'m>(entry: EntryPoint<'m>, variable: Variable<'m>) -> Json<'m> {
    let usage = entry.usage(variable);
    let whole = object! {
        "id": id(variable),
        "access": flag_names(usage.access()),
        "exact": usage.is_exact(),
    };
    let parts = match variable.block() {
        Some(_) => object! {
            "members": rows(usage.member_indices()),
            "bytes_read": runs(&usage.byte_ranges(Access::READ)),
            "bytes_written": runs(&usage.byte_ranges(Access::WRITE)),
        },
        None => object! { "depth_compared": usage.is_depth_compared() },
    };
    let indexing = usage.indexing().map(|indexing| match indexing {
        Indexing::Constant(elements) => Value::from(elements),
        Indexing::NonUniform => "non_uniform".into(),
        _ => "dynamic".into(),
    });
    whole.and(parts).and(object! { "indexing": indexing })
}

fn interface_variable(variable: InterfaceVariable<'_>) -> Json<'_> {
    // A variable and a member have the same accessors, but no trait in common.
    macro_rules! placement {
        ($placed:ident) => {
            object! {
                "location": $placed.location(),
                "component": $placed.component(),
                "built_in": $placed.built_in().map(enumerant),
                "semantic": $placed.semantic(),
                "interpolation": flag_names($placed.interpolation()),
                "format": $placed.format().map(|format| format.name()),
            }
        };
    }
    identity(variable).and(placement!(variable)).and(object! {
        "index": variable.index(),
        "locations": runs(&variable.locations()),
        "members": rows(variable.members().map(|it| placement!(it).and(object! { "name": it.name() }))),
    })
}

fn feedback(buffer: FeedbackBuffer<'_>) -> Json<'_> {
    object! {
        "buffer": buffer.buffer(),
        "stride": buffer.stride(),
        "stream": buffer.stream(),
        "outputs": rows(Vec::from(buffer.outputs()).into_iter().map(|output| object! {
            "id": id(output.variable()),
            "member": output.member().map(|it| it.member().index()),
            "offset": output.offset(),
        })),
    }
}

/// The types that other rows refer to, in the order of declaration.
fn referenced_types<'m>(module: &'m Module<'m>) -> impl Iterator<Item = Type<'m>> {
    let of_variables = module.variables().map(Variable::ty);
    let of_constants = module.spec_constants().map(|it| it.ty());
    let in_heaps = module.entry_points().flat_map(EntryPoint::heap_accesses).map(|it| it.ty());
    let roots = of_variables.chain(of_constants).chain(in_heaps);
    let mut reached: Vec<_> = reachable(roots).iter().map(|ty| ty.id()).collect();
    reached.sort_unstable();
    module.types().filter(move |ty| reached.binary_search(&ty.id()).is_ok())
}

fn kind(ty: Type<'_>) -> Json<'_> {
    match ty.kind() {
        TypeKind::Void => object! { "kind": "void" },
        TypeKind::Scalar(ScalarType::Bool) => object! { "kind": "bool" },
        TypeKind::Scalar(number) if number.is_integer() => {
            object! { "kind": "int", "bits": number.bits(), "signed": number.is_signed_integer() }
        }
        TypeKind::Scalar(number) => {
            object! { "kind": "float", "bits": number.bits(), "encoding": number.to_string() }
        }
        TypeKind::Vector { element, length, .. } => {
            object! { "kind": "vector", "element": type_id(element), "length": length }
        }
        TypeKind::Matrix { column, columns, .. } => {
            object! { "kind": "matrix", "element": type_id(column), "length": columns }
        }
        TypeKind::Array { element, length, stride, .. } => object! {
            "kind": "array",
            "element": type_id(element),
            "length": length.fixed(),
            "stride": stride,
            "runtime_array": length == Length::Runtime,
        },
        TypeKind::Struct => object! {
            "kind": "struct",
            "name": ty.name(),
            "size": ty.size(),
            "members": rows(ty.members().map(member)),
        },
        TypeKind::Pointer { storage_class, pointee, stride, .. } => object! {
            "kind": "pointer",
            "pointee": pointee.map(type_id),
            "storage_class": enumerant(storage_class),
            "stride": stride,
        },
        TypeKind::Image(image) => object! {
            "kind": "image",
            "dim": enumerant(image.dim()),
            "arrayed": image.is_arrayed(),
            "multisampled": image.is_multisampled(),
            "format": enumerant(image.image_format()),
            "depth": image.is_depth(),
            "sampled_type": image.sampled_type().map(|scalar| scalar.to_string()),
            "view_type": image.view_type().map(|view| view.name()),
            "vulkan_format": image.format().map(|format| format.name()),
        },
        TypeKind::SampledImage(it) => {
            object! { "kind": "sampled_image", "image": type_id(it.ty()) }
        }
        TypeKind::Sampler => object! { "kind": "sampler" },
        TypeKind::AccelerationStructure => object! { "kind": "acceleration_structure" },
        TypeKind::Tensor { element, rank, .. } => {
            object! { "kind": "tensor", "element": type_id(element), "rank": rank }
        }
        _ => object! { "kind": "opaque" },
    }
}

fn member(member: Member<'_>) -> Json<'_> {
    object! {
        "name": member.name(),
        "type": type_id(member.ty()),
        "offset": member.offset(),
        "size": member.size(),
        "matrix_stride": member.matrix_stride(),
        "row_major": member.is_row_major(),
        "qualifiers": flag_names(member.qualifiers()),
    }
}
