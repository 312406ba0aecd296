//! The implementations of `HostType`, for checks at run time.

use crate::codegen::model::{Axis, Core, Form, Record, size_of_scalar};
use crate::codegen::plan::Plan;
use crate::codegen::storage::{Helper, RustType};
use crate::types::ScalarType;

pub(super) fn of_struct(out: &mut String, plan: &Plan, record: &Record, ty: &RustType) {
    let mut body = "_Shape::structure()".to_owned();
    let mut field = |name: &Option<String>, offset: u64, shape: String| {
        let name = name.as_deref().unwrap_or_default().escape_default();
        body += &format!("\n            .field(\"{name}\", {offset}, {shape})");
    };
    for member in &record.members {
        field(&member.name, member.offset, shape(plan, &member.form));
    }
    if let Some(tail) = record.tail.as_ref().filter(|tail| !tail.is_nested) {
        let axis = Axis { length: 0, stride: tail.element.stride.unwrap_or(0) };
        field(&tail.name, tail.offset, array(shape(plan, &tail.element.form), axis));
    }
    implement(out, ty, &body);
}

pub(super) fn of_helper(out: &mut String, plan: &Plan, helper: &Helper, ty: &RustType) {
    let body = match helper {
        Helper::Padded { form, .. } | Helper::ShortArray { form, .. } => shape(plan, form),
        Helper::Matrix(matrix) => shape(plan, &Core::Matrix(*matrix).into()),
    };
    implement(out, ty, &body);
}

fn implement(out: &mut String, ty: &RustType, body: &str) {
    put!(
        out,
        "
#[rustfmt::skip]
impl ::spirv_lens::reflect::HostType for {} {{
    fn shape() -> ::spirv_lens::reflect::HostShape {{
        use ::spirv_lens::reflect::HostShape as _Shape;
        {body}
    }}
}}",
        ty.text
    );
}

fn shape(plan: &Plan, form: &Form) -> String {
    let core = match form.core {
        Core::Scalar(it) => scalar(it),
        Core::Vector(it, length) => array(scalar(it), Axis { length, stride: size_of_scalar(it) }),
        Core::Matrix(it) => array(array(scalar(it.scalar), it.inner), it.outer),
        Core::Address => scalar(ScalarType::U64),
        Core::Record(id) => format!("_Shape::of::<{}>()", plan.structs[id].ty.text),
    };
    form.axes.iter().rev().fold(core, |element, &axis| array(element, axis))
}

fn scalar(scalar: ScalarType) -> String {
    if RustType::primitive(scalar).text == scalar.to_string() {
        format!("_Shape::of::<{scalar}>()")
    } else {
        format!("_Shape::scalar(::spirv_lens::reflect::ScalarType::{scalar:?})")
    }
}

fn array(element: String, Axis { length, stride }: Axis) -> String {
    format!("{element}.array({length}, {stride})")
}
