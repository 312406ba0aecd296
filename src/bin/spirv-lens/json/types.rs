//! The rows of the type graph.

use serde::Serialize;
use serde_json::Value;
use spirv_lens::reflect::{Length, Member, ScalarType, Type, TypeKind, Variable};
use spirv_lens::{EntryPoint, Module};

use super::values::{Rows, enumerant, flag_names, rows};
use crate::type_walk::reachable;

/// The types that other rows refer to, in the order of declaration.
pub fn referenced_types<'m>(module: &'m Module<'m>) -> impl Iterator<Item = Type<'m>> {
    let in_heaps =
        module.entry_points().flat_map(EntryPoint::heap_accesses).map(|access| access.ty());
    let roots = module
        .variables()
        .map(Variable::ty)
        .chain(module.spec_constants().map(|it| it.ty()))
        .chain(in_heaps);
    let mut reached: Vec<_> = reachable(roots).iter().map(|ty| ty.id()).collect();
    reached.sort_unstable();
    module.types().filter(move |ty| reached.binary_search(&ty.id()).is_ok())
}

#[derive(Serialize)]
pub struct TypeRow<'m> {
    id: u32,
    #[serde(flatten)]
    kind: Kind<'m>,
}

impl<'m> TypeRow<'m> {
    pub fn new(ty: Type<'m>) -> Self {
        Self { id: id(ty), kind: Kind::new(ty) }
    }
}

fn id(ty: Type<'_>) -> u32 {
    ty.id().as_raw()
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Kind<'m> {
    Void,
    Bool,
    Int {
        bits: u32,
        signed: bool,
    },
    Float {
        bits: u32,
        encoding: String,
    },
    Vector {
        element: u32,
        length: u32,
    },
    Matrix {
        element: u32,
        length: u32,
    },
    Array {
        element: u32,
        length: Option<u64>,
        stride: Option<u32>,
        runtime_array: bool,
    },
    Struct {
        name: Option<&'m str>,
        size: Option<u64>,
        members: Rows<'m, MemberRow<'m>>,
    },
    Pointer {
        pointee: Option<u32>,
        storage_class: Value,
        stride: Option<u32>,
    },
    Image {
        dim: Value,
        arrayed: bool,
        multisampled: bool,
        format: Value,
        depth: Option<bool>,
        sampled_type: Option<String>,
        view_type: Option<&'static str>,
        vulkan_format: Option<&'static str>,
    },
    SampledImage {
        image: u32,
    },
    Sampler,
    AccelerationStructure,
    Tensor {
        element: u32,
        rank: Option<u32>,
    },
    Opaque,
}

impl<'m> Kind<'m> {
    fn new(ty: Type<'m>) -> Self {
        match ty.kind() {
            TypeKind::Void => Self::Void,
            TypeKind::Scalar(ScalarType::Bool) => Self::Bool,
            TypeKind::Scalar(number) if number.is_integer() => {
                Self::Int { bits: number.bits(), signed: number.is_signed_integer() }
            }
            TypeKind::Scalar(number) => {
                Self::Float { bits: number.bits(), encoding: number.to_string() }
            }
            TypeKind::Vector { element, length, .. } => {
                Self::Vector { element: id(element), length }
            }
            TypeKind::Matrix { column, columns, .. } => {
                Self::Matrix { element: id(column), length: columns }
            }
            TypeKind::Array { element, length, stride, .. } => Self::Array {
                element: id(element),
                length: length.fixed(),
                stride,
                runtime_array: length == Length::Runtime,
            },
            TypeKind::Struct => Self::Struct {
                name: ty.name(),
                size: ty.size(),
                members: rows(ty.members().map(MemberRow::new)),
            },
            TypeKind::Pointer { storage_class, pointee, stride, .. } => Self::Pointer {
                pointee: pointee.map(id),
                storage_class: enumerant(storage_class),
                stride,
            },
            TypeKind::Image(image) => Self::Image {
                dim: enumerant(image.dim()),
                arrayed: image.is_arrayed(),
                multisampled: image.is_multisampled(),
                format: enumerant(image.image_format()),
                depth: image.is_depth(),
                sampled_type: image.sampled_type().map(|scalar| scalar.to_string()),
                view_type: image.view_type().map(|view| view.name()),
                vulkan_format: image.format().map(|format| format.name()),
            },
            TypeKind::SampledImage(image) => Self::SampledImage { image: id(image.ty()) },
            TypeKind::Sampler => Self::Sampler,
            TypeKind::AccelerationStructure => Self::AccelerationStructure,
            TypeKind::Tensor { element, rank, .. } => Self::Tensor { element: id(element), rank },
            _ => Self::Opaque,
        }
    }
}

#[derive(Serialize)]
struct MemberRow<'m> {
    name: Option<&'m str>,
    r#type: u32,
    offset: Option<u64>,
    size: Option<u64>,
    matrix_stride: Option<u32>,
    row_major: bool,
    qualifiers: Vec<String>,
}

impl<'m> MemberRow<'m> {
    fn new(member: Member<'m>) -> Self {
        Self {
            name: member.name(),
            r#type: id(member.ty()),
            offset: member.offset(),
            size: member.size(),
            matrix_stride: member.matrix_stride(),
            row_major: member.is_row_major(),
            qualifiers: flag_names(member.qualifiers()),
        }
    }
}
